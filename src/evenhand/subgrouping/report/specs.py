"""The charts' Vega-Lite."""

from typing import Any

from evenhand.pages.encodings import Spec
from evenhand.pages.theme import BLUE, GREY, INK, ORANGE, PALE, RED
from evenhand.subgrouping.report.view import headings
from evenhand.subgrouping.terms import MISCALIBRATED, TOO_FEW, WITHIN_MARGIN, WORSE


def _number(field: str, title: str, **more: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, **more}


def _names(field: str, order: str, **more: Any) -> Spec:
    return {"field": field, "type": "nominal", "title": None, "sort": {"field": order, "op": "min"}, **more}


def _tooltip(*fields: str) -> list[Spec]:
    figures = ("estimate", "low", "high", "compared_estimate", "score", "raw_gap", "adjusted_gap")
    return [
        {
            "field": name,
            "title": heading,
            **({"type": "quantitative", "format": ".3~f"} if name in figures else {}),
        }
        for name, heading in headings(*fields).items()
    ]


def _layers(encoding: Spec, *layers: Spec, step: int = 20) -> Spec:
    return {"width": "container", "height": {"step": step}, "encoding": encoding, "layer": list(layers)}


def _diverging(field: str, title: str, low: str, high: str, **legend: Any) -> Spec:
    scale = {"domain": [-4, 0, 4], "range": [low, "#f4f4f4", high], "clamp": True, "interpolate": "lab"}
    return {"mark": _CELLS, "encoding": {"color": _number(field, title, scale=scale, legend=legend)}}


def _categories(field: str, domain: list[str], shown_as: list[str], **more: Any) -> Spec:
    return {
        "field": field,
        "type": "nominal",
        "title": None,
        "scale": {"domain": domain, "range": shown_as},
        **more,
    }


_CELLS = {"type": "rect", "stroke": "white"}
_GROUPS = _names("label", "order")
_TEAMS = _names("team", "place", axis={"orient": "top", "labelAngle": -40})
_VERDICTS = [WORSE, WITHIN_MARGIN, TOO_FEW, MISCALIBRATED]
_SHADES = "datum.value < 0 ? 'much worse' : datum.value > 0 ? 'much better' : 'same'"

HEAT_MAP = _layers(
    {
        "x": _TEAMS,
        "y": _GROUPS,
        "tooltip": _tooltip(
            "team", "label", "n", "estimate", "compared_with", "compared_estimate", "verdict"
        ),
    },
    {"transform": [{"filter": "!datum.small && isValid(datum.margins)"}]}
    | _diverging(
        "margins",
        "Against the other groups",
        RED,
        BLUE,
        values=[-4, 0, 4],
        labelExpr=_SHADES,
        gradientLength=180,
    ),
    {"transform": [{"filter": "datum.small"}], "mark": {"type": "text", "text": "–", "color": GREY}},
    {
        "transform": [{"filter": f"datum.verdict == '{WORSE}'"}],
        "mark": {"type": "circle", "color": INK, "size": 36, "opacity": 1},
    },
    step=18,
)


def forest(*, miscalibrated: bool) -> Spec:
    verdicts = _VERDICTS[: (count := 3 + miscalibrated)]
    return _layers(
        {
            "y": _names("counted", "order"),
            "color": _categories("verdict", verdicts, [RED, BLUE, GREY, ORANGE][:count]),
            "tooltip": _tooltip("label", "n", "estimate", "low", "high", "verdict"),
        },
        {
            "mark": {"type": "rule", "strokeWidth": 2},
            "encoding": {
                "x": _number("low", "Estimate, with its 95% interval", scale={"zero": False}),
                "x2": {"field": "high"},
            },
        },
        {
            "mark": {"type": "point", "size": 55, "opacity": 1, "filled": True},
            "encoding": {
                "x": _number("estimate", "Estimate, with its 95% interval"),
                "shape": _categories(
                    "verdict", verdicts, ["diamond", "circle", "square", "triangle"][:count]
                ),
            },
        },
    )


CURVE: Spec = {
    "width": "container",
    "height": 260,
    "encoding": {"x": _number("value", "Value of the attribute", scale={"zero": False})},
    "layer": [
        {
            "mark": {"type": "area", "opacity": 0.2, "interpolate": "monotone"},
            "encoding": {"y": _number("low", "Estimate", scale={"zero": False}), "y2": {"field": "high"}},
        },
        {
            "mark": {"type": "line", "interpolate": "monotone"},
            "encoding": {"y": _number("estimate", "Estimate")},
        },
    ],
}

_GAP = "Gap between the best and the worst group"
_KINDS = ["raw gap", "adjusted gap"]
_ATTRIBUTES = {"field": "attribute", "type": "nominal", "title": None, "sort": None}
ADJUSTED = _layers(
    {},
    {"mark": {"type": "rule", "color": INK, "strokeDash": [3, 3]}, "encoding": {"x": {"datum": 0}}},
    {
        "mark": {"type": "rule", "strokeWidth": 2, "color": BLUE},
        "encoding": {"y": _ATTRIBUTES, "x": _number("low", _GAP), "x2": {"field": "high"}},
    },
    {
        "transform": [
            {"fold": ["raw_gap", "adjusted_gap"]},
            {"calculate": "replace(datum.key, '_', ' ')", "as": "kind"},
        ],
        "mark": {"type": "point", "filled": True, "size": 80, "opacity": 1},
        "encoding": {
            "y": _ATTRIBUTES,
            "x": _number("value", _GAP),
            "color": _categories("kind", _KINDS, [ORANGE, BLUE]),
            "shape": _categories("kind", _KINDS, ["square", "circle"]),
            "tooltip": _tooltip("attribute", "raw_gap", "adjusted_gap", "held_equal"),
        },
    },
    step=28,
)

COVERAGE = _layers(
    {
        "x": _names("other_group", "order", axis={"orient": "top", "labelAngle": -30}),
        "y": _names("group", "order"),
    },
    {
        "mark": _CELLS,
        "encoding": {
            "color": _categories(
                "cases", ["none", "few", "enough"], ["#f0a988", "#fbe3ad", PALE], title="How many"
            )
        },
    },
    {
        "transform": [{"filter": "isValid(datum.n)"}],
        "mark": {"type": "text", "color": INK},
        "encoding": {"text": _number("n", "Cases", format=",")},
    },
    step=24,
)

RANKS = _layers(
    {"x": _TEAMS, "y": _GROUPS, "tooltip": _tooltip("team", "label", "n", "rank", "overall_rank", "score")},
    {"transform": [{"calculate": "datum.overall_rank - datum.rank", "as": "moved"}]}
    | _diverging(
        "moved", "Places gained in the group", ORANGE, "#7fbbe0", values=[-4, -2, 0, 2, 4], format="d"
    ),
    {"mark": {"type": "text", "color": INK, "fontSize": 11}, "encoding": {"text": _number("rank", "Place")}},
    step=18,
)
