"""Documentation, geography, modality and size, each beside the field."""

from collections.abc import Iterator

import polars as pl

from evenhand.auditing import field_figures
from evenhand.auditing.assessment import AuditPart
from evenhand.auditing.countries import POPULATION_SOURCE, continent_shares
from evenhand.auditing.report.cards import card_choice
from evenhand.auditing.report.world_map import world_map
from evenhand.core.words import listed, percent_text
from evenhand.pages.blocks import Block, Details, Heading, Table, Text

_MODALITY_COLUMNS = {"modality": str, "cards": int, "used": bool, "use": int, "field": float}
_COUNTS = {
    "splits.training": "Training cases",
    "splits.validation": "Validation cases",
    "splits.test": "Test cases",
    "data.centres": "Centres",
    "data.devices": "Devices",
    "annotation.annotators": "Annotators",
    "annotation.annotators_per_case": "Annotators per case",
}


def blocks(part: AuditPart) -> Iterator[Block]:
    yield Heading("Is it documented?")
    checklist, choices = part.tables["documentation"], card_choice(part)
    yield Table(
        "audit-documentation",
        "The checklist",
        checklist.with_columns(lacking=pl.col("advice").is_not_null()),
        {"label": "Item", "status": "Status", "field_reports": "The field reports it"},
        {"field_reports": "percent"},
        reading="Marked items are missing, partial or not found. A dash means that the review gives no figure.",
        choices=choices,
        emphasis="lacking",
    )
    if (lacking := checklist.drop_nulls("advice")).height:
        columns = {"label": "Item", "advice": "What to add"}
        yield Details(
            "What to add", [Table("audit-additions", "Items to complete", lacking, columns, choices=choices)]
        )
    yield Heading("Whom does it represent?")
    yield from _geography(part)
    yield from _modalities(part)
    counts = part.plotted["counts"]
    if counts["value"].count():
        yield Table(
            "audit-sizes",
            "Cases, centres, devices and annotators",
            counts.with_columns(pl.col("field").replace(_COUNTS)),
            {"field": "Count", "value": "This task", "field_median": "The field's median"},
            {"value": "integer", "field_median": "integer"},
            reading="A dash means not reported, not found or not applicable.",
            choices=card_choice(part),
        )


def _geography(part: AuditPart) -> Iterator[Block]:
    origins, several = part.tables["origins"], bool(card_choice(part))
    if not origins.height:
        yield Text('No country of origin is given, so there is no map. Fill in "data.countries".')
        return
    countries = origins.group_by("code", "country", "continent", "world_share").len("value").sort("country")
    share = countries["world_share"].sum()
    absent = {
        name: people for name, people in continent_shares().items() if name not in countries["continent"]
    }
    without = (
        f" None comes from {listed(absent, last='or')}, where {percent_text(sum(absent.values()))} live."
    )
    named = listed(countries["country"])
    uncounted = countries.filter(pl.col("world_share").is_null())["country"]
    caveat = f"; no figure for {listed(uncounted)}" if len(uncounted) else ""
    yield world_map(
        "audit-map",
        "Where the data comes from",
        countries.select("code", "value"),
        legend="Cards with data from the country" if several else None,
        reading=f"The data comes from {named}, home to {percent_text(float(share), 1)} of the world's people "
        f"({POPULATION_SOURCE}{caveat}).{without if absent else ''}",
        alternative=f"A map of the world that marks {named}.",
    )
    rows = [
        (
            continent,
            listed(countries.filter(continent=continent)["country"]) or "none",
            people,
            float(countries.filter(continent=continent)["world_share"].sum()),
        )
        for continent, people in continent_shares().items()
    ]
    yield Table(
        "audit-continents",
        "Continents against the world's population",
        pl.DataFrame(rows, ["continent", "countries", "people", "covered"], orient="row"),
        {
            "continent": "Continent",
            "people": "Share of the world's people",
            "countries": "Countries in the data",
            "covered": "Their share of the world",
        },
        {"people": "percent", "covered": "percent"},
        reading=f"Populations: {POPULATION_SOURCE}. A few hospitals do not stand for a whole country, so "
        "these shares are upper bounds.",
    )


def _modalities(part: AuditPart) -> Iterator[Block]:
    used = part.plotted["modalities"]["modality"].to_list()
    if not used:
        return
    use, field = field_figures.CLINICAL_USE, field_figures.MODALITIES
    rows = [
        (name, used.count(name), name in used, use.get(name), field.get(name))
        for name in dict.fromkeys([*use, *sorted(used)])
    ]
    yield Table(
        "audit-modalities",
        "Modality against clinical use",
        pl.DataFrame(rows, _MODALITY_COLUMNS, orient="row"),
        {"modality": "Modality"}
        | ({"cards": "Cards"} if card_choice(part) else {"used": "In this task"})
        | {"use": "Clinical use", "field": "The field's tasks"},
        {"field": "percent"},
        reading=f"Clinical use is in {field_figures.CLINICAL_USE_SOURCE}. A dash means that no figure is at hand.",
        emphasis="used",
    )
