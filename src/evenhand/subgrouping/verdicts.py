"""From comparisons to the tables of groups and gaps, with a verdict for each group."""

from typing import Any

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools, Floats
from evenhand.stats.multiplicity import benjamini_hochberg
from evenhand.stats.wilson import Z95
from evenhand.subgrouping.comparisons import Comparison, Contrast
from evenhand.subgrouping.differences import Difference, sides
from evenhand.subgrouping.groups import Grouping
from evenhand.subgrouping.outcomes import GroupOutcome
from evenhand.subgrouping.terms import (
    ALPHA,
    BOTH,
    ESTIMATE,
    FAILURES,
    HIDDEN,
    MIN_CASES,
    THE_REST,
    TOO_FEW,
    TYPICAL,
    WITHIN_MARGIN,
    WORSE,
)

GAP_KEY = ("task", "team", "region", "metric", "attribute")
_LEADING = (
    *GAP_KEY, "group", "n", "estimate", "low", "high", "small", "rest", "shortfall", "shortfall_low", "shortfall_high",
    "p_value", "p_adjusted", "margin", "verdict", "cases_needed", "hard_for", "worse_by", "compared_with",
)  # fmt: skip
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
    """A row for each group beside the rest, and another where it was set beside one group. `judged` keeps one.

    `keys` are the task, the teams as a column, the region and the metric.
    """
    groups, rest, rates = slice(found.estimates.groups), found.with_rest, found.failure_rates
    n, absent = found.estimates.n[:, groups], np.full(found.estimate.shape, np.nan)
    lacking, codes = outcome.lacking, attribute.codes[outcome.cases]
    own = {
        **keys,
        "attribute": attribute.name,
        "group": attribute.labels,
        "n": n.astype(int),
        "estimate": found.estimate,
        "low": found.estimates.low[:, groups],
        "high": found.estimates.high[:, groups],
        "small": ~found.large,
        "rest": rest.estimate.other,
        **_with_limits("shortfall", rest.estimate),
        "margin": margin,
        "missing": absent
        if lacking is None
        else np.array([np.bincount(codes[row], minlength=len(hidden)) for row in lacking], float),
        "typical": rest.typical.median if rest.typical else absent,
        "failure_threshold": outcome.failure_threshold if rates else absent,
        "failure_rate": rates.value[:, groups] if rates else absent,
        "failure_rate_low": rates.low[:, groups] if rates else absent,
        "failure_rate_high": rates.high[:, groups] if rates else absent,
        "hidden": hidden,
        "present": n.max(axis=0) > 0,
        "by_choice": attribute.reference is not None,
    }
    labels = np.array([*attribute.labels, *[THE_REST] * len(hidden)], dtype=object)
    frames = []
    for contrast in filter(None, [rest, found.with_one]):
        # Each team has its own leading group, so teams are set side by side on their shortfalls from the rest.
        shared = rest if attribute.reference is None else contrast
        columns = {"compared_with": labels[contrast.others]} | _contrast_columns(found, contrast, margin)
        columns["hard_for"] = _hard_for(shared.effect.shortfall, shared.effect.low)
        columns["fails_for"] = shared.failures and _hard_for(shared.failures.shortfall, shared.failures.low)
        rows = frame(own | columns | {"to_one": contrast is not rest})
        frames.append(rows if contrast is rest else rows.drop_nulls("p_value"))
    return pl.concat(frames)


def _with_limits(name: str, difference: Difference | None) -> dict[str, Any]:
    figures = (difference.shortfall, difference.low, difference.high) if difference else (np.nan,) * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), figures, strict=True))


def _contrast_columns(found: Comparison, contrast: Contrast, margin: float) -> dict[str, Any]:
    typical, failures, effect = contrast.typical, contrast.failures, contrast.effect
    # Where most scores tie, the shift is pinned whatever the other scores do, so the mean must be cleared too.
    most = np.where(effect.low < effect.high, effect.high, np.maximum(effect.high, contrast.estimate.high))
    return {
        "compared_estimate": contrast.estimate.other,
        "compared_typical": typical.other if typical else np.nan,
        **_with_limits("shift", effect),
        "chance_worse": typical.chance_worse if typical else np.nan,
        "p_typical": typical.p if typical else np.nan,
        "compared_failure_rate": failures.other if failures else np.nan,
        **_with_limits("excess_failures", failures),
        "p_failures": failures.p if failures else np.nan,
        "p_value": contrast.p,
        "p_behind": np.where(contrast.behind[0], contrast.p_values[0], np.nan),
        "p_fails": np.where(contrast.behind[1], contrast.p_values[1], np.nan) if failures else np.nan,
        "cleared": (most < margin) & ~np.isnan(contrast.p),
        "cases_needed": _cases_needed(found, contrast, most, margin),
    }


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


