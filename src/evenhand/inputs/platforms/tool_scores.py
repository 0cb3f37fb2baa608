"""What every platform's reader returns, and the pieces that they share."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.reading import NOT_USED
from evenhand.core.words import shortened
from evenhand.files.cells import MISSING_NUMBERS
from evenhand.files.grid import Grid
from evenhand.inputs.choices import flag, record_column

_SCHEMA = {"row": pl.Int64, "case": pl.String, "region": pl.String, "metric": pl.String, "value": pl.Float64}
IMAGE_SUFFIX = re.compile(r"\.(nii\.gz|nii|mha|mhd|nrrd|png|jpe?g|bmp|tiff?|dcm|npy|npz)$", re.IGNORECASE)
_ITK_UNDEFINED = 1e308  # ITK's overlap measures write the largest double for 0 / 0
_KEEP_CASES = (
    'Have the evaluation keep each case\'s scores (the program that "evenhand container" writes does), or score '
    'the predictions with "evenhand score".'
)


class AveragesAlone(InputError):
    """A result file with no case in it."""

    def __init__(self, source: str, fix: str = _KEEP_CASES) -> None:
        super().__init__(
            f"{source} holds aggregates alone, with no per-case scores, so its team cannot be ranked or tested "
            f"case by case.\n{fix}"
        )


class SizeNames(NamedTuple):
    """The counts whose sums say whether the reference and the prediction hold the region."""

    reference: tuple[str, ...]
    prediction: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class ToolScores:
    """One file of one team."""

    tool: str
    source: str
    scores: pl.DataFrame  # row, case, region, metric and value, which is null where blank
    unit: str = "entry"  # what `row` counts
    absent: Sequence[str] = ()  # cases that the tool could not score
    unranked: Collection[str] = ()  # scores that count only on request
    sizes: SizeNames | None = None
    by_reference: Collection[str] = ()  # metrics that the reference alone leaves blank
    blank_means_empty: bool = False  # a blank overlap means that the reference lacks the region
    settled: bool = False  # every metric is a score, and a blank is a missing one
    numbered: bool = False  # the cases have no ids but their position
    team_suffix: str | None = None  # what stands for the file's name in the team's name
    notes: Sequence[str] = ()


class ToolEntry(NamedTuple):
    row: int
    case: str
    region: str
    values: Mapping[str, Any]


def entry_scores(entries: Iterable[ToolEntry], source: str) -> pl.DataFrame:
    rows = [
        (row, case, region, metric, score_number(value, source, case, metric))
        for row, case, region, values in entries
        for metric, value in values.items()
        if not isinstance(value, list | dict)
    ]
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row").with_columns(pl.col("value").fill_nan(None))


def column_scores(
    grid: Grid, ids: str, cases: Sequence[str], heads: Mapping[str, tuple[str, str]]
) -> pl.DataFrame:
    """`heads` gives each column's region and metric."""
    for column in grid.columns:
        if column in heads:
            read_as = "scores of {1} in the region {0}".format(*heads[column])
            record_column(grid, column, read_as, "the tool writes it so", flag("ignore", heads[column][0]))
        elif column == ids:
            record_column(grid, column, "case", "the tool writes it so")
        else:
            record_column(grid, column, NOT_USED, "it holds no scores of one region")
    rows = pl.DataFrame({"row": grid.rows.astype(np.int64), "case": pl.Series(cases, dtype=pl.String)})
    return pl.concat(
        rows.with_columns(
            region=pl.lit(region), metric=pl.lit(metric), value=pl.Series(grid.numbers(column)).fill_nan(None)
        )
        for column, (region, metric) in heads.items()
    )


def case_ids(names: Sequence[str]) -> list[str]:
    """Reduce the paths of images to ids. Where all images have one name, their folders name the cases."""
    paths = [
        re.split(r"[/\\]", IMAGE_SUFFIX.sub("", name)) if IMAGE_SUFFIX.search(name) else [name]
        for name in map(str.strip, names)
    ]
    distinct = len(set(map(tuple, paths)))
    while distinct > 1 and len({path[-1] for path in paths}) == 1 and min(map(len, paths)) > 1:
        paths = [path[:-1] for path in paths]
    depth = 1
    while len({tuple(path[-depth:]) for path in paths}) < distinct:
        depth += 1
    return ["/".join(path[-depth:]) for path in paths]


def as_number(value: Any) -> float | None:
    """NaN for a blank, and None for what is no number."""
    if value is None or (isinstance(value, str) and value.strip().lower() in MISSING_NUMBERS):
        return math.nan
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return math.nan if _ITK_UNDEFINED <= abs(number) < math.inf else number


def unexpected(source: str, row: int, tool: str, field: str) -> InputError:
    return InputError(
        f'{source}, entry {row}: "{field}" is not there as {tool} writes it. Use the file as it was written.'
    )


def score_number(value: Any, source: str, case: str, metric: str) -> float:
    number = as_number(value)
    if number is None:
        raise InputError(
            f'{source}, case "{case}": the {metric} "{shortened(str(value), 30)}" is not a number.\n'
            "Correct it, or write null if the value is missing."
        )
    return number
