"""`result.json`: strict JSON from which the report can be drawn again."""

import json
import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.part import Part, Provenance
from evenhand.core.reading import ReadingLine
from evenhand.files.disk import read_text
from evenhand.files.documents import MAX_JSON_BYTES, parse_json

FORMAT_VERSION = 1
WITHHELD, WITHHELD_INPUTS = "<withheld>", "<withheld inputs>"

_TYPES: dict[str, Any] = {"text": pl.String, "integer": pl.Int64, "number": pl.Float64, "boolean": pl.Boolean}


@dataclass(frozen=True, eq=False)
class Stored:
    folder: Path
    parts: tuple[Part, ...]
    provenance: Provenance
    title: str
    files: Mapping[str, str]  # what was written beside it, with each file's SHA-256


def result_bytes(
    parts: Sequence[Part], provenance: Provenance, out: Path, files: Mapping[str, str], title: str
) -> bytes:
    document = {
        "format_version": FORMAT_VERSION,
        "evenhand_version": provenance.version,
        "title": title,
        "command": provenance.command,
        "settings": plain(provenance.settings),
        "seed": provenance.seed,
        "folder": "." if is_withheld(provenance) else _relative(provenance.folder, out),
        "inputs": [{"path": path, "sha256": digest} for path, digest in sorted(provenance.inputs.items())],
        "reading": plain(provenance.reading),
        "files": dict(files),
        "parts": [packed_part(part) for part in parts],
    }
    return json.dumps(document, allow_nan=False, separators=(",", ":")).encode() + b"\n"


def packed_part(part: Part) -> dict[str, Any]:
    return {
        "kind": part.kind,
        "settings": plain(part.settings),
        "facts": plain(part.facts),
        "notes": list(part.notes),
        "tables": {name: _packed(table) for name, table in part.tables.items()},
        "plotted": {name: _packed(table) for name, table in part.plotted.items()},
    } | {name: list(getattr(part, name)) for name in ("doubts", "warnings") if getattr(part, name)}


def is_withheld(provenance: Provenance) -> bool:
    """Whether all paths were left out, because they would name a team or a challenge."""
    return provenance.inputs.keys() == {WITHHELD_INPUTS}


def is_export(name: str) -> bool:
    """Whether a listed file is one that `evenhand report` can draw again."""
    return name.startswith(("figures/", "tables/")) or name in ("methods.md", "methods.tex")


def read_stored(folder: Path) -> Stored:
    path = folder / "result.json" if folder.is_dir() else folder
    if not path.exists():
        raise InputError(f"{path} does not exist. Name the folder that a result was saved in.")
    document = parse_json(read_text(path, limit=MAX_JSON_BYTES), str(path))
    try:
        if document["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer evenhand. Upgrade to open it.")
        parts = tuple(
            Part(
                _checked(part["kind"], str),
                _checked(part["settings"], dict),
                _checked(part["facts"], dict),
                {_table_name(name): _unpacked(table) for name, table in part["tables"].items()},
                {name: _unpacked(table) for name, table in part["plotted"].items()},
                tuple(_checked(note, str) for note in part["notes"]),
                doubts=tuple(_checked(doubt, str) for doubt in part.get("doubts", ())),
                warnings=tuple(_checked(warning, str) for warning in part.get("warnings", ())),
            )
            for part in document["parts"]
        )
        provenance = Provenance(
            _checked(document["command"], str),
            _checked(document["settings"], dict),
            _checked(document["seed"], int | None),
            {_checked(one["path"], str): _checked(one["sha256"], str) for one in document["inputs"]},
            str((path.resolve().parent / document["folder"]).resolve()),
            _checked(document["evenhand_version"], str),
            None if document.get("reading") is None else tuple(map(_reading_line, document["reading"])),
        )
        files = {_inside(name): _checked(digest, str) for name, digest in document["files"].items()}
        return Stored(path.parent, parts, provenance, _checked(document["title"], str), files)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, pl.exceptions.PolarsError):
        raise damaged(path) from None


def damaged(path: Path) -> InputError:
    return InputError(f"{path} is not a whole evenhand result. Run the analysis again.")


def plain(value: Any) -> Any:
    """Reduce a value to what strict JSON can hold. NaN becomes null, and infinity "inf"."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return Path(value).as_posix()
    if hasattr(value, "_recorded"):  # a metric or a result says how to make it again
        return plain(value._recorded())
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Mapping):
        return {
            str(plain(key) if hasattr(key, "_recorded") else key): plain(item) for key, item in value.items()
        }
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=str)
    return f"<{type(value).__name__}>"


def _checked(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError
    return value


def _reading_line(stored: dict[str, Any]) -> ReadingLine:
    return ReadingLine(
        **{field.name: _checked(stored[field.name], field.type) for field in fields(ReadingLine)}
    )


def _table_name(name: str) -> str:
    if not re.fullmatch(r"[\w-]+", name):
        raise ValueError
    return name


def _inside(name: str) -> str:
    if Path(name).anchor or ".." in Path(name).parts or "\0" in name:
        raise ValueError
    return name


def _relative(folder: str, out: Path) -> str:
    try:
        return Path(os.path.relpath(folder, out.resolve())).as_posix()
    except ValueError:  # on another drive
        return folder


def _packed(table: pl.DataFrame) -> list[dict[str, Any]]:
    columns = []
    for column in table:
        dtype = column.dtype
        kind = "number" if dtype.is_float() else "integer" if dtype.is_integer() else "text"
        kind = "boolean" if dtype == pl.Boolean else kind
        values = column.cast(_TYPES[kind])
        if kind == "number":
            values = values.fill_nan(None)
        infinite = kind == "number" and values.is_infinite().any()
        columns.append(
            {
                "name": column.name,
                "type": kind,
                "values": plain(values.to_list()) if infinite else values.to_list(),
            }
        )
    return columns


def _unpacked(columns: list[dict[str, Any]]) -> pl.DataFrame:
    series = []
    for column in columns:
        values = column["values"]
        if column["type"] == "number":
            values = [None if value is None else float(value) for value in values]
        series.append(pl.Series(column["name"], values, _TYPES[column["type"]]))
    return pl.DataFrame(series)
