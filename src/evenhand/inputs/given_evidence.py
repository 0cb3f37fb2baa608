"""Which pooled metrics to compute from the evidence that `score` gathered, and on which regions."""

from collections.abc import Sequence
from typing import cast

import polars as pl

from evenhand.core.errors import InputError, check_choice
from evenhand.core.options import option
from evenhand.core.predictions import Predictions
from evenhand.core.reading import Answer, ambiguous, record_reading
from evenhand.core.words import quoted
from evenhand.inputs.choices import as_names
from evenhand.inputs.evidence import evidence_tasks
from evenhand.inputs.scores import ReadOptions
from evenhand.metrics.choosing import Request
from evenhand.metrics.formulas import is_formula
from evenhand.metrics.gathered import GatheredMetric, key_and_metric
from evenhand.metrics.mask_pair import MaskPair
from evenhand.metrics.pooled import EVIDENCE, PooledMetric
from evenhand.metrics.registry import find_metric


def is_pooled(request: Request, *, by_case_too: bool = True) -> bool:
    """`froc` is both: it also asks for scores of each case."""
    takes = EVIDENCE if by_case_too else MaskPair.holds
    if request.function:
        return request.function.evidence is not None
    return is_formula(request.name) or isinstance(find_metric(request.name, takes), GatheredMetric)


def read_evidence(
    table: pl.DataFrame, source: str, requests: Sequence[Request], reading: ReadOptions
) -> tuple[Predictions, list[Request]]:
    stored = {name: key_and_metric(name) for name in sorted(table["metric"].unique())}
    names = list(dict.fromkeys(metric for _, metric in stored.values()))
    users = [name for name, (key, _) in stored.items() if key == name]
    if (users and not requests) or any(
        request.name in users and not request.function for request in requests
    ):
        raise InputError(
            f"{source} holds the evidence of {quoted(users)}, which only its function can pool. "
            f"Name that, as in {option('metrics', [f'my.py:{users[0]}'])}."
        )
    if not requests:
        if len(names) > 1:
            raise ambiguous(source, "by which metric?", *(Answer(name, "metrics", [name]) for name in names))
        record_reading(
            source, "metric", names[0], "its evidence was gathered for it", "--metric", decisive=True
        )
        requests = [Request(names[0])]
    parts = [part for request in requests for part in cast(PooledMetric, request.computed(EVIDENCE)).leaves]
    for part in parts:
        if part.evidence_key not in (key for key, _ in stored.values()):
            raise InputError(
                f'{source} holds no evidence for "{part.name}", only for {quoted(names)}. Score by it first.'
            )
    regions = as_names(reading.get("regions"))
    for region in regions:
        check_choice("region", region, table["region"].unique(maintain_order=True))
    ignored = pl.col("region").is_in(as_names(reading.get("ignore")))
    needed = [name for name, (key, _) in stored.items() if key in {part.evidence_key for part in parts}]
    table = table.filter(
        pl.col("region").is_in(regions) if regions else ~ignored, pl.col("metric").is_in(needed)
    )
    if table.is_empty():
        raise InputError(f"No evidence is left to analyse. Check {option('ignore')} and {option('regions')}.")
    joined, used = not any(part.code for part in parts), sorted(table["region"].unique())
    note = f"Each metric is the mean of its values in the regions {quoted(used)}. See {option('regions')}."
    notes = (note,) if joined and len(used) > 1 else ()
    return Predictions(tuple(evidence_tasks(table, source, join_regions=joined)), notes), list(requests)
