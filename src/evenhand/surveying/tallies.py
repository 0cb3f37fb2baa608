"""Puts each question to every task, and records which tasks are in the count and which in the total."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.auditing.fields import NOT_APPLICABLE, items_of
from evenhand.core.arrays import Bools
from evenhand.core.words import counted, quoted
from evenhand.surveying.measures import AmountQuestion, ChoiceQuestion, Level, SummaryItem, YesNoQuestions
from evenhand.surveying.merging import UNSETTLED
from evenhand.surveying.screenings import Remarks, folded
from evenhand.surveying.units import SurveyUnits

NOT_REPORTED = "not reported"


@dataclass(frozen=True, eq=False)
class Denominator:
    """A figure's total leaves out what does not apply and what is unsettled. It keeps what is not reported."""

    included: Bools
    unreported: Bools
    not_applicable: int
    unsettled: int

    @classmethod
    def of(cls, outcomes: Sequence[Any]) -> "Denominator":
        inapplicable = np.array([outcome == NOT_APPLICABLE for outcome in outcomes])
        unsettled = np.array([outcome is UNSETTLED for outcome in outcomes])
        unreported = np.array([outcome is None for outcome in outcomes])
        return cls(~inapplicable & ~unsettled, unreported, int(inapplicable.sum()), int(unsettled.sum()))

    def special_counts(self) -> tuple[int, int, int]:
        return int(self.unreported.sum()), self.not_applicable, self.unsettled


@dataclass(frozen=True, eq=False)
class Tally:
    item: SummaryItem
    level: Level
    hits: Bools
    denominator: Denominator


def ask(question: ChoiceQuestion | AmountQuestion, units: SurveyUnits) -> list[Any]:
    """Each task's outcome."""
    return [task.outcomes(lambda card: [question.read(card)], question.fields)[0] for task in units.tasks]


def label_counts(outcomes: Sequence[Any]) -> dict[str, int]:
    """How often each label occurs, commonest first."""
    counts = Counter(label for outcome in outcomes for label in items_of(outcome))
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def ask_labels(choice: ChoiceQuestion, units: SurveyUnits) -> list[Any]:
    """Each task's sorted labels, with spellings that differ in case or spacing under the commonest."""
    outcomes = ask(choice, units)
    usual: dict[str, str] = {}
    for label in label_counts(outcomes):
        usual.setdefault(folded(label), label)
    return relabelled(outcomes, lambda label: usual[folded(label)])


def relabelled(outcomes: Sequence[Any], rename: Callable[[str], str]) -> list[Any]:
    return [
        tuple(sorted(set(map(rename, outcome)))) if isinstance(outcome, tuple) else outcome
        for outcome in outcomes
    ]


def at_level(
    question: ChoiceQuestion | AmountQuestion, outcomes: Sequence[Any], units: SurveyUnits, remarks: Remarks
) -> Sequence[Any]:
    """A challenge has what any of its tasks reports. If two of them differ, it is unsettled."""
    if question.level == "task":
        return outcomes
    merged, conflicting = [], []
    for members in units.challenges:
        found = {outcomes[index] for index in members}
        values = found - {None, NOT_APPLICABLE}
        if len(values - {UNSETTLED}) > 1:
            conflicting.append(units.tasks[members[0]].card.challenge.name or units.tasks[members[0]].label)
        if values:
            merged.append(values.pop() if len(values) == 1 else UNSETTLED)
        else:
            merged.append(NOT_APPLICABLE if NOT_APPLICABLE in found else None)
    if conflicting:
        remarks.notes.append(
            f'The tasks of {counted(len(conflicting), "challenge")} differ on "{question.id}", which counts as '
            f"unsettled there: {quoted(conflicting)}. Make their cards agree."
        )
    return merged


def choice_tallies(choice: ChoiceQuestion, outcomes: Sequence[Any]) -> Iterator[Tally]:
    denominator = Denominator.of(outcomes)
    members: dict[str, list[int]] = {label: [] for label in (*choice.order, *choice.published)}
    for index, outcome in enumerate(outcomes):
        for label in items_of(outcome):
            members.setdefault(label, []).append(index)
    others = sorted(
        (label for label in members if label not in choice.order),
        key=lambda label: (float(label) if choice.numeric else -len(members[label]), label),
    )
    # Where no card says anything, rows of zeros would read as findings.
    for label in (*choice.order, *others) if any(members.values()) else ():
        hits = np.zeros(len(outcomes), bool)
        hits[members[label]] = True
        item = SummaryItem(f"{choice.id}:{label}", label, choice.id, choice.published.get(label))
        yield Tally(item, choice.level, hits, denominator)
    item = SummaryItem(f"{choice.id}:{NOT_REPORTED}", NOT_REPORTED, choice.id)
    yield Tally(item, choice.level, denominator.unreported, denominator)


def yes_no_tallies(group: YesNoQuestions, units: SurveyUnits) -> Iterator[tuple[Tally, Sequence[Any]]]:
    answers = [task.outcomes(group.read, group.fields) for task in units.tasks]
    for item, outcomes in zip(group.items, zip(*answers, strict=True), strict=True):
        hits = np.array([outcome is True for outcome in outcomes])
        yield Tally(item, "task", hits, Denominator.of(outcomes)), outcomes
