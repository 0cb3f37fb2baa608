"""The medians: sample sizes, centres, annotators, prizes and delays."""

from collections.abc import Iterator

import polars as pl

from evenhand.core.words import counted
from evenhand.pages.blocks import QUARTILES, Block, Chart, Heading, Numbers, Table
from evenhand.pages.theme import BLUE, INK, ORANGE
from evenhand.surveying.report.shares import REVIEW_MARK, SPECIAL_COUNTS, span_text


def size_blocks(medians: pl.DataFrame) -> Iterator[Block]:
    known = medians.filter(pl.col("total") > 0)
    if known.is_empty():
        return
    yield Heading("Sizes and numbers")
    samples = known.filter(pl.col("item").str.ends_with("-cases") | (pl.col("item") == "patients"))
    if samples.height:
        yield _boxes(samples)
    span = "{:,.10g} to {:,.10g}"
    rows = known.with_columns(
        interval=span_text(span),
        middle=span_text(span, "q1", "q3"),
        given=pl.Series([counted(total, level) for total, level in known.select("total", "level").rows()]),
    )
    columns = {"label": "Quantity", "median": "Median", "interval": "95% interval", "published": "Review"}
    yield Table(
        "survey-medians",
        "Medians",
        rows,
        columns | {"middle": "Middle half", "given": "Given by"} | SPECIAL_COUNTS,
        {"median": "integer", "published": "integer"},
        "Each median is of those that give the number. With too few, there is no interval.",
    )


def _boxes(samples: pl.DataFrame) -> Chart:
    ticks = [0, *(10**power for power in range(1, len(f"{max(samples['max']):.0f}")))]
    x = {
        "type": "quantitative",
        "title": "Number in a task (logarithmic)",
        "scale": {"type": "symlog", "nice": False, "domainMin": 0},
        "axis": {"values": ticks, "format": ",d"},
    }
    spec = {
        "width": "container",
        "height": {"step": 30},
        "encoding": {"y": {"field": "label", "type": "nominal", "sort": None, "title": None}},
        "layer": [
            {
                "mark": {"type": "rule", "color": INK},
                "encoding": {"x": {"field": "min", **x}, "x2": {"field": "max"}},
            },
            {
                "mark": {"type": "bar", "height": 16, "color": BLUE},
                "encoding": {"x": {"field": "q1", **x}, "x2": {"field": "q3"}},
            },
            {
                "mark": {"type": "tick", "size": 22, "thickness": 2, "color": INK},
                "encoding": {"x": {"field": "median", **x}},
            },
            {"mark": {**REVIEW_MARK, "color": ORANGE}, "encoding": {"x": {"field": "published", **x}}},
        ],
    }
    data = samples.select(
        "min", "q1", "median", "q3", "max", "published", label=pl.format("{} ({} tasks)", "label", "total")
    )
    medians = ", ".join(
        f"{label.lower()} {median:,.10g}" for label, median in samples.select("label", "median").rows()
    )
    reading = "The line is the range, the box the middle half, the tick the median, the diamond the review's."
    figures = {"min": "Least", **QUARTILES, "max": "Most", "published": "Review"}
    numbers = Numbers({"label": "Quantity", **figures}, dict.fromkeys(figures, "integer"))
    return Chart("survey-sizes", "Sample sizes", spec, data, reading, f"Medians: {medians}.", numbers=numbers)
