"""The truth: which column holds it, and whether it is a class, a number or a time to an event."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from evenhand.core.errors import InputError, suggest
from evenhand.core.options import option
from evenhand.core.reading import NOT_USED, Ambiguous, Answer, ambiguous, record_reading
from evenhand.core.words import counted, name_key, quoted
from evenhand.files.grid import Grid
from evenhand.inputs.cases import is_usual_attribute, same_in_each_case
from evenhand.inputs.choices import (
    USUAL_NAME,
    YOU_SAID,
    TableChoices,
    flag,
    heading_words,
    record_column,
    record_roles,
)
from evenhand.inputs.labels import (
    MOST_GRADES,
    PLAIN_CLASSES,
    are_plain,
    class_key,
    class_names,
    lenient_numbers,
    names_and_numbers,
)
from evenhand.inputs.prediction_layout import PREDICTION_SYNONYMS, PredictionTable

_DURATION_WORDS = frozenset(
    {"time", "duration", "survival", "follow", "followup", "day", "days", "week", "weeks", "month", "months"}
    | {"year", "years"}
)
_VAGUE_TRUTHS = ("reference", "target", "actual", "label", "class", "outcome")
_MOST_ANSWERS = 8


@dataclass(frozen=True)
class TruthChoices:
    task: str | None  # as the user said
    implied_task: str | None  # that, or the only one that the chosen metrics fit
    positive: str | None
    ignore_labels: Sequence[str]


def names_a_duration(heading: str) -> bool:
    words = set(heading_words(heading))
    return bool(words & _DURATION_WORDS) and "age" not in words


def names_the_truth(roles: dict[str, str], choices: TableChoices) -> bool:
    if "truth" in choices.columns:
        return name_key(roles.get("truth", "")) == name_key(choices.columns["truth"])
    return bool(roles.keys() & {"truth", "event"})


def truth_holders(tables: Sequence[PredictionTable], choices: TableChoices) -> list[PredictionTable]:
    """Among sheets, a "status" or an "outcome" on one gives way to a plainer name for the truth on another."""

    def vagueness(table: PredictionTable) -> int:
        if "truth" not in table.roles:
            return 0 if "time" in table.roles else 2
        return int(name_key(table.roles["truth"]) in _VAGUE_TRUTHS and "truth" not in choices.columns)

    holders = [table for table in tables if names_the_truth(table.roles, choices)]
    plainest = min(map(vagueness, holders), default=0)
    holders = [table for table in holders if not table.grid.sheet or vagueness(table) == plainest]
    for table in tables:
        if holders and table.grid.sheet and table not in holders and "team" not in table.roles:
            table.roles.pop("truth", None)
    return holders


def two_valued_columns(table: PredictionTable, choices: TableChoices) -> list[str]:
    names = [name for name in _candidates(table, choices) if not is_usual_attribute(name)]
    return [name for name in names if _distinct(table.grid, name) == 2]


def truth_frame(
    table: PredictionTable, choices: TableChoices, wanted: TruthChoices, *, apart: bool
) -> tuple[pl.DataFrame, str]:
    """Return task, case, truth (text), number and event, with the name of the truth's column.

    `apart` says that the table holds no predictions.
    """
    grid = table.grid
    column, event, why = _truth_columns(table, choices, wanted, apart)
    frame = table.keys.with_columns(*names_and_numbers(grid, column, "truth", "number"))
    role = "time" if event else "truth"
    record_column(
        grid, column, role, why, flag("column", f"{role}=NAME"), decisive=why not in (YOU_SAID, USUAL_NAME)
    )
    table.used |= {column, event or column}
    labels = class_names(grid, event) if event else frame["truth"]
    if left_out := [class_key(label) for label in wanted.ignore_labels]:
        kept = ~labels.is_in(left_out).fill_null(False)
        frame = frame.with_columns(
            pl.when(kept).then(pl.col("truth", "number")), ignored=pl.when(~kept).then(labels)
        )
        labels = labels.set(~kept, None)
        if not frame["number"].count():  # the words that were left out may have hidden numbers
            numbers = frame["truth"].cast(pl.Float64, strict=False)
            frame = frame.with_columns(number=numbers) if numbers.count() == frame["truth"].count() else frame
        record_reading(
            grid.source, "cases with the labels that you named", NOT_USED, YOU_SAID, "--ignore-label LABEL"
        )
    if "usage" in table.roles:
        record_column(
            grid,
            table.roles["usage"],
            "the public and private parts",
            USUAL_NAME,
            flag("ignore", table.roles["usage"]),
        )
        table.used.add(table.roles["usage"])
        frame = frame.with_columns(usage=grid.text(table.roles["usage"]).str.to_titlecase())
    if event:
        grid.numbers(column)
        record_roles(grid, {"event": event}, choices)
        frame = frame.with_columns(event=_events(grid, event, labels, frame["truth"], wanted.positive))
    return frame, column


def which_truth(tables: Sequence[PredictionTable], choices: TableChoices) -> InputError:
    grid = tables[0].grid
    if name := choices.columns.get("truth"):
        return InputError(f'{grid.source} has no column "{name}". {suggest(name, grid.columns)}')
    problem = (
        f"none of the columns {quoted(grid.columns)} is known to hold the truth.\n"
        f'Name it "truth" (or "time" and "event"), or use {option("columns", {"truth": "NAME"})}. '
        f"If the truth is in another file, give that with {option('truth')}."
    )
    answers: dict[str, Answer] = {}
    for table in tables:
        names = _candidates(table, choices)
        flags = [name for name in names if _distinct(table.grid, name) == 2]
        times = _durations(table, names) or possible_times(table, choices)
        for time in times if len(times) < 3 else ():
            answers |= {answer.reading: answer for answer in (_survival(time, event) for event in flags)}
        for name in sorted(names, key=lambda name: (is_usual_attribute(name), name not in flags)):
            answers[name] = truth_answer(name)
    return ambiguous(grid.source, problem, *list(answers.values())[:_MOST_ANSWERS])


def truth_answer(column: str) -> Answer:
    return Answer(f'"{column}" is the truth', "columns", {"truth": column})


def survival_or_class(grid: Grid, time: str, event: str, truth: str) -> Ambiguous:
    return ambiguous(
        grid.source,
        f'is this a task of survival? "{time}" may be the time until "{event}".',
        _survival(time, event),
        Answer(f'"{truth}" alone is the truth', "columns", {"truth": truth}),
    )


def possible_times(table: PredictionTable, choices: TableChoices) -> list[str]:
    """Unused columns whose values could be times to an event, whatever they are called."""
    names = [name for name in _candidates(table, choices) if not is_usual_attribute(name)]
    return [name for name in names if _could_be_times(table, name)]


def check_ignored_labels(frame: pl.DataFrame, wanted: TruthChoices) -> None:
    for label in wanted.ignore_labels:
        if class_key(label) not in frame["ignored"]:
            raise InputError(
                f'{frame["source"][0]}: no case has the truth "{label}". Check {option("ignore_labels")}.'
            )


def one_truth_each(frame: pl.DataFrame, wanted: TruthChoices, notes: list[str]) -> pl.DataFrame:
    known = frame.filter(pl.col("truth").is_not_null())
    if known.is_empty():
        raise InputError(f"{frame['source'][0]}: no case has a truth. Fill in that column.")
    known = known.unique(
        [c for c in ("task", "case", "truth", "event") if c in known.columns],
        keep="first",
        maintain_order=True,
    )
    repeats = known.filter(pl.struct("task", "case").is_duplicated()).sort(
        "task", "case", maintain_order=True
    )
    if repeats.height:
        first, second = repeats.head(2).iter_rows(named=True)
        raise InputError(
            f'{second["source"]}, row {second["row"]}: the truth of case "{second["case"]}" differs from that in '
            f"{first['source']}, row {first['row']}.\n"
            f"Give each case one truth. If this column holds predictions, name the truth's file with {option('truth')}."
        )
    if lacking := frame.select("task", "case").n_unique() - known.height:
        reason = "no truth, or a label that you left out" if wanted.ignore_labels else "no truth"
        notes.append(f"Left out {counted(lacking, 'case')} with {reason}.")
    return known.drop("ignored", strict=False)


def _truth_columns(
    table: PredictionTable, choices: TableChoices, wanted: TruthChoices, apart: bool
) -> tuple[str, str | None, str]:
    """The column of the truth or of the time, that of the event if this is survival, and the evidence."""
    grid, roles = table.grid, table.roles
    if "truth" in choices.columns and not names_the_truth(roles, choices):
        raise which_truth([table], choices)
    may_be_survival = wanted.implied_task in (None, "survival")
    if "truth" in choices.columns and wanted.task != "survival" and "event" not in choices.columns:
        return roles["truth"], None, YOU_SAID
    if "time" in roles and "event" in roles:
        if may_be_survival:
            said = wanted.implied_task or choices.columns.keys() & {"time", "event"}
            if (
                "truth" in roles
                and not said
                and not class_names(grid, roles["truth"]).equals(class_names(grid, roles["event"]))
            ):
                raise survival_or_class(grid, roles["time"], roles["event"], roles["truth"])
            return roles["time"], roles["event"], YOU_SAID if "time" in choices.columns else USUAL_NAME
        if "truth" not in roles:
            return roles["time" if wanted.implied_task == "regression" else "event"], None, "it fits the task"

    names = _candidates(table, choices)
    column, why = roles.get("truth"), USUAL_NAME
    if column is None and apart and "prediction" in roles:
        column, why = roles["prediction"], "it is headed as the predictions are"
    elif column is None and len(lone := table.free or names) == 1 and (apart or "prediction" not in roles):
        column, why = lone[0], "no other column could be"
    if column is None:
        raise which_truth([table], choices)
    others = [name for name in names if name != column]
    if name_key(column) in _VAGUE_TRUTHS and apart:
        rival = next((name for name in others if name_key(name) in _VAGUE_TRUTHS), None)
        if rival and not class_names(grid, rival).equals(class_names(grid, column)):
            raise ambiguous(grid.source, "which column holds the truth?", *map(truth_answer, (column, rival)))
    if may_be_survival and others and (pair := _time_and_event(table, column, others)):
        if wanted.implied_task or choices.columns.keys() & {"time", "event"}:
            return *pair, "it fits the task"
        raise survival_or_class(grid, *pair, column)
    return column, None, why


def _time_and_event(table: PredictionTable, truth: str, others: list[str]) -> tuple[str, str] | None:
    """A time beside a truth of two values, or a flag beside a truth that may be a time."""
    if _distinct(table.grid, truth) == 2:
        return next(((time, truth) for time in _durations(table, others)), None)
    flags = [name for name in others if not is_usual_attribute(name) and _distinct(table.grid, name) == 2]
    flags = [name for name in flags if names_a_duration(truth) or _names_an_event(table, name)]
    return (truth, flags[0]) if flags and _could_be_times(table, truth) else None


def _candidates(table: PredictionTable, choices: TableChoices) -> list[str]:
    """The unused columns that have one value for each case."""
    names = [*table.free, *(table.roles[role] for role in ("time", "event") if role in table.roles)]
    names = [name for name in names if name not in table.used and not choices.role(name)]
    return same_in_each_case(
        table.grid, [table.roles[role] for role in ("task", "case") if role in table.roles], names
    )


def _durations(table: PredictionTable, names: Sequence[str]) -> list[str]:
    named = [name for name in names if names_a_duration(name) or name == table.roles.get("time")]
    return [name for name in named if _could_be_times(table, name)]


def _names_an_event(table: PredictionTable, name: str) -> bool:
    words = heading_words(name)
    return (
        name == table.roles.get("event")
        or _marks_censoring(name)
        or any(word in PREDICTION_SYNONYMS["event"] for word in words)
    )


def _marks_censoring(heading: str) -> bool:
    return any(word.startswith(("cens", "cnsr")) for word in heading_words(heading))


def _could_be_times(table: PredictionTable, name: str) -> bool:
    if (values := lenient_numbers(table.grid, name)) is None:
        return False
    # Unlike calendar years, they spread far towards 0.
    return bool(0 <= 2 * np.nanmin(values) < np.nanmax(values) > 1) and _distinct(table.grid, name) > 2


def _distinct(grid: Grid, column: str) -> int:
    cells = grid.frame[column].unique()
    if len(cells) > MOST_GRADES:
        return len(cells)
    return class_names(Grid(grid.source, cells.to_frame(), grid.rows), column).drop_nulls().n_unique()


def _survival(time: str, event: str) -> Answer:
    return Answer(f'survival, with "{time}" and "{event}"', "columns", {"time": time, "event": event})


def _events(grid: Grid, column: str, labels: pl.Series, times: pl.Series, positive: str | None) -> pl.Series:
    names = sorted(labels.filter(times.is_not_null()).drop_nulls().unique())
    if (blank := labels.is_null() & times.is_not_null()).any() or (
        len(names) > 2 and not are_plain(names) and positive is None
    ):
        odd = blank if blank.any() else ~labels.is_in(list(PLAIN_CLASSES)) & times.is_not_null()
        raise InputError(
            f"{grid.place(int(odd.arg_true()[0]), column)}: write 1 for an event and 0 if censored."
        )
    if positive is not None:
        if (wanted := class_key(str(positive))) not in names:
            raise InputError(f'{grid.source}: "{column}" is never "{positive}". {suggest(wanted, names)}')
        marks, why = [wanted], YOU_SAID
    elif are_plain(names) and not _marks_censoring(column):
        marks, why = [name for name in names if PLAIN_CLASSES[name]], "that is the usual coding"
    else:
        answers = (Answer(f'"{name}" is an event', "positive", name) for name in names)
        raise ambiguous(grid.source, f'which value of "{column}" marks an event?', *answers)
    record_reading(grid.source, "an event", quoted(marks) or "none", why, "--positive VALUE")
    return labels.is_in(marks).fill_null(False)
