"""CSV, TSV, spreadsheets, Parquet and data frames to grids."""

import hashlib
import io
import os
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import filetype
import numpy as np
import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.reading import NOT_USED, Answer, ambiguous, record_lines, record_reading
from evenhand.core.words import name_key, quoted
from evenhand.files.archives import members
from evenhand.files.delimited import parse_delimited
from evenhand.files.disk import (
    gunzip,
    is_wide_text,
    open_zip,
    read_bytes,
    record_input,
    to_utf8,
    visible_files,
)
from evenhand.files.grid import Grid, find_table
from evenhand.files.memory import check_memory

if TYPE_CHECKING:
    from pandas import DataFrame as PandasFrame
else:
    PandasFrame = type("PandasFrame", (), {})  # pandas is optional, and annotations are read at run time


class EarlierResult(Protocol):
    """Another verb's result. `@verb` puts its table in its place before any reader sees it."""

    @property
    def tables(self) -> dict[str, pl.DataFrame]: ...


TableLike: TypeAlias = str | os.PathLike[str] | pl.DataFrame | PandasFrame | EarlierResult

TABLE_SUFFIXES = (
    ".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq", ".csv.gz", ".tsv.gz",
)  # fmt: skip
MAX_PARQUET_CELLS = 1_000_000_000
CODED_FROM_CELLS = 5_000_000  # from here on, each distinct text is held once
_BYTES_PER_CODED_CELL = 8
_PEEK_BYTES = 2**18
_SIGNATURE_BYTES = 8192
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x19]")
_WORKBOOKS = ("xlsx", "xls", "ods", "zip")  # a workbook may show as a plain zip
_SCAN_SUFFIXES = (".nii", ".nii.gz", ".mha", ".nrrd")
_FORMAT_NAMES = {"pdf": "a PDF", "doc": "a Word document", "docx": "a Word document", "dcm": "a DICOM image"}


class DerivedFrame(pl.DataFrame):
    """A table that an earlier step of the same run made: it has a name, and is not an input."""

    def __init__(
        self, frame: pl.DataFrame, source: str, beside: Mapping[str, pl.DataFrame] | None = None
    ) -> None:
        super().__init__(frame)
        self.beside = beside or {}  # the tables that were made with it
        self.source = source


def read_grid(table: TableLike, expected: Collection[str] = (), sheets: Sequence[str] | None = None) -> Grid:
    """Read one table. `expected` column names help to find its header, and its sheet in a workbook.

    `sheets` are those that the user named, for a verb that takes them.
    """
    grids = read_grids(table, expected)
    grid, *rivals = sheets_to_read(grids, expected, [], sheets)
    if rivals:
        names = [own.sheet for own in (grid, *rivals)]
        raise ambiguous(
            str(table),
            f"there is a table on each of the sheets {quoted(names)}. "
            + ("Save the one that you mean as a file of its own." if sheets is None else "Which is meant?"),
            *(Answer(f'the sheet "{name}"', "sheets", [name]) for name in names if sheets is not None),
        )
    others = [other.sheet for other in grids if other is not grid]
    return grid.noting(f"did not read the other sheets, {quoted(others)}.") if others else grid


def sheets_to_read(
    grids: list[Grid],
    expected: Collection[str],
    notes: list[str],
    sheets: Sequence[str] | None = None,
    ignore: Collection[str] = (),
) -> list[Grid]:
    """Of a file's tables, the `sheets` that the user named, else those with an `expected` column."""
    allowed = [grid for grid in grids if not grid.sheet or name_key(grid.sheet) not in ignore] or grids
    named = [grid for grid in allowed if name_key(grid.sheet) in map(name_key, sheets or ())]
    if (
        sheets
        and len(allowed) > 1
        and not named
        and (close := get_close_matches(sheets[0], [grid.sheet for grid in allowed], 1))
    ):
        raise InputError(f'{grids[0].file} has no sheet "{sheets[0]}". Did you mean "{close[0]}"?')
    kept = named or [grid for grid in allowed if len(allowed) == 1 or grid.find(expected)] or allowed
    for grid in grids:
        if grid in kept:
            record_lines(grid.lines)
        elif named or grid not in allowed:
            record_reading(grid.source, "sheet", NOT_USED, "you said so", shlex.join(["--sheet", grid.sheet]))
        else:
            notes.append(f"{grid.source}: skipped, as it has no column of cases.")
            override = "" if sheets is None else shlex.join(["--sheet", grid.sheet])
            record_reading(grid.source, "sheet", NOT_USED, "it has no column with a usual name", override)
    return kept


