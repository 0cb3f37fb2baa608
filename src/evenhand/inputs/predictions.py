"""Per-case predictions and the truth to `Predictions`."""

from collections.abc import Sequence
from typing import Unpack, cast

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats
from evenhand.core.errors import InputError, check_choice
from evenhand.core.ids import loose_ids, matching_ids
from evenhand.core.options import option
from evenhand.core.predictions import Kind, LeftOut, Predictions, PredictionTask, ThresholdRule
from evenhand.core.reading import Answer, ambiguous, record_reading
from evenhand.core.words import counted, name_key, quoted
from evenhand.files.sources import among, condensed, labelled_grids
from evenhand.files.tabular import TableLike, read_grids, sheets_to_read
from evenhand.inputs.cases import case_columns
from evenhand.inputs.choices import TableChoices, TableReading, as_names, record_roles
from evenhand.inputs.label_columns import with_label_columns
from evenhand.inputs.labels import class_names, lenient_numbers
from evenhand.inputs.operating_points import OperatingPoints, ThresholdLike
from evenhand.inputs.plausibility import above_chance, judge_predictions
from evenhand.inputs.prediction_layout import KEY_ROLES, PREDICTION_NAMES, PredictionTable, prediction_table
from evenhand.inputs.prediction_tables import AnswerReader
from evenhand.inputs.prediction_tasks import prediction_task, row_place
from evenhand.inputs.scores import ScoresLike
from evenhand.inputs.spellings import report_spellings, usual_spellings
from evenhand.inputs.survival import as_risks
from evenhand.inputs.team_columns import CLEAR
from evenhand.inputs.truth import (
    TruthChoices,
    check_ignored_labels,
    one_truth_each,
    possible_times,
    survival_or_class,
    truth_answer,
    truth_frame,
    truth_holders,
    two_valued_columns,
    which_truth,
)
from evenhand.metrics.choosing import Request
from evenhand.metrics.registry import find_metric

PREDICTION_TASKS = ("classification", "regression", "survival")


