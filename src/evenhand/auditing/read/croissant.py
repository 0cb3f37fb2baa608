"""A Croissant (schema.org Dataset) description, as the fields of a card."""

import re
from typing import Any

from evenhand.auditing import duo
from evenhand.auditing.card import Card
from evenhand.auditing.fields import is_unreported
from evenhand.auditing.licence_names import identify
from evenhand.auditing.statements import all_terms, named_statement, statements
from evenhand.files.documents import parse_json, validated

CARD_PROPERTY = "evenhand-card"  # the PropertyValue that keeps what Croissant has no word for

# Croissant's responsible-AI properties, by the field of the card that each one holds.
RAI_PROPERTIES = {
    "cohort.selection": "dataCollection",
    "annotation.protocol": "dataAnnotationProtocol",
    "annotation.tools": "dataAnnotationPlatform",
    "annotation.variability": "dataAnnotationAnalysis",
}


def dataset_node(document: Any) -> dict[str, Any] | None:
    """The Dataset in a JSON-LD document, its keys without their prefixes."""
    if not isinstance(document, dict) or "@context" not in document:
        return None
    for node in as_list(document.get("@graph", document)):
        if isinstance(node, dict) and any(_bare(kind) == "Dataset" for kind in texts(node.get("@type"))):
            return {_bare(key): value for key, value in node.items()}
    return None


def croissant_fields(node: dict[str, Any], source: str, *, as_card: bool) -> dict[str, Any]:
    """A file that evenhand wrote holds a whole card, whose licence sources are restored only `as_card`."""
    codes = _duo_codes(node.get("usageInfo"))
    names = [_licence_name(licence) for licence in as_list(node.get("license"))]
    entry = {
        "source": source,
        "licence": [name for name in names if name],
        "extra_terms": [duo.TERMS[code] for code in codes if code in duo.TERMS],
        "terms": "\n\n".join(texts(node.get("conditionsOfAccess"))) or None,
    }
    entries = [entry] if entry["licence"] or entry["extra_terms"] or entry["terms"] else []
    for item in as_list(node.get("additionalProperty")):
        if isinstance(item, dict) and item.get("propertyID") == CARD_PROPERTY:
            card = validated(Card, parse_json(str(item.get("value")), source), source)
            kept = card.model_dump(mode="json", exclude_defaults=True)
            if not as_card:
                return kept | {"licences": entries or None}
            if _says_nothing_new(entry, card):
                return kept
            return kept | {"licences": [*kept.get("licences", ()), entry]}
    fields: dict[str, Any] = {
        "name": first_text(node.get("name")),
        "description": first_text(node.get("description")),
        "challenge": {"organisers": texts(node.get("creator"))},
        "data": {
            "countries": [name for name in texts(node.get("spatialCoverage")) if not name.startswith("http")]
        },
        "access": {"url": first_text(node.get("url")), "approval": duo.NEEDS_APPROVAL in codes or None},
        "licences": entries or None,
        "derived_from": texts(node.get("isBasedOn") or node.get("wasDerivedFrom")) or None,
    }
    for field, name in RAI_PROPERTIES.items():
        section, _, key = field.partition(".")
        fields.setdefault(section, {})[key] = " ".join(texts(node.get(name))) or None
    return fields


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def texts(value: Any, keys: tuple[str, ...] = ("@value", "name", "en", "url", "@id")) -> list[str]:
    """The texts in a value that may be a text, an object with one of `keys`, or a list of those."""
    found = []
    for item in as_list(value):
        for _ in range(3):  # a name may itself be given by language
            if isinstance(item, dict):
                item = next((item[key] for key in keys if item.get(key)), None)
        if isinstance(item, str) and item.strip():
            found.append(item.strip())
    return found


def first_text(value: Any) -> str | None:
    return next(iter(texts(value)), None)


def best_name(spellings: list[str]) -> str | None:
    """Of several spellings of one licence, the first that is a known one."""
    return next((name for name in spellings if identify(name)), next(iter(spellings), None))


def _licence_name(licence: Any) -> str | None:
    if isinstance(licence, dict):
        return best_name(
            texts([licence.get(key) for key in ("name", "identifier", "url", "@id", "@value", "text")])
        )
    # Hugging Face writes even "other" and "unknown" as an address.
    name = re.sub(r"https://choosealicense\.com/licenses/([^/]+)/?", r"\1", first_text(licence) or "")
    return None if is_unreported(name) else name


def _duo_codes(usage: Any) -> list[str]:
    return list(dict.fromkeys(re.findall(r"(?i)\bduo[:_](\d{7})", str(usage))))


def _says_nothing_new(entry: dict[str, Any], card: Card) -> bool:
    """False if someone edited the licence after the file was written."""
    stated, listed = statements(card), named_statement(entry["licence"], "")
    in_card = [licence for statement in stated for licence in statement.licences]
    known = all(
        any(licence.matches(other) for other in in_card) for licence in (listed.licences if listed else ())
    )
    return known and set(entry["extra_terms"]) <= all_terms(stated)


def _bare(name: str) -> str:
    return re.split(r"[:/#]", name)[-1]
