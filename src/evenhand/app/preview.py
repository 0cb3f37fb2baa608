"""How the dropped files would be read, so that the user can confirm or correct it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

import polars as pl

from evenhand.app.answers import answered_options, given_answers
from evenhand.app.workspace import Workspace
from evenhand.core.cases import Cases
from evenhand.core.errors import InputError
from evenhand.core.predictions import Predictions
from evenhand.core.reading import (
    Ambiguous,
    Answer,
    ReadingLine,
    collecting_reading,
    condensed_lines,
    with_short_names,
)
from evenhand.core.scores import Scores, Task
from evenhand.core.words import counted, listed, name_key
from evenhand.files.columns import ROLE_NAMES, SYNONYMS, find_roles
from evenhand.files.grid import Grid
from evenhand.files.sources import expanded, placed_grids
from evenhand.files.tabular import TABLE_SUFFIXES
from evenhand.inputs.cases import read_cases
from evenhand.inputs.choices import TableChoices
from evenhand.inputs.given import first_grids, given_cases, holds_predictions, read_given
from evenhand.inputs.metric_book import MetricBook, NoDirection, NoMetric
from evenhand.inputs.platforms.documents import DOCUMENT_SUFFIXES
from evenhand.inputs.platforms.files import PlatformFiles
from evenhand.inputs.prediction_layout import PREDICTION_NAMES, prediction_roles
from evenhand.inputs.score_layout import TableOptions
from evenhand.inputs.scores import ReadOptions, read_scores
from evenhand.metrics.registry import known_metric

_PREDICTION_ROLES = ("team", "case", "prediction", "probability", "truth")
_PATIENT = ("patient", "patientid", "subject", "subjectid")
_PREVIEW_ROWS = 4
_THRESHOLD = 0.5  # the verbs' default, which the page does not change
_MOST_UNKNOWN_METRICS = 50
_MOST_GROUPS = 20


@dataclass(frozen=True)
class OfferedAttribute:
    name: str
    is_number: bool
    values: int  # distinct ones

    @property
    def makes_groups(self) -> bool:
        few = self.is_number or self.values <= _MOST_GROUPS
        return self.values > 1 and few and name_key(self.name) not in _PATIENT


@dataclass
class Preview:
    """What the files hold, read with the user's corrections so far."""

    source: str = ""  # the first table, whose columns stand for all
    top: pl.DataFrame = field(default_factory=pl.DataFrame)
    are_predictions: bool = False
    roles: dict[str, str] = field(default_factory=dict)  # role -> column, or "" for none
    answers: list[Answer] = field(default_factory=list)  # to earlier questions
    question: list[Answer] = field(default_factory=list)  # the ways to settle `problem`
    options: dict[str, Any] = field(
        default_factory=dict
    )  # the answers and the changed roles, as a study has them
    metrics: dict[str, str] = field(default_factory=dict)  # name -> its well-known direction, or ""
    needs_metric: bool = False  # nothing in the files says what their numbers measure
    attributes: list[OfferedAttribute] = field(default_factory=list)
    patient: str = ""  # the attribute that several cases of one patient seem to share
    summary: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    lines: list[ReadingLine] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    problem: str = ""

    @property
    def read_options(self) -> ReadOptions:
        return cast(ReadOptions, {name: value for name, value in self.options.items() if name != "positive"})


def inspect(workspace: Workspace, form: Mapping[str, str]) -> Preview:
    reading = Preview()
    try:
        reading.answers = given_answers(form)
        reading.options = answered_options(reading.answers)
        if positive := form.get("positive", "").strip():
            reading.options.setdefault("positive", positive)
        with collecting_reading() as lines:
            cases = _read(workspace, form, reading)
        reading.lines = sorted(condensed_lines(with_short_names(lines)), key=lambda line: not line.decisive)
        for name in cases.attributes if cases else ():
            assert cases
            values = cases.text[name].drop_nulls().n_unique()
            reading.attributes.append(OfferedAttribute(name, name in cases.numbers.columns, values))
            if name_key(name) in _PATIENT and values < cases.text.height:
                reading.patient = name
    except InputError as error:
        message = str(error)
        if isinstance(error, Ambiguous) and error.answers:
            reading.question = list(error.answers)
            message = message.rsplit("\n", len(error.answers))[0]  # the form offers them
        reading.problem = workspace.shown(message)
    return reading


