"""From comparisons to the tables of groups and gaps, with a verdict for each group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools, Floats
from evenhand.core.attributes import UNKNOWN
from evenhand.stats.multiplicity import benjamini_hochberg
from evenhand.stats.wilson import Z95
from evenhand.subgrouping.comparisons import Comparison
from evenhand.subgrouping.groups import Grouping
from evenhand.subgrouping.outcomes import GroupOutcome
from evenhand.subgrouping.terms import ALPHA, HIDDEN, MIN_CASES, TOO_FEW, WITHIN_MARGIN, WORSE

GAP_KEY = ("task", "team", "region", "metric", "attribute")
_Z_POWER = 0.8416  # for 80% power
_Z_STRICT = 3.29  # a two-sided 0.001, standing in for the adjustment that a finding must survive


def frame(columns: dict[str, Any]) -> pl.DataFrame:
    """Broadcast scalars and arrays against each other, and flatten them. NaN and None become null."""
    shape = np.broadcast_shapes(*(np.shape(values) for values in columns.values()))
    series = []
    for name, given in columns.items():
        values = np.broadcast_to(given, shape).ravel()
        if values.dtype.kind in "UO":
            series.append(pl.Series(name, values.tolist(), pl.String))
        else:
            series.append(pl.Series(name, values, nan_to_null=True))
    return pl.DataFrame(series)


def default_margin(outcome: GroupOutcome) -> float:
    """Five points on a scale of 0 to 1 or 100; without one, a fifth of the typical team's standard deviation."""
    if outcome.estimator.is_percentage:
        return 0.05
    if np.isfinite(outcome.metric.high - outcome.metric.low):
        return 0.05 * max(outcome.metric.high, -outcome.metric.low)
    return float(f"{outcome.spread() / 5:.2g}") or 0.05


def group_rows(
    keys: dict[str, Any],
    outcome: GroupOutcome,
    attribute: Grouping,
    found: Comparison,
    margin: float,
    hidden: Bools,
) -> pl.DataFrame:
    """`keys` are the task, the teams as a column, the region and the metric."""
    limits = -outcome.metric.sign * np.array([found.difference_low, found.difference_high])
    shortfall = outcome.oriented(found.rest) - outcome.oriented(found.estimate)
    least, most = limits.min(axis=0), limits.max(axis=0)
    return frame(
        {
            **keys,
            "attribute": attribute.name,
            "group": attribute.labels,
            "n": found.n.astype(int),
            "estimate": found.estimate,
            "low": found.low,
            "high": found.high,
            "small": ~found.large,
            "rest": found.rest,
            "shortfall": shortfall,
            "shortfall_low": least,
            "shortfall_high": most,
            "p_value": found.p_rest,
            "margin": margin,
            "cases_needed": _cases_needed(found, shortfall, most, margin),
            "hard_for": _hard_for(shortfall, least),
            "hidden": hidden,
            "present": found.n.max(axis=0) > 0,
        }
    )


def gap_rows(
    keys: dict[str, Any], outcome: GroupOutcome, attribute: Grouping, found: Comparison, hidden: Bools
) -> pl.DataFrame:
    worst, best, enough = extremes(outcome, found, attribute.known & ~hidden)
    teams, labels = np.arange(len(worst)), np.array(attribute.labels, dtype=object)
    low, high = found.estimate[teams, worst], found.estimate[teams, best]
    columns = {"worst_group": labels[worst], "best_group": labels[best], "worst": low, "best": high}
    columns |= {"gap": np.abs(high - low), "p_value": found.p_gap}
    table = frame(
        keys | {"attribute": attribute.name} | {name: values[:, None] for name, values in columns.items()}
    )
    return table.with_columns(pl.when(pl.Series(enough)).then(pl.col(list(columns))))


def extremes(outcome: GroupOutcome, found: Comparison, allowed: Bools) -> tuple[Any, Any, Bools]:
    """For each team, its worst and best group among the large ones, and whether there are two."""
    eligible = found.large & allowed & ~np.isnan(found.estimate)
    oriented = np.round(outcome.oriented(found.estimate), 12)
    worst = np.where(eligible, oriented, np.inf).argmin(axis=1)
    best = oriented.shape[1] - 1 - np.where(eligible, oriented, -np.inf)[:, ::-1].argmax(axis=1)
    return worst, best, eligible.sum(axis=1) > 1


def with_adjusted_p(table: pl.DataFrame) -> pl.DataFrame:
    adjusted = benjamini_hochberg(table["p_value"].fill_null(np.nan).to_numpy())
    column = pl.Series("p_adjusted", adjusted, nan_to_null=True)
    return table.clone().insert_column(table.columns.index("p_value") + 1, column)


