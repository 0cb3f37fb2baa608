"""The review's own analyses: terms, documentation, data and events."""

from collections.abc import Iterator

import polars as pl

from evenhand.auditing.countries import all_countries
from evenhand.auditing.field_figures import TASKS_WITH_TERMS
from evenhand.reporting.blocks import Block, Chart, Details, Heading, Table, Text
from evenhand.reporting.sections.survey.shares import denominator_text, named, share_chart, topic_rows
from evenhand.reporting.world_map import world_map
from evenhand.words import listed

_SEVERAL = "A task can have several."
_ASIDE = {"not_reported": "Not reported", "not_applicable": "Not applicable", "unsettled": "Unsettled"}
_CHARTS = {
    "Licence and access": {
        "category": (
            "Problems of licence or access",
            f"{_SEVERAL} A card too silent to tell is in the total, but not in the count. "
            f"The review's shares are of {TASKS_WITH_TERMS} tasks.",
        ),
        "case": ("The 15 cases", '"evenhand explain" describes each. This is not legal advice.'),
        "access": ("Access", ""),
        "licence-group": ("Kinds of licence", ""),
        "licence": ("Licence families", '"None" means that no source states a licence.'),
        "stars": (
            "Reusability stars, from 0 to 5",
            "A card that allows a range of grades counts as not reported.",
        ),
        "terms": ("Promises and low grades", ""),
    },
    "Documentation": {"undocumented": ("What is not reported, or only in part", "")},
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
        blocks: list[Block] = []
        for topic, (title, reading) in charts.items():
            rows = topic_rows(summary, topic)
            if rows.is_empty():
                empty.append(title[0].lower() + title[1:])
                continue
            if topic == "undocumented":
                rows = rows.sort("percent", descending=True, maintain_order=True)
            if topic == "country":
                blocks.append(_map(rows))
            blocks.append(share_chart(rows, title, reading))
        if blocks:
            yield Heading(heading)
            yield from blocks
    if (known := medians.filter(pl.col("total") > 0)).height:
        yield Heading("Sizes and numbers")
        yield _medians(known)
    if empty:
        yield Text(f"No card gives a settled answer on {listed(empty, most=20)}.")


def every_figure(summary: pl.DataFrame) -> Iterator[Block]:
    yield Heading("Beside the published review")
    rows = named(summary).with_columns(
        pl.col("percent", "published") / 100,
        interval=_interval("{:.0f} to {:.0f}%"),
        level=pl.col("level") + "s",
    )
    columns = {"figure": "Figure", "count": "Count", "total": "Of", "level": "Counts", "percent": "Share"}
    columns |= {"interval": "95% interval", "published": "Review"}
    published = rows.filter(pl.col("published").is_not_null(), pl.col("total") > pl.col("not_reported"))
    yield Table(
        "survey-published",
        "This survey and the review of 2018 to 2023",
        published.with_columns(
            apart=~(100 * pl.col("published")).is_between(pl.col("low") - 0.5, pl.col("high") + 0.5)
        ),
        columns | {"not_reported": _ASIDE["not_reported"]},
        {"percent": "percent", "published": "percent"},
        "Marked: the published share lies outside this survey's interval. That is no test, since the review "
        "had other screeners, its own uncertainty, and perhaps some of the same challenges.",
        emphasis="apart",
    )
    everything = Table(
        "survey-figures",
        "Every share",
        rows,
        columns | _ASIDE,
        {"percent": "percent", "published": "percent"},
        "The total includes what is not reported. It leaves out what does not apply and what is unsettled.",
    )
    yield Details("Every share, with its denominator", [everything])


def _interval(pattern: str, low: str = "low", high: str = "high") -> pl.Expr:
    return pl.struct(low, high).map_elements(
        lambda row: "" if row[low] is None else pattern.format(row[low], row[high]), pl.String
    )


def _map(rows: pl.DataFrame) -> Chart:
    codes = {country.name: code for code, country in all_countries().items()}
    found = rows.filter(pl.col("label").is_in(list(codes)), pl.col("count") > 0)
    return world_map(
        "survey-map",
        "Where the data comes from",
        found.select(code=pl.col("label").replace(codes), value="count"),
        legend="Tasks with data from the country",
        reading=f"{denominator_text(rows)} {_SEVERAL} Pale countries gave no data.",
        alternative=f"A world map. The commonest origins are {listed(found['label'].head(3))}.",
    )


def _medians(medians: pl.DataFrame) -> Table:
    span = "{:,.10g} to {:,.10g}"
    rows = medians.with_columns(
        interval=_interval(span), middle=_interval(span, "q1", "q3"), range=_interval(span, "min", "max"),
        level=pl.col("level") + "s",
    )  # fmt: skip
    columns = {"label": "Quantity", "median": "Median", "interval": "95% interval", "published": "Review"}
    columns |= {"middle": "Middle half", "range": "Range", "total": "Given by", "level": "Counts"}
    return Table(
        "survey-medians",
        "Medians",
        rows,
        columns | _ASIDE,
        {"median": "integer", "published": "integer"},
        "Each median is of those that give the number. With too few, there is no interval.",
    )
