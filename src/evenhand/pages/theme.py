"""The look that every chart shares. The colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from typing import Any

BLUE, ORANGE, GREEN, RED, SKY, PURPLE, YELLOW = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#F0E442",
)  # fmt: skip
INK, GREY, PALE = "#1c2733", "#7b8794", "#e4e8ec"
PALETTE = (BLUE, ORANGE, GREEN, RED, SKY, PURPLE, YELLOW, INK)
FONT, FONT_PX = "Helvetica, Arial, Liberation Sans, sans-serif", 12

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
        "labelLimit": 0,
    },
    "axisXQuantitative": {"tickCount": {"expr": "clamp(width / 80, 3, 8)"}, "labelSeparation": 6},
    "legend": {"orient": "top", "labelFontSize": FONT_PX, "titleFontSize": FONT_PX, "labelLimit": 0},
    "header": {"labelFontSize": FONT_PX, "labelFontWeight": "bold", "labelColor": INK},
    "range": {"category": list(PALETTE)},
}


def themed(spec: dict[str, Any]) -> dict[str, Any]:
    config = dict(CONFIG)
    for key, setting in spec.get("config", {}).items():
        config[key] = {**CONFIG.get(key, {}), **setting} if isinstance(setting, dict) else setting
    return {**spec, "config": config}
