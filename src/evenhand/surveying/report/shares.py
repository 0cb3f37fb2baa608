"""The rows of the summary as bar charts and as words, always with their denominator."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from evenhand.core.words import counted, listed, percent_text
from evenhand.pages.blocks import Chart, Numbers
from evenhand.pages.theme import BLUE, GREY, INK, ORANGE

PUBLISHED = "Review, 2018–2023"
TOPICS = {
    "category": "Licence and access",
    "case": "Case",
    "access": "Access",
    "terms": "Terms",
    "licence-group": "Kind of licence",
    "licence": "Licence",
    "stars": "Stars",
    "undocumented": "Not fully reported",
    "partly-documented": "Partly reported",
    "problem": "Problem",
    "modality": "Modality",
    "body-region": "Body region",
    "country": "Country",
    "continent": "Continent",
    "year": "Year",
    "venue": "Venue",
    "edition": "Edition",
    "submission-type": "Submission",
    "award": "Award",
    "publication": "Paper",
    "publication-delay-years": "Years to the paper",
}
SPECIAL_COUNTS = {
    "not_reported": "Not reported",
    "not_applicable": "Not applicable",
    "unsettled": "Unsettled",
}
REVIEW_MARK = {
    "type": "point", "shape": "diamond", "filled": True, "size": 90, "opacity": 1, "stroke": INK, "strokeWidth": 0.6,
}  # fmt: skip
_MOST_BARS = 25


def topic_rows(summary: pl.DataFrame, topic: str) -> pl.DataFrame:
    """The rows of a topic that some card says something about."""
    return summary.filter(pl.col("topic") == topic, pl.col("total") > pl.col("not_reported"))


def with_figure_names(summary: pl.DataFrame) -> pl.DataFrame:
    """Add `figure`, a name that stands on its own."""
    prefixed = pl.col("topic").replace(TOPICS) + ": " + pl.col("label")
    whole = pl.col("topic").is_in(["category", "case", "terms"])
    return summary.with_columns(figure=pl.when(whole).then("label").otherwise(prefixed))


def span_text(pattern: str, low: str = "low", high: str = "high") -> pl.Expr:
    return pl.struct(low, high).map_elements(
        lambda row: "" if row[low] is None else pattern.format(row[low], row[high]), pl.String
    )


def share_text(row: Mapping[str, Any]) -> str:
    """Such as "12 of 30 tasks (40%)"."""
    noun = f"settled {row['level']}" if row["unsettled"] else row["level"]
    return f"{row['count']:,} of {counted(row['total'], noun)} ({percent_text(row['percent'] / 100)})"


def denominator_text(rows: pl.DataFrame) -> str:
    level = rows["level"][0]
    if rows.select("total", *SPECIAL_COUNTS).n_unique() > 1:
        return f"{level}s, out of the total beside it (unsettled and inapplicable ones are left out)"
    row = rows.row(0, named=True)
    aside = [
        f"{row[name]:,} {name.replace('_', ' ')}" for name in ("not_applicable", "unsettled") if row[name]
    ]
    remarks = [f"including {row['not_reported']:,} not reported"] if row["not_reported"] else []
    remarks += [f"leaving out {listed(aside)}"] if aside else []
    return f"{level}s, out of {row['total']:,}" + (f" ({'; '.join(remarks)})" if remarks else "")


def share_chart(rows: pl.DataFrame, title: str, reading: str = "") -> Chart:
    topic, level = rows["topic"][0], rows["level"][0]
    caption = (
        f"Each bar is a share of {denominator_text(rows)}, and its line a 95% interval. {reading}".strip()
    )
    silent = pl.col("item").str.ends_with(":not reported")
    rows = rows.filter(~silent | (pl.col("count") > 0))
    if rows.height > _MOST_BARS:
        caption += f" The table of every share holds all {rows.height:,} values."
        rows = rows.filter((pl.int_range(pl.len()) < _MOST_BARS - 1) | silent)
    data = rows.select(
        "label", "percent", "low", "high", "published", *SPECIAL_COUNTS,
        silent=silent,
        text=pl.format("{} of {}", "count", "total"),
    )  # fmt: skip
    top = max(*data["high"], *data["published"].drop_nulls(), 1)
    x: dict[str, Any] = {"type": "quantitative", "title": f"% of {level}s, with 95% interval"}
    x |= {"scale": {"domain": [0, top], "nice": False}, "axis": {"tickCount": 5}}
    legend = {"title": None, "symbolType": "diamond"} if data["published"].count() else None
    review = {"field": "source", "type": "nominal", "scale": {"range": [ORANGE]}, "legend": legend}
    tooltip = [
        {"field": "label", "title": TOPICS[topic]},
        {"field": "text", "title": f"{level.capitalize()}s"},
        {"field": "percent", "title": "Percent", "format": ".1f"},
        *({"field": name, "title": heading} for name, heading in SPECIAL_COUNTS.items()),
    ]
    spec = {
        "width": "container",
        "height": {"step": 22},
        "encoding": {
            "y": {
                "field": "label",
                "type": "nominal",
                "sort": None,
                "title": None,
                "axis": {"ticks": False, "labelPadding": 6},
            },
            "tooltip": tooltip,
        },
        "layer": [
            {
                "mark": {"type": "bar", "height": 14, "opacity": 0.75},
                "encoding": {
                    "x": {"field": "percent", **x},
                    "color": {"condition": {"test": "datum.silent", "value": GREY}, "value": BLUE},
                },
            },
            {
                "mark": {"type": "rule", "color": INK},
                "encoding": {"x": {"field": "low", **x}, "x2": {"field": "high"}},
            },
            {
                "transform": [
                    {"filter": "isValid(datum.published)"},
                    {"calculate": repr(PUBLISHED), "as": "source"},
                ],
                "mark": REVIEW_MARK,
                "encoding": {"x": {"field": "published", **x}, "color": review},
            },
            {
                "mark": {"type": "text", "align": "left", "dx": 10, "fontSize": 11, "color": INK},
                "encoding": {"x": {"value": "width"}, "text": {"field": "text"}},
            },
        ],
    }
    largest = rows.sort("percent", descending=True, maintain_order=True).head(3).iter_rows(named=True)
    alternative = (
        f"{title}. Largest: " + "; ".join(f"{row['label']}, {share_text(row)}" for row in largest) + "."
    )
    numbers = share_numbers(data, {"label": TOPICS[topic], "text": f"{level.capitalize()}s"})
    return Chart(f"survey-{topic}", title, spec, data, caption, alternative, numbers=numbers)


def share_numbers(data: pl.DataFrame, names: dict[str, str]) -> Numbers:
    shares = {"percent": "Share", "low": "From", "high": "To", "published": "Review"}
    shares = {name: heading for name, heading in shares.items() if name in data and data[name].count()}
    counts = {name: heading for name, heading in SPECIAL_COUNTS.items() if name in data and data[name].sum()}
    return Numbers(
        names | shares | counts,
        dict.fromkeys(shares, "percent"),
        data.with_columns(pl.col(list(shares)) / 100),
    )
