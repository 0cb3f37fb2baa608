"""Checks for scores that parse, but would give a wrong ranking."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from evenhand.arrays import Bools
from evenhand.errors import InputError
from evenhand.tables.ids import loose_ids
from evenhand.tables.scores import Measure, Task
from evenhand.words import quoted

Locate = Callable[[tuple[int, ...]], str]  # the file and row of a (team, case, measure)

_ROUNDING = 1e-3


def with_checked_ranges(task: Task, locate: Locate, notes: list[str]) -> Task:
    """Refuse impossible values and mixed scales, and widen the range of a metric given in percent."""
    measures = list(task.measures)
    for metric in dict.fromkeys(measure.metric for measure in task.measures):
        own = [index for index, measure in enumerate(task.measures) if measure.metric == metric]
        values = task.values[:, :, own]
        if metric.high == 1:
            above = (np.isfinite(values) & (values > 1 + _ROUNDING)).sum(axis=(1, 2))
            positive = (values > 0).sum(axis=(1, 2))
            in_percent = 2 * above > positive
            fractions = (above == 0) & ((values > 0) & (values <= 1)).any(axis=(1, 2))
            if in_percent.any() and fractions.any():
                team = int(in_percent.argmax())
                case, at = np.argwhere(values[team] > 1 + _ROUNDING)[0]
                raise InputError(
                    f'{locate((team, case, own[at]))}: "{task.teams[team]}" gives {metric.name} above 1 '
                    f'({values[team, case, at]:g}), but "{task.teams[int(fractions.argmax())]}" from 0 to 1.\n'
                    "Use one scale for all teams."
                )
            if in_percent.any():
                metric = replace(metric, low=100 * metric.low, high=100)
                notes.append(f"Read {metric.name} as percentages, up to 100.")
                for index in own:
                    measures[index] = Measure(measures[index].region, metric)
        worst = -np.inf * metric.sign
        outside = ((values < metric.low - _ROUNDING) | (values > metric.high + _ROUNDING)) & (values != worst)
        if outside.any():
            team, case, at = np.unravel_index(outside.argmax(), outside.shape)
            raise InputError(
                f"{locate((team, case, own[at]))}: {metric.name} runs from {metric.low:g} to {metric.high:g}, "
                f"so {values[team, case, at]:g} is impossible.\nIf it marks a failure, leave the cell empty. "
                "If this is another metric, give it another name and declare it with --metric."
            )
    return replace(task, measures=tuple(measures))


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
        own, others = (np.array(task.cases)[mask][:3] for mask in (listed[team], ~listed[team]))
        raise InputError(
            f'{place(team, int(scored[team].any(axis=1).argmax()))}none of the case ids of "{task.teams[team]}" '
            f"({quoted(own)}) is among the other teams' ({quoted(others)}).\n"
            "Use the same ids, and one spelling of its name, for every team."
        )
