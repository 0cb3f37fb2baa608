"""For verbs that take scores or predictions alike: tell which they were given, and read it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import polars as pl

from evenhand.core.errors import InputError, check_choice
from evenhand.core.options import option
from evenhand.core.predictions import Predictions
from evenhand.core.scores import Scores
from evenhand.core.words import name_key, quoted
from evenhand.files.grid import Grid
from evenhand.files.tabular import TableLike, peek, read_grid
from evenhand.inputs.evidence import EVIDENCE_COLUMNS, evidence_table, evidence_tasks, holds_evidence
from evenhand.inputs.prediction_tables import PREDICTION_NAMES, prediction_roles
from evenhand.inputs.predictions import holds_predictions, read_predictions
from evenhand.inputs.scores import ReadOptions, ScoresLike, as_names, check_options, read_scores
from evenhand.metrics.choosing import Request, requested


@dataclass(frozen=True, eq=False)
class Scored:
    """What the result of `score` stands for, as another verb's `scores`."""

    table: pl.DataFrame
    requests: Sequence[Request]
    predictions: Predictions | None  # where it scored tables
    evidence: pl.DataFrame | None  # where it scored masks by a pooled metric
    doubts: tuple[str, ...] = ()


class GivenPredictions(NamedTuple):
    predictions: Predictions
    metrics: list[Request]  # what to compute; none means the usual ones


def read_given(
    sources: ScoresLike | Scored,
    cases: TableLike | Sequence[TableLike] | None,
    truth: TableLike | None,
    threshold: float,
    positive: str | None,
    reading: ReadOptions,
) -> Scores | GivenPredictions:
    """The truth of predictions is in `truth`, else beside them, else in `cases`."""
    check_options(reading)
    if isinstance(sources, Scored):
        if truth is not None or positive is not None or threshold != 0.5:
            raise InputError(
                "These predictions are scored already. Give the truth, threshold and positive class to `score`."
            )
        return _scored(sources, reading)
    given, columns = _listed(sources), reading.get("columns") or {}
    if any(isinstance(source, Scored) for source in given):
        return given_scores(sources, reading)
    grid = peek(given[0] if given else sources, {*PREDICTION_NAMES, *columns.values()})
    if holds_evidence(grid):
        tables = [read_grid(source, EVIDENCE_COLUMNS) for source in given]
        return _evidence(
            pl.concat(map(evidence_table, tables)), tables[0].source, _requests(reading), reading
        )
    names_predictions = truth is not None or {"truth", "prediction", "probability"} & set(columns)
    if not (names_predictions or holds_predictions(sources)):
        return given_scores(sources, reading)
    if not isinstance(threshold, int | float) or not math.isfinite(threshold):
        raise InputError(f"{option('threshold')} is {threshold!r}. Give a number, such as 0.5.")
    if truth is None and cases is not None and not (grid and _holds_truth(grid, columns)):
        truth = next(iter(_listed(cases)), None)
    _refuse(reading, "penalties", "regions")
    return GivenPredictions(
        read_predictions(sources, truth, threshold, positive, columns), _requests(reading)
    )


def read_pilot(sources: ScoresLike | Scored, reading: ReadOptions) -> Scores:
    """For a verb that needs a score for each case."""
    tables = [source for source in _listed(sources) if not isinstance(source, Scored)]
    if tables and (holds_predictions(tables) or holds_evidence(peek(tables[0], EVIDENCE_COLUMNS))):
        raise InputError(
            "These are predictions, and planning needs a score for each case.\n"
            'Give one, such as a metric "correct" that is 1 for a right answer and 0 for a wrong one.'
        )
    return given_scores(sources, reading)


def _listed(sources: Any) -> Sequence[Any]:
    return sources if isinstance(sources, list | tuple) else [sources]


def given_scores(sources: ScoresLike | Scored, reading: ReadOptions) -> Scores:
    """A result of `score` gives its table, and its users' metrics keep their definitions."""
    given = _listed(sources)
    requests = [request for source in given if isinstance(source, Scored) for request in source.requests]
    if not any(isinstance(source, Scored) for source in given):
        return read_scores(cast(ScoresLike, sources), **reading)
    scores = read_scores(
        [source.table if isinstance(source, Scored) else source for source in given], **reading
    )
    doubts = [doubt for source in given if isinstance(source, Scored) for doubt in source.doubts]
    scores = replace(scores, doubts=tuple(dict.fromkeys([*doubts, *scores.doubts])))
    users = {request.name: request.function for request in requests if request.function}
    pooled = [name for name, user in users.items() if user.pooled or user.evidence]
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
    pooled = [request for request in requests if request.function and request.function.evidence]
    if scored.evidence is not None and pooled and pooled == requests:
        read = _evidence(scored.evidence, "pooled.csv", pooled, reading)
        return read._replace(predictions=replace(read.predictions, doubts=scored.doubts))
    return given_scores(scored, reading)


def _evidence(
    table: pl.DataFrame, source: str, requests: list[Request], reading: ReadOptions
) -> GivenPredictions:
    _refuse(reading, "penalties")
    names = table["metric"].unique(maintain_order=True).to_list()
    if not requests or not all(request.function for request in requests):
        raise InputError(
            f"{source} holds the evidence of {quoted(names)}, which only its function can pool. "
            f"Name that, as in {option('metrics', [f'my.py:{names[0]}'])}."
        )
    for request in requests:
        check_choice(f"metric of {source}", request.name, names)
    regions = as_names(reading.get("regions"))
    for region in regions:
        check_choice("region", region, table["region"].unique(maintain_order=True))
    kept = (
        pl.col("region").is_in(regions)
        if regions
        else ~pl.col("region").is_in(as_names(reading.get("ignore")))
    )
    return GivenPredictions(Predictions(tuple(evidence_tasks(table.filter(kept), source))), requests)


def _requests(reading: ReadOptions, earlier: Sequence[Request] = ()) -> list[Request]:
    """`only` picks among the metrics that were named, here or `earlier`, and the built-in ones."""
    named = requested(reading.get("metrics"))
    functions = {name_key(request.name): request for request in (*earlier, *named) if request.function}
    chosen = [Request(name) for name in as_names(reading.get("only"))] or named or earlier
    return [functions.get(name_key(request.name), request) for request in chosen]


def _refuse(reading: ReadOptions, *names: str) -> None:
    for name in names:
        if reading.get(name):
            raise InputError(
                f"These are predictions, not scores, so {option(name)} does not apply. Leave it out."
            )


def _holds_truth(grid: Grid, columns: Mapping[str, str]) -> bool:
    if "truth" in columns:
        return grid.find([columns["truth"]]) is not None
    return bool({"truth", "event"} & prediction_roles(grid, columns).keys())
