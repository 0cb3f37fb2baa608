"""A table's cells and headings as the text that people read."""

import math
from collections.abc import Callable
from typing import Any

import polars as pl

from evenhand.core.words import number_text, p_number, percent_text
from evenhand.pages.blocks import Format, Table


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def column_format(table: Table, column: str) -> Format:
    dtype = table.data.schema[column]
    return table.formats.get(
        column, "number" if dtype.is_float() else "integer" if dtype.is_integer() else "text"
    )


def with_choices(table: Table) -> dict[str, str]:
    """The columns and headings that show every choice's rows at once."""
    chosen = [name for name in table.choices if name not in table.columns and any(table.data[name].unique())]
    return {**{name: name.replace("_", " ").capitalize() for name in chosen}, **table.columns}


def cell_text(value: Any, style: Format) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "" if style == "text" else "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    match style:
        case "integer":
            return f"{value:,.0f}" if float(value).is_integer() else f"{value:,g}"
        case "number":
            return number_text(value)
        case "percent":
            return percent_text(value, int(abs(value) < 0.1)).replace(".0%", "%")
        case "p":
            return p_number(value)
        case "text":
            return str(value)


def column_text(table: Table, column: str) -> Callable[[Any], str]:
    """Numbers that straddle 10 keep the same decimals, so that their points line up."""
    style = column_format(table, column)
    sizes = table.data[column].cast(pl.Float64).abs() if style == "number" else pl.Series(dtype=pl.Float64)
    aligned = (sizes < 10).any() and not (sizes.is_finite() & (sizes >= 100)).any()

    def text(value: Any) -> str:
        widened = aligned and value is not None and 10 <= abs(value) < 100
        return f"{value:.3f}" if widened else cell_text(value, style)

    return text


def text_rows(table: Table, rows: pl.DataFrame) -> list[list[str]]:
    columns = [list(map(column_text(table, name), rows[name])) for name in table.columns]
    return [list(row) for row in zip(*columns, strict=True)]
