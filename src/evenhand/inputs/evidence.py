"""`pooled.csv`: the numbers that each case gave the pooled metrics of masks, points and boxes.

A user's evidence goes by its metric's name. Built-in metrics share theirs, which is named by its kind and the first
metric that asked for it, as in "findings for lesion_ap".
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from evenhand.core.arrays import Array, Bools
from evenhand.core.errors import InputError
from evenhand.core.predictions import PredictionTask
from evenhand.files.grid import Grid
from evenhand.metrics.gathered import KINDS, key_and_metric, key_of

EVIDENCE_COLUMNS = dict.fromkeys(("team", "case", "region", "metric"), pl.String) | {
    "item": pl.Int64,
    "evidence": pl.Float64,
    "missing": pl.Boolean,
}
_KIND_BY_KEY = {key_of(kind): kind for kind in KINDS.values()}


def pooled_file(source: Any) -> Path | None:
    """That of a folder which `score` wrote."""
    folder = Path(source) if isinstance(source, str | Path) else None
    whole = folder and all((folder / name).is_file() for name in ("pooled.csv", "scores.csv", "result.json"))
    return folder / "pooled.csv" if folder and whole else None


def holds_evidence(grid: Grid) -> bool:
    return all(grid.find([name]) for name in EVIDENCE_COLUMNS)


def evidence_table(grid: Grid) -> pl.DataFrame:
    *labels, item, evidence, missing = (grid.find([name]) or name for name in EVIDENCE_COLUMNS)
    flags = grid.required(missing, "value").str.to_lowercase().is_in(["true", "1"])
    columns = [
        *(
            grid.text(name).fill_null("") if name == labels[2] else grid.required(name, name)
            for name in labels
        ),
        grid.numbers(item),
        grid.numbers(evidence),
        flags,
    ]
    return pl.DataFrame(dict(zip(EVIDENCE_COLUMNS, columns, strict=True)))


def evidence_tasks(table: pl.DataFrame, source: str, *, join_regions: bool = False) -> list[PredictionTask]:
    """A task for each region. Built-in metrics can also take all regions as one task, and give their mean."""
    keys = {name: key_and_metric(name)[0] for name in table["metric"].unique()}
    table = table.with_columns(pl.col("metric").replace(keys))
    if join_regions and table["region"].n_unique() > 1:
        return [_task("", table, source)]
    return [
        _task(str(region), rows, source)
        for (region,), rows in table.partition_by("region", as_dict=True).items()
    ]


def _task(name: str, rows: pl.DataFrame, source: str) -> PredictionTask:
    axes = [rows[role].unique().sort() for role in ("team", "case", "region")]
    shape, evidence = [len(axis) for axis in axes], {}
    places = [rows[axis.name].cast(pl.Enum(axis)).to_physical().to_numpy() for axis in axes]
    rows = rows.select("metric", "item", "evidence", "missing", cell=np.ravel_multi_index(places, shape))
    missing, truth = np.zeros(shape, bool), np.zeros(shape[1])
    missing.flat[rows.filter("missing")["cell"].to_numpy()] = True
    for (key,), given in rows.partition_by("metric", as_dict=True).items():
        lists, kind = _lists(given, shape), _KIND_BY_KEY.get(key)
        lengths = np.zeros(shape, int) if lists is None else np.vectorize(len)(lists)
        annotated: Bools = lengths > 0
        if (
            lists is None
            or (annotated != annotated[0]).any()
            or not (all(map(kind.is_sound, lists[annotated])) if kind else annotated.all())
        ):
            raise InputError(
                f'{source}: the evidence of "{kind.name if kind else key}" is not whole for each team and case, '
                "or is not finite.\nScore all teams on the same references, and leave the file as it is."
            )
        if kind:
            truth[:] = [any(len(numbers) and numbers[0] for numbers in regions) for regions in lists[0]]
        elif (lengths == lengths.flat[0]).all():
            lists = np.stack(list(lists.flat)).reshape(*shape[:2], -1)
        else:
            lists = lists[:, :, 0]
        evidence[str(key)] = lists
    answers = np.where(missing.any(axis=2), np.nan, 0)
    return PredictionTask(name, "evidence", tuple(axes[0]), tuple(axes[1]), truth, answers, evidence=evidence)


def _lists(rows: pl.DataFrame, shape: Sequence[int]) -> Array | None:
    """Team x case x region, each an array. None unless each one's items count up from the same number."""
    cell, item, numbers = (
        column.to_numpy() for column in rows.sort("cell", "item").select("cell", "item", "evidence")
    )
    starts = np.searchsorted(cell, np.arange(np.prod(shape) + 1))
    if not (np.isfinite(numbers).all() and (item == np.arange(len(cell)) - starts[cell] + item.min()).all()):
        return None
    ends = starts.tolist()
    return np.fromiter((numbers[a:b] for a, b in pairwise(ends)), object).reshape(shape)
