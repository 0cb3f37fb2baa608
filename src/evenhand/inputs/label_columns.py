"""A truth with a 0/1 column for each label: one-hot classes, or labels of which a case may have several."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.reading import record_reading
from evenhand.core.words import counted, name_key, quoted
from evenhand.files.grid import Grid
from evenhand.inputs.cases import is_usual_attribute
from evenhand.inputs.choices import YOU_SAID, TableChoices, flag, record_column
from evenhand.inputs.labels import PLAIN_CLASSES, class_key, class_names
from evenhand.inputs.prediction_layout import PREDICTION_SYNONYMS, PredictionTable, prediction_table

MAX_LABELS = 200
_AFFIXES = {role: PREDICTION_SYNONYMS[role] for role in ("truth", "prediction", "probability")}
_AFFIXES["truth"] += ("true", "y")
_AFFIXES["probability"] += ("p", "score")
_ROLE_OF = {name_key(affix): role for role, affixes in _AFFIXES.items() for affix in affixes}
Columns = dict[str, dict[str, str]]  # label -> role -> column


def has_paired_columns(grid: Grid) -> bool:
    """Such as label_edema beside pred_edema, for two labels or more."""
    return sum("truth" in roles and len(roles) > 1 for roles in _affixed(grid.columns).values()) > 1


def with_label_columns(
    truths: list[PredictionTable], tables: list[PredictionTable], choices: TableChoices, *, multilabel: bool
) -> tuple[list[PredictionTable], list[PredictionTable], bool]:
    """The tables of the truth and of predictions in their usual form, and whether each task is now a label."""
    holders = truths or tables
    known = _truth_columns(holders[0], choices, apart=bool(truths))
    given = {table: _answer_columns(table, known, choices, apart=bool(truths)) for table in tables}
    # Beside a truth of its own, a column of 0 and 1 that no team answers is an attribute.
    known = {
        label: column
        for label, column in known.items()
        if any(label in found for found in given.values()) or (column != label and len(known) > 1)
    }
    if len(known) < 2 or not any(len(found) > 1 for found in given.values()):
        if multilabel:
            raise InputError(
                f"{holders[0].grid.source}: {option('multilabel', True)} needs a column for each label in the truth "
                'and in the predictions, named alike or as in "label_edema" and "pred_edema".'
            )
        return truths, tables, False
    if len(known) > MAX_LABELS:
        raise InputError(f"{holders[0].grid.source} has {len(known):,} labels; the limit is {MAX_LABELS}.")
    for table, found in given.items():
        if absent := [label for label in known if label not in found]:
            raise InputError(
                f"{table.grid.source} has no predictions for {quoted(absent)}. Add a column for each, or leave "
                f"that label out with {option('ignore', [known[absent[0]]])}."
            )
    own = {table: _truth_columns(table, choices, apart=bool(truths)) for table in holders}
    for table, columns in own.items():
        if absent := [column for label, column in known.items() if label not in columns]:
            raise InputError(
                f"{table.grid.source} lacks the truth's {quoted(absent)}. Add that, or give the truth apart."
            )
    classes = {
        table: _only_class(table.grid, {label: own[table][label] for label in known}) for table in holders
    }
    one_hot = not multilabel and all(column is not None for column in classes.values())
    record_reading(
        holders[0].grid.source,
        f"{counted(len(known), 'column')} of the truth",
        "one-hot: one class for each case" if one_hot else "multi-label: each is a task of its own",
        "every row has one 1" if one_hot else YOU_SAID if multilabel else "not every row has exactly one 1",
        "--multilabel" if one_hot else "",
        decisive=True,
    )

    def reshaped(table: PredictionTable) -> PredictionTable:
        columns = {
            label: ({"truth": own[table][label]} if table in own else {})
            | given.get(table, {}).get(label, {})
            for label in known
        }
        for label, roles in columns.items():
            for role, column in roles.items():
                why = "it is named after that label"
                record_column(table.grid, column, f'{role} of "{label}"', why, flag("ignore", known[label]))
        made = _one_hot(table.grid, columns, classes.get(table)) if one_hot else _long(table, columns)
        return replace(prediction_table(made, choices, []), team=table.team)

    return list(map(reshaped, truths)), list(map(reshaped, tables)), not one_hot


def _affixed(names: Sequence[str]) -> Columns:
    """The longest prefix or suffix that names a role counts, so y_pred_edema is no truth of "pred_edema"."""
    found: Columns = {}
    spellings: dict[str, str] = {}
    for name in names:
        cuts = [(name[: gap.start()], name[gap.end() :]) for gap in re.finditer(r"[ _.:(-]+", name)]
        fitting = [
            (len(affix), affix, label)
            for start, end in cuts
            for affix, label in ((start, end), (end, start))
            if name_key(affix) in _ROLE_OF and name_key(label) and name_key(name) not in _ROLE_OF
        ]
        if fitting:
            _, affix, label = max(fitting)
            found.setdefault(spellings.setdefault(name_key(label), label), {})[_ROLE_OF[name_key(affix)]] = (
                name
            )
    return found


def _truth_columns(table: PredictionTable, choices: TableChoices, *, apart: bool) -> dict[str, str]:
    if table.roles.keys() & {"truth", "event"} or "truth" in choices.columns:
        return {}
    names = [name for name in table.free if not choices.role(name)]
    marked = {label: roles["truth"] for label, roles in _affixed(names).items() if "truth" in roles}
    if len(marked) < 2:
        marked = {name: name for name in names if apart and not is_usual_attribute(name)}
    return {
        label: name
        for label, name in marked.items()
        if not choices.role(label) and _is_flag(table.grid, name)
    }


def _answer_columns(
    table: PredictionTable, labels: Mapping[str, str], choices: TableChoices, *, apart: bool
) -> Columns:
    undeclared = choices.undeclared(table.grid)
    affixed = {name_key(label): roles for label, roles in _affixed(undeclared.columns).items()}
    found = {}
    for label, truth in labels.items():
        roles = {role: name for role, name in affixed.get(name_key(label), {}).items() if role != "truth"}
        same = undeclared.find([truth, label]) if apart else None
        if roles or same:
            found[label] = roles or {"prediction": str(same)}
    return found


def _is_flag(grid: Grid, column: str) -> bool:
    """Also with -1, which marks an uncertain label and is asked about later."""
    cells = grid.frame[column].unique()
    if len(cells) > 10:
        return False
    names = class_names(Grid(grid.source, cells.to_frame(), grid.rows), column).drop_nulls()
    return len(names) > 0 and set(names) <= {*PLAIN_CLASSES, "-1"}


def _only_class(grid: Grid, columns: Mapping[str, str]) -> pl.Series | None:
    """Each row's class, if every row has exactly one."""
    coded = [class_names(grid, name).replace_strict(PLAIN_CLASSES, default=None) for name in columns.values()]
    flags = np.column_stack([column.cast(pl.Float64).to_numpy() for column in coded])
    return pl.Series(list(columns)).gather(flags.argmax(axis=1)) if (flags.sum(axis=1) == 1).all() else None


