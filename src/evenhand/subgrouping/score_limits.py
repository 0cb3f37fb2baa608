"""The 95% limits of a group's mean score.

Ten good cases cannot rule out that one case in ten fails outright, so the limit on the worse side allows for an
unseen failure. Where that puts it beyond any chance of error, the other limit takes the tail that it leaves.
"""

import numpy as np
from scipy.special import ndtri, stdtrit

from evenhand.core.arrays import Floats
from evenhand.core.metric import Metric
from evenhand.subgrouping.confidence import Confidence, Moments
from evenhand.subgrouping.terms import MIN_CASES

TAIL = 0.025

# Set on synthetic scores. benchmarks/bench_subgroup_intervals.py checks the coverage, on real scores too.
_SPARE_TAIL = 0.02  # what one limit gains when the other can hardly err
_SMALL_GROUP, _SMALL_GROUP_TAIL = 40, 0.008  # it gains more in small groups, where it errs less than it says
_DOMINANCE = 2.2  # an unseen case decides a limit once it moves the mean by 1 / this many standard errors
_FAILURE_SDS = 6.0  # a failure lies at least this far beyond the group's range, if the metric has the room
_SUCCESS_SDS, _SUCCESS_SHARE, _BELOW_BEST = 2.0, 0.6, 0.3
_OF_SEEN, _OF_BOUND, _CALIBRATION_TAIL = 0.8, 0.3, 0.03
_FEWEST_FOR_BOOTSTRAP = 5


def score_limits(
    moments: Moments, values: Floats, metric: Metric, cases_per_unit: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return the lower and upper limits, and how far from the mean the unseen failure lies.

    `values` is team x the cases or clusters of all groups.
    """
    m = moments if metric.sign > 0 else moments.mirrored()
    worst, best = sorted((metric.sign * metric.low, metric.sign * metric.high))
    seen = (metric.sign * values).min(axis=1, keepdims=True)
    # A penalty or a rounding error can lie outside the metric's range.
    below, above = np.maximum(m.mean - np.minimum(worst, seen), -m.least), np.maximum(best - m.mean, m.most)
    failure = np.minimum(_failure(m, metric, seen, cases_per_unit), below)
    ends = below, above
    if not np.isfinite(best - worst):  # the team's range stands in for the scale
        best_seen = (metric.sign * values).max(axis=1, keepdims=True)
        ends = np.maximum(m.mean - seen, 0), np.maximum(best_seen - m.mean, m.most)
    success = np.minimum(_success(m, *ends), above)
    worse = _limit(Confidence.with_unseen(m, failure, success), m, cases_per_unit, _tail(m, success - m.most))
    # Where failures make the spread, the best case is no typical success, and would stretch this limit too far.
    typical = success - _BELOW_BEST * _failing(m, failure) * m.most
    better = _limit(Confidence.with_unseen(m, -m.least, typical), m, cases_per_unit, 1 - _tail(m, failure))
    return (worse, better, failure) if metric.sign > 0 else (-better, -worse, failure)


def calibration_limits(m: Moments, values: Floats, cases_per_unit: Floats) -> tuple[Floats, Floats]:
    """A prediction can be far off on either side, so each gets an unseen case."""
    below, above = (
        np.maximum(
            np.maximum(-moments.least, _OF_BOUND * (1 + moments.mean)),
            _OF_SEEN * (moments.mean - seen.min(axis=1, keepdims=True)),
        )
        for moments, seen in ((m, values), (m.mirrored(), -values))
    )
    confidence = Confidence.with_unseen(m, below, above)
    low, high = (
        _limit(confidence, m, cases_per_unit, at) for at in (_CALIBRATION_TAIL, 1 - _CALIBRATION_TAIL)
    )
    return low, high


def _limit(confidence: Confidence, m: Moments, cases_per_unit: Floats, level: float | Floats) -> Floats:
    """A bootstrap of a few cases, or of clusters of unequal size, is too sure of its spread; Student's t is not."""
    students = stdtrit(np.maximum(m.count - 1, 1), level)
    stretch = np.where((m.count < MIN_CASES) | (cases_per_unit > 1), students / ndtri(level), 1.0)
    arm = np.maximum(np.sign(students) * (confidence.quantile(level) - m.mean), 0) * stretch
    least = np.where(m.count < _FEWEST_FOR_BOOTSTRAP, np.abs(students), 0.0) * np.sqrt(m.variance)
    return m.mean + np.sign(students) * np.maximum(arm, least)  # type: ignore[no-any-return]


def _failure(m: Moments, metric: Metric, seen: Floats, cases_per_unit: Floats) -> Floats:
    """The furthest of an outright failure, the team's worst case in any group, and a far outlier."""
    bound = metric.low if metric.sign > 0 else metric.high
    outright = bound if np.isfinite(bound) else metric.penalty
    if metric.sign > 0 and -np.inf < metric.low < 0:
        outright = 0.0  # a correlation fails by being none, not by being its opposite
    # One patient's few lesions may all fail; a centre's hundreds of cases will not.
    whole = 0.0 if outright is None else (m.mean - metric.sign * outright) / np.sqrt(cases_per_unit)
    return np.maximum(np.maximum(whole, m.mean - seen), _FAILURE_SDS * np.sqrt(m.second) - m.least)


def _success(m: Moments, below: Floats, above: Floats) -> Floats:
    """The group's best case. In the worse half of the scale, where the rare cases are the good ones, further."""
    lean = np.clip(np.nan_to_num((above - below) / (above + below)), 0, 1)
    # A group that holds outright failures may hold little else, so its spread says nothing of its successes.
    further = np.maximum(
        _SUCCESS_SDS * np.sqrt(m.second), _SUCCESS_SHARE * _failing(m, below) * (above - m.most)
    )
    return m.most + np.where(lean > 0, lean * further, 0.0)


def _failing(m: Moments, distance: Floats) -> Floats:
    """Near 1 if the group holds a case as far down as `distance`, and else near 0."""
    return np.where(distance > 0, -m.least / distance, 1.0) ** 4


def _tail(m: Moments, distance: Floats) -> Floats:
    """One limit's tail, given the unseen case on the other side."""
    shift = _DOMINANCE * distance / (m.count + 1)
    decided: Floats = np.minimum(np.nan_to_num(shift**2 / m.variance), 1)
    return TAIL + decided * (_SPARE_TAIL + _SMALL_GROUP_TAIL * np.minimum(_SMALL_GROUP / m.count, 1))
