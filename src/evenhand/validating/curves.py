"""Curves with pointwise 95% bands. Each point is exact, and there are few enough of them to print."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.metrics.gathered import lesions_found
from evenhand.metrics.pooled import Sample
from evenhand.stats.kaplan_meier import kaplan_meier
from evenhand.stats.shares import Limits, ratio_limits, share_limits
from evenhand.validating.cohorts import Calls, CaseGroup, TaskCohort

ROC, PRECISION_RECALL, RELIABILITY, DECISION = "roc", "precision-recall", "reliability", "decision"
FROC, KAPLAN_MEIER, TREAT_ALL = "froc", "kaplan-meier", "treat all"
RISK_GROUPS = ("low risk", "middle risk", "high risk")
_POINTS, _BINS, _IN_A_BIN = 40, 10, 20
_RISKS = np.concatenate([np.arange(1, 30), np.arange(30, 100, 5)]) / 100
_RATES = 2 ** np.arange(-3, 3.5, 0.5)  # false positives per scan


class Line(NamedTuple):
    curve: str
    x: Floats
    y: Limits
    n: Any  # the cases behind each point
    threshold: Any = np.nan
    name: str = ""  # where a team has several lines


def class_curves(calls: Calls, least: int) -> Iterator[Line]:
    """Between two points lie no cases of a class, or those of `least` patients or more."""
    if calls.score is None or not np.isfinite(calls.score).any():
        return
    if calls.positive.any() and not calls.positive.all():
        yield from _ranking_curves(calls, calls.score, least)
        if calls.is_risk:
            yield _reliability(calls, calls.score, least)
            yield from _decision_curves(calls, calls.score, least)


def survival_curves(cohort: TaskCohort, team: int, group: CaseGroup, least: int) -> Iterator[Line]:
    """The risk groups are the thirds of all cases, so they mean the same in every group."""
    task, risk = cohort.task, cohort.task.predicted[team]
    assert task.event is not None
    thirds = np.searchsorted(np.nanquantile(risk, [1 / 3, 2 / 3]), risk[group.cases])
    members = [group.cases[(thirds == at) & ~np.isnan(risk[group.cases])] for at in range(len(RISK_GROUPS))]
    kinds = (at[task.event[at] == kind] for at in members for kind in (True, False))
    if least and any(0 < cohort.patients_among(at) < least for at in kinds):
        return
    for name, at in zip(RISK_GROUPS, members, strict=True):
        if len(at):
            time, event = task.truth[at], task.event[at]
            times = np.unique([0, *_spread(np.unique(time[event])), time.max()])
            if least:  # round times are no patient's own
                step = float(f"{task.truth.max() / _POINTS:.1g}")
                times = np.arange(0, time.max(), step)
                patients = None if cohort.patients is None else cohort.patients[at]
                times = times[_apart(np.searchsorted(times, time), event, patients, len(times), least)]
            clusters = cohort.clusters[at] if cohort.clusters is not None and group.clustered else None
            at_risk = len(at) - np.searchsorted(np.sort(time), times)
            yield Line(KAPLAN_MEIER, times, kaplan_meier(time, event, times, clusters), at_risk, name=name)


def lesion_curve(cohort: TaskCohort, team: int, group: CaseGroup) -> Iterator[Line]:
    """The band holds the percentiles of resampled scans, or clusters."""
    sample, inside = Sample.of(cohort.task, team), np.zeros((1, len(cohort.task.cases)))
    inside[0, group.cases] = 1
    if not np.isnan(value := lesions_found(sample, inside, _RATES)[0]).all():
        drawn = cohort if group.clustered else TaskCohort(cohort.task, seed=cohort.seed)
        draws = np.concatenate([lesions_found(sample, block * inside, _RATES) for block in drawn.resamples()])
        low, high = np.nanquantile(draws, [0.025, 0.975], axis=0)
        yield Line(FROC, _RATES, Limits(value, *np.where(low < high, [low, high], np.nan)), len(group.cases))


def _spread(values: Floats) -> Floats:
    return (
        values[np.unique(np.linspace(0, len(values) - 1, _POINTS).round().astype(int))]
        if len(values)
        else values
    )


def _apart(first: Ints, kinds: Bools, patients: Ints | None, points: int, least: int) -> Ints:
    """The points to keep, so that no step up to one, or on from it, holds few patients of either kind.

    `first` is the first point that counts each case, or `points` if none does.
    """
    if not least:
        return np.arange(points)
    who = np.arange(len(first)) if patients is None else patients
    sides, kept = [(first[side], who[side]) for side in (kinds, ~kinds)], [-1]
    for at in range(points):
        steps = (
            own[step] for start, own in sides for step in ((start > kept[-1]) & (start <= at), start > at)
        )
        if not any(0 < np.count_nonzero(np.bincount(step)) < least for step in steps):
            kept.append(at)
    return np.array(kept[1:], int)


def _falling_apart(calls: Calls, score: Floats, falling: Floats, least: int) -> Ints:
    return _apart(np.searchsorted(-falling, -score), calls.positive, calls.patients, len(falling), least)


def _called(calls: Calls, score: Floats, falling: Floats) -> Iterator[tuple[Floats, Floats]]:
    """For the positive cases and then the negative ones: cluster x threshold, those that reach it, and all."""
    first = np.searchsorted(-falling, -score)
    for side in (calls.positive, ~calls.positive):
        running = calls.counts(first, len(falling) + 1, side).cumsum(axis=1)
        yield running[:, :-1], np.broadcast_to(running[:, -1:], running[:, :-1].shape)


def _ranking_curves(calls: Calls, score: Floats, least: int) -> Iterator[Line]:
    """A point's false positive rate is uncertain too, so each band allows for the curve's slope there."""
    every = np.append(np.finfo(float).max, np.unique(score[np.isfinite(score)])[::-1])
    counts, totals = calls.reaching(every), np.array([len(side) for side in calls.sorted_scores])
    found, false = counts / totals[:, None]
    at = np.arange(len(every))
    if len(at) > _POINTS:  # evenly along the curve
        at = np.unique(
            np.searchsorted(found + false, np.linspace(0, 2, _POINTS + 1)).clip(max=len(every) - 1)
        )
    if not len(at := at[_falling_apart(calls, score, every[at], least)]):
        return
    sides = list(_called(calls, score, every[at]))
    y, x = (share_limits(*side, clustered=calls.clustered)[0] for side in sides)
    thresholds = np.where((at > 0) & (not least), every[at], np.nan)
    lowest = np.where(x.low > 0, np.interp(x.low, false, found), 0)
    roc = np.array([x.value, *y.widened(lowest, np.interp(x.high, false, found))])
    if least:  # a few missing scores hide the first and last points, but every curve has these corners
        roc = np.insert(roc, 0, 0, axis=1) if roc[:2, 0].any() else roc
        roc = np.append(roc, np.ones((4, 1)), axis=1) if roc[:2, -1].min() < 1 else roc
    yield Line(ROC, roc[0], Limits(*roc[1:]), len(score), np.nan if least else thresholds)

    alarms = x.widened(np.interp(y.low, found, false), np.interp(y.high, found, false))
    share = share_limits(sides[0][1], sides[0][1] + sides[1][1], clustered=calls.clustered)[0]
    odds = Limits(*(end / (1 - end) * y.value for end in share))
    ends = ratio_limits(odds, alarms._replace(low=np.maximum(alarms.low, 0)))
    some = y.value > 0
    precision = Limits(*(1 / (1 + 1 / end[some]) for end in ends))
    yield Line(PRECISION_RECALL, y.value[some], precision, len(score), thresholds[some])


def _reliability(calls: Calls, score: Floats, least: int) -> Line:
    """Bins of equal size, but for ties."""
    answered = np.isfinite(score)
    bins = int(np.clip(answered.sum() // _IN_A_BIN, 2, _BINS))
    edges = np.unique(np.quantile(score[answered], np.arange(1, bins) / bins))
    patients = (np.arange(len(score)) if calls.patients is None else calls.patients)[answered]
    first = np.searchsorted(edges, score[answered])
    edges = edges[_apart(first, calls.positive[answered], patients, len(edges), least)]
    codes, size = np.searchsorted(edges, score), len(edges) + 1
    hits, trials = (calls.counts(codes, size, among) for among in (answered & calls.positive, answered))
    sizes = trials.sum(axis=0)
    used = (sizes > 0) & (not least or len(np.unique(patients)) >= least)
    risks = np.bincount(codes[answered], score[answered], size) / sizes
    observed = share_limits(hits[:, used], trials[:, used], clustered=calls.clustered)[0]
    return Line(RELIABILITY, risks[used], observed, sizes[used])


def _decision_curves(calls: Calls, score: Floats, least: int) -> Iterator[Line]:
    """Net benefit (Vickers and Elkin 2006), with the limits of its two terms combined."""
    totals = [len(side) for side in calls.sorted_scores]
    risks = _RISKS[::-1][_falling_apart(calls, score, _RISKS[::-1], least)]
    (found, positives), (false, negatives) = _called(calls, score, risks)
    gain, harm = (
        share_limits(hits, positives + negatives, clustered=calls.clustered)[0] for hits in (found, false)
    )
    rate = risks / (1 - risks)
    value = gain.value - rate * harm.value
    opposed = np.sqrt(
        gain.value * harm.value / ((1 - gain.value) * (1 - harm.value))
    )  # minus their correlation

    def reach(gains: Floats, harms: Floats) -> Any:
        return np.sqrt(gains**2 + (rate * harms) ** 2 + 2 * opposed * gains * rate * harms)

    low = value - reach(gain.value - gain.low, harm.high - harm.value)
    high = value + reach(gain.high - gain.value, harm.value - harm.low)
    yield Line(DECISION, risks[::-1], Limits(value[::-1], low[::-1], high[::-1]), len(score), risks[::-1])
    everyone = (totals[0] - rate[::-1] * totals[1]) / len(score)
    yield Line(DECISION, risks[::-1], Limits(everyone, np.nan, np.nan), len(score), risks[::-1], TREAT_ALL)
