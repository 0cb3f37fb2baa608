"""The card as a flat form of dotted fields, read off its schema so that a new field needs no change here."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import yaml
from pydantic import BaseModel

from evenhand.auditing.card import BOOKKEEPING, Card

Kind = Literal["entries", "described", "mapping", "list", "flag", "whole", "number", "text"]

BLANK = Card(name="blank")


@dataclass(frozen=True)
class FormField:
    name: str
    kind: Kind
    description: str
    choices: tuple[str, ...]
    parts: Mapping[str, "FormField"] = field(default_factory=dict)  # the fields of each of its entries


def with_values(card: Card, values: Mapping[str, Any]) -> Card:
    """Return a copy with values that came from valid cards, so they are not validated again."""
    top: dict[str, Any] = {}
    for name, value in values.items():
        section, _, inner = name.partition(".")
        if inner:
            value = top.get(section, getattr(card, section)).model_copy(update={inner: value})
        top[section] = value
    return card.model_copy(update=top)


def plain_value(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_defaults=True)
    return [plain_value(item) for item in value] if isinstance(value, tuple) else value


def cell_of(value: Any) -> str:
    """Write a value as one cell that reads back as the same value."""
    value = plain_value(value)
    if value is None or value == {}:
        return "not reported"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return _number_cell(value)
    if isinstance(value, list) and all(isinstance(item, str) and ";" not in item for item in value):
        return "; ".join(value) or "none"
    if isinstance(value, list | dict):
        text = yaml.safe_dump(
            value, default_flow_style=True, sort_keys=False, allow_unicode=True, width=2**30
        )
        return text.strip()
    return str(value)


def _number_cell(number: float) -> str:
    text = json.dumps(number).removesuffix(".0")
    # With exactly three decimals it could be taken for thousands.
    return text + "0" if len(text.partition(".")[2]) == 3 else text


def _shapes(schema: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    yield schema
    for inner in (*schema.get("anyOf", ()), *([schema["items"]] if "items" in schema else ())):
        yield from _shapes(inner)


def _fields(
    properties: Mapping[str, Any], definitions: Mapping[str, Any], prefix: str = ""
) -> Iterator[FormField]:
    for name, schema in properties.items():
        shapes = list(_shapes(schema))
        inner = [definitions[shape["$ref"].rpartition("/")[2]] for shape in shapes if "$ref" in shape]
        description = schema.get("description", "")
        if "$ref" in schema:
            yield from _fields(inner[0]["properties"], definitions, f"{name}.")
        elif inner:
            parts = {part.name: part for part in _fields(inner[0]["properties"], definitions)}
            yield FormField(prefix + name, "entries", description, ("none",), parts)
        else:
            words = tuple(word for shape in shapes for word in shape.get("enum", ()))
            kind = _kind({str(shape.get("type")) for shape in shapes}, words)
            choices = ("yes", "no", *words) if kind == "flag" else () if kind == "mapping" else words
            yield FormField(prefix + name, kind, description, tuple(dict.fromkeys(choices)))


def _kind(types: set[str], words: tuple[str, ...]) -> Kind:
    tests: dict[Kind, bool] = {
        "described": "partial" in words,
        "mapping": "object" in types,
        "list": "array" in types,
        "text": "string" in types,
        "flag": "boolean" in types,
        "whole": "integer" in types,
        "number": "number" in types,
    }
    return next((kind for kind, holds in tests.items() if holds), "text")


_SCHEMA = Card.model_json_schema()
ALL_FIELDS = {found.name: found for found in _fields(_SCHEMA["properties"], _SCHEMA["$defs"])}
FIELDS = {name: ALL_FIELDS[name] for name in ALL_FIELDS if name not in BOOKKEEPING}
