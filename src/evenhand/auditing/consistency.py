"""Checks the counts and distributions that a card states against the cases table."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from evenhand.auditing.card import Card
from evenhand.auditing.cohort import CaseGroups, tally
from evenhand.auditing.countries import card_countries, find_country
from evenhand.auditing.rules import Finding, finding
from evenhand.core.attributes import UNKNOWN, standard_value
from evenhand.core.words import counted, listed, percent_text, shortened

CheckOutcome = Literal["agrees", "differs", "not checked"]
# The kinds of column whose distinct values give each of the card's counts. Only the first gives it exactly.
_COUNTED_BY = {"patients": ["patient"], "centres": ["centre"], "devices": ["device", "model", "manufacturer"]}
_AGE_FIGURES = ("mean", "sd", "median", "min", "max")
_PART_ONLY = "the table holds only some of the cases"


@dataclass(frozen=True)
class CardCheck:
    field: str
    stated: str
    found: str
    outcome: CheckOutcome


def checks(card: Card, cohort: CaseGroups) -> list[CardCheck]:
    stated = {name: count for name, count in card.splits if isinstance(count, int)}
    sizes = list(_split_checks(stated, cohort))
    all_cases = all(check.outcome != "not checked" for check in sizes)
    return [*sizes, *_count_checks(card, cohort, all_cases), *_distribution_checks(card, cohort, all_cases)]


def consistency_findings(results: list[CardCheck], cohort: CaseGroups) -> Iterator[Finding]:
    for check in results:
        if check.outcome == "differs":
            counts = check.field.startswith(("splits", "data")) and check.field != "data.countries"
            yield finding(
                "count-mismatch" if counts else "distribution-mismatch",
                f'"{check.field}" is {check.stated} in the card, but the cases table has {check.found}.',
            )
    overlap = patient_overlap(cohort)
    if overlap.height:
        # Ids stay out of the message, since reports are shared.
        places = overlap.group_by("patient").agg(pl.col("split").unique().sort().str.join(" and "))
        where = listed(f"{count:,} in {splits}" for splits, count in tally(places["split"]).items())
        yield finding(
            "patient-overlap",
            f"{counted(places.height, 'patient has', 'patients have')} cases in more than one split: {where}. "
            "overlap.csv lists them.",
        )


def patient_overlap(cohort: CaseGroups) -> pl.DataFrame:
    """The cases of the patients who are in more than one split."""
    if cohort.patients is None or cohort.splits is None:
        return pl.DataFrame(schema=dict.fromkeys(("patient", "split", "case"), pl.String))
    rows = pl.DataFrame(
        {"patient": cohort.patients, "split": cohort.splits, "case": cohort.cases.text["case"]}
    )
    return rows.drop_nulls().filter(pl.col("split").n_unique().over("patient") > 1).sort(pl.all())


def _outcome(agrees: bool) -> CheckOutcome:
    return "agrees" if agrees else "differs"


def _split_checks(stated: Mapping[str, int], cohort: CaseGroups) -> Iterator[CardCheck]:
    if cohort.splits is not None:
        found = tally(cohort.splits)
        for name, count in stated.items():
            if name in found or not count:
                size = found.get(name, 0)
                yield CardCheck(f"splits.{name}", f"{count:,}", f"{size:,}", _outcome(size == count))
            else:
                yield CardCheck(f"splits.{name}", f"{count:,}", "no case of this split", "not checked")
    elif stated:
        rows, total = cohort.cases.text.height, sum(stated.values())
        some_splits = {*stated.values(), *(total - count for count in stated.values())}
        # With no split column, the rows may be one split, or hold a split that the card leaves out.
        unsure = rows != total and (rows in some_splits or (rows > total and len(stated) < 3))
        found_text = f"{counted(rows, 'case')} and no split column"
        yield CardCheck(
            "splits", f"{total:,} in all", found_text, "not checked" if unsure else _outcome(rows == total)
        )


def _count_checks(card: Card, cohort: CaseGroups, all_cases: bool) -> Iterator[CardCheck]:
    for field, roles in _COUNTED_BY.items():
        stated = getattr(card.data, field)
        if not isinstance(stated, int):
            continue
        role = next((role for role in roles if cohort.column(role)), None)
        if role is None:
            yield CardCheck(f"data.{field}", f"{stated:,}", f"no {roles[0]} column", "not checked")
            continue
        patients = cohort.patients if role == "patient" else None
        labels = cohort.labels(cohort.column(role) or "") if patients is None else patients
        found = labels.drop_nulls().n_unique()
        # Several devices can share a model, and an unknown value may be a further one.
        exact = all_cases and role == roles[0] and not labels.null_count()
        outcome = _outcome(found == stated) if exact or found >= stated else "not checked"
        yield CardCheck(
            f"data.{field}", f"{stated:,}", f"{found:,}" if exact else f"at least {found:,}", outcome
        )


def _distribution_checks(card: Card, cohort: CaseGroups, all_cases: bool) -> Iterator[CardCheck]:
    stated = {"cohort.sex": card.cohort.sex, "cohort.age": card.cohort.age}
    stated |= {f"cohort.attributes.{name}": amounts for name, amounts in card.cohort.attributes.items()}
    for field, amounts in stated.items():
        if not isinstance(amounts, dict):
            continue
        column = cohort.find(field.removeprefix("cohort.").removeprefix("attributes."))
        shares = is_shares(amounts)
        text = ", ".join(
            f"{group}: {amount * 100:.4g}%" if shares else f"{group}: {amount:,.10g}"
            for group, amount in amounts.items()
        )
        if column is None or not all_cases:
            yield CardCheck(field, text, _PART_ONLY if column else "no such column", "not checked")
            continue
        labels = cohort.labels(column, amounts)
        found = tally(labels)
        if not found.keys() & amounts.keys():
            yield CardCheck(field, text, "none of these groups; name them as the table does", "not checked")
            continue
        found |= {group: labels.null_count() for group in amounts if standard_value(None, group) == UNKNOWN}
        known, shown = sum(found.values()), dict.fromkeys([*amounts, *found])
        found_text = ", ".join(
            f"{group}: {percent_text(found.get(group, 0) / known, 1)}"
            if shares
            else f"{group}: {found.get(group, 0):,}"
            for group in shown
        )
        agrees = any(
            _same_distribution(amounts, rows) for rows in (labels, labels.filter(cohort.first_of_patient()))
        )
        yield CardCheck(field, text, shortened(found_text, 300), _outcome(agrees))
    yield from _age_checks(card, cohort, all_cases)
    named, _ = card_countries(card)
    if named and (column := cohort.column("country")):
        labels = cohort.labels(column)
        present = {country.name for value in tally(labels) if (country := find_country(value))}
        names = {country.name for country in named}
        complete = all_cases and not labels.null_count() and len(present) == len(tally(labels))
        outcome = "not checked" if present < names and not complete else _outcome(present == names)
        yield CardCheck("data.countries", listed(sorted(names)), listed(sorted(present)), outcome)


def is_shares(amounts: Mapping[str, float]) -> bool:
    return 0 < sum(amounts.values()) <= 1.02


def _rounding(stated: float) -> float:
    """Half a unit of the last digit that was written."""
    return 0.5 * 10.0 ** -len(f"{stated:.6f}".rstrip("0").partition(".")[2]) + 1e-9


def _same_distribution(amounts: Mapping[str, float], labels: pl.Series) -> bool:
    """A card may count or give shares, of all cases or of those known, and may leave out a group."""
    counts = tally(labels)
    found = [
        labels.null_count() if standard_value(None, group) == UNKNOWN else counts.get(group, 0)
        for group in amounts
    ]
    if found == list(amounts.values()):
        return True
    percents = [amount * 100 if is_shares(amounts) else amount for amount in amounts.values()]
    if not is_shares(amounts) and abs(sum(percents) - 100) > 2:
        return False
    return any(
        all(
            abs(100 * count / total - percent) <= _rounding(percent)
            for count, percent in zip(found, percents, strict=True)
        )
        for total in (len(labels), sum(counts.values()))
        if total
    )


def _age_checks(card: Card, cohort: CaseGroups, all_cases: bool) -> Iterator[CardCheck]:
    column = cohort.column("age")
    ages = cohort.numbers(column) if column else None
    for name in _AGE_FIGURES:
        stated = getattr(card.cohort, f"age_{name}")
        if not isinstance(stated, float):
            continue
        if ages is None or ages.count() < 2 or not all_cases:
            reason = "no ages as numbers" if all_cases else _PART_ONLY
            yield CardCheck(f"cohort.age_{name}", f"{stated:g}", reason, "not checked")
            continue
        found = [
            age_summary(rows.drop_nulls())[name]
            for rows in (ages, ages.filter(cohort.first_of_patient()))
            if rows.count() > 1
        ]
        agrees = any(
            abs(value - stated) <= _rounding(stated) or (name in ("min", "max") and int(value) == stated)
            for value in found
        )
        yield CardCheck(f"cohort.age_{name}", f"{stated:g}", f"{round(found[0], 2):g}", _outcome(agrees))


def age_summary(ages: pl.Series) -> dict[str, float]:
    values = ages.to_numpy()
    figures = values.mean(), values.std(ddof=1), np.median(values), values.min(), values.max()
    return dict(zip(_AGE_FIGURES, map(float, figures), strict=True))