def _one_hot(grid: Grid, columns: Columns, truth: pl.Series | None) -> Grid:
    made = [] if truth is None else [truth.alias("truth")]
    for label, roles in columns.items():
        if column := roles.get("probability") or roles.get("prediction"):
            made.append(pl.Series(f"probability {class_key(label)}", grid.numbers(column), nan_to_null=True))
    return _with_made(grid, _others(grid, columns).with_columns(made), [column.name for column in made])


def _long(table: PredictionTable, columns: Columns) -> Grid:
    grid, others = table.grid, _others(table.grid, columns)
    if "task" in table.roles:
        raise InputError(
            f'{grid.source} has a column for each label, and tasks in "{table.roles["task"]}". Keep one of the two.'
        )
    frames = [
        others.with_columns(
            task=pl.lit(label), **{role: grid.frame[name].cast(pl.String) for role, name in roles.items()}
        )
        for label, roles in columns.items()
    ]
    frame = pl.concat(frames, how="diagonal")
    made = [name for name in frame.columns if name not in others.columns]
    return replace(_with_made(grid, frame, made), rows=np.tile(grid.rows, len(columns)))


def _others(grid: Grid, columns: Columns) -> pl.DataFrame:
    others = grid.frame.drop(name for roles in columns.values() for name in roles.values())
    if rival := replace(grid, frame=others).find(
        [*PREDICTION_SYNONYMS["prediction"], *PREDICTION_SYNONYMS["probability"]]
    ):
        raise InputError(
            f'{grid.source} has a column for each label, and also "{rival}". Remove one of the two kinds.'
        )
    return others


def _with_made(grid: Grid, frame: pl.DataFrame, made: Sequence[str]) -> Grid:
    return replace(grid, frame=frame, made=frozenset(made))
