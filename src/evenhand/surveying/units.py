"""What a figure counts: tasks, or the challenges that they belong to."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Ints
from evenhand.surveying.merging import Task
from evenhand.surveying.screenings import folded, grouped


@dataclass(frozen=True, eq=False)
class Units:
    tasks: Sequence[Task]
    challenges: Sequence[Sequence[int]]  # each one's tasks
    series: Ints  # for each task; a challenge outside any series is one of its own

    def clusters(self, level: str) -> Ints:
        return self.series if level == "task" else self.series[[members[0] for members in self.challenges]]


def find_units(tasks: Sequence[Task]) -> Units:
    names = [_texts(task, "challenge.name") for task in tasks]
    keys: list[Hashable] = list(range(len(tasks)))
    for name, members in grouped(range(len(tasks)), lambda index: min(names[index], default="")).items():
        if name:
            years = {index: _years(tasks[index]) for index in members}
            held = {year for own in years.values() if len(own) == 1 for year in own}
            for index, own in years.items():
                # A task whose year is blank or open joins the only edition that it could belong to.
                fitting = own & held if own else held
                keys[index] = (name, frozenset(fitting if len(fitting) == 1 else own))
    challenges = list(grouped(range(len(tasks)), keys.__getitem__).values())
    links = [names[index] | _texts(task, "challenge.series") for index, task in enumerate(tasks)]
    return Units(tasks, challenges, _linked(links))


def _texts(task: Task, field: str) -> set[str]:
    return {folded(text) for text in task.answers(field)} - {""}


def _years(task: Task) -> set[int]:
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
    for index, own in enumerate(names):
        for name in sorted(own):
            parents[root(index)] = root(first.setdefault(name, index))
    return np.unique([root(index) for index in range(len(names))], return_inverse=True)[1]
