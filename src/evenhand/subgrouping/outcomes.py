"""What is compared between groups: one metric in one region, for every team."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.errors import InputError, suggest
from evenhand.core.metric import Metric
from evenhand.core.missing import Missing, counted_cells, filled_values
from evenhand.core.predictions import PredictionTask
from evenhand.core.scores import Task
from evenhand.core.words import name_key
from evenhand.metrics.pooled import Sample
from evenhand.metrics.registry import find_metric
from evenhand.stats.concordance import weighted_auc
from evenhand.stats.ranks import cell_ranks
from evenhand.subgrouping.terms import ALL_REGIONS, MEAN_RANK

Kind = Literal["score", "proportion", "f1", "auc", "calibration"]

_USUAL = ("sensitivity", "specificity", "f1", "auc", "calibration")
_CLASSIFICATION = (*_USUAL, "precision", "accuracy", "brier")


@dataclass(frozen=True, eq=False)
class Outcome:
    """By kind, `values` holds:

    - score: the scores. proportion: 1 or 0, and NaN where a case is no trial for that team (precision).
    - f1: 1 for a true positive, 0 for an error, NaN for a true negative. Their mean J gives F1 = 2J / (1 + J).
    - auc: the certainty that the case is positive. calibration: that probability minus the truth.
    """

    region: str
    metric: Metric
    kind: Kind
    cases: Ints  # which of the task's cases it applies to
    values: Floats  # team x those cases
    positive: Bools | None = None  # the truth, for a metric of both classes: the AUC, F1 and precision
    derived: bool = False  # made from cases that other outcomes count apart
    cells: Floats | None = None  # where a case's value is a sum over several cells, their number

    @property
    def is_mean(self) -> bool:
        """Whether this is a plain mean over the same cases for every team, with a better direction."""
        return self.kind in ("score", "proportion") and self.positive is None

    @property
    def layout(self) -> bytes:
        """Equal for outcomes on the same cases and classes, which can share a model or a search."""
        return self.cases.tobytes() + (b"" if self.positive is None else self.positive.tobytes())

    def merit(self, estimates: Floats) -> Floats:
        """Higher is better."""
        return -np.abs(estimates) if self.kind == "calibration" else estimates * self.metric.sign

    def reported(self, means: Floats) -> Floats:
        return 2 * means / (1 + means) if self.kind == "f1" else means

    def called(self, team: int) -> Bools:
        """For F1 and precision, the cases that a team called positive."""
        called: Bools = self.values[team] == self.positive
        return called

    def from_rates(self, found: Floats, false: Floats, prevalence: float) -> tuple[Floats, Floats, Floats]:
        """F1 or precision from the true and the false positive rate, and its slope in each."""
        hits, alarms = prevalence * found, (1 - prevalence) * false
        scale, total = (2, hits + alarms + prevalence) if self.kind == "f1" else (1, hits + alarms)
        total = np.maximum(total, 1e-9)
        slopes = prevalence * (total - hits), -(1 - prevalence) * hits
        return scale * hits / total, scale * slopes[0] / total**2, scale * slopes[1] / total**2

    def within(self, at: Ints) -> "Outcome":
        return replace(
            self,
            cases=self.cases[at],
            values=self.values.take(at, axis=1),
            positive=None if self.positive is None else self.positive[at],
            cells=None if self.cells is None else self.cells[at],
        )

    def weighted(self, weights: Floats) -> Floats:
        """Each team's estimate under each row of weights on this outcome's cases: team x row."""
        if self.kind == "auc" and self.positive is not None:
            return np.array([weighted_auc(self.positive, row, weights) for row in self.values])
        with np.errstate(invalid="ignore"):
            if self.kind in ("score", "calibration"):
                return (
                    self.values
                    @ weights.T
                    / (weights.sum(axis=1) if self.cells is None else weights @ self.cells)
                )
            return self.reported(
                np.nan_to_num(self.values) @ weights.T / (~np.isnan(self.values) @ weights.T)
            )


def score_outcomes(task: Task, missing: Missing) -> list[Outcome]:
    """For each metric, the mean over regions within each case, and then every region."""
    counted = counted_cells(task, missing)
    outcomes = []
    for metric in dict.fromkeys(measure.metric for measure in task.measures):
        own = []
        for index, (region, other) in enumerate(task.measures):
            cases = np.flatnonzero(counted[:, index])
            if other == metric and len(cases):
                layer = replace(
                    task,
                    measures=task.measures[index : index + 1],
                    values=task.values[:, :, index : index + 1],
                )
                own.append(
                    _scores(region, metric, cases, filled_values(layer, "worst")[:, :, 0].take(cases, axis=1))
                )
        if len(own) > 1 and all(one.region not in ("", ALL_REGIONS) for one in own):
            sums, counts = np.zeros(task.values.shape[:2]), np.zeros(len(task.cases))
            for one in own:
                sums[:, one.cases] += one.values
                counts[one.cases] += 1
            cases = np.flatnonzero(counts)
            outcomes.append(
                Outcome(
                    ALL_REGIONS,
                    metric,
                    "score",
                    cases,
                    sums.take(cases, axis=1) / counts[cases],
                    derived=True,
                )
            )
        outcomes += own
    return outcomes


def rank_outcome(task: Task, missing: Missing) -> Outcome:
    """PermRanker's cumulative rank in each case."""
    counted = counted_cells(task, missing)
    sums = np.zeros(task.values.shape[:2])
    for index, (_, metric) in enumerate(task.measures):
        merit = task.values[:, :, index] * metric.sign
        merit[np.isnan(merit)] = -np.inf
        sums += cell_ranks(merit) * counted[:, index]
    cases = np.flatnonzero(counted.any(axis=1))
    cells = counted.sum(axis=1)[cases].astype(float)
    return Outcome(
        "", Metric(MEAN_RANK, "lower"), "score", cases, sums.take(cases, axis=1), derived=True, cells=cells
    )