def read_predictions(
    sources: ScoresLike,
    truth: TableLike | None = None,
    threshold: ThresholdLike | OperatingPoints = 0.5,
    positive: str | None = None,
    task: str | None = None,
    requests: Sequence[Request] = (),
    *,
    for_tuning: bool = False,
    **reading: Unpack[TableReading],
) -> Predictions:
    """Read one table or one for each team. The truth is beside the predictions, on a sheet, or in `truth`."""
    if task:
        check_choice("kind of task", task, PREDICTION_TASKS)
    choices, notes, points = TableChoices.of(reading), list[str](), OperatingPoints.of(threshold)
    wanted = TruthChoices(
        task, task or implied_task(requests), positive, as_names(reading.get("ignore_labels"))
    )
    apart = truth is not None and not among(truth, sources)
    tables = _tables(sources, choices, notes)
    truth_tables = _truth_tables(truth, choices, notes) if truth is not None and apart else []
    headings = [name for table in (*truth_tables, *tables) for name in table.grid.columns]
    truth_tables, tables, multilabel = with_label_columns(
        truth_tables, tables, choices, multilabel=bool(reading.get("multilabel"))
    )
    every = [*truth_tables, *tables]
    holders = truth_holders(truth_tables or tables, choices)
    if not holders and any(table.grid.sheet for table in truth_tables or tables) and len(truth_tables) != 1:
        raise which_truth(truth_tables or tables, choices)
    holders = holders or truth_tables or tables
    truths = [truth_frame(table, choices, wanted, apart=apart) for table in holders]
    frame = _one_spelling(pl.concat([frame for frame, _ in truths], how="diagonal"), "task", notes)
    if not for_tuning:  # a tuning set need not hold all that the test set leaves out
        check_ignored_labels(frame, wanted)
    known = one_truth_each(frame, wanted, notes)

    two_classes = "event" not in known.columns and (known["truth"].n_unique() == 2 or positive is not None)
    wants_shares = task in (None, "classification") and two_classes and points.suits_shares
    elsewhere = truths[0][1] if apart or len(holders) < len(tables) else None
    reader = AnswerReader(known, elsewhere, choices, positive, notes, wants_shares=wants_shares)
    answering = [table for table in tables if choices.role(table.grid.sheet) != "attribute"]
    given = pl.concat(reader.frames(answering or tables), how="diagonal")
    teams = given["team"].unique().to_list()
    optional = choices.roles if for_tuning else ()  # such as a reader, or an attribute
    choices.check_found([*teams, *headings, *optional, *(table.grid.sheet for table in every)])
    given = _one_spelling(_without_ignored(given, teams, choices), "team", notes)
    left_out = _left_out(frame, known, given)
    given, known = _by_usage(*_with_one_set_of_tasks(given, known, frame, notes), notes)

    tasks, doubts, warnings = [], [], reader.warnings
    for (name,), truths_of_task in sorted(known.partition_by("task", as_dict=True).items()):
        if (answers := given.filter(pl.col("task") == name)).height:
            read = prediction_task(
                name,
                truths_of_task.sort("case"),
                answers,
                points,
                wanted,
                notes,
                strict_top=bool(reading.get("strict_top")),
                is_label=multilabel,
            )
            if read.kind == "survival":
                read = as_risks(
                    read, cast(str, answers["source"].min()), reader.headings, reading.get("predicts")
                )
            elif len(read.classes) == 2 and not (
                wanted.implied_task or "truth" in choices.columns or "probability" in given.columns
            ):
                _check_for_times(read, holders[0], truths[0][1], choices)
            if len(read.classes) == 2 and "truth" not in choices.columns and holders[0].free:
                _check_for_another_truth(read, holders[0], truths[0][1], choices)
            tasks.append(read)
    tuning = (
        ()
        if points.tuning is None
        else _tuning_tasks(points.tuning, truth if apart else None, positive, reading)
    )
    tasks = points.applied(tasks, tuning, notes)
    for read in tasks:
        more_doubts, more_warnings = judge_predictions(read, choices)
        doubts += more_doubts
        warnings += more_warnings
    if reading.get("predicts") and not any(read.kind == "survival" for read in tasks):
        raise InputError(
            f"{option('predicts')} is for survival, and this truth has no time and event. Leave it out."
        )
    attributes = []
    for table in every:
        keys = {role: column for role, column in table.roles.items() if role in KEY_ROLES}
        record_roles(table.grid, keys, choices)
        role = "truth" if table in truth_tables else "prediction"
        attributes += case_columns(
            table.grid,
            keys["case"],
            {*keys.values(), *table.used},
            choices,
            role,
            reader.attributes.get(table, {}),
            [column for holder, (_, column) in zip(holders, truths, strict=True) if holder is table],
        )
    return Predictions(
        tuple(tasks),
        condensed(notes),
        tuple(doubts),
        tuple(warnings),
        tuple(attributes),
        points.default,
        multilabel,
        not points.is_shared,
        left_out,
    )


def _tuning_tasks(
    tuning: TableLike, truth: TableLike | None, positive: str | None, reading: TableReading
) -> tuple[PredictionTask, ...]:
    """Its truth is beside it, or else in the test set's table of the truth."""
    points = OperatingPoints(rule=ThresholdRule(""))  # any rule lets the teams' scales differ
    try:
        return read_predictions(
            tuning, None, points, positive, "classification", for_tuning=True, **reading
        ).tasks
    except InputError:
        if truth is None:
            raise
        return read_predictions(
            tuning, truth, points, positive, "classification", for_tuning=True, **reading
        ).tasks


def _left_out(listed: pl.DataFrame, known: pl.DataFrame, given: pl.DataFrame) -> tuple[LeftOut, ...]:
    """The cases that the truth lists without a value that counts, and those that only predictions list."""
    ignored = pl.col("ignored").is_not_null() if "ignored" in listed.columns else pl.lit(False)
    reason = pl.when(ignored).then(pl.lit("a label that was left out")).otherwise(pl.lit("no truth"))
    blank = listed.filter(pl.col("truth").is_null()).select("task", "case", reason)
    rows = blank.join(known, on=["task", "case"], how="anti").unique(["task", "case"]).rows()
    extra = given["case"].filter(~given["case"].is_in(listed["case"].implode())).unique()
    unmatched = set(extra) - (matching_ids(extra, listed["case"].unique()).keys() if len(extra) else set())
    return tuple(LeftOut(*row) for row in sorted([*rows, *(("", case, "no truth") for case in unmatched)]))


