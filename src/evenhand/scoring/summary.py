"""Scores of every team, case, region and metric, as a long table and as means."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools, Floats
from evenhand.core.metric import Metric
from evenhand.core.missing import with_stand_ins
from evenhand.core.predictions import PredictionTask
from evenhand.inputs.score_layout import METRIC_COLUMNS
from evenhand.metrics.pooled import PooledMetric

PROBLEMS = dict.fromkeys(("team", "case", "problem", "region", "detail"), pl.String)
MEANS = dict.fromkeys(("region", "metric", "team"), pl.String) | {
    "value": pl.Float64,
    "cases": pl.Int64,
    "missing": pl.Int64,
}


@dataclass(frozen=True, eq=False)
class ScoreCube:
    teams: Sequence[str]
    cases: Sequence[str]
    regions: Sequence[str]
    metrics: Sequence[Metric]
    values: Floats  # team x case x region x metric
    expected: Bools  # case x region x metric: where a score was due
    measured: Bools | None = None  # region x metric; None for all
    both_empty: Bools | None = None  # as `values`: where the rule for two empty masks gave the value

    @property
    def listed(self) -> Bools:
        """The cells that have a row in the long table."""
        return np.broadcast_to(True if self.measured is None else self.measured, self.values.shape)


def long_table(cube: ScoreCube, cells: Bools | None = None) -> pl.DataFrame:
    cells = cube.listed if cells is None else cells
    metrics = [metric.name for metric in cube.metrics]
    axes = {"team": cube.teams, "case": cube.cases, "region": cube.regions, "metric": metrics}
    labels = [
        pl.Series(role, names, pl.String).gather(index)
        for (role, names), index in zip(axes.items(), np.nonzero(cells), strict=True)
    ]
    table = pl.DataFrame([*labels, pl.Series("value", cube.values[cells]).fill_nan(None)])
    return table if any(cube.regions) else table.drop("region")


def with_directions(scores: pl.DataFrame, metrics: Sequence[Metric]) -> pl.DataFrame:
    """Say in the table itself which way a user's metric is better, so that ranking it needs no code."""
    rows = [(metric.name, metric.direction, *metric.bounds) for metric in metrics if metric.code]
    if not rows:
        return scores
    stated = pl.DataFrame(rows, ["metric", *METRIC_COLUMNS], orient="row")
    # An empty cell is no bound.
    stated = stated.with_columns(pl.col(pl.Float64).replace([-np.inf, np.inf], None))
    return scores.join(stated, on="metric", how="left", maintain_order="left")


def mean_rows(cube: ScoreCube, *, hide_borrowed: bool = True) -> pl.DataFrame:
    """Means in which a missing or infinitely bad score counts as it does in a ranking.

    A team with no measured score has no mean, where that would be another team's value.
    """
    rows = []
    for region, index in np.ndindex(cube.values.shape[2:]):
        metric, values = cube.metrics[index], cube.values[:, cube.expected[:, region, index], region, index]
        if values.size:
            means = with_stand_ins(values, metric, values).mean(axis=1) + 0.0
            measured = (values * metric.sign > -np.inf).any(axis=1)
            borrowed = ~measured & (hide_borrowed and metric.worst is None and bool(measured.any()))
            rows += [
                (cube.regions[region], metric.name, team, mean, len(scores), int(np.isnan(scores).sum()))
                for team, mean, scores in zip(
                    cube.teams, np.where(borrowed, np.array(None), means).tolist(), values, strict=True
                )
            ]
    return pl.DataFrame(rows, MEANS, orient="row")


def overall_table(means: pl.DataFrame, metrics: Sequence[Metric]) -> dict[str, pl.DataFrame]:
    """With several regions, both meanings of "the mean". They differ where regions differ in their cases."""
    if means["region"].n_unique() < 2:
        return {}
    value, cases = pl.col("value"), pl.col("cases")
    pooled = pl.col("metric").is_in([metric.name for metric in metrics if isinstance(metric, PooledMetric)])
    whole = value.null_count() == 0
    # A pooled metric is undefined in a region that no case has, and has no cells.
    table = (
        means.filter(value.is_not_nan().fill_null(True))
        .group_by("metric", "team", maintain_order=True)
        .agg(
            mean_of_regions=pl.when(whole).then(value.mean()),
            mean_of_cells=pl.when(whole & ~pooled.any()).then((value * cases).sum() / cases.sum()),
        )
    )
    return {"overall": table}


def pooled_rows(task: PredictionTask, metrics: Sequence[PooledMetric], region: str = "") -> pl.DataFrame:
    rows = [
        (region, metric.name, team, float(value), len(task.cases), int(np.isnan(answers).sum()))
        for metric in metrics
        for team, value, answers in zip(task.teams, metric.values(task)[0], task.predicted, strict=True)
    ]
    return pl.DataFrame(rows, MEANS, orient="row")
