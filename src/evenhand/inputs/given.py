"""For verbs that take scores or predictions alike: tell which they were given, and read it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any, NamedTuple, cast

import polars as pl

from evenhand.core.cases import Cases, merge_cases
from evenhand.core.errors import InputError, check_choice
from evenhand.core.options import option
from evenhand.core.predictions import Predictions
from evenhand.core.reading import collecting_reading
from evenhand.core.scores import Scores
from evenhand.core.words import name_key, quoted
from evenhand.files.columns import SYNONYMS
from evenhand.files.disk import read_bytes
from evenhand.files.grid import Grid
from evenhand.files.sources import among, each_source
from evenhand.files.tabular import TableLike, peek, read_grid, sheets_to_read, table_stem
from evenhand.inputs.cases import gathered_cases, read_cases
from evenhand.inputs.choices import TableChoices, TableReading, as_names
from evenhand.inputs.evidence import EVIDENCE_COLUMNS, evidence_table, holds_evidence, pooled_file
from evenhand.inputs.given_evidence import is_pooled, read_evidence
from evenhand.inputs.label_columns import has_paired_columns
from evenhand.inputs.metric_book import MetricBook
from evenhand.inputs.operating_points import OperatingPoints, ThresholdLike
from evenhand.inputs.prediction_layout import (
    PREDICTION_NAMES,
    PREDICTION_SYNONYMS,
    class_columns,
    prediction_roles,
)
from evenhand.inputs.predictions import PREDICTION_TASKS, implied_task, read_predictions
from evenhand.inputs.scores import ReadOptions, ScoresLike, read_scores
from evenhand.inputs.stored_doubts import doubts_beside
from evenhand.inputs.truth import names_the_truth
from evenhand.metrics.choosing import Request, requested, with_functions
from evenhand.metrics.formulas import is_formula

_FOR_PREDICTIONS = ("predicts", "ignore_labels", "multilabel", "strict_top")
_NOT_PREDICTIONS = "these are no such predictions. Leave it out"


@dataclass(frozen=True, eq=False)
class Scored:
    """What the result of `score` stands for, as another verb's `scores`."""

    table: pl.DataFrame
    requests: Sequence[Request]
    predictions: Predictions | None  # where it scored tables
    evidence: pl.DataFrame | None  # where it scored masks by a pooled metric
    doubts: tuple[str, ...] = ()
    detections: pl.DataFrame | None = None  # where it scored lesions


class GivenPredictions(NamedTuple):
    predictions: Predictions
    metrics: list[Request]  # what to compute; none means the usual ones


def read_given(
    sources: ScoresLike | Scored,
    cases: TableLike | Sequence[TableLike] | None,
    truth: TableLike | None,
    threshold: ThresholdLike | OperatingPoints,
    positive: str | None,
    reading: ReadOptions,
) -> Scores | GivenPredictions:
    """The truth of predictions is in `truth`, else beside them, else in `cases`."""
    choices, task, points = TableChoices.of(reading), reading.get("task"), OperatingPoints.of(threshold)
    if task:
        check_choice("task", task, ("scores", *PREDICTION_TASKS))
    if isinstance(sources, Scored):
        if (
            truth is not None
            or positive is not None
            or points.default != 0.5
            or not points.is_shared
            or any(map(reading.get, _FOR_PREDICTIONS))
        ):
            raise InputError(
                "These predictions are scored already. Give the truth, threshold and positive class to `score`."
            )
        return _scored(sources, reading)
    given = each_source(sources)
    if any(isinstance(source, Scored) for source in given):
        points.refuse(_NOT_PREDICTIONS)
        return given_scores(sources, reading)
    given = _pooled_instead(given, reading)
    grids = first_grids(given, choices)
    if grids and holds_evidence(grids[0]):
        points.refuse(_NOT_PREDICTIONS)
        tables = [read_grid(source, EVIDENCE_COLUMNS) for source in given]
        return _evidence(
            pl.concat(map(evidence_table, tables)), tables[0].source, _requests(reading), reading
        )
    if task == "scores" or not (truth is not None or holds_predictions(grids, reading)):
        points.refuse(_NOT_PREDICTIONS)
        return given_scores(sources, reading)
    if (
        truth is None
        and cases is not None
        and not any(names_the_truth(prediction_roles(grid, choices), choices) for grid in grids)
    ):
        truth = next(iter(each_source(cases)), None)
    _refuse(reading, "penalties", "regions")
    requests = _requests(reading)
    shared = cast(
        TableReading, {key: value for key, value in reading.items() if key in TableReading.__annotations__}
    )
    return GivenPredictions(
        read_predictions(sources, truth, points, positive, task, requests, **shared), requests
    )


