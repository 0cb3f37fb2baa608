"""Makes room for a chart's labels. None is cut short: a long one is wrapped, and its row grows to hold it."""

import json
import math
import re
import textwrap
from dataclasses import dataclass

import polars as pl

from evenhand.pages.blocks import Chart, first_choice
from evenhand.pages.encodings import Spec, encoded, mark_type, views
from evenhand.pages.theme import themed

NARROW_PX = 560  # a chart with less room than this is laid out for a phone or a journal's column
CHARACTER_PX = 6.2
_LINE_PX, _GAP_PX, _SCREEN_PX = 13, 6, 800
_SLANTED, _UPRIGHT = 24, 80  # the characters of a line over a column; a longer label does not slant
_LEGENDS = ("color", "fill", "stroke", "shape", "strokeDash")


@dataclass(frozen=True)
class _Room:
    """The characters of one line."""

    row: int
    legend: int
    title: int


_WIDE, _NARROW = _Room(row=44, legend=90, title=60), _Room(row=22, legend=30, title=34)


def laid_out(chart: Chart, *, narrow: bool = False) -> Spec:
    """The chart's specification, in the report's theme. `usermeta.minWidth` is the least width that is legible."""
    spec: Spec = json.loads(json.dumps(chart.spec))  # a copy in which no two views share a definition
    room = _NARROW if narrow else _WIDE
    beside, across, row_px, rows = 0, 0, 0, 0
    for view in views(spec):
        for channel, definition in list(encoded(view)):
            for guide in ("axis", "legend", "header"):
                (definition.get(guide) or {}).pop("labelLimit", None)
            if (
                channel == "x"
                and isinstance(title := definition.get("title"), str)
                and len(title) > room.title
            ):
                definition["title"] = textwrap.wrap(title, room.title)
            if not (labels := _labels(chart.data, definition)):
                continue
            is_name = channel == "text" and mark_type(view) == "text" and "limit" in view["mark"]
            if is_name or (channel == "y" and definition.get("axis", {}) is not None):
                (_wrap_names if is_name else _wrap_rows)(view, definition, room.row)
                beside = max(beside, min(max(map(len, labels)), room.row))
                if (lines := _most_lines(labels, room.row)) > 1:
                    row_px = max(row_px, lines * _LINE_PX + _GAP_PX)
                rows = max(rows, first_choice(chart)[definition["field"]].n_unique())
            elif channel == "x" and definition.get("axis", {}) is not None:
                columns = first_choice(chart)[definition["field"]].n_unique()
                across = max(across, columns * _wrap_columns(definition, labels))
            elif channel in _LEGENDS and definition.get("legend", {}) is not None:
                _wrap_legend(definition, labels, room)
    for view in views(spec):
        _heighten(view, row_px, rows)
    if _height(spec, rows) > _SCREEN_PX:  # at its foot, the axis would be met only after every row
        spec["config"] = {"axisX": {"orient": "top"}} | spec.get("config", {})
    least = across + round(beside * CHARACTER_PX) + 40 if across else 0
    return themed({**spec, "usermeta": {"minWidth": least} | spec.get("usermeta", {})})


def _labels(data: pl.DataFrame, definition: Spec) -> list[str]:
    if definition["field"] not in data.columns or data.schema[definition["field"]] not in (
        pl.String,
        pl.Enum,
    ):
        return []
    return list(data[definition["field"]].drop_nulls().unique())


def _line_pattern(width: int) -> str:
    """One line: up to a space or a joining sign, or else the whole width. Python and JavaScript read it alike."""
    return rf"(.{{1,{width}}})(?:\s+|$|(?<=[-_/]))|(.{{{width}}})"


def _most_lines(labels: list[str], width: int) -> int:
    return max(len(re.findall(_line_pattern(width), label)) for label in labels)


def _lines(text: str, width: int) -> str:
    """An expression for the lines of the text that another expression gives."""
    pattern = f"regexp({json.dumps(_line_pattern(width))}, 'gu')"
    return f"split(trim(replace('' + {text}, {pattern}, '$1$2\\n')), '\\n')"


def _centring(lines: str) -> Spec:
    """Vega puts the first line where the label belongs, and the rest below it."""
    return {"expr": f"(1 - length({lines})) * {_LINE_PX / 2}"}


def _wrapped_axis(definition: Spec, width: int) -> Spec:
    lines = _lines("datum.value", width)
    wrapped = {"labelExpr": lines, "labelLineHeight": _LINE_PX, "labelOffset": _centring(lines)}
    axis: Spec = definition.get("axis", {})
    return axis if "labelExpr" in axis else axis | wrapped


def _wrap_rows(_: Spec, definition: Spec, width: int) -> None:
    definition["axis"] = _wrapped_axis(definition, width)


def _wrap_names(view: Spec, definition: Spec, width: int) -> None:
    """A text mark with a `limit` names a row."""
    lines = _lines(f"datum[{json.dumps(definition['field'])}]", width)
    del view["mark"]["limit"], view["encoding"]["text"]
    view["mark"] |= {"text": {"expr": lines}, "lineHeight": _LINE_PX, "dy": _centring(lines)}


def _wrap_columns(definition: Spec, labels: list[str]) -> int:
    """Return the width that a column needs."""
    if max(map(len, labels)) > _SLANTED:
        definition["axis"] = _wrapped_axis(definition, _UPRIGHT) | {"labelAngle": -90}
    slant = math.radians(abs(definition.get("axis", {}).get("labelAngle") or 90))
    return round(_most_lines(labels, _UPRIGHT) * _LINE_PX / math.sin(slant)) + 3


def _wrap_legend(definition: Spec, labels: list[str], room: _Room) -> None:
    legend = definition.setdefault("legend", {})
    if isinstance(domain := (definition.get("scale") or {}).get("domain"), list):
        labels = [*map(str, domain)] or labels
    width = min(room.legend, _WIDE.row)
    entry = min(max(map(len, labels)), width) + 4  # with its symbol
    in_one_row = sum(len(label) + 4 for label in labels) <= room.legend
    legend["columns"] = 0 if in_one_row else max(1, room.legend // entry)
    if _most_lines(labels, width) > 1:
        legend.setdefault("labelExpr", _lines("datum.label", width))


def _height(spec: Spec, rows: int) -> float:
    height = spec.get("height", 0)
    return float(height["step"] * rows if isinstance(height, dict) else height)


def _heighten(view: Spec, row_px: int, rows: int) -> None:
    height = view.get("height")
    if isinstance(height, dict):
        has_bars = any("yOffset" in inner.get("encoding", {}) for inner in views(view))
        side_by_side = has_bars and height.get("for") != "position"  # the step is then one bar's
        if row_px > height["step"] * (1 + side_by_side):
            height |= {"step": row_px} | ({"for": "position"} if side_by_side else {})
    elif isinstance(height, int):
        view["height"] = max(height, row_px * rows)