def judged(groups: Sequence[pl.DataFrame], gaps: pl.DataFrame) -> pl.DataFrame:
    """A group is worse only if its attribute matters too, so the two tables never contradict each other."""
    table = pl.concat(groups, rechunk=True).filter("present").drop("present")
    private = [name for name in table.columns[table.columns.index("n") :] if name != "hidden"]
    table = with_adjusted_p(table.with_columns(pl.when(~pl.col("hidden")).then(pl.col(private))))
    table = table.join(
        gaps.select(*GAP_KEY, p_gap="p_adjusted"), on=GAP_KEY, how="left", maintain_order="left"
    )
    shown = (pl.col("p_adjusted") <= ALPHA) & (pl.col("shortfall") > 0) & (pl.col("shortfall_low") > 0)
    # Unknown cases enter no gap, so theirs is the only test.
    shown &= (pl.col("p_gap") <= ALPHA) | (pl.col("group") == UNKNOWN)
    verdict = (
        pl.when("hidden")
        .then(pl.lit(HIDDEN))
        .when(
            ~pl.col("small") & (pl.col("shortfall_high") < pl.col("margin")) & pl.col("p_value").is_not_null()
        )
        .then(pl.lit(WITHIN_MARGIN))
        .when(shown)
        .then(pl.lit(WORSE))
        .otherwise(pl.lit(TOO_FEW))
    )
    return table.with_columns(verdict=verdict).select(
        pl.exclude("cases_needed", "hard_for", "hidden", "p_gap"),
        pl.when(pl.col("verdict") == TOO_FEW).then(pl.col("cases_needed").cast(pl.Int64)),
        pl.when(pl.col("verdict") == WORSE).then("hard_for"),
    )


def _cases_needed(found: Comparison, shortfall: Floats, most: Floats, margin: float) -> Floats:
    """The group's size, in a test set of the same mix, that gives an 80% chance of a verdict."""
    with np.errstate(all="ignore"):
        borrowed = found.rest_error * np.sqrt(found.rest_n / found.n + 1)
        error, shortfall = np.where(
            found.large & np.isfinite(most), [found.error, shortfall], [borrowed, 0 * borrowed]
        )
        spread = error * np.sqrt(found.n)
        to_clear = _cases_within(np.clip(margin - shortfall, 0, margin), spread, found.unseen)
        to_show = np.maximum(
            (spread * (_Z_STRICT + _Z_POWER) / np.maximum(shortfall, 0)) ** 2,
            _cases_within(np.maximum(shortfall, 0), spread, found.rest_unseen),
        )
        needed = np.maximum(np.fmin(to_clear, to_show), 1.2 * found.n)
        step = 10 ** np.maximum(np.floor(np.log10(needed)) - 1, 0)
        needed = np.maximum(np.ceil(np.round(needed / step, 6)) * step, MIN_CASES)
    return np.where(needed < 1e15, needed, np.nan)


def _cases_within(room: Floats, spread: Floats, unseen: Floats) -> Floats:
    """The cases needed for a limit within `room`: the error falls as 1 / √n, and unseen failures as 1 / n."""
    cases = ((Z95 + _Z_POWER) * spread / room) ** 2 + unseen / room
    for _ in range(8):
        arm = np.sqrt((Z95 * spread) ** 2 + unseen**2 / cases) + _Z_POWER * spread
        cases = np.sqrt(cases) * arm / room
    return cases


def _hard_for(shortfall: Floats, least: Floats) -> Any:
    """Sets each team's shortfall beside the other teams' in the same group."""
    teams = len(shortfall)
    if teams < 2:
        return np.array(None)
    behind, clearly = ((values > 0).sum(axis=0) - (values > 0) for values in (shortfall, least))
    ordered = np.sort(np.nan_to_num(shortfall), axis=0)
    # The median of the others: leaving a team out moves the middle up or down by one place.
    middle = [
        np.where(shortfall <= ordered[at], ordered[at + 1], ordered[at])
        for at in ((teams - 2) // 2, (teams - 1) // 2)
    ]
    stands_out, shared = least > np.mean(middle, axis=0), 2 * clearly > teams - 1
    choices = {
        "all teams, this one more": shared & stands_out & (behind == teams - 1),
        "most teams, this one more": shared & stands_out,
        "all teams": shared & (behind == teams - 1),
        "most teams": shared,
        "this team": stands_out,
    }
    return np.select(list(choices.values()), list(choices), "unclear")
