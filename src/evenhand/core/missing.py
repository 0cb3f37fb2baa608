"""The policy for missing scores.

A cell that no team has does not apply. Where only some teams lack it, `worst` puts them last, `drop` leaves
the cell out for every team, and `error` stops.
"""

from typing import Literal, get_args

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.errors import InputError, check_choice
from evenhand.core.scores import Task

Missing = Literal["worst", "drop", "error"]


def missing_scores(task: Task) -> Bools:
    """Team x case x measure: the team lacks a score that another team has."""
    absent = np.isnan(task.values)
    lacking: Bools = absent & ~absent.all(axis=0)
    return lacking


def missing_counts(task: Task) -> Ints:
    counts: Ints = missing_scores(task).sum(axis=(1, 2))
    return counts


def counted_cells(task: Task, policy: Missing) -> Bools:
    """Case x measure: the cells that enter the analysis."""
    check_choice("policy for missing scores", policy, get_args(Missing))
    absent = np.isnan(task.values)
    applies = np.asarray(~absent.all(axis=0))
    if policy == "worst":
        return applies
    complete = np.asarray(~absent.any(axis=0))
    if policy == "error" and (applies != complete).any():
        raise _first_missing(task)
    if not complete.any():
        raise InputError(
            f"{_in_task(task)}No score is there for every team, so --missing drop leaves nothing. "
            f'"{task.teams[int(missing_counts(task).argmax())]}" lacks the most: '
            "remove it, or use --missing worst."
        )
    return complete


def merits(task: Task, policy: Missing) -> Floats:
    """Values for ranking: higher is better, a missing score is -inf, and an uncounted cell is NaN."""
    merit = task.values * task.signs
    merit[np.isnan(merit)] = -np.inf
    merit[:, ~counted_cells(task, policy)] = np.nan
    return merit


def filled_values(task: Task, policy: Missing) -> Floats:
    """Values for averaging, in the metric's own units: finite in counted cells and NaN elsewhere.

    A missing or infinitely bad score takes the metric's worst value, else the worst seen for that measure.
    An infinitely good one (the PSNR of identical images) takes the best seen.
    """
    filled = merits(task, policy)
    for index, (_, metric) in enumerate(task.measures):
        layer = filled[:, :, index]
        if np.isinf(layer).any():
            seen = task.values[:, :, index] * metric.sign
            seen = seen[np.isfinite(seen)]
            lowest, highest = (seen.min(), seen.max()) if seen.size else (0.0, 0.0)
            layer[layer == -np.inf] = lowest if metric.worst is None else metric.worst * metric.sign
            layer[layer == np.inf] = highest
    filled *= task.signs
    return filled


def _first_missing(task: Task) -> InputError:
    lacking = missing_scores(task)
    team, case, measure = np.unravel_index(lacking.argmax(), lacking.shape)
    region, metric = task.measures[measure]
    return InputError(
        f'{_in_task(task)}Team "{task.teams[team]}" has no {f"{region} {metric.name}".strip()} score for '
        f'case "{task.cases[case]}" ({lacking.sum():,} missing in all).\n'
        "Add the scores, or choose --missing worst (they count as last) or --missing drop (left out for all)."
    )


def _in_task(task: Task) -> str:
    return f'Task "{task.name}": ' if task.name else ""
