"""What stands in for a score that was not measured: a value that the user fixed, or one from the other teams."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np
import polars as pl

from evenhand.core.errors import InputError, check_choice
from evenhand.core.metric import Metric
from evenhand.core.missing import beyond_any_score, stand_in_warning
from evenhand.core.options import option
from evenhand.core.words import counted
from evenhand.inputs.stand_ins import STAND_IN
from evenhand.metrics.registry import find_metric
from evenhand.scoring.facts import ScoringPart
from evenhand.scoring.summary import MEANS, ScoreCube, long_table, mean_rows
from evenhand.stats.ranks import places

_RULES = (None, "both empty", "infinite", "missing")
_NO_MEANS = pl.DataFrame(schema=MEANS)
_COUNTS = dict.fromkeys(("region", "metric", "team"), pl.String) | {"scores": pl.Int64, "fixed": pl.Boolean}


def scored_name(parameter: str, spelling: str, metrics: Sequence[Metric]) -> str:
    """The name of one of the `metrics`, however the user spelt it."""
    names = [metric.name for metric in metrics]
    known = None if spelling in names or not metrics else find_metric(str(spelling), metrics[0].takes)
    check_choice(f"metric for {option(parameter)}", name := known.name if known else str(spelling), names)
    return name


def checked_rules(
    parameter: str, given: Mapping[str, float] | None, metrics: Sequence[Metric]
) -> dict[str, float]:
    if not isinstance(given or {}, Mapping):
        raise InputError(f"Give a number for each metric, as in {option(parameter, {'hd95': 100})}.")
    by_name, rules = {metric.name: metric for metric in metrics}, dict[str, float]()
    for spelling, value in (given or {}).items():
        name = scored_name(parameter, spelling, metrics)
        low, high = by_name[name].bounds
        if not (isinstance(value, Real) and math.isfinite(value) and low <= value <= high):
            raise InputError(
                f"{option(parameter)} gives {name} the value {value!r}. Give a finite number from {low:g} to {high:g}."
            )
        rules[name] = float(value)
    return rules


def with_case_scores(part: ScoringPart, cube: ScoreCube, *, fixed: bool) -> ScoringPart:
    """Add the scores, their means before any that are there, and what is to be said of stand-ins."""
    scores, stand_ins = _case_tables(cube, fixed=fixed)
    tables = {**part.tables, "means": pl.concat([mean_rows(cube), part.tables.get("means", _NO_MEANS)])}
    return replace(
        part,
        tables=tables | ({"stand_ins": stand_ins} if stand_ins.height else {}),
        exports={"scores": scores, **part.exports},
        warnings=(*part.warnings, *_warnings(cube, stand_ins)),
    )


def _case_tables(cube: ScoreCube, *, fixed: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The scores, and how many stand-ins each mean holds.

    Fixed rules are written into the scores: a cell that every team lacks would otherwise not count, until a
    late team gave it a value.
    """
    signs = np.array([metric.sign for metric in cube.metrics])
    worst = np.array([np.nan if metric.worst is None else metric.worst for metric in cube.metrics])
    unmeasured = ~(cube.values * signs > -np.inf) & cube.expected
    counts = unmeasured.sum(axis=1)
    rows = [
        (
            cube.regions[region], cube.metrics[index].name, cube.teams[team], int(counts[team, region, index]),
            bool(np.isfinite(worst[index])),
        )
        for region, index, team in np.argwhere(np.moveaxis(counts, 0, -1)).tolist()
    ]  # fmt: skip
    stand_ins = pl.DataFrame(rows, _COUNTS, orient="row")
    if not fixed:
        return long_table(cube), stand_ins
    filled = unmeasured & np.isfinite(worst)
    both_empty = np.zeros_like(filled) if cube.both_empty is None else cube.both_empty
    rule = np.select([filled & np.isnan(cube.values), filled, both_empty], [3, 2, 1])
    scores = long_table(replace(cube, values=np.where(filled, worst, cube.values)))
    return scores.with_columns(pl.Series(STAND_IN, _RULES).gather(rule[cube.listed])), stand_ins


def _warnings(cube: ScoreCube, stand_ins: pl.DataFrame) -> list[str]:
    """Whether the worst value seen decides a place: would the means fall in another order under a harsher one?"""
    warnings = []
    for index, metric in enumerate(cube.metrics):
        if not (count := stand_ins.filter(metric=metric.name, fixed=False)["scores"].sum()):
            continue
        values = cube.values[..., [index]]
        layer = replace(cube, metrics=[metric], values=values, expected=cube.expected[..., [index]])
        harsh = replace(layer, metrics=[replace(metric, penalty=beyond_any_score(values, metric))])
        orders = [_places(mean_rows(side, hide_borrowed=False), metric) for side in (layer, harsh)]
        warnings.append(
            stand_in_warning(metric, counted(int(count), "score"), decides=orders[0] != orders[1])
        )
    return warnings


def _places(means: pl.DataFrame, metric: Metric) -> list[list[float]]:
    """In each region, and in the mean of the regions."""
    values = np.nan_to_num(metric.sign * means["value"].to_numpy().reshape(-1, means["team"].n_unique()))
    return [places(row).tolist() for row in (*values, (values / len(values)).sum(axis=0))]
