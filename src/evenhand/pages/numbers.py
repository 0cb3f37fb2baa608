"""A chart's numbers as a table, for those who have no mouse: on a phone, at a keyboard, on paper."""

from collections import Counter

import polars as pl

from evenhand.pages.blocks import CHOSEN_METRIC, Chart, Format, Numbers, Table
from evenhand.pages.encodings import Spec, encoded, mark_type, views
from evenhand.pages.formats import capitalised

_POINTS_OF_A_LINE = 21
_UNREAD = ("order", "latitude", "longitude")
_HEADINGS = {"low": "From", "high": "To", "n": "Cases"}


def numbers_table(chart: Chart) -> Table:
    numbers = chart.numbers or _encoded_numbers(chart)
    rows = chart.data if numbers.rows is None else numbers.rows
    names = [name for name in numbers.columns if not rows.schema[name].is_numeric()]
    # Charts have rows that only place a label or hold a colour.
    if figures := [name for name in numbers.columns if name not in names]:
        rows = rows.filter(pl.any_horizontal(pl.col(name).is_not_null() for name in figures))
    reading = numbers.reading
    if numbers.rows is None and any(mark_type(view) in ("line", "area") for view in views(dict(chart.spec))):
        thinned = _thinned(rows, [*chart.choices, *names])
        if thinned.height < rows.height:
            rows, reading = (
                thinned,
                f"Up to {_POINTS_OF_A_LINE} points of each line, from its first to its last.",
            )
    return Table(chart.name, chart.title, rows, numbers.columns, numbers.formats, reading, chart.choices)


def _encoded_numbers(chart: Chart) -> Numbers:
    """Names come before figures. A tooltip's title is the best heading, then that of an axis of one field."""
    found = [
        (channel, definition)
        for view in views(dict(chart.spec))
        for channel, definition in encoded(view)
        if channel not in _UNREAD and definition["field"] in set(chart.data.columns) - set(chart.choices)
    ]
    fields = list(dict.fromkeys(definition["field"] for _, definition in found))
    in_tooltip = {definition["field"] for channel, definition in found if channel == "tooltip"}
    fields.sort(key=lambda name: name in ("low", "high"))  # an interval follows its estimate
    fields.sort(key=lambda name: chart.data.schema[name].is_numeric() * (1 if name in in_tooltip else 2))
    on_axis = Counter(axis for axis, _ in {(channel.removesuffix("2"), d["field"]) for channel, d in found})
    titles: dict[str, str] = {}
    for channel, definition in sorted(found, key=lambda pair: pair[0] == "tooltip"):
        title = definition.get("title")
        if isinstance(title, str) and (channel == "tooltip" or on_axis[channel] == 1):
            titles[definition["field"]] = "Value" if title == CHOSEN_METRIC else title
    in_percent = {channel for channel, d in found if channel in ("x", "y") and _is_percent(d)}
    formats: dict[str, Format] = {
        definition["field"]: "percent"
        for channel, definition in found
        if _is_percent(definition) or channel.removesuffix("2") in in_percent
    }
    figures = (chart.data[name] for name in fields if chart.data.schema[name].is_float())
    whole: dict[str, Format] = {column.name: "integer" for column in figures if (column % 1 == 0).all()}
    headings = {name: _HEADINGS.get(name, name.replace("_", " ")) for name in fields} | titles
    return Numbers({name: capitalised(heading) for name, heading in headings.items()}, whole | formats)


def _is_percent(definition: Spec) -> bool:
    guides = (definition, definition.get("axis") or {}, definition.get("legend") or {})
    return any(str(guide.get("format")).endswith("%") for guide in guides)


def _thinned(rows: pl.DataFrame, line: list[str]) -> pl.DataFrame:
    at, last = pl.int_range(pl.len()), pl.len().cast(pl.Int64) - 1
    steps = _POINTS_OF_A_LINE - 1
    kept = (last <= steps) | (at * steps // last != (at - 1) * steps // last)
    return rows.filter(kept.over(list(dict.fromkeys(line))) if line else kept)
