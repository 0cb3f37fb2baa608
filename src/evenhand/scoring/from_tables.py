"""Classification, regression and survival: tables of predictions to scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from evenhand.core.metric import Metric
from evenhand.core.part import Part
from evenhand.core.predictions import MEAN_OF_LABELS, Predictions, PredictionTask
from evenhand.metrics.choosing import Request, fitting_metrics, pooled_metrics
from evenhand.metrics.definitions import definitions
from evenhand.metrics.pooled import PooledMetric, Sample
from evenhand.scoring.facts import ScoringFacts, ScoringPart, ScoringSettings
from evenhand.scoring.summary import PROBLEMS, ScoreCube, long_table, pooled_rows, with_directions


def score_predictions(predictions: Predictions, requests: Sequence[Request]) -> list[Part]:
    if not predictions.own_thresholds:
        return [_scored(predictions, requests)]
    from evenhand.validating.analysis import validate_whole  # it tells the thresholds; few runs need it
    from evenhand.validating.facts import ValidationSettings

    return [_scored(predictions, requests), validate_whole(predictions, None, ValidationSettings())]


def _scored(predictions: Predictions, requests: Sequence[Request]) -> ScoringPart:
    frames: dict[str, list[pl.DataFrame]] = {"means": [], "problems": [], "scores": []}
    used: dict[str, PooledMetric] = {}
    for task in predictions.tasks:
        asked, label = pooled_metrics(requests, task), pl.lit(task.name).alias("task")
        metrics = asked or fitting_metrics(task)
        used |= {metric.name: metric for metric in metrics}
        problems = [
            (task.teams[team], task.cases[case], "missing", "", "The table has no prediction for it.")
            for team, case in np.argwhere(np.isnan(task.predicted))
        ]
        frames["means"].append(pooled_rows(task, metrics).select(label, pl.all()))
        frames["problems"].append(pl.DataFrame(problems, PROBLEMS, orient="row").with_columns(label))
        frames["scores"].append(long_table(_case_scores(task, asked)).select(label, pl.all()))
    if predictions.multilabel:
        average = PredictionTask.of_labels(predictions.tasks)
        rows = pooled_rows(average, [metric for metric in used.values() if metric.fits(average)])
        frames["means"].insert(0, rows.select(pl.lit(MEAN_OF_LABELS).alias("task"), pl.all()))
    tables = {name: pl.concat(parts) for name, parts in frames.items()}
    if not any(task.name for task in predictions.tasks):
        tables = {name: table.drop("task") for name, table in tables.items()}
    notes = list(predictions.notes)
    if not all(metric.per_case for metric in used.values()):
        notes.append(
            "Metrics of the whole test set, such as AUC, have no value for one case and are not in scores.csv. "
            "To rank by one, give the predictions themselves to evenhand rank."
        )
    facts = ScoringFacts(
        sorted({team for task in predictions.tasks for team in task.teams}),
        len({case for task in predictions.tasks for case in task.cases}),
        [""],
        definitions(used.values()),
    )
    exports = {
        "scores": with_directions(
            tables.pop("scores"), [metric for metric in used.values() if metric.per_case]
        )
    }
    settings = ScoringSettings(predictions.tasks[0].kind, list(used), predictions.shared_threshold)
    return Part(
        "scoring",
        settings,
        facts,
        tables,
        notes=tuple(notes),
        exports=exports,
        doubts=predictions.doubts,
        warnings=predictions.warnings,
    )


def _case_scores(task: PredictionTask, asked: Sequence[PooledMetric]) -> ScoreCube:
    """Those of the metrics asked for that have them, or else of the first that does."""
    usual = [metric for metric in fitting_metrics(task) if metric.per_case][:1]  # survival has none
    metrics, layers = list[Metric](), []
    for metric in [metric for metric in asked if metric.per_case] or usual:
        assert metric.per_case
        name, scores = metric.per_case
        values = np.array([scores(Sample.of(task, team)) for team in range(len(task.teams))])
        layers.append(np.where(task.lacking(needs_scores=metric.needs_scores), np.nan, values))
        metrics.append(replace(metric, name=name))
    values = np.moveaxis(np.reshape(layers, (-1, *task.predicted.shape)), 0, -1)[:, :, None]
    return ScoreCube(task.teams, task.cases, [""], metrics, values, np.ones(values.shape[1:], bool))
