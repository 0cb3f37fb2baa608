"""A card drafted from what documents say. Where they differ, the field is left open."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import polars as pl
from pydantic import ValidationError

from evenhand.auditing import checklist
from evenhand.auditing.assessment import skipped_table
from evenhand.auditing.card import BOOKKEEPING, CARD_VERSION, Card, card_fields, nested, value_at
from evenhand.auditing.fields import NOT_FOUND
from evenhand.auditing.statements import licence_label
from evenhand.core.part import Part
from evenhand.core.words import name_key

# A later method counts only for a field that the earlier ones left open.
Method: TypeAlias = Literal["form", "record", "terms", "label", "title", "model"]
_PRECEDENCE = {"form": 0, "record": 0, "terms": 0, "label": 0, "title": 1, "model": 2}
USED = "used"

_NOT_DRAFTED = (*BOOKKEEPING, "protocol", "waivers", "cohort.attributes")
DRAFTED_FIELDS = tuple(field for field in card_fields() if field not in _NOT_DRAFTED)
# Documents word these differently, or give several addresses, without being in conflict.
_FIRST_SERVES = ("name", "description", "challenge.name", "challenge.organisers", "access.url")
DESCRIPTIONS = (
    *("data.device_models", "data.metadata", "splits.method"),
    *("annotation.protocol", "annotation.tools", "annotation.variability"),
    *("cohort.population", "cohort.clinical_information", "cohort.selection", "cohort.eligibility"),
    *(
        "ethics.approval",
        "ethics.deidentification",
        "design.metrics",
        "design.ranking",
        "design.missing_cases",
    ),
)


@dataclass(frozen=True)
class QuotedValue:
    field: str
    value: Any  # as a card's document would hold it; for "licences", one entry
    quote: str
    file: str
    place: str
    method: Method
    status: str = USED  # or why it is not


@dataclass(frozen=True)
class DraftedCard:
    source: str  # the folder or file that it describes
    document: dict[str, Any]  # with `NOT_FOUND` in each open field
    evidence: tuple[QuotedValue, ...]

    @property
    def card(self) -> Card:
        return Card.model_validate(self.document)


@dataclass(frozen=True)
class DraftSettings:
    model: str | None


@dataclass(frozen=True)
class DraftFacts:
    documents: int


DraftPart: TypeAlias = Part[DraftSettings, DraftFacts]


def drafted_card(source: str, name: str, evidence: Iterable[QuotedValue], model: str | None) -> DraftedCard:
    """`name` stands in if no document gives one."""
    by_field: dict[str, list[QuotedValue]] = {field: [] for field in ("name", *DRAFTED_FIELDS)}
    for item in evidence:
        if item not in by_field[item.field]:
            by_field[item.field].append(item)
    values: dict[str, Any] = {"version": CARD_VERSION, "name": name}
    judged: list[QuotedValue] = []
    for field, items in by_field.items():
        items = [item if item.status != USED or _fits(values, item) else _unfit(item) for item in items]
        value, items = _settled(field, items)
        values[field] = values.get(field, NOT_FOUND) if value is None else value
        judged += items
    values["drafted_by"] = f"evenhand draft with {model}" if model else "evenhand draft"
    return DraftedCard(source, nested(values), tuple(judged))


def _fits(values: dict[str, Any], item: QuotedValue) -> bool:
    """Whether a card takes the value, beside those of its section that are settled already."""
    section = {field: value for field, value in values.items() if field.startswith("cohort.age")}
    try:
        card = Card.model_validate(nested({"name": "draft", **section, item.field: item.value}))
    except ValidationError:
        return False
    return value_at(card, item.field) is not None


def _unfit(item: QuotedValue) -> QuotedValue:
    return replace(item, status="rejected: the field cannot hold it")


def _settled(field: str, items: list[QuotedValue]) -> tuple[Any, list[QuotedValue]]:
    usable = [item for item in items if item.status == USED]
    if not usable:
        return None, items
    best = min(_PRECEDENCE[item.method] for item in usable)
    chosen = [item for item in usable if _PRECEDENCE[item.method] == best]
    chosen = chosen[:1] if field in _FIRST_SERVES else chosen
    values = [item.value for item in chosen]
    value: Any = None
    if field == "licences":
        value = _entries(values)
    elif isinstance(values[0], list):
        value = list({name_key(str(part)): part for parts in values for part in parts}.values())
    elif field in DESCRIPTIONS:
        value = " ".join(dict.fromkeys(values))
    elif len({name_key(str(one)) for one in values}) == 1:
        value = values[0]
    status = USED if value is not None else "left open: the documents differ"
    return value, [
        replace(item, status=status if item in chosen else "not needed") if item in usable else item
        for item in items
    ]


def _entries(parts: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """One entry for each source, with all that it says."""
    entries: dict[str, dict[str, Any]] = {}
    for part in parts:
        entry = entries.setdefault(part["source"], {})
        joined = {
            "licence": list(dict.fromkeys([*entry.get("licence", ()), *part.get("licence", ())])),
            "terms": "\n\n".join(filter(None, [entry.get("terms"), part.get("terms")])),
        }
        entry |= {key: value for key, value in (part | joined).items() if value}
    return list(entries.values())


def draft_part(
    drafts: Mapping[str, DraftedCard], faults: Mapping[str, str], documents: int, model: str | None
) -> DraftPart:
    """`drafts` are given by the path to which each is written."""
    summary, evidence, open_fields = [], [], []
    names = Counter(draft.document["name"] for draft in drafts.values())
    for path, draft in drafts.items():
        card = draft.card
        name = card.name if names[draft.document["name"]] == 1 else f"{card.name} ({path})"
        reported = sum(item.status(card) == "reported" for item in checklist.ITEMS)
        filled = len(DRAFTED_FIELDS) - len(card.not_found)
        summary.append(
            (name, licence_label(card), filled, len(DRAFTED_FIELDS), reported, len(checklist.ITEMS), path)
        )
        open_fields += [(name, field) for field in card.not_found]
        evidence += [
            (
                name,
                item.field,
                _shown(item.value),
                item.quote,
                item.file,
                item.place,
                item.method,
                item.status,
            )
            for item in draft.evidence
        ]
    counts = dict.fromkeys(("fields_filled", "fields", "items_reported", "items"), pl.Int64)
    columns = ("card", "field", "value", "quote", "file", "place", "method", "status")
    tables = {
        "drafts": pl.DataFrame(
            summary, {"card": pl.String, "licence": pl.String, **counts, "file": pl.String}, orient="row"
        ),
        "evidence": pl.DataFrame(evidence, dict.fromkeys(columns, pl.String), orient="row"),
        "not_found": pl.DataFrame(open_fields, dict.fromkeys(("card", "field"), pl.String), orient="row"),
    }
    tables |= {"skipped": skipped_table(faults)} if faults else {}
    return Part("draft", DraftSettings(model), DraftFacts(documents), tables)


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        named = [*value.get("licence", ()), *value.get("extra_terms", ())] if "source" in value else None
        return (
            _shown(named or "terms")
            if named is not None
            else "; ".join(f"{k}: {v}" for k, v in value.items())
        )
    if isinstance(value, list):
        return "; ".join(map(_shown, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
