"""Makes the survey's tables from the merged tasks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from evenhand.auditing.countries import card_countries, continent_shares
from evenhand.auditing.fields import items_of
from evenhand.core.part import Part
from evenhand.core.words import counted, quoted
from evenhand.runtime import progress
from evenhand.surveying import anonymity, audit_questions, figures, questions
from evenhand.surveying.agreement import agreement_table, disagreement_table
from evenhand.surveying.coverage import MAX_VALUES, coverage_table
from evenhand.surveying.listing import task_table
from evenhand.surveying.merging import MergedTask
from evenhand.surveying.screenings import Remarks
from evenhand.surveying.tallies import (
    Tally,
    ask,
    ask_labels,
    at_level,
    choice_tallies,
    label_counts,
    relabelled,
    yes_no_tallies,
)
from evenhand.surveying.units import SurveyUnits, find_units

_ALWAYS_COMPARED = ("category", "case", "access", "undocumented")  # topics followed over years and venues
_MIN_COMPARED = 5  # tasks that an item of any other topic needs for that


@dataclass(frozen=True)
class SurveySettings:
    aggregate_only: bool


@dataclass(frozen=True)
class SurveyFacts:
    tasks: int
    challenges: int
    series: int
    without_challenge: int  # tasks that name none
    screenings: int
    screened_twice: int  # tasks with two or more screeners
    decided: int  # disagreements, each on one field of one task
    unsettled: int
    unsettled_tasks: int
    cards_left_out: int
    decisions_not_applied: int
    sheet: str | None = None  # the file in which to decide what is unsettled
    by_machine: int = 0  # screenings that are drafts
    machine_only: int = 0  # tasks that no person screened


SurveyPart: TypeAlias = Part[SurveySettings, SurveyFacts]


def analyse(tasks: Sequence[MergedTask], remarks: Remarks, *, aggregate_only: bool) -> SurveyPart:
    units = find_units(tasks)
    tallies, outcomes = _tallies(units, remarks, aggregate_only)
    amounts = {}
    for amount in (*questions.amounts(_currencies(tasks, remarks)), *audit_questions.amounts()):
        outcomes[amount.id] = ask(amount, units)
        amounts[amount] = at_level(amount, outcomes[amount.id], units, remarks)
    _note_unknown_countries(tasks, remarks)

    compared = [tally for tally in tallies if _is_compared(tally)]
    years = np.array([(items_of(outcome) or [np.nan])[0] for outcome in outcomes["year"]], float)
    venues = [(items_of(outcome) or [None])[0] for outcome in outcomes["venue"]]
    by_year, trends = figures.year_tables(compared, years, units.series)
    disagreements = disagreement_table(tasks)
    tables = {
        "summary": figures.summary_table(tallies, units),
        "medians": figures.median_table(amounts, units),
        "years": by_year,
        "trends": trends,
        "venues": figures.venue_table(compared, venues, units.series),
        "coverage": _coverage(outcomes, remarks),
        "agreement": agreement_table(tasks),
    }
    facts, settings = _facts(units, remarks), SurveySettings(aggregate_only)
    if aggregate_only:
        tables["disagreements"] = anonymity.nameless_disagreements(disagreements)
        return Part("survey", settings, facts, tables, notes=anonymity.nameless_notes(remarks))
    problems = [(source, "card", why) for source, why in remarks.left_out]
    problems += [(source, "decision", why) for source, why in remarks.unapplied]
    tables["disagreements"] = disagreements
    tables["skipped"] = pl.DataFrame(
        problems, dict.fromkeys(("source", "kind", "problem"), pl.String), orient="row"
    )
    notes = (*(f"Skipped {source}: {why}" for source, _, why in problems[:20]), *dict.fromkeys(remarks.notes))
    return Part(
        "survey", settings, facts, tables, notes=notes, exports={"catalogue": task_table(tasks, outcomes)}
    )


def _tallies(
    units: SurveyUnits, remarks: Remarks, aggregate_only: bool
) -> tuple[list[Tally], dict[str, Sequence[Any]]]:
    """Also returns each task's outcome, by the id of the question."""
    tallies: list[Tally] = []
    outcomes: dict[str, Sequence[Any]] = {}
    yes_no, choices = audit_questions.yes_no_questions(), [*audit_questions.choices(), *questions.choices()]
    with progress.track("Counting", len(yes_no) + len(choices)) as advance:
        for group in yes_no:
            for tally, by_task in yes_no_tallies(group, units):
                tallies.append(tally)
                outcomes[tally.item.id] = by_task
            advance(1)
        for choice in choices:
            by_task = ask_labels(choice, units)
            counted_outcomes = at_level(choice, by_task, units, remarks)
            if aggregate_only:
                shown = anonymity.label_filter(choice, by_task, units)
                by_task, counted_outcomes = relabelled(by_task, shown), relabelled(counted_outcomes, shown)
            tallies += choice_tallies(choice, counted_outcomes)
            outcomes[choice.id] = by_task
            advance(1)
    return tallies, outcomes


def _is_compared(tally: Tally) -> bool:
    if tally.level != "task" or tally.item.topic == "partly-documented" or tally.denominator.unreported.all():
        return False
    return tally.item.topic in _ALWAYS_COMPARED or tally.hits.sum() >= _MIN_COMPARED


def _currencies(tasks: Sequence[MergedTask], remarks: Remarks) -> list[str]:
    codes = {
        task.label: set(map(questions.currency_of, task.answers("challenge.prize_currency")))
        for task in tasks
        if any(isinstance(amount, float) for amount in task.answers("challenge.prize_amount"))
    }
    if unclear := [label for label, currencies in codes.items() if "" in currencies]:
        remarks.notes.append(
            f"The prize of {counted(len(unclear), 'task')} has no currency code, such as USD or EUR, and enters "
            f"no median: {quoted(unclear)}."
        )
    return sorted(set().union(*codes.values()) - {""})


def _note_unknown_countries(tasks: Sequence[MergedTask], remarks: Remarks) -> None:
    cards = [screening.card for task in tasks for screening in task.screenings]
    if names := {name for card in cards for name in card_countries(card)[1]}:
        remarks.notes.append(
            f"Not counted as countries: {quoted(sorted(names), most=20)}. Use ISO names or codes."
        )


def _coverage(outcomes: dict[str, Sequence[Any]], remarks: Remarks) -> pl.DataFrame:
    for name in ("modality", "body-region"):
        if len(label_counts(outcomes[name])) > MAX_VALUES:
            remarks.notes.append(f'coverage.csv holds only the {MAX_VALUES} commonest values of "{name}".')
    return coverage_table(
        outcomes["modality"], outcomes["body-region"], outcomes["continent"], [*continent_shares()]
    )


def _facts(units: SurveyUnits, remarks: Remarks) -> SurveyFacts:
    tasks = units.tasks
    return SurveyFacts(
        tasks=len(tasks),
        challenges=len(units.challenges),
        series=int(units.series.max()) + 1,
        without_challenge=sum(not any(task.answers("challenge.name")) for task in tasks),
        screenings=sum(len(task.screenings) for task in tasks),
        screened_twice=sum(len(task.screenings) > 1 for task in tasks),
        decided=sum(len(task.decisions) for task in tasks),
        unsettled=sum(len(task.open_fields) for task in tasks),
        unsettled_tasks=sum(bool(task.open_fields) for task in tasks),
        cards_left_out=len(remarks.left_out),
        decisions_not_applied=len(remarks.unapplied),
        by_machine=sum(screening.is_machine for task in tasks for screening in task.screenings),
        machine_only=sum(all(screening.is_machine for screening in task.screenings) for task in tasks),
    )
