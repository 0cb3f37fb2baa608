"""A commented card to fill in, and the JSON Schema that gives editors completion."""

import json
import math
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from evenhand.auditing import vocabulary
from evenhand.auditing.card import CARD_VERSION, Card, CardSection
from evenhand.auditing.fields import NOT_FOUND

SCHEMA_FILE = "card.schema.json"

_HEADER = f"""\
# yaml-language-server: $schema={SCHEMA_FILE}
# Check this card with: evenhand audit card.yaml
# Start with "access" and "licences". An empty field means "not reported", which differs from false.
# Write "not applicable" where that is so. In place of a description, write "reported" or "partial" if it is
# given elsewhere. Put quotes around text that holds ": " or " #".
version: {CARD_VERSION}
"""
_DRAFT_HEADER = f"""\
# A draft. evidence.csv has the quotation and the place of each value: check them.
# Replace "not found" with the value, or with "not reported" once you have looked. Then: evenhand audit card.yaml
version: {CARD_VERSION}
"""
_ORDER = (
    "name description access licences promised_licence derived_from records "
    "task data splits cohort annotation ethics design protocol challenge waivers"
)
_EXAMPLES = {
    "licences": f"""\
  - source: website
    licence: CC BY 4.0    # as written there, or "custom"
    extra_terms: []       # such as {", ".join(list(vocabulary.EXTRA_TERMS)[:4])}
  - source: download
    file: LICENSE.txt     # or paste the text under "terms"; restrictions are found and quoted""",
    "derived_from": "  - name: An earlier collection\n    licence: CC BY-SA 4.0\n    attributed: true",
    "waivers": "  - rule: registration-open\n    reason: The account only counts downloads.",
}
_HINTS = {
    "problems": vocabulary.PROBLEMS,
    "modalities": vocabulary.MODALITIES,
    "body_regions": vocabulary.BODY_REGIONS,
    "submission_types": vocabulary.SUBMISSION_TYPES,
    "awards": vocabulary.AWARDS,
}


def schema_text() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Card.model_json_schema()}
    return json.dumps(_allowing_empty_fields(schema), indent=1) + "\n"


def card_template(values: Mapping[str, Any]) -> str:
    return _HEADER + "\n".join(_lines(Card, _ORDER.split(), values, "")) + "\n"


def draft_text(document: Mapping[str, Any]) -> str:
    order = [
        name
        for name in ("drafted_by", "screener", *_ORDER.split())
        if name in (*document, "screener", "protocol")
    ]
    return _DRAFT_HEADER + "\n".join(_lines(Card, order, document, "")) + "\n"


def _lines(
    model: type[CardSection], names: list[str], values: Mapping[str, Any], indent: str
) -> Iterator[str]:
    for name in names:
        info = model.model_fields[name]
        if not indent:
            yield ""
        if isinstance(info.default, CardSection):
            section = type(info.default)
            yield f"{name}:"
            yield from _lines(section, list(section.model_fields), values.get(name, {}), "  ")
            continue
        hint = f" Such as [{', '.join(list(_HINTS[name])[:3])}]." if name in _HINTS else ""
        hint += " (true or false)" if str(info.annotation).startswith(("bool", "typing.Union[bool")) else ""
        for line in textwrap.wrap(f"{info.description}{hint}", 106):
            yield f"{indent}# {line}"
        if name == "licences" and isinstance(values.get(name), list):
            yield yaml.safe_dump(
                {name: values[name]}, sort_keys=False, allow_unicode=True, width=110
            ).rstrip()
            continue
        value = "" if values.get(name) in (None, "", []) else f" {_yaml(values[name])}"
        yield f"{indent}{name}:{value}"
        yield from (f"#{line}" for line in _EXAMPLES.get(name, "").splitlines())


def _yaml(value: Any) -> str:
    if value == NOT_FOUND:
        return NOT_FOUND
    if isinstance(value, str) and value.isprintable():
        return json.dumps(value, ensure_ascii=False)
    return yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf
    )[1:-2]


def _allowing_empty_fields(schema: dict[str, Any]) -> dict[str, Any]:
    """The reader takes an empty field as one left out, so the schema does too."""
    for model in (schema, *schema["$defs"].values()):
        for name, shape in model["properties"].items():
            notes = {key: shape[key] for key in ("description",) if key in shape}
            shape = {
                key: value for key, value in shape.items() if key not in ("title", "default", "description")
            }
            if name not in model.get("required", ()) and {"type": "null"} not in shape.get("anyOf", ()):
                shape = {"anyOf": [shape, {"type": "null"}]}
            model["properties"][name] = notes | shape
    schema["properties"]["$schema"] = {"type": "string"}
    return schema
