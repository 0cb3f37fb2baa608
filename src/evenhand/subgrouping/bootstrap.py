"""Any pooled metric by group, from its value alone: cases or clusters are resampled."""

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.stats.subset_sums import SMALLEST
from evenhand.subgrouping.adjustment import effective_units
from evenhand.subgrouping.comparisons import Comparison, welch_p
from evenhand.subgrouping.outcomes import PooledOutcome
from evenhand.subgrouping.terms import ALPHA, MIN_CASES, MIN_OF_CLASS


def compare_resampled(
    outcome: PooledOutcome,
    codes: Ints,
    known: Bools,
    clusters: Ints | None = None,
    *,
    only_known: bool = False,
) -> Comparison:
    """As `compare`. Arrays run over sets of cases: each group, each group's rest, and last all known cases."""
    in_group = codes == np.arange(len(known))[:, None]
    members = np.vstack([in_group, known[codes] & ~in_group, known[codes]])
    groups, rests = slice(len(known)), slice(len(known), -1)
    estimate, n = outcome.weighted(1.0 * members), members.sum(axis=1)
    units, support = _sizes(outcome, members, clusters)
    large = (n >= MIN_CASES) & (support >= MIN_OF_CLASS) & ~np.isnan(estimate)
    large[:, groups] &= known | (not only_known)
    draws = outcome.resampled(members & large.any(axis=0)[:, None], clusters)
    draws[~large | (units < 2) | (np.isnan(draws).mean(axis=-1) > ALPHA)] = np.nan
    with np.errstate(all="ignore"):
        t, variance = stdtrit(units - 1, 1 - ALPHA / 2), _variance(draws, units)
        # A small set often shows no error at all, so a test must also pass with the pooled variance.
        if_alike = np.where(support > 0, _pooled_variance(variance * units, units, known) / units, np.nan)
        draws[np.isnan(if_alike)] = np.nan
        half = np.where(variance > 1e-18, np.nan, t * np.sqrt(if_alike + variance))
        low, high = np.clip(_limits(draws, estimate, half, units), *outcome.metric.bounds)

        gap, gaps = estimate[:, groups] - estimate[:, rests], draws[:, groups] - draws[:, rests]
        fewer = np.minimum(units[groups], units[rests])
        error = np.sqrt(np.maximum(_variance(gaps, fewer), if_alike[:, groups] + if_alike[:, rests]))
        gap_low, gap_high = _limits(gaps, gap, np.maximum(t[groups], t[rests]) * error, fewer)
        p_rest = 2 * stdtr(fewer - 1, -np.abs(gap) / (error + 1e-9))
        tested = known & ~np.isnan(variance + if_alike)[:, groups]
        p_gap = np.maximum(
            *(
                welch_p(estimate[:, groups], spread[:, groups], units[groups], tested)
                for spread in (variance, if_alike)
            )
        )
    zeros = np.zeros_like(gap)
    return Comparison(
        n=zeros + n[groups],
        estimate=estimate[:, groups],
        low=low[:, groups],
        high=high[:, groups],
        large=large[:, groups],
        rest_n=zeros + n[rests],
        rest=estimate[:, rests],
        rest_error=np.where(support[groups] > 0, np.sqrt(np.fmax(variance, if_alike)[:, rests]), np.nan),
        difference_low=gap_low,
        difference_high=gap_high,
        error=error,
        unseen=zeros,
        rest_unseen=zeros,
        p_rest=np.maximum(p_rest, SMALLEST),
        p_gap=np.where(tested.sum(axis=1) > 1, np.maximum(p_gap, SMALLEST), np.nan),
    )


def _sizes(outcome: PooledOutcome, members: Bools, clusters: Ints | None) -> tuple[Floats, Ints]:
    """For each set: how many independent units it is worth, and how many of its cases are informative."""
    labels = np.arange(members.shape[1]) if clusters is None else clusters
    informative = [labels[outcome.informative(cases)] for cases in members]
    units = [effective_units(cases) if len(cases) else 0.0 for cases in informative]
    return np.array(units), np.array([len(cases) for cases in informative])


def _variance(draws: Floats, units: Floats) -> Floats:
    """Over the draws that have a value. The bootstrap's own is too small by the factor (n - 1) / n."""
    count = (~np.isnan(draws)).sum(axis=-1)
    mean = np.nansum(draws, axis=-1) / count
    return np.asarray(np.nansum((draws - mean[..., None]) ** 2, axis=-1) / count * units / (units - 1))


def _pooled_variance(per_unit: Floats, units: Floats, known: Bools) -> Floats:
    """Of one unit, within the known groups. Where none varies, over all their cases; failing that, NaN."""
    within, overall = per_unit[:, : len(known)], per_unit[:, -1]
    freedom = np.where(known & ~np.isnan(within), units[: len(known)] - 1, 0)
    pooled = np.nansum(freedom * within, axis=1) / freedom.sum(axis=1)
    return np.asarray(np.select([pooled > 1e-18, overall > 1e-18], [pooled, overall], np.nan)[:, None])


def _limits(draws: Floats, estimate: Floats, half: Floats, units: Floats) -> tuple[Floats, Floats]:
    """Hesterberg's expanded percentiles, widened to `half` on either side of the estimate where that is given."""
    tail = np.nan_to_num(ndtr(np.sqrt(units / (units - 1)) * stdtrit(units - 1, ALPHA / 2)))
    last, ordered = np.maximum((~np.isnan(draws)).sum(axis=-1) - 1, 0), np.sort(draws, axis=-1)
    step = (tail * last).astype(int)
    low, high = (np.take_along_axis(ordered, at[..., None], axis=-1)[..., 0] for at in (step, last - step))
    half = np.nan_to_num(half)
    return np.minimum(low, estimate - half), np.maximum(high, estimate + half)
