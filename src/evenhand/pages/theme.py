"""The look that every chart shares. The colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from typing import Any

from evenhand.pages.blocks import Chart, first_choice

BLUE, ORANGE, GREEN, RED, SKY, PURPLE, YELLOW = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#F0E442",
)  # fmt: skip
INK, GREY, PALE = "#1c2733", "#7b8794", "#e4e8ec"
PALETTE = (BLUE, ORANGE, GREEN, RED, SKY, PURPLE, YELLOW, INK)
FONT, FONT_PX = "Helvetica, Arial, Liberation Sans, sans-serif", 12
_COLUMN_PX, _MARGINS_PX = 19, 180

CONFIG: dict[str, Any] = {
    "font": FONT,
    "background": "white",
    "view": {"stroke": None},
    "mark": {"color": BLUE},
    "axis": {
        "labelFontSize": FONT_PX,
        "titleFontSize": FONT_PX,
        "titleFontWeight": "normal",
        "labelColor": INK,
        "titleColor": INK,
        "gridColor": PALE,
        "domainColor": GREY,
        "tickColor": GREY,
        "labelLimit": 220,
    },
    "axisXQuantitative": {"tickCount": {"expr": "clamp(width / 80, 3, 8)"}},
    "legend": {"orient": "top", "labelFontSize": FONT_PX, "titleFontSize": FONT_PX, "labelLimit": 260},
    "header": {"labelFontSize": FONT_PX, "labelFontWeight": "bold", "labelColor": INK},
    "range": {"category": list(PALETTE)},
}


def themed(chart: Chart) -> dict[str, Any]:
    config = dict(CONFIG)
    for key, setting in chart.spec.get("config", {}).items():
        config[key] = {**CONFIG.get(key, {}), **setting} if isinstance(setting, dict) else setting
    return {"usermeta": {"minWidth": _least_width(chart)}, **chart.spec, "config": config}


def _least_width(chart: Chart) -> int:
    """Named columns stay legible: a narrow screen scrolls, and a narrow figure is scaled."""
    across = [view.get("encoding", {}).get("x", {}) for view in (chart.spec, *chart.spec.get("layer", ()))]
    fields = {x.get("field") for x in across if x.get("type") == "nominal"} & set(chart.data.columns)
    return max(
        (_MARGINS_PX + _COLUMN_PX * first_choice(chart)[field].n_unique() for field in fields), default=0
    )
