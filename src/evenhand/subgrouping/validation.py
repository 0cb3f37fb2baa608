"""The validation of predictions, in the same groups as their comparison."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from evenhand.core.part import Part
from evenhand.core.predictions import Predictions
from evenhand.metrics.classification import accuracy
from evenhand.subgrouping.facts import SubgroupPart
from evenhand.subgrouping.preparation import TaskInput
from evenhand.subgrouping.terms import MISCALIBRATED, WORSE
from evenhand.validating.analysis import validate
from evenhand.validating.cohorts import CaseGroup, TaskCohort
from evenhand.validating.facts import ValidationPart, ValidationSettings

_GROUP = ("task", "team", "region", "attribute", "group")


def with_validation(
    part: SubgroupPart, read: Predictions, inputs: Sequence[TaskInput], settings: ValidationSettings
) -> list[Part]:
    """The validation comes first where it answers a question."""
    validation = validate(read, [_cohort(given) for given in inputs if not given.repeats], settings)
    parts: list[Part] = [_reconciled(part, validation), validation]
    return parts[::-1] if settings.asks else parts


def _cohort(given: TaskInput) -> TaskCohort:
    task = given.prepared[0]
    if task.predictions is None:  # the metrics that were named rest on one class
        task = replace(given, metrics=[accuracy]).prepared[0]
    assert task.predictions is not None
    groups = [
        CaseGroup(
            attribute.name,
            label,
            np.flatnonzero(attribute.codes == at),
            any(mask[at] for mask in hidden),
            attribute.name != task.cluster_name,
            attribute.name in task.gives_truth_away,
        )
        for attribute, hidden in zip(task.attributes, task.hidden, strict=True)
        for at, label in enumerate(attribute.labels)
    ]
    return TaskCohort(
        task.predictions,
        task.cluster_labels,
        [group for group in groups if len(group.cases)],
        given.settings.seed,
        task.patients,
    )


def _reconciled(part: SubgroupPart, validation: ValidationPart) -> SubgroupPart:
    """Risks that are right on average clear no group whose slope is wrong, and a chosen threshold widens intervals."""
    groups = part.tables["groups"]
    if (calibration := validation.tables.get("calibration")) is not None:
        faulty = calibration.filter(pl.col("fault").str.contains("confident")).select(
            *_GROUP, metric=pl.lit("calibration"), faulty=True
        )
        marked = pl.col("faulty") & (pl.col("verdict") != WORSE)
        groups = groups.join(faulty, on=[*_GROUP, "metric"], how="left", maintain_order="left").with_columns(
            verdict=pl.when(marked).then(pl.lit(MISCALIBRATED)).otherwise("verdict"),
            cases_needed=pl.when(marked).then(None).otherwise("cases_needed"),
        )
    if validation.facts.rule:
        wider = validation.tables["performance"].select(*_GROUP, "metric", lowest="low", highest="high")
        groups = groups.join(wider, on=[*_GROUP, "metric"], how="left", maintain_order="left").with_columns(
            low=pl.when(pl.col("low").is_not_null()).then(pl.min_horizontal("low", "lowest")),
            high=pl.when(pl.col("high").is_not_null()).then(pl.max_horizontal("high", "highest")),
        )
    return replace(part, tables={**part.tables, "groups": groups.select(part.tables["groups"].columns)})
