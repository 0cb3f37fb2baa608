"""The data that the page's script draws from. A column is a list of codes into a list of its distinct values."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import polars as pl
from markupsafe import Markup

from evenhand.pages.blocks import CHOSEN_METRIC, Chart, Lookup, Table
from evenhand.pages.formats import column_format, column_text
from evenhand.pages.layout import NARROW_PX, laid_out

MAX_TABLE_ROWS = 100_000


def payload(
    charts: Mapping[Chart, Table],
    tables: Iterable[Table],
    lookups: Iterable[Lookup] = (),
    team: str | None = None,
) -> Markup:
    """`charts` gives each chart's table of numbers."""
    packer = _Packer()
    document = {
        "charts": [packer.chart(chart) | {"numbers": packer.table(table)} for chart, table in charts.items()],
        "tables": [packer.table(table) for table in tables],
        "lookups": [packer.lookup(lookup) for lookup in lookups],
        "lists": list(packer.lists.values()),
        "team": team,
        "narrowWidth": NARROW_PX,
        "chosenMetric": CHOSEN_METRIC,
    }
    text = json.dumps(document, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    # With no "<" in it, no text can close the script element.
    return Markup(text.replace("<", "\\u003c"))


class _Packer:
    """Holds each list once, as charts share their data with each other and with their tables."""

    def __init__(self) -> None:
        self.lists: dict[str, list[Any]] = {}
        self._places: dict[str, int] = {}

    def chart(self, chart: Chart) -> dict[str, Any]:
        spec, narrow = laid_out(chart), laid_out(chart, narrow=True)
        return {
            "spec": spec,
            "narrowSpec": None if narrow == spec else narrow,
            "height": chart.data.height,
            "choices": [self._column(chart.data[name]) for name in chart.choices],
            "columns": [self._column(column) for column in chart.data],
        }

    def table(self, table: Table) -> dict[str, Any]:
        rows = table.data.head(MAX_TABLE_ROWS)
        return {
            "height": rows.height,
            "choices": [self._column(rows[name]) for name in table.choices],
            "columns": [self._cells(table, rows, name) for name in table.columns],
            "marked": rows[table.emphasis].fill_null(False).arg_true().to_list() if table.emphasis else [],
        }

    def lookup(self, lookup: Lookup) -> dict[str, Any]:
        return {
            "teams": self.table(lookup.teams),
            "pairs": self.table(lookup.pairs),
            "verdicts": dict(lookup.verdicts),
            "untested": lookup.untested,
        }

    def _cells(self, table: Table, rows: pl.DataFrame, name: str) -> dict[str, Any]:
        cells = self._column(rows[name], column_text(table, name))
        return cells | {
            "heading": table.columns[name],
            "numeric": column_format(table, name) != "text",
            "lastIsBlank": _known(rows[name]).has_nulls(),
            "facet": name in table.facets,
            "links": self._column(rows[table.links[name]], _web_address) if name in table.links else None,
        }

    def _column(self, column: pl.Series, shown: Callable[[Any], Any] | None = None) -> dict[str, Any]:
        """The codes are in the order of the values, so they also sort a column of numbers."""
        column = _known(column)
        levels: dict[Any, int] = {}
        codes = {
            value: levels.setdefault((shown or _short)(value), len(levels))
            for value in column.unique().sort(nulls_last=True)
        }
        return {
            "name": column.name,
            "codes": self._place([codes[value] for value in column.to_list()]),
            "levels": self._place(list(levels)),
        }

    def _place(self, values: list[Any]) -> int:
        key = repr(values)
        self.lists.setdefault(key, values)
        return self._places.setdefault(key, len(self._places))


def _known(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.fill_nan(None)
    return column if column.dtype.is_integer() or column.dtype == pl.Boolean else column.cast(pl.String)


def _web_address(text: str | None) -> str | None:
    """Any other scheme, such as javascript:, makes no link."""
    return text if re.fullmatch(r"(?i)https?://\S+", text or "") else None


def _short(value: Any) -> Any:
    """Six digits are more than a screen or a tooltip shows."""
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        return None
    return int(value) if value.is_integer() and abs(value) < 1e15 else float(f"{value:.6g}")
