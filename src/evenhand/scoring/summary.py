"""Scores of every team, case, region and metric, as a long table and as means."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools, Floats
from evenhand.metrics.registry import Metric, known_metric

PROBLEM_COLUMNS = ("team", "case", "problem", "region", "detail")


@dataclass(frozen=True, eq=False)
class ScoreCube:
    teams: Sequence[str]
    cases: Sequence[str]
    regions: Sequence[str]
    metrics: Sequence[str]
    values: Floats  # team x case x region x metric
    owed: Bools  # the same shape: where a score was due
    measured: Bools | None = None  # region x metric; None for all


def metric_of(name: str) -> Metric:
    metric = known_metric(name)
    assert metric, name
    return metric


def long_table(cube: ScoreCube, cells: Bools | None = None) -> pl.DataFrame:
    if cells is None:
        cells = np.broadcast_to(True if cube.measured is None else cube.measured, cube.values.shape)
    axes = {"team": cube.teams, "case": cube.cases, "region": cube.regions, "metric": cube.metrics}
    labels = [
        pl.Series(role, names, pl.String).gather(index)
        for (role, names), index in zip(axes.items(), np.nonzero(cells), strict=True)
    ]
    table = pl.DataFrame([*labels, pl.Series("value", cube.values[cells]).fill_nan(None)])
    return table if any(cube.regions) else table.drop("region")


def summary_table(cube: ScoreCube) -> pl.DataFrame:
    """Means in which a missing or infinite score counts as it does in a ranking: as the worst, or the worst seen."""
    rows = []
    for region, index in np.ndindex(cube.values.shape[2:]):
        metric, owed = metric_of(cube.metrics[index]), cube.owed[0, :, region, index]
        if not owed.any():
            continue
        merits = cube.values[:, owed, region, index] * metric.sign
        seen = merits[np.isfinite(merits)]
        worst = seen.min() if seen.size else -np.inf
        worst = worst if metric.worst is None else metric.worst * metric.sign
        means = np.where(merits > -np.inf, merits, worst).mean(axis=1) * metric.sign + 0.0
        rows += [
            (cube.regions[region], metric.name, team, mean, int(owed.sum()), int(np.isnan(own).sum()))
            for team, mean, own in zip(cube.teams, means.tolist(), merits, strict=True)
        ]
    texts = dict.fromkeys(("region", "metric", "team"), pl.String)
    return pl.DataFrame(
        rows, texts | {"value": pl.Float64, "cases": pl.Int64, "missing": pl.Int64}, orient="row"
    )
