"""Screenings, from card files, screening spreadsheets, or folders of either."""

import os
from collections.abc import Sequence
from pathlib import Path

from evenhand.auditing.read.cards import CARD_SUFFIXES, card_files, load_card, output_folders
from evenhand.core.errors import InputError
from evenhand.core.words import quoted
from evenhand.files.disk import visible_files
from evenhand.files.tabular import TABLE_SUFFIXES, TableLike, read_grids
from evenhand.runtime import progress
from evenhand.surveying.read.screening_sheet import HEADINGS, is_screening_sheet, sheet_screenings
from evenhand.surveying.screenings import Remarks, Screening

MAX_SCREENINGS = 100_000
MERGED_FOLDER = "merged-cards"


def read_screenings(sources: Sequence[TableLike], remarks: Remarks) -> list[Screening]:
    """A bad card or row goes into `remarks`. A sheet that was named and cannot be read at all is an error."""
    screenings: list[Screening] = []
    cards: list[Path] = []
    for source in sources:
        path = Path(source) if isinstance(source, str | os.PathLike) else None
        if path and path.is_dir():
            folder_cards, rows = _search_folder(path, remarks)
            cards += folder_cards
            screenings += rows
        elif path and path.suffix.lower() in CARD_SUFFIXES and path.exists():
            cards.append(path)
        elif (found := _from_sheets(source, remarks)) is not None:
            screenings += found
        else:
            raise InputError(
                f'{path or "The table"} is not a screening sheet with rows in it. It needs the column "name" and '
                'other fields of the card.\n"evenhand survey --template FILE.xlsx" writes one.'
            )
    _check_size(len(cards) + len(screenings), "The survey")
    return screenings + _from_cards(cards, remarks)


def _check_size(count: int, source: str) -> None:
    if count > MAX_SCREENINGS:
        raise InputError(
            f"{source} holds more than the limit of {MAX_SCREENINGS:,} screenings. Split it by year."
        )


def _search_folder(folder: Path, remarks: Remarks) -> tuple[list[Path], list[Screening]]:
    """Return its card files and its sheets' rows. An earlier run's output would count every task twice."""
    files = visible_files(folder)
    outputs = output_folders(files)
    cards = card_files(folder)
    screenings, unused = [], []
    for path in sorted(set(files) - set(cards)):
        try:
            is_sheet = path.name.lower().endswith(TABLE_SUFFIXES) and not (
                path.parent in outputs and path.suffix == ".csv"
            )
            if is_sheet and (rows := _from_sheets(path, remarks)) is not None:
                screenings += rows
            else:
                unused.append(path.relative_to(folder).as_posix())
        except InputError as error:
            remarks.leave_out(str(path), error)
    if unused:
        remarks.notes.append(f"{folder}: took no screenings from {quoted(unused)}.")
    merged = {out / MERGED_FOLDER for out in outputs}
    return [path for path in cards if path.parent not in merged], screenings


def _from_sheets(table: TableLike, remarks: Remarks) -> list[Screening] | None:
    """None if the table is of another kind."""
    sheets = [grid for grid in read_grids(table, HEADINGS) if is_screening_sheet(grid)]
    _check_size(sum(grid.frame.height for grid in sheets), sheets[0].source if sheets else "")
    folder = Path(table).parent if isinstance(table, str | os.PathLike) else Path()
    return (
        [screening for grid in sheets for screening in sheet_screenings(grid, folder, remarks)]
        if sheets
        else None
    )


def _from_cards(paths: Sequence[Path], remarks: Remarks) -> list[Screening]:
    """A record that a card names, such as a Croissant file, is part of that card and no task of its own."""
    found: dict[Path, Screening | InputError] = {}
    places = {path.resolve(): path for path in paths}
    named: set[Path] = set()
    with progress.track("Reading cards", len(places)) as advance:
        for place, path in places.items():
            try:
                loaded = load_card(path)
                named.update(loaded.named_files)
                found[place] = Screening(loaded.card, str(path))
            except InputError as error:
                found[place] = error
            advance(1)
    tasks = {place: outcome for place, outcome in found.items() if place not in named}
    for place, outcome in tasks.items():
        if isinstance(outcome, InputError):
            remarks.leave_out(str(places[place]), outcome)
    return [outcome for outcome in tasks.values() if isinstance(outcome, Screening)]
