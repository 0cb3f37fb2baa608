"""For verbs that take scores or predictions alike: tell which they were given, and read the predictions."""

import math
from collections.abc import Mapping, Sequence
from typing import cast

from evenhand.core.errors import InputError
from evenhand.core.predictions import Predictions
from evenhand.files.tabular import TableLike, peek
from evenhand.inputs.prediction_tables import PREDICTION_NAMES, prediction_roles
from evenhand.inputs.predictions import holds_predictions, read_predictions
from evenhand.inputs.scores import ReadOptions, ScoresLike
from evenhand.metrics.classification import find_set_metric


def given_predictions(
    sources: ScoresLike,
    cases: TableLike | Sequence[TableLike] | None,
    truth: TableLike | None,
    threshold: float,
    positive: str | None,
    reading: ReadOptions,
) -> Predictions | None:
    """None where `sources` are scores. The truth is in `truth`, else beside the predictions, else in `cases`."""
    columns = reading.get("columns") or {}
    named = {"truth", "prediction", "probability"} & set(columns)
    if truth is None and not named and not holds_predictions(sources):
        return None
    if not isinstance(threshold, int | float) or not math.isfinite(threshold):
        raise InputError(f"--threshold is {threshold!r}. Give a number, such as 0.5.")
    if truth is None and cases is not None and not _holds_truth(sources, columns):
        truth = cast(TableLike, cases[0] if isinstance(cases, list | tuple) and cases else cases)
    return read_predictions(sources, truth, threshold, positive, columns)


def _holds_truth(predictions: ScoresLike, columns: Mapping[str, str]) -> bool:
    first = predictions[0] if isinstance(predictions, list | tuple) and predictions else predictions
    grid = peek(first, {*PREDICTION_NAMES, *columns.values()})
    if grid is None:
        return False
    if "truth" in columns:
        return grid.find([columns["truth"]]) is not None
    return bool({"truth", "event"} & prediction_roles(grid, columns).keys())


def set_metric_names(reading: ReadOptions) -> list[str]:
    if unknown := reading.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    for option, flag in (("penalties", "--penalty"), ("regions", "--region")):
        if reading.get(option):
            raise InputError(f"These are predictions, not scores, so {flag} does not apply. Leave it out.")
    declared, only = reading.get("metrics") or {}, reading.get("only") or []
    for name, direction in declared.items():
        if (metric := find_set_metric(name)) and metric.direction != str(direction).strip().lower():
            raise InputError(f"A {metric.direction} {metric.name} is better. Write --metric {name}.")
    return [only] if isinstance(only, str) else list(only or declared)
