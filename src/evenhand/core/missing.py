"""The policy for missing scores.

A cell that no team has does not apply. Where only some teams lack it, `worst` puts them last, `drop` leaves
the cell out for every team, and `error` stops.
"""

from typing import Literal, get_args

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.errors import InputError, check_choice
from evenhand.core.metric import Metric
from evenhand.core.options import option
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
            f"{_in_task(task)}No score is there for every team, so {option('missing', 'drop')} leaves nothing. "
            f'"{task.teams[int(missing_counts(task).argmax())]}" lacks the most: '
            f"remove it, or use {option('missing', 'worst')}."
        )
    return complete


def oriented_values(task: Task, policy: Missing) -> Floats:
    """Values for ranking: higher is better, a missing score is -inf, and an uncounted cell is NaN."""
    oriented = task.values * task.signs
    oriented[np.isnan(oriented)] = -np.inf
    oriented[:, ~counted_cells(task, policy)] = np.nan
    return oriented


def filled_values(task: Task, policy: Missing) -> Floats:
    """Values for averaging, in the metric's own units: finite in counted cells and NaN elsewhere.

    A missing or infinitely bad score takes the metric's worst value, else the worst seen for that measure.
    An infinitely good one (the PSNR of identical images) takes the best seen.
    """
    filled = oriented_values(task, policy) * task.signs
    for index, (_, metric) in enumerate(task.measures):
        layer = filled[:, :, index]
        if np.isinf(layer).any():
            seen = task.values[:, :, index]
            seen = seen[np.isfinite(seen)] if np.isfinite(seen).any() else np.zeros(1)
            counted = ~np.isnan(layer)
            layer[counted] = with_stand_ins(layer[counted], metric, seen)
            layer[np.isinf(layer)] = (seen * metric.sign).max() * metric.sign
    return filled


def with_stand_ins(values: Floats, metric: Metric, seen: Floats) -> Floats:
    """The one rule for a score that is missing (NaN) or infinitely bad.

    It counts as the metric's penalty, else as its worst possible value, else as the worst that is finite in
    `seen`. Where there is none of these, it is infinitely bad.
    """
    finite = seen[np.isfinite(seen)] * metric.sign
    worst_seen = (finite.min() if finite.size else -np.inf) * metric.sign
    return np.where(
        values * metric.sign > -np.inf, values, worst_seen if metric.worst is None else metric.worst
    )


def beyond_any_score(values: Floats, metric: Metric) -> float:
    """A penalty that outweighs all measured differences, to see whether the stand-in's size matters."""
    return (
        -metric.sign * 1e3 * len(values.ravel()) * float(np.abs(values[np.isfinite(values)]).max(initial=1))
    )


def stand_in_warning(metric: Metric, scores: str, *, decides: bool) -> str:
    """For a metric with no worst value. `scores` says how many lack one."""
    return (
        f"{'A stand-in decides a place. ' if decides else ''}For {scores} of {metric.name}, missing or infinite, the "
        "worst value of any team stands in. That is no measurement, and it changes when a team is added. "
        f"Fix it with {option('penalties', {metric.name: 'VALUE'})}."
    )


def _first_missing(task: Task) -> InputError:
    lacking = missing_scores(task)
    team, case, measure = np.unravel_index(lacking.argmax(), lacking.shape)
    region, metric = task.measures[measure]
    return InputError(
        f'{_in_task(task)}Team "{task.teams[team]}" has no {f"{region} {metric.name}".strip()} score for '
        f'case "{task.cases[case]}" ({lacking.sum():,} missing in all).\n'
        f"Add the scores, or choose {option('missing', 'worst')} (they count as last) or "
        f"{option('missing', 'drop')} (left out for all)."
    )


def _in_task(task: Task) -> str:
    return f'Task "{task.name}": ' if task.name else ""