def implied_task(requests: Sequence[Request]) -> Kind | None:
    """The only task that all the built-in metrics among these are for."""
    names = [request.name for request in requests if not request.function]
    fitting = [kind for kind in PREDICTION_TASKS if all(find_metric(name, kind) for name in names)]
    return cast(Kind, fitting[0]) if len(fitting) == 1 else None


def _tables(sources: ScoresLike, choices: TableChoices, notes: list[str]) -> list[PredictionTable]:
    expected = {*PREDICTION_NAMES, *choices.columns.values()}
    grids = list(labelled_grids(sources, expected, notes, choices.sheets, choices.ignore))
    one_file_name = len({path[-1:] for _, path, _ in grids}) == 1
    tables = []
    for grid, path, alone in grids:
        tables.append(prediction_table(grid, choices, notes))
        tables[-1].team = None if alone or not path else path[0] if one_file_name else "/".join(path)
    return tables


def _truth_tables(truth: TableLike, choices: TableChoices, notes: list[str]) -> list[PredictionTable]:
    expected = {*PREDICTION_NAMES, *choices.columns.values()}
    grids = sheets_to_read(read_grids(truth, expected), expected, notes, choices.sheets, choices.ignore)
    tables = [prediction_table(grid, choices, notes) for grid in grids]
    holders = [table.grid.sheet for table in truth_holders(tables, choices)]
    if len(holders) > 1 and not choices.sheets:
        answers = (Answer(f'the sheet "{sheet}"', "sheets", [sheet]) for sheet in holders)
        raise ambiguous(str(truth), "which sheet holds the truth?", *answers)
    return tables


def _without_ignored(given: pl.DataFrame, teams: Sequence[str], choices: TableChoices) -> pl.DataFrame:
    if not (ignored := [team for team in teams if name_key(team) in choices.ignore]):
        return given
    if len(ignored) == len(teams):
        raise InputError(f"No team is left to analyse. Check {option('ignore')}.")
    for team in sorted(ignored):
        record_reading(given["source"].min(), f'team "{team}"', "not used", "you said so")
    return given.filter(~pl.col("team").is_in(ignored))


def _one_spelling(frame: pl.DataFrame, role: str, notes: list[str]) -> pl.DataFrame:
    respelt = usual_spellings(frame[role].unique().sort(), lambda: dict(frame[role].value_counts().rows()))
    for name, usual in list(respelt.items()):
        # Two teams that answer the same cases are two, however alike their names.
        both = frame.filter(pl.col(role).is_in([name, usual])).unique(["task", "case", role])
        if role == "team" and both.select("task", "case").is_duplicated().sum() > both.height / 2:
            del respelt[name]
    if not respelt:
        return frame
    report_spellings(str(frame["source"].min()), role, respelt, notes)
    return frame.with_columns(pl.col(role).replace(respelt))


