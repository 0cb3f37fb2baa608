"""Merges a task's screenings into one card. A field on which they differ stays open until decided."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Final

from pydantic import ValidationError

from evenhand.auditing.card import Card, nested, value_at
from evenhand.surveying.equivalence import comparison_key, merged_value
from evenhand.surveying.form import BLANK, FIELDS, plain_value, with_values
from evenhand.surveying.screenings import Remarks, Screening, folded, if_applicable, screenings_by_task

MAX_COMBINATIONS = 4096


class Unsettled:
    """Stands for an outcome that depends on which screener is right."""


UNSETTLED: Final = Unsettled()


@dataclass(frozen=True)
class Decision:
    value: Any
    by: str
    source: str


@dataclass(frozen=True, eq=False)
class MergedTask:
    label: str  # unique in the survey
    card: Card  # what is agreed or decided; open fields are blank, so read it through `outcomes`
    screenings: Sequence[Screening]
    disputes: Mapping[str, Mapping[str, Any]]  # field -> screener -> answer, decided or not
    decisions: Mapping[str, Decision] = field(default_factory=dict)

    @property
    def open_fields(self) -> list[str]:
        return [name for name in self.disputes if name not in self.decisions]

    def answers(self, name: str) -> list[Any]:
        """The one settled value, or each that a screener gave."""
        if name in self.disputes and name not in self.decisions:
            return list(
                {
                    comparison_key(FIELDS[name], answer): answer for answer in self.disputes[name].values()
                }.values()
            )
        return [value_at(self.card, name)]

    def outcomes(self, read: Callable[[Card], Sequence[Any]], fields: Sequence[str]) -> Sequence[Any]:
        """Apply `read`, which looks only at `fields`, to every combination of the screeners' answers.

        An outcome is `UNSETTLED` unless all combinations give it, and where it is unknown for want of a field
        that only a draft has looked for.
        """
        found = self._outcomes(read, fields)
        if any(name in self.card.not_found and name not in self.decisions for name in fields):
            return [UNSETTLED if outcome is None else outcome for outcome in found]
        return found

    def _outcomes(self, read: Callable[[Card], Sequence[Any]], fields: Sequence[str]) -> Sequence[Any]:
        names = [name for name in fields if name in self.disputes and name not in self.decisions]
        if not names:
            return read(self.card)
        options = [self.answers(name) for name in names]
        if math.prod(map(len, options)) > MAX_COMBINATIONS:
            return [UNSETTLED for _ in read(self.card)]
        readings = [
            read(with_values(self.card, dict(zip(names, values, strict=True))))
            for values in product(*options)
        ]
        return [
            found[0] if all(outcome == found[0] for outcome in found) else UNSETTLED
            for found in zip(*readings, strict=True)
        ]

    def document(self) -> dict[str, Any]:
        """The merged card, which says who screened it, who decided what, and what is still open."""
        document = self.card.model_dump(mode="json", exclude_defaults=True)
        if self.open_fields:
            document["unsettled"] = {
                name: {screener: plain_value(answer) for screener, answer in self.disputes[name].items()}
                for name in self.open_fields
            }
        return document


def merge(screenings: Sequence[Screening], remarks: Remarks) -> list[MergedTask]:
    usable = [screening for screening in screenings if _can_be_reopened(screening, remarks)]
    tasks = [_merged(group) for group in screenings_by_task(usable, remarks)]
    tasks.sort(key=lambda task: (folded(task.label), _challenge_and_year(task), task.card.model_dump_json()))
    return _labelled(tasks)


def decide(task: MergedTask, decisions: Mapping[str, Decision], remarks: Remarks) -> MergedTask:
    """Apply the decisions on a task's fields, unless together they would make its card invalid."""
    if not decisions:
        return task
    deciders = task.card.decided_by | {name: decisions[name].by for name in FIELDS if name in decisions}
    values = {name: decision.value for name, decision in decisions.items()}
    card = with_values(task.card, {**values, "decided_by": deciders})
    try:
        Card.model_validate(card.model_dump(mode="json", exclude_defaults=True))
    except ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Value error, ")
        problem = f"This task's decisions do not fit together ({reason})."
        remarks.unapplied += [(decision.source, problem) for decision in decisions.values()]
        return task
    return replace(task, card=card, decisions=decisions)


def _open_answers(card: Card, name: str) -> dict[str, Any]:
    """The answers that an earlier merge left open."""
    return {
        screener: value_at(Card.model_validate(nested({"name": card.name, name: answer})), name)
        for screener, answer in card.unsettled[name].items()
    }


def _can_be_reopened(screening: Screening, remarks: Remarks) -> bool:
    for name in screening.card.unsettled:
        with suppress(ValidationError):
            if name in FIELDS and len(_open_answers(screening.card, name)) > 1:
                continue
        problem = (
            f'"unsettled" lists "{name}" without two valid answers to that field. Give them, or remove it.'
        )
        remarks.left_out.append((screening.source, problem))
        return False
    return True


def _merged(screenings: Sequence[Screening]) -> MergedTask:
    first = screenings[0].card
    if len(screenings) == 1 and not first.unsettled:
        return MergedTask(first.name, first, screenings, {})
    values: dict[str, Any] = {}
    disputes, not_found = {}, []
    for name, form_field in FIELDS.items():
        answers: dict[str, Any] = {}
        for screening in screenings:
            card = screening.card
            if name in card.unsettled:
                answers |= _open_answers(card, name)
            elif not screening.is_silent_on(name):
                answers[screening.screener] = value_at(card, name)
        given_answers = list(answers.values())
        if not given_answers:
            not_found += [name] if name in first.not_found else []
            continue
        if name not in first.unsettled and given_answers.count(given_answers[0]) == len(given_answers):
            values[name] = given_answers[0]
            continue
        if len({comparison_key(form_field, answer) for answer in given_answers}) > 1:
            disputes[name], values[name] = answers, value_at(BLANK, name)
        else:
            values[name] = merged_value(form_field, given_answers)
    values |= {
        "screener": "; ".join(screening.screener for screening in screenings) or None,
        "decided_by": {
            name: by for screening in screenings for name, by in screening.card.decided_by.items()
        },
        "unsettled": {},
        "not_found": tuple(not_found),
        "drafted_by": None,
    }
    return MergedTask(first.name, with_values(first, values), screenings, disputes)


def _challenge_and_year(task: MergedTask) -> str:
    """From the screenings, not the merged card, so that no decision changes a label."""
    challenges = [screening.card.challenge for screening in task.screenings]
    names = sorted({name for challenge in challenges if (name := if_applicable(challenge.name))})
    years = sorted({str(challenge.year) for challenge in challenges if isinstance(challenge.year, int)})
    return ", ".join(filter(None, [*names[:1], "/".join(years)]))


def _labelled(tasks: Sequence[MergedTask]) -> list[MergedTask]:
    namesakes = Counter(folded(task.label) for task in tasks)
    taken = {label for label, count in namesakes.items() if count == 1}
    repeats: Counter[str] = Counter()
    labelled = []
    for task in tasks:
        label = task.label
        if namesakes[folded(label)] > 1:
            label = stem = f"{label} ({context})" if (context := _challenge_and_year(task)) else label
            while folded(label) in taken:
                repeats[stem] += 1
                label = f"{stem} #{repeats[stem] + 1}"
            taken.add(folded(label))
        labelled.append(replace(task, label=label))
    return labelled
