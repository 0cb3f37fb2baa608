"""Reusability stars, by the rubric of the (Re)usable Data Project (Carbon et al. 2019)."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from evenhand.auditing import licences
from evenhand.auditing.card import Card
from evenhand.auditing.statements import all_terms, conflicts, licence_label, licence_unreported, statements
from evenhand.core.words import listed

PARTS = {
    "A": ("A clear licence", "One standard licence is stated."),
    "B": ("No negotiation", "Reuse needs no one's say, and no data is declared outside the licence."),
    "C": ("Access", "Anyone can get the data, and no obstacle to one whole download is declared."),
    "D": ("Kinds of reuse", "Every kind of reuse is allowed."),
    "E": ("Kinds of user", "Anyone may reuse the data."),
}
_NO_SINGLE_LICENCE = {"A.1.1", "A.1.2"}
_LIMITS_ON_RESEARCHERS = (licences.LIMITS | {licences.SHARE_ALIKE}) - {
    licences.NON_COMMERCIAL,
    licences.RESEARCH_ONLY,
}


@dataclass(frozen=True)
class Failure:
    criterion: str  # the rubric's id
    reason: str
    certain: bool = True  # false if the card merely does not rule it out


@dataclass(frozen=True)
class PartGrade:
    part: str
    title: str
    low: float
    high: float
    criteria: tuple[str, ...]  # those that certainly fail
    explanation: str


@dataclass(frozen=True)
class Stars:
    low: float  # what the card proves: a fact that is not reported earns nothing
    high: float  # if all that is not reported turns out well
    failures: tuple[Failure, ...]

    def parts(self) -> list[PartGrade]:
        failed = [failure.criterion for failure in self.failures if failure.certain]
        low, high = part_stars([failure.criterion for failure in self.failures]), part_stars(failed)
        grades = []
        for part, (title, passed) in PARTS.items():
            reasons = dict.fromkeys(
                failure.reason for failure in self.failures if failure.criterion[0] == part
            )
            otherwise = passed if low[part] == 1 else "Without one clear licence this part cannot score."
            criteria = tuple(dict.fromkeys(criterion for criterion in failed if criterion[0] == part))
            grades.append(
                PartGrade(part, title, low[part], high[part], criteria, " ".join(reasons) or otherwise)
            )
        return grades


def stars_text(low: float, high: float) -> str:
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"


def part_stars(failed: Collection[str]) -> dict[str, float]:
    """The stars of parts A to E, given the ids of the criteria that fail."""

    def half(*criteria: str) -> float:
        return 0.0 if any(criterion in failed for criterion in criteria) else 0.5

    stars = {
        "A": 0.5 + half("A.2.1", "A.2.2"),
        "B": half("B.1") + half("B.2.1", "B.2.2"),
        "C": half("C.1") + half("C.2"),
        "D": half("D.1.2") + half("D.1.1", "D.1.2"),
        "E": half("E.1.2") + half("E.1.1", "E.1.2"),
    }
    return dict.fromkeys(stars, 0.0) | {"C": stars["C"]} if _NO_SINGLE_LICENCE & set(failed) else stars


def grade(card: Card) -> Stars:
    failures = (*_licence_failures(card), *_access_failures(card))
    low = sum(part_stars([failure.criterion for failure in failures]).values())
    high = sum(part_stars([failure.criterion for failure in failures if failure.certain]).values())
    return Stars(low, high, failures)


def _licence_failures(card: Card) -> Iterator[Failure]:
    stated = statements(card)
    if not stated:
        unreported = licence_unreported(card)
        reason = "The card names no licence." if unreported else "No source states a licence."
        yield Failure("A.1.2", reason, certain=not unreported)
        return
    if all(statement.is_vague for statement in stated):
        yield Failure("A.1.2", f"{stated[0].name} does not say which licence applies.", False)
        return
    if conflicts(stated) or any(statement.incompatibility for statement in stated):
        yield Failure("A.1.1", f"Several licences are in conflict: {licence_label(card)}.")
        return
    kinds = {licence.kind for statement in stated for licence in statement.binding}
    if kinds == {"reserved"}:
        yield Failure("A.1.2", "All rights are reserved, so no licence is granted.")
        return
    if "public domain" in kinds:
        yield Failure("A.2.1", "A bare claim of public domain is not a licence.")
    if "custom" in kinds:
        yield Failure("A.2.2", "The terms are custom.")
    elif any(statement.contradictions for statement in stated):
        yield Failure("A.2.2", "Added terms make the licence a custom one.")
    terms = all_terms(stated)
    if licences.PERMISSION in terms:
        yield Failure("B.1", "The terms ask users to seek permission.")
    if any(entry.covers_all is False for entry in card.licences or ()):
        yield Failure("B.2.1", "The licence does not cover all the data.")
    for part in "DE":
        if limits := sorted(terms & _LIMITS_ON_RESEARCHERS):
            yield Failure(
                f"{part}.1.2", f"Even researchers may not change and share it freely ({listed(limits)})."
            )
            continue
        if terms & licences.NOT_FOR_PROFIT:
            yield Failure(f"{part}.1.1", "Only research or non-commercial users may change and share it.")
        if not all(statement.understood for statement in stated):
            yield Failure(
                f"{part}.1.2", "It is not known whether the terms allow changing and sharing.", False
            )
        elif not terms & licences.NOT_FOR_PROFIT and not all(statement.is_open for statement in stated):
            yield Failure(f"{part}.1.1", "The terms do not say that any purpose is allowed.", False)


def _access_failures(card: Card) -> Iterator[Failure]:
    for field, bad, criteria, reason in (
        ("available", False, ("C.1", "C.2"), "The data cannot be had."),
        ("approval", True, ("C.2",), "Access needs approval."),
        ("context_limited", True, ("C.2",), "Access is limited by country, time or event."),
        ("agreement", True, ("B.1", "C.2"), "Users must accept an agreement."),
    ):
        value = getattr(card.access, field)
        if value is None:
            yield from (
                Failure(criterion, f'"access.{field}" is not reported.', False) for criterion in criteria
            )
        elif value is bad:
            yield from (Failure(criterion, reason) for criterion in criteria)
    if card.access.bulk_download is False:
        yield Failure("C.1", "The data cannot be had in one action.")
