"""A Croissant (schema.org Dataset) description, as the fields of a card."""

import re
from collections.abc import Iterator
from typing import Any

from evenhand.auditing import duo
from evenhand.auditing.card import Card
from evenhand.auditing.fields import is_unreported
from evenhand.auditing.licence_names import identify
from evenhand.auditing.stated_terms import terms_among
from evenhand.auditing.statements import all_terms, named_statement, statements
from evenhand.auditing.terms import mislinked, read_terms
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
    codes = [duo.CODES[code] for code in duo.CODE.findall(str(node.get("usageInfo"))) if code in duo.CODES]
    conditions = [*texts(node.get("conditionsOfAccess")), *texts(node.get("copyrightNotice"))]
    conditions += _other_conditions(node)
    if CARD_PROPERTY not in str(node.get("additionalProperty")):
        conditions += terms_among(first_text(node.get("description")) or "")
    names = [_licence_name(licence) for licence in as_list(node.get("license"))]
    entry = {
        "source": source,
        "licence": [name for name in names if name],
        "extra_terms": list(dict.fromkeys(term for code in codes for term in code.terms)),
        "terms": "\n\n".join(conditions) or None,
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
            "countries": [name for name in texts(node.get("spatialCoverage")) if not name.startswith("http")],
            "release_date": date_of(node.get("datePublished")),
        },
        "access": {"url": first_text(node.get("url"))} | {code.access: True for code in codes if code.access},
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
    """Of several spellings of one licence, the first that is a known one, with any link that leads to another."""
    known = [name for name in spellings if identify(name)]
    links = (f"{name} ({link})" for name in known for link in known if mislinked(f"{name} {link}"))
    return next(links, next(iter(known or spellings), None))


def date_of(value: Any) -> str | None:
    """Archives also write spans and times, of which the start's date is kept."""
    found = re.match(r"\d{4}(-(0[1-9]|1[0-2])(-[0-3]\d)?)?\b", str(value).partition("T")[0])
    return found[0] if found else None


def _licence_name(licence: Any) -> str | None:
    if isinstance(licence, dict):
        return best_name(
            texts([licence.get(key) for key in ("name", "identifier", "url", "@id", "@value", "text")])
        )
    # Hugging Face writes even "other" and "unknown" as an address.
    name = re.sub(r"https://choosealicense\.com/licenses/([^/]+)/?", r"\1", first_text(licence) or "")
    return None if is_unreported(name) else name


def _other_conditions(node: dict[str, Any]) -> Iterator[str]:
    """What binds the user beside the known codes, as sentences, so that the audit reads or reports each."""
    for usage in as_list(node.get("usageInfo")):
        codes = duo.CODE.findall(str(usage))
        yield from (f"Use is subject to DUO:{code}." for code in codes if code not in duo.CODES)
        if not codes:
            words = first_text(usage) or "a policy that is given as data"
            yield words if words.endswith(".") else f"Use is subject to {words}."
    if node.get("isAccessibleForFree") in (False, "false", "False"):
        yield "Access is subject to payment."


def _says_nothing_new(entry: dict[str, Any], card: Card) -> bool:
    """False if someone edited the licence after the file was written."""
    stated, listed = statements(card), named_statement(entry["licence"], "")
    in_card = [licence for statement in stated for licence in statement.licences]
    known = all(
        any(licence.matches(other) for other in in_card) for licence in (listed.licences if listed else ())
    )
    added = read_terms(entry["terms"] or "")
    written = [sentence for statement in stated for sentence in statement.unread]
    written += [f"{term.replace('-', ' ').capitalize()}." for term in all_terms(stated)]
    return (
        known
        and {*entry["extra_terms"], *added.restrictions} <= all_terms(stated)
        and all(one in " ".join(written) for one in (*added.unread, *added.unexplained))
    )


def _bare(name: str) -> str:
    return re.split(r"[:/#]", name)[-1]
