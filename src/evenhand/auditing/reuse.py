"""May I train on it, sell the model, share it, merge it? Answered from the card alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

from evenhand.auditing import licences
from evenhand.auditing.access_rules import review_cases
from evenhand.auditing.card import Card
from evenhand.auditing.statements import Statement, all_terms, licence_unreported, statements
from evenhand.auditing.terms import ANY_PURPOSE, CHANGE, RESEARCH, SHARE
from evenhand.core.words import listed

Verdict = Literal["yes", "no", "unclear"]
Reply = tuple[Verdict, str]

_MEANINGS = {
    licences.NON_COMMERCIAL: "commercial use is forbidden",
    licences.RESEARCH_ONLY: "use is limited to research",
    licences.CHALLENGE_ONLY: "use is limited to the challenge",
    licences.NO_TRAINING: "training models is forbidden",
    licences.NO_SHARING: "redistribution is forbidden",
    licences.NO_DERIVATIVES: "derivatives may not be shared",
    licences.SHARE_ALIKE: "derivatives must keep the licence",
    licences.PERMISSION: "some uses need the owner's permission",
    licences.LIMITED_PURPOSE: "only some purposes are allowed",
    licences.LIMITED_CONTEXT: "use is limited to some places, institutions or times",
    licences.FURTHER_DUTIES: "use comes with further duties",
}
_CONDITIONS = {
    licences.ATTRIBUTION: "with credit",
    licences.NON_COMMERCIAL: "not commercially",
    licences.RESEARCH_ONLY: "for research only",
    licences.SHARE_ALIKE: "keeping the licence on any data that you share",
}


@dataclass(frozen=True)
class Use:
    question: str
    forbidden_by: frozenset[str]
    doubted_by: frozenset[str]
    grants: frozenset[str]  # what custom terms must say for a yes


@dataclass(frozen=True)
class ReuseAnswer:
    question: str
    verdict: Verdict
    why: str


_CLOSED = frozenset({licences.NO_SHARING, licences.CHALLENGE_ONLY})
_ASK = frozenset(
    {licences.PERMISSION, licences.LIMITED_PURPOSE, licences.LIMITED_CONTEXT, licences.FURTHER_DUTIES}
)
_SHARE_CHANGED = Use(
    "May I share a changed copy, such as with new labels?",
    _CLOSED | {licences.NO_DERIVATIVES},
    _ASK,
    frozenset({SHARE, CHANGE}),
)
USES = (
    Use(
        "May I train a model on it for research?",
        frozenset({licences.NO_TRAINING, licences.CHALLENGE_ONLY}),
        _ASK | {licences.NO_DERIVATIVES},
        frozenset({RESEARCH}),
    ),
    Use(
        "May I sell a model trained on it?",
        licences.NOT_FOR_PROFIT | {licences.NO_TRAINING},
        _ASK | {licences.NO_DERIVATIVES, licences.SHARE_ALIKE},
        frozenset({ANY_PURPOSE}),
    ),
    Use("May I share the data?", _CLOSED, _ASK, frozenset({SHARE})),
    _SHARE_CHANGED,
)


def answers(card: Card, others: Sequence[Card] = ()) -> list[ReuseAnswer]:
    """The usual questions, and one on merging for each of `others`."""
    found = [ReuseAnswer(use.question, *_reply(card, use)) for use in USES]
    return found + [
        ReuseAnswer(f'May I merge it with "{other.name}" and share the result?', *_merge(card, other))
        for other in others
    ]


def _reply(card: Card, use: Use) -> Reply:
    stated = statements(card)
    if not stated:
        if licence_unreported(card):
            return "unclear", "The card names no licence."
        return "no", "No source states a licence, so all rights are reserved."
    replies = [_statement_reply(statement, use) for statement in stated]
    if len({verdict for verdict, _ in replies}) > 1:
        said = [
            f"{statement.source}: {why or f'Allowed by {statement.name}.'}"
            for statement, (_, why) in zip(stated, replies, strict=True)
        ]
        return "unclear", f"The sources differ. By {' By '.join(said)}"
    verdict, why = replies[0][0], " ".join(dict.fromkeys(why for _, why in replies))
    if verdict != "yes":
        return verdict, why
    why = f"Allowed by {listed(dict.fromkeys(statement.name for statement in stated))}{_conditions(stated)}."
    return ("unclear", f"{why} But {doubt}.") if (doubt := _doubt(card)) else ("yes", why)


def _conditions(stated: Sequence[Statement]) -> str:
    conditions = [condition for term, condition in _CONDITIONS.items() if term in all_terms(stated)]
    return f": {', '.join(conditions)}" if conditions else ""


def _doubt(card: Card) -> str | None:
    """What could take away a right that the licence gives."""
    if card.access.agreement:
        return "the data-use agreement may say otherwise"
    if card.access.agreement is None:
        return 'the card does not say whether an agreement adds terms ("access.agreement")'
    if any(entry.covers_all is False for entry in card.licences or ()):
        return "the licence does not cover all the data"
    if card.derived_from and review_cases(card)["upstream-violation"] is not False:
        return "the terms of the data that it reuses may not allow that"
    return None


def _statement_reply(stated: Statement, use: Use) -> Reply:
    def because(terms: frozenset[str]) -> str:
        return listed(meaning for term, meaning in _MEANINGS.items() if term in terms)

    if stated.incompatibility:
        return "unclear", f"The licences cannot all be met: {stated.incompatibility}."
    if stated.reserves_rights:
        return "no", "All rights are reserved."
    if barring := stated.terms & use.forbidden_by:
        if barring <= stated.contradictions.keys():
            return "unclear", f"{stated.name} allows it, but by an added term {because(barring)}."
        return "no", f"Under {stated.name}, {because(barring)}."
    if doubts := stated.terms & use.doubted_by:
        caveat = "" if doubts & _ASK else ", and it is unsettled whether a model is one"
        return "unclear", f"Under {stated.name}, {because(doubts)}{caveat}."
    if (
        stated.unrecognised
        or stated.unread
        or not all(licence.understood or use.grants <= stated.grants for licence in stated.binding)
    ):
        return "unclear", f"No wording that settles it was found in {stated.name}. Read the terms."
    return "yes", ""


def _merge(card: Card, other: Card) -> Reply:
    replies = [_reply(card, _SHARE_CHANGED), _reply(other, _SHARE_CHANGED)]
    clashes = [
        next(filter(None, (licences.clash(*pair) for pair in product(first.binding, second.binding))), None)
        for first, second in product(statements(card), statements(other))
    ]
    for verdict in ("no", "unclear"):
        for whose, (found, why) in zip(("This data", "The other data"), replies, strict=True):
            if found == verdict:
                return found, f"{whose}: {why}"
        if clashes and all(clashes):
            return "no", f"{clashes[0]}."
    if any(clashes):
        return "unclear", f"It depends on which source is right: {next(filter(None, clashes))}."
    both = [*statements(card), *statements(other)]
    if licences.SHARE_ALIKE in all_terms(both) and any(
        statement.is_custom or statement.contradictions for statement in both
    ):
        return "unclear", "One set's share-alike term may not admit the other's own conditions."
    return "yes", f"Both sets' terms can be met{_conditions(both)}."