def read_pilot(
    sources: ScoresLike | Scored,
    cases: TableLike | Sequence[TableLike] | None,
    truth: TableLike | None,
    points: OperatingPoints,
    positive: str | None,
    reading: ReadOptions,
) -> Scores | GivenPredictions:
    """Scores for each case, or a classifier's predictions."""
    files = [source for source in each_source(sources) if not isinstance(source, Scored)]
    if not any(map(holds_evidence, first_grids(files, TableChoices.of(reading)))):
        given = read_given(sources, cases, truth, points, positive, reading)
        if isinstance(given, Scores):
            return given
        built_in = not any(request.function for request in given.metrics)
        if built_in and all(task.classes for task in given.predictions.tasks):
            return given
        if isinstance(sources, Scored):
            return given_scores(sources, reading)
    raise InputError(
        "But for a classifier's built-in metrics, planning needs a score for each case.\n"
        "Give one, such as each case's Dice or absolute error."
    )


def first_grids(sources: Sequence[Any], choices: TableChoices) -> list[Grid]:
    """The top of the first file's tables."""
    expected = {*PREDICTION_NAMES, *choices.columns.values()}
    grids = peek(sources[0], expected) if sources else []
    with collecting_reading():
        return sheets_to_read(grids, expected, [], choices.sheets, choices.ignore)


def holds_predictions(grids: Sequence[Grid], reading: ReadOptions) -> bool:
    """Whether the user says so, or some table has a column of predictions or the truth, and none a metric's."""
    choices = TableChoices.of(reading)
    if task := reading.get("task"):
        return task != "scores"
    if choices.columns.keys() & {"truth", "prediction", "probability", "time", "event"} or any(
        map(reading.get, _FOR_PREDICTIONS)
    ):
        return True
    book, requests, verdicts = MetricBook(), requested(reading.get("metrics")), []
    for grid in map(choices.undeclared, grids):
        if has_paired_columns(grid):
            return True
        roles = prediction_roles(grid, TableChoices())
        if grid.find(SYNONYMS["metric"]):
            return False
        plain_truth = "truth" in roles and not grid.find(["label", "class", "reference", "target"])
        named = "prediction" in roles or "probability" in roles or bool(class_columns(grid))
        if not (named and plain_truth) and any(map(book.split, set(grid.columns) - set(roles.values()))):
            return False
        # A "label" is a region only where something names a metric.
        place = (*PurePath(grid.file).parent.parts[-1:], table_stem(PurePath(grid.file).name), grid.sheet)
        no_metric = not any(map(book.split, place)) and (not requests or implied_task(requests) is not None)
        one_row_each = "case" in roles and grid.frame[roles["case"]].is_unique().all() and "team" not in roles
        has_truth = "truth" in roles or {"time", "event"} <= roles.keys()
        verdicts.append(named or plain_truth or (has_truth and no_metric and (one_row_each or not requests)))
    return any(verdicts)


def with_attributes(
    reading: ReadOptions, named: Iterable[str | None], sources: Any, cases: Any
) -> ReadOptions:
    """A column that is named to group or cluster by is no team, where no other table could hold it."""
    if cases is not None and not all(among(table, sources) for table in each_source(cases)):
        return reading
    choices = TableChoices.of(reading)
    names = [name for name in named if name and not choices.role(name)]
    grids = (
        first_grids([one for one in each_source(sources) if not isinstance(one, Scored)], choices)
        if names
        else []
    )
    roles = {
        column: "attribute"
        for grid in grids
        for name in names
        if (column := grid.find([name, name.rpartition(":")[0] or name]))
        and name_key(column) not in map(name_key, (*choices.columns.values(), *PREDICTION_SYNONYMS["truth"]))
        and column != grid.find(SYNONYMS["case"])
    }
    return cast(ReadOptions, {**reading, "roles": roles | dict(choices.roles)}) if roles else reading


def with_team(reading: ReadOptions, team: str | None, sources: Any) -> ReadOptions:
    """A column that is named as a team is one, even if it holds a reader's labels beside models' scores."""
    choices = TableChoices.of(reading)
    if not team or choices.role(team):
        return reading
    grids = first_grids([one for one in each_source(sources) if not isinstance(one, Scored)], choices)
    found = any(team in grid.columns for grid in grids)
    return reading | {"roles": {**choices.roles, team: "team"}} if found else reading