def _read(workspace: Workspace, form: Mapping[str, str], reading: Preview) -> Cases | None:
    sources, cases = workspace.paths("scores"), workspace.paths("cases") or None
    if not sources:
        return read_cases(cases) if cases else None
    with collecting_reading():
        _find_columns(workspace, form, reading)
    read: Scores | Predictions
    if reading.are_predictions:
        truth = next(iter(workspace.paths("truth")), None)
        given = read_given(
            sources, cases, truth, _THRESHOLD, reading.options.get("positive"), reading.read_options
        )
        read = given if isinstance(given, Scores) else given.predictions
    else:
        read = _find_metrics(workspace, form.get("metric-name", "").strip(), reading)
    reading.summary, reading.notes = _summary(read), list(map(workspace.shown, read.notes))
    reading.doubts = [*read.doubts, *(read.warnings if isinstance(read, Predictions) else ())]
    return given_cases(read, sources, cases, (), reading.read_options)


def _first_table(workspace: Workspace, choices: TableChoices) -> Grid | None:
    """None for a platform's files, whose columns are fixed."""
    platforms = PlatformFiles(TableOptions(MetricBook()), [])
    with suppress(InputError):  # reading the scores explains it
        files = expanded(workspace.paths("scores"), (*TABLE_SUFFIXES, *DOCUMENT_SUFFIXES), [])
        tables = platforms.take_documents(files)[:1]
        for table, grid, _, _ in placed_grids(
            tables, {*ROLE_NAMES, *PREDICTION_NAMES}, [], choices.sheets, choices.ignore
        ):
            return None if platforms.take_table(table, grid) else grid
    return None


def _find_columns(workspace: Workspace, form: Mapping[str, str], reading: Preview) -> None:
    choices, answered = TableChoices.of(reading.read_options), reading.options.get("columns", {})
    grid = _first_table(workspace, choices)
    reading.are_predictions = bool(workspace.paths("truth") or form.get("role:truth")) or holds_predictions(
        first_grids(workspace.paths("scores"), choices), reading.read_options
    )
    if grid is None:
        return
    reading.source, reading.top = workspace.shown(grid.source), grid.frame.head(_PREVIEW_ROWS)
    grid = choices.undeclared(grid)
    found = prediction_roles(grid, TableChoices()) if reading.are_predictions else find_roles(grid, {})
    for role in _PREDICTION_ROLES if reading.are_predictions else SYNONYMS:
        chosen = form.get(f"role:{role}", found.get(role, ""))
        reading.roles[role] = answered.get(role) or (chosen if chosen in grid.columns else "")
    changed = {role: name for role, name in reading.roles.items() if name and name != found.get(role)}
    reading.options["columns"] = changed | answered
    reading.options["ignore"] = reading.options.get("ignore", []) + [
        name
        for role, name in found.items()
        if reading.roles.get(role) == "" and name not in (*reading.roles.values(), *answered.values())
    ]


def _find_metrics(workspace: Workspace, named: str, reading: Preview) -> Scores:
    """Read with a stand-in direction for each unknown metric. The user must give the real one."""
    unknown = [named] if named else []
    reading.needs_metric = bool(named)
    while True:
        try:
            options = reading.read_options
            options["metrics"] = {name: _direction(name) or "higher" for name in unknown}
            scores = read_scores(workspace.paths("scores"), **options)
            break
        except NoDirection as error:
            if error.metric in unknown or len(unknown) == _MOST_UNKNOWN_METRICS:
                raise
            unknown.append(error.metric)
        except NoMetric:
            reading.needs_metric = True
            if reading.roles:
                reading.roles["truth"] = ""  # they may be predictions after all
            raise
    names = {name_key(m.metric.name): m.metric.name for task in scores.tasks for m in task.measures}
    # A metric with no score at all is gone from the table, but still needs an answer.
    names = {name_key(name): name for name in unknown} | names
    reading.metrics = {name: _direction(name) for name in sorted(names.values())}
    return scores


def _direction(name: str) -> str:
    return metric.direction if (metric := known_metric(name)) else ""


def _summary(read: Scores | Predictions) -> list[str]:
    lines = []
    for task in read.tasks:
        regions = sorted({region for region, _ in task.measures if region}) if isinstance(task, Task) else []
        lines.append(
            (f"Task {task.name}: " if task.name else "")
            + f"{counted(len(task.teams), 'team')} ({listed(task.teams)}) on "
            + f"{counted(len(task.cases), 'case')} ({listed(task.cases, most=2)})"
            + (f", in {counted(len(regions), 'region')} ({listed(regions)})." if regions else ".")
        )
    return lines
