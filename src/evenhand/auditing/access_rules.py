"""The review's 15 cases of licence and access. Each fires, passes, or cannot be decided from the card."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evenhand.auditing import licences
from evenhand.auditing.card import Card, Upstream
from evenhand.auditing.rules import REVIEW_RULES, RULES, Finding, finding
from evenhand.auditing.statements import (
    Statement,
    conflicts,
    licence_label,
    licence_unreported,
    named_statement,
    openness,
    promise_kept,
    statements,
)
from evenhand.auditing.terms import Restriction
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
    field: str  # what the card would have to give


def review_cases(card: Card) -> dict[str, bool | None]:
    """For each of the 15 rules, whether it fires; `None` where the card is too silent to tell."""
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
    fired = {one.rule.id for one in found}
    open_rules: dict[str, list[str]] = defaultdict(list)
    for outcome in outcomes:
        if isinstance(outcome, _Undecided) and outcome.rule not in (
            *fired,
            *open_rules.get(outcome.field, ()),
        ):
            open_rules[outcome.field].append(outcome.rule)
    for field, rules in open_rules.items():
        state = "is unsettled" if field in card.unsettled else "is not known"
        subject = field[0].upper() + field[1:] if " " in field else f'"{field}"'
        found.append(
            finding(
                "terms-unreported",
                f"{subject} {state}, so {listed(rules, most=3)} cannot be ruled out.",
                "Find out, and state it in the card." if " " in field else f'Fill in "{field}".',
                max(RULES[rule].severity for rule in rules),
            )
        )
    return found + list(_further_findings(card))


def _outcomes(card: Card) -> Iterator[Finding | _Undecided]:
    stated, access = statements(card), card.access
    unsettled = any(field.startswith("licences") for field in card.unsettled)
    silent = not stated and (licence_unreported(card) or unsettled)
    is_open, label = openness(stated), licence_label(card)

    for prefix, (field, barrier) in _BARRIERS.items():
        present = getattr(access, field)
        for suffix in ("restrictive", "open"):
            rule = f"{prefix}-{suffix}"
            if present is False or not (stated or silent) or is_open is (suffix != "open"):
                continue
            if present is None:
                yield _Undecided(rule, f"access.{field}")
            if is_open is None:
                yield _Undecided(rule, "licences" if silent else f"what {label} allows")
            elif present:
                yield finding(
                    rule, f"The terms are {suffix}, {'yet' if is_open else 'and'} {barrier}. Stated: {label}."
                )

    for rule, field, bad, message in (
        ("extra-agreement", "agreement", True, f"A data-use agreement stands beside {label}."),
        ("data-unavailable", "available", False, f"The data is offered under {label}, but cannot be had."),
    ):
        value = getattr(access, field)
        if value is None and (stated or silent):
            yield _Undecided(rule, f"access.{field}")
        elif value is bad and (stated or silent):
            yield finding(rule, message) if stated else _Undecided(rule, "licences")

    if not stated and access.available is not False:
        if access.available and not unsettled:
            lack = "the card names no licence" if silent else "no source states terms"
            yield finding("licence-missing", f"The data is public and {lack}, so all rights are reserved.")
        else:
            yield _Undecided("licence-missing", "licences" if silent else "access.available")
    if silent or any(one.is_vague for one in stated):
        yield from (_Undecided(rule, "licences") for rule in _NEED_A_LICENCE)
    yield from _statement_findings(stated)
    if "derived_from" in card.unsettled:
        yield _Undecided("upstream-violation", "derived_from")
    for number, upstream in enumerate(card.derived_from or (), 1):
        yield from _upstream_outcomes(upstream, upstream.name or f"collection {number}", stated, silent)


def _statement_findings(stated: Sequence[Statement]) -> Iterator[Finding]:
    forbidding = [
        f"{one.label} ({one.source}){_quotes([r for r in one.restrictions if r.term == licences.NO_DERIVATIVES])}"
        for one in stated
        if licences.NO_DERIVATIVES in one.terms and any(licence.kind != "reserved" for licence in one.binding)
    ]
    if forbidding:
        yield finding(
            "no-derivatives",
            f"A trained model may count as a derivative, which these terms forbid: {listed(forbidding)}.",
        )
    if software := [
        f"{lic.name} ({one.source})" for one in stated for lic in one.binding if lic.kind == "software"
    ]:
        yield finding(
            "software-licence", f"The data is under a licence written for software: {listed(software)}."
        )
    if conflicts(stated):
        named = "; ".join(f"{one.source} says {one.name}" for one in stated)
        yield finding("conflicting-sources", f"The sources name different licences: {named}.")
    for one in stated:
        if added := one.contradictions:
            terms = listed(restriction.term for restriction in added)
            yield finding(
                "contradictory-terms",
                f"{one.name} ({one.source}) is contradicted by the added term {terms}{_quotes(added)}.",
            )
        if one.incompatibility:
            yield finding(
                "incompatible-combination",
                f"One source ({one.source}) states {one.name}: {one.incompatibility}.",
            )


def _upstream_outcomes(
    upstream: Upstream, name: str, stated: Sequence[Statement], silent: bool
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
    if earlier and (silent or any(one.is_vague for one in stated)) and earlier.terms - {licences.ATTRIBUTION}:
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
                one.label
                for one in stated
                if one.contradictions or not any(licences.passes_on(licence, own) for own in one.licences)
            ]
            if others or not stated:
                yield f"its share-alike term is dropped under {listed(dict.fromkeys(others)) or 'no licence'}"
    for term, keepers in (
        (licences.NON_COMMERCIAL, licences.NOT_FOR_PROFIT),
        (licences.NO_DERIVATIVES, {licences.NO_DERIVATIVES}),
    ):
        if term in earlier.terms and (others := [one.label for one in stated if not one.terms & keepers]):
            yield f"its {term} term is dropped under {listed(dict.fromkeys(others))}"


def _further_findings(card: Card) -> Iterator[Finding]:
    for one in statements(card):
        for name in one.unread:
            taken = "custom terms" if one.is_custom else one.name
            outcome = (
                "does not say which licence applies"
                if one.is_vague
                else f"was not fully understood, and is taken as {taken}"
            )
            yield finding("licence-unrecognised", f'"{shortened(name, 120)}" ({one.source}) {outcome}.')
        if any(licence.kind == "reserved" for licence in one.binding):
            yield finding("rights-reserved", f"One source ({one.source}) reserves all rights.")
        if one.is_custom and not one.unread:
            terms = listed(restriction.term for restriction in one.restrictions) or "no known restriction"
            yield finding(
                "custom-terms",
                f"One source ({one.source}) has terms of its own, with {terms}{_quotes(one.restrictions)}.",
            )
    if promise_kept(card) is False:
        yield finding(
            "promise-broken", f"Promised at review: {card.promised_licence}. In use: {licence_label(card)}."
        )


def _quotes(restrictions: Sequence[Restriction]) -> str:
    quotes = dict.fromkeys(f"“{one.quote.rstrip('.')}”" for one in restrictions if one.quote)
    return f": {'; '.join(quotes)}" if quotes else ""
