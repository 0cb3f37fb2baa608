"""How the dropped files are read with the answers so far, by the same readers that the run will use."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import evenhand
from evenhand.app.answers import Answers
from evenhand.app.dropped import DroppedFiles
from evenhand.app.groups import OfferedAttribute, chosen_cluster, likely_patient, offered_attributes
from evenhand.app.options import operating_point, prediction_options, reading_options
from evenhand.app.questions import OfferedQuestions, offered_questions
from evenhand.app.tables import DroppedTable
from evenhand.auditing.read.cards import load_cards
from evenhand.core.cases import Cases
from evenhand.core.errors import InputError, check_choice
from evenhand.core.predictions import Predictions
from evenhand.core.reading import Ambiguous, Answer, ReadingLine, collecting_reading
from evenhand.core.scores import Scores, Task
from evenhand.core.words import counted, listed, name_key
from evenhand.inputs.choices import TableChoices
from evenhand.inputs.given import first_grids, given_cases, holds_predictions, read_given
from evenhand.inputs.metric_book import NoDirection, NoMetric
from evenhand.inputs.operating_points import OperatingPoints
from evenhand.inputs.scores import ReadOptions
from evenhand.metrics.loading import CodeRefused, named_by
from evenhand.metrics.pooled import PooledMetric
from evenhand.metrics.registry import computed_from, known_metric
from evenhand.protocols.protocol import find_protocol, shipped_names
from evenhand.validating.facts import can_validate

_MOST_UNKNOWN_METRICS = 50


@dataclass(eq=False)
class Preview:
    """It is filled in as far as the reading gets."""

    options: dict[str, Any] = field(default_factory=dict)  # as a study has them
    protocol: str = ""  # its name or file
    fixed: dict[str, Any] = field(default_factory=dict)  # the options that the protocol sets
    are_predictions: bool = False
    task: str = ""
    positive: str = ""
    teams_with_scores: list[str] = field(default_factory=list)  # which a threshold can cut
    rankable: dict[str, str] = field(default_factory=dict)  # for predictions, the metrics' labels by name
    can_validate: bool = False
    questions: OfferedQuestions = field(default_factory=OfferedQuestions)
    metrics: dict[str, str] = field(default_factory=dict)  # for scores, each one's known direction, or ""
    needs_metric: bool = False  # nothing in the files says what their numbers measure
    case_columns: list[str] = field(default_factory=list)
    attributes: list[OfferedAttribute] = field(default_factory=list)
    patient: str = ""
    cluster: str = ""
    summary: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    lines: list[ReadingLine] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    problem: str = ""
    question: list[Answer] = field(default_factory=list)  # the ways to settle `problem`


def inspect(files: DroppedFiles, tables: Sequence[DroppedTable], answers: Answers) -> Preview:
    preview = Preview()
    try:
        with (
            collecting_reading() as preview.lines,
            named_by(Path("This study"), files.folder, allow_code=False),
        ):
            files.check_complete()
            if files.paths("scores"):
                _read(files, tables, answers, preview)
            check_cards(files)
    except CodeRefused:
        preview.problem = (
            "A metric is named as Python code, which this page never runs. Use the command line."
        )
    except InputError as error:
        preview.question = list(error.answers) if isinstance(error, Ambiguous) else []
        # The message ends with a line for each answer, which the form offers instead.
        preview.problem = files.shown(str(error).rsplit("\n", len(preview.question))[0])
    return preview


def check_cards(files: DroppedFiles) -> None:
    _, faults, _ = load_cards(files.paths("card"))
    if faults:
        raise InputError("\n".join(faults.values()))


def _read(files: DroppedFiles, tables: Sequence[DroppedTable], answers: Answers, preview: Preview) -> None:
    preview.options = reading_options(answers, tables)
    _find_protocol(files, answers, preview)
    reading = _read_options(preview)
    truth_is_given = bool(files.paths("truth")) and reading.get("task") != "scores"
    grids = first_grids(files.paths("scores"), TableChoices.of(reading))
    preview.are_predictions = truth_is_given or holds_predictions(grids, reading)
    read = (_read_predictions if preview.are_predictions else _read_scores)(files, answers, preview)
    preview.summary, preview.notes = _summary(read), list(map(files.shown, read.notes))
    preview.doubts = [*read.doubts, *(read.warnings if isinstance(read, Predictions) else ())]
    if cases := given_cases(
        read, files.paths("scores"), files.paths("cases") or None, (), _read_options(preview)
    ):
        ids = sorted({case for task in read.tasks for case in task.cases})
        _offer_groups(cases.aligned(ids), files, answers, preview)


def _find_protocol(files: DroppedFiles, answers: Answers, preview: Preview) -> None:
    if own := files.arguments("protocol"):
        preview.protocol = own[0]
    elif answers["protocol"]:
        check_choice("protocol", answers["protocol"], shipped_names())
        preview.protocol = answers["protocol"]
    if preview.protocol:
        protocol = find_protocol(files.folder / own[0] if own else preview.protocol)
        preview.fixed = protocol.arguments(evenhand.rank, with_scoring=True)
        if clash := sorted(preview.fixed.keys() & preview.options.keys()):
            raise InputError(
                f"The protocol sets the {listed(clash)} itself. Put your own choices back to “as read”, "
                "or go without the protocol."
            )


def _read_options(preview: Preview, **more: Any) -> ReadOptions:
    options = preview.options | more | preview.fixed
    return cast(
        ReadOptions, {name: value for name, value in options.items() if name in ReadOptions.__annotations__}
    )


def _given(files: DroppedFiles, preview: Preview, **more: Any) -> Scores | Predictions:
    truths, options = files.paths("truth"), preview.options | preview.fixed
    tuning = files.folder / options["tuning"] if "tuning" in options else None
    given = read_given(
        files.paths("scores"),
        files.paths("cases") or None,
        truths[0] if truths else None,
        OperatingPoints.of(options.get("threshold", 0.5), options.get("at"), tuning),
        options.get("positive"),
        _read_options(preview, **more),
    )
    return given if isinstance(given, Scores) else given.predictions


def _read_predictions(files: DroppedFiles, answers: Answers, preview: Preview) -> Scores | Predictions:
    preview.options |= {
        name: value for name, value in prediction_options(answers).items() if name not in preview.fixed
    }
    read = _given(files, preview)
    if isinstance(read, Scores):
        return read
    first = read.tasks[0]
    preview.can_validate = all(map(can_validate, read.tasks))
    preview.questions = offered_questions(read.tasks)
    preview.task, preview.positive = first.kind, first.classes[1] if len(first.classes) == 2 else ""
    if "metrics" not in preview.fixed:
        usable = (metric for metric in computed_from(first.kind) if isinstance(metric, PooledMetric))
        preview.rankable = {
            metric.name: metric.label
            for metric in usable
            if metric.usual and (first.class_scores is not None or not metric.needs_scores)
        }
    if not preview.fixed.keys() & {"threshold", "at"}:
        teams = (
            team
            for task in read.tasks
            for team, gave in zip(task.teams, task.gave_scores, strict=True)
            if gave
        )
        preview.teams_with_scores = list(dict.fromkeys(teams))
    if preview.teams_with_scores and (point := operating_point(answers, preview.teams_with_scores)):
        tuning = files.arguments("tuning") if "at" in point else []
        preview.options |= point | ({"tuning": tuning[0]} if tuning else {})
        preview.lines.clear()
        return _given(files, preview)
    return read


def _read_scores(files: DroppedFiles, answers: Answers, preview: Preview) -> Scores | Predictions:
    """Read with a stand-in direction for each unknown metric. The user must give the real one."""
    preview.task = "scores"
    if "metrics" in preview.fixed | preview.options:
        return _given(files, preview)
    unknown = [answers["metric-name"]] if answers["metric-name"] else []
    preview.needs_metric = bool(unknown)
    while True:
        try:
            read = _given(files, preview, metrics={name: _direction(name) or "higher" for name in unknown})
            break
        except NoDirection as error:
            if error.metric in unknown or len(unknown) == _MOST_UNKNOWN_METRICS:
                raise
            unknown.append(error.metric)
        except NoMetric:
            preview.needs_metric, preview.task = True, ""
            raise
    if isinstance(read, Scores):
        # A metric with no score at all is gone from the table, but still needs an answer.
        names = [*unknown, *(measure.metric.name for task in read.tasks for measure in task.measures)]
        preview.metrics = {
            name: _direction(name) for name in sorted({name_key(name): name for name in names}.values())
        }
        preview.lines[:] = [line for line in preview.lines if not line.read_as.endswith(" is better")]
    return read


def _offer_groups(cases: Cases, files: DroppedFiles, answers: Answers, preview: Preview) -> None:
    preview.notes += map(files.shown, cases.notes)
    preview.case_columns, preview.patient = cases.attributes, likely_patient(cases)
    preview.cluster = preview.fixed.get("cluster") or chosen_cluster(cases, answers)
    preview.attributes = offered_attributes(cases, answers)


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
