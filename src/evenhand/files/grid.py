"""A table with its header found, which still knows where each cell came from."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.errors import InputError
from evenhand.core.reading import NOT_USED, ReadingLine
from evenhand.core.words import counted, name_key, shortened
from evenhand.files.cells import clean_cell, clean_text, parse_numbers

_HEADER_SEARCH_ROWS = 40
UNNAMED = "(unnamed)"


@dataclass(frozen=True, eq=False)
class Grid:
    source: str  # for messages: the file, and the sheet if there are several
    frame: pl.DataFrame
    rows: Ints  # each row's number as a spreadsheet shows it
    sheet: str = ""
    comma_is_decimal: bool = False
    notes: tuple[str, ...] = ()
    lines: tuple[ReadingLine, ...] = ()  # how the file was taken apart; recorded once the table is used
    made: frozenset[str] = frozenset()  # columns that a reader derived, so the file does not have them

    @property
    def columns(self) -> list[str]:
        return self.frame.columns

    @property
    def file(self) -> str:
        return self.source.removesuffix(f', sheet "{self.sheet}"')

    def place(self, index: int, column: str | None = None) -> str:
        return f"{self.source}, row {self.rows[index]}" + (f', column "{column}"' if column else "")

    def find(self, names: Iterable[str]) -> str | None:
        """Return the column for the first of `names` that is there, in any case or punctuation."""
        by_key = {name_key(column): column for column in reversed(self.columns)}
        return next((by_key[key] for name in names if (key := name_key(name)) in by_key), None)

    def text(self, column: str) -> pl.Series:
        return clean_text(self.frame[column])

    def required(self, column: str, what: str) -> pl.Series:
        """Return a column's text. An empty cell is an error, which calls it `what`."""
        text = self.text(column)
        if text.null_count():
            place = self.place(int(text.is_null().arg_true()[0]), column)
            raise InputError(f"{place}: the {what} is empty. Fill it in, or remove the row.")
        return text

    def numbers(self, column: str) -> Floats:
        """Return a column's numbers, NaN where missing. Any other cell is an error."""
        numbers, unreadable, ambiguous = parse_numbers(
            self.frame[column], comma_is_decimal=self.comma_is_decimal
        )
        for flags, problem in (
            (unreadable, "is not a number.\nCorrect it, or leave the cell empty if the value is missing."),
            (ambiguous, "may have a decimal mark or a thousands mark.\nUse one decimal mark throughout the "
             "column, and no thousands marks."),
        ):  # fmt: skip
            if flags.any():
                index = int(flags.arg_true()[0])
                cell = shortened(str(self.frame[column][index]), 30)
                raise InputError(f'{self.place(index, column)}: "{cell}" {problem}')
        return numbers.fill_null(np.nan).to_numpy()

    def holds_text(self, column: str) -> bool:
        """Whether the column has words and no number at all."""
        cells = self.frame[column]
        if cells.dtype == pl.String and cells.cast(pl.Float64, strict=False).is_finite().any():
            return False
        numbers, unreadable, _ = parse_numbers(self.frame[column], comma_is_decimal=self.comma_is_decimal)
        return bool(unreadable.any()) and numbers.null_count() == len(numbers)

    def without_rows(self, unwanted: Bools, note: str) -> "Grid":
        if not unwanted.any():
            return self
        kept = replace(self, frame=self.frame.filter(pl.Series(~unwanted)), rows=self.rows[~unwanted])
        return kept.noting(note)

    def noting(self, *notes: str) -> "Grid":
        return replace(self, notes=(*self.notes, *(f"{self.source}: {note}" for note in notes)))

    def having_read(self, item: str, read_as: str, why: str) -> "Grid":
        return replace(self, lines=(*self.lines, ReadingLine(self.source, item, read_as, why)))


