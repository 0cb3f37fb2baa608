"""Metrics of a whole test set, computed for many weightings of its cases at once.

A row of weights is a bootstrap resample, a subgroup, or the test set with some of its cases left out. A missing
prediction counts as the worst that could have been given. An undefined value is NaN.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from evenhand.core.arrays import Array, Bools, Floats, ratio
from evenhand.core.errors import InputError
from evenhand.core.metric import Metric
from evenhand.core.predictions import PredictionTask
from evenhand.metrics.per_case import as_array

EVIDENCE = "evidence"  # the kind of task whose cases are what pooled metrics gathered from masks or objects


@dataclass(frozen=True, eq=False)
class Sample:
    """One team's predictions beside the truth. The fields are those of `PredictionTask`."""

    truth: Floats
    predicted: Floats
    classes: int = 0
    class_scores: Floats | None = None  # case x class
    event: Bools | None = None
    evidence: Mapping[str, Array] = field(default_factory=dict)  # as in `PredictionTask`, for one team
    team: str = ""
    cases: Sequence[str] = ()

    @classmethod
    def of(cls, task: PredictionTask, team: int) -> "Sample":
        predicted = task.predicted[team]
        if task.kind == "regression" and np.isnan(predicted).any():
            worst = np.nanmax(np.abs(task.predicted - task.truth))
            predicted = np.where(np.isnan(predicted), task.truth + worst, predicted)
        scores = None if task.class_scores is None else task.class_scores[team]
        evidence = {name: values[team] for name, values in task.evidence.items()}
        return cls(
            task.truth,
            predicted,
            len(task.classes),
            scores,
            task.event,
            evidence,
            task.teams[team],
            task.cases,
        )

    @property
    def judged_classes(self) -> range:
        return range(1, 2) if self.classes == 2 else range(self.classes)

    def called(self, index: int) -> Bools:
        """Which cases the team put in a class; a missing answer is wrong about every class."""
        called: Bools = np.where(np.isnan(self.predicted), self.truth != index, self.predicted == index)
        return called

    def scores_of(self, index: int, *, low: float = -np.inf, high: float = np.inf) -> Floats:
        """The team's scores for a class; where missing, `low` for cases of the class and `high` for others."""
        assert self.class_scores is not None
        given = self.class_scores[:, index]
        return np.where(np.isnan(given), np.where(self.truth == index, low, high), given)


@dataclass(frozen=True, eq=False)
class GroupSplit:
    """How a metric is compared between groups by formula. One without this is resampled instead."""

    estimator: Literal["score", "proportion", "f1", "auc", "calibration"]  # see `subgrouping.estimators`
    values: Callable[[Sample, int], Floats]  # each case's value, where this class is the positive one
    each_class: bool = True  # with more than two classes, each is judged against the rest
    only_truth: bool | None = None  # it rests on the positive cases alone, or on the negative ones
    both_classes: bool = False  # it is no plain mean, so positive and negative cases are modelled apart
    usual: int = 0  # its place, from 1, among the metrics that are compared unasked
    counts: str = "case"  # what a group's `n` counts
    changes: Mapping[str, Any] = field(default_factory=dict)  # the metric's fields that differ in a group
    note: str = ""  # says why, where another metric stands in for it
    value_label: str = ""  # what a value is, where the metric's label does not say


