"""Outside records of one data set, such as its Zenodo entry: each is one more source beside the card."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenhand.auditing.card import Access, Card, Section, value_at
from evenhand.auditing.rules import Finding, finding

_COMPARED = (
    *(f"access.{name}" for name in Access.model_fields if name != "url"),
    "splits.training",
    "splits.validation",
    "splits.test",
)


@dataclass(frozen=True)
class Record:
    source: str
    card: Card  # what the record says, in the card's terms
    croissant: Mapping[str, Any] | None = None  # the document, whose other parts are written out again


@dataclass(frozen=True)
class Dossier:
    """A card, completed from its records."""

    card: Card
    file: str = ""
    records: tuple[Record, ...] = ()
    named_files: tuple[Path, ...] = ()  # where those records lie


def completed(card: Card, records: Sequence[Record]) -> Card:
    """Add each record's licences as a source, and fill in what the card leaves out."""
    for record in records:
        update: dict[str, Any] = {}
        for name in Card.model_fields:
            own, theirs = getattr(card, name), getattr(record.card, name)
            if isinstance(own, Section):
                update[name] = own.model_copy(
                    update={key: value for key, value in theirs if getattr(own, key) is None}
                )
            elif name == "licences" and theirs:
                update[name] = (*(own or ()), *theirs)
            elif name in ("description", "derived_from") and own is None:
                update[name] = theirs
        card = card.model_copy(update=update)
    return card


def record_findings(dossier: Dossier) -> Iterator[Finding]:
    for record in dossier.records:
        for field in _COMPARED:
            own, theirs = value_at(dossier.card, field), value_at(record.card, field)
            if theirs is not None and own != theirs:
                yield finding(
                    "record-conflict",
                    f'"{field}" is {str(theirs).lower()} in {record.source}, '
                    f"but {str(own).lower()} in the card or an earlier record.",
                )
