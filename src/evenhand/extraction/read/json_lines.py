"""JSON and JSON Lines to objects, and objects to a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.words import valid_text
from evenhand.files.documents import parse_json
from evenhand.files.grid import Grid
from evenhand.files.tabular import frame_grid


def json_entries(text: str, source: str) -> list[tuple[str, dict[str, Any]]]:
    """Each object with its place."""
    lines = [
        (number, line)
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip() and not line.startswith("```")
    ]
    first = lines[0][1].strip() if lines else ""
    if len(lines) > 1 and first.startswith("{") and first.endswith("}"):
        entries = [(f"{source}, line {number}", _json_line(line, source, number)) for number, line in lines]
    else:
        document = parse_json(text, source) if lines else []
        items = document if isinstance(document, list) else [document]
        entries = [
            (f"{source}, entry {number}" if len(items) > 1 else source, item)
            for number, item in enumerate(items, 1)
        ]
    for place, entry in entries:
        if not isinstance(entry, dict):
            raise InputError(f'{place} is not an object such as {{"case": "001", "text": "..."}}.')
    return entries


def entries_grid(rows: Sequence[Mapping[str, Any]], source: str) -> Grid:
    names = dict.fromkeys(key for row in rows for key in row)
    columns = [pl.Series(_cell(name), [_cell(row.get(name)) for row in rows], pl.String) for name in names]
    return frame_grid(pl.DataFrame(columns), source)


def _json_line(line: str, source: str, number: int) -> Any:
    try:
        return parse_json(line, source)
    except InputError as error:
        message = str(error).removeprefix(source).removeprefix(", line 1")
        raise InputError(f"{source}, line {number}{message}") from None


def _cell(value: Any) -> str | None:
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        value = "\n".join(value)
    if isinstance(value, dict):  # a report's sections
        value = "\n".join(f"{key}: {text}" for key, text in value.items() if isinstance(text, str))
    return None if value is None or value != value else valid_text(str(value))