def _scores(region: str, metric: Metric, cases: Ints, values: Floats) -> Outcome:
    is_amount = metric.high == 100 or (metric.low, metric.high) == (0, np.inf)
    binary = not is_amount and ((values == 0) | (values == 1)).all()
    return Outcome(region, metric, "proportion" if binary else "score", cases, values)


def prediction_outcomes(task: PredictionTask, names: Sequence[str], notes: list[str]) -> list[Outcome]:
    """With more than two classes, each is a region, judged against the rest."""
    samples = [Sample.of(task, team) for team in range(len(task.teams))]
    everyone = np.arange(len(task.cases))
    if task.kind == "survival":
        raise InputError(
            "Survival predictions cannot be analysed by group. Give a score for each case instead."
        )
    if task.kind == "regression":
        if set(map(name_key, names)) - {"mae"}:
            raise InputError("For regression, groups are compared by mae. Leave --metric out.")
        errors = np.abs([sample.predicted - task.truth for sample in samples])
        return [Outcome("", Metric("mae", "lower", 0), "score", everyone, errors)]
    outcomes = []
    for name in _metric_names(task, names, notes):
        if name == "accuracy":
            right = (task.predicted == task.truth).astype(float)
            outcomes.append(
                Outcome("", Metric(name, "higher", 0, 1), "proportion", everyone, right, derived=True)
            )
            continue
        for index in samples[0].judged_classes:
            region = task.classes[index] if len(task.classes) > 2 else ""
            outcomes.append(_class_outcome(name, region, samples, index))
    return [outcome for outcome in outcomes if len(outcome.cases)]


def _class_outcome(name: str, region: str, samples: Sequence[Sample], index: int) -> Outcome:
    real = samples[0].truth == index
    everyone, share = np.arange(len(real)), Metric(name, "higher", 0, 1)
    if name == "auc":
        certainty = np.array([sample.scores_of(index) for sample in samples])
        return Outcome(region, share, "auc", everyone, certainty, real, derived=True)
    if name in ("calibration", "brier"):
        excess = np.array([sample.scores_of(index, low=0, high=1) for sample in samples]) - real
        if name == "brier":
            return Outcome(region, Metric(name, "lower", 0, 1), "score", everyone, excess**2, derived=True)
        return Outcome(region, Metric(name, "lower", -1, 1), "calibration", everyone, excess, derived=True)
    called = np.array([sample.called(index) for sample in samples])
    right = (called == real).astype(float)
    if name == "f1":
        return Outcome(
            region, share, "f1", everyone, np.where(called | real, right, np.nan), real, derived=True
        )
    if name == "precision":
        return Outcome(
            region, share, "proportion", everyone, np.where(called, right, np.nan), real, derived=True
        )
    cases = np.flatnonzero(real == (name == "sensitivity"))
    return Outcome(region, share, "proportion", cases, right.take(cases, axis=1))


def _metric_names(task: PredictionTask, names: Sequence[str], notes: list[str]) -> list[str]:
    possible = list(_CLASSIFICATION)
    if task.class_scores is None or ((task.class_scores < 0) | (task.class_scores > 1)).any():
        lacking = ("calibration", "brier", *["auc"] * (task.class_scores is None))
        possible = [name for name in possible if name not in lacking]
    chosen = []
    for name in names:
        standard = found.name if (found := find_metric(name, "classification")) else name
        if name_key(name) == "ece":
            notes.append(
                "The ECE grows as a group shrinks, so groups are compared by calibration: "
                "the mean probability minus the share of positive cases."
            )
        standard = "calibration" if standard == "ece" else standard
        if standard in _CLASSIFICATION and standard not in possible:
            raise InputError(
                f'{name} needs a "probability" column, from 0 to 1. Add one, or use another metric.'
            )
        if standard not in possible:
            raise InputError(f'Groups cannot be compared by "{name}". {suggest(name, possible)}')
        chosen.append(standard)
    return list(dict.fromkeys(chosen)) or [name for name in _USUAL if name in possible]
