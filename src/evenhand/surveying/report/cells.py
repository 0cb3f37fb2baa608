"""A screener's answer in words, where a sheet's cell holds it as YAML."""

from typing import Any

import yaml


def cell_words(cell: str) -> str:
    """`[{source: website, licence: [CC0 1.0]}]` reads "source: website, licence: CC0 1.0"."""
    if not cell.startswith(("[", "{")):
        return cell
    try:
        return _words(yaml.load(cell, yaml.BaseLoader), "; ")  # every value stays the text that it is
    except (yaml.YAMLError, RecursionError):
        return cell


def _words(value: Any, separator: str) -> str:
    if isinstance(value, list):
        return separator.join(_words(item, " and ") for item in value) or "none"
    if isinstance(value, dict):
        return ", ".join(f"{key.replace('_', ' ')}: {_inner(item)}" for key, item in value.items())
    return {"true": "yes", "false": "no", "null": "not reported"}.get(value, str(value))


def _inner(value: Any) -> str:
    return f"({_words(value, '')})" if isinstance(value, dict) else _words(value, " and ")
