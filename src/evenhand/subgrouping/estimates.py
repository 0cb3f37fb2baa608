"""Each group's estimate and interval, and the same for the rest of the cases."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from evenhand.arrays import Bools, Floats, Ints
from evenhand.stats.wilson import Z95, wilson
from evenhand.subgrouping.confidence import Confidence, Moments
from evenhand.subgrouping.outcomes import Outcome
from evenhand.subgrouping.summaries import Summary, auc_summary, case_summary, cluster_summary
from evenhand.subgrouping.terms import MIN_CASES


@dataclass(frozen=True, eq=False)
class Estimates:
    """Arrays are team x group. For F1 they are those of J; see `Outcome`."""

    count: Floats  # the cases that the estimate rests on
    units: Floats  # how many independent ones they are worth, for degrees of freedom
    mean: Floats
    variance: Floats  # of the mean
    low: Floats
    high: Floats
    if_alike: Confidence  # with tails borrowed as if groups did not differ, for tests


@dataclass(frozen=True, eq=False)
class Breakdown:
    groups: Estimates
    rests: Estimates  # for each group, the other known groups together
    covariance: Floats | None  # team x group x group, where clusters span groups
    rest_covariance: Floats | None  # team x group


def break_down(outcome: Outcome, codes: Ints, known: Bools, clusters: Ints | None) -> Breakdown:
    """`codes` and `clusters` run over the outcome's cases."""
    if outcome.positive is not None:
        summary = auc_summary(outcome.values, outcome.positive, codes, known, clusters)
    elif clusters is None:
        summary = case_summary(outcome.values, codes, known)
    else:
        summary = cluster_summary(outcome.values, codes, known, clusters)
    groups, rests = (
        _estimates(outcome, summary, moments, count, clustered=clusters is not None)
        for moments, count in ((summary.groups, summary.counts), (summary.rests, summary.rest_counts))
    )
    return Breakdown(groups, rests, summary.covariance, summary.rest_covariance)


def _estimates(
    outcome: Outcome, summary: Summary, m: Moments, count: Floats, *, clustered: bool
) -> Estimates:
    variance = np.where(m.count > 1, m.second / (m.count - 1), np.nan)
    t = stdtrit(np.maximum(m.count - 1, 1), 0.975)
    if outcome.kind in ("score", "calibration"):
        bounds = _bounds(outcome)
        confidence = Confidence.of_mean(m, summary.residuals, bounds, count / m.count, centred=True)
        low, high = (
            np.minimum(confidence.quantile(0.025), m.mean),
            np.maximum(confidence.quantile(0.975), m.mean),
        )
        # A few cases or clusters say little even about their own spread, so never go under Student's t.
        half = np.where(clustered | (m.count < MIN_CASES), t, 0.0) * np.sqrt(variance)
        low, high = np.clip([np.minimum(low, m.mean - half), np.maximum(high, m.mean + half)], *bounds)
        if_alike = Confidence.of_mean(m, summary.values, bounds, count / m.count, centred=False)
        return Estimates(count, m.count, m.mean, variance, low, high, if_alike)
    worth = count
    if outcome.kind == "auc" or clustered:
        # The number of independent trials that would give this variance (Korn and Graubard).
        spread = m.mean * (1 - m.mean)
        worth = np.where(spread > 0, np.minimum(spread / variance, 1e12), m.count)
        worth = np.minimum(worth * (Z95 / t) ** 2, 2 * count if outcome.kind != "auc" else 4 * m.count**2)
        worth = np.where(m.count > 1, worth, np.nan)
    confidence = Confidence.of_proportion(m.mean, worth)
    if outcome.kind == "auc":
        low, high = _logit_interval(m.mean, variance, worth)
    else:
        low, high = np.where(np.isnan(worth), np.nan, wilson(m.mean, worth))
    return Estimates(count, m.count, m.mean, variance, low, high, confidence)


def _logit_interval(auc: Floats, variance: Floats, worth: Floats) -> tuple[Floats, Floats]:
    """DeLong's interval on the logit scale. It has no width at an AUC of 1, where Wilson's stands in."""
    odds, factor = auc / (1 - auc), np.exp(Z95 * np.sqrt(variance) / (auc * (1 - auc)))
    limits = [odds / (odds + factor), odds / (odds + 1 / factor)]
    low, high = np.where(np.isnan(worth), np.nan, np.where(variance > 0, limits, wilson(auc, worth)))
    return low, high


def _bounds(outcome: Outcome) -> tuple[float, float]:
    """A penalty or a rounding error can lie outside the metric's range."""
    return min(outcome.metric.low, outcome.values.min()), max(outcome.metric.high, outcome.values.max())
