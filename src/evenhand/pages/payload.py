"""The data that the page's script draws from, packed column by column with each distinct text held once."""

import json
import math
from collections.abc import Iterable
from typing import Any

import polars as pl
from markupsafe import Markup

from evenhand.pages.blocks import Chart, Table
from evenhand.pages.formats import column_format, column_text
from evenhand.pages.theme import themed

MAX_TABLE_ROWS = 50_000


def payload(charts: Iterable[Chart], tables: Iterable[Table], team: str | None) -> Markup:
    frames: dict[int, tuple[int, pl.DataFrame]] = {}  # charts often share one
    document = {
        "charts": [
            {
                "spec": themed(chart),
                "frame": frames.setdefault(id(chart.data), (len(frames), chart.data))[0],
                "choices": list(chart.choices),
            }
            for chart in charts
        ],
        "frames": [_frame(frame) for _, frame in frames.values()],
        "tables": [_table(table) for table in tables],
        "team": team,
    }
    text = json.dumps(document, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    # With no "<" in it, no text can close the script element.
    return Markup(text.replace("<", "\\u003c"))


def _table(table: Table) -> dict[str, Any]:
    rows = table.data.head(MAX_TABLE_ROWS)
    return {
        "choices": list(table.choices),
        "frame": {"height": rows.height, "columns": {name: _column(rows[name]) for name in table.choices}},
        "columns": [{"name": name, **_cells(table, rows[name])} for name in table.columns],
        "marked": rows[table.emphasis].fill_null(False).arg_true().to_list() if table.emphasis else [],
    }


def _cells(table: Table, column: pl.Series) -> dict[str, Any]:
    """A number's text is listed in the order of its value, so the codes also sort the column."""
    text = column_text(table, column.name)
    column = column.fill_nan(None) if column.dtype.is_float() else column
    levels: dict[str, int] = {}
    codes = {
        value: levels.setdefault(text(value), len(levels)) for value in column.unique().sort(nulls_last=True)
    }
    return {
        "numeric": column_format(table, column.name) != "text",
        "values": [codes[value] for value in column],
        "levels": list(levels),
        "blank": codes.get(None),
    }


def _frame(frame: pl.DataFrame) -> dict[str, Any]:
    return {"height": frame.height, "columns": {column.name: _column(column) for column in frame}}


def _column(column: pl.Series) -> dict[str, Any]:
    if column.dtype.is_float():
        return {"values": [_short(value) for value in column]}
    if column.dtype.is_integer() or column.dtype == pl.Boolean:
        return {"values": column.to_list()}
    texts = column.cast(pl.String)
    levels = texts.drop_nulls().unique(maintain_order=True)
    return {"values": texts.cast(pl.Enum(levels)).to_physical().to_list(), "levels": levels.to_list()}


def _short(value: float | None) -> float | None:
    """Six digits are more than a screen or a tooltip shows."""
    if value is None or not math.isfinite(value):
        return None
    return int(value) if value.is_integer() and abs(value) < 1e15 else float(f"{value:.6g}")
