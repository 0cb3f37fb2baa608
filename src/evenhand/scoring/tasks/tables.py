"""Classification and regression: tables of predictions to scores."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats
from evenhand.core.errors import check_choice
from evenhand.core.part import Part
from evenhand.core.predictions import Predictions, PredictionTask
from evenhand.core.words import name_key
from evenhand.metrics.classification import SET_METRICS, find_set_metric, set_metric
from evenhand.scoring.summary import PROBLEM_COLUMNS, ScoreCube, long_table

# Where a metric of the whole set is a mean over cases, or follows from one, this is its score for a case.
_BY_CASE = {"accuracy": "correct", "mae": "absolute_error", "rmse": "squared_error", "brier": "brier"}
_OF_SET = {name_key(own): whole for whole, own in _BY_CASE.items()} | {"mse": "rmse"}


def score_predictions(predictions: Predictions, metrics: Sequence[str], threshold: float) -> Part:
    scores, totals, problems, notes = [], [], [], list(predictions.notes)
    names = [_OF_SET.get(name_key(name), name) for name in metrics]
    for name in names:
        if not find_set_metric(name):
            check_choice("metric", name, SET_METRICS)
    for task in predictions.tasks:
        check_choice("kind of task to score", task.kind, ("classification", "regression"))
        chosen = [set_metric(name, task) for name in names] or [
            m for m in SET_METRICS.values() if m.fits(task)
        ]
        chosen = list(dict.fromkeys(chosen))
        by_case = _case_scores(task)
        asked = [_BY_CASE[one.name] for one in chosen if one.name in _BY_CASE]
        kept = asked if names and asked else [next(iter(by_case))]
        values = np.stack([by_case[name] for name in kept], axis=-1)[:, :, None]
        cube = ScoreCube(task.teams, task.cases, [""], kept, values, np.ones(values.shape, bool))
        label = pl.lit(task.name).alias("task")
        scores.append(long_table(cube).select(label, pl.all()))
        totals += [
            (task.name, "", metric.name, team, float(value), len(task.cases), int(np.isnan(own).sum()))
            for metric in chosen
            for team, value, own in zip(task.teams, metric.values(task)[0], task.predicted, strict=True)
        ]
        problems += [
            (
                task.teams[team],
                task.cases[case],
                "missing",
                "",
                "The table has no prediction for it.",
                task.name,
            )
            for team, case in np.argwhere(np.isnan(task.predicted))
        ]
    if any(name not in _BY_CASE for _, _, name, *_ in totals):
        notes.append(
            "Metrics of the whole test set, such as AUC, have no value for one case and are not in scores.csv. "
            "To rank by one, give the predictions themselves to evenhand rank."
        )
    texts = dict.fromkeys(("task", "region", "metric", "team"), pl.String)
    tables = {
        "means": pl.DataFrame(
            totals, texts | {"value": pl.Float64, "cases": pl.Int64, "missing": pl.Int64}, orient="row"
        ),
        "problems": pl.DataFrame(
            problems, dict.fromkeys((*PROBLEM_COLUMNS, "task"), pl.String), orient="row"
        ),
        "scores": pl.concat(scores),
    }
    if not any(task.name for task in predictions.tasks):
        tables = {name: table.drop("task") for name, table in tables.items()}
    return Part(
        "scoring",
        settings={
            "task": predictions.tasks[0].kind,
            "metrics": list(dict.fromkeys(row[2] for row in totals)),
            "threshold": threshold,
        },
        facts={
            "teams": sorted({team for task in predictions.tasks for team in task.teams}),
            "cases": len({case for task in predictions.tasks for case in task.cases}),
            "regions": [""],
        },
        exports={"scores": tables.pop("scores")},
        tables=tables,
        notes=tuple(notes),
    )


def _case_scores(task: PredictionTask) -> dict[str, Floats]:
    errors = task.predicted - task.truth
    if task.kind == "regression":
        return {"absolute_error": np.abs(errors), "squared_error": errors**2}
    scores = {"correct": np.where(np.isnan(errors), np.nan, errors == 0)}
    if task.certainty is not None:
        squares = (task.certainty - (task.truth[:, None] == np.arange(len(task.classes)))) ** 2
        scores["brier"] = squares[..., 1] if len(task.classes) == 2 else squares.sum(axis=2)
    return scores
