"""The look that every chart shares. The colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from typing import Any

from evenhand.reporting.blocks import Chart

BLUE, ORANGE, GREEN, RED, SKY, PURPLE, YELLOW = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#F0E442",
)  # fmt: skip
INK, GREY, PALE = "#1c2733", "#7b8794", "#e4e8ec"
PALETTE = (BLUE, ORANGE, GREEN, RED, SKY, PURPLE, YELLOW, INK)

CONFIG: dict[str, Any] = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "background": "white",
    "view": {"stroke": None},
    "mark": {"color": BLUE},
    "axis": {
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "labelColor": INK,
        "titleColor": INK,
        "gridColor": PALE,
        "domainColor": GREY,
        "tickColor": GREY,
        "labelLimit": 220,
    },
    "legend": {"orient": "top", "labelFontSize": 12, "titleFontSize": 12, "labelLimit": 260},
    "header": {"labelFontSize": 12, "labelFontWeight": "bold", "labelColor": INK},
    "range": {"category": list(PALETTE)},
}


def themed(chart: Chart) -> dict[str, Any]:
    return {**chart.spec, "config": CONFIG | dict(chart.spec.get("config", {}))}