def given_cases(
    read: Scores | Predictions,
    sources: Any,
    cases: TableLike | Sequence[TableLike] | None,
    named: Iterable[str | None],
    reading: ReadOptions,
) -> Cases | None:
    """The tables of `cases`, with any `named` column that only the scores' tables have; or else all of those."""
    ids = [case for task in read.tasks for case in task.cases]
    names = [part for name in named if name for part in (name, name.rpartition(":")[0]) if part]
    given = [] if cases is None else each_source(cases)
    apart = [table for table in given if not (read.case_columns and among(table, sources))]
    tables = [read_cases(apart, ids=ids, choices=TableChoices.of(reading))] if apart else []
    known = {name_key(name) for table in tables for name in table.text.columns}
    names = [name for name in names if name_key(name) not in known]
    if beside := gathered_cases(read.case_columns, ids, names, only_named=len(apart) == len(given) > 0):
        tables.append(beside)
    return merge_cases(tables) if tables else None


def given_scores(sources: ScoresLike | Scored, reading: ReadOptions) -> Scores:
    """A result of `score` gives its table, and its users' metrics keep their definitions."""
    given = each_source(sources)
    requests = [request for source in given if isinstance(source, Scored) for request in source.requests]
    if not any(isinstance(source, Scored) for source in given):
        scores = read_scores(cast(ScoresLike, sources), **reading)
        teams = {team for task in scores.tasks for team in task.teams}
        stored = [doubt for source in given for doubt in doubts_beside(source, teams)]
        return replace(scores, doubts=tuple(dict.fromkeys([*stored, *scores.doubts])))
    scores = read_scores(
        [source.table if isinstance(source, Scored) else source for source in given], **reading
    )
    doubts = [doubt for source in given if isinstance(source, Scored) for doubt in source.doubts]
    scores = replace(scores, doubts=tuple(dict.fromkeys([*doubts, *scores.doubts])))
    users = {request.name: request.function for request in requests if request.function}
    pooled = [
        r.name for r in requests if (r.function and r.function.pooled) or is_pooled(r, by_case_too=False)
    ]
    if pooled and not reading.get("only"):
        note = f"Left out {quoted(pooled)}: a pooled metric has no score for a case. To rank by it, name it in `only`."
        scores = replace(scores, notes=(*scores.notes, note))
    return scores.with_metrics(
        lambda metric: (
            replace(user, penalty=metric.penalty)
            if (user := users.get(metric.name)) and user.direction == metric.direction
            else metric
        )
    )


def _scored(scored: Scored, reading: ReadOptions) -> Scores | GivenPredictions:
    requests = _requests(reading, scored.requests)
    if scored.predictions:
        _refuse(reading, "penalties", "regions")
        return GivenPredictions(scored.predictions, requests)
    named = reading.get("metrics") or reading.get("only")
    pooled = requests and all(is_pooled(request, by_case_too=bool(named)) for request in requests)
    if scored.evidence is not None and pooled:
        read = _evidence(scored.evidence, "pooled.csv", requests, reading)
        return read._replace(predictions=replace(read.predictions, doubts=scored.doubts))
    return given_scores(scored, reading)


def _evidence(
    table: pl.DataFrame, source: str, requests: list[Request], reading: ReadOptions
) -> GivenPredictions:
    _refuse(reading, "penalties")
    return GivenPredictions(*read_evidence(table, source, requests, reading))


def _pooled_instead(given: list[Any], reading: ReadOptions) -> list[Any]:
    """Folders that `score` wrote stand for their pooled.csv, if pooled metrics are named or are all they have."""
    files = [file for source in given if (file := pooled_file(source))]
    if len(files) < len(given):
        return given
    requests = _requests(reading)
    no_scores = all(
        len(read_bytes(file.with_name("scores.csv")).splitlines()) < 2 for file in files[:1] if not requests
    )
    return files if no_scores and all(map(is_pooled, requests)) else given


def _requests(reading: ReadOptions, earlier: Sequence[Request] = ()) -> list[Request]:
    """`only` picks among the metrics that were named, here or `earlier`, and the built-in ones."""
    named = requested(reading.get("metrics"))
    functions = {name_key(request.name): request for request in (*earlier, *named) if request.function}
    chosen = [Request(name) for name in as_names(reading.get("only"))] or named or earlier
    requests = [
        request if is_formula(request.name) else functions.get(name_key(request.name), request)
        for request in chosen
    ]
    return with_functions(requests, list(functions.values()))


def _refuse(reading: ReadOptions, *names: str) -> None:
    for name in names:
        if reading.get(name):
            raise InputError(
                f"These are predictions, not scores, so {option(name)} does not apply. Leave it out."
            )
