"""The table of a BIDS data set's participants, read as its data dictionary says."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from evenhand.core.attributes import attribute_kind
from evenhand.core.reading import record_reading
from evenhand.extraction.read.records import CaseRecord
from evenhand.files.documents import read_document
from evenhand.files.grid import Grid
from evenhand.files.tabular import read_grid

PARTICIPANTS = "participants.tsv"


def participants_grid(path: Path) -> Grid:
    """An age gets its stated unit, and a coded sex its meaning."""
    grid, sidecar = read_grid(path, ("participant_id", "age", "sex")), path.with_suffix(".json")
    dictionary = read_document(sidecar) if sidecar.is_file() else {}
    frame = grid.frame
    for name in grid.columns:
        entry = dictionary.get(name) if isinstance(dictionary, dict) else None
        if not isinstance(entry, dict):
            continue
        cells, kind = grid.text(name), attribute_kind(name)
        if kind == "age" and (unit := entry.get("Units")):
            is_bare = cells.str.contains(r"^[\d.,]+$").fill_null(False)
            frame = frame.with_columns((cells + f" {unit}").zip_with(is_bare, cells))
            record_reading(path, f'the unit of "{name}"', str(unit), f"{sidecar.name} says so")
        elif kind == "sex" and isinstance(levels := entry.get("Levels"), dict):
            codes = {
                str(code): text
                for code, text in levels.items()
                if isinstance(text, str) and str(code).isdigit()
            }
            frame = frame.with_columns(pl.Series(name, [codes.get(cell, cell) for cell in cells], pl.String))
    return replace(grid, frame=frame)


def undescribed_subjects(folder: Path, records: Sequence[CaseRecord]) -> list[CaseRecord]:
    """A subject of whom no file says anything is still a case."""
    described = {record.case.partition("_")[0].removeprefix("sub-") for record in records}
    subjects = sorted(path.name for path in folder.glob("sub-*") if path.is_dir())
    return [
        CaseRecord(name, aliases=(name, label))
        for name in subjects
        if (label := name.removeprefix("sub-")) not in described
    ]
