"""Each group's estimate and interval, and the same for the rest of the cases."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.stats.wilson import Z95, wilson
from evenhand.subgrouping.confidence import Confidence, Moments
from evenhand.subgrouping.outcomes import GroupOutcome
from evenhand.subgrouping.score_limits import TAIL, calibration_limits, score_limits
from evenhand.subgrouping.summaries import auc_summary, case_summary, cluster_summary

# Set by simulation.
_FREEDOM_GAIN = 1.7
_FEW_EVENTS = 0.25  # clusters' worth of the rarer outcome; fewer say nothing of its clustering


@dataclass(frozen=True, eq=False)
class Estimates:
    """Arrays are team x group. For F1 they are those of J; see `Estimator`."""

    count: Floats  # the cases that the estimate rests on
    units: Floats  # how many independent ones they are worth, for degrees of freedom
    mean: Floats
    variance: Floats  # of the mean
    low: Floats
    high: Floats
    failure: Floats  # how far from the mean lies the unseen failure that the limits allow for, or 0
    if_alike: Confidence  # with tails borrowed as if groups did not differ, for tests


@dataclass(frozen=True, eq=False)
class Breakdown:
    groups: Estimates
    rests: Estimates  # for each group, the other known groups together
    covariance: Floats | None  # team x group x group, where clusters span groups
    rest_covariance: Floats | None  # team x group


def break_down(outcome: GroupOutcome, codes: Ints, known: Bools, clusters: Ints | None) -> Breakdown:
    """`codes` and `clusters` run over the outcome's cases."""
    if outcome.estimator.concordance and outcome.positive is not None:
        summary = auc_summary(outcome.values, outcome.positive, codes, known, clusters)
    elif clusters is None:
        summary = case_summary(outcome.values, codes, known)
    else:
        summary = cluster_summary(outcome.values, codes, known, clusters)
    groups, rests = (
        _of_means(outcome, moments, count, summary.values)
        if outcome.estimator.continuous
        else _of_shares(outcome, moments, count, clustered=clusters is not None)
        for moments, count in ((summary.groups, summary.counts), (summary.rests, summary.rest_counts))
    )
    return Breakdown(groups, rests, summary.covariance, summary.rest_covariance)


def _of_means(outcome: GroupOutcome, m: Moments, count: Floats, values: Floats) -> Estimates:
    bounds, failure = _bounds(outcome), np.zeros_like(count)
    if outcome.estimator.best_at_zero:
        low, high = calibration_limits(m, values, count / m.count)
    else:
        low, high, failure = score_limits(m, values, outcome.metric, count / m.count)
    low, high = np.clip([low, high], *bounds)
    if_alike = Confidence.if_alike(m, values, bounds, count / m.count)
    return Estimates(count, m.count, m.mean, m.variance, low, high, failure, if_alike)


def _of_shares(outcome: GroupOutcome, m: Moments, count: Floats, *, clustered: bool) -> Estimates:
    variance, worth = m.variance, count
    # The number of independent trials that would give this variance (Korn and Graubard).
    spread = m.mean * (1 - m.mean)
    trials = np.where(m.count > 1, np.where(spread > 0, np.minimum(spread / variance, 1e12), m.count), np.nan)
    if outcome.estimator.concordance:
        worth = _discounted(trials, m.count - 1, 4 * m.count**2)
        low, high = _logit_interval(m.mean, variance, worth)
    elif clustered:
        worth = _discounted(trials, m.count - 1, 2 * count)
        low, high = np.where(np.isnan(worth), np.nan, wilson(m.mean, _interval_trials(m, count, trials)))
    else:
        low, high = wilson(m.mean, count)
    confidence = Confidence.of_proportion(m.mean, worth)
    return Estimates(count, m.count, m.mean, variance, low, high, np.zeros_like(count), confidence)


def _interval_trials(m: Moments, count: Floats, trials: Floats) -> Floats:
    """Wilson's interval already allows for the binomial part of the variance, so only the rest is estimated."""
    events = np.minimum(m.mean, 1 - m.mean) * m.count
    doubt = np.exp(-((events / _FEW_EVENTS) ** 2))
    trials = 1 / (1 / trials + doubt * np.maximum(1 / m.count - 1 / trials, 0))
    freedom = _FREEDOM_GAIN * (m.count - 1) / np.maximum(1 - m.count / count, 1e-3) ** 2
    return _discounted(trials, freedom, 2 * count)


def _discounted(trials: Floats, freedom: Floats, most: Floats) -> Floats:
    """Fewer trials, so that a normal interval is as long as Student's."""
    fewer: Floats = np.minimum(trials * (Z95 / stdtrit(np.maximum(freedom, 1), 1 - TAIL)) ** 2, most)
    return fewer


def _logit_interval(auc: Floats, variance: Floats, worth: Floats) -> tuple[Floats, Floats]:
    """DeLong's interval on the logit scale. It has no width at an AUC of 1, where Wilson's stands in."""
    odds, factor = auc / (1 - auc), np.exp(Z95 * np.sqrt(variance) / (auc * (1 - auc)))
    limits = [odds / (odds + factor), odds / (odds + 1 / factor)]
    low, high = np.where(np.isnan(worth), np.nan, np.where(variance > 0, limits, wilson(auc, worth)))
    return low, high


def _bounds(outcome: GroupOutcome) -> tuple[float, float]:
    """A penalty or a rounding error can lie outside the metric's range."""
    return min(outcome.metric.low, outcome.values.min()), max(outcome.metric.high, outcome.values.max())
