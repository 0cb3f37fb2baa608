"""Lesions to patients: several rows of a table become one."""

from dataclasses import replace

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.attributes import attribute_kind, spelling_key
from evenhand.core.cases import Cases
from evenhand.core.errors import InputError
from evenhand.core.missing import Missing, filled_values
from evenhand.core.options import option
from evenhand.core.predictions import PredictionTask
from evenhand.core.scores import Task
from evenhand.metrics.foreign import marks_detection
from evenhand.subgrouping.groups import column_numbers

MIXED = "mixed"


def patient_cases(cases: Cases, patients: Ints, notes: list[str]) -> Cases:
    """A patient has the largest of their rows' numbers; words that differ between the rows become "mixed"."""
    texts, numbers = {"case": pl.Series(np.arange(patients.max() + 1)).cast(pl.String)}, {}
    for column in cases.attributes:
        kind, text = attribute_kind(column), cases.text[column]
        values = column_numbers(cases, column, notes)
        keys = {value: spelling_key(kind, value) for value in text.drop_nulls().unique()}
        rows = pl.DataFrame({"patient": patients, "text": text, "key": text.replace(keys)})
        rows = rows.with_columns(
            number=pl.Series(np.full(len(text), np.nan) if values is None else values).fill_nan(None)
        )
        by_patient = (
            rows.group_by("patient")
            .agg(
                pl.col("text").drop_nulls().min(),
                pl.col("number").max(),
                differ=pl.col("key").drop_nulls().n_unique() > 1,
            )
            .sort("patient")
        )
        if values is None:
            texts[column] = by_patient["text"].set(by_patient["differ"], MIXED)
        else:
            numbers[column] = by_patient["number"]
            texts[column] = numbers[column].cast(pl.String).str.strip_suffix(".0")
    return Cases(cases.source, pl.DataFrame(texts), pl.DataFrame({"case": texts["case"], **numbers}))


def patient_scores(task: Task, patients: Ints, missing: Missing) -> Task:
    """The mean of a patient's scores. They count as `detected` if any of their lesions is."""
    filled = filled_values(task, missing)
    with np.errstate(invalid="ignore"):
        values = _reduced(np.add, np.nan_to_num(filled), patients) / _reduced(
            np.add, 1.0 * ~np.isnan(filled), patients
        )
    for index, (_, metric) in enumerate(task.measures):
        if marks_detection(metric):
            values[:, :, index] = _reduced(np.fmax, filled[:, :, index], patients)
    return replace(task, cases=_names(patients), values=values)


def patient_lacking(lacking: Bools, patients: Ints) -> Bools:
    return _reduced(np.maximum, lacking.astype(float), patients) > 0


def patient_predictions(task: PredictionTask, patients: Ints) -> PredictionTask:
    """A patient is positive if any row is, and called so if any row is; the probability is the highest."""
    if len(task.classes) != 2:
        raise InputError(
            f"{option('per')} joins rows only where there are two classes. "
            f"Use {option('cluster')}, or name one with {option('positive')}."
        )
    truth = _reduced(np.maximum, task.truth[None], patients)[0]
    called = np.where(np.isnan(task.predicted), 1 - truth[patients], task.predicted)
    class_scores = highest = None
    if (given := task.positive_scores) is not None:
        # A missing row cannot help: it leaves a negative patient's probability missing.
        highest = np.where(
            truth == 1, _reduced(np.fmax, given, patients), _reduced(np.maximum, given, patients)
        )
        class_scores = None if task.class_scores is None else np.stack([1 - highest, highest], axis=2)
    called = _reduced(np.maximum, called, patients)
    return replace(
        task,
        cases=_names(patients),
        truth=truth,
        predicted=called,
        class_scores=class_scores,
        positive_scores=highest,
    )


def _reduced(function: np.ufunc, values: Floats, patients: Ints) -> Floats:
    sizes = np.bincount(patients)
    reduced: Floats = function.reduceat(
        values[:, np.argsort(patients, kind="stable")], np.cumsum(sizes) - sizes, axis=1
    )
    return reduced


def _names(patients: Ints) -> tuple[str, ...]:
    return tuple(map(str, range(patients.max() + 1)))
