"""Predictions: what each team said about each case, beside the truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from evenhand.core.arrays import Array, Bools, Floats, Ints

if TYPE_CHECKING:  # it loads polars, which no worker needs
    from evenhand.core.cases import CaseColumns

Kind = Literal["classification", "regression", "survival", "evidence"]
MEAN_OF_LABELS = "(mean of the labels)"


@dataclass(frozen=True)
class ThresholdRule:
    """How a threshold is chosen: so that one metric reaches a level or, with none, by Youden's index."""

    holds: str
    level: float = 0

    def __str__(self) -> str:
        return f"a {self.holds} of at least {self.level:g}" if self.holds else "the highest Youden's index"


class LeftOut(NamedTuple):
    task: str
    case: str
    reason: str


@dataclass(frozen=True, eq=False)
class PredictionTask:
    """Teams and cases are sorted. NaN marks a missing prediction; every case has a truth.

    | Kind | `truth` | `predicted` | `class_scores` |
    |---|---|---|---|
    | classification | index into `classes` | index into `classes` | a number per class, if given |
    | regression | the value | the value | None |
    | survival | the time, with `event` | the risk: higher means sooner | None |
    | evidence | 1 if known to have an object | 0; what pooled metrics gathered is in `evidence` | None |

    With two classes, index 1 is the positive one, and `predicted` is `class_scores[..., 1] >= threshold` unless
    the teams gave labels.
    """

    name: str
    kind: Kind
    teams: tuple[str, ...]
    cases: tuple[str, ...]
    truth: Floats  # case
    predicted: Floats  # team x case
    classes: tuple[str, ...] = ()
    class_scores: Floats | None = None  # team x case x class; probabilities if all lie in [0, 1]
    event: Bools | None = None  # case; False where censored
    # By key. A user's is team x case x item, or team x case of arrays that differ in length. Built-in metrics have
    # team x case x region of arrays, which are empty where a region is not annotated.
    evidence: Mapping[str, Array] = field(default_factory=dict)
    # Where a metric is averaged over labels: each label's task, and where its cases are among these.
    labels: tuple[tuple["PredictionTask", Ints], ...] = ()
    # With two classes, where any team gave scores. NaN marks a team that gave labels instead.
    positive_scores: Floats | None = None  # team x case
    thresholds: Floats | None = None  # team
    rule: ThresholdRule | None = None  # that chose the thresholds
    tuning: "PredictionTask | None" = None  # the cases that it chose them on, unless it was these

    @classmethod
    def of_labels(cls, labels: Sequence["PredictionTask"]) -> "PredictionTask":
        """Its own arrays only tell which predictions are missing, and whether the scores are probabilities."""
        cases = sorted({case for label in labels for case in label.cases})
        position = {case: index for index, case in enumerate(cases)}
        places = [np.array([position[case] for case in label.cases], np.intp) for label in labels]
        predicted = np.zeros((len(labels[0].teams), len(cases)))
        scores = np.full(
            (*predicted.shape, 1), 0.0 if all(label.has_probabilities for label in labels) else -1.0
        )
        for label, own in zip(labels, places, strict=True):
            predicted[:, own] += np.where(label.lacking(needs_scores=False), np.nan, 0)
            scores[:, own, 0] += np.where(label.lacking(needs_scores=True), np.nan, 0)
        has_scores = all(label.class_scores is not None for label in labels)
        return cls(
            "", "classification", labels[0].teams, tuple(cases), np.zeros(len(cases)), predicted,
            class_scores=scores if has_scores else None, labels=tuple(zip(labels, places, strict=True)),
        )  # fmt: skip

    @property
    def has_probabilities(self) -> bool:
        scores = self.class_scores
        return scores is not None and not ((scores < 0) | (scores > 1)).any()

    @property
    def gave_scores(self) -> Bools:
        """For each team, with two classes. Nothing but 0 and 1 is a reader's no and yes, whatever its heading."""
        if (scores := self.positive_scores) is None:
            return np.zeros(len(self.teams), bool)
        return np.asarray(~(np.isnan(scores) | (scores == 0) | (scores == 1)).all(axis=1))

    def lacking(self, *, needs_scores: bool) -> Bools:
        """Team x case. A label without its probability is missing if a metric needs that."""
        lacking: Bools = np.isnan(self.predicted)
        if self.class_scores is not None and needs_scores:
            lacking |= np.isnan(self.class_scores[:, :, 0])
        return lacking

    def only_cases(self, kept: Bools) -> "PredictionTask":
        if self.labels:
            return self.of_labels([label.only_cases(kept[own]) for label, own in self.labels])
        return replace(
            self,
            cases=tuple(compress(self.cases, kept)),
            truth=self.truth[kept],
            predicted=self.predicted[:, kept],
            class_scores=None if self.class_scores is None else self.class_scores[:, kept],
            event=None if self.event is None else self.event[kept],
            evidence={name: values[:, kept] for name, values in self.evidence.items()},
            positive_scores=None if self.positive_scores is None else self.positive_scores[:, kept],
        )

    def without_team(self, team: int) -> "PredictionTask":
        if self.labels:
            return self.of_labels([label.without_team(team) for label, _ in self.labels])
        return replace(
            self,
            teams=self.teams[:team] + self.teams[team + 1 :],
            predicted=np.delete(self.predicted, team, axis=0),
            class_scores=None if self.class_scores is None else np.delete(self.class_scores, team, axis=0),
            evidence={name: np.delete(values, team, axis=0) for name, values in self.evidence.items()},
            positive_scores=None
            if self.positive_scores is None
            else np.delete(self.positive_scores, team, axis=0),
            thresholds=None if self.thresholds is None else np.delete(self.thresholds, team),
            tuning=self.tuning and self.tuning.without_team(team),
        )


@dataclass(frozen=True, eq=False)
class Predictions:
    tasks: tuple[PredictionTask, ...]
    notes: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()  # why no winner should be named
    warnings: tuple[str, ...] = ()
    case_columns: tuple["CaseColumns", ...] = ()
    threshold: float = 0.5  # from which a probability counted as positive
    multilabel: bool = False  # each task is one label of the same cases
    own_thresholds: bool = False  # teams or labels have their own, in place of `threshold`
    left_out: tuple[LeftOut, ...] = ()

    @property
    def shared_threshold(self) -> float | None:
        return None if self.own_thresholds else self.threshold
