"""How the dropped files would be read, so that the user can confirm or correct it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import polars as pl

from evenhand.app.workspace import Workspace
from evenhand.core.errors import InputError
from evenhand.core.scores import Scores
from evenhand.core.words import counted, listed, name_key
from evenhand.files.columns import ROLE_NAMES, SYNONYMS, find_roles
from evenhand.files.grid import Grid
from evenhand.files.sources import expanded, placed_grids
from evenhand.files.tabular import TABLE_SUFFIXES
from evenhand.inputs.cases import read_cases
from evenhand.inputs.metric_book import MetricBook, NoDirection, NoMetric
from evenhand.inputs.platforms.documents import DOCUMENT_SUFFIXES
from evenhand.inputs.platforms.files import PlatformFiles
from evenhand.inputs.prediction_tables import PREDICTION_NAMES, prediction_roles
from evenhand.inputs.predictions import holds_predictions
from evenhand.inputs.score_layout import TableOptions
from evenhand.inputs.scores import read_scores
from evenhand.metrics.registry import known_metric

_PREDICTION_ROLES = ("team", "case", "prediction", "probability", "truth")
_PATIENT = ("patient", "patientid", "subject", "subjectid")
_PREVIEW_ROWS = 4
_MOST_UNKNOWN_METRICS = 50
_MOST_GROUPS = 20


@dataclass(frozen=True)
class Attribute:
    name: str
    is_number: bool
    values: int  # distinct ones

    @property
    def makes_groups(self) -> bool:
        few = self.is_number or self.values <= _MOST_GROUPS
        return self.values > 1 and few and name_key(self.name) not in _PATIENT


@dataclass
class Reading:
    """What the files hold, read with the user's corrections so far."""

    source: str = ""  # the first table, whose columns stand for all
    preview: pl.DataFrame = field(default_factory=pl.DataFrame)
    are_predictions: bool = False
    roles: dict[str, str] = field(default_factory=dict)  # role -> column, or "" for none
    columns: dict[str, str] = field(default_factory=dict)  # the roles that the user changed
    unused: list[str] = field(default_factory=list)  # columns whose role the user took away
    metrics: dict[str, str] = field(default_factory=dict)  # name -> its well-known direction, or ""
    needs_metric: bool = False  # nothing in the files says what their numbers measure
    attributes: list[Attribute] = field(default_factory=list)
    patient: str = ""  # the attribute that several cases of one patient seem to share
    summary: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problem: str = ""


def inspect(workspace: Workspace, form: Mapping[str, str]) -> Reading:
    reading, ids = Reading(), list[str]()
    try:
        if workspace.paths("scores"):
            _find_columns(workspace, form, reading)
        if workspace.paths("scores") and not reading.are_predictions:
            scores = _find_metrics(workspace, form.get("metric-name", "").strip(), reading)
            ids = [case for task in scores.tasks for case in task.cases]
            reading.summary, reading.notes = _summary(scores), list(map(workspace.shown, scores.notes))
        if workspace.paths("cases"):
            cases = read_cases(workspace.paths("cases"), ids=ids)
            reading.attributes = [
                Attribute(name, name in cases.numbers.columns, cases.text[name].drop_nulls().n_unique())
                for name in cases.attributes
            ]
            for attribute in reading.attributes:
                if name_key(attribute.name) in _PATIENT and attribute.values < cases.text.height:
                    reading.patient = attribute.name
    except InputError as error:
        reading.problem = workspace.shown(str(error))
    return reading


def _first_table(workspace: Workspace) -> Grid | None:
    """None for a platform's files, whose columns are fixed."""
    platforms = PlatformFiles(TableOptions(MetricBook(), {}, (), ()), [])
    with suppress(InputError):  # reading the scores explains it
        files = expanded(workspace.paths("scores"), (*TABLE_SUFFIXES, *DOCUMENT_SUFFIXES), [])
        tables = platforms.take_documents(files)[:1]
        for table, grid, _, _ in placed_grids(tables, {*ROLE_NAMES, *PREDICTION_NAMES}, []):
            return None if platforms.take_table(table, grid) else grid
    return None


def _find_columns(workspace: Workspace, form: Mapping[str, str], reading: Reading) -> None:
    grid = _first_table(workspace)
    reading.are_predictions = bool(workspace.paths("truth")) or holds_predictions(workspace.paths("scores"))
    if grid is None:
        return
    reading.source, reading.preview = workspace.shown(grid.source), grid.frame.head(_PREVIEW_ROWS)
    found = prediction_roles(grid, {}) if reading.are_predictions else find_roles(grid, {})
    for role in _PREDICTION_ROLES if reading.are_predictions else SYNONYMS:
        reading.roles[role] = form.get(f"role:{role}", found.get(role, ""))
    reading.columns = {role: name for role, name in reading.roles.items() if name and name != found.get(role)}
    reading.unused = [
        name
        for role, name in found.items()
        if reading.roles.get(role) == "" and name not in reading.roles.values()
    ]


def _find_metrics(workspace: Workspace, named: str, reading: Reading) -> Scores:
    """Read with a stand-in direction for each unknown metric. The user must give the real one."""
    unknown = [named] if named else []
    reading.needs_metric = bool(named)
    while True:
        try:
            scores = read_scores(
                workspace.paths("scores"),
                metrics={name: _direction(name) or "higher" for name in unknown},
                columns=reading.columns,
                ignore=reading.unused,
            )
            break
        except NoDirection as error:
            if error.metric in unknown or len(unknown) == _MOST_UNKNOWN_METRICS:
                raise
            unknown.append(error.metric)
        except NoMetric:
            reading.needs_metric = True
            raise
    names = {name_key(m.metric.name): m.metric.name for task in scores.tasks for m in task.measures}
    # A metric with no score at all is gone from the table, but still needs an answer.
    names = {name_key(name): name for name in unknown} | names
    reading.metrics = {name: _direction(name) for name in sorted(names.values())}
    return scores


def _direction(name: str) -> str:
    return metric.direction if (metric := known_metric(name)) else ""


def _summary(scores: Scores) -> list[str]:
    lines = []
    for task in scores.tasks:
        regions = sorted({region for region, _ in task.measures if region})
        lines.append(
            (f"Task {task.name}: " if task.name else "")
            + f"{counted(len(task.teams), 'team')} ({listed(task.teams)}) on "
            + f"{counted(len(task.cases), 'case')} ({listed(task.cases, most=2)})"
            + (f", in {counted(len(regions), 'region')} ({listed(regions)})." if regions else ".")
        )
    return lines
