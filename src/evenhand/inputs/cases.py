"""A table of case attributes to `Cases`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from evenhand.core.cases import Cases, merge_cases
from evenhand.core.errors import InputError
from evenhand.core.words import quoted
from evenhand.files.cells import MISSING_TEXTS, parse_numbers
from evenhand.files.columns import SYNONYMS, without_summary_rows
from evenhand.files.disk import visible_files
from evenhand.files.grid import Grid
from evenhand.files.tabular import TABLE_SUFFIXES, TableLike, read_grid

_USUAL_ATTRIBUTES = ("age", "sex", "gender", "centre", "center", "site")


def read_cases(tables: TableLike | Sequence[TableLike], *, ids: Sequence[str] = ()) -> Cases:
    """Read and join tables of cases. The scores' `ids`, if given, identify the id column by its content."""
    expanded: list[TableLike] = []
    given: Sequence[Any] = tables if isinstance(tables, list | tuple) else [tables]
    for table in given:
        if isinstance(table, str | os.PathLike) and Path(table).is_dir():
            expanded += [p for p in visible_files(Path(table)) if p.name.lower().endswith(TABLE_SUFFIXES)]
        else:
            expanded.append(table)
    if not expanded:
        raise InputError(f"{tables}: found no table of cases. Name a CSV, xlsx or Parquet file.")
    expected = (*SYNONYMS["case"], *_USUAL_ATTRIBUTES)
    return merge_cases([_cases(read_grid(table, expected), ids) for table in expanded])


def _cases(grid: Grid, ids: Sequence[str]) -> Cases:
    column = _id_column(grid, ids)
    grid = without_summary_rows(grid, column)
    case = grid.required(column, "case id").alias("case")
    if case.is_duplicated().any():
        second = int((~case.is_first_distinct()).arg_true()[0])
        first = int((case == case[second]).arg_true()[0])
        raise InputError(
            f'{grid.place(second)}: case "{case[second]}" is also in row {grid.rows[first]}.\n'
            "Keep one row for each case."
        )
    texts, numbers = [case], [case]
    for name in grid.columns:
        if name in (column, "case"):
            continue
        text = grid.text(name)
        text = text.set(text.str.to_lowercase().is_in(MISSING_TEXTS).fill_null(False), None)
        values, unreadable, ambiguous = parse_numbers(text, comma_is_decimal=grid.comma_is_decimal)
        texts.append(text)
        flags = text.str.contains(r"(?i)^(true|false)$").any()
        if not (unreadable.any() or ambiguous.any() or flags) and values.null_count() < len(values):
            numbers.append(values.alias(name))
    return Cases(
        grid.source, pl.DataFrame(texts).sort("case"), pl.DataFrame(numbers).sort("case"), grid.notes
    )


def _id_column(grid: Grid, ids: Sequence[str]) -> str:
    if plain := grid.find(["case"]):
        return plain
    named = grid.find(SYNONYMS["case"])
    if ids:
        wanted = pl.Series(ids, dtype=pl.String).implode()
        # Ids that are small numbers also turn up among ages, so only a column with no repeats can win.
        texts = {name: grid.text(name) for name in grid.columns}
        matches = {
            name: text.is_in(wanted).sum()
            for name, text in texts.items()
            if name == named or not text.drop_nulls().is_duplicated().any()
        }
        best = max(matches, key=lambda name: (matches[name], name == named), default=None)
        if best and matches[best] and not (named and 2 * matches[named] >= matches[best]):
            return best
    if named:
        return named
    raise InputError(
        f"{grid.source}: none of the columns {quoted(grid.columns)} holds the case ids.\n"
        'Name that column "case", and use the ids that the scores use.'
    )
