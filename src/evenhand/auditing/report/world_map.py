"""A map of the world that needs no network: the outlines travel in the chart."""

from functools import cache
from itertools import pairwise
from typing import Any

import polars as pl

from evenhand.auditing.countries import all_countries
from evenhand.pages.blocks import Chart
from evenhand.pages.theme import BLUE, GREY, INK, PALE

_LIGHT_BLUE = "#bcdcf0"
_VISIBLE_AREA = 60_000  # square kilometres
_SMALL = 2_000_000  # people; a country with no outline and fewer than this is drawn only if it has a value


def world_map(
    name: str,
    title: str,
    data: pl.DataFrame,
    *,
    legend: str | None,
    reading: str,
    alternative: str,
    number_format: str = ",",
    choices: tuple[str, ...] = (),
) -> Chart:
    """Shade countries. `data` has the columns `code` (ISO alpha-2) and `value`, and any `choices`.

    With no `legend`, every country in `data` gets one colour.
    """
    countries = all_countries()
    places = [countries[code] for code in data["code"]]
    # A dot keeps a small country in sight, and stands in for a missing outline.
    centres = [None if place.outline and place.area > _VISIBLE_AREA else place.centre for place in places]
    rows = data.with_columns(
        pl.Series("country", [place.name for place in places], pl.String),
        *(
            pl.Series(axis, [centre[index] if centre else None for centre in centres], pl.Float64)
            for index, axis in enumerate(("latitude", "longitude"))
        ),
    )
    colour: dict[str, Any] = {"value": BLUE}
    tooltip: list[dict[str, Any]] = [{"field": "country", "type": "nominal", "title": "Country"}]
    if legend:
        measure = {"field": "value", "type": "quantitative", "title": legend}
        whole = {"tickMinStep": 1} if data["value"].dtype.is_integer() else {}
        scale = {"range": [_LIGHT_BLUE, BLUE], "domain": [0, max(data["value"].drop_nulls(), default=1)]}
        colour = measure | {
            "scale": scale,
            "legend": {"format": number_format, "titleLimit": 320, "tickCount": 4} | whole,
        }
        tooltip.append(measure | {"format": number_format})
    shaded = [
        {"code": code, "shape": _outline(code)}
        for code in sorted(set(data["code"]))
        if countries[code].outline
    ]
    land = [_outline(code) for code, country in countries.items() if country.outline and code != "AQ"]
    dots = [
        {"latitude": country.centre[0], "longitude": country.centre[1]}
        for country in countries.values()
        if country.centre and not country.outline and country.population > _SMALL
    ]
    position = {axis: {"field": axis, "type": "quantitative"} for axis in ("latitude", "longitude")}
    spec = {
        "width": "container",
        "height": 340,
        "projection": {"type": "equalEarth"},
        "layer": [
            {
                "data": {"values": dots},
                "mark": {"type": "circle", "color": PALE, "size": 90, "opacity": 1, "aria": False},
                "encoding": position,
            },
            {
                "data": {"values": land},
                "mark": {
                    "type": "geoshape",
                    "fill": PALE,
                    "stroke": "white",
                    "strokeWidth": 0.4,
                    "aria": False,
                },
            },
            {
                "transform": [
                    {
                        "lookup": "code",
                        "from": {"data": {"values": shaded}, "key": "code", "fields": ["shape"]},
                    },
                    {"filter": "isValid(datum.shape)"},
                ],
                "mark": {"type": "geoshape", "stroke": GREY, "strokeWidth": 0.4},
                "encoding": {
                    "shape": {"field": "shape", "type": "geojson"},
                    "color": colour,
                    "tooltip": tooltip,
                },
            },
            {
                "transform": [{"filter": "isValid(datum.latitude)"}],
                "mark": {"type": "circle", "size": 26, "opacity": 1, "stroke": INK, "strokeWidth": 0.6},
                "encoding": position | {"color": colour, "tooltip": tooltip},
            },
        ],
    }
    return Chart(name, title, spec, rows, reading, alternative, choices)


@cache
def _outline(code: str) -> dict[str, Any]:
    geometry = all_countries()[code].outline or {}
    polygons = geometry["coordinates"] if geometry["type"] == "MultiPolygon" else [geometry["coordinates"]]
    rings = [[_oriented(ring, outer=not index) for index, ring in enumerate(polygon)] for polygon in polygons]
    return {"type": "Feature", "geometry": {"type": "MultiPolygon", "coordinates": rings}}


def _oriented(ring: list[list[float]], *, outer: bool) -> list[list[float]]:
    """Vega fills the side on the right, so an outer ring that runs anticlockwise would flood the globe."""
    points = [[round(x, 2), round(y, 2)] for x, y in ring]
    clockwise = sum((x2 - x1) * (y2 + y1) for (x1, y1), (x2, y2) in pairwise(points)) > 0
    return points if clockwise == outer else points[::-1]
