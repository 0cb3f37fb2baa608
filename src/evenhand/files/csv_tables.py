"""Tables as CSV bytes."""

import polars as pl

from evenhand.files.cells import FORMULA_START

# The last digits of a sum depend on the order in which threads add; twelve are the same on every run.
_SIGNIFICANT_DIGITS = 12


def csv_bytes(table: pl.DataFrame, *, exact: bool = False) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, which our readers remove."""
    columns = []
    for column in table:
        if column.dtype.is_float():
            column = column.fill_nan(None) if exact else rounded(column)
        elif column.dtype in (pl.String, pl.Categorical) or isinstance(column.dtype, pl.Enum):
            column = _as_text(column.cast(pl.String)).replace("", None)
        columns.append(column.alias(_as_text(pl.Series([column.name]))[0]))
    return pl.DataFrame(columns).write_csv().encode()


def rounded(column: pl.Series) -> pl.Series:
    digits = [None if value is None else float(f"{value:.{_SIGNIFICANT_DIGITS}g}") + 0.0 for value in column]
    return pl.Series(column.name, digits, pl.Float64).fill_nan(None)


def _as_text(cells: pl.Series) -> pl.Series:
    risky = cells.str.contains(f"^{FORMULA_START}(?s:.)")
    if not risky.any():
        return cells
    is_number = cells.cast(pl.Float64, strict=False).is_not_null()
    return ("'" + cells).zip_with(risky & ~is_number, cells).alias(cells.name)
