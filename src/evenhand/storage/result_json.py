"""`result.json`: strict JSON from which the report can be drawn again."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from evenhand.errors import InputError
from evenhand.readers.documents import read_document
from evenhand.tables.part import Part, Provenance

FORMAT_VERSION = 1

_TYPES: dict[str, Any] = {"text": pl.String, "integer": pl.Int64, "number": pl.Float64, "boolean": pl.Boolean}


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
        "folder": _relative(provenance.folder, out),
        "inputs": [{"path": path, "sha256": digest} for path, digest in sorted(provenance.inputs.items())],
        "files": dict(files),
        "parts": [
            {
                "kind": part.kind,
                "settings": plain(part.settings),
                "facts": plain(part.facts),
                "notes": list(part.notes),
                "tables": {name: _packed(table) for name, table in part.tables.items()},
                "plotted": {name: _packed(table) for name, table in part.plotted.items()},
            }
            for part in parts
        ],
    }
    return json.dumps(document, allow_nan=False, separators=(",", ":")).encode() + b"\n"


def read_result(folder: Path) -> tuple[tuple[Part, ...], Provenance, str]:
    path = folder / "result.json" if folder.is_dir() else folder
    document = read_document(path)
    try:
        if document["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer evenhand. Upgrade to open it.")
        parts = tuple(
            Part(
                part["kind"],
                part["settings"],
                part["facts"],
                {name: _unpacked(table) for name, table in part["tables"].items()},
                {name: _unpacked(table) for name, table in part["plotted"].items()},
                tuple(part["notes"]),
            )
            for part in document["parts"]
        )
        provenance = Provenance(
            document["command"],
            document["settings"],
            document["seed"],
            {entry["path"]: entry["sha256"] for entry in document["inputs"]},
            str((path.resolve().parent / document["folder"]).resolve()),
            document["evenhand_version"],
        )
        return parts, provenance, document["title"]
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError, pl.exceptions.PolarsError):
        raise InputError(f"{path} is not a whole evenhand result. Run the analysis again.") from None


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
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return f"<{type(value).__name__}>"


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