def _with_one_set_of_tasks(
    given: pl.DataFrame, known: pl.DataFrame, listed: pl.DataFrame, notes: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`listed` also has the cases that were left without a truth."""
    tasks = known["task"].unique().to_list()
    if tasks == [""]:
        given = _one_spelling(given, "task", notes)
        known = known.drop("task").join(given.select("task").unique(), how="cross")
    else:
        names = pl.concat([known["task"], given["task"]]).unique().sort()
        respelt = usual_spellings(names, lambda: {name: name in tasks for name in names})
        report_spellings(str(given["source"].min()), "task", respelt, notes)
        given = given.with_columns(pl.col("task").replace(respelt))
    if "ignored" in listed.columns:
        ignored = listed.filter(pl.col("ignored").is_not_null())["case"]
        given = given.filter(
            ~pl.col("case").is_in(ignored.filter(~ignored.is_in(known["case"].implode())).implode())
        )
    return _matched(given, known, notes), known


def _by_usage(
    given: pl.DataFrame, known: pl.DataFrame, notes: list[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    if "usage" not in known.columns or known["usage"].n_unique() == 1:
        return given, known
    notes.append(f'Split the cases by "Usage" into {quoted(known["usage"].drop_nulls().unique().sort())}.')
    part = (pl.col("task") + " " + pl.col("usage").fill_null("Other")).str.strip_chars().alias("task")
    # A team that left out one part has still entered it.
    entered = given.select("task", "team").unique().join(known.select("task", "case", "usage"), on="task")
    given = entered.join(given, on=["task", "team", "case"], how="left").with_columns(part)
    return given, known.with_columns(part).filter(pl.col("usage").ne_missing("Ignored"))


def _check_for_times(task: PredictionTask, table: PredictionTable, truth: str, choices: TableChoices) -> None:
    """Whatever its heading, a column is like a time if the positive cases with less of it get higher risks."""
    if task.class_scores is None or len(names := possible_times(table, choices)) != 1:
        return
    positive = task.truth == 1
    values = _by_case(pl.Series(lenient_numbers(table.grid, names[0])), table, task)[positive]
    z = [above_chance(values, None, own[positive, 1]) for own in task.class_scores]
    # Times seldom tie, unlike a setting of the scanner.
    if np.median(z) < -CLEAR and 2 * len(np.unique(values)) > len(values):
        raise survival_or_class(table.grid, names[0], truth, truth)


def _check_for_another_truth(
    task: PredictionTask, table: PredictionTable, truth: str, choices: TableChoices
) -> None:
    """The heading may have misled, if the teams predict another column and not this one."""
    given = task.predicted if task.class_scores is None else task.class_scores[:, :, 1]
    if any(abs(above_chance(task.truth, None, own)) > CLEAR for own in given):
        return
    for name in two_valued_columns(table, choices):
        values = _by_case(class_names(table.grid, name).rank("dense"), table, task)
        if np.median([abs(above_chance(values, None, own)) for own in given]) > CLEAR:
            question = f'which column holds the truth? The predictions follow "{name}", and not "{truth}".'
            raise ambiguous(table.grid.source, question, truth_answer(name), truth_answer(truth))


def _by_case(column: pl.Series, table: PredictionTable, task: PredictionTask) -> Floats:
    rows = table.keys.select("case", value=column.cast(pl.Float64)).drop_nulls().unique("case", keep="first")
    joined = pl.DataFrame({"case": task.cases}).join(rows, on="case", how="left", maintain_order="left")
    return joined["value"].to_numpy()


def _matched(given: pl.DataFrame, known: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Spell case ids as the truth does, and refuse those that match nothing or come twice."""
    ids = known["case"].unique()
    if found := matching_ids(given["case"], ids):
        given = given.with_columns(pl.col("case").replace(found))
        why = "they match the truth's only so"
        record_reading(given["source"].min(), "case ids", "without letter case and file suffixes", why)
    extra = given.join(known, on=["task", "case"], how="anti", maintain_order="left")
    if extra.height:
        matched = given.join(known, on=["task", "case"], how="semi")
        near = loose_ids(extra["case"]).is_in(loose_ids(ids).implode()) & ~extra["case"].is_in(ids.implode())
        apart = near | ~extra["team"].is_in(matched["team"].unique().implode())
        if apart.any():
            row = extra.filter(apart).row(0, named=True)
            raise InputError(
                f'{row_place(row)}: case "{row["case"]}" is not in the truth, which has {quoted(ids.sort().head(3))}.\n'
                "Ids are text (007 is not 7). Use the same case ids and task names in both."
            )
        names = extra["case"].unique().sort()
        notes.append(
            f"Left out predictions for {counted(len(names), 'case')} with no truth ({quoted(names, most=3)})."
        )
        given = matched
    if given["task", "team", "case"].hash_rows().n_unique() == given.height:
        return given
    repeats = given.filter(pl.struct("task", "team", "case").is_duplicated()).sort(
        "task", "team", "case", "row"
    )
    if repeats.height:
        first, second = repeats.head(2).iter_rows(named=True)
        sheets = [str(row["source"]).partition(', sheet "')[2][:-1] for row in (first, second)]
        if all(sheets) and sheets[0] != sheets[1]:
            raise ambiguous(
                row_place(second),
                f'team "{second["team"]}" has predictions for case "{second["case"]}" on two sheets. Which counts?',
                *(Answer(f'leave out the sheet "{sheet}"', "ignore", [sheet]) for sheet in sheets),
            )
        raise InputError(
            f'{row_place(second)}: team "{second["team"]}" has two predictions for case "{second["case"]}" '
            f'(also in {row_place(first)}).\nRemove one, or add a "task" column.'
        )
    return given
