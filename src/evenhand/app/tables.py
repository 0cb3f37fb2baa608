"""The top of each dropped table, and what can be told of it before anything else is read."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath

import polars as pl

from evenhand.app.dropped import DroppedFiles
from evenhand.core.attributes import attribute_kind
from evenhand.core.errors import InputError
from evenhand.core.reading import collecting_reading
from evenhand.files.archives import Member, members
from evenhand.files.columns import ROLE_NAMES, SYNONYMS, find_roles
from evenhand.files.grid import Grid
from evenhand.files.tabular import TABLE_SUFFIXES, parse_grids, table_stem
from evenhand.inputs.choices import TableChoices
from evenhand.inputs.metric_book import MetricBook
from evenhand.inputs.platforms.documents import DOCUMENT_SUFFIXES
from evenhand.inputs.platforms.files import PlatformFiles
from evenhand.inputs.prediction_layout import PREDICTION_NAMES, PREDICTION_SYNONYMS, prediction_roles
from evenhand.inputs.score_layout import TableOptions

_FIRST_VALUES, _MOST_VALUES = 3, 50
_OF_RESULTS = (
    *SYNONYMS["metric"],
    *SYNONYMS["value"],
    *PREDICTION_SYNONYMS["prediction"],
    *PREDICTION_SYNONYMS["probability"],
)


@dataclass(frozen=True, eq=False)
class DroppedTable:
    """It stands for all tables of its kind that have the same headings."""

    kind: str
    source: str  # as the reading names it
    sheet: str
    rows: int
    first_values: dict[str, list[str]]  # by column, skipping empty cells
    values: dict[str, list[str]]  # of the columns that have few
    score_roles: dict[str, str]  # by column, as the headings suggest if it holds scores
    prediction_roles: dict[str, str]
    is_fixed: bool  # a platform wrote it
    alike: list[str] = field(default_factory=list)
    misplaced: str = ""  # its file, if it is among the scores and seems to be a table of cases


def dropped_tables(files: DroppedFiles) -> list[DroppedTable]:
    tables: dict[tuple[str, ...], DroppedTable] = {}
    seen: set[str] = set()
    with collecting_reading():
        for kind in ("scores", "truth", "cases"):
            found = [member for member in _table_files(files, kind) if member.source not in seen]
            seen |= {member.source for member in found}
            for member in found:
                grids = _grids(member)
                for grid in grids:
                    if table := tables.get(key := (kind, grid.sheet, *grid.columns)):
                        table.alike.append(grid.source)
                        continue
                    astray = (
                        kind == "scores" and len(grids) == 1 and _describes_cases(grid, alone=len(found) == 1)
                    )
                    tables[key] = _table(kind, member, grid, files.name_of(member.source) * astray)
    return list(tables.values())


def _table_files(files: DroppedFiles, kind: str) -> list[Member]:
    found: list[Member] = []
    for path in files.paths(kind):
        with suppress(InputError):  # here and below, the reading explains it
            found += [
                member
                for member in members(path)
                if member.named or member.source.lower().endswith(TABLE_SUFFIXES)
            ]
    return [member for member in found if member.place.suffix.lower() not in DOCUMENT_SUFFIXES]


def _grids(member: Member) -> list[Grid]:
    with suppress(InputError):
        return parse_grids(member.read(), member.source, {*ROLE_NAMES, *PREDICTION_NAMES})
    return []


def _table(kind: str, member: Member, grid: Grid, misplaced: str) -> DroppedTable:
    is_fixed = False
    with suppress(InputError):
        is_fixed = PlatformFiles(TableOptions(MetricBook()), []).take_table(member, grid)
    few = [name for name in grid.columns if grid.frame[name].n_unique() <= _MOST_VALUES]
    return DroppedTable(
        kind,
        grid.source,
        grid.sheet,
        grid.frame.height,
        {column.name: list(map(_brief, column.drop_nulls().head(_FIRST_VALUES))) for column in grid.frame},
        {name: grid.text(name).drop_nulls().unique().sort().to_list() for name in few},
        {column: role for role, column in find_roles(grid, {}).items()},
        {column: role for role, column in prediction_roles(grid, TableChoices()).items()},
        is_fixed,
        misplaced=misplaced,
    )


def _brief(value: object) -> str:
    return re.sub(r"^(-?\d+\.0*\d{4})\d{3,}$", r"\1…", str(value))


def _describes_cases(grid: Grid, *, alone: bool) -> bool:
    """It has a row for each case, and no sign of a result. A lone table must hold nothing but attributes."""
    case, book = grid.find(SYNONYMS["case"]), MetricBook()
    rest = [name for name in grid.columns if name != case]
    if not (case and rest and grid.frame[case].is_unique().all()) or grid.find(_OF_RESULTS):
        return False
    if any(map(book.split, (table_stem(PurePath(grid.file).name), *rest))):
        return False
    known = [name for name in rest if attribute_kind(name)]
    numbers = [grid.frame[name].cast(pl.Float64, strict=False) for name in rest if name not in known]
    if alone:
        return bool(known) and not any(column.count() for column in numbers)
    are_shares = any(column.is_between(0, 1).all() and (column % 1 > 0).any() for column in numbers)
    is_submission = bool(grid.find(PREDICTION_SYNONYMS["truth"]))  # which repeats the truth's heading
    return not are_shares and (
        bool(known) or not (is_submission or any(column.count() for column in numbers))
    )
