"""Does one team beat another on the cases of one group? Each test is two-sided and paired."""

import numpy as np
from scipy.special import ndtr, stdtr

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.stats.delong import auc_influence
from evenhand.stats.sign_flip import sign_flip_test
from evenhand.stats.subset_sums import SMALLEST
from evenhand.subgrouping.outcomes import GroupOutcome
from evenhand.subgrouping.summaries import indicator
from evenhand.subgrouping.terms import ALPHA, MIN_CASES

_EXACT_UP_TO = 200  # cases or clusters; past this the normal approximation is as good


def testable(outcome: GroupOutcome) -> Bools:
    """Which teams' estimates rest on enough cases that each have a value."""
    return (_support(outcome) >= MIN_CASES) & (not outcome.estimator.resampled)


def paired_p(outcome: GroupOutcome, better: Ints, worse: Ints, clusters: Ints | None) -> Floats:
    """A p-value for each pair of teams, where `outcome` holds the group's cases alone."""
    if not len(better):
        return np.zeros(0)
    if outcome.positive is not None:
        p = _linearised_p(outcome, outcome.positive, better, worse, clusters)
    else:
        p = _sign_flip_p(_summed(outcome.values - outcome.values[0], clusters), better, worse)
    if outcome.estimator.best_at_zero:
        # |a| < |b| needs the sign of b + a as well as that of b - a: teams can differ surely, yet either be right.
        p = np.maximum(p, _sum_p(outcome.values, better, worse, clusters))
    return np.maximum(p, SMALLEST)


def _support(outcome: GroupOutcome) -> Ints:
    if outcome.estimator.concordance and outcome.positive is not None:
        return np.full(len(outcome.values), min(outcome.positive.sum(), (~outcome.positive).sum()))
    return np.count_nonzero(~np.isnan(outcome.values), axis=1)  # type: ignore[no-any-return]


def _sign_flip_p(values: Floats, better: Ints, worse: Ints) -> Floats:
    totals = values.sum(axis=1)
    p = _normal_p(totals[better] - totals[worse], _squares(values, better, worse, -1))
    if values.shape[1] <= _EXACT_UP_TO:
        for at in np.flatnonzero(p <= ALPHA):
            p[at] = sign_flip_test(values[better[at]] - values[worse[at]])[1]
    return p


def _linearised_p(
    outcome: GroupOutcome, positive: Bools, better: Ints, worse: Ints, clusters: Ints | None
) -> Floats:
    """DeLong's test of the AUC, and the delta method for F1 and precision."""
    support = np.maximum(_support(outcome), 1)
    if outcome.estimator.concordance:
        estimates, errors = map(
            np.array, zip(*(auc_influence(positive, row) for row in outcome.values), strict=True)
        )
    else:
        estimates = np.nansum(outcome.values, axis=1) / support
        errors = np.nan_to_num(outcome.values - estimates[:, None]) / support[:, None]
    errors, gap = _summed(errors, clusters), estimates[better] - estimates[worse]
    count = np.minimum(np.minimum(support[better], support[worse]), errors.shape[1])
    # The variance as a sign-flip test has it, about 0 and not about the observed gap.
    return _normal_p(gap, _squares(errors, better, worse, -1) + gap**2 / count)


def _sum_p(values: Floats, first: Ints, second: Ints, clusters: Ints | None) -> Floats:
    """Student's test that two teams' means add up to 0."""
    means = values.mean(axis=1)
    errors = _summed((values - means[:, None]) / values.shape[1], clusters)
    if (count := errors.shape[1]) < 2:
        return np.ones(len(first))
    variance = np.maximum(_squares(errors, first, second, 1) * count / (count - 1), 1e-300)
    p: Floats = 2 * stdtr(count - 1, -np.abs(means[first] + means[second]) / np.sqrt(variance))
    return p


def _summed(values: Floats, clusters: Ints | None) -> Floats:
    if clusters is None:
        return values
    names, units = np.unique(clusters, return_inverse=True)
    sums: Floats = values @ indicator(units, len(names))
    return sums


def _squares(values: Floats, first: Ints, second: Ints, sign: int) -> Floats:
    """The sum of squares of each pair of rows' sum or difference."""
    gram = values @ values.T
    squares: Floats = gram[first, first] + gram[second, second] + 2 * sign * gram[first, second]
    return squares


def _normal_p(gap: Floats, variance: Floats) -> Floats:
    p: Floats = 2 * ndtr(-np.abs(gap) / np.sqrt(np.maximum(variance, 1e-300)))
    return p
