"""A venue's policy, waivers, and the gate that a card passes or fails."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from evenhand.auditing import checklist, fields
from evenhand.auditing.card import Card, CardSection, card_fields
from evenhand.auditing.compound_fields import LicenceNames
from evenhand.auditing.licence_names import identify
from evenhand.auditing.rules import GATES, Finding, find_rule, finding
from evenhand.auditing.stars import Stars
from evenhand.auditing.statements import Statement, licence_label, statements
from evenhand.core.errors import check_choice
from evenhand.core.words import listed

_ITEMS = {item.id: item for item in checklist.ITEMS}


def _known_licences(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        if not identify(name):
            raise ValueError(f'"{name}" is not a known licence. List one SPDX id to an entry')
    return names


def _known_items(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        check_choice("checklist item or card field", name, [*_ITEMS, *card_fields()])
    return names


def known_level(level: str) -> str:
    level = str(level).strip().lower()
    check_choice("level", level, GATES)
    return level


class Policy(CardSection):
    """What a venue asks of every card."""

    version: fields.Version = 1
    name: fields.Text = None
    allowed_licences: Annotated[LicenceNames, AfterValidator(_known_licences)] | None = None
    required: Annotated[
        tuple[str, ...], BeforeValidator(fields.read_items), AfterValidator(_known_items)
    ] = ()
    min_stars: Annotated[float, Field(ge=0, le=5)] = 0
    fail_on: Annotated[str, AfterValidator(known_level)] | None = None
    # A submitter writes the card, so under a policy only the venue says what may be waived.
    waivable: Annotated[
        tuple[str, ...],
        BeforeValidator(fields.read_items),
        AfterValidator(lambda rules: tuple(find_rule(rule).id for rule in rules)),
    ] = ()

    def _recorded(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def policy_findings(card: Card, stars: Stars, policy: Policy) -> Iterator[Finding]:
    venue = policy.name or "the policy"
    if (allowed := policy.allowed_licences) is not None:
        stated = statements(card)
        if not stated or not all(_is_allowed(statement, allowed) for statement in stated):
            yield finding(
                "policy-licence",
                f"Allowed by {venue}: {listed(allowed, most=12, last='or') or 'none'}. In use: {licence_label(card)}.",
            )
    for name in policy.required:
        item = _ITEMS.get(name)
        status = item.status(card) if item else checklist.field_status(card, name)
        if status in checklist.LACKING:
            message = f"{item.label if item else name}: required by {venue}, but {status}."
            yield finding("policy-required", message, item.advice if item else f'Fill in "{name}".')
    if stars.low < policy.min_stars:
        yield finding(
            "policy-stars",
            f"The card proves {stars.low:g} of 5 stars, and {venue} requires {policy.min_stars:g}.",
        )


def with_waivers(findings: Sequence[Finding], card: Card, policy: Policy | None) -> list[Finding]:
    reasons, unused = {}, []
    for waiver in card.waivers:
        if policy and waiver.rule not in policy.waivable:
            message = f"The policy does not let {waiver.rule} be waived."
            unused.append(finding("waiver-unused", message, "Mend the finding, or ask the venue."))
        elif any(found.rule.id == waiver.rule for found in findings):
            reasons[waiver.rule] = waiver.reason
        else:
            unused.append(finding("waiver-unused", f"{waiver.rule} is waived, but does not fire."))
    return [replace(found, waiver=reasons.get(found.rule.id)) for found in findings] + unused


def blocking(findings: Sequence[Finding], level: str) -> list[Finding]:
    return [found for found in findings if found.severity >= GATES[level] and found.waiver is None]


def _is_allowed(stated: Statement, allowed: Sequence[str]) -> bool:
    """A policy that names a version is not met by a card that leaves it open."""
    wanted = [licence for name in allowed if (licence := identify(name))]
    fits = [
        any(
            used.family == permitted.family and permitted.version in (None, used.version)
            for permitted in wanted
        )
        for used in stated.licences
    ]
    return (any(fits) if stated.choice else all(fits)) and not (
        stated.contradictions or stated.unrecognised or stated.unread
    )
