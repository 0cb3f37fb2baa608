"""Screenings, from card files, spreadsheets with a row for each task and screener, or folders of either."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from evenhand import progress
from evenhand.auditing.fields import is_silent
from evenhand.errors import InputError, suggest
from evenhand.readers.cards import CARD_SUFFIXES, parse_card, read_card
from evenhand.readers.files import visible_files
from evenhand.readers.grid import UNNAMED, Grid
from evenhand.readers.screening_cells import cell_value
from evenhand.readers.tabular import TABLE_SUFFIXES, TableLike, read_grids
from evenhand.surveying.form import ALL_FIELDS, Field, nested
from evenhand.surveying.screenings import Remarks, Screening
from evenhand.words import name_key, quoted

MAX_SCREENINGS = 100_000
MERGED_FOLDER = "merged-cards"

Column = tuple[Field, int, Field | None]  # the field; for a list of entries, which entry and which part

_BY_KEY = {name_key(name): field for name, field in ALL_FIELDS.items()} | {
    "task": ALL_FIELDS["name"],
    "taskname": ALL_FIELDS["name"],
    "challenge": ALL_FIELDS["challenge.name"],
}
# With those of a sheet of disagreements, in which the names of fields stand below the header.
_HEADINGS = (*_BY_KEY, "field", "decision")
_OWN_COLUMNS = ("note", "notes", "comment", "comments", name_key(UNNAMED))


def read_screenings(sources: Sequence[TableLike], remarks: Remarks) -> list[Screening]:
    """A bad card or row goes into `remarks`. A sheet that was named and cannot be read at all is an error."""
    screenings: list[Screening] = []
    for source in sources:
        path = Path(source) if isinstance(source, str | os.PathLike) else None
        if path and path.is_dir():
            screenings += _from_folder(path, remarks)
        elif path and path.suffix.lower() in CARD_SUFFIXES and path.exists():
            screenings += _from_card(path, remarks)
        else:
            grids = read_grids(source, _HEADINGS)
            if not (sheets := [grid for grid in grids if _is_screening_sheet(grid)]):
                raise InputError(
                    f"{grids[0].source} is not a screening sheet with rows in it. It needs the column "
                    '"name" and other fields of the card.\n"evenhand survey --template FILE.xlsx" writes one.'
                )
            screenings += [one for grid in sheets for one in _from_sheet(grid, remarks)]
        _check_size(len(screenings), "The survey")
    return screenings


def _check_size(count: int, source: str) -> None:
    if count > MAX_SCREENINGS:
        raise InputError(
            f"{source} holds more than the limit of {MAX_SCREENINGS:,} screenings. Split it by year."
        )


def _from_folder(folder: Path, remarks: Remarks) -> list[Screening]:
    files = visible_files(folder)
    outputs = {
        path.parent for path in files if path.name == "result.json" and path.with_name("report.html").exists()
    }
    files = _without_results(files, outputs)
    _check_size(len(files), str(folder))
    screenings: list[Screening] = []
    others = []
    with progress.track("Reading cards", len(files)) as advance:
        for path in files:
            if path.suffix.lower() in CARD_SUFFIXES:
                screenings += _from_card(path, remarks)
            elif path.name.lower().endswith(TABLE_SUFFIXES) and not (
                path.parent in outputs and path.suffix == ".csv"
            ):
                try:
                    sheets = [grid for grid in read_grids(path, _HEADINGS) if _is_screening_sheet(grid)]
                    screenings += [one for grid in sheets for one in _from_sheet(grid, remarks)]
                    others += [] if sheets else [path]
                except InputError as error:
                    _leave_out(str(path), error, remarks)
            else:
                others.append(path)
            advance(1)
    if others:
        names = quoted(path.relative_to(folder).as_posix() for path in others)
        remarks.notes.append(f"{folder}: took no screenings from {names}.")
    return screenings


def _without_results(files: Sequence[Path], outputs: Collection[Path]) -> list[Path]:
    """An earlier run's merged cards would count every task again."""
    return [
        path
        for path in files
        if not (path.parent in outputs and path.name in ("result.json", "report.html"))
        and not (path.parent.name == MERGED_FOLDER and path.parent.parent in outputs)
    ]


