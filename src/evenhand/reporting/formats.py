"""A table's cells as the text that people read."""

import math
from typing import Any

import polars as pl

from evenhand.reporting.blocks import Format, Table
from evenhand.words import number_text, p_number


def column_format(table: Table, column: str) -> Format:
    dtype = table.data.schema[column]
    return table.formats.get(
        column, "number" if dtype.is_float() else "integer" if dtype.is_integer() else "text"
    )


def cell_text(value: Any, style: Format) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "" if style == "text" else "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    match style:
        case "integer":
            return f"{value:,.0f}" if value == int(value) else f"{value:,g}"
        case "number":
            return number_text(value)
        case "percent":
            return f"{value:.1%}" if 0 < abs(value) < 0.1 or 0.99 < value < 1 else f"{value:.0%}"
        case "p":
            return p_number(value)
        case "text":
            return str(value)


def text_rows(table: Table, rows: pl.DataFrame) -> list[list[str]]:
    columns = [
        [cell_text(value, column_format(table, name)) for value in rows[name]] for name in table.columns
    ]
    return [list(row) for row in zip(*columns, strict=True)]
