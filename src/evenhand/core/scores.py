"""Scores: for each task, a cube of team by case by measure."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.cases import CaseColumns
from evenhand.core.metric import Metric


class Measure(NamedTuple):
    """One metric in one region. The region is "" where the table has none."""

    region: str
    metric: Metric


@dataclass(frozen=True, eq=False)
class Task:
    """Teams, cases and measures are sorted, so nothing depends on the order of the input's rows."""

    name: str  # "" where the table has no tasks
    teams: tuple[str, ...]
    cases: tuple[str, ...]
    measures: tuple[Measure, ...]
    values: Floats  # team x case x measure; NaN where there is no score

    @property
    def signs(self) -> Floats:
        """For each measure, the factor that makes higher mean better."""
        return np.array([measure.metric.sign for measure in self.measures], dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Scores:
    tasks: tuple[Task, ...]
    notes: tuple[str, ...] = ()  # what the reader skipped or assumed
    doubts: tuple[str, ...] = ()  # why no winner should be named
    case_columns: tuple[CaseColumns, ...] = ()

    def with_metrics(self, change: Callable[[Metric], Metric]) -> "Scores":
        tasks = [
            replace(task, measures=tuple(Measure(region, change(metric)) for region, metric in task.measures))
            for task in self.tasks
        ]
        return replace(self, tasks=tuple(tasks))
