"""What a person says the values are: a corrected review sheet, or a table of labels."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.ids import loose_ids
from evenhand.core.organs import ORGANS
from evenhand.core.words import counted, name_key, quoted
from evenhand.extraction.attributes import AttributeSpec, by_name, is_unstated, parse_value, same_value
from evenhand.extraction.claims import Claim, Value
from evenhand.extraction.fields import attribute_of
from evenhand.extraction.organs import ORGAN_ATTRIBUTES, sheet_name, split_sheet_name
from evenhand.files.columns import SYNONYMS
from evenhand.files.disk import read_bytes
from evenhand.files.grid import Grid
from evenhand.files.tabular import TableLike, read_grid

_CONFIRMS = ("ok", "okay", "correct", "keep")
_EXAMPLES = {"boolean": "true or false", "integer": "a whole number", "number": "one number", "text": "text"}


@dataclass
class Review:
    source: str
    corrections: dict[tuple[str, str], Claim] = field(default_factory=dict)  # by case and attribute
    shown: dict[tuple[str, str], Value | None] = field(default_factory=dict)  # "value" in the other rows
    notes: tuple[str, ...] = ()


def read_review(sheet: TableLike, attributes: Sequence[AttributeSpec], cases: Collection[str]) -> Review:
    if isinstance(sheet, str | os.PathLike) and re.fullmatch(
        rb"[^\n]*corrected[^\n]*\s*", read_bytes(Path(sheet))
    ):
        return Review(str(sheet))  # there was nothing to review
    grid = read_grid(sheet, ("case", "attribute", "value", "corrected", "reason", "quote"))
    columns = {name: grid.find([name]) for name in ("case", "attribute", "corrected", "value", "quote")}
    if absent := [name for name in ("case", "attribute", "corrected") if not columns[name]]:
        raise InputError(
            f"{grid.source} lacks the columns {quoted(absent)}. Give the review sheet that extract wrote."
        )
    ids, names, *cells = (
        grid.text(column).to_list() if column else [None] * grid.frame.height for column in columns.values()
    )
    named = {name: by_name(attributes, split_sheet_name(name or "")[0]) for name in set(names)}
    review = Review(grid.source, notes=grid.notes)
    for index, (case, name, text, shown, quote) in enumerate(
        zip(_matched_ids(ids, cases), names, *cells, strict=True)
    ):
        attribute, organ = named[name], split_sheet_name(name or "")[1]
        if text is None:
            if case and attribute and shown and not organ:
                review.shown[case, attribute.name] = parse_value(attribute, shown)
            continue
        if not case:
            raise InputError(
                f"{grid.place(index)}: no report has this case id. Correct it; in a spreadsheet, format the "
                "column as text."
            )
        if not attribute:
            choices = quoted((attribute.name for attribute in attributes), most=15, last="or")
            raise InputError(f"{grid.place(index)}: no such attribute. Choose from {choices}.")
        if organ and (organ not in ORGANS or attribute.name not in ORGAN_ATTRIBUTES):
            raise InputError(
                f'{grid.place(index)}: write an organ\'s finding like "tumour_size_mm (liver)", with '
                f"{quoted(ORGAN_ATTRIBUTES, last='or')}, and one of {quoted(ORGANS, most=30, last='or')}."
            )
        confirms = name_key(text) in _CONFIRMS and text not in attribute.values
        column, written = ("value", shown) if confirms else ("corrected", text)
        value = _value(grid, index, columns[column], attribute, written)
        claim = Claim(attribute.name, value, (quote or "") if confirms else "", "review", organ=organ)
        if (
            review.corrections.setdefault((case, sheet_name(attribute.name, organ)), claim).value
            != claim.value
        ):
            raise InputError(
                f"{grid.place(index)}: an earlier row corrects the same value otherwise. Keep one."
            )
    return review


def review_notes(review: Review, cases: pl.DataFrame) -> list[str]:
    """What was applied, and a warning if it seems that someone wrote in the wrong column."""
    rows = {case: at for at, case in enumerate(cases["case"])}
    notes = [*review.notes, f"{review.source}: applied {counted(len(review.corrections), 'correction')}."]
    kept = ((cases[name][rows[case]], shown) for (case, name), shown in review.shown.items())
    if differing := sum(not same_value(value, shown) for value, shown in kept):
        notes.append(
            f'{review.source}: in {counted(differing, "row")} the "value" is not the one in the result. That column '
            'is not read back: write corrections under "corrected".'
        )
    return notes


def read_labels(
    table: TableLike, attributes: Sequence[AttributeSpec], cases: Collection[str]
) -> tuple[dict[str, dict[str, Value | None]], list[str]]:
    """Return the true values by case, with None for an empty cell, and notes."""
    grid = read_grid(table, (*SYNONYMS["case"], *(attribute.name for attribute in attributes)))
    id_column = grid.find(SYNONYMS["case"])
    labelled = {name: attribute for name in grid.columns if (attribute := attribute_of(name, attributes))}
    if not id_column or not labelled:
        raise InputError(
            f'{grid.source} needs the column "case", and a column for each labelled attribute, as in cases.csv.'
        )
    ids = _matched_ids(grid.text(id_column).to_list(), cases)
    cells = {name: grid.text(name).to_list() for name in labelled}
    labels: dict[str, dict[str, Value | None]] = {}
    for index, case in enumerate(ids):
        if case in labels:
            raise InputError(f'{grid.place(index)}: case "{case}" is labelled twice. Keep one row.')
        if case:
            labels[case] = {
                attribute.name: _value(grid, index, name, attribute, cells[name][index])
                for name, attribute in labelled.items()
            }
    if not labels:
        raise InputError(
            f"{grid.source}: none of its case ids is among the reports. Use the ids of cases.csv."
        )
    notes = list(grid.notes)
    if unmatched := len(ids) - len(labels):
        notes.append(f"{grid.source}: left out {counted(unmatched, 'row')} whose case has no report.")
    if unread := [name for name in grid.columns if name != id_column and name not in labelled]:
        notes.append(f"{grid.source}: no attribute is called {quoted(unread, last='or')}.")
    return labels, notes


def _value(
    grid: Grid, index: int, column: str | None, attribute: AttributeSpec, text: str | None
) -> Value | None:
    if text is None or is_unstated(text, attribute.values):
        return None
    if (value := parse_value(attribute, text)) is None:
        wanted = _EXAMPLES.get(attribute.type) or quoted(attribute.values, most=15, last="or")
        raise InputError(
            f'{grid.place(index, column)}: this is no value of {attribute.name}. Write {wanted}, or "not stated".'
        )
    return value


def _matched_ids(written: Sequence[str | None], cases: Collection[str]) -> list[str | None]:
    """A spreadsheet turns 007 into 7; that is undone where only one case can be meant."""
    known = pl.Series(list(cases), dtype=pl.String)
    loose = loose_ids(known)
    only = dict(zip(loose.filter(loose.is_unique()), known.filter(loose.is_unique()), strict=True))
    keys = loose_ids(pl.Series(written, dtype=pl.String))
    return [case if case in cases else only.get(key) for case, key in zip(written, keys, strict=True)]
