"""Does a result change with time? The slope of the periods' estimates, and its test."""

from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtr, stdtrit

from evenhand.core.arrays import Bools
from evenhand.subgrouping.estimates import Estimates
from evenhand.subgrouping.groups import Grouping
from evenhand.subgrouping.outcomes import GroupOutcome
from evenhand.subgrouping.terms import ALPHA, FALLS, NO_DRIFT, RISES
from evenhand.subgrouping.verdicts import frame, with_adjusted_p


@np.errstate(all="ignore")
def drift_rows(
    keys: dict[str, Any], outcome: GroupOutcome, attribute: Grouping, found: Estimates, shown: Bools
) -> pl.DataFrame:
    """Each period stands at its cases' mean date, and weighs as its cases do. Each brings its own variance."""
    assert attribute.years is not None
    size, moments = len(shown), found.moments
    codes, years = attribute.codes[outcome.cases], np.nan_to_num(attribute.years[outcome.cases])
    time = np.nan_to_num(np.bincount(codes, years, size) / np.bincount(codes, minlength=size))
    value, variance = found.value[:, :size], moments.variance[:, :size]
    stretch = 2 / (1 + moments.mean[:, :size]) ** 2 if outcome.estimator.from_jaccard else 1
    used = shown & np.isfinite(value + variance)
    weights = np.where(used, found.n[:, :size], 0)
    centred = time - (weights @ time / weights.sum(axis=1))[:, None]
    factors = weights * centred / (weights * centred**2).sum(axis=1, keepdims=True)
    slope, scaled = (factors * np.nan_to_num(value)).sum(axis=1), factors * np.nan_to_num(stretch)
    spread = (scaled**2 * np.nan_to_num(variance)).sum(axis=1)
    units = np.where(used, moments.units[:, :size], 0)
    freedom = (units - used).sum(axis=1)
    if moments.covariance is not None:  # the same clusters come again
        spread = np.einsum("tg,tgh,th->t", scaled, np.nan_to_num(moments.covariance[:, :, :size]), scaled)
        freedom = units.max(axis=1) - 1
    error = np.where((spread > 1e-24) & (used.sum(axis=1) > 1), np.sqrt(spread), np.nan)
    half = stdtrit(freedom, 1 - ALPHA / 2) * error
    columns = {"periods": used.sum(axis=1), "change_per_year": np.where(used.sum(axis=1) > 1, slope, np.nan)}
    columns |= {
        "low": slope - half,
        "high": slope + half,
        "p_value": 2 * stdtr(freedom, -np.abs(slope) / error),
    }
    return frame(keys | {"attribute": attribute.name} | {name: row[:, None] for name, row in columns.items()})


def judged_drift(rows: pl.DataFrame) -> pl.DataFrame:
    direction = pl.when(pl.col("change_per_year") > 0).then(pl.lit(RISES)).otherwise(pl.lit(FALLS))
    verdict = pl.when(pl.col("p_adjusted") <= ALPHA).then(direction).otherwise(pl.lit(NO_DRIFT))
    return with_adjusted_p(rows).with_columns(verdict=verdict)
