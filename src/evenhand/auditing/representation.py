"""Whom the data covers: places and devices, and the cases against a population and against each other."""

from collections.abc import Iterator
from typing import Any, Self

import polars as pl
from pydantic import Field, model_validator

from evenhand.auditing import fields
from evenhand.auditing.card import Card, CardSection
from evenhand.auditing.cohort import OTHERS, CaseGroups, tally
from evenhand.auditing.compound_fields import Distribution
from evenhand.auditing.consistency import is_shares
from evenhand.auditing.countries import POPULATION_SOURCE, card_countries, world_population
from evenhand.auditing.proportions import binomial_p, fisher_p
from evenhand.auditing.rules import Finding, finding
from evenhand.core.errors import InputError, suggest
from evenhand.core.words import counted, listed, p_text, percent_text, quoted
from evenhand.stats.multiplicity import holm

ALPHA = 0.05
LARGE_GAP = 0.10  # between two shares

_KEYS: dict[str, Any] = {"attribute": pl.String, "group": pl.String}
_TEST: dict[str, Any] = {"p_value": pl.Float64}


class Population(CardSection):
    """The people whom a benchmark is meant to stand for."""

    version: fields.Version = 1
    name: fields.Text = None
    source: fields.Text = None
    year: fields.Year = None
    attributes: dict[str, Distribution] = Field(min_length=1)

    @model_validator(mode="after")
    def _refuse_descriptions(self) -> Self:
        for name, amounts in self.attributes.items():
            if not isinstance(amounts, dict) or not sum(amounts.values()):
                raise ValueError(
                    f'"{name}" needs a count or share for each group, such as {{female: 51%, male: 49%}}'
                )
        return self

    @property
    def citation(self) -> str:
        return f"{self.name or 'the population'} ({self.source or 'no source given'}, {self.year or 'no year given'})"

    def shares(self, attribute: str) -> dict[str, float]:
        """Shares that fall short of the whole leave the rest to the groups not named."""
        amounts = self.attributes[attribute]
        assert isinstance(amounts, dict)
        total = sum(amounts.values())
        if is_shares(amounts) and total < 0.98:
            return amounts | {OTHERS: 1 - total}
        return {group: amount / total for group, amount in amounts.items()}


def origin_findings(card: Card) -> Iterator[Finding]:
    countries, unknown = card_countries(card)
    for name in unknown:
        yield finding("country-unrecognised", f"{quoted([name])} is no known country.")
    continents = {country.continent for country in countries}
    if len(continents) == 1 and not unknown:
        share = sum(country.population for country in countries) / world_population()
        people = (
            f", home to {share:.1%} of the world's people ({POPULATION_SOURCE})" if share >= 0.0005 else ""
        )
        names = listed(country.name for country in countries)
        yield finding("narrow-geography", f"All the data comes from {continents.pop()}: {names}{people}.")
    if card.data.centres == 1:
        yield finding("single-centre", "All the data comes from one centre.")
    if card.data.devices == 1:
        yield finding("single-device", "All the data comes from one device.")


def composition(cohort: CaseGroups) -> pl.DataFrame:
    """How many cases each group of each attribute has."""
    rows = []
    for column in cohort.cases.attributes:
        if grouped := cohort.default_groups(column):
            labels, order = grouped
            counts = tally(labels) | {"unknown": labels.null_count()}
            rows += [
                (column, group, counts[group], counts[group] / len(labels))
                for group in (*order, "unknown")
                if counts.get(group)
            ]
    return pl.DataFrame(rows, _KEYS | {"n": pl.Int64, "share": pl.Float64}, orient="row")


