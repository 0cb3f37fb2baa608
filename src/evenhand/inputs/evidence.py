"""`pooled.csv`: the numbers that each case gave a pooled metric of masks. Each region is a task of its own."""

import numpy as np
import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.predictions import PredictionTask
from evenhand.files.grid import Grid

EVIDENCE_COLUMNS = dict.fromkeys(("team", "case", "region", "metric"), pl.String) | {
    "item": pl.Int64,
    "evidence": pl.Float64,
    "missing": pl.Boolean,
}


def holds_evidence(grid: Grid) -> bool:
    return all(grid.find([name]) for name in EVIDENCE_COLUMNS)


def evidence_table(grid: Grid) -> pl.DataFrame:
    *labels, item, evidence, missing = (grid.find([name]) or name for name in EVIDENCE_COLUMNS)
    flags = grid.required(missing, "value").str.to_lowercase().is_in(["true", "1"])
    columns = [
        *(grid.required(name, name) for name in labels),
        grid.numbers(item),
        grid.numbers(evidence),
        flags,
    ]
    return pl.DataFrame(dict(zip(EVIDENCE_COLUMNS, columns, strict=True)))


def evidence_tasks(table: pl.DataFrame, source: str) -> list[PredictionTask]:
    tasks = []
    for (region,), rows in table.partition_by("region", as_dict=True).items():
        teams, cases = (tuple(rows[role].unique().sort()) for role in ("team", "case"))
        evidence = {}
        for (metric,), given in (
            rows.sort("team", "case", "item").partition_by("metric", as_dict=True).items()
        ):
            shape, values = (len(teams), len(cases), given["item"].n_unique()), given["evidence"].to_numpy()
            whole = given.n_unique(["team", "case", "item"]) == given.height == np.prod(shape)
            if not (whole and np.isfinite(values).all()):
                raise InputError(
                    f'{source}: the evidence of "{metric}" in "{region}" is not {shape[2]} finite numbers for '
                    "each team and case.\nHave its function give equally many each time, and score all teams together."
                )
            evidence[str(metric)] = values.reshape(shape)
            missing = given["missing"].to_numpy().reshape(shape)[:, :, 0]
        answers = np.where(missing, np.nan, 0)
        tasks.append(
            PredictionTask(
                str(region), "evidence", teams, cases, np.zeros(len(cases)), answers, evidence=evidence
            )
        )
    return tasks
