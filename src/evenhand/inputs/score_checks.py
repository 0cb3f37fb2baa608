"""Checks for scores that parse, but would give a wrong ranking."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools, Floats
from evenhand.core.errors import InputError
from evenhand.core.ids import loose_ids
from evenhand.core.metric import Metric
from evenhand.core.scores import Measure, Task
from evenhand.core.words import quoted

Locate = Callable[[tuple[int, ...]], str]  # the file and row of a (team, case, measure)

_ROUNDING = 1e-3
_PERCENT_FROM = 3  # a team whose scores are mostly above this is not giving fractions


def with_checked_ranges(task: Task, locate: Locate, notes: list[str]) -> Task:
    """Refuse failure codes, typing errors and mixed scales; widen the range of a rescaled metric."""
    measures = list(task.measures)
    for metric in dict.fromkeys(measure.metric for measure in task.measures):
        indices = [index for index, measure in enumerate(task.measures) if measure.metric == metric]
        values = task.values[:, :, indices]

        def place(flags: Bools, indices: list[int] = indices) -> str:
            team, case, at = np.unravel_index(flags.argmax(), flags.shape)
            return locate((int(team), int(case), indices[at]))

        if metric.high == 1 and _in_percent(values, metric, task.teams, place):
            metric = replace(metric, low=100 * metric.low, high=100)
            notes.append(f"Read {metric.name} as percentages, up to 100.")
        metric = _with_range_of(values, metric, place, notes)
        for index in indices:
            measures[index] = Measure(measures[index].region, metric)
    return replace(task, measures=tuple(measures))


def _in_percent(
    values: Floats, metric: Metric, teams: tuple[str, ...], place: Callable[[Bools], str]
) -> bool:
    large = np.isfinite(values) & (values > _PERCENT_FROM)
    positive = (values > 0).sum(axis=(1, 2))
    percents = 2 * large.sum(axis=(1, 2)) > positive
    fractions = (positive > 0) & ~(values > 1 + _ROUNDING).any(axis=(1, 2))
    if percents.any() and fractions.any():
        large &= percents[:, None, None]
        raise InputError(
            f'{place(large)}: "{teams[int(percents.argmax())]}" gives {metric.name} above 1 ({values[large][0]:g}), '
            f'but "{teams[int(fractions.argmax())]}" from 0 to 1.\nUse one scale for all teams.'
        )
    return bool(percents.any())


def _with_range_of(values: Floats, metric: Metric, place: Callable[[Bools], str], notes: list[str]) -> Metric:
    counted = values != -np.inf * metric.sign
    below, above = (values < metric.low - _ROUNDING) & counted, (values > metric.high + _ROUNDING) & counted
    outside = below | above
    if not outside.any():
        return metric
    odd, usual = values[outside], values[np.isfinite(values) & ~outside]
    excess = np.maximum(metric.low - odd, odd - metric.high) if np.isfinite(odd).all() else np.inf
    is_code = np.isinf(odd).any() or (len(usual) and (odd == np.round(odd[0])).all())
    is_slip = len(odd) <= len(usual) / 2 and np.min(excess) > max(np.ptp(usual), 0.5)
    claim = f"{place(outside)}: {metric.name} runs from {metric.low:g} to {metric.high:g}, so {odd[0]:g} is impossible"
    if is_code or is_slip:
        raise InputError(f"{claim}.\nCorrect it or, if it marks a failure, leave the cell empty.")
    notes.append(f"{claim}, unless the metric was rescaled. Used the {len(odd):,} such values as they are.")
    return replace(
        metric, low=-np.inf if below.any() else metric.low, high=np.inf if above.any() else metric.high
    )


def check_case_ids(task: Task, listed: Bools, locate: Locate) -> None:
    """Refuse ids that differ between teams in spelling alone. `listed` is team x case."""
    if listed.all():
        return
    scored = ~np.isnan(task.values)

    def place(team: int, case: int) -> str:
        if scored[team, case].any():
            return f"{locate((team, case, int(scored[team, case].argmax())))}: "
        return ""

    partial = np.flatnonzero(~listed.all(axis=0))
    keys = pl.DataFrame({"case": partial, "key": loose_ids(pl.Series(task.cases).gather(partial))})
    for first, second, *_ in (
        keys.filter(pl.col("key").is_duplicated()).group_by("key").agg("case")["case"].sort()
    ):
        if not (listed[:, first] & listed[:, second]).any():
            rare, usual = sorted((first, second), key=lambda case: listed[:, case].sum())
            team = int(listed[:, rare].argmax())
            raise InputError(
                f'{place(team, rare)}"{task.teams[team]}" has case "{task.cases[rare]}" where '
                f'"{task.teams[int(listed[:, usual].argmax())]}" has "{task.cases[usual]}".\n'
                "Ids are text, so these differ. Write them alike for every team."
            )
    with_scores = scored.any(axis=(1, 2))
    apart = with_scores & ~(listed & (listed.sum(axis=0) > 1)).any(axis=1)
    if apart.any() and with_scores.sum() > 1:
        team = int(apart.argmax())
        its_ids, others = (np.array(task.cases)[mask][:3] for mask in (listed[team], ~listed[team]))
        raise InputError(
            f'{place(team, int(scored[team].any(axis=1).argmax()))}none of the case ids of "{task.teams[team]}" '
            f"({quoted(its_ids)}) is among the other teams' ({quoted(others)}).\n"
            "Use the same ids, and one spelling of its name, for every team."
        )