def against_population(cohort: CaseGroups, population: Population) -> pl.DataFrame:
    """Each group's share among patients with a known value, beside the population's."""
    rows = []
    for name in population.attributes:
        column, shares = cohort.find(name), population.shares(name)
        if column is None:
            raise InputError(
                f'{cohort.cases.source} has no column for the population\'s "{name}". '
                f"{suggest(name, cohort.cases.attributes)}"
            )
        labels = cohort.labels(column, [group for group in shares if group != OTHERS])
        counts = tally(labels.filter(cohort.first_of_patient()))
        total = sum(counts.values())
        if not (counts.keys() - {OTHERS}) & shares.keys():
            raise InputError(
                f'{cohort.cases.source}: no "{column}" falls in the population\'s groups, {quoted(shares)}.\n'
                "Name the groups as the table does, or as bands such as 40-64 and 65+."
            )
        counts[OTHERS] = total - sum(
            count for group, count in counts.items() if group in shares and group != OTHERS
        )
        for group, share in (shares | ({OTHERS: shares.get(OTHERS, 0.0)} if counts[OTHERS] else {})).items():
            count = counts.get(group, 0)
            # Groups that the population leaves out have no known share, so they are not tested.
            p_value = binomial_p(count, total, share) if group in shares else None
            rows.append((column, group, count, count / total, share if group in shares else None, p_value))
    schema = _KEYS | {"n": pl.Int64, "share": pl.Float64, "population_share": pl.Float64} | _TEST
    observed, expected = pl.col("share"), pl.col("population_share")
    large = _far_apart(observed, expected) | (observed < expected / 2)
    return _with_verdicts(pl.DataFrame(rows, schema, orient="row"), large)


def training_against_test(cohort: CaseGroups) -> pl.DataFrame:
    rows = []
    once = cohort.first_of_patient(within_split=True)
    for column in cohort.cases.attributes:
        if cohort.splits is None or not (grouped := cohort.default_groups(column)):
            continue
        labels, order = grouped
        training, test = (
            tally(labels.filter(once & (cohort.splits == split))) for split in ("training", "test")
        )
        sizes = sum(training.values()), sum(test.values())
        for group in order if all(sizes) else ():
            first, second = training.get(group, 0), test.get(group, 0)
            if first or second:
                p_value = fisher_p(first, sizes[0], second, sizes[1])
                rows.append((column, group, first, second, first / sizes[0], second / sizes[1], p_value))
    schema = _KEYS | dict.fromkeys(("training_n", "test_n"), pl.Int64)
    schema |= dict.fromkeys(("training_share", "test_share"), pl.Float64)
    table = pl.DataFrame(rows, schema | _TEST, orient="row")
    return _with_verdicts(table, _far_apart(pl.col("training_share"), pl.col("test_share")))


def population_findings(table: pl.DataFrame, population: Population) -> Iterator[Finding]:
    for attribute, gaps in _gaps(table, "share", "population_share"):
        yield finding(
            "population-gap", f"By {attribute}, the cases differ from {population.citation}: {gaps}."
        )


def shift_findings(table: pl.DataFrame) -> Iterator[Finding]:
    for attribute, gaps in _gaps(table, "test_share", "training_share"):
        yield finding(
            "split-shift", f"By {attribute}, the test cases differ from the training cases: {gaps}."
        )


def _far_apart(first: pl.Expr, second: pl.Expr) -> pl.Expr:
    return (first - second).abs() >= LARGE_GAP - 1e-9


def _with_verdicts(table: pl.DataFrame, large: pl.Expr) -> pl.DataFrame:
    adjusted = pl.Series("p_adjusted", holm(table["p_value"].to_numpy()), nan_to_null=True)
    return table.with_columns(adjusted).with_columns(
        differs=(large & (pl.col("p_adjusted") <= ALPHA)).fill_null(False)
    )


def _gaps(table: pl.DataFrame, column: str, other: str) -> Iterator[tuple[str, str]]:
    for (attribute,), rows in table.filter("differs").group_by("attribute", maintain_order=True):
        largest = rows.sort((pl.col(column) - pl.col(other)).abs(), descending=True, maintain_order=True)
        gaps = [
            f"{row['group']} is {percent_text(row[column])} against {percent_text(row[other])} "
            f"({p_text(row['p_adjusted'])})"
            for row in largest.head(3).iter_rows(named=True)
        ]
        if rows.height > 3:
            gaps.append(f"and {counted(rows.height - 3, 'more group')}")
        yield str(attribute), "; ".join(gaps)