def judged(rows: pl.DataFrame, gaps: pl.DataFrame) -> pl.DataFrame:
    """Keep one of `group_rows`' comparisons for each group, adjust over all of them, and give the verdicts."""
    table = _chosen(rows.filter("present"), gaps)
    private = [name for name in table.columns[table.columns.index("n") :] if name != "hidden"]
    table = with_adjusted_p(table.with_columns(pl.when(~pl.col("hidden")).then(pl.col(private))))
    # The level that Benjamini and Hochberg's procedure arrives at.
    level = ALPHA * (pl.col("p_adjusted") <= ALPHA).sum() / pl.col("p_value").count()
    behind, fails = (
        (pl.col(name) <= level) & (pl.col("p_adjusted") <= ALPHA) for name in ("p_behind", "p_fails")
    )
    worse_by = (
        pl.when(behind & fails)
        .then(pl.lit(BOTH))
        .when(fails)
        .then(pl.lit(FAILURES))
        .when(behind & pl.col("typical").is_null())
        .then(pl.lit(ESTIMATE))
        .when(behind)
        .then(pl.lit(TYPICAL))
    )
    verdict = (
        pl.when("hidden")
        .then(pl.lit(HIDDEN))
        .when(worse_by.is_not_null())
        .then(pl.lit(WORSE))
        .when("cleared")
        .then(pl.lit(WITHIN_MARGIN))
        .otherwise(pl.lit(TOO_FEW))
    )
    table = table.with_columns(
        pl.when(verdict == TOO_FEW).then(pl.col("cases_needed").cast(pl.Int64)),
        pl.col("missing").cast(pl.Int64),
        hard_for=pl.when(behind).then("hard_for").when(fails).then("fails_for"),
        verdict=verdict,
        worse_by=worse_by,
    ).drop("hidden", "p_behind", "p_fails", "cleared", "fails_for")
    return table.select(*_LEADING, pl.exclude(_LEADING))


def _chosen(rows: pl.DataFrame, gaps: pl.DataFrame) -> pl.DataFrame:
    """The reference, where there is one. Else the rest, or the leading group where the attribute matters.

    The rest stays even then for a group that is more clearly behind it, and not just by a trifle.
    """
    group = (*GAP_KEY, "group")
    rows = rows.join(gaps.select(*GAP_KEY, p_gap="p_adjusted"), on=GAP_KEY, how="left", maintain_order="left")
    p_worse = pl.min_horizontal("p_behind", "p_fails").fill_null(1.0)
    plain_beside_rest = (p_worse <= ALPHA) & ~(
        pl.col("cleared") & ~(pl.col("p_fails") <= ALPHA).fill_null(False)
    )
    stays = plain_beside_rest.first().over(group) & (p_worse.first().over(group) <= p_worse)
    return (
        rows.with_columns(place=pl.int_range(pl.len()))
        .with_columns(pl.min("place").over(group))
        .filter(~pl.col("to_one") | pl.col("by_choice") | ((pl.col("p_gap") <= ALPHA) & ~stays))
        .unique("place", keep="last")
        .sort("place")
        .drop("place", "present", "to_one", "by_choice", "p_gap")
    )


def blurred(groups: pl.DataFrame) -> pl.DataFrame:
    """For publishing: a median is one case's own score, a shift the difference of two, and few scores go missing."""
    of_cases = pl.col("typical", "compared_typical", "shift", "shift_low", "shift_high")
    return groups.with_columns(
        pl.when(pl.col("typical").is_null()).then(of_cases).otherwise(of_cases.round_sig_figs(2)),
        missing=pl.lit(None, pl.Int64),
    )


@np.errstate(all="ignore")
def _cases_needed(found: Comparison, contrast: Contrast, most: Floats, margin: float) -> Floats:
    """The group's size, in a test set of the same mix, that gives an 80% chance of a verdict."""
    (n, other_n), compared = sides(found.estimates.n, contrast.others), ~np.isnan(contrast.p)
    width = sides(found.estimates.high - found.estimates.low, contrast.others)[1]
    # A group that is too small to compare is taken to have the others' spread, and no shortfall.
    shortfall = np.where(compared, contrast.effect.shortfall, 0)
    error = np.where(compared, most - shortfall, width / 2 * np.sqrt(other_n / n + 1)) / Z95
    to_clear = (Z95 + _Z_POWER) / np.clip(margin - shortfall, 0, margin)
    to_show = (_Z_STRICT + _Z_POWER) / np.maximum(shortfall, 0)
    needed = n * np.maximum((error * np.fmin(to_clear, to_show)) ** 2, 1.2)
    step = 10 ** np.maximum(np.floor(np.log10(needed)) - 1, 0)
    needed = np.maximum(np.ceil(np.round(needed / step, 6)) * step, MIN_CASES)
    return np.where(found.comparable & (needed < 1e15), needed, np.nan)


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
