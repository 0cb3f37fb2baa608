"""The review's 15 cases of licence and access. Each fires, passes, or cannot be decided from the card."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from evenhand.auditing import licences
from evenhand.auditing.card import Access, Card, Upstream
from evenhand.auditing.rules import REVIEW_RULES, RULES, Finding, finding
from evenhand.auditing.statements import (
    Statement,
    any_vague,
    conflicts,
    licence_label,
    licence_unreported,
    named_statement,
    openness,
    promise_kept,
    statements,
)
from evenhand.core.words import listed, shortened

_BARRIERS = {
    "registration": ("registration", "users must register"),
    "approval": ("approval", "someone must approve access"),
    "context": ("context_limited", "access is limited by country, time or event"),
}
_NEED_A_LICENCE = (
    "no-derivatives",
    "software-licence",
    "conflicting-sources",
    "contradictory-terms",
    "incompatible-combination",
)


@dataclass(frozen=True)
class _Undecided:
    rule: str
    field: str  # what the card would have to give: a field's name, or a phrase


def review_cases(card: Card) -> dict[str, bool | None]:
    """For each of the 15 rules, whether it fires; `None` where the card says too little to tell."""
    cases: dict[str, bool | None] = {rule.id: False for rule in REVIEW_RULES}
    for outcome in _outcomes(card):
        if isinstance(outcome, Finding):
            cases[outcome.rule.id] = True
        elif not cases[outcome.rule]:
            cases[outcome.rule] = None
    return cases


def licence_findings(card: Card) -> list[Finding]:
    outcomes = list(_outcomes(card))
    found = [outcome for outcome in outcomes if isinstance(outcome, Finding)]
    fired = {outcome.rule.id for outcome in found}
    rules_by_field: dict[str, list[str]] = defaultdict(list)
    for outcome in dict.fromkeys(outcomes):
        if isinstance(outcome, _Undecided) and outcome.rule not in fired:
            rules_by_field[outcome.field].append(outcome.rule)
    for field, rules in rules_by_field.items():
        state = "is unsettled" if field in card.unsettled else "is not known"
        state = "was not found by the draft" if field in card.not_found else state
        subject = field[0].upper() + field[1:] if " " in field else f'"{field}"'
        message = f"{subject} {state}, so {listed(rules, most=3)} cannot be ruled out."
        fix = "Find out, and state it in the card." if " " in field else f'Fill in "{field}".'
        if field.startswith("access."):
            fix += f" {Access.model_fields[field.removeprefix('access.')].description}"
        found.append(finding("terms-unreported", message, fix, max(RULES[rule].severity for rule in rules)))
    return found + list(_further_findings(card))


def _outcomes(card: Card) -> Iterator[Finding | _Undecided]:
    stated, access = statements(card), card.access
    unsettled = any(field.startswith("licences") for field in (*card.unsettled, *card.not_found))
    unreported = not stated and (licence_unreported(card) or unsettled)
    is_open, label = openness(stated), licence_label(card)

    for prefix, (field, barrier) in _BARRIERS.items():
        present = getattr(access, field)
        for suffix in ("restrictive", "open"):
            rule = f"{prefix}-{suffix}"
            if present is False or not (stated or unreported) or is_open is (suffix != "open"):
                continue
            if present is None:
                yield _Undecided(rule, f"access.{field}")
            if is_open is None:
                yield _Undecided(rule, "licences" if unreported else f"what {label} allows")
            elif present:
                yield finding(
                    rule, f"The terms are {suffix}, {'yet' if is_open else 'and'} {barrier}. Stated: {label}."
                )

    for rule, field, bad, message in (
        ("extra-agreement", "agreement", True, f"A data-use agreement stands beside {label}."),
        ("data-unavailable", "available", False, f"The data is offered under {label}, but cannot be had."),
    ):
        value = getattr(access, field)
        if value is None and (stated or unreported):
            yield _Undecided(rule, f"access.{field}")
        elif value is bad and (stated or unreported):
            yield finding(rule, message) if stated else _Undecided(rule, "licences")

    if not stated and access.available is not False:
        if access.available and not unsettled:
            lack = "the card names no licence" if unreported else "no source states terms"
            yield finding("licence-missing", f"The data is public and {lack}, so all rights are reserved.")
        else:
            yield _Undecided("licence-missing", "licences" if unreported else "access.available")
    if unreported or any_vague(stated):
        yield from (_Undecided(rule, "licences") for rule in _NEED_A_LICENCE)
    yield from _statement_findings(stated)
    if "derived_from" in card.unsettled:
        yield _Undecided("upstream-violation", "derived_from")
    for number, upstream in enumerate(card.derived_from or (), 1):
        yield from _upstream_outcomes(upstream, upstream.name or f"collection {number}", stated, unreported)


def _statement_findings(stated: Sequence[Statement]) -> Iterator[Finding]:
    forbidding = [
        f"{statement.label} ({statement.source}){_quotes(statement, [licences.NO_DERIVATIVES])}"
        for statement in stated
        if licences.NO_DERIVATIVES in statement.terms
        and any(licence.kind != "reserved" for licence in statement.binding)
    ]
    if forbidding:
        yield finding(
            "no-derivatives",
            f"A trained model may count as a derivative, which these terms forbid: {listed(forbidding)}.",
        )
    if software := [
        f"{licence.name} ({statement.source})"
        for statement in stated
        for licence in statement.binding
        if licence.kind == "software"
    ]:
        yield finding(
            "software-licence", f"The data is under a licence written for software: {listed(software)}."
        )
    if conflicts(stated):
        named = "; ".join(f"{statement.source} says {statement.name}" for statement in stated)
        yield finding("conflicting-sources", f"The sources name different licences: {named}.")
    for statement in stated:
        if added := statement.contradictions:
            terms = listed(added) + _quotes(statement, added)
            message = f"{statement.name} ({statement.source}) is contradicted by the added term {terms}."
            yield finding("contradictory-terms", message)
        if statement.incompatibility:
            yield finding(
                "incompatible-combination",
                f"One source ({statement.source}) states {statement.name}: {statement.incompatibility}.",
            )


def _upstream_outcomes(
    upstream: Upstream, name: str, stated: Sequence[Statement], unreported: bool
) -> Iterator[Finding | _Undecided]:
    rule, earlier = "upstream-violation", named_statement(upstream.licence, name)
    known = earlier is not None and earlier.understood and licences.NO_SHARING not in earlier.terms
    faults = []
    if earlier is None or not known or licences.ATTRIBUTION in earlier.terms:
        if upstream.attributed is None:
            yield _Undecided(rule, f'whether "{name}" is credited (derived_from.attributed)')
        elif not upstream.attributed:
            faults.append("it is not credited")
    if not known:
        yield _Undecided(rule, f'whether "{name}" may be passed on (derived_from.licence)')
    if earlier and (unreported or any_vague(stated)) and earlier.terms - {licences.ATTRIBUTION}:
        yield _Undecided(rule, "licences")
    elif earlier:
        faults += _dropped_terms(earlier, stated)
    if faults:
        under = f" ({earlier.name})" if earlier else ""
        yield finding(rule, f'The data reuses "{name}"{under}, but {listed(faults)}.')


def _dropped_terms(earlier: Statement, stated: Sequence[Statement]) -> Iterator[str]:
    for licence in earlier.binding:
        if licences.SHARE_ALIKE in licence.terms:
            others = [
                statement.label
                for statement in stated
                if statement.contradictions
                or not any(licences.passes_on(licence, later) for later in statement.licences)
            ]
            if others or not stated:
                yield f"its share-alike term is dropped under {listed(dict.fromkeys(others)) or 'no licence'}"
    for term, equivalents in (
        (licences.NON_COMMERCIAL, licences.NOT_FOR_PROFIT),
        (licences.NO_DERIVATIVES, {licences.NO_DERIVATIVES}),
    ):
        others = [statement.label for statement in stated if not statement.terms & equivalents]
        if term in earlier.terms and others:
            yield f"its {term} term is dropped under {listed(dict.fromkeys(others))}"


def _further_findings(card: Card) -> Iterator[Finding]:
    for statement in statements(card):
        for name in statement.unrecognised:
            taken = "custom terms" if statement.is_custom else statement.name
            outcome = f"was not fully understood, and is taken as {taken}"
            if statement.is_vague:
                outcome = "does not say which licence applies"
            yield finding("licence-unrecognised", f'"{shortened(name, 120)}" ({statement.source}) {outcome}.')
        if not statement.unrecognised and (doubt := _not_understood(statement)):
            yield finding("terms-not-understood", f"One source ({statement.source}) {doubt}.")
        if statement.reserves_rights:
            yield finding("rights-reserved", f"One source ({statement.source}) reserves all rights.")
        if statement.is_custom and not statement.unrecognised:
            terms = listed(statement.restrictions) or "no known restriction"
            terms += _quotes(statement, statement.restrictions)
            yield finding(
                "custom-terms", f"One source ({statement.source}) has terms of its own, with {terms}."
            )
    if promise_kept(card) is False:
        yield finding(
            "promise-broken", f"Promised at review: {card.promised_licence}. In use: {licence_label(card)}."
        )


def _not_understood(stated: Statement) -> str | None:
    if stated.unread:
        quotes = listed((f"“{sentence.rstrip('.')}”" for sentence in stated.unread), most=3)
        return f"has terms that were not understood: {quotes}"
    unknown = [one.name for one in stated.binding if not (one.understood or one.certified_open)]
    if unknown and not (licences.LIMITS.intersection(stated.restrictions) or stated.grants):
        return f"states {listed(unknown)}, whose conditions are not known"
    return None


def _quotes(statement: Statement, terms: Iterable[str]) -> str:
    sentences = filter(None, map(statement.restrictions.get, terms))
    quotes = dict.fromkeys(f"“{sentence.rstrip('.')}”" for sentence in sentences)
    return f": {'; '.join(quotes)}" if quotes else ""
