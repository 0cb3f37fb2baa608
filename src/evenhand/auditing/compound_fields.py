"""The kinds of value in a card that hold several things: distributions, licence names and entries."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema

from evenhand.auditing import fields, vocabulary
from evenhand.auditing.fields import STRING, STRINGS
from evenhand.core.words import name_key

MAX_ENTRIES = 100  # sources, reused collections, or licences of one source


def term_list(terms: vocabulary.Vocabulary) -> tuple[BeforeValidator, WithJsonSchema]:
    term = {"anyOf": [{"enum": list(terms)}, STRING]}
    return fields.optional(fields.vocabulary(terms)), fields.schema({"type": "array", "items": term}, term)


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


def _as_entries(value: Any) -> Sequence[Any]:
    given = value if isinstance(value, list | tuple) else [value]
    if len(given) > MAX_ENTRIES:
        raise ValueError(f"has more than the limit of {MAX_ENTRIES} entries")
    return given


def _read_licence_names(value: Any) -> tuple[str, ...]:
    if value is False:
        return ("none",)
    if fields.is_unreported(value):
        return ()
    return fields.read_items(_as_entries(value))


def _read_extra_terms(value: Any) -> tuple[str, ...]:
    if value is False or fields.is_unreported(value) or fields.is_inapplicable(value) or value == "none":
        return ()
    return fields.vocabulary(vocabulary.EXTRA_TERMS, closed=True)(value) or ()


def entries(shorthand: str) -> BeforeValidator:
    """Read one entry or a list of them. An entry that is plain text gives the field `shorthand`."""

    def read(value: Any) -> Any:
        says_none = value is False or (isinstance(value, str) and name_key(value) == "none")
        if says_none or fields.is_inapplicable(value):
            return ()
        if fields.is_unreported(value):
            return None
        given = _as_entries(value)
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
