"""How many cases each pair of groups has, to show what the benchmark never tests."""

from itertools import combinations

import numpy as np
import polars as pl

from evenhand.core.attributes import UNKNOWN
from evenhand.subgrouping.grouped_task import GroupedTask
from evenhand.subgrouping.terms import MIN_CASES, NO_TUMOUR
from evenhand.subgrouping.verdicts import frame


def coverage_rows(task: GroupedTask) -> pl.DataFrame:
    """A row for each group alone, and for each pair of groups. When hiding, the counts are left out."""
    scored = np.unique(np.concatenate([outcome.cases for outcome in task.outcomes]))
    rows = []
    for first, second in [
        *((attribute, None) for attribute in task.attributes),
        *combinations(task.attributes, 2),
    ]:
        width = len(second.labels) if second else 1
        cells = first.codes[scored] * width + (second.codes[scored] if second else 0)
        n = np.bincount(cells, minlength=len(first.labels) * width).reshape(-1, width)
        keys = {"task": task.name, "attribute": first.name, "group": np.array(first.labels)[:, None]}
        keys |= {
            "other_attribute": second.name if second else "",
            "other_group": second.labels if second else "",
        }
        status = np.select([n == 0, n < max(MIN_CASES, task.hide_below)], ["none", "few"], "enough")
        rows.append(frame(keys | {"n": n, "cases": status}))
    table = pl.concat(rows).remove(
        pl.any_horizontal(pl.col("group", "other_group").is_in([UNKNOWN, NO_TUMOUR]))
    )
    return table.with_columns(n=pl.lit(None, pl.Int64)) if task.hide_below else table