@dataclass(frozen=True, kw_only=True, repr=False)
class PooledMetric(Metric):
    value: Callable[[Sample, Floats], Floats]  # weights, as row x case, to a value for each row
    needs: Literal["answers", "scores", "probabilities"] = "answers"
    # How two teams are compared. "swap" needs a smooth function of the confusion matrix, and "delong" the AUC;
    # where either does not apply, the jackknife does. "bootstrap" does not need a smooth metric.
    test: Literal["swap", "delong", "jackknife", "bootstrap"] = "jackknife"
    # Where the metric is a mean over cases, or follows from one: the name of a case's score, and those scores.
    per_case: tuple[str, Callable[[Sample], Floats]] | None = None
    gather: Callable[[Any], list[float]] | None = None  # for masks: the evidence that one pair gives
    parts: tuple["PooledMetric", ...] = ()  # of a formula
    by_group: GroupSplit | None = None
    takes_fractions: bool = True  # a case's weight need not be a whole number
    two_sided: bool = False  # it weighs both kinds of error, so that rankings are worth comparing under it
    missing_as: str = ""  # what a missing prediction counts as, where that is not the worst
    usual: bool = True  # it is reported without being named
    ordinal: bool = False  # it takes the classes for grades, so a ranking shows it only when asked
    nicknames: tuple[str, ...] = ()  # these ask for it, but in a table of scores they may mean something else

    @property
    def leaves(self) -> tuple["PooledMetric", ...]:
        return self.parts or (self,)

    @property
    def evidence_key(self) -> str:
        return self.name

    @property
    def needs_scores(self) -> bool:
        return self.needs != "answers"

    @property
    def in_groups(self) -> "PooledMetric":
        """The metric as it is named and bounded when groups are compared."""
        return replace(self, **self.by_group.changes) if self.by_group else self

    def fits(self, task: PredictionTask) -> bool:
        if task.evidence:
            return all(part.evidence_key in task.evidence for part in self.leaves)
        if task.kind != self.takes or task.class_scores is None:
            return task.kind == self.takes and not self.needs_scores
        return self.needs != "probabilities" or task.has_probabilities

    def values(self, task: PredictionTask, weights: Floats | None = None) -> Floats:
        """Row x team. Without weights there is one row, of the test set as it is."""
        weights = np.ones((1, len(task.cases))) if weights is None else weights
        if task.labels:
            return np.asarray(
                np.mean([self.values(label, weights[:, own]) for label, own in task.labels], axis=0)
            )
        return np.stack(
            [self.value(Sample.of(task, team), weights) for team in range(len(task.teams))], axis=1
        )

    def of_arrays(self, reference: ArrayLike, prediction: ArrayLike, **options: Any) -> float:
        truth = as_array(reference, "reference").astype(float)
        given = as_array(prediction, "prediction").astype(float)
        if given.shape == truth.shape:
            truth, given = truth.ravel(), given.ravel()
        elif not (self.takes == "classification" and truth.ndim == 1 and given.shape[:-1] == truth.shape):
            raise InputError(f"The reference has the shape {truth.shape}, but the prediction {given.shape}.")
        if not np.isfinite(truth).all() or np.isinf(given).any():
            raise InputError("The arrays hold infinite values, or the reference NaN. Leave those cases out.")
        sample = _FROM_ARRAYS[self.takes](self, truth, given, **options)
        return float(self.value(sample, np.ones((1, len(truth))))[0])


def weighted_mean(values: Floats, weights: Floats) -> Floats:
    return ratio(weights @ values, weights.sum(axis=1))


def _classes(metric: PooledMetric, truth: Floats, given: Array, *, threshold: float = 0.5) -> Sample:
    """`given` holds labels, the scores of class 1, or a score for each class."""
    if (truth % 1).any() or truth.min() < 0 or truth.max() >= 1000:
        raise InputError(
            "The reference holds classes. Number them from 0, with 1 as the positive one of two."
        )
    answered = given[~np.isnan(given)]
    if given.ndim == 1 and not (metric.needs_scores or (answered % 1).any() or (answered < 0).any()):
        return Sample(truth, given, int(max(truth.max(), answered.max(initial=1))) + 1)
    scores = given if given.ndim == 2 and given.shape[1] > 1 else np.column_stack([1 - given, given])
    if truth.max() >= scores.shape[1]:
        raise InputError(
            f"The reference has the class {truth.max():g}. Give a column of scores for each class."
        )
    if metric.needs == "probabilities" and ((answered < 0) | (answered > 1)).any():
        raise InputError(f"{metric.name} needs probabilities, from 0 to 1.")
    labels = scores[:, 1] >= threshold if scores.shape[1] == 2 else scores.argmax(axis=1)
    return Sample(truth, np.where(np.isnan(scores).any(axis=1), np.nan, labels), scores.shape[1], scores)


def _numbers(metric: PooledMetric, truth: Floats, given: Floats) -> Sample:
    if np.isnan(given).any():
        raise InputError("The prediction holds NaN. Leave those cases out, or give them a value.")
    return Sample(truth, given)


def _times(metric: PooledMetric, truth: Floats, given: Floats, *, event: ArrayLike | None = None) -> Sample:
    events = np.ones(len(truth)) if event is None else as_array(event, "event").ravel()
    if len(events) != len(truth) or not np.isin(events, (0, 1)).all():
        raise InputError(f"`event` needs a 1 or a 0 for each of the {len(truth):,} times.")
    return Sample(truth, given, event=events.astype(bool))


_FROM_ARRAYS: dict[str, Callable[..., Sample]] = {
    "classification": _classes,
    "regression": _numbers,
    "survival": _times,
}
