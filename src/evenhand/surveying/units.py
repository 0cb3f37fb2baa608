"""What a figure counts: tasks, or the challenges that they belong to."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Ints
from evenhand.surveying.merging import MergedTask
from evenhand.surveying.screenings import folded, grouped


@dataclass(frozen=True, eq=False)
class SurveyUnits:
    tasks: Sequence[MergedTask]
    challenges: Sequence[Sequence[int]]  # each one's tasks
    series: Ints  # each task's series, by number; a challenge that did not recur counts as a series

    def clusters(self, level: str) -> Ints:
        return self.series if level == "task" else self.series[[members[0] for members in self.challenges]]


def find_units(tasks: Sequence[MergedTask]) -> SurveyUnits:
    names = [_texts(task, "challenge.name") for task in tasks]
    keys: list[Hashable] = list(range(len(tasks)))
    for name, members in grouped(range(len(tasks)), lambda index: min(names[index], default="")).items():
        if name:
            years = {index: _years(tasks[index]) for index in members}
            held = {year for answers in years.values() if len(answers) == 1 for year in answers}
            for index, answers in years.items():
                # A task whose year is blank or open joins the only edition that it could belong to.
                fitting = answers & held if answers else held
                keys[index] = (name, frozenset(fitting if len(fitting) == 1 else answers))
    challenges = list(grouped(range(len(tasks)), keys.__getitem__).values())
    links = [names[index] | _texts(task, "challenge.series") for index, task in enumerate(tasks)]
    return SurveyUnits(tasks, challenges, _linked(links))


def _texts(task: MergedTask, field: str) -> set[str]:
    return {folded(text) for text in task.answers(field)} - {""}


def _years(task: MergedTask) -> set[int]:
    return {year for year in task.answers("challenge.year") if isinstance(year, int)}


def _linked(names: Sequence[set[str]]) -> Ints:
    """Number the groups of tasks that are joined by a shared name, directly or through others."""
    parents = list(range(len(names)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    first: dict[str, int] = {}
    for index, task_names in enumerate(names):
        for name in sorted(task_names):
            parents[root(index)] = root(first.setdefault(name, index))
    return np.unique([root(index) for index in range(len(names))], return_inverse=True)[1]
