"""A column of dates, cut into months, quarters or years, or at given dates."""

import re
from datetime import date
from itertools import pairwise

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats, Ints
from evenhand.core.attributes import UNKNOWN, spelling_key
from evenhand.core.cases import Cases
from evenhand.core.errors import InputError
from evenhand.core.words import quoted

_FORMATS = {"month": "%Y-%m", "quarter": "%Y-Q%q", "year": "%Y"}
_MOST_UNASKED = 12  # periods
_YEAR_FIRST = r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ].*)?$"
_DICOM = r"^((?:19|20)\d\d)(\d\d)(\d\d)$"


def names_periods(cuts: str) -> bool:
    return cuts.lower() in _FORMATS or re.match(r"\d{4}-\d", cuts) is not None


def column_dates(cases: Cases, column: str, *, asked: bool) -> pl.Series | None:
    """None unless it holds dates. Eight digits count only under a heading that says so, or when `asked`."""
    text = cases.text[column]
    compact = asked or "date" in column.lower()
    if not (asked or text.drop_nulls().head(20).str.contains(_YEAR_FIRST + f"|{_DICOM}" * compact).any()):
        return None
    written = text.str.replace(_YEAR_FIRST, "$1-$2-$3")
    written = written.str.replace(_DICOM, "$1-$2-$3") if compact else written
    dates = written.str.extract(r"^(\d{4}-\d\d?-\d\d?)$").str.to_date("%Y-%m-%d", strict=False)
    others = text.filter(dates.is_null()).drop_nulls().unique().sort()
    others = others.filter(
        pl.Series([spelling_key(None, value) != UNKNOWN for value in others], dtype=pl.Boolean)
    )
    if not len(others) and dates.count():
        return dates
    if asked or (2 * dates.count() > text.count() > 0 and text.n_unique() > _MOST_UNASKED):
        raise InputError(
            f'{cases.source}: "{column}" cannot be cut into periods, as it holds '
            f"{quoted(others, most=3) or 'nothing'}.\n"
            "Write each date with its year first, as 2024-03-31, and leave a cell empty where it is unknown."
        )
    return None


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
