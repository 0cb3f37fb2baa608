"""A card as a Croissant file, with Data Use Ontology codes."""

import json
import re
from collections.abc import Mapping
from typing import Any

from evenhand.auditing import duo
from evenhand.auditing.card import Card, value_at
from evenhand.auditing.checklist import field_status
from evenhand.auditing.countries import card_countries
from evenhand.auditing.fields import NOT_APPLICABLE, items_of
from evenhand.auditing.licence_names import distinct
from evenhand.auditing.licences import LIMITS, Licence
from evenhand.auditing.read.croissant import CARD_PROPERTY, RAI_PROPERTIES, as_list
from evenhand.auditing.records import LoadedCard
from evenhand.auditing.statements import all_terms, conflicts, openness, statements

_CROISSANT_TERMS = (
    "arrayShape citeAs column containedIn equivalentProperty extract field fileObject fileProperty fileSet format "
    "includes isArray isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace "
    "samplingRate separator source subField transform"
)
_PREFIXES = {"rai": "http://mlcommons.org/croissant/RAI/", "duo": "http://purl.obolibrary.org/obo/DUO_"}
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _CROISSANT_TERMS.split()},
}


def croissant_bytes(loaded: LoadedCard) -> bytes:
    """A Croissant file among the records keeps its files, record sets and other properties."""
    card = loaded.card
    record = next((record for record in loaded.records if record.croissant), None)
    earlier = (record and record.croissant) or {}
    context = earlier.get("@context", _CONTEXT)
    described = _described(card)
    # What an earlier run wrote is written anew; what another tool wrote stays.
    written_by_evenhand = CARD_PROPERTY in str(earlier.get("additionalProperty"))
    document = {
        "@context": None,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.1",
        **described,
        **earlier,
        **({key: value for key, value in described.items() if value} if written_by_evenhand else {}),
        **_terms(card, earlier),
    }
    if isinstance(context, dict):
        context = context | {prefix: url for prefix, url in _PREFIXES.items() if prefix not in context}
    document["@context"] = context
    if record and "license" in earlier and _licences(record.card) == _licences(card):
        document["license"] = earlier["license"]
    kept = {key: value for key, value in document.items() if value or (key in earlier and value is not None)}
    return (json.dumps(kept, indent=2, ensure_ascii=False) + "\n").encode(errors="replace")


def date_published(card: Card) -> str | None:
    """Croissant requires it, but no date is made up for a card that gives none."""
    dates = (
        card.data.release_date,
        card.challenge.date,
        card.challenge.year,
        card.challenge.publication_date,
    )
    return next((str(date) for date in dates if date not in (None, NOT_APPLICABLE)), None)


def duo_codes(card: Card) -> list[str]:
    """Claims "no restriction" only where the card rules out every one."""
    stated, access = statements(card), card.access
    terms = all_terms([statement for statement in stated if not statement.reserves_rights])
    codes = [code for term, code in duo.WRITTEN.items() if term in terms]
    if access.approval:
        codes.append(duo.NEEDS_APPROVAL)
    unhindered = access.approval is access.context_limited is access.agreement is False
    clear = not conflicts(stated) and not any(
        statement.incompatibility or statement.unrecognised or statement.unread for statement in stated
    )
    return [duo.NO_RESTRICTION] if openness(stated) and unhindered and clear else codes


def _text(card: Card, field: str) -> str | None:
    value = value_at(card, field)
    is_text = field_status(card, field) in ("reported", "partial") and value not in ("reported", "partial")
    return value if is_text else None


def _described(card: Card) -> dict[str, Any]:
    return {
        "name": card.name,
        "description": _text(card, "description") or card.name,
        "url": _text(card, "access.url") or _text(card, "challenge.website"),
        "creator": [
            {"@type": "sc:Organization", "name": name} for name in items_of(card.challenge.organisers)
        ],
        "datePublished": date_published(card),
        "citeAs": _text(card, "challenge.publication"),
        "keywords": [term for _, terms in card.task for term in items_of(terms)],
        "spatialCoverage": [country.name for country in card_countries(card)[0]],
        "isBasedOn": [
            upstream.name
            for upstream in card.derived_from or ()
            if upstream.name not in (None, NOT_APPLICABLE)
        ],
        **{f"rai:{name}": _text(card, field) for field, name in RAI_PROPERTIES.items()},
    }


def _licences(card: Card) -> list[Licence]:
    return distinct([licence for statement in statements(card) for licence in statement.licences])


def _terms(card: Card, earlier: Mapping[str, Any]) -> dict[str, Any]:
    added = [
        quote or term.replace("-", " ").capitalize() + "."
        for statement in statements(card)
        for term, quote in statement.additions.items()
        if term in LIMITS
    ]
    added += [sentence for statement in statements(card) for sentence in statement.unread]
    codes = [
        {
            "@type": "sc:DefinedTerm",
            "name": duo.CODES[code].label,
            "termCode": f"DUO_{code}",
            "url": f"duo:{code}",
        }
        for code in duo_codes(card)
    ]
    ours = (*duo.WRITTEN.values(), duo.NEEDS_APPROVAL, duo.NO_RESTRICTION)
    known_codes = re.compile(rf"(?i)duo[:_]({'|'.join(ours)})")
    other_usage = [
        usage
        for usage in as_list(earlier.get("usageInfo"))
        if not (isinstance(usage, dict) and known_codes.fullmatch(str(usage.get("termCode"))))
    ]
    whole = card.model_dump_json(exclude_defaults=True, exclude={"screener", "decided_by"})
    return {
        "license": [licence.url or licence.name.strip('"') for licence in _licences(card)] or None,
        "conditionsOfAccess": earlier.get("conditionsOfAccess") or " ".join(dict.fromkeys(added)) or None,
        "usageInfo": [*other_usage, *codes] or None,
        "additionalProperty": [
            *(item for item in as_list(earlier.get("additionalProperty")) if CARD_PROPERTY not in str(item)),
            {"@type": "sc:PropertyValue", "propertyID": CARD_PROPERTY, "value": whole},
        ],
    }