def read_grids(table: TableLike, expected: Collection[str] = ()) -> list[Grid]:
    """Read every table in a file: one, or one for each sheet that is not empty."""
    if isinstance(table, str | os.PathLike):
        return parse_grids(read_bytes(Path(table)), str(table), expected)
    frame = _as_polars(table)
    if isinstance(table, DerivedFrame):
        return [frame_grid(frame, table.source)]
    grid = frame_grid(frame, "the table")
    digest = hashlib.sha256(grid.frame.hash_rows().to_numpy().tobytes()).hexdigest()
    record_input(f"<table {digest[:8]}>", digest)
    return [grid]


def peek(table: Any, expected: Collection[str] = ()) -> list[Grid]:
    """The top of a file's tables, or of a folder's first file's, to tell what it holds. Empty where that fails."""
    try:
        if not isinstance(table, str | os.PathLike):
            return [frame_grid(_as_polars(table.head(50) if hasattr(table, "head") else table), "the table")]
        path = Path(table)
        if path.suffix.lower() == ".zip":
            inner = next(
                (member for member in members(path) if member.source.lower().endswith(TABLE_SUFFIXES)), None
            )
            return parse_grids(inner.read(), inner.source, expected) if inner else []
        files = visible_files(path) if path.is_dir() else [path]
        path = next((file for file in files if file.name.lower().endswith(TABLE_SUFFIXES)), path)
        if not path.is_file():  # a pipe can be read only once
            return []
        with path.open("rb") as file:
            data = file.read(_PEEK_BYTES)
        if data.startswith(b"PAR1"):
            return [frame_grid(pl.read_parquet(path, n_rows=50, glob=False), str(path))]
        if data.startswith((b"PK", b"\xd0\xcf", b"\x1f\x8b")):
            data = read_bytes(path)
        elif len(data) == _PEEK_BYTES:
            data = to_utf8(data, str(path)).rpartition(b"\n")[0]
        return parse_grids(data, str(path), expected)
    except (InputError, OSError, pl.exceptions.PolarsError):
        return []


def parse_grids(data: bytes, source: str, expected: Collection[str] = ()) -> list[Grid]:
    """Tell the format by the content, since suffixes lie."""
    remarks: set[str] = set()
    if data.startswith(b"\x1f\x8b"):
        data = gunzip(data, source)
    if data.startswith(b"PAR1"):
        return [frame_grid(_parse_parquet(data, source), source)]
    _refuse_other_formats(data, source)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        found = _parse_workbook(data, source, expected)
    else:
        cells, separator = parse_delimited(to_utf8(data, source, remarks), source)
        found = [find_table(cells, source, expected, separator=separator)]
    if grids := [grid for grid in found if grid and grid.frame.height]:
        if remarks:
            grids = [grid.having_read("encoding", "Windows-1252", "it is not valid UTF-8") for grid in grids]
        return [grid.noting(*remarks) for grid in grids]
    raise InputError(f"{source} has no rows of data. It needs a header, and rows below it.")


