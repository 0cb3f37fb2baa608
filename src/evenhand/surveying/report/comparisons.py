"""Beyond the review: trends, venues, and what no benchmark covers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from evenhand.core.words import counted, listed, p_text, percent_text
from evenhand.pages.blocks import Block, Bullets, Chart, Details, Heading, Table, Text
from evenhand.pages.theme import BLUE, INK, PALE
from evenhand.surveying.clustered import MIN_CLUSTERS, MIN_YEARS
from evenhand.surveying.report.shares import share_numbers, with_figure_names

ALPHA = 0.05
_MOST_PAIRS = 40
_PERCENT = {
    "type": "quantitative",
    "title": "Share of tasks (%), with 95% interval",
    "scale": {"domain": [0, 100]},
}
_TOOLTIP = [{"field": "text", "title": "Tasks"}, {"field": "percent", "title": "Percent", "format": ".1f"}]


def trend_blocks(tables: Mapping[str, pl.DataFrame]) -> Iterator[Block]:
    years, trends = (_with_names(tables[name], tables["summary"]) for name in ("years", "trends"))
    if years["year"].n_unique() < 2:
        return
    yield Heading("Trends over the years")
    trends = trends.sort("p_value", maintain_order=True).with_columns(clear=pl.col("p_adjusted") <= ALPHA)
    clear = [
        f"{row['figure']} ({row['points_per_year']:+.1f} points a year, adjusted {p_text(row['p_adjusted'])})"
        for row in trends.filter("clear").iter_rows(named=True)
    ]
    needs = f"A trend needs {MIN_YEARS} years and {MIN_CLUSTERS} series, and none could be tested."
    yield from _verdict(clear, trends.height, "change over the years", needs)
    yield _interval_chart(years, "year")
    if trends.height:
        columns = {"figure": "Figure", "total": "Tasks", "points_per_year": "Points a year"}
        columns |= {"low": "95% from", "high": "to", "p_value": "p", "p_adjusted": "Adjusted p"}
        slopes = ("points_per_year", "low", "high")
        rows = trends.with_columns(pl.col(slopes).round(1))
        formats: Any = dict.fromkeys(slopes, "integer") | {"p_value": "p", "p_adjusted": "p"}
        reading = "The slope of a straight line through the years, in percentage points."
        yield Details(
            "Every trend",
            [Table("survey-trends", "Trends", rows, columns, formats, reading, emphasis="clear")],
        )


def venue_blocks(tables: Mapping[str, pl.DataFrame]) -> Iterator[Block]:
    venues = _with_names(tables["venues"], tables["summary"])
    if venues.is_empty():
        return
    yield Heading("Venues compared")
    tested = venues.filter("tested").sort("p_value", maintain_order=True)
    clear = []
    differing = tested.filter(pl.col("p_adjusted") <= ALPHA)
    for (figure,), rows in differing.group_by("figure", maintain_order=True):
        low, high = (rows.sort("percent", "venue").row(index, named=True) for index in (0, -1))
        clear.append(
            f"{figure} (from {percent_text(low['percent'] / 100)} at {low['venue']} to "
            f"{percent_text(high['percent'] / 100)} at {high['venue']}, adjusted {p_text(low['p_adjusted'])})"
        )
    needs = f"No test could be made: it needs two venues with {MIN_CLUSTERS} series each, and an outcome not too rare."
    yield from _verdict(clear, tested["item"].n_unique(), "differ between venues", needs)
    yield _interval_chart(venues, "venue")


def coverage_blocks(coverage: pl.DataFrame) -> Iterator[Block]:
    pairs = coverage.filter(pl.col("tasks_anywhere") > 0)
    if pairs.is_empty():
        return
    yield Heading("What no benchmark covers")
    by_continent = pairs.group_by("continent", maintain_order=True).agg(
        covered=(pl.col("tasks") > 0).sum(), pairs=pl.len()
    )
    counts = [
        f"{row['continent']} {row['covered']:,}"
        for row in by_continent.sort("covered", "continent").iter_rows(named=True)
    ]
    total = counted(by_continent["pairs"][0], "pair")
    yield Text(
        f"The tasks cover {total} of modality and body region. "
        f"Pairs with data from each continent: {listed(counts)}."
    )
    cells = pairs.select(
        "continent", "tasks",
        pair=pl.format("{}, {}", "modality", "body_region"),
        anywhere="tasks_anywhere", unknown="tasks_of_unknown_origin",
    ).sort("anywhere", descending=True, maintain_order=True)  # fmt: skip
    origin_unknown = cells.unique("pair", maintain_order=True).with_columns(
        continent=pl.lit("Unknown"), tasks="unknown"
    )
    shown = cells["pair"].unique(maintain_order=True).head(_MOST_PAIRS).implode()
    yield _heat_map(
        "survey-coverage",
        "Tasks by modality, body region and continent"
        + (f", for the {_MOST_PAIRS} commonest pairs" if origin_unknown.height > _MOST_PAIRS else ""),
        pl.concat([cells, origin_unknown])
        .filter(pl.col("pair").is_in(shown))
        .select(row="pair", column="continent", tasks="tasks"),
        "An empty cell is a gap, unless a task whose origin, modality or region is unknown or unsettled fills it. "
        "A task with several of each counts in every combination, so there may be more gaps.",
    )
    grid = coverage.unique(("modality", "body_region"), maintain_order=True)
    anywhere = _heat_map(
        "survey-coverage-anywhere",
        "Tasks by modality and body region",
        grid.select(row="body_region", column="modality", tasks="tasks_anywhere"),
        "No task of this survey covers an empty cell. Some make no clinical sense.",
    )
    yield Details("Pairs that no task covers on any continent", [anywhere])


def _with_names(table: pl.DataFrame, summary: pl.DataFrame) -> pl.DataFrame:
    return table.join(with_figure_names(summary).select("item", "figure"), on="item", maintain_order="left")


def _verdict(clear: Sequence[str], tests: int, verb: str, untested: str) -> Iterator[Block]:
    tested = f"Of {counted(tests, 'share')} tested"
    if not tests:
        yield Text(untested)
    elif not clear:
        yield Text(f"{tested}, none can be shown to {verb}. That does not show that they are the same.")
    else:
        yield Text(
            f"{tested}, {len(clear)} can be shown to {verb}{'. The clearest' if len(clear) > 8 else ''}:"
        )
        yield Bullets(clear[:8])


def _interval_chart(rows: pl.DataFrame, by: str) -> Chart:
    title = f"A share, {by} by {by}"
    reading = f"Each dot is the share of one {by}'s tasks, and its line a 95% interval. An unknown {by} is left out."
    group, value = ("x", "y") if by == "year" else ("y", "x")
    axis = {
        "field": by,
        "type": "ordinal",
        "sort": None,
        "title": None,
        "axis": {"labelAngle": 0, "labelOverlap": True},
    }
    offset = {"align": "left", "dx": 8} if by == "year" else {"dy": -12}
    spec = {
        "width": "container",
        "height": 240 if by == "year" else {"step": 40},
        "encoding": {group: axis, "tooltip": _TOOLTIP},
        "layer": [
            {
                "mark": {"type": "rule", "color": INK},
                "encoding": {value: {"field": "low", **_PERCENT}, f"{value}2": {"field": "high"}},
            },
            {
                "mark": {"type": "circle", "size": 90, "opacity": 1},
                "encoding": {value: {"field": "percent", **_PERCENT}},
            },
            {
                "mark": {"type": "text", "fontSize": 11, "color": INK, **offset},
                "encoding": {value: {"field": "percent", **_PERCENT}, "text": {"field": "text"}},
            },
        ],
    }
    data = rows.select("figure", by, "percent", "low", "high", text=pl.format("{} of {}", "count", "total"))
    return Chart(
        f"survey-by-{by}",
        title,
        spec,
        data,
        reading,
        f"The chosen share of tasks by {by}.",
        ("figure",),
        share_numbers(data.cast({by: pl.String}), {by: by.capitalize(), "text": "Tasks"}),
    )


def _heat_map(name: str, title: str, data: pl.DataFrame, reading: str) -> Chart:
    most = max(data["tasks"])
    cell = {"type": "nominal", "sort": None, "title": None}
    shade = {
        "field": "tasks",
        "type": "quantitative",
        "legend": None,
        "scale": {"domain": [0, most], "range": ["#cfe6f5", BLUE]},
    }
    spec = {
        "width": "container",
        "height": {"step": 24},
        "encoding": {
            "x": {
                "field": "column",
                **cell,
                "axis": {"orient": "top", "labelAngle": -30, "ticks": False, "domain": False},
            },
            "y": {"field": "row", **cell, "axis": {"ticks": False, "domain": False, "labelPadding": 6}},
        },
        "layer": [
            {
                "mark": {"type": "rect", "stroke": PALE},
                "encoding": {"color": {**shade, "condition": {"test": "datum.tasks == 0", "value": "white"}}},
            },
            {
                "transform": [{"filter": "datum.tasks > 0"}],
                "mark": {"type": "text", "fontSize": 12},
                "encoding": {
                    "text": {"field": "tasks"},
                    "color": {
                        "condition": {"test": f"datum.tasks > {0.6 * most}", "value": "white"},
                        "value": INK,
                    },
                },
            },
        ],
    }
    empty = f"{(data['tasks'] == 0).sum():,} of {counted(data.height, 'cell')} hold no task."
    return Chart(name, title, spec, data, reading, f"{title}: {empty}")
