"""Reads the decisions that an adjudicator wrote into the sheet of disagreements."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from evenhand.auditing.card import nested, value_at
from evenhand.auditing.fields import is_unreported
from evenhand.auditing.read.cards import parse_card, with_files
from evenhand.core.errors import InputError, suggest
from evenhand.core.words import counted, name_key, quoted, shortened
from evenhand.files.grid import Grid
from evenhand.files.tabular import TableLike, read_grids
from evenhand.surveying.equivalence import comparison_key
from evenhand.surveying.form import FIELDS, cell_of
from evenhand.surveying.merging import Decision, MergedTask
from evenhand.surveying.read.screening_cells import cell_value
from evenhand.surveying.screenings import Remarks, folded

AGREE = "agree with"
UNSIGNED = "an unnamed adjudicator"
_NEEDED = ("task", "field", "decision")
_FIELD_BY_KEY = {name_key(name): name for name in FIELDS}


def read_decisions(
    table: TableLike, tasks: Sequence[MergedTask], remarks: Remarks
) -> dict[str, dict[str, Decision]]:
    """Return decisions by task label and field. One that cannot be applied goes into `remarks`."""
    grids = read_grids(table, _NEEDED)
    grid = max(grids, key=lambda grid: sum(bool(grid.find([name])) for name in _NEEDED))
    if missing := [name for name in _NEEDED if not grid.find([name])]:
        raise InputError(
            f"{grid.source} lacks the column {quoted(missing)}. "
            'Fill in "decision" in the sheet of disagreements that an earlier run wrote.'
        )
    remarks.notes += grid.notes
    by_label = {folded(task.label): task for task in tasks}
    found: dict[tuple[str, str], list[Decision]] = {}
    keys = [name_key(column) for column in grid.columns]
    for index, cells in enumerate(zip(*(grid.text(column) for column in grid.columns), strict=True)):
        row = {key: cell for key, cell in zip(keys, cells, strict=True) if cell}
        if "decision" not in row:
            continue
        try:
            task, name = _dispute(row, by_label)
            value = _value(row, name, task.disputes[name], grid)
        except InputError as error:
            remarks.unapplied.append((grid.place(index), " ".join(str(error).splitlines())))
            continue
        decision = Decision(value, row.get("decidedby", UNSIGNED), grid.place(index))
        found.setdefault((task.label, name), []).append(decision)
    return _without_contradictions(found, remarks)


def _dispute(row: Mapping[str, str], by_label: Mapping[str, MergedTask]) -> tuple[MergedTask, str]:
    label, field = row.get("task", ""), row.get("field", "")
    if not (task := by_label.get(folded(label))):
        raise InputError(
            f'No task is named "{shortened(label)}". Use the name in the latest disagreements.csv.'
        )
    if not (name := _FIELD_BY_KEY.get(name_key(field))):
        raise InputError(f'The card has no field "{shortened(field)}". {suggest(field, FIELDS)}')
    if name not in task.disputes:
        raise InputError(f'The cards of "{task.label}" do not differ on "{name}". Remove the row.')
    return task, name


def _value(row: Mapping[str, str], name: str, answers: Mapping[str, Any], grid: Grid) -> Any:
    text = row["decision"]
    if is_unreported(text) and folded(text) != "not reported":
        raise InputError(f'"{text}" decides nothing. Write "not reported" if that is the answer.')
    by_screener = {folded(screener): screener for screener in answers}
    chosen = folded(text).removeprefix(f"{AGREE} ")
    # A screener called "2" or "No" must be chosen in full, or the value could not be typed.
    if chosen == folded(text) and (chosen not in by_screener or re.fullmatch(r"[\d.,]+|yes|no", chosen)):
        return _parsed(name, text, grid)
    if chosen not in by_screener:
        raise InputError(f'"{shortened(text)}" names no screener of this task. {suggest(chosen, answers)}')
    screener = by_screener[chosen]
    for key, cell in row.items():
        shown = row.get(key.replace("screener", "answer"))
        if (
            key.startswith("screener")
            and folded(cell) == chosen
            and _has_changed(name, shown, answers[screener], grid)
        ):
            raise InputError(
                f'{screener} now answers "{shortened(cell_of(answers[screener]))}", not "{shortened(shown or "")}". '
                "Decide again in the new sheet."
            )
    return answers[screener]


def _has_changed(name: str, shown: str | None, answer: Any, grid: Grid) -> bool:
    if shown is None or shown == cell_of(answer):
        return False
    try:
        return comparison_key(FIELDS[name], _parsed(name, shown, grid)) != comparison_key(
            FIELDS[name], answer
        )
    except InputError:  # a spreadsheet program has reformatted the cell, as it does with dates
        return False


def _parsed(name: str, text: str, grid: Grid) -> Any:
    value = cell_value(FIELDS[name], text, "The decision", comma_is_decimal=grid.comma_is_decimal)
    card = parse_card(nested({"name": "decision", name: value}), "The decision")
    return value_at(with_files(card, Path(), "The decision").card, name)


def _without_contradictions(
    found: Mapping[tuple[str, str], Sequence[Decision]], remarks: Remarks
) -> dict[str, dict[str, Decision]]:
    decisions: dict[str, dict[str, Decision]] = {}
    unsigned = 0
    for (label, name), rows in found.items():
        if len({comparison_key(FIELDS[name], row.value) for row in rows}) > 1:
            problem = f'"{name}" of "{label}" is decided in {len(rows)} rows, which differ. Keep one.'
            remarks.unapplied += [(row.source, problem) for row in rows]
        else:
            decision = min(rows, key=lambda row: (row.by == UNSIGNED, row.by))
            decisions.setdefault(label, {})[name] = decision
            unsigned += decision.by == UNSIGNED
    if unsigned:
        remarks.notes.append(f'"decided_by" is empty for {counted(unsigned, "decision")}.')
    return decisions
