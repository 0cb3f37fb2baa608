"""What the cases table shows: who is in it, against a population, across splits, and against the card."""

from collections.abc import Iterator, Mapping

import polars as pl

from evenhand.auditing.assessment import AuditPart
from evenhand.auditing.report.cards import card_choice
from evenhand.core.words import counted, listed
from evenhand.pages.blocks import Block, Chart, Details, Heading, Table, Text
from evenhand.pages.theme import BLUE, GREY, ORANGE

_GROUP = {"attribute": "Attribute", "group": "Group"}
_VERDICT = {"p_adjusted": "Adjusted p", "differs": "Differs"}


def blocks(part: AuditPart) -> Iterator[Block]:
    if part.facts.cases is None:
        yield Text(
            "With a table of cases, the audit also compares age, sex and the splits, and checks the card against it."
        )
        return
    unit = "patients" if part.facts.by_patient else "cases"
    if (composition := part.tables["composition"]).height:
        yield _bars(
            "audit-composition",
            f"Who the {counted(part.facts.cases, 'case')} are",
            composition,
            {"share": ("All cases", BLUE)},
            "Share of cases",
            "Each bar is one group's share of all cases.",
        )
    if "population" in part.tables:
        yield from _comparison(
            "audit-population",
            "The cases against the population",
            part.tables["population"],
            {"share": ("This data", BLUE), "population_share": ("Population", GREY)},
            {"n": unit.capitalize()},
            unit,
            f"The population is {part.facts.population}.",
        )
    if "shift" in part.tables:
        yield from _comparison(
            "audit-shift",
            "Training against test",
            part.tables["shift"],
            {"training_share": ("Training", BLUE), "test_share": ("Test", ORANGE)},
            {"training_n": f"Training {unit}", "test_n": f"Test {unit}"},
            unit,
            "A stratified split gives bars of about equal length.",
        )
    yield Heading("Does the card match the data?")
    if part.facts.overlap_checked:
        overlap = part.tables["findings"].filter(rule="patient-overlap")["message"]
        yield Text(overlap[0] if len(overlap) else "No patient is in two splits.")
    checks = part.tables["checks"]
    if not checks.height:
        yield Text("The card states no count or distribution to check.")
        return
    yield Table(
        "audit-checks",
        "The card against the cases table",
        checks.with_columns(
            pl.col("field")
            .str.replace(r"^(data|cohort)\.(attributes\.)?", "")
            .str.replace(r"^splits\.(.*)", "$1 cases")
            .str.replace_all("_", " "),
            differs=pl.col("outcome") == "differs",
        ),
        {"field": "Fact", "stated": "The card", "found": "The table", "outcome": "Outcome"},
        choices=card_choice(part),
        emphasis="differs",
    )


def _comparison(
    name: str,
    title: str,
    table: pl.DataFrame,
    series: Mapping[str, tuple[str, str]],
    counts: Mapping[str, str],
    unit: str,
    reading: str,
) -> Iterator[Block]:
    # An attribute that differs is the one that the reader sees first.
    ordered = table.sort(pl.col("differs").any().over("attribute"), descending=True, maintain_order=True)
    differing = listed(ordered.filter("differs")["attribute"].unique(maintain_order=True))
    reading += f" They differ by {differing}." if differing else " No large difference is beyond chance."
    yield _bars(name, title, ordered, series, f"Share of {unit} with a known value", reading)
    shares = {column: label for column, (label, _) in series.items()}
    numbers = Table(
        f"{name}-numbers",
        title,
        ordered,
        {**_GROUP, **counts, **shares, **_VERDICT},
        {**dict.fromkeys(shares, "percent"), "p_adjusted": "p"},
        reading="A group differs when the gap is both large and beyond chance. In a small set, a real gap "
        "can go unmarked.",
        emphasis="differs",
    )
    yield Details("The numbers and tests", [numbers])


def _bars(
    name: str, title: str, table: pl.DataFrame, series: Mapping[str, tuple[str, str]], axis: str, reading: str
) -> Chart:
    labels, colours = zip(*series.values(), strict=True)
    data = (
        table.with_row_index("row")
        .unpivot(
            list(series), index=["row", "attribute", "group"], variable_name="series", value_name="portion"
        )
        .with_columns(pl.col("series").replace(dict(zip(series, labels, strict=True))))
        .sort("row", maintain_order=True)
        .drop("row")
        .drop_nulls()
    )
    spec = {
        "width": "container",
        "height": {"step": 14 if len(series) > 1 else 22},
        "mark": "bar",
        "encoding": {
            "y": {"field": "group", "type": "nominal", "sort": None, "title": None},
            "yOffset": {"field": "series", "type": "nominal", "sort": None},
            "x": {
                "field": "portion",
                "type": "quantitative",
                "title": axis,
                "axis": {"format": ".0%", "tickCount": 5},
            },
            "color": {
                "field": "series",
                "type": "nominal",
                "scale": {"domain": list(labels), "range": list(colours)},
                "legend": {"title": None} if len(series) > 1 else None,
            },
            "tooltip": [
                {"field": "group", "type": "nominal", "title": "Group"},
                {"field": "portion", "type": "quantitative", "title": "Share", "format": ".1%"},
            ],
        },
    }
    return Chart(
        name,
        title,
        spec,
        data,
        reading,
        f"Bars of each group's share: {' beside '.join(labels).lower()}.",
        ("attribute",),
    )
