"""All tasks of a benchmark, as one part of the report."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools
from evenhand.core.cases import Cases
from evenhand.core.errors import InputError, suggest
from evenhand.core.part import Part
from evenhand.core.predictions import Predictions
from evenhand.core.scores import Scores
from evenhand.core.words import name_key
from evenhand.metrics.choosing import Request
from evenhand.ranking.case_scores import rank_task
from evenhand.ranking.consensus import across_tasks
from evenhand.ranking.contest import Contest
from evenhand.ranking.settings import Settings, check_team_count
from evenhand.ranking.standings import TaskResult
from evenhand.ranking.whole_set import rank_prediction_task

MAX_TASKS = 200


def rank_scores(scores: Scores, cases: Cases | None, settings: Settings) -> Part:
    notes = list(scores.notes)
    results = [rank_task(one, len(scores.tasks)) for one in contests(scores, cases, settings, notes)]
    return _part(results, settings, notes, source="scores")


def rank_predictions(
    predictions: Predictions,
    metrics: Sequence[Request],
    threshold: float,
    cases: Cases | None,
    settings: Settings,
) -> Part:
    notes, results = list(predictions.notes), []
    _check_task_count(len(predictions.tasks))
    _check_weights(settings, [request.name for request in metrics])
    for task in predictions.tasks:
        check_team_count(len(task.teams))
        clusters = _clusters(task.cases, np.ones(len(task.cases), bool), cases, settings, notes)
        results.append(rank_prediction_task(task, metrics, settings, clusters))
    return _part(results, settings, notes, source="predictions", threshold=threshold)


def contests(scores: Scores, cases: Cases | None, settings: Settings, notes: list[str]) -> Iterable[Contest]:
    _check_task_count(len(scores.tasks))
    measures = [measure for task in scores.tasks for measure in task.measures]
    _check_weights(settings, [name for m in measures for name in (m.metric.name, m.region) if name])
    ranked = False
    for task in scores.tasks:
        check_team_count(len(task.teams))
        scored = np.asarray(~np.isnan(task.values).all(axis=(0, 2)))
        if scored.any():
            ranked = True
            yield Contest(task, settings, _clusters(task.cases, scored, cases, settings, notes))
        else:
            notes.append(f'Left out the task "{task.name}", in which no team has a score.')
    if not ranked:
        raise InputError("Every score is empty, so there is nothing to rank. Check the column of values.")


def _check_task_count(tasks: int) -> None:
    if tasks > MAX_TASKS:
        raise InputError(
            f"Found {tasks:,} tasks; at most {MAX_TASKS} can be ranked together. If the wrong column was taken "
            "for the task, name the right one with --column task=NAME."
        )


def _check_weights(settings: Settings, names: Sequence[str]) -> None:
    for name in settings.weights:
        if name_key(name) not in map(name_key, names):
            raise InputError(f'--weight: there is no metric or region "{name}". {suggest(name, names)}')


def _clusters(
    ids: Sequence[str], scored: Bools, cases: Cases | None, settings: Settings, notes: list[str]
) -> list[str] | None:
    """The name of each case's cluster. A case that nobody scored needs none."""
    if not settings.cluster:
        return None
    if cases is None:
        raise InputError(f'--cluster needs --cases: the table that has the column "{settings.cluster}".')
    names = np.array(ids, dtype=object)
    aligned = cases.aligned(names[scored].tolist())
    aligned.clusters(settings.cluster)  # refuses a case with none
    notes += aligned.notes
    names[scored] = aligned.text[aligned.column(settings.cluster)].to_list()
    return list(names)


def stacked(results: Sequence[TaskResult], kind: str) -> dict[str, pl.DataFrame]:
    """Join the tasks' `tables` or `plotted` frames, under a column that names the task."""
    frames: dict[str, list[pl.DataFrame]] = {}
    for result in results:
        for name, frame in getattr(result, kind).items():
            task = pl.repeat(result.name, frame.height, dtype=pl.String, eager=True).alias("task")
            frames.setdefault(name, []).append(pl.DataFrame([task, *frame]))
    return {name: pl.concat(own) for name, own in frames.items()}


def _part(results: list[TaskResult], settings: Settings, notes: list[str], **facts: object) -> Part:
    tables, plotted = stacked(results, "tables"), stacked(results, "plotted")
    if len(results) > 1:
        more_tables, more_plotted = across_tasks(results, settings.place_ties)
        tables, plotted = tables | more_tables, plotted | more_plotted
    notes += [note for result in results for note in result.notes]
    facts["tasks"] = [result.facts for result in results]
    return Part("ranking", asdict(settings), facts, tables, plotted, tuple(dict.fromkeys(notes)))