def find_table(
    cells: pl.DataFrame, source: str, expected: Collection[str], *, sheet: str = "", separator: str = ","
) -> Grid | None:
    """Find the header among raw text cells: the row with most `expected` names, else the first full one."""
    if cells.is_empty():
        return None
    filled = cells.select(pl.any_horizontal(pl.all().str.contains(r"\S").fill_null(False))).to_series()
    fence = cells.to_series(0).str.starts_with("```").fill_null(False)
    keep = filled & ~fence
    rows = keep.arg_true().to_numpy().astype(np.int64) + 1
    if not len(rows):
        return None
    if len(rows) < cells.height:
        cells = cells.filter(keep)
    top = [[clean_cell(cell) for cell in row] for row in cells.head(_HEADER_SEARCH_ROWS).rows()]
    at = _header_row(top, {name_key(name) for name in expected})
    names = _column_names(top, at)
    body = cells.slice(at + 1)
    grid = Grid(source, body, rows[at + 1 :], sheet, comma_is_decimal=separator == ";")
    if at:
        grid = grid.noting(f"skipped {counted(at, 'row')} above the header in row {rows[at]}.")
        grid = grid.having_read(f"rows above row {rows[at]}", NOT_USED, "that row is the header")
    if separator != ",":
        name = "tab" if separator == "\t" else separator
        grid = grid.having_read("separator", name, "it splits the rows most evenly")
    return _without_repeated_headers(_with_names(grid, names, separator), top[at])


def _header_row(top: list[list[str | None]], expected: set[str]) -> int:
    counts = [sum(cell is not None for cell in row) for row in top]
    usual = sorted(counts)[len(counts) // 2]
    known = [len(expected & {name_key(cell) for cell in row if cell and len(cell) < 80}) for row in top]
    full = [index for index, count in enumerate(counts) if 2 * count >= usual and count >= min(usual, 2)]
    # A table saved with its index has no name above the first column.
    if top[0][0] is None and all(top[0][1:]) and not any(known[1:]):
        return 0
    best = max(full, key=lambda index: (known[index], -index))
    if known[best]:
        return max((index for index in full if known[index] == known[best]), key=lambda i: (counts[i], -i))
    return next(index for index in full if counts[index] >= usual - (top[index][0] is None))


def _column_names(top: list[list[str | None]], at: int) -> list[str | None]:
    names = [" ".join(name.split()) if name else None for name in top[at]]
    repeated = {name for name in names if name and names.count(name) > 1} if len(names) < 2000 else set()
    if repeated and at:
        # Names repeat under a row of merged group headings: "Dice" over "liver", "spleen".
        group = None
        for index, above in enumerate(top[at - 1]):
            group = above or group
            if group and names[index] in repeated:
                names[index] = f"{group} {names[index]}"
    return names


def _with_names(grid: Grid, names: list[str | None], separator: str) -> Grid:
    columns: dict[str, pl.Series] = {}
    for index, (name, cells) in enumerate(zip(names, grid.frame, strict=True)):
        if name is None:
            used = cells.str.contains(r"\S").fill_null(False)
            if not used.any():
                continue
            if index:
                raise InputError(
                    f"{grid.place(int(used.arg_true()[0]))}: cell {index + 1} has no column name above it.\n"
                    f'Name the column, or put quotes around a value that holds a "{separator}".'
                )
        if name in columns and not cells.str.contains(r"\S").any():
            grid = grid.having_read(f'a further column "{name}"', NOT_USED, "it is empty")
            continue
        if name in columns:
            raise InputError(f'{grid.source}: two columns are named "{name}". Rename or remove one.')
        columns[name or UNNAMED] = cells
    return replace(grid, frame=pl.DataFrame(columns))


def _without_repeated_headers(grid: Grid, header: list[str | None]) -> Grid:
    """Files joined end to end repeat their header."""
    names = [name for name in header if name in grid.columns][:5]
    if len(names) < 2:
        return grid
    same = pl.all_horizontal(pl.nth(grid.columns.index(name)).str.ends_with(name) for name in names if name)
    repeats = grid.frame.select(same.fill_null(False)).to_series().to_numpy()
    return grid.without_rows(repeats, f"skipped {counted(int(repeats.sum()), 'repeat')} of the header.")
