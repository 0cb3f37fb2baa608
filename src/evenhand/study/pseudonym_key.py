"""`pseudonyms.csv`: which team is which. Organisers may edit it."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from evenhand.core.errors import InputError
from evenhand.files.csv_tables import csv_bytes
from evenhand.files.folder import write_files
from evenhand.files.tabular import read_grid

KEY_FILE = "pseudonyms.csv"
_COLUMNS = ("team", "pseudonym")


def read_key(folder: Path) -> dict[str, str]:
    if not (folder / KEY_FILE).exists():
        return {}
    grid = read_grid(folder / KEY_FILE, _COLUMNS)
    teams, pseudonyms = (grid.find([name]) for name in _COLUMNS)
    if not teams or not pseudonyms:
        raise InputError(
            f'{grid.source} needs the columns "team" and "pseudonym". Delete it to get a new key.'
        )
    key: dict[str, str] = {}
    for index, (team, pseudonym) in enumerate(zip(grid.text(teams), grid.text(pseudonyms), strict=True)):
        if not team or not pseudonym:
            raise InputError(f"{grid.place(index)}: give both a team and its pseudonym.")
        if team in key or pseudonym in key.values():
            raise InputError(
                f'{grid.place(index)}: "{team if team in key else pseudonym}" is given twice. Keep one.'
            )
        key[team] = pseudonym
    for index, (team, pseudonym) in enumerate(key.items()):
        if pseudonym != team and pseudonym in key:
            raise InputError(
                f'{grid.place(index)}: "{pseudonym}" is the name of another team. Choose another.'
            )
    return key


def write_key(folder: Path, key: Mapping[str, str]) -> None:
    table = pl.DataFrame(list(key.items()), schema=_COLUMNS, orient="row")
    write_files(folder, {KEY_FILE: csv_bytes(table)}, command="pseudonyms")
