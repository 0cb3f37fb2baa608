"""All tasks of a benchmark, as one part of the report."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from evenhand.core.cases import Cases
from evenhand.core.errors import InputError, suggest
from evenhand.core.options import option
from evenhand.core.part import Part
from evenhand.core.predictions import Predictions, PredictionTask
from evenhand.core.scores import Scores
from evenhand.core.words import name_key
from evenhand.metrics.choosing import Request, pooled_metrics
from evenhand.metrics.definitions import Definition, definitions
from evenhand.ranking.case_scores import rank_task
from evenhand.ranking.consensus import across_tasks
from evenhand.ranking.contest import Contest
from evenhand.ranking.facts import RankingFacts, TaskFacts
from evenhand.ranking.schemes import find_scheme
from evenhand.ranking.settings import RankingSettings
from evenhand.ranking.standings import Frames, TaskResult
from evenhand.ranking.whole_set import rank_prediction_task

MAX_COUNTS = {"task": 200, "team": 10_000}
MAX_SITES = 200
RankingPart = Part[RankingSettings, RankingFacts]


def rank_scores(scores: Scores, cases: Cases | None, settings: RankingSettings) -> RankingPart:
    notes = list(scores.notes)
    results = [rank_task(contest, len(scores.tasks)) for contest in contests(scores, cases, settings, notes)]
    facts = RankingFacts("scores", [result.facts for result in results], None, user_metrics(scores))
    return replace(_part(results, settings, facts, notes), doubts=scores.doubts)


def rank_predictions(
    predictions: Predictions,
    requests: Sequence[Request],
    cases: Cases | None,
    settings: RankingSettings,
) -> RankingPart:
    notes, results, used = list(predictions.notes), [], []
    _check_count("task", len(predictions.tasks))
    _check_weights(settings, [request.name for request in requests])
    for task in (
        [PredictionTask.of_labels(predictions.tasks)] if predictions.multilabel else predictions.tasks
    ):
        _check_count("team", len(task.teams))
        clusters = _clusters(task.cases, cases, settings, notes)
        metrics = pooled_metrics(requests, task)
        used += metrics
        results.append(rank_prediction_task(task, metrics, settings, clusters))
    facts = RankingFacts(
        "predictions", [result.facts for result in results], predictions.shared_threshold, definitions(used)
    )
    part = _part(results, settings, facts, notes)
    return replace(part, doubts=predictions.doubts, warnings=(*predictions.warnings, *part.warnings))


def user_metrics(scores: Scores) -> tuple[Definition, ...]:
    return definitions(measure.metric for task in scores.tasks for measure in task.measures)


def contests(
    scores: Scores, cases: Cases | None, settings: RankingSettings, notes: list[str]
) -> Iterable[Contest]:
    _check_count("task", len(scores.tasks))
    measures = [measure for task in scores.tasks for measure in task.measures]
    _check_weights(settings, [name for m in measures for name in (m.metric.name, m.region) if name])
    for task in scores.tasks:
        _check_count("team", len(task.teams))
        clusters, sites = (
            _clusters(task.cases, cases, settings, notes),
            _sites(task.cases, cases, settings, notes),
        )
        yield Contest(task, settings, clusters, sites=sites)


def _check_count(role: str, count: int) -> None:
    if count > MAX_COUNTS[role]:
        raise InputError(
            f"Found {count:,} {role}s; at most {MAX_COUNTS[role]:,} can be ranked together. If the wrong column "
            f"was taken for the {role}, name the right one with {option('columns', {role: 'NAME'})}."
        )


def _check_weights(settings: RankingSettings, names: Sequence[str]) -> None:
    for name in settings.weights:
        if name_key(name) not in map(name_key, names):
            raise InputError(
                f'{option("weights")}: there is no metric or region "{name}". {suggest(name, names)}'
            )


def _clusters(
    ids: Sequence[str], cases: Cases | None, settings: RankingSettings, notes: list[str]
) -> list[str] | None:
    """The name of each case's cluster."""
    if not settings.cluster:
        return None
    if cases is None:
        raise InputError(
            f'{option("cluster")} needs {option("cases")}: the table that has the column "{settings.cluster}".'
        )
    return _column(ids, cases, settings.cluster, notes)


def _sites(
    ids: Sequence[str], cases: Cases | None, settings: RankingSettings, notes: list[str]
) -> list[str] | None:
    if not (column := find_scheme(settings.scheme).site_column):
        return None
    if cases is None:
        raise InputError(
            f'The scheme combines over "{column}", which is not cases, regions or metrics. '
            f"Give the table that has this column with {option('cases')}."
        )
    sites = _column(ids, cases, column, notes)
    if len(set(sites)) > MAX_SITES:
        raise InputError(f'"{column}" has {len(set(sites)):,} values; a scheme can combine over {MAX_SITES}.')
    return sites


def _column(ids: Sequence[str], cases: Cases, column: str, notes: list[str]) -> list[str]:
    aligned = cases.aligned(list(ids))
    aligned.clusters(column)  # refuses a case with none
    notes += aligned.notes
    return aligned.text[aligned.column(column)].to_list()


def stacked(results: Sequence[TaskResult[Any]]) -> tuple[Frames, Frames]:
    """Join the tasks' tables, and their frames for charts, under a column that names the task."""
    tables: dict[str, list[pl.DataFrame]] = {}
    plotted: dict[str, list[pl.DataFrame]] = {}
    for result in results:
        for joined, frames in ((tables, result.tables), (plotted, result.plotted)):
            for name, frame in frames.items():
                task = pl.repeat(result.name, frame.height, dtype=pl.String, eager=True).alias("task")
                joined.setdefault(name, []).append(pl.DataFrame([task, *frame]))
    return {name: pl.concat(tables[name]) for name in tables}, {
        name: pl.concat(plotted[name]) for name in plotted
    }


def _part(
    results: list[TaskResult[TaskFacts]], settings: RankingSettings, facts: RankingFacts, notes: list[str]
) -> RankingPart:
    tables, plotted = stacked(results)
    if len(results) > 1:
        more_tables, plotted["dendrogram"] = across_tasks(tables["leaderboard"], settings.place_ties)
        tables |= more_tables
    notes += [note for result in results for note in result.notes]
    warnings = tuple(dict.fromkeys(warning for result in results for warning in result.warnings))
    return Part("ranking", settings, facts, tables, plotted, tuple(dict.fromkeys(notes)), warnings=warnings)
