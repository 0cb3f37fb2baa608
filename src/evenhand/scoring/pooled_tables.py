"""The evidence of pooled metrics as a table, and their values."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from evenhand.core.options import option
from evenhand.core.words import quoted
from evenhand.inputs.evidence import EVIDENCE_COLUMNS, evidence_tasks
from evenhand.metrics.pooled import PooledMetric
from evenhand.scoring.empty_masks import is_annotated
from evenhand.scoring.facts import ScoringPart
from evenhand.scoring.jobs import Recipe, ScoredCase, has_failed
from evenhand.scoring.summary import pooled_rows


def with_pooled(
    part: ScoringPart,
    recipe: Recipe,
    regions: Sequence[str],
    cases: Mapping[str, ScoredCase],
    notes: list[str],
) -> ScoringPart:
    """Add the evidence, and the values of the pooled metrics as the first means."""
    if not recipe.gatherers:
        return part
    evidence = evidence_table(recipe, part.facts.teams, regions, cases)
    part = replace(part, exports={**part.exports, "pooled": evidence})
    if not (pooled := [metric for metric in recipe.metrics if isinstance(metric, PooledMetric)]):
        return part
    notes.append(
        f"{quoted(metric.name for metric in pooled)}: a pooled metric has no value for one case, so it is in "
        f"pooled.csv and not in scores.csv. To rank by it, name it in {option('metrics')}. In it, a missing "
        "prediction counts as an empty one."
    )
    return replace(part, tables={**part.tables, "means": pl.concat(pooled_means(pooled, evidence))})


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
