"""Metrics of a whole test set, for many weightings of its cases at once.

A row of weights is a bootstrap resample, or the test set with some of its cases left out.
With more than two classes, a metric of one class against the rest is averaged over the classes that occur.
A missing prediction counts as the worst that could have been given. An undefined value is NaN.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Bools, Floats, ratio
from evenhand.core.errors import InputError, suggest
from evenhand.core.predictions import Kind, PredictionTask
from evenhand.core.words import name_key
from evenhand.metrics.registry import Direction
from evenhand.stats.concordance import weighted_auc, weighted_c_index

CALIBRATION_BINS = 10


@dataclass(frozen=True, eq=False)
class Sample:
    """One team's predictions beside the truth."""

    truth: Floats
    predicted: Floats
    classes: int = 0
    certainty: Floats | None = None  # case x class
    event: Bools | None = None

    @classmethod
    def of(cls, task: PredictionTask, team: int) -> "Sample":
        predicted = task.predicted[team]
        if task.kind == "regression" and np.isnan(predicted).any():
            worst = np.nanmax(np.abs(task.predicted - task.truth))
            predicted = np.where(np.isnan(predicted), task.truth + worst, predicted)
        certainty = None if task.certainty is None else task.certainty[team]
        return cls(task.truth, predicted, len(task.classes), certainty, task.event)

    @property
    def judged_classes(self) -> range:
        return range(1, 2) if self.classes == 2 else range(self.classes)

    def called(self, index: int) -> Bools:
        """Which cases the team put in a class; a missing answer is wrong about every class."""
        called: Bools = np.where(np.isnan(self.predicted), self.truth != index, self.predicted == index)
        return called

    def certainty_of(self, index: int, *, low: float = -np.inf, high: float = np.inf) -> Floats:
        """The team's certainty of a class; where missing, `low` for cases of the class and `high` for others."""
        assert self.certainty is not None
        given = self.certainty[:, index]
        return np.where(np.isnan(given), np.where(self.truth == index, low, high), given)


@dataclass(frozen=True)
class SetMetric:
    name: str
    kind: Kind
    direction: Direction
    compute: Callable[[Sample, Floats], Floats]  # weights: rows x cases -> a value for each row
    needs_certainty: bool = False
    needs_probability: bool = False

    def fits(self, task: PredictionTask) -> bool:
        if task.kind != self.kind or task.certainty is None:
            return task.kind == self.kind and not self.needs_certainty
        return not (self.needs_probability and ((task.certainty < 0) | (task.certainty > 1)).any())

    def values(self, task: PredictionTask, weights: Floats | None = None) -> Floats:
        """Rows x teams. Without weights there is one row, of the test set as it is."""
        weights = np.ones((1, len(task.cases))) if weights is None else weights
        return np.stack(
            [self.compute(Sample.of(task, team), weights) for team in range(len(task.teams))], axis=1
        )


def find_set_metric(name: str) -> SetMetric | None:
    key = name_key(name)
    return next((m for m in SET_METRICS.values() if name_key(m.name) == _ALIASES.get(key, key)), None)


def set_metric(name: str, task: PredictionTask) -> SetMetric:
    """Look up a metric that the user named, and check that these predictions allow it."""
    fitting = [metric.name for metric in SET_METRICS.values() if metric.fits(task)]
    metric = find_set_metric(name)
    if metric is None or metric.kind != task.kind:
        raise InputError(f'"{name}" is not a metric for {task.kind}. {suggest(name, fitting)}')
    if not metric.fits(task):
        raise InputError(
            f'{metric.name} needs a "probability" column, from 0 to 1. Add one, or use another metric.'
        )
    return metric


def default_set_metric(task: PredictionTask) -> SetMetric:
    return next(metric for metric in SET_METRICS.values() if metric.fits(task))


def _over_classes(values: list[Floats], present: list[Floats] | None = None) -> Floats:
    stack = np.array(values)
    if present is not None and len(values) > 1:
        stack[np.array(present) <= 0] = np.nan
    return ratio(np.nansum(stack, axis=0), (~np.isnan(stack)).sum(axis=0))


def _from_counts(
    formula: Callable[[Floats, Floats, Floats, Floats], Floats],
) -> Callable[[Sample, Floats], Floats]:
    def compute(sample: Sample, weights: Floats) -> Floats:
        values, present = [], []
        for index in sample.judged_classes:
            real, called = sample.truth == index, sample.called(index)
            cells = np.stack([real & called, ~real & called, real & ~called, ~real & ~called], axis=1)
            tp, fp, fn, tn = (weights @ cells.astype(weights.dtype)).T
            values.append(formula(tp, fp, fn, tn))
            present.append(tp + fn)
        return _over_classes(values, present)

    return compute


