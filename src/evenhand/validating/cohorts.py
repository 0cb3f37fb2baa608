"""The cases that are validated on: a task with its groups, and one team's calls on one set of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.cases import Cases
from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.patients import check_enough_patients, patient_numbers
from evenhand.core.predictions import Predictions, PredictionTask
from evenhand.core.words import counted
from evenhand.metrics.operating import resampled_thresholds, with_rule_applied
from evenhand.metrics.pooled import Sample
from evenhand.validating.facts import ALL_CASES, RESAMPLES, ValidationSettings, can_validate

_BLOCK = 1_000_000  # weights at a time


@dataclass(frozen=True, eq=False)
class CaseGroup:
    attribute: str  # "" for all cases
    name: str
    cases: Ints
    hidden: bool = False
    clustered: bool = True  # a group that is itself a cluster is judged case by case
    tells_truth: bool = False  # its attribute, such as a tumour's size, is known in one class only


@dataclass(frozen=True, eq=False)
class Calls:
    """One team's answers about one class. A missing answer is wrong, and a missing score the worst."""

    positive: Bools
    called: Bools
    score: Floats | None
    is_risk: bool  # the scores are probabilities
    units: Ints  # each case's cluster or own number, alike in all labels
    clustered: bool
    thresholds: Floats | None = None  # those that the rule chose in resamples
    held: str = ""  # the metric that the rule holds
    patients: Ints | None = None

    def within(self, group: CaseGroup) -> "Calls":
        at = group.cases
        return replace(
            self,
            positive=self.positive[at],
            called=self.called[at],
            score=None if self.score is None else self.score[at],
            units=self.units[at] if group.clustered else at,
            clustered=self.clustered and group.clustered,
            patients=None if self.patients is None else self.patients[at],
        )

    @cached_property
    def clusters(self) -> Ints | None:
        return np.unique(self.units, return_inverse=True)[1] if self.clustered else None

    @cached_property
    def sorted_scores(self) -> tuple[Floats, Floats]:
        """Of the positive cases, and of the negative ones."""
        assert self.score is not None
        return np.sort(self.score[self.positive]), np.sort(self.score[~self.positive])

    def reaching(self, thresholds: Floats) -> Floats:
        """The true and the false positives at each threshold."""
        return np.array([len(side) - np.searchsorted(side, thresholds) for side in self.sorted_scores], float)

    def counts(self, codes: Ints, size: int, among: Bools | slice = slice(None)) -> Floats:
        """Cluster x code; without clusters, one row."""
        if self.clusters is None:
            return np.bincount(codes[among], minlength=size)[None].astype(float)
        cells = (self.clusters * size + codes)[among]
        return np.bincount(cells, minlength=(self.clusters.max() + 1) * size).reshape(-1, size).astype(float)


@dataclass(frozen=True, eq=False)
class TaskCohort:
    task: PredictionTask
    cluster_names: Sequence[str] | None = None
    subgroups: Sequence[CaseGroup] = ()
    seed: int = 0
    patients: Ints | None = None  # for hiding, where a column names them

    def patients_among(self, cases: Ints | Bools) -> int:
        return len(
            np.unique((np.arange(len(self.task.cases)) if self.patients is None else self.patients)[cases])
        )

    @cached_property
    def groups(self) -> list[CaseGroup]:
        return [CaseGroup("", ALL_CASES, np.arange(len(self.task.cases))), *self.subgroups]

    @cached_property
    def clusters(self) -> Ints | None:
        return None if self.cluster_names is None else np.unique(self.cluster_names, return_inverse=True)[1]

    @cached_property
    def thresholds(self) -> Floats | None:
        """Resample x team, where a rule chose them."""
        if self.task.rule is None:
            return None
        rng = np.random.default_rng([self.seed, 1])
        return np.concatenate([resampled_thresholds(self.task, block, rng) for block in self.resamples()])

    def resamples(self) -> Iterator[Floats]:
        """Blocks of bootstrap weights, resample x case."""
        unit = np.arange(len(self.task.cases)) if self.clusters is None else self.clusters
        rng, size = np.random.default_rng(self.seed), int(unit.max()) + 1
        rows = max(_BLOCK // max(len(unit), len((self.task.tuning or self.task).cases)), 1)
        for start in range(0, RESAMPLES, rows):
            draws = (rng.integers(size, size=size) for _ in range(min(rows, RESAMPLES - start)))
            yield np.array([np.bincount(draw, minlength=size)[unit] for draw in draws], float)

    def classes(self) -> dict[str, int]:
        """Those that are judged against the rest, by their name as a region."""
        names = self.task.classes
        return (
            {"": 1} if len(names) == 2 else {names[at]: at for at in np.unique(self.task.truth.astype(int))}
        )

    def calls(self, team: int, index: int, units: Ints | None = None) -> Calls:
        task, positive = self.task, self.task.truth == index
        given = None if task.class_scores is None else task.class_scores[team, :, index]
        if task.positive_scores is not None:
            given = task.positive_scores[team] if task.gave_scores[team] else None
        if units is None:
            units = np.arange(len(positive)) if self.clusters is None else self.clusters
        return Calls(
            positive,
            Sample.of(task, team).called(index),
            None if given is None else np.where(np.isnan(given), np.where(positive, -np.inf, np.inf), given),
            given is not None and not ((given < 0) | (given > 1)).any(),
            units,
            self.clusters is not None,
            None if self.thresholds is None or given is None else self.thresholds[:, team],
            task.rule.holds if task.rule else "",
            self.patients,
        )


def whole_cohorts(read: Predictions, cases: Cases | None, settings: ValidationSettings) -> list[TaskCohort]:
    """For a verb that forms no groups."""
    return [_whole(task, cases, settings) for task in read.tasks if can_validate(task)]


def _whole(task: PredictionTask, cases: Cases | None, settings: ValidationSettings) -> TaskCohort:
    answered = np.asarray(~np.isnan(task.predicted).any(axis=0))
    if settings.missing != "worst" and not answered.all():
        if settings.missing == "error" or not answered.any():
            raise InputError(
                f"Predictions are missing for {counted(int((~answered).sum()), 'case')}. "
                f"Add those, or choose {option('missing', 'worst')}, where they count as wrong."
            )
        task = task.only_cases(answered)
    names, patients = None, np.arange(len(task.cases))
    if cases:
        cases = cases.aligned(task.cases)
        if settings.cluster:
            cases.clusters(settings.cluster)  # refuses a case with none
            names = cases.text[cases.column(settings.cluster)].to_list()
        patients = patient_numbers(cases, settings.cluster)
    check_enough_patients(task, patients, settings.hide_below)
    return TaskCohort(with_rule_applied(task), names, seed=settings.seed, patients=patients)


def shared_units(cohorts: Sequence[TaskCohort]) -> list[Ints]:
    """Number the cases or clusters alike in all the cohorts."""
    numbers: dict[str, int] = {}
    names = (cohort.cluster_names or cohort.task.cases for cohort in cohorts)
    return [np.array([numbers.setdefault(name, len(numbers)) for name in own]) for own in names]
