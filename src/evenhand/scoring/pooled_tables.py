"""The evidence of pooled metrics as a table, and their values."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
import polars as pl

from evenhand.inputs.evidence import EVIDENCE_COLUMNS, evidence_tasks
from evenhand.metrics.pooled import PooledMetric
from evenhand.scoring.empty_masks import is_annotated
from evenhand.scoring.jobs import Recipe, ScoredCase, has_failed
from evenhand.scoring.summary import pooled_rows


def evidence_table(
    recipe: Recipe, teams: Sequence[str], regions: Sequence[str], cases: Mapping[str, ScoredCase]
) -> pl.DataFrame:
    """A prediction that failed gives the evidence of an empty one."""
    labels, lists = [], []
    for team in teams:
        for case, scored in cases.items():
            record, if_empty = scored.teams[team], scored.reference["evidence"]
            for region in (region for region in regions if is_annotated(scored.reference, region)):
                evidence = record.get("evidence", {}).get(region) or if_empty.get(region) or if_empty[""]
                for name, part in recipe.gatherers_in(region).items():
                    labels.append((team, case, region, name, has_failed(record, region)))
                    lists.append(evidence[part.evidence_key])
    lengths = np.fromiter(map(len, lists), np.int64)
    row = np.repeat(np.arange(len(lists)), lengths)
    schema = {name: kind for name, kind in EVIDENCE_COLUMNS.items() if name not in ("item", "evidence")}
    return (
        pl.DataFrame(labels, schema, orient="row")[row]
        .with_columns(
            item=np.arange(len(row)) - (np.cumsum(lengths) - lengths)[row] + 1,
            evidence=np.fromiter(chain.from_iterable(lists), np.float64, len(row)),
        )
        .select(list(EVIDENCE_COLUMNS))
    )


def pooled_means(metrics: Sequence[PooledMetric], evidence: pl.DataFrame) -> list[pl.DataFrame]:
    """In each region, the metrics that have their evidence there."""
    return [
        pooled_rows(
            task, [metric for metric in metrics if metric.fits(task)],
            task.name,
        )
        for task in evidence_tasks(evidence, "pooled.csv")
    ]  # fmt: skip
