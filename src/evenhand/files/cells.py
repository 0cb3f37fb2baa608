"""Cells as people type them, to text and to numbers."""

import re
import unicodedata

import polars as pl

from evenhand.core.words import valid_text

MISSING_NUMBERS = (
    *("", "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "missing", "unknown", "<na>", "nat"),
    *("-", "--", "–", "—", ".", "?", "#n/a", "#div/0!", "#value!", "#num!", "#null!", "#ref!", "#name?"),
)
# "none" can be a real category: contrast, treatment.
MISSING_TEXTS = tuple(word for word in MISSING_NUMBERS if word not in ("none", "-"))
FORMULA_START = r"[=+\-@\t\r]"

_GROUPED = r"^[+-]?[1-9]\d{0,2}(\%s\d{3})+(\%s\d*)?$"
_COMMA_THOUSANDS = _GROUPED % (",", ".")
_POINT_THOUSANDS = _GROUPED % (".", ",")
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


_SPACES = " \t\n\r\u00a0\u202f\u3000\u200b\ufeff"
# The apostrophe that keeps a spreadsheet from running text as a formula.
_GUARD = re.compile(f"^'({FORMULA_START})")
_NEEDS_CLEANING = r"^$|^[ ']| $|[^ -~]"  # most columns do not, and looking is much quicker than cleaning


def clean_cell(cell: str | None) -> str | None:
    """Return trimmed, composed text, or None for an empty cell."""
    text = valid_text(cell or "")
    return _GUARD.sub(r"\1", unicodedata.normalize("NFC", text).strip(_SPACES)) or None


def clean_text(cells: pl.Series) -> pl.Series:
    """`clean_cell` for a whole column."""
    if cells.dtype == pl.String and not cells.str.contains(_NEEDS_CLEANING).any():
        return cells
    text = pl.first().cast(pl.String)
    if cells.dtype.is_float():
        text = pl.first().fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = text.str.normalize("NFC").str.strip_chars(_SPACES).str.replace(_GUARD.pattern, "${1}")
    return cells.to_frame().select(text.replace("", None)).to_series()


def parse_numbers(cells: pl.Series, *, comma_is_decimal: bool) -> tuple[pl.Series, pl.Series, pl.Series]:
    """Return the numbers (null where missing), which cells are not numbers, and which are ambiguous.

    The mark in `1,234` and `1.234` is a decimal mark, ambiguous where other cells use the other one.
    With no cell to tell, a point is decimal, and a comma is ambiguous unless `comma_is_decimal`.
    """
    no_cell = pl.repeat(False, len(cells), eager=True)
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        # By way of text, a float32 0.1 stays 0.1 and so ties with the 0.1 of another file.
        exact = cells.cast(pl.String) if cells.dtype == pl.Float32 else cells
        return exact.cast(pl.Float64).fill_nan(None), no_cell, no_cell
    cells = cells.cast(pl.String)
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers.fill_nan(None), no_cell, no_cell
    odd = cells.filter(numbers.is_null()).drop_nulls().unique()
    if odd.str.strip_chars().str.to_lowercase().is_in(MISSING_NUMBERS).all():
        return numbers.fill_nan(None), no_cell, no_cell

    text = cells.str.normalize("NFKC").str.strip_chars().str.to_lowercase().str.strip_prefix("'")
    text = text.set(text.is_in(MISSING_NUMBERS).fill_null(False), None)
    text = text.str.replace_many(["−", "∞", "’", "true", "false"], ["-", "inf", "'", "1", "0"])
    text = text.str.replace_all(r"(\d)[ '](\d{3})\b", "${1}${2}").str.replace(
        r"(\d)[ '](\d{3})\b", "${1}${2}"
    )
    percent = text.str.ends_with("%").fill_null(False)
    text = text.str.replace(r"\s*%$", "")
    text, ambiguous = _with_decimal_points(text, comma_is_decimal)
    numbers = text.cast(pl.Float64, strict=False)
    if percent.any():
        numbers = (text + "e-2").cast(pl.Float64, strict=False).zip_with(percent, numbers)
    return numbers.fill_nan(None), numbers.is_null() & text.is_not_null(), ambiguous


def _with_decimal_points(text: pl.Series, comma_is_decimal: bool) -> tuple[pl.Series, pl.Series]:
    def matches(pattern: str) -> pl.Series:
        return text.str.contains(pattern).fill_null(False)

    either = matches(_EITHER)
    comma_grouped, point_grouped = matches(_COMMA_THOUSANDS) & ~either, matches(_POINT_THOUSANDS) & ~either
    commas = (
        matches(r"^[+-]?[\d.]*,\d+(e[+-]?\d+)?$") & ~either & ~comma_grouped
    ).any() or point_grouped.any()
    points = (
        matches(r"^[+-]?[\d,]*\.\d+(e[+-]?\d+)?$") & ~either & ~point_grouped
    ).any() or comma_grouped.any()
    either_comma, either_point = either & matches(","), either & ~matches(",")
    if commas:
        ambiguous = either if points else either_point
    elif points:
        ambiguous = either_comma
    else:
        ambiguous = either_comma & (either_point.any() or not comma_is_decimal)
    text = text.str.replace_all(",", "", literal=True).zip_with(comma_grouped, text)
    text = text.str.replace_all(".", "", literal=True).zip_with(point_grouped, text)
    return text.str.replace(",", ".", literal=True), ambiguous