def _from_card(path: Path, remarks: Remarks) -> Iterator[Screening]:
    try:
        yield Screening(read_card(path), str(path))
    except InputError as error:
        _leave_out(str(path), error, remarks)


def _leave_out(source: str, error: InputError, remarks: Remarks) -> None:
    lines = (line.removeprefix(source).lstrip(",: ") for line in str(error).splitlines())
    remarks.left_out.append((source, " ".join(lines)))


def _is_screening_sheet(grid: Grid) -> bool:
    fields = {column[0].name for name in grid.columns if (column := _column(name))}
    return "name" in fields and len(fields) > 1 and not grid.find(["decision"])


def _column(heading: str) -> Column | None:
    key = name_key(heading).replace("license", "licence").replace("center", "centre")
    if key in _BY_KEY:
        return _BY_KEY[key], 0, None
    if (match := re.fullmatch(r"(\D+)(\d{1,3})(\D+)", key)) and (field := _BY_KEY.get(match[1])):
        parts = {name_key(name): part for name, part in field.parts.items()}
        return (field, int(match[2]), parts[match[3]]) if match[3] in parts else None
    return None


def _columns(grid: Grid, remarks: Remarks) -> dict[str, Column]:
    """A misspelt column is an error: skipped, it would turn every answer in it into "not reported"."""
    columns: dict[str, Column] = {}
    seen: dict[tuple[str, int, str], str] = {}
    for heading in grid.columns:
        if column := _column(heading):
            field, entry, part = column
            if (twin := seen.setdefault((field.name, entry, part.name if part else ""), heading)) != heading:
                raise InputError(f'{grid.source}: "{twin}" and "{heading}" are the same field. Keep one.')
            columns[heading] = column
        elif heading.startswith("#") or name_key(heading) in _OWN_COLUMNS:
            remarks.notes.append(f'{grid.source}: did not read the column "{heading}".')
        else:
            names = [*ALL_FIELDS, *(f"{f.name}.1.{part}" for f in ALL_FIELDS.values() for part in f.parts)]
            ending = [name for name in names if name_key(name.rpartition(".")[2]) == name_key(heading)]
            hint = f"Did you mean {quoted(ending, last='or')}?" if ending else suggest(heading, names)
            raise InputError(
                f'{grid.source}: the card has no field "{heading}". {hint}\n'
                'To keep a column of your own, start its name with "#".'
            )
    return columns


def _from_sheet(grid: Grid, remarks: Remarks) -> list[Screening]:
    _check_size(grid.frame.height, grid.source)
    columns = _columns(grid, remarks)
    remarks.notes += grid.notes
    screenings = []
    rows = zip(*(grid.text(heading).to_list() for heading in columns), strict=True)
    with progress.track("Reading rows", grid.frame.height) as advance:
        for index, row in enumerate(rows):
            place = grid.place(index)
            cells = {heading: text for heading, text in zip(columns, row, strict=True) if text}
            try:
                document = _document(cells, columns, place, grid.comma_is_decimal)
                screenings.append(Screening(parse_card(document, place), place))
            except InputError as error:
                _leave_out(place, error, remarks)
            advance(1)
    return screenings


def _document(cells: dict[str, str], columns: dict[str, Column], place: str, comma: bool) -> dict[str, Any]:
    values: dict[str, Any] = {}
    entries: dict[str, dict[int, dict[str, Any]]] = {}
    for heading, text in cells.items():
        field, entry, part = columns[heading]
        value = cell_value(part or field, text, f'{place}, column "{heading}"', comma_is_decimal=comma)
        if not part:
            values[field.name] = value
        elif not is_silent(value):
            entries.setdefault(field.name, {}).setdefault(entry, {})[part.name] = value
    if "name" not in values:
        raise InputError(f'{place}: the task has no name. Fill in "name" in every row.')
    for name, numbered in entries.items():
        if not is_silent(values.get(name)):
            raise InputError(f'{place}: "{name}" and its numbered columns are both filled in. Empty one.')
        values[name] = [numbered[entry] for entry in sorted(numbered)]
    return nested(values)
