"""A column as class names or as numbers, and the names of classes that tell which is positive."""

import re
from collections.abc import Collection
from unicodedata import normalize

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats
from evenhand.files.cells import MISSING_TEXTS, parse_numbers
from evenhand.files.grid import Grid

MAX_CLASSES = 1000
MOST_GRADES = 20  # whole numbers with more values than this are a measurement
NEGATIVE = frozenset(
    {"0", "false", "no", "n", "negative", "neg", "absent", "benign", "normal", "healthy", "control"}
)
POSITIVE = frozenset({"1", "true", "yes", "y", "positive", "pos", "present", "malignant", "abnormal"})
PLAIN_CLASSES = dict.fromkeys(NEGATIVE, 0) | dict.fromkeys(POSITIVE, 1)
PERCENT_HEADING = r"(?i)%|percent"
_WHOLE_NUMBER = r"^(-?\d+)(?:[.,]0+|(?:[.,]0*)?e\+?0+)$"  # also as numpy.savetxt writes a label


def class_key(label: str) -> str:
    return re.sub(_WHOLE_NUMBER, r"\1", normalize("NFKC", label).strip().lower().replace("−", "-"))


def class_names(grid: Grid, column: str) -> pl.Series:
    """`class_key` for a whole column; null where missing."""
    text = grid.text(column)
    if not text.str.contains(r"[^0-9.-]|\.0*$|^[.-]+$").any():  # plain numbers, as in most large tables
        return text
    text = text.str.normalize("NFKC").str.to_lowercase().str.replace("−", "-", literal=True)
    text = text.str.replace(_WHOLE_NUMBER, "${1}")
    return text.set(text.is_in(MISSING_TEXTS).fill_null(False), None)


def are_plain(names: Collection[str]) -> bool:
    """Whether these are two classes whose names tell which is positive, or one of such a pair."""
    given = set(names)
    both = len(given) < 2 or bool(given & NEGATIVE and given & POSITIVE)
    return given <= PLAIN_CLASSES.keys() and both and not (len(given) > 2 and {"benign", "normal"} <= given)


def names_and_numbers(
    grid: Grid, column: str, text_name: str, number_name: str
) -> tuple[pl.Series, pl.Series]:
    """A column as class names and, where it holds numbers only, as numbers."""
    text = class_names(grid, column)
    looks_numeric = text.str.contains(r"^[-+]?[\d.,]+(e[-+]?\d+)?\s*%?$").sum()
    is_numeric = looks_numeric == text.count() or (
        2 * looks_numeric > text.count() and text.n_unique() > MOST_GRADES
    )
    numbers = grid.numbers(column) if is_numeric else np.full(len(text), np.nan)
    return text.alias(text_name), pl.Series(number_name, numbers, nan_to_null=True)


def lenient_numbers(grid: Grid, column: str) -> Floats | None:
    """To tell what a column is, before any cell is refused. None unless most cells are numbers."""
    numbers, unreadable, _ = parse_numbers(grid.frame[column], comma_is_decimal=grid.comma_is_decimal)
    values: Floats = numbers.fill_null(np.nan).to_numpy()
    finite = np.isfinite(values)
    return np.where(finite, values, np.nan) if finite.sum() > unreadable.sum() else None
