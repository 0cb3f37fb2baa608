"""Cards, from YAML or JSON files, folders of them, or dictionaries."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evenhand.auditing.card import Card
from evenhand.readers.documents import MAX_YAML_BYTES, parse_json, parse_yaml, validated
from evenhand.readers.files import read_text, visible_files

CARD_SUFFIXES = (".yaml", ".yml", ".json")


def card_files(folder: Path) -> list[Path]:
    """The YAML and JSON files below a folder, in sorted order."""
    return [path for path in visible_files(folder) if path.suffix.lower() in CARD_SUFFIXES]


def read_card(path: Path) -> Card:
    """Read one card. One with no name takes its file's."""
    parse = parse_json if path.suffix.lower() == ".json" else parse_yaml
    document = parse(read_text(path, limit=MAX_YAML_BYTES), str(path))
    if isinstance(document, dict) and not any(
        str(key).lower() == "name" and document[key] for key in document
    ):
        document = {**document, "name": path.stem}
    return parse_card(document, str(path))


def parse_card(document: Mapping[str, Any], source: str) -> Card:
    """Validate a card that is already in memory; `source` names it in messages."""
    if isinstance(document, Mapping):
        document = {key: value for key, value in document.items() if key != "$schema"}
    return validated(Card, document, source)
