"""Further metrics of the calls that a classifier makes, and of what its errors cost. They are computed when named."""

from functools import partial
from math import inf

import numpy as np

from evenhand.core.arrays import Floats, ratio
from evenhand.core.metric import MetricParameter
from evenhand.metrics.classification import from_counts
from evenhand.metrics.pooled import PooledMetric, Sample, weighted_mean

_of_labels = partial(PooledMetric.define, takes="classification", test="swap", usual=False)
_MISS_COST = MetricParameter("miss_cost", 1, 1e-6, 1e6)


@_of_labels("higher", (0, 1), label="NPV", aliases=("negative_predictive_value",))
def npv(sample: Sample, weights: Floats) -> Floats:
    """The share of the cases called negative that are.

    Calling nothing negative scores 0.

    >>> evenhand.metrics.npv([0, 1, 1], [0, 0, 1])
    0.5
    """
    return from_counts(
        sample, weights, lambda tp, fp, fn, tn: np.where((tn + fn == 0) & (fp > 0), 0.0, ratio(tn, tn + fn))
    )


@_of_labels("higher", (0, 1), label="F-beta", parameters=(MetricParameter("beta", 1, 0, 1e3),))
def f_beta(sample: Sample, weights: Floats, *, beta: float) -> Floats:
    """The harmonic mean of sensitivity and precision, in which sensitivity counts beta times as much.

    >>> evenhand.metrics.f_beta([1, 1, 1, 1, 0], [1, 0, 0, 0, 0], beta=0.5)
    0.625
    """
    return from_counts(
        sample,
        weights,
        lambda tp, fp, fn, tn: ratio((1 + beta**2) * tp, (1 + beta**2) * tp + beta**2 * fn + fp),
    )


@_of_labels("higher", (-1, 1), label="Youden's index", aliases=("youden_index",))
def youden(sample: Sample, weights: Floats) -> Floats:
    """Sensitivity plus specificity, minus 1.

    >>> evenhand.metrics.youden([0, 0, 1, 1], [0, 1, 1, 1])
    0.5
    """
    return from_counts(sample, weights, lambda tp, fp, fn, tn: ratio(tp, tp + fn) - ratio(fp, fp + tn))


@_of_labels("higher", (0, inf), label="LR+", aliases=("lr_plus", "lr_positive"), nicknames=("lr+",))
def positive_likelihood_ratio(sample: Sample, weights: Floats) -> Floats:
    """How many times likelier a positive call is in a positive case than in a negative one.

    It is infinite with true positives and no false one, and 0 where nothing is called positive.

    >>> evenhand.metrics.positive_likelihood_ratio([0, 0, 1, 1], [0, 1, 1, 1])
    2.0
    """

    def likelihoods(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
        found, false = ratio(tp, tp + fn), ratio(fp, fp + tn)
        return np.where((false == 0) & (found >= 0), np.where(found > 0, inf, 0), ratio(found, false))

    return from_counts(sample, weights, likelihoods)


@_of_labels("higher", (-1, 1), label="MCC", aliases=("matthews_correlation", "matthews_corrcoef"))
def mcc(sample: Sample, weights: Floats) -> Floats:
    """The correlation between the calls and the truth.

    Matthews' coefficient, for any number of classes. Giving all cases one class scores 0.

    >>> evenhand.metrics.mcc([0, 0, 1, 1], [0, 1, 0, 1])
    0.0
    """
    classes, truth = np.arange(sample.classes), sample.truth.astype(int)
    answers = _worst_where_missing(sample, weights.mean(axis=0))
    actual, called = (weights @ (labels[:, None] == classes) for labels in (truth, answers))
    total = weights.sum(axis=1)
    covariance = total * (weights @ (answers == truth)) - (actual * called).sum(axis=1)
    spread_of_truth, spread_of_calls = (
        np.maximum(total**2 - (side**2).sum(axis=1), 0) for side in (actual, called)
    )
    one_call = ((called > 0).sum(axis=1) == 1) & ((actual > 0).sum(axis=1) > 1)
    return np.where(one_call, 0.0, ratio(covariance, np.sqrt(spread_of_truth * spread_of_calls)))


def _worst_where_missing(sample: Sample, weights: Floats) -> Floats:
    """For one true class after another, its missing answers become the wrong class that lowers the MCC most."""
    answers, missing, classes = sample.predicted.copy(), np.isnan(sample.predicted), np.arange(sample.classes)
    actual, right = weights @ (sample.truth[:, None] == classes), weights @ (answers == sample.truth)
    for truth in np.unique(sample.truth[missing]):
        cases, called = missing & (sample.truth == truth), weights @ (answers[:, None] == classes)
        added, total = weights[cases].sum(), called.sum() + weights[cases].sum()
        covariance = actual.sum() * right - actual @ called - added * actual
        spread = total**2 - called @ called - added * (2 * called + added)
        answers[cases] = np.where(
            classes == truth, inf, covariance / np.sqrt(np.maximum(spread, 1e-12))
        ).argmin()
    return answers


@_of_labels("higher", (-inf, 1), parameters=(MetricParameter("exchange_rate", 1, 0, 1e6),))
def net_benefit(sample: Sample, weights: Floats, *, exchange_rate: float) -> Floats:
    """True positives for each case, less false positives at the exchange rate.

    For a risk threshold t, give that as the threshold and t / (1 - t) as the rate.

    >>> evenhand.metrics.net_benefit([0, 0, 1, 1], [0, 1, 1, 1], exchange_rate=0.5)
    0.375
    """
    return from_counts(
        sample, weights, lambda tp, fp, fn, tn: ratio(tp - exchange_rate * fp, tp + fp + fn + tn)
    )


@_of_labels("lower", (0, inf), parameters=(_MISS_COST,))
def expected_cost(sample: Sample, weights: Floats, *, miss_cost: float) -> Floats:
    """The mean cost of a case, where an error in the first class costs 1 and in any other the miss cost.

    >>> evenhand.metrics.expected_cost([0, 0, 1, 1], [0, 1, 0, 1], miss_cost=3)
    1.0
    """
    return weighted_mean(
        (sample.predicted != sample.truth) * np.where(sample.truth == 0, 1, miss_cost), weights
    )


@_of_labels("lower", (0, inf), aliases=("normalized_expected_cost",), parameters=(_MISS_COST,))
def normalised_expected_cost(sample: Sample, weights: Floats, *, miss_cost: float) -> Floats:
    """The expected cost, as a share of that of the best answer that is the same for every case.

    >>> evenhand.metrics.normalised_expected_cost([0, 0, 1, 1], [0, 1, 0, 1], miss_cost=3)
    2.0
    """
    costs = np.where(sample.truth == 0, 1, miss_cost)
    naive = weights @ ((sample.truth[:, None] != np.arange(sample.classes)) * costs[:, None])
    return ratio(weights @ ((sample.predicted != sample.truth) * costs), naive.min(axis=1))
