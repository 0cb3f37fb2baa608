"""Outside records of one data set, such as its Zenodo entry: each is one more source beside the card."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenhand.auditing.card import Access, Card, CardSection, value_at
from evenhand.auditing.rules import Finding, finding

_COMPARED = (
    *(f"access.{name}" for name in Access.model_fields if name != "url"),
    *(f"splits.{name}" for name in ("training", "validation", "test")),
)


@dataclass(frozen=True)
class ArchiveRecord:
    source: str
    card: Card  # what the record says, in the card's terms
    croissant: Mapping[str, Any] | None = None  # the document, whose other parts are written out again


@dataclass(frozen=True)
class ProtocolReview:
    title: str
    metrics: str
    ranking: str
    missing_cases: str
    pitfalls: tuple[str, ...]


@dataclass(frozen=True)
class LoadedCard:
    """A card as read from its file, with its gaps filled in from the records that it names."""

    card: Card
    file: str = ""
    records: tuple[ArchiveRecord, ...] = ()
    named_files: tuple[Path, ...] = ()  # where those records, the protocol and the licence files lie
    protocol: str | Path | None = None  # a name, or a file that lies nearby
    review: ProtocolReview | None = None


def completed(card: Card, records: Sequence[ArchiveRecord]) -> Card:
    """Add each record's licences as a source, and fill in what the card leaves out."""
    if not records:
        return card
    for record in records:
        update: dict[str, Any] = {}
        for name in Card.model_fields:
            current, theirs = getattr(card, name), getattr(record.card, name)
            if isinstance(current, CardSection):
                update[name] = current.model_copy(
                    update={key: value for key, value in theirs if getattr(current, key) is None}
                )
            elif name == "licences" and theirs:
                update[name] = (*(current or ()), *theirs)
            elif name in ("description", "derived_from") and current is None:
                update[name] = theirs
        card = card.model_copy(update=update)
    return card.model_copy(
        update={"not_found": tuple(f for f in card.not_found if value_at(card, f) is None)}
    )


def record_findings(loaded: LoadedCard) -> Iterator[Finding]:
    for record in loaded.records:
        for field in _COMPARED:
            current, theirs = value_at(loaded.card, field), value_at(record.card, field)
            if theirs is not None and current != theirs:
                yield finding(
                    "record-conflict",
                    f'"{field}" is {str(theirs).lower()} in {record.source}, '
                    f"but {str(current).lower()} in the card or an earlier record.",
                )
