"""Reads screenings from a spreadsheet with a row for each task and screener."""

import re
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from evenhand.auditing.card import nested
from evenhand.auditing.fields import is_unreported
from evenhand.auditing.read.cards import parse_card, with_files
from evenhand.core.errors import InputError
from evenhand.core.reading import NOT_USED, record_reading
from evenhand.core.words import name_key, quoted
from evenhand.files.columns import is_summary
from evenhand.files.grid import Grid
from evenhand.runtime import progress
from evenhand.surveying.form import ALL_FIELDS, FormField
from evenhand.surveying.read.screening_cells import cell_value
from evenhand.surveying.screenings import Remarks, Screening

Column = tuple[
    FormField, int, FormField | None
]  # the field; for a list of entries, which entry and which part

_BY_KEY = {name_key(name): field for name, field in ALL_FIELDS.items()} | {
    "task": ALL_FIELDS["name"],
    "taskname": ALL_FIELDS["name"],
    "challenge": ALL_FIELDS["challenge.name"],
}
# Words that mark the header row. The last two do so in a sheet of disagreements, whose cells name fields.
HEADINGS = (*_BY_KEY, "field", "decision")


def is_screening_sheet(grid: Grid) -> bool:
    fields = {column[0].name for name in grid.columns if (column := _column(name))}
    return "name" in fields and len(fields) > 1 and not grid.find(["decision"])


def _key(heading: str) -> str:
    return name_key(heading).replace("license", "licence").replace("center", "centre")


def _column(heading: str) -> Column | None:
    key = _key(heading)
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
            read_as = f"{field.name}.{entry}.{part.name}" if part else field.name
            record_reading(
                grid.source, f'column "{heading}"', read_as, "its heading", 'start its name with "#"'
            )
        elif not heading.startswith("#") and (meant := _resembling(heading)):
            raise InputError(
                f'{grid.source}: the card has no field "{heading}". Did you mean {quoted(meant, last="or")}?\n'
                'To keep a column of your own, start its name with "#".'
            )
        else:
            remarks.notes.append(
                f'{grid.source}: did not read the column "{heading}", which is no field of the card.'
            )
            record_reading(
                grid.source, f'column "{heading}"', NOT_USED, "no field of the card", "name it after one"
            )
    return columns


def _resembling(heading: str) -> list[str]:
    names = [
        *ALL_FIELDS,
        *(f"{field.name}.1.{part}" for field in ALL_FIELDS.values() for part in field.parts),
    ]
    ending = [name for name in names if name_key(name.rpartition(".")[2]) == _key(heading)]
    return ending or get_close_matches(heading.casefold(), names, n=1, cutoff=0.75)


def sheet_screenings(grid: Grid, folder: Path, remarks: Remarks) -> list[Screening]:
    """A bad row goes into `remarks`. Files that a row names are looked for in `folder`."""
    columns = _columns(grid, remarks)
    remarks.notes += grid.notes
    name = next(heading for heading, (field, _, _) in columns.items() if field.name == "name")
    totals = is_summary(grid.text(name))
    screenings = []
    rows = zip(*(grid.text(heading).to_list() for heading in columns), strict=True)
    with progress.track("Reading rows", grid.frame.height) as advance:
        for index, row in enumerate(rows):
            advance(1)
            place = grid.place(index)
            cells = {heading: text for heading, text in zip(columns, row, strict=True) if text}
            if totals[index] and all(
                columns[heading][0].kind in ("whole", "number") for heading in cells if heading != name
            ):
                remarks.notes.append(f'{place}: left out the summary row "{cells[name]}".')
                continue
            try:
                card = parse_card(_document(cells, columns, place, grid.comma_is_decimal), place)
                screenings.append(Screening(with_files(card, folder, place).card, place))
            except InputError as error:
                remarks.leave_out(place, error)
    return screenings


def _document(cells: dict[str, str], columns: dict[str, Column], place: str, comma: bool) -> dict[str, Any]:
    values: dict[str, Any] = {}
    entries: dict[str, dict[int, dict[str, Any]]] = {}
    for heading, text in cells.items():
        field, entry, part = columns[heading]
        value = cell_value(part or field, text, f'{place}, column "{heading}"', comma_is_decimal=comma)
        if not part:
            values[field.name] = value
        elif not is_unreported(value):
            entries.setdefault(field.name, {}).setdefault(entry, {})[part.name] = value
    if "name" not in values:
        raise InputError(f'{place}: the task has no name. Fill in "name" in every row.')
    for name, numbered in entries.items():
        if not is_unreported(values.get(name)):
            raise InputError(f'{place}: "{name}" and its numbered columns are both filled in. Empty one.')
        values[name] = [numbered[entry] for entry in sorted(numbered)]
    return nested(values)
