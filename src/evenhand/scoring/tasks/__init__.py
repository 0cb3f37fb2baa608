"""The kinds of task. Each module here defines its own `TaskKind`s, and needs no entry anywhere else."""

from collections.abc import Sequence
from importlib import import_module
from itertools import chain
from pkgutil import iter_modules

from evenhand.metrics.registry import find_metric
from evenhand.scoring.jobs import TaskKind

TASKS = {
    kind.name: kind
    for module in iter_modules(__path__)
    for kind in vars(import_module(f"{__name__}.{module.name}")).values()
    if isinstance(kind, TaskKind)
}


def task_of(metrics: Sequence[str]) -> TaskKind | None:
    """The first task of files that has the first of these metrics, under the usual meaning of its name."""
    metric = find_metric(metrics[0]) if metrics else None
    takes = (metric.takes, *metric.also_takes) if metric else ()
    kinds = (kind for kind in TASKS.values() if kind.prepare and kind.takes in takes)
    # Images share "mse" and "mae" with tables of numbers, which are told by their files.
    others = (kind for kind in TASKS.values() if kind.prepare and not kind.read and metric)
    return next(chain(kinds, (kind for kind in others if find_metric(metrics[0], kind.takes))), None)
