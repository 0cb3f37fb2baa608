"""The analyses that repeat the review's: terms, documentation, data and events."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from evenhand.auditing.countries import all_countries
from evenhand.auditing.field_figures import TASKS_WITH_TERMS
from evenhand.auditing.report.world_map import world_map
from evenhand.core.words import listed
from evenhand.pages.blocks import Block, Chart, Details, Heading, Table, Text
from evenhand.pages.theme import INK
from evenhand.surveying.report.shares import (
    SPECIAL_COUNTS,
    denominator_text,
    share_chart,
    span_text,
    topic_rows,
    with_figure_names,
)
from evenhand.surveying.report.sizes import size_blocks

_SEVERAL = "A task can have several."
# Where each continent's label stands: latitude and longitude.
_LABEL_PLACES = {
    "North America": (12, -128), "South America": (-30, -106), "Europe": (46, -30),
    "Africa": (-12, -8), "Asia": (26, 146), "Oceania": (-28, 96),
}  # fmt: skip
_UNFOLDED_CHARTS = tuple(
    f"survey-{name}" for name in ("category", "case", "undocumented", "modality", "map", "year")
)
_CHARTS = {
    "Licence and access": {
        "category": (
            "Problems of licence or access",
            f"{_SEVERAL} A card too silent to tell is in the total, but not in the count. "
            f"The review's shares are of {TASKS_WITH_TERMS} tasks.",
        ),
        "case": (
            "The 15 kinds of problem",
            'The command "evenhand explain" describes each. This is not legal advice.',
        ),
        "access": ("Access", ""),
        "licence-group": ("Kinds of licence", ""),
        "licence": ("Licence families", '"None" means that no source states a licence.'),
        "stars": (
            "Reusability stars, from 0 to 5",
            "A card that allows a range of grades counts as not reported.",
        ),
        "terms": ("Promises and low grades", ""),
    },
    "Documentation": {
        "undocumented": (
            "What is not reported, or only in part",
            "A field left blank on a card counts as not reported.",
        )
    },
    "Tasks and their data": {
        "problem": ("Problems", _SEVERAL),
        "modality": ("Modalities", _SEVERAL),
        "body-region": ("Body regions", _SEVERAL),
        "country": ("Countries of origin", _SEVERAL),
        "continent": ("Continents of origin", _SEVERAL),
    },
    "The challenges": {
        "year": ("Challenges by year", ""),
        "venue": ("Challenges by venue", ""),
        "edition": ("Challenges by edition", ""),
        "submission-type": ("What teams hand in", _SEVERAL),
        "award": ("Awards", _SEVERAL),
        "publication": ("Papers on the results", "Recent challenges have had less time to publish."),
        "publication-delay-years": (
            "Calendar years from results to paper",
            "It does not apply where there is no paper.",
        ),
    },
}


def field_blocks(summary: pl.DataFrame, medians: pl.DataFrame) -> Iterator[Block]:
    empty = []
    for heading, charts in _CHARTS.items():
        shown: list[Chart] = []
        for topic, (title, reading) in charts.items():
            rows = topic_rows(summary, topic)
            if rows.is_empty():
                empty.append(title[0].lower() + title[1:])
                continue
            if topic == "undocumented":
                rows = rows.sort("percent", descending=True, maintain_order=True)
            if topic == "country":
                shown.append(_map(rows, topic_rows(summary, "continent")))
            shown.append(share_chart(rows, title, reading))
        if shown:
            yield Heading(heading)
            yield from (chart for chart in shown if chart.name in _UNFOLDED_CHARTS)
        if folded := [chart for chart in shown if chart.name not in _UNFOLDED_CHARTS]:
            yield Details("; ".join(chart.title for chart in folded), folded)
    yield from size_blocks(medians)
    if empty:
        yield Text(f"No card gives a settled answer on {listed(empty, most=20)}.")


def every_figure(summary: pl.DataFrame) -> Iterator[Block]:
    yield Heading("All figures")
    rows = with_figure_names(summary).with_columns(
        pl.col("percent", "published") / 100,
        interval=span_text("{:.0f} to {:.0f}%"),
        level=pl.col("level") + "s",
    )
    columns = {"figure": "Figure", "count": "Count", "total": "Of", "level": "Counts", "percent": "Share"}
    columns |= {"interval": "95% interval", "published": "Review"}
    published = rows.filter(pl.col("published").is_not_null(), pl.col("total") > pl.col("not_reported"))
    beside = Table(
        "survey-published",
        "This survey and the review of 2018 to 2023",
        published.with_columns(
            apart=~(100 * pl.col("published")).is_between(pl.col("low") - 0.5, pl.col("high") + 0.5)
        ),
        columns | {"not_reported": SPECIAL_COUNTS["not_reported"]},
        {"percent": "percent", "published": "percent"},
        "Marked: the published share lies outside this survey's interval. That is no test, since the review "
        "had other screeners, its own uncertainty, and perhaps some of the same challenges.",
        emphasis="apart",
    )
    everything = Table(
        "survey-figures",
        "Every share",
        rows,
        columns | SPECIAL_COUNTS,
        {"percent": "percent", "published": "percent"},
        "The total includes what is not reported. It leaves out what does not apply and what is unsettled.",
    )
    yield Details("Each figure that the review published, beside this survey's", [beside])
    yield Details("Every share, with its denominator", [everything])


def _map(rows: pl.DataFrame, continents: pl.DataFrame) -> Chart:
    codes = {country.name: code for code, country in all_countries().items()}
    found = rows.filter(pl.col("label").is_in(list(codes)), pl.col("count") > 0)
    chart = world_map(
        "survey-map",
        "Where the data comes from",
        found.select(code=pl.col("label").replace(codes), value="count"),
        legend="Tasks with data from the country",
        number_format=",~f",
        reading=f"Shades and labels count {denominator_text(rows)}. {_SEVERAL} "
        "No settled card names a grey country.",
        alternative=f"A world map. The commonest origins are {listed(found['label'].head(3))}.",
    )
    labels = [
        {
            "text": [name, f"{count:,}"],
            "latitude": _LABEL_PLACES[name][0],
            "longitude": _LABEL_PLACES[name][1],
        }
        for name, count in continents.select("label", "count").rows()
        if name in _LABEL_PLACES
    ]
    place = {axis: {"field": axis, "type": "quantitative"} for axis in ("latitude", "longitude")}
    layer = {
        "data": {"values": labels},
        "mark": {"type": "text", "fontSize": 12, "fontWeight": "bold", "color": INK},
        "encoding": place | {"text": {"field": "text"}},
    }
    return replace(chart, spec={**chart.spec, "layer": [*chart.spec["layer"], layer]})
