"""How far each group's estimate falls short of another set of cases, with an interval and a test."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.stats.mid_p import fisher_mid_p
from evenhand.stats.unbounded_scale import unbounded
from evenhand.stats.welch import student_p, welch_freedom
from evenhand.subgrouping.estimates import Estimates, effective_trials
from evenhand.subgrouping.outcomes import GroupOutcome


@dataclass(frozen=True, eq=False)
class Difference:
    """Arrays are team x group. A positive shortfall means that the group is worse."""

    other: Floats  # the value that it falls short of
    shortfall: Floats
    low: Floats
    high: Floats
    p: Floats  # two-sided; NaN where the two were not compared


def sides(values: Floats, others: Ints) -> Floats:
    """From team x set: the groups' values, and those of the sets that they are compared with."""
    return np.stack([values[:, : others.shape[1]], np.take_along_axis(values, others, axis=1)])


def difference(
    outcome: GroupOutcome, found: Estimates, others: Ints, compared: Bools, known: Bools
) -> Difference:
    """`others` gives each team and group a set of `found`. Only the pairs that are `compared` are tested."""
    correlation = _correlation(found, others)
    p = np.where(compared, _p_values(outcome, found, others, compared, correlation), np.nan)
    figures, signed = (found.value, found.low, found.high), sides(found.value, others)
    other = signed[1]
    if outcome.estimator.best_at_zero:
        figures, correlation = _distances(found, known), correlation * np.sign(signed.prod(axis=0))
        other = np.copysign(sides(figures[0], others)[1], other)
    value, low, high = (sides(figure, others) for figure in figures)
    below, above = value - low, high - value
    gap = value[0] - value[1]
    limits = (
        gap - _combined(below[0], above[1], correlation),
        gap + _combined(above[0], below[1], correlation),
    )
    least, most = np.sort(-outcome.metric.sign * np.array(limits), axis=0)
    return Difference(other, -outcome.metric.sign * gap + 0.0, least, most, p)


def _correlation(found: Estimates, others: Ints) -> Floats:
    if found.moments.covariance is None:
        return np.zeros(others.shape)
    at = np.minimum(others, found.groups)[..., None]
    covariance = np.take_along_axis(found.moments.covariance, at, axis=2)[..., 0]
    spreads = np.sqrt(sides(found.moments.variance, others).prod(axis=0))
    return np.clip(np.where(spreads > 0, covariance / spreads, 0), -1, 1)


def _p_values(
    outcome: GroupOutcome, found: Estimates, others: Ints, compared: Bools, correlation: Floats
) -> Floats:
    m = found.moments
    mean, variance, units = (sides(values, others) for values in (m.mean, m.variance, m.units))

    def welch(values: Floats, variances: Floats) -> Floats:
        spread = _combined(*np.sqrt(variances), correlation)  # type: ignore[call-arg]
        return student_p(values[0] - values[1], spread**2, welch_freedom(variances, units))

    if outcome.estimator.continuous:
        return welch(mean, variance)
    scaled, spread = unbounded(mean, variance, outcome.metric.bounds)
    off_bounds = np.isfinite(scaled).all(axis=0) & (variance.min(axis=0) > 0)
    if outcome.estimator.resampled:
        return np.where(off_bounds, welch(scaled, spread), welch(mean, variance))
    # Rao and Scott's test: that of two proportions, at their effective sizes.
    trials = sides(effective_trials(m), others)
    if found.clustered and outcome.estimator.binomial:
        trials = _with_common_correlation(mean, variance, sides(m.count, others), units)
    pooled = (mean * trials).sum(axis=0) / trials.sum(axis=0)
    at_effective_size = welch(mean, pooled * (1 - pooled) / trials)
    if outcome.estimator.concordance:
        return np.where(off_bounds, welch(scaled, spread), at_effective_size)
    counts, exact = sides(m.count, others), np.full(others.shape, np.nan)
    tables = np.stack([mean[0] * counts[0], counts[0], mean[1] * counts[1], counts[1]], axis=-1)[compared]
    exact[compared] = [fisher_mid_p(*table) for table in np.rint(tables).astype(int).tolist()]
    return np.maximum(exact, at_effective_size) if found.clustered else exact


def _with_common_correlation(share: Floats, variance: Floats, count: Floats, units: Floats) -> Floats:
    """Both sides' effective trials, at no less than their pooled correlation within clusters.

    A side with few events shows little of its clustering, just when a test would lean on it.
    """
    spread, others = count * share * (1 - share), count / units - 1
    excess = variance * count**2 - spread
    pooled = excess.sum(axis=0) / (spread * others).sum(axis=0)
    correlation = np.clip(np.nan_to_num(np.fmax(excess / (spread * others), pooled), nan=1), 0, 1)
    trials: Floats = count / (1 + others * correlation)
    return trials


def _distances(found: Estimates, known: Bools) -> tuple[Floats, Floats, Floats]:
    """The estimates and limits as distances from 0: calibration is off on either side.

    A rest's is at least its groups' mean distance: one that is too high and one too low do not make a right.
    """
    distance, high = np.abs(found.value), np.maximum(-found.low, found.high)
    low = np.maximum(np.maximum(found.low, -found.high), 0)
    groups, rests = slice(found.groups), slice(found.groups, None)
    counts, reach = found.n[:, groups] * known, high - distance
    for values in (distance, low):
        weighted = np.nan_to_num(counts * values[:, groups])
        apart = (weighted.sum(axis=1, keepdims=True) - weighted) / (
            counts.sum(axis=1, keepdims=True) - counts
        )
        values[:, rests] = np.maximum(values[:, rests], apart)
    return distance, low, distance + reach


def _combined(first: Floats, second: Floats, correlation: Floats) -> Floats:
    """How far a difference's limit lies from it, from how far each term's own limit lies (Zou and Donner)."""
    return np.sqrt(np.maximum(first**2 + second**2 - 2 * correlation * first * second, 0))
