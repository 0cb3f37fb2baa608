"""Pieces of Vega-Lite that the ranking's charts share. Teams run down the side, so that 60 still fit."""

from typing import Any

import polars as pl

from evenhand.pages.encodings import Spec
from evenhand.pages.formats import cell_text
from evenhand.pages.theme import GREY, PALETTE

COLOURED = len(PALETTE) - 2  # yellow and black make poor lines
TEAM_AXIS: Spec = {
    "field": "team",
    "type": "nominal",
    "sort": {"field": "position", "op": "min"},
    "axis": {"title": None, "ticks": False, "domain": False, "labelPadding": 6},
}
NAME_MARK: Spec = {
    "type": "text",
    "align": "right",
    "limit": 160,
    "fontSize": 12,
}  # left of a row; the page wraps it


def number(field: str, title: str | None = None, **more: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, **more}


def category(field: str, title: str | None = None, **more: Any) -> Spec:
    return {"field": field, "type": "nominal", "title": title, **more}


def layer(mark: Spec, only: str = "", **encoding: Spec | list[Spec]) -> Spec:
    return {"mark": mark, "encoding": encoding} | ({"transform": [{"filter": only}]} if only else {})


def row_height(data: pl.DataFrame) -> int:
    rows = most_teams(data)
    return 34 if rows <= 6 else 24 if rows <= 25 else 16


def most_teams(data: pl.DataFrame) -> int:
    return int(data["position"].to_numpy().max())


def team_rows(data: pl.DataFrame, *layers: Spec, grid: bool = False) -> Spec:
    return {
        "width": "container",
        "height": {"step": row_height(data)},
        "encoding": {"y": TEAM_AXIS | {"axis": TEAM_AXIS["axis"] | {"grid": grid}}},
        "layer": list(layers),
    }


def place_axis(field: str, title: str, last: int, **more: Any) -> Spec:
    ticks = list(range(1, last + 1)) if last <= 20 else [1, *range(5, last + 1, 5 * (1 + last // 100))]
    scale = {"domain": [0.5, last + 0.5], "nice": False, "zero": False, **more}
    return number(field, title, scale=scale, axis={"values": ticks, "format": "d", "grid": False})


def rank_shares(data: pl.DataFrame) -> pl.DataFrame:
    """One row for each team, whose `shares` read "1: 60%; 2: 40%"."""
    taken = data.filter(pl.col("share") > 0).sort("task", "position", "place")
    texts = [
        f"{place:g}: {cell_text(share, 'percent')}" for place, share in taken.select("place", "share").rows()
    ]
    return (
        taken.with_columns(shares=pl.Series(texts, dtype=pl.String))
        .group_by("task", "team", maintain_order=True)
        .agg(pl.col("shares").str.join("; "))
    )


def leader_colours(data: pl.DataFrame) -> tuple[pl.DataFrame, Spec]:
    """A colour for each of the first few teams, and grey for the rest."""
    label = pl.when(pl.col("position") <= COLOURED).then("team").otherwise(pl.lit("(others)"))
    colour = category(
        "label",
        sort={"field": "position", "op": "min"},
        scale={"range": [*PALETTE[:COLOURED], GREY]},
        legend={"symbolOpacity": 1},
    )
    return data.with_columns(label=label), colour
