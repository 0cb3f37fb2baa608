"""Files, folders and frames of per-case scores to `Scores`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias, TypedDict, Unpack

from evenhand.errors import InputError, suggest
from evenhand.readers.columns import ROLE_NAMES
from evenhand.readers.files import visible_files
from evenhand.readers.grid import Grid
from evenhand.readers.score_assembly import assemble
from evenhand.readers.score_layout import Strip, Wishes, read_strips
from evenhand.readers.tabular import TABLE_SUFFIXES, TableLike, read_grids, table_stem
from evenhand.tables.metrics import MetricBook
from evenhand.tables.scores import Scores
from evenhand.words import counted, name_key, quoted

ScoresLike: TypeAlias = "TableLike | Sequence[TableLike]"


class ReadOptions(TypedDict, total=False):
    """How to read scores. Every verb that takes scores takes these too."""

    metrics: Mapping[str, str]  # name -> "higher" or "lower"
    penalties: Mapping[str, float]  # metric -> the value of a missing score
    only: Sequence[str]  # metrics to keep
    regions: Sequence[str]  # regions to keep
    ignore: Sequence[str]  # columns, metrics or regions to leave out
    columns: Mapping[str, str]  # role (team, case, ...) -> column


def read_scores(scores: ScoresLike, **options: Unpack[ReadOptions]) -> Scores:
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    only, regions, ignore = (
        _names(names) for names in (options.get("only"), options.get("regions"), options.get("ignore"))
    )
    wishes = Wishes(
        MetricBook(options.get("metrics"), options.get("penalties")),
        options.get("columns") or {},
        {name_key(name) for name in only},
        {name_key(name) for name in ignore},
    )
    notes: list[str] = []
    strips: list[Strip] = []
    for grid, path, alone in labelled_grids(scores, {*ROLE_NAMES, *wishes.columns.values()}, notes):
        own, own_notes = read_strips(grid, path, alone, wishes)
        strips += own
        notes += own_notes
    found = {name for strip in strips for name in strip.labels["metric"].names}
    declared = [name for name in wishes.book.declared if wishes.wants(name)]
    for name in (*only, *declared, *(options.get("penalties") or ())):
        if name_key(name) not in map(name_key, found):
            raise InputError(f'The scores have no metric "{name}". {suggest(name, sorted(found))}')
    if not strips:
        raise InputError("No scores are left to analyse. Check --only and --ignore.")
    assembled = assemble(strips, wishes, regions)
    return Scores(assembled.tasks, condensed([*notes, *assembled.notes]))


def labelled_grids(
    sources: ScoresLike, expected: set[str], notes: list[str]
) -> Iterator[tuple[Grid, tuple[str, ...], bool]]:
    """Yield each table, the folder, file and sheet names that set it apart, and whether it is the only one."""
    tables = _expanded(sources, notes)
    paths = [Path(os.path.abspath(table)) for table in tables if isinstance(table, Path)]  # noqa: PTH100
    root = os.path.commonpath([path.parent for path in paths]) if paths else ""
    for table in tables:
        path: tuple[str, ...] = ()
        if isinstance(table, Path):
            *folders, name = Path(os.path.relpath(table, root)).parts
            path = (*folders, table_stem(name))
        grids = read_grids(table, expected)
        if len(grids) > 1 and (fitting := [grid for grid in grids if grid.find(expected)]):
            notes += [
                f"{grid.source}: skipped, as it has no column of cases."
                for grid in grids
                if grid not in fitting
            ]
            grids = fitting
        for grid in grids:
            own = path if len(grids) == 1 else (*(path if len(tables) > 1 else ()), grid.sheet)
            yield grid, own, len(tables) == 1 and len(grids) == 1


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


def _names(names: Sequence[str] | None) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or ()


def _expanded(sources: ScoresLike, notes: list[str]) -> list[TableLike]:
    tables: list[TableLike] = []
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        if not isinstance(source, str | os.PathLike):
            tables.append(source)
        elif not Path(source).is_dir():
            tables.append(Path(source))
        else:
            files = visible_files(Path(source))
            own = [path for path in files if path.name.lower().endswith(TABLE_SUFFIXES)]
            if not own:
                raise InputError(f"{source} holds no table. Put CSV, TSV, xlsx or Parquet files in it.")
            if others := [
                path.relative_to(source).as_posix()
                for path in files
                if not path.name.lower().endswith(TABLE_SUFFIXES)
            ]:
                notes.append(f"{source}: did not read {quoted(others, most=3)}.")
            tables += own
    if not tables:
        raise InputError("No scores were given. Name a file or a folder of them.")
    return tables
