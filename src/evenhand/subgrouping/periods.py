"""A column of dates, cut into months, quarters or years, or at given dates."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import pairwise

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats, Ints
from evenhand.core.attributes import UNKNOWN, spelling_key
from evenhand.core.cases import Cases
from evenhand.core.errors import InputError
from evenhand.core.reading import record_reading
from evenhand.core.words import quoted

_FORMATS = {"month": "%Y-%m", "quarter": "%Y-Q%q", "year": "%Y"}
_MOST_UNASKED = 12  # periods
_TIME = r"(?:[T ].*)?$"
_YEAR_FIRST = r"^(?<y>\d{4})[-/.](?<m>\d\d?)[-/.](?<d>\d\d?)" + _TIME
_DICOM = r"^(?<y>(?:19|20)\d\d)(?<m>\d\d)(?<d>\d\d)$"
_MONTH_NAMED = (
    r"^(?<d>\d\d?)[-. ]+(?<m>[A-Za-z]+)[-., ]+(?<y>\d{4})" + _TIME,
    r"^(?<m>[A-Za-z]+)[. ]+(?<d>\d\d?)[, ]+(?<y>\d{4})" + _TIME,
)
_YEAR_LAST = {
    "day first": r"^(?<d>\d\d?)[-/.](?<m>\d\d?)[-/.](?<y>\d{4})" + _TIME,
    "month first": r"^(?<m>\d\d?)[-/.](?<d>\d\d?)[-/.](?<y>\d{4})" + _TIME,
}
_FIX = "Write each date with its year first, as 2024-03-31, and leave a cell empty where it is unknown."


def names_periods(cuts: str) -> bool:
    return cuts.lower() in _FORMATS or re.match(r"\d{4}-\d", cuts) is not None


def column_dates(cases: Cases, column: str, *, asked: bool) -> pl.Series | None:
    """None unless it holds dates. Eight digits count only under a heading that says so, or when `asked`."""
    text = cases.text[column]
    plain = [_YEAR_FIRST, *_MONTH_NAMED, *[_DICOM] * (asked or "date" in column.lower())]
    if not (asked or _parsed(text.drop_nulls().head(20), [*plain, *_YEAR_LAST.values()]).count()):
        return None
    readings = {order: _parsed(text, [*plain, pattern]) for order, pattern in _YEAR_LAST.items()}
    order, other = sorted(readings, key=lambda one: -readings[one].count())
    dates = readings[order]
    if dates.count() == readings[other].count() and not dates.equals(readings[other]):
        if not asked:
            return None
        doubtful = text.filter(dates.ne_missing(readings[other])).unique().sort()
        raise InputError(
            f'{cases.source}: nothing in "{column}" says whether the day or the month comes first in '
            f"{quoted(doubtful, most=3)}.\n{_FIX}"
        )
    others = text.filter(dates.is_null()).drop_nulls().unique().sort()
    others = others.filter(
        pl.Series([spelling_key(None, value) != UNKNOWN for value in others], dtype=pl.Boolean)
    )
    if not len(others) and dates.count():
        if readings[other].count() < dates.count():
            record_reading(cases.source, f'dates in "{column}"', order, "some fit no other order")
        return dates
    if asked or (2 * dates.count() > text.count() > 0 and text.n_unique() > _MOST_UNASKED):
        raise InputError(
            f'{cases.source}: "{column}" cannot be cut into periods, as it holds '
            f"{quoted(others, most=3) or 'nothing'}.\n{_FIX}"
        )
    return None


def _parsed(text: pl.Series, patterns: Sequence[str]) -> pl.Series:
    parts = (pl.first().str.extract_groups(pattern).struct for pattern in patterns)
    written = pl.coalesce(pl.concat_str(*map(part.field, "ymd"), separator="-") for part in parts)
    dates = pl.coalesce(written.str.to_date(form, strict=False) for form in ("%Y-%m-%d", "%Y-%B-%d"))
    return text.to_frame().select(dates.alias(text.name)).to_series()


def periods(dates: pl.Series, cuts: str | None) -> tuple[tuple[str, ...], Ints, Floats]:
    """The labels, each case's period, and its time in years. Unasked, the shortest period that gives few enough."""
    years = dates.cast(pl.Int64).cast(pl.Float64).fill_null(np.nan).to_numpy() / 365.25
    if cuts and cuts.lower() not in _FORMATS:
        edges = _edges(dates.name, cuts)
        labels = [
            f"before {edges[0]}",
            *(f"{a} to before {b}" for a, b in pairwise(edges)),
            f"from {edges[-1]}",
        ]
        codes = pl.Series(edges).search_sorted(dates, side="right").to_numpy().astype(np.int64)
    else:
        days = dates.unique().drop_nulls().sort()
        fitting = (name for name in _FORMATS if days.dt.strftime(_FORMATS[name]).n_unique() <= _MOST_UNASKED)
        names = dates.dt.strftime(_FORMATS[cuts.lower() if cuts else next(fitting, "year")])
        labels = names.drop_nulls().unique().sort().to_list()
        codes = names.rank("dense").fill_null(0).to_numpy().astype(np.int64) - 1
    return (*labels, *[UNKNOWN] * dates.has_nulls()), np.where(np.isnan(years), len(labels), codes), years


def _edges(column: str, cuts: str) -> list[date]:
    try:
        edges = [date.fromisoformat(edge.strip()) for edge in cuts.split(",")]
    except ValueError:
        edges = []
    if not edges or any(early >= late for early, late in pairwise(edges)):
        raise InputError(
            f'"{column}:{cuts}": write month, quarter, year, or rising dates such as {column}:2023-01-01,2024-07-01.'
        )
    return edges
