"""Does an attribute matter at all, and how does each group differ from the rest?"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.stats.subset_sums import SMALLEST
from evenhand.stats.wilson import Z95
from evenhand.subgrouping.confidence import heterogeneity
from evenhand.subgrouping.estimates import Breakdown, Estimates, break_down
from evenhand.subgrouping.outcomes import GroupOutcome
from evenhand.subgrouping.terms import MIN_CASES, MIN_OF_CLASS

_RULE_OF_THREE = 3.0  # n cases without a failure allow a failure rate of up to 3 / n
_BLOCK = 1_000_000  # values at a time, which bounds the memory at any number of teams


@dataclass(frozen=True, eq=False)
class Comparison:
    """Arrays are team x group, but for `p_gap`. A difference is the group's estimate minus the rest's."""

    n: Floats
    estimate: Floats
    low: Floats
    high: Floats
    large: Bools  # enough cases to enter a gap
    rest_n: Floats
    rest: Floats
    rest_error: Floats  # NaN where even more cases of this group could not be compared
    difference_low: Floats
    difference_high: Floats
    error: Floats  # the difference's standard error
    unseen: Floats  # how far failures that no case shows could lower the estimate, times the group's size
    rest_unseen: Floats  # the same for the rest's estimate
    p_rest: Floats
    p_gap: Floats  # team


def compare(
    outcome: GroupOutcome,
    codes: Ints,
    known: Bools,
    clusters: Ints | None = None,
    *,
    only_known: bool = False,
) -> Comparison:
    """`codes` and `clusters` run over the outcome's cases. With `only_known`, other groups just get an estimate."""
    excluded = ~known & only_known
    if outcome.positive is not None:
        # Without a positive case, F1 and precision are 0 whatever a team does.
        excluded |= np.bincount(codes[outcome.positive], minlength=len(known)) == 0
    step = max(_BLOCK // len(codes), 1)
    with np.errstate(all="ignore"):  # an empty group is NaN throughout
        parts = (
            replace(outcome, values=outcome.values[at : at + step])
            for at in range(0, len(outcome.values), step)
        )
        blocks = [vars(_compare(part, codes, known, clusters, excluded)) for part in parts]
    return Comparison(**{name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]})


def _compare(
    outcome: GroupOutcome, codes: Ints, known: Bools, clusters: Ints | None, excluded: Bools
) -> Comparison:
    parts = break_down(outcome, codes, known, clusters)
    groups, rests = parts.groups, parts.rests
    sizes = np.bincount(codes, minlength=len(known))
    n, rest_n = groups.count, rests.count
    if outcome.estimator.from_jaccard:
        n, rest_n = np.ones_like(n) * sizes, np.ones_like(n) * (sizes @ known - sizes * known)
    large, rest_large = _large(outcome, n, groups), _large(outcome, rest_n, rests)
    usable = known & ~excluded
    large, rest_large = large & ~excluded, rest_large & (usable.sum() > usable)
    tested = large & known & ~np.isnan(groups.low)
    paired = large & rest_large & ~np.isnan(groups.low + rests.low)

    correlation = np.zeros_like(n)
    if parts.covariance is None or parts.rest_covariance is None:
        p_gap, p_rest = _skew_aware_p(parts, tested, paired)
        if clusters is not None:
            few = np.minimum(groups.units, rests.units) < MIN_CASES
            p_gap = np.where(
                (few & tested).any(axis=1),
                np.maximum(p_gap, welch_p(groups.mean, groups.variance, groups.units, tested)),
                p_gap,
            )
            p_rest = np.where(few, np.maximum(p_rest, _difference_p(groups, rests, correlation)), p_rest)
    else:
        # The Wald test allows for clusters and the test on cases for skew; a gap must pass both.
        p_gap, p_rest = _skew_aware_p(break_down(outcome, codes, known, None), tested, paired)
        p_gap = np.maximum(p_gap, _crossed_p(groups, parts.covariance, tested))
        p_rest = np.maximum(p_rest, _difference_p(groups, rests, parts.rest_covariance))
        spreads = np.sqrt(groups.variance * rests.variance)
        correlation = np.clip(np.where(spreads > 0, parts.rest_covariance / spreads, 0), -1, 1)

    mean, low, high, rest, rest_low, rest_high = (
        outcome.estimator.reported(values)
        for estimates in (groups, rests)
        for values in (estimates.mean, estimates.low, estimates.high)
    )
    group, other = (mean, low, high), (rest, rest_low, rest_high)
    if outcome.estimator.best_at_zero:
        group, other, correlation = _folded(*group), _folded(*other), correlation * np.sign(mean * rest)
        other = _uncancelled(group, other, n * known)
        rest = np.copysign(other[0], rest)
    down = _combined(group[0] - group[1], other[2] - other[0], correlation)
    up = _combined(group[2] - group[0], other[0] - other[1], correlation)
    error, rest_error = (down + up) / (2 * Z95), (rest_high - rest_low) / (2 * Z95)
    if outcome.estimator.is_score:
        rest_error = np.sqrt(rests.variance)
        error = _combined(np.sqrt(groups.variance), rest_error, correlation)
    return Comparison(
        n,
        mean,
        low,
        high,
        large,
        rest_n,
        rest,
        np.where(excluded, np.nan, rest_error),
        group[0] - other[0] - down,
        group[0] - other[0] + up,
        error,
        _RULE_OF_THREE * groups.failure * groups.count / groups.units,
        _RULE_OF_THREE * rests.failure * groups.count / rests.units,
        np.where(paired, np.maximum(p_rest, SMALLEST), np.nan),
        np.where(tested.sum(axis=1) > 1, np.maximum(p_gap, SMALLEST), np.nan),
    )