def _precision(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
    # Calling nothing positive scores 0, or it would be a way to escape the metric.
    return np.where((tp + fp == 0) & (fn > 0), 0.0, ratio(tp, tp + fp))


def _f1(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
    return ratio(2 * tp, 2 * tp + fp + fn)


def _mean(values: Floats, weights: Floats) -> Floats:
    return ratio(weights @ values, weights.sum(axis=1))


def _accuracy(sample: Sample, weights: Floats) -> Floats:
    return _mean((sample.predicted == sample.truth).astype(float), weights)


def _balanced_accuracy(sample: Sample, weights: Floats) -> Floats:
    real = sample.truth[:, None] == np.arange(sample.classes)
    recalls = ratio(weights @ (real & (sample.predicted == sample.truth)[:, None]), weights @ real)
    return recalls.mean(axis=1) if sample.classes == 2 else _over_classes(list(recalls.T))


def _kappa(sample: Sample, weights: Floats, *, quadratic: bool = False) -> Floats:
    grades = np.arange(sample.classes)
    cost = (grades[:, None] - grades) ** 2.0 if quadratic else 1 - np.eye(sample.classes)
    truth = sample.truth.astype(int)
    # The answer that adds most to the observed disagreement and least to the expected one.
    shares = np.bincount(truth, minlength=sample.classes) / max(len(truth), 1)
    worst = (cost - 1e-6 * (shares @ cost)).argmax(axis=1)
    predicted = np.where(np.isnan(sample.predicted), worst[truth], sample.predicted).astype(int)
    real, called = (weights @ (labels[:, None] == grades) for labels in (truth, predicted))
    expected = ratio(((real @ cost) * called).sum(axis=1), weights.sum(axis=1))
    return 1 - ratio(weights @ cost[truth, predicted], expected)


def _auc(sample: Sample, weights: Floats) -> Floats:
    return _over_classes(
        [weighted_auc(sample.truth == c, sample.certainty_of(c), weights) for c in sample.judged_classes]
    )


def _brier(sample: Sample, weights: Floats) -> Floats:
    errors = [
        (sample.certainty_of(c, low=0, high=1) - (sample.truth == c)) ** 2 for c in sample.judged_classes
    ]
    return _mean(np.sum(errors, axis=0), weights)


def _calibration_error(sample: Sample, weights: Floats) -> Floats:
    values = []
    for index in sample.judged_classes:
        probability = sample.certainty_of(index, low=0, high=1)
        bins = np.searchsorted(np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS, probability)
        # Missing answers get a bin of their own, where they cannot cancel another error.
        absent = np.isinf(sample.certainty_of(index))
        bins[absent] = CALIBRATION_BINS
        error = np.where(absent, 1, probability - (sample.truth == index))
        excess = (bins[:, None] == np.arange(CALIBRATION_BINS + 1)) * error[:, None]
        values.append(ratio(np.abs(weights @ excess).sum(axis=1), weights.sum(axis=1)))
    return _over_classes(values)


def _c_index(sample: Sample, weights: Floats) -> Floats:
    assert sample.event is not None
    return weighted_c_index(sample.truth, sample.event, sample.predicted, weights)


# For each kind, the first that fits is the default.
SET_METRICS = {
    metric.name: metric
    for metric in (
        SetMetric("auc", "classification", "higher", _auc, needs_certainty=True),
        SetMetric("balanced_accuracy", "classification", "higher", _balanced_accuracy),
        SetMetric("accuracy", "classification", "higher", _accuracy),
        SetMetric("sensitivity", "classification", "higher", _from_counts(lambda tp, fp, fn, tn: ratio(tp, tp + fn))),
        SetMetric("specificity", "classification", "higher", _from_counts(lambda tp, fp, fn, tn: ratio(tn, tn + fp))),
        SetMetric("precision", "classification", "higher", _from_counts(_precision)),
        SetMetric("f1", "classification", "higher", _from_counts(_f1)),
        SetMetric("kappa", "classification", "higher", _kappa),
        SetMetric("quadratic_kappa", "classification", "higher", lambda s, w: _kappa(s, w, quadratic=True)),
        SetMetric("brier", "classification", "lower", _brier, True, True),
        SetMetric("ece", "classification", "lower", _calibration_error, True, True),
        SetMetric("mae", "regression", "lower", lambda s, w: _mean(np.abs(s.predicted - s.truth), w)),
        SetMetric("rmse", "regression", "lower", lambda s, w: np.sqrt(_mean((s.predicted - s.truth) ** 2, w))),
        SetMetric("c_index", "survival", "higher", _c_index),
    )
}  # fmt: skip
_ALIASES = {
    "auroc": "auc", "rocauc": "auc", "recall": "sensitivity", "tpr": "sensitivity", "tnr": "specificity",
    "ppv": "precision", "f1score": "f1", "cohenkappa": "kappa", "qwk": "quadratickappa", "acc": "accuracy",
    "calibration": "ece", "concordance": "cindex",
}  # fmt: skip
