"""The two workbooks that people fill in: the screening template and the sheet of disagreements."""

import datetime
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl
import xlsxwriter
from xlsxwriter.utility import xl_range_abs

from evenhand.core.words import shortened
from evenhand.surveying.form import ALL_FIELDS, FIELDS, FormField
from evenhand.surveying.read.decisions import AGREE

TEMPLATE_ROWS = 5000
_ENTRIES = {"licences": 3, "derived_from": 2, "waivers": 0}  # more can be added by hand; otherwise 1
_MAX_DROP_DOWNS = 65_000  # Excel opens no sheet with many more
_HINTS = {
    "list": " Separate several with semicolons.",
    "entries": ' Use the numbered columns, or "none" here.',
}


class _Sheet:
    """One sheet to fill in, with its drop-down lists on a hidden second one."""

    def __init__(self, book: Any, name: str) -> None:
        self.cells = book.add_worksheet(name)
        self._lists = book.add_worksheet("Choices")
        self._lists.hide()
        self._ranges: dict[tuple[str, ...], str] = {}
        self.heading = book.add_format(
            {"bold": True, "bg_color": "#E4E8EC", "text_wrap": True, "valign": "top"}
        )
        # As text, so that 2024-10 does not become a date, nor 007 a number.
        self.text = book.add_format({"num_format": "@", "valign": "top"})
        self.wrapped = book.add_format({"num_format": "@", "valign": "top", "text_wrap": True})
        self.to_fill = book.add_format({"num_format": "@", "valign": "top", "bg_color": "#FFF8E8"})

    def offer(
        self, rows: range, column: int, choices: Sequence[str], hint: str, *, only: bool = False
    ) -> None:
        rule: dict[str, Any] = {"validate": "any", "input_message": shortened(hint, 255)}
        if choices:
            rule |= {"validate": "list", "source": self._range(tuple(choices)), "show_error": only}
        self.cells.data_validation(rows[0], column, rows[-1], column, rule)

    def _range(self, choices: tuple[str, ...]) -> str:
        if choices not in self._ranges:
            # One long column, since a list typed into the rule itself ends at 255 characters.
            first = sum(map(len, self._ranges)) + 1
            self._lists.write_string(0, 0, "choices")
            for row, choice in enumerate(choices, first):
                self._lists.write_string(row, 0, choice)
            self._ranges[choices] = f"=Choices!{xl_range_abs(first, 0, first + len(choices) - 1, 0)}"
        return self._ranges[choices]


@contextmanager
def _workbook(output: io.BytesIO, name: str) -> Iterator[_Sheet]:
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # the same bytes on every run
        yield _Sheet(book, name)


def template_columns() -> dict[str, FormField]:
    columns = {name: ALL_FIELDS[name] for name in ("name", "screener")}
    for name, field in FIELDS.items():
        entries = _ENTRIES.get(name, 1)
        if entries:
            columns[name] = field
        for entry in range(1, entries + 1):
            columns |= {f"{name}.{entry}.{part}": field.parts[part] for part in field.parts}
    return columns


def template_bytes() -> bytes:
    with _workbook(output := io.BytesIO(), "Screening") as sheet:
        sheet.cells.freeze_panes(1, 2)
        for column, (name, field) in enumerate(template_columns().items()):
            sheet.cells.set_column(column, column, max(len(name) + 2, 18 if column else 36), sheet.text)
            sheet.cells.write_string(0, column, name, sheet.heading)
            hint = field.description + _HINTS.get(field.kind, "")
            choices = field.choices if set(field.choices) - {"not reported", "not applicable"} else ()
            sheet.offer(range(1, TEMPLATE_ROWS + 1), column, choices, hint, only=field.kind == "flag")
    return output.getvalue()


def decisions_bytes(disagreements: pl.DataFrame) -> bytes:
    """Open rows come first. Earlier decisions stay in, so that the latest sheet is the only one needed."""
    table = disagreements.sort(pl.col("status") == "decided", maintain_order=True).drop("status")
    with _workbook(output := io.BytesIO(), "Disagreements") as sheet:
        sheet.cells.freeze_panes(1, 2)
        sheet.cells.autofilter(0, 0, table.height, table.width - 1)
        styles = [
            sheet.to_fill if name in ("decision", "decided_by") else sheet.wrapped for name in table.columns
        ]
        for column, name in enumerate(table.columns):
            sheet.cells.set_column(column, column, 16 if name.startswith("screener") else 32)
            sheet.cells.write_string(0, column, name, sheet.heading)
        for row, cells in enumerate(table.iter_rows(named=True), 1):
            for column, cell in enumerate(cells.values()):
                if cell:
                    sheet.cells.write_string(row, column, cell, styles[column])
                else:
                    sheet.cells.write_blank(row, column, None, styles[column])
            if row <= _MAX_DROP_DOWNS:
                field = FIELDS[cells["field"]]
                sides = [
                    f"{AGREE} {who}" for name, who in cells.items() if name.startswith("screener") and who
                ]
                hint = f"Choose a screener, or type the right answer. {field.description}"
                sheet.offer(
                    range(row, row + 1), table.columns.index("decision"), [*sides, *field.choices], hint
                )
    return output.getvalue()