def _large(outcome: GroupOutcome, n: Floats, estimates: Estimates) -> Bools:
    support = estimates.units if outcome.estimator.concordance else estimates.count
    return (n >= MIN_CASES) & (support >= MIN_OF_CLASS)


def _folded(mean: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats, Floats]:
    """As distances from 0: calibration is off on either side."""
    return np.abs(mean), np.maximum(np.maximum(low, -high), 0), np.maximum(-low, high)


def _uncancelled(
    group: tuple[Floats, Floats, Floats], rest: tuple[Floats, Floats, Floats], counts: Floats
) -> tuple[Floats, Floats, Floats]:
    """The other groups' mean distance from 0: one that is too high and one that is too low do not make a right."""
    distance, least = (
        (np.nansum(counts * values, axis=1, keepdims=True) - np.nan_to_num(counts * values))
        / (counts.sum(axis=1, keepdims=True) - counts)
        for values in group[:2]
    )
    distance = np.maximum(distance, rest[0])
    return distance, np.maximum(least, rest[1]), rest[2] + distance - rest[0]


def _combined(first: Floats, second: Floats, correlation: Floats) -> Floats:
    """How far a difference's limit lies from it, from how far each term's own limit lies (Zou and Donner)."""
    return np.sqrt(np.maximum(first**2 + second**2 - 2 * correlation * first * second, 0))


def _skew_aware_p(parts: Breakdown, tested: Bools, paired: Bools) -> tuple[Floats, Floats]:
    groups, rests = parts.groups, parts.rests
    among = heterogeneity(groups.if_alike, groups.mean, tested)
    both = np.stack([groups.mean, rests.mean], axis=-1)
    against = heterogeneity(groups.if_alike.beside(rests.if_alike), both, paired[..., None])
    return chdtrc(tested.sum(axis=1) - 1, among), chdtrc(1, against)


def welch_p(mean: Floats, variance: Floats, units: Floats, tested: Bools) -> Floats:
    """Welch's test that the tested groups are equal."""
    weight = np.where(tested, 1 / (variance + 1e-18), 0)
    share, mean = weight / weight.sum(axis=1, keepdims=True), np.nan_to_num(mean)
    wald = (weight * (mean - (share * mean).sum(axis=1, keepdims=True)) ** 2).sum(axis=1)
    return welch_tail(wald, share, units)


def welch_tail(wald: Floats, share: Floats, units: Floats) -> Floats:
    """Welch's F for a Wald statistic. `share` is each group's part of the precision, and 0 if left out."""
    count = (share > 0).sum(axis=-1)
    doubt = np.where(share > 0, (1 - share) ** 2 / (units - 1), 0).sum(axis=-1) / (count**2 - 1)
    p: Floats = fdtrc(count - 1, 1 / (3 * doubt), wald / (count - 1) / (1 + 2 * (count - 2) * doubt))
    return p


def hotelling_tail(wald: Floats, contrasts: int, units: float) -> Floats:
    p: Floats = fdtrc(contrasts, units - contrasts, wald * (units - contrasts) / (contrasts * (units - 1)))
    return p


def wald_statistic(gaps: Floats, covariance: Floats) -> Floats:
    """Over the last axes."""
    ridge = (1e-18 + 1e-12 * covariance.trace(axis1=-2, axis2=-1))[..., None, None] * np.eye(gaps.shape[-1])
    wald: Floats = (gaps * np.linalg.solve(covariance + ridge, gaps[..., None])[..., 0]).sum(axis=-1)
    return wald


def _crossed_p(groups: Estimates, covariance: Floats, tested: Bools) -> Floats:
    """Hotelling's test. With too few clusters for it, Welch's, which forgoes the gain from pairing."""
    p = welch_p(groups.mean, groups.variance, groups.units, tested)
    for team, included in enumerate(tested):
        contrasts = included.sum() - 1
        units = groups.units[team, included].min(initial=np.inf)
        if contrasts > 0 and units >= contrasts + max(2, contrasts):
            steps = np.diff(np.eye(contrasts + 1), axis=0)
            spread = steps @ covariance[team][np.ix_(included, included)] @ steps.T
            p[team] = hotelling_tail(
                wald_statistic(steps @ groups.mean[team, included], spread), contrasts, units
            )
    return p


def _difference_p(groups: Estimates, rests: Estimates, covariance: Floats) -> Floats:
    error = np.sqrt(np.maximum(groups.variance + rests.variance - 2 * covariance, 1e-18))
    p: Floats = 2 * stdtr(
        np.minimum(groups.units, rests.units) - 1, -np.abs(groups.mean - rests.mean) / error
    )
    return p
