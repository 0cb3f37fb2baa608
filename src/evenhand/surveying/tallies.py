"""Asks every task each question, and keeps who said yes and who counts."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.auditing.fields import NOT_APPLICABLE
from evenhand.core.arrays import Bools
from evenhand.core.words import counted, quoted
from evenhand.surveying.measures import Amount, Check, Checks, Choice, Level
from evenhand.surveying.merging import UNSETTLED
from evenhand.surveying.screenings import Remarks, folded
from evenhand.surveying.units import Units

NOT_REPORTED = "not reported"


@dataclass(frozen=True, eq=False)
class Denominator:
    """A figure's total leaves out what does not apply and what is unsettled. It keeps what is not reported."""

    included: Bools
    silent: Bools
    not_applicable: int
    unsettled: int

    @classmethod
    def of(cls, outcomes: Sequence[Any]) -> "Denominator":
        inapplicable = np.array([one == NOT_APPLICABLE for one in outcomes])
        unsettled = np.array([one is UNSETTLED for one in outcomes])
        silent = np.array([one is None for one in outcomes])
        return cls(~inapplicable & ~unsettled, silent, int(inapplicable.sum()), int(unsettled.sum()))

    def left_aside(self) -> tuple[int, int, int]:
        return int(self.silent.sum()), self.not_applicable, self.unsettled


@dataclass(frozen=True, eq=False)
class Tally:
    check: Check
    level: Level
    hits: Bools
    denominator: Denominator


def ask(measure: Choice | Amount, units: Units) -> list[Any]:
    """Each task's outcome."""
    return [task.outcomes(lambda card: [measure.read(card)], measure.fields)[0] for task in units.tasks]


def ask_labels(choice: Choice, units: Units) -> list[Any]:
    """Each task's sorted labels, with spellings that differ in case or spacing under the commonest."""
    outcomes = ask(choice, units)
    spellings = Counter(label for one in outcomes if isinstance(one, tuple) for label in one)
    usual: dict[str, str] = {}
    for label in sorted(spellings, key=lambda label: (-spellings[label], label)):
        usual.setdefault(folded(label), label)
    return relabelled(outcomes, lambda label: usual[folded(label)])


def relabelled(outcomes: Sequence[Any], rename: Callable[[str], str]) -> list[Any]:
    return [tuple(sorted(set(map(rename, one)))) if isinstance(one, tuple) else one for one in outcomes]


def at_level(
    measure: Choice | Amount, outcomes: Sequence[Any], units: Units, remarks: Remarks
) -> Sequence[Any]:
    """A challenge has what any of its tasks reports. If two of them differ, it is unsettled."""
    if measure.level == "task":
        return outcomes
    merged, torn = [], []
    for members in units.challenges:
        found = {outcomes[index] for index in members}
        values = found - {None, NOT_APPLICABLE}
        if len(values - {UNSETTLED}) > 1:
            torn.append(units.tasks[members[0]].card.challenge.name or units.tasks[members[0]].label)
        if values:
            merged.append(values.pop() if len(values) == 1 else UNSETTLED)
        else:
            merged.append(NOT_APPLICABLE if NOT_APPLICABLE in found else None)
    if torn:
        remarks.notes.append(
            f'The tasks of {counted(len(torn), "challenge")} differ on "{measure.id}", which counts as '
            f"unsettled there: {quoted(torn)}. Make their cards agree."
        )
    return merged


def choice_tallies(choice: Choice, outcomes: Sequence[Any]) -> Iterator[Tally]:
    denominator = Denominator.of(outcomes)
    members: dict[str, list[int]] = {label: [] for label in (*choice.order, *choice.published)}
    for index, outcome in enumerate(outcomes):
        for label in outcome if isinstance(outcome, tuple) else ():
            members.setdefault(label, []).append(index)
    others = sorted(
        (label for label in members if label not in choice.order),
        key=lambda label: (float(label) if choice.numeric else -len(members[label]), label),
    )
    # Where no card says anything, rows of zeros would read as findings.
    for label in (*choice.order, *others) if any(members.values()) else ():
        hits = np.zeros(len(outcomes), bool)
        hits[members[label]] = True
        check = Check(f"{choice.id}:{label}", label, choice.id, choice.published.get(label))
        yield Tally(check, choice.level, hits, denominator)
    check = Check(f"{choice.id}:{NOT_REPORTED}", NOT_REPORTED, choice.id)
    yield Tally(check, choice.level, denominator.silent, denominator)


def check_tallies(checks: Checks, units: Units) -> Iterator[tuple[Tally, Sequence[Any]]]:
    answers = [task.outcomes(checks.read, checks.fields) for task in units.tasks]
    for check, outcomes in zip(checks.checks, zip(*answers, strict=True), strict=True):
        hits = np.array([one is True for one in outcomes])
        yield Tally(check, "task", hits, Denominator.of(outcomes)), outcomes
