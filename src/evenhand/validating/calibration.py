"""The calibration intercept and slope (Cox 1958), and what they say of a team's risks."""

from math import log

import numpy as np
import polars as pl
from scipy.special import logit, stdtr, stdtrit

from evenhand.stats.logistic import logistic_fit
from evenhand.stats.multiplicity import benjamini_hochberg
from evenhand.validating.cohorts import Calls
from evenhand.validating.facts import CALIBRATED, MISCALIBRATED, TOO_FEW

TOLERANCE = 1.25  # the factor by which the slope, or the odds overall, may be off without mattering
LEAST_RISK = 1e-6  # a risk of 0 or 1 has no logit
_FEWEST = 5  # of each class
COLUMNS = {"n": pl.Int64} | {
    f"{name}{part}": pl.Float64 for name in ("intercept", "slope") for part in ("", "_low", "_high", "_p")
}


def calibration_row(calls: Calls) -> list[float]:
    """Missing risks are left out: the worst possible one would decide the slope alone."""
    assert calls.score is not None
    answered = np.isfinite(calls.score)
    positive, odds = calls.positive[answered], logit(calls.score[answered].clip(LEAST_RISK, 1 - LEAST_RISK))
    row: list[float] = [len(odds)]
    if min(positive.sum(), (~positive).sum()) < _FEWEST:
        return row + [np.nan] * 8
    clusters = None if calls.clusters is None else calls.clusters[answered]
    freedom = np.inf if clusters is None else len(np.unique(clusters)) - 1
    ones = np.ones_like(odds)
    for columns, offset, ideal in ((ones[None], odds, 0), (np.array([ones, odds]), 0.0, 1)):
        value, error = (figures[-1] for figures in logistic_fit(positive, columns, offset, clusters))
        half = stdtrit(freedom, 0.975) * error
        row += [value, value - half, value + half, 2 * stdtr(freedom, -abs(value - ideal) / error)]
    return row


def with_verdicts(table: pl.DataFrame) -> pl.DataFrame:
    """All tests are adjusted together. A fault that is sure but within the tolerance does not count."""
    p_values = table.select("intercept_p", "slope_p").to_numpy()
    adjusted = benjamini_hochberg(p_values.ravel()).reshape(-1, 2)
    table = table.with_columns(
        intercept_p_adjusted=pl.Series(adjusted[:, 0], nan_to_null=True),
        slope_p_adjusted=pl.Series(adjusted[:, 1], nan_to_null=True),
    )
    faults, within = [], []
    for name, low, high, words in (
        ("slope", 1 / TOLERANCE, TOLERANCE, ("overconfident", "underconfident")),
        ("intercept", -log(TOLERANCE), log(TOLERANCE), ("risks too high", "risks too low")),
    ):
        within.append((pl.col(f"{name}_low") > low) & (pl.col(f"{name}_high") < high))
        side = pl.when(pl.col(name) < (name == "slope")).then(pl.lit(words[0])).otherwise(pl.lit(words[1]))
        faults.append(pl.when((pl.col(f"{name}_p_adjusted") <= 0.05) & ~within[-1]).then(side))
    fault = pl.concat_str(faults, separator=", ", ignore_nulls=True).replace("", None)
    verdict = pl.when(fault.is_not_null()).then(pl.lit(MISCALIBRATED)).when(*within).then(pl.lit(CALIBRATED))
    return table.with_columns(verdict=verdict.otherwise(pl.lit(TOO_FEW)), fault=fault)
