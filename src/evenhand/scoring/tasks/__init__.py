"""The kinds of task. Each module here defines its own `TaskKind`s, and needs no entry anywhere else."""

from collections.abc import Sequence
from importlib import import_module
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
    """The first task of files that has the first of these metrics.

    Masks and objects borrow names such as "auc" and "accuracy" from tables, and these are no sign of them.
    """
    if not (usual := find_metric(metrics[0]) if metrics else None):
        return None
    kinds = (
        kind
        for kind in TASKS.values()
        if kind.prepare
        and find_metric(metrics[0], kind.takes)
        and (not kind.matcher or kind.takes in (usual.takes, *usual.also_takes))
    )
    return next(kinds, None)
