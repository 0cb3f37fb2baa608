"""Delimited text to cells, whatever the separator."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import polars as pl

from evenhand.core.errors import InputError
from evenhand.files.memory import check_memory

MAX_COLUMNS = 100_000
MAX_CELL_CHARACTERS = 16 * 2**20
# Below this, Python's parser is quick enough, and more forgiving of stray quotes and ragged rows.
FAST_PARSER_BYTES = 4 * 2**20
_SAMPLE_BYTES = 2**18
# The memory that each parser's table takes at its peak: copies of the text, and bytes for each cell.
_FAST_COPIES, _FAST_CELL_BYTES = 2, 24
_FORGIVING_COPIES, _FORGIVING_CELL_BYTES = 6, 64


def parse_delimited(data: bytes, source: str) -> tuple[pl.DataFrame, str]:
    """Return every row of UTF-8 `data` as text cells, blank rows included, and the separator."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore")
    if hint := re.match(r'"?sep=(.)"?\n', sample):
        separator, data = hint[1], data[data.index(b"\n") :]
    else:
        separator = _separator(sample)
    if len(data) > FAST_PARSER_BYTES and b' "' not in data[:_SAMPLE_BYTES]:
        width = max(map(len, islice(_rows(sample, separator), 200)))
        check_memory(_FAST_COPIES * len(data) + _FAST_CELL_BYTES * width * data.count(b"\n"), source)
        if width <= MAX_COLUMNS and (cells := _parse_fast(data, separator, width)) is not None:
            return cells, separator
    cell_count = data.count(b"\n") + data.count(separator.encode())
    check_memory(_FORGIVING_COPIES * len(data) + _FORGIVING_CELL_BYTES * cell_count, source)
    return _parse_forgiving(data.decode(), separator, source), separator


def _rows(text: str, separator: str, *, strict: bool = False) -> "csv._reader.Reader":  # type: ignore[name-defined]
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(sample: str) -> str:
    def fit(separator: str) -> float:
        widths = [len(row) for row in islice(_rows(sample, separator), 200) if any(map(str.strip, row))]
        usual = Counter(width for width in widths if width > 1).most_common(1)
        return round(usual[0][1] / len(widths), 3) if usual else 0.0

    # Of equals the first wins: commas inside a semicolon file are decimal commas.
    return max("\t;,|", key=fit) if sample.strip() else ","


def _parse_fast(data: bytes, separator: str, width: int) -> pl.DataFrame | None:
    schema = {str(index): pl.String for index in range(width)}
    try:
        return pl.read_csv(data, has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None


def _parse_forgiving(text: str, separator: str, source: str) -> pl.DataFrame:
    rows: list[list[str]] = []
    try:
        try:
            rows.extend(_rows(text, separator, strict=True))
        except csv.Error as error:
            if "expected after" not in str(error):
                raise
            # Spaces after a closing quote are harmless; anything else may have swallowed rows.
            trimmed = re.sub(rf'" +(?={re.escape(separator)}|\n|$)', '"', text)
            rows.clear()
            rows.extend(_rows(trimmed, separator, strict=True))
    except csv.Error as error:
        raise InputError(
            f"{source}, row {len(rows) + 1}: a quotation mark opens a cell and is not closed where the cell "
            f'ends ({error}).\nClose it, and write a quotation mark inside a cell twice ("").'
        ) from None
    width = max(map(len, rows), default=0)
    if width > MAX_COLUMNS or width * len(rows) > 50 * len(text) + 10**6:
        raise InputError(
            f"{source} has a row of {width:,} cells, far more than its other rows or than the limit of "
            f"{MAX_COLUMNS:,}. Check its line ends, or save it as a long table."
        )
    for row in rows:
        row.extend([""] * (width - len(row)))
    columns = zip(*rows, strict=True)
    return pl.DataFrame(
        [pl.Series(str(at), [cell or None for cell in cells], pl.String) for at, cells in enumerate(columns)]
    )
