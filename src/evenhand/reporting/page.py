"""Sections to one HTML file that needs no network."""

import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Any

import jinja2
import polars as pl
from markupsafe import Markup

from evenhand.reporting.blocks import Chart, Section, Table, walk
from evenhand.reporting.formats import column_format, text_rows
from evenhand.reporting.theme import themed
from evenhand.reporting.vega import vega_script
from evenhand.tables.part import Part, Provenance

MAX_TABLE_ROWS = 1000

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("evenhand.reporting", "assets"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_page(
    title: str, parts: Sequence[Part], sections: Sequence[Section], provenance: Provenance
) -> str:
    charts = [block for section in sections for block in walk(section.blocks) if isinstance(block, Chart)]
    frames = list({id(chart.data): chart.data for chart in charts}.values())
    position = {id(frame): index for index, frame in enumerate(frames)}
    payload = {
        "frames": [_packed(frame) for frame in frames],
        "charts": [
            {"spec": themed(chart), "frame": position[id(chart.data)], "choices": list(chart.choices)}
            for chart in charts
        ],
    }
    assets = files("evenhand.reporting") / "assets"
    return _templates.get_template("report.html").render(
        title=title,
        sections=list(zip(parts, sections, strict=True)),
        references=list(dict.fromkeys(entry for section in sections for entry in section.references)),
        provenance=provenance,
        inputs=[
            ("/".join(PurePosixPath(path).parts[-2:]), digest)
            for path, digest in sorted(provenance.inputs.items())
        ],
        charts=charts,
        table_view=_table_view,
        payload=_script_json(payload),
        style=Markup((assets / "report.css").read_text("utf-8")),
        script=Markup((assets / "report.js").read_text("utf-8")),
        vega=Markup(vega_script() if charts else ""),
    )


def _table_view(table: Table) -> dict[str, Any]:
    rows = table.data.head(MAX_TABLE_ROWS)
    numeric = [column_format(table, name) != "text" for name in table.columns]
    values = zip(*(rows[name] for name in table.columns), strict=True)
    return {
        "headings": list(zip(table.columns.values(), numeric, strict=True)),
        "hidden": table.data.height - rows.height,
        "rows": [
            {
                "cells": list(zip(texts, own, numeric, strict=True)),
                "choice": json.dumps([rows[name][index] for name in table.choices]),
                "emphasis": bool(table.emphasis and rows[table.emphasis][index]),
            }
            for index, (texts, own) in enumerate(zip(text_rows(table, rows), values, strict=True))
        ],
    }


def _packed(frame: pl.DataFrame) -> dict[str, Any]:
    """Column by column, with each distinct text held once and numbers at the precision of a screen."""
    columns: dict[str, Any] = {}
    for column in frame:
        if column.dtype.is_float():
            finite = column.set(~column.is_finite().fill_null(True), None)
            columns[column.name] = {"values": [v if v is None else float(f"{v:.5g}") for v in finite]}
        elif column.dtype.is_integer() or column.dtype == pl.Boolean:
            columns[column.name] = {"values": column.to_list()}
        else:
            levels: dict[str | None, int] = {}
            codes = [levels.setdefault(text, len(levels)) for text in column.cast(pl.String)]
            columns[column.name] = {"values": codes, "levels": list(levels)}
    return {"height": frame.height, "columns": columns}


def _script_json(value: Any) -> Markup:
    # With no "<" in it, no text can close the script element.
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return Markup(text.replace("<", "\\u003c"))
