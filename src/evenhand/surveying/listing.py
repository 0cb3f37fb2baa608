"""One row for each task, for the catalogue."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from evenhand.auditing.card import Card
from evenhand.auditing.rules import REVIEW_RULES
from evenhand.auditing.stars import grade, stars_text
from evenhand.surveying.audit_questions import TERMS
from evenhand.surveying.form import cell_of
from evenhand.surveying.merging import UNSETTLED, MergedTask
from evenhand.surveying.screenings import if_applicable

_LABELS = ("year", "venue", "problem", "modality", "body-region", "country", "licence")


def task_table(tasks: Sequence[MergedTask], outcomes: Mapping[str, Sequence[Any]]) -> pl.DataFrame:
    """`outcomes` holds each task's outcome, by the id of the question."""
    cases = zip(*(outcomes[rule.id] for rule in REVIEW_RULES), strict=True)
    columns = {
        "task": [task.label for task in tasks],
        "challenge": [if_applicable(task.card.challenge.name) for task in tasks],
        **{name.replace("-", "_"): [_text(outcome) for outcome in outcomes[name]] for name in _LABELS},
        "test_cases": [_text(outcome) for outcome in outcomes["test-cases"]],
        "stars": [_text(task.outcomes(_star_range, TERMS)[0]) for task in tasks],
        "cases": [_cases(by_rule) for by_rule in cases],
        "website": [if_applicable(task.card.challenge.website) for task in tasks],
        "screeners": [_screeners(task) for task in tasks],
        "unsettled": ["; ".join(task.open_fields) for task in tasks],
    }
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.String))


def _screeners(task: MergedTask) -> str | None:
    machines = (screening.screener for screening in task.screenings if screening.is_machine)
    return task.card.screener or next(machines, None)


def _text(outcome: Any) -> str:
    if outcome is UNSETTLED:
        return "unsettled"
    return "; ".join(outcome) if isinstance(outcome, tuple) else cell_of(outcome)


def _star_range(card: Card) -> list[str]:
    stars = grade(card)
    return [stars_text(stars.low, stars.high)]


def _cases(outcomes: Sequence[Any]) -> str:
    pairs = list(zip(REVIEW_RULES, outcomes, strict=True))
    found = [rule.id for rule, outcome in pairs if outcome is True]
    found += [f"{rule.id} (unsettled)" for rule, outcome in pairs if outcome is UNSETTLED]
    return "; ".join(found) or ("not reported" if None in outcomes else "none")
