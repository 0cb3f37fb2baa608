"""How a stored result differs from a fresh one. Each function returns "" where they agree."""

import io
import math
from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from evenhand.core.words import counted, quoted, shortened

# Another processor or library adds in another order. The absolute part is for a difference that is 0 in theory.
RELATIVE, ABSOLUTE = 1e-9, 1e-12


def table_difference(stored: pl.DataFrame, fresh: pl.DataFrame) -> str:
    """A column that a later evenhand adds is no difference."""
    if lacking := [name for name in stored.columns if name not in fresh.columns]:
        return f"the rerun has no column {quoted(lacking)}"
    if stored.height != fresh.height:
        return f"has {counted(stored.height, 'row')}, and the rerun {fresh.height:,}"
    unequal = {name: rows for name in stored.columns if len(rows := _unequal(stored[name], fresh[name]))}
    if not unequal:
        return ""
    name, rows = min(unequal.items(), key=lambda item: item[1][0])
    total = sum(map(len, unequal.values()))
    return (
        f'row {rows[0] + 2}, column "{name}": {_shown(stored[name][rows[0]])}, but the rerun gives '
        f"{_shown(fresh[name][rows[0]])}" + (f" ({total:,} cells differ)" if total > 1 else "")
    )


def csv_difference(
    stored: bytes, fresh: bytes, kept: Callable[[pl.DataFrame], pl.DataFrame] | None = None
) -> str:
    """`kept` gives the part of either table that is to be compared."""
    if stored == fresh:
        return ""
    try:
        tables = [pl.read_csv(io.BytesIO(data), infer_schema=False) for data in (stored, fresh)]
    except pl.exceptions.PolarsError:
        return "is not the table that evenhand wrote"
    tables = list(map(kept, tables)) if kept else tables
    for name in set(tables[0].columns) & set(tables[1].columns):
        numbers = [table[name].cast(pl.Float64, strict=False) for table in tables]
        # Only a column with decimals holds measurements: the ids "001" and "1" differ.
        if tables[1][name].str.contains(".", literal=True).any() and all(
            own.null_count() == table[name].null_count() for own, table in zip(numbers, tables, strict=True)
        ):
            tables = [table.with_columns(own) for own, table in zip(numbers, tables, strict=True)]
    return table_difference(*tables)


def value_difference(stored: Any, fresh: Any, place: str = "") -> str:
    """For plain JSON values. A key that a later evenhand adds is no difference."""
    if isinstance(stored, Mapping) and isinstance(fresh, Mapping):
        steps = [(name, item, fresh.get(name)) for name, item in stored.items()]
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        steps = [(str(at), *items) for at, items in enumerate(zip(stored, fresh, strict=True), 1)]
    elif stored == fresh or (
        isinstance(stored, float)
        and isinstance(fresh, float)
        and math.isclose(stored, fresh, rel_tol=RELATIVE, abs_tol=ABSOLUTE)
    ):
        return ""
    else:
        return f"{place}: {_shown(stored)}, but the rerun gives {_shown(fresh)}"
    found = (value_difference(old, new, f"{place} > {step}" if place else step) for step, old, new in steps)
    return next(filter(None, found), "")


def _unequal(stored: pl.Series, fresh: pl.Series) -> pl.Series:
    if stored.dtype.is_numeric() and fresh.dtype.is_numeric():
        stored, fresh = (column.cast(pl.Float64).fill_nan(None) for column in (stored, fresh))
        close = stored.is_close(fresh, rel_tol=RELATIVE, abs_tol=ABSOLUTE).fill_null(False)
        return (~(stored.eq_missing(fresh) | close)).arg_true()
    return stored.cast(pl.String).ne_missing(fresh.cast(pl.String)).arg_true()


def _shown(value: Any) -> str:
    if value is None:
        return "nothing"
    return f'"{shortened(value)}"' if isinstance(value, str) else shortened(str(value))
