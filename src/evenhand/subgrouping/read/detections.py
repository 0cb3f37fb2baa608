"""The table that `score` writes for lesions: a row for each team and lesion, and one for a scan without any."""

import os
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.reading import record_reading
from evenhand.core.words import quoted
from evenhand.files.grid import Grid
from evenhand.files.sources import each_source
from evenhand.files.tabular import peek, read_grid
from evenhand.inputs.given import Scored

_TELLING = ("case", "lesion", "size_mm", "detected")
_COLUMNS = ("team", "region", *_TELLING, "location", "false_positives")
_LESION = ["region", "case", "lesion"]


def split_detections(scores: Any, notes: list[str]) -> tuple[pl.DataFrame | None, Any]:
    """The detections that are among these sources, and the sources that hold scores; None where there are none."""
    sources = each_source(scores)
    apart = [_holds_detections(source) for source in sources]
    tables = [_read(source, notes) for source in compress(sources, apart)]
    scored = [source.detections for source in sources if isinstance(source, Scored)]
    tables += [
        table.cast({"lesion": pl.String, "detected": pl.Float64, "false_positives": pl.Float64})
        for table in scored
        if table is not None and table.height
    ]
    if not tables:
        return None, scores
    detections = pl.concat(tables, how="diagonal")
    if len(tables) > 1 and detections.select("team", *_LESION).is_duplicated().any():
        raise InputError("Several tables of detections hold the same team's lesions. Give each table once.")
    others = [source for source, is_apart in zip(sources, apart, strict=True) if not is_apart]
    return detections, (others or None) if any(apart) else scores


def _holds_detections(source: Any) -> bool:
    if isinstance(source, Scored) or (isinstance(source, str | os.PathLike) and Path(source).is_dir()):
        return False
    return any(all(grid.find([name]) for name in ("team", *_TELLING)) for grid in peek(source, _COLUMNS))


def _read(source: Any, notes: list[str]) -> pl.DataFrame:
    """All of the columns but `false_positives`, which is there only if the table has it."""
    grid = read_grid(source, _COLUMNS)
    notes += grid.notes
    found = {name: column for name in _COLUMNS if (column := grid.find([name]))}
    blank = pl.Series([None] * grid.frame.height, dtype=pl.String)
    table = pl.DataFrame(
        {name: grid.required(found[name], name) for name in ("team", "case")}
        | {
            name: grid.text(found[name]) if name in found else blank
            for name in ("region", "lesion", "location")
        }
        | {
            name: grid.numbers(found[name])
            for name in ("size_mm", "detected", "false_positives")
            if name in found
        }
    )
    table = table.fill_nan(None).with_columns(pl.col("region").fill_null(""))
    if table.is_empty():
        raise InputError(f"{grid.source} has no rows. Give the detections.csv that `score` wrote.")
    _check(table, grid)
    record_reading(
        grid.source, "table", "a row for each team and lesion", f"it has the columns {quoted(_TELLING)}"
    )
    if unused := [column for column in grid.columns if column not in found.values()]:
        notes.append(f"{grid.source}: did not use {quoted(unused)}. Attributes belong in the table of cases.")
    return table


def _check(table: pl.DataFrame, grid: Grid) -> None:
    has_lesion = pl.col("lesion").is_not_null()
    problems = {
        "repeats a team's row for this lesion or scan. Keep one": ~pl.struct(
            "team", *_LESION
        ).is_first_distinct(),
        'has a "detected" that is neither 0 nor 1. Correct it': ~pl.col("detected").is_in([0.0, 1.0]),
        'has a "detected" but no "lesion". Number the lesion': ~has_lesion & pl.col("detected").is_not_null(),
        "says that a scan has no lesion, where another row gives it one. Remove it": ~has_lesion
        & has_lesion.any().over("region", "case"),
        "gives the lesion another size or location than its first row. Make them agree": pl.struct(
            "size_mm", "location"
        ).ne_missing(pl.struct("size_mm", "location").first().over(_LESION)),
    }
    if "false_positives" in table.columns:
        count = pl.col("false_positives")
        problems[
            "has a number of false positives under 0, or another than its scan's first row. Correct it"
        ] = (count < 0) | count.ne_missing(count.first().over("team", "region", "case"))
    for problem, wrong in problems.items():
        if len(rows := np.flatnonzero(table.select(wrong.fill_null(False)).to_numpy())):
            raise InputError(f"{grid.place(int(rows[0]))} {problem}.")