def frame_grid(frame: pl.DataFrame, source: str) -> Grid:
    flat = [
        column
        for column in frame
        if not column.dtype.is_nested() and column.dtype not in (pl.Object, pl.Binary)
    ]
    if not flat or frame.is_empty():
        raise InputError(f"{source} has no rows of data.")
    grid = Grid(source, pl.DataFrame(flat), np.arange(1, frame.height + 1, dtype=np.int32))
    if skipped := [name for name in frame.columns if name not in grid.columns]:
        for name in skipped:
            grid = grid.having_read(f'column "{name}"', NOT_USED, "it holds neither text nor numbers")
        return grid.noting(f"did not read {quoted(skipped)}, which hold neither text nor numbers.")
    return grid


def table_stem(name: str) -> str:
    suffix = next((suffix for suffix in TABLE_SUFFIXES if name.lower().endswith(suffix)), Path(name).suffix)
    return name[: len(name) - len(suffix)]


def _refuse_other_formats(data: bytes, source: str) -> None:
    """Some signatures are two letters, such as "BM", so what reads as text is believed only of documents."""
    head = data[:_SIGNATURE_BYTES]
    kind = filetype.guess(head) if head else None
    text = head.rstrip(b"\0") or head
    is_binary = bool(_CONTROL_BYTES.search(text)) and not is_wide_text(head)
    if kind and kind.extension not in _WORKBOOKS and (is_binary or kind.extension in ("pdf", "rtf", "ps")):
        family = kind.mime.partition("/")[0]
        what = _FORMAT_NAMES.get(kind.extension) or (
            f"an image ({kind.extension.upper()})"
            if family == "image"
            else f"a file of the type {kind.extension.upper()}"
        )
    elif (
        not kind
        and is_binary
        and len(_CONTROL_BYTES.findall(text)) > len(text) / 20
        and not head.startswith(b"\xd0\xcf")
    ):
        what = "an image" if source.lower().endswith(_SCAN_SUFFIXES) else "a binary file"
    else:
        return
    raise InputError(f"{source} is {what}, not a table. Give a CSV, TSV, xlsx or Parquet file.")


def _as_polars(table: Any) -> pl.DataFrame:
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table.lazy().collect()
    if not hasattr(table, "reset_index") or not hasattr(table, "columns"):
        raise InputError(f"Expected a path, a polars frame or a pandas frame, not {type(table).__name__}.")
    if any(table.index.names) or table.index.dtype.kind == "O":
        table = table.reset_index(allow_duplicates=True)
    # Column by column, which needs no pyarrow and copes with mixed objects.
    columns: dict[str, pl.Series] = {}
    for label, cells in table.items():
        name = " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)
        if name in columns:
            raise InputError(f'The table has two columns named "{name}". Rename or remove one.')
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
            columns[name] = pl.Series(cells.to_numpy())
        else:
            texts = [None if gap else str(cell) for cell, gap in zip(cells, cells.isna(), strict=True)]
            columns[name] = pl.Series(texts, dtype=pl.String)
    return pl.DataFrame(columns)


def _parse_parquet(data: bytes, source: str) -> pl.DataFrame:
    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        cells = scan.select(pl.len()).collect().item() * len(scan.collect_schema())
        if cells > MAX_PARQUET_CELLS:
            raise InputError(f"{source} has more than the limit of {MAX_PARQUET_CELLS:,} cells. Split it.")
        if cells < CODED_FROM_CELLS:
            return scan.collect()
        check_memory(len(data) + _BYTES_PER_CODED_CELL * cells, source)
        return scan.cast({pl.String: pl.Categorical}).collect(engine="streaming")
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise InputError(f"{source} is a damaged Parquet file. Copy or write it again.") from None


def _parse_workbook(data: bytes, source: str, expected: Collection[str]) -> list[Grid | None]:
    from evenhand.files.workbook import parse_sheets

    if data.startswith(b"PK"):
        open_zip(data, source).close()
    sheets = parse_sheets(data, source)
    if len(sheets) == 1:
        return [find_table(cells, source, expected) for cells in sheets.values()]
    return [
        find_table(cells, f'{source}, sheet "{name}"', expected, sheet=name) for name, cells in sheets.items()
    ]
