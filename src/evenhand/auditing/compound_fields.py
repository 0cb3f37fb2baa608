"""The kinds of value in a card that hold several things: distributions, licence names and entries."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema

from evenhand.auditing import fields, vocabulary
from evenhand.auditing.fields import STRING, STRINGS
from evenhand.core.words import name_key


def term_list(terms: vocabulary.Vocabulary) -> tuple[BeforeValidator, WithJsonSchema]:
    return fields.optional(fields.vocabulary(terms)), fields.terms_schema(terms)


def _read_distribution(value: Any) -> dict[str, float] | str:
    if isinstance(value, str) and re.search(r"[:=]", value):  # one spreadsheet cell: "female: 40; male: 60"
        pairs = [
            re.fullmatch(r"(.+?)\s*[:=]\s*([\d.]+\s*%?)", part.strip()) for part in re.split("[;,]", value)
        ]
        if all(pairs):
            value = {pair[1]: pair[2] for pair in pairs if pair}
    if not isinstance(value, dict):
        return fields.read_described(value)
    percents = [isinstance(amount, str) and amount.strip().endswith("%") for amount in value.values()]
    if any(percents) and not all(percents):
        raise ValueError("mixes counts and percentages. Give one kind")
    amounts = {
        str(group).strip(): fields.read_number(str(amount).strip(" %")) / (100 if all(percents) else 1)
        for group, amount in value.items()
    }
    if sum(amounts.values()) > 1.02 and any(percents):
        raise ValueError(f"adds up to {sum(amounts.values()):.0%}. Check the percentages")
    return amounts or "missing"


def _read_licence_names(value: Any) -> tuple[str, ...]:
    if value is False:
        return ("none",)
    if fields.is_silent(value):
        return ()
    return fields.read_items(fields.limited(value) if isinstance(value, list | tuple) else [value])


def _read_extra_terms(value: Any) -> tuple[str, ...]:
    if value is False or fields.is_silent(value) or fields.is_inapplicable(value) or value == "none":
        return ()
    return fields.vocabulary(vocabulary.EXTRA_TERMS, closed=True)(value) or ()


def entries(shorthand: str) -> BeforeValidator:
    """Read a list of entries, of which one may stand alone, and each may be just its main field."""

    def read(value: Any) -> Any:
        if (
            value is False
            or (isinstance(value, str) and name_key(value) == "none")
            or fields.is_inapplicable(value)
        ):
            return ()
        if fields.is_silent(value):
            return None
        given = fields.limited(value) if isinstance(value, list | tuple) else [value]
        return [
            {shorthand: entry} if isinstance(entry, str) else entry for entry in given if entry is not None
        ]

    return BeforeValidator(read)


_AMOUNTS = {"type": "object", "additionalProperties": {"type": ["number", "string"]}}

# Counts by group, or shares if they add up to at most 1; or else a `Described` text.
Distribution = Annotated[
    dict[str, float] | str | None,
    fields.optional(_read_distribution),
    fields.schema(_AMOUNTS, {"enum": ["reported", "partial", "missing"]}, STRING, {"type": "boolean"}),
]
LicenceNames = Annotated[
    tuple[str, ...],
    BeforeValidator(_read_licence_names),
    fields.schema(STRING, STRINGS, inapplicable=False),
]
ExtraTerms = Annotated[
    tuple[str, ...],
    BeforeValidator(_read_extra_terms),
    fields.schema({"type": "array", "items": {"enum": list(vocabulary.EXTRA_TERMS)}}, STRING),
]
Required = Annotated[str, BeforeValidator(fields.read_text), Field(min_length=1)]
Paths = Annotated[tuple[str, ...], BeforeValidator(lambda value: fields.read_items(value, ";"))]
