"""Any pooled metric by group, from its value alone: cases or clusters are resampled."""

import numpy as np
from scipy.special import stdtrit

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.metric import UNBOUNDED
from evenhand.stats.effective_size import effective_units
from evenhand.stats.unbounded_scale import limits_within, unbounded
from evenhand.subgrouping.estimates import Estimates
from evenhand.subgrouping.outcomes import PooledOutcome
from evenhand.subgrouping.summaries import Moments
from evenhand.subgrouping.terms import ALPHA, MIN_CASES, MIN_OF_CLASS


def estimate_resampled(outcome: PooledOutcome, codes: Ints, known: Bools, clusters: Ints | None) -> Estimates:
    """As `estimates.estimate`."""
    size = len(known)
    in_group = codes == np.arange(size)[:, None]
    members = np.vstack([in_group, known[codes] & ~in_group])
    value = outcome.weighted(1.0 * members)
    n = np.zeros_like(value) + members.sum(axis=1)
    units, support = _sizes(outcome, members, clusters)
    large = (n >= MIN_CASES) & (support >= MIN_OF_CLASS) & ~np.isnan(value)
    draws = outcome.resampled(members & large.any(axis=0)[:, None], clusters, codes)
    draws[~large | (units < 2) | (np.isnan(draws).mean(axis=-1) > ALPHA)] = np.nan
    count = (~np.isnan(draws)).sum(axis=-1, keepdims=True)
    # The bootstrap's own variance is too small by the factor (n - 1) / n.
    errors = np.nan_to_num(draws - np.nansum(draws, axis=-1, keepdims=True) / count)
    errors *= np.sqrt((units / (units - 1))[:, None] / count)
    variance, covariance = (errors * errors).sum(axis=-1), None
    if clusters is not None:
        with_rest = (errors[:, :size] * errors[:, size:]).sum(axis=-1)
        covariance = np.dstack([errors[:, :size] @ errors[:, :size].transpose(0, 2, 1), with_rest])
    bounds, quantile = outcome.metric.bounds, stdtrit(units - 1, 1 - ALPHA / 2)
    # A small set often shows no error at all. Then it is given the spread within all groups.
    variance = np.where(variance > 1e-18, variance, _pooled_variance(variance, units, known))
    if not np.isfinite(bounds).all():  # nor does it show the rare large errors that an open scale allows
        stretch = unbounded(value, np.ones_like(value), bounds)[1]
        variance = np.fmax(variance, _pooled_variance(variance * stretch, units, known) / stretch)
    variance[count[..., 0] == 0] = np.nan
    plain = np.clip(limits_within(value, variance, quantile, UNBOUNDED), *bounds)
    inside = (bounds[0] < value) & (value < bounds[1])
    low, high = np.where(inside, limits_within(value, variance, quantile, bounds), plain)
    moments = Moments(n, 0 * n + units, value, variance, 0 * n, covariance)
    return Estimates(n, value, low, high, large, moments, clusters is not None)


def _sizes(outcome: PooledOutcome, members: Bools, clusters: Ints | None) -> tuple[Floats, Ints]:
    """For each set: how many independent units it is worth, and how many of its cases are informative."""
    labels = np.arange(members.shape[1]) if clusters is None else clusters
    informative = [labels[outcome.informative(cases)] for cases in members]
    units = [effective_units(cases) if len(cases) else 0.0 for cases in informative]
    return np.array(units), np.array([len(cases) for cases in informative])


def _pooled_variance(variance: Floats, units: Floats, known: Bools) -> Floats:
    """For each set, the variance that its units would give if they varied as those within the known groups do."""
    within = (variance * units)[:, : len(known)]
    freedom = np.where(known & np.isfinite(within), units[: len(known)] - 1, 0)
    pooled = np.where(freedom > 0, freedom * within, 0).sum(axis=1) / freedom.sum(axis=1)
    return np.where(pooled > 1e-18, pooled, np.nan)[:, None] / units
