"""The metrics, the ranking and the rule for missing cases, from a card's protocol or its own words."""

from collections.abc import Iterator

from evenhand.auditing.assessment import AuditPart
from evenhand.auditing.report.cards import card_choice
from evenhand.pages.blocks import Block, Heading, Table


def blocks(part: AuditPart) -> Iterator[Block]:
    design = part.tables.get("design")
    if design is None or not design["source"].count():
        return
    yield Heading("Is the design sound?")
    yield Table(
        "audit-design",
        "Metrics, ranking and missing cases",
        design,
        {"item": "Item", "stated": "What is stated", "source": "By"},
        reading='Pitfalls are looked for only in a protocol that the card names under "protocol".',
        choices=card_choice(part),
    )
