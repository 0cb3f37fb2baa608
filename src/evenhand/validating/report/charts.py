"""A chart for each curve: the teams together, and each team by group."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from evenhand.pages.blocks import Block, Chart, Details, Heading
from evenhand.pages.theme import GREY
from evenhand.validating.curves import (
    DECISION,
    FROC,
    KAPLAN_MEIER,
    PRECISION_RECALL,
    RELIABILITY,
    ROC,
    TREAT_ALL,
)
from evenhand.validating.report.wording import choices, cut_note, fitting

_WHOLE = {"domain": [0, 1]}
_MOST_POINTS = 4000
_LOWEST_BENEFIT = -0.05


@dataclass(frozen=True)
class _Look:
    title: str
    x: str
    y: str
    reading: str
    x_scale: Any = None
    diagonal: bool = False
    steps: bool = False


_LOOKS = {
    ROC: _Look(
        "ROC curve", "1 − specificity", "Sensitivity", "Higher is better, and the diagonal is chance.", diagonal=True
    ),
    PRECISION_RECALL: _Look(
        "Precision-recall curve", "Sensitivity", "PPV", "Higher is better. PPV is lower where positive cases are rarer."
    ),
    RELIABILITY: _Look(
        "Reliability curve", "Predicted risk", "Observed rate",
        "Calibrated risks lie on the diagonal, and a flatter curve is overconfident.", diagonal=True,
    ),
    DECISION: _Look(
        "Decision curve", "Risk threshold", "Net benefit",
        "A model helps where it lies above 0, which is treating nobody, and above the dashed line of treating all.",
    ),
    FROC: _Look(
        "FROC curve", "False positives per scan", "Lesions found", "Higher is better.", {"type": "log", "base": 2}
    ),
    KAPLAN_MEIER: _Look(
        "Kaplan-Meier curves by risk group", "Time", "Free of the event",
        "The cases are cut into thirds by predicted risk. The further apart the lines, the better.", {}, steps=True,
    ),
}  # fmt: skip


def curve_blocks(curves: pl.DataFrame) -> Iterator[Block]:
    yield Heading("Curves")
    by_group = []
    for (name,), rows in curves.partition_by("curve", as_dict=True).items():
        overall, groups = rows.filter(attribute=""), rows.filter(pl.col("attribute") != "")
        by_risk = name == KAPLAN_MEIER
        if overall.height:
            yield _chart(name, overall, *(("line", "team") if by_risk else ("team",)))
        if groups.height:
            by_group.append(
                _chart(name, groups, *(("line", "group") if by_risk else ("group",)), by_group=True)
            )
    if by_group:
        yield Details("The curves by group", by_group)


def _chart(name: str, rows: pl.DataFrame, colour: str, *picked: str, by_group: bool = False) -> Chart:
    look, data = _LOOKS[name], fitting(rows, _MOST_POINTS)

    def number(field: str, title: str, **more: Any) -> dict[str, Any]:
        return {"field": field, "type": "quantitative", "title": title, **more}

    x = number("x", look.x, scale=_WHOLE if look.x_scale is None else look.x_scale)
    y = number(
        "y", look.y, scale={"domainMin": _LOWEST_BENEFIT, "nice": False} if name == DECISION else _WHOLE
    )
    shade = {"field": colour, "type": "nominal", "title": None, "sort": None, "legend": {"symbolOpacity": 1}}
    shape = {"interpolate": "step-after" if look.steps else "linear", "clip": name == DECISION}
    own, everyone = ({"filter": f"datum.line {sign} '{TREAT_ALL}'"} for sign in ("!=", "=="))
    line = {"x": x, "y": y, "color": shade}
    layers: list[dict[str, Any]] = [
        {
            "transform": [own],
            "mark": {"type": "area", "opacity": 0.15, **shape},
            "encoding": line | {"y": y | {"field": "low", "stack": None}, "y2": {"field": "high"}},
        },
        {
            "transform": [own],
            "mark": {"type": "line", "point": name == RELIABILITY, **shape},
            "encoding": line
            | {"tooltip": [number("x", look.x, format=".3~f"), number("y", look.y, format=".3~f")]},
        },
    ]
    if name == DECISION:
        dashed = {"type": "line", "strokeDash": [4, 4], "strokeWidth": 1, **shape}
        layers.append(
            {"transform": [everyone], "mark": dashed, "encoding": line | {"detail": {"field": "line"}}}
        )
    if look.diagonal:
        ends = {"x": {"datum": 0}, "y": {"datum": 0}, "x2": {"datum": 1}, "y2": {"datum": 1}}
        rule = {"type": "rule", "color": GREY, "strokeDash": [4, 4]}
        layers.append({"data": {"values": [{}]}, "mark": rule, "encoding": ends})
    return Chart(
        f"validation-{name}" + "-by-group" * by_group,
        look.title + ", by group" * by_group,
        {"width": "container", "height": 300, "layer": layers},
        data,
        f"{look.reading} Bands are pointwise 95% intervals.{cut_note(data, rows, 'curves')}",
        f"{look.y} against {look.x.lower()}, with a line and a band for each {'risk group' if look.steps else colour}.",
        choices(data, *(("team", "attribute") if by_group else ()), *picked),
    )
