"""Files, folders, zips and frames to the tables in them, each with the names that set it apart."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from evenhand.core.errors import InputError
from evenhand.core.reading import NOT_USED, record_reading
from evenhand.core.words import counted, quoted
from evenhand.files.archives import Member, members
from evenhand.files.grid import Grid
from evenhand.files.tabular import (
    TABLE_SUFFIXES,
    TableLike,
    parse_grids,
    read_grids,
    sheets_to_read,
    table_stem,
)

Sources: TypeAlias = TableLike | Sequence[TableLike]
Table: TypeAlias = Member | TableLike


def each_source(sources: object) -> list[Any]:
    """One source, or several."""
    return list(sources) if isinstance(sources, list | tuple) else [sources]


def labelled_grids(
    sources: Sources,
    expected: set[str],
    notes: list[str],
    sheets: Sequence[str] = (),
    ignore: Collection[str] = (),
) -> Iterator[tuple[Grid, tuple[str, ...], bool]]:
    """Yield each table, the folder, file and sheet names that set it apart, and whether it is the only one."""
    for _, grid, path, alone in placed_grids(
        expanded(sources, TABLE_SUFFIXES, notes), expected, notes, sheets, ignore
    ):
        yield grid, path, alone


def placed_grids(
    tables: Sequence[Table],
    expected: set[str],
    notes: list[str],
    sheets: Sequence[str] = (),
    ignore: Collection[str] = (),
) -> Iterator[tuple[Table, Grid, tuple[str, ...], bool]]:
    folders = [table.place.parent for table in tables if isinstance(table, Member)]
    root = os.path.commonpath(folders) if folders else ""
    for table in tables:
        path: tuple[str, ...] = ()
        if isinstance(table, Member):
            *above, name = table.place.relative_to(root).parts
            path = (*above, table_stem(name))
            grids = parse_grids(table.read(), table.source, expected)
        else:
            grids = read_grids(table, expected)
        grids = sheets_to_read(grids, expected, notes, sheets, ignore)
        for grid in grids:
            names = path if len(grids) == 1 else (*(path if len(tables) > 1 else ()), grid.sheet)
            yield table, grid, names, len(tables) == 1 and len(grids) == 1


def expanded(sources: Sources, suffixes: tuple[str, ...], notes: list[str]) -> list[Table]:
    """Replace each folder and zip by those of its files that have one of the `suffixes`."""
    tables: list[Table] = []
    for source in each_source(sources):
        if not isinstance(source, str | os.PathLike):
            tables.append(source)
            continue
        files = members(Path(source))
        results = _result_folders(files)
        wanted, others = [], []
        for file in files:
            name = file.place.name.lower()
            derived = name != "scores.csv" and not results.isdisjoint(file.place.parents)
            if file.named or (name.endswith(suffixes) and not derived):
                wanted.append(file)
            elif not derived:
                others.append(file.source.removeprefix(str(Path(source))).lstrip("/\\") or file.source)
        if not wanted:
            raise InputError(f"{source} holds no table. Put CSV, TSV, xlsx or Parquet files in it.")
        if others:
            notes.append(f"{source}: did not read {quoted(others, most=3)}.")
            record_reading(
                source, counted(len(others), "other file"), NOT_USED, "their suffixes are not those of tables"
            )
        tables += wanted
    if not tables:
        raise InputError("No scores were given. Name a file or a folder of them.")
    return tables


def among(table: object, sources: object) -> bool:
    """Whether a file or a frame is one of the `sources` too."""
    return any(
        source is table
        or (
            isinstance(source, str | os.PathLike)
            and isinstance(table, str | os.PathLike)
            and Path(source).resolve() == Path(table).resolve()
        )
        for source in each_source(sources)
    )


def condensed(notes: Sequence[str]) -> tuple[str, ...]:
    """Say once what was noted of many files alike."""
    sources: dict[str, list[str]] = {}
    for note in dict.fromkeys(notes):
        source, colon, remark = note.partition(": ")
        sources.setdefault(remark if colon else note, []).append(source if colon else "")
    merged = []
    for remark, (first, *rest) in sources.items():
        others = f" and {counted(len(rest), 'other')}" if rest else ""
        merged.append(f"{first}{others}: {remark}" if first else remark)
    return tuple(merged)


def _result_folders(files: Sequence[Member]) -> set[Path]:
    """The folders that evenhand wrote. Of their tables only `scores.csv` is an input."""
    marks = Counter(file.place.parent for file in files if file.place.name in ("result.json", "report.html"))
    return {folder for folder, count in marks.items() if count == 2}
