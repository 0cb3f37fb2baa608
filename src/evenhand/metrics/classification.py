"""Metrics of predicted classes. With more than two, a metric of one class is averaged over those that occur.

On arrays, classes are numbered from 0. The prediction holds labels, the scores of class 1, or a column of scores
for each class; NaN is a missing answer.
"""

from collections.abc import Callable
from functools import partial
from math import inf

import numpy as np

from evenhand.core.arrays import Floats, ratio
from evenhand.metrics.pooled import GroupSplit, PooledMetric, Sample, weighted_mean
from evenhand.stats.concordance import weighted_auc

CALIBRATION_BINS = 10
_of_scores = partial(PooledMetric.define, takes="classification")
_of_labels = partial(PooledMetric.define, takes="classification", test="swap")


def _right(sample: Sample, index: int) -> Floats:
    return np.asarray(sample.called(index) == (sample.truth == index), float)


def _right_if_called(sample: Sample, index: int) -> Floats:
    return np.where(sample.called(index), _right(sample, index), np.nan)


def _right_unless_true_negative(sample: Sample, index: int) -> Floats:
    return np.where(sample.called(index) | (sample.truth == index), _right(sample, index), np.nan)


def _excess(sample: Sample, index: int) -> Floats:
    return np.asarray(sample.scores_of(index, low=0, high=1) - (sample.truth == index))


# The first metric that fits a task is its default.
@_of_scores(
    "higher", (0, 1), label="AUC", aliases=("auroc", "roc_auc"), needs="scores", test="delong", two_sided=True,
    by_group=GroupSplit("auc", Sample.scores_of, both_classes=True, usual=4),
)  # fmt: skip
def auc(sample: Sample, weights: Floats) -> Floats:
    """The chance that a positive case is scored above a negative one.

    >>> evenhand.metrics.auc([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
    0.75
    """
    return over_classes(
        [weighted_auc(sample.truth == c, sample.scores_of(c), weights) for c in sample.judged_classes]
    )


@_of_labels("higher", (0, 1), two_sided=True)
def balanced_accuracy(sample: Sample, weights: Floats) -> Floats:
    """The share of each class that was recognised, averaged over the classes.

    >>> evenhand.metrics.balanced_accuracy([0, 0, 0, 1], [0, 0, 0, 0])
    0.5
    """
    actual = sample.truth[:, None] == np.arange(sample.classes)
    recalls = ratio(weights @ (actual & (sample.predicted == sample.truth)[:, None]), weights @ actual)
    return recalls.mean(axis=1) if sample.classes == 2 else over_classes(list(recalls.T))


def _correct(sample: Sample) -> Floats:
    return np.asarray(sample.predicted == sample.truth, float)


@_of_labels(
    "higher", (0, 1), aliases=("acc",), per_case=("correct", _correct),
    by_group=GroupSplit("proportion", lambda sample, _: _correct(sample), each_class=False),
)  # fmt: skip
def accuracy(sample: Sample, weights: Floats) -> Floats:
    """The share of cases that were given the right class.

    >>> evenhand.metrics.accuracy([0, 0, 0, 1], [0, 0, 0, 0])
    0.75
    """
    return weighted_mean(_correct(sample), weights)


@_of_labels(
    "higher", (0, 1), aliases=("recall", "tpr", "true_positive_rate"),
    by_group=GroupSplit("proportion", _right, only_truth=True, usual=1, counts="positive case"),
)  # fmt: skip
def sensitivity(sample: Sample, weights: Floats) -> Floats:
    """The share of positive cases found.

    >>> evenhand.metrics.sensitivity([0, 1, 1], [0.2, 0.3, 0.9], threshold=0.25)
    1.0
    """
    return from_counts(sample, weights, lambda tp, fp, fn, tn: ratio(tp, tp + fn))


@_of_labels(
    "higher", (0, 1), aliases=("tnr", "true_negative_rate"),
    by_group=GroupSplit("proportion", _right, only_truth=False, usual=2, counts="negative case"),
)  # fmt: skip
def specificity(sample: Sample, weights: Floats) -> Floats:
    """The share of negative cases cleared.

    >>> evenhand.metrics.specificity([0, 0, 1], [0, 1, 1])
    0.5
    """
    return from_counts(sample, weights, lambda tp, fp, fn, tn: ratio(tn, tn + fp))


@_of_labels(
    "higher", (0, 1), name="precision", aliases=("ppv", "positive_predictive_value"),
    by_group=GroupSplit("proportion", _right_if_called, both_classes=True, counts="flagged case"),
)  # fmt: skip
def _precision(sample: Sample, weights: Floats) -> Floats:
    """The share of the cases called positive that are.

    >>> evenhand.metrics.precision([0, 0, 1], [0, 1, 1])
    0.5
    """
    # Calling nothing positive scores 0, or it would be a way to escape the metric.
    return from_counts(
        sample, weights, lambda tp, fp, fn, tn: np.where((tp + fp == 0) & (fn > 0), 0.0, ratio(tp, tp + fp))
    )


@_of_labels(
    "higher", (0, 1), label="F1", aliases=("f1_score",), two_sided=True,
    by_group=GroupSplit("f1", _right_unless_true_negative, both_classes=True, usual=3),
)  # fmt: skip
def f1(sample: Sample, weights: Floats) -> Floats:
    """The harmonic mean of sensitivity and precision.

    >>> evenhand.metrics.f1([0, 1, 1], [1, 1, 0])
    0.5
    """
    return from_counts(sample, weights, lambda tp, fp, fn, tn: ratio(2 * tp, 2 * tp + fp + fn))


@_of_labels("higher", (-1, 1), aliases=("cohen_kappa",), two_sided=True)
def kappa(sample: Sample, weights: Floats) -> Floats:
    """The agreement with the truth beyond what chance would give.

    Cohen's kappa (Cohen 1960).

    >>> evenhand.metrics.kappa([0, 0, 1, 1], [0, 1, 1, 1])
    0.5
    """
    return _kappa(sample, weights, 1 - np.eye(sample.classes))


@_of_labels("higher", (-1, 1), aliases=("qwk",), ordinal=True)
def quadratic_kappa(sample: Sample, weights: Floats) -> Floats:
    """The agreement in grades beyond chance, where an error weighs as the square of its size.

    >>> evenhand.metrics.quadratic_kappa([0, 1, 2], [1, 0, 2])
    0.5
    """
    grades = np.arange(sample.classes)
    return _kappa(sample, weights, (grades[:, None] - grades) ** 2.0)


@_of_labels("higher", (-1, 1), usual=False)
def linear_kappa(sample: Sample, weights: Floats) -> Floats:
    """The agreement in grades beyond chance, where an error weighs as its size.

    >>> evenhand.metrics.linear_kappa([0, 1, 2, 2], [0, 2, 1, 2])
    0.4285714285714286
    """
    grades = np.arange(sample.classes)
    return _kappa(sample, weights, np.abs(grades[:, None] - grades).astype(float))


def _squared_errors(sample: Sample) -> Floats:
    return np.asarray(np.sum([_excess(sample, index) ** 2 for index in sample.judged_classes], axis=0))


@_of_scores(
    "lower", (0, inf), label="Brier score", needs="probabilities", per_case=("brier", _squared_errors),
    by_group=GroupSplit("score", lambda sample, index: _excess(sample, index) ** 2, changes={"high": 1}),
)  # fmt: skip
def brier(sample: Sample, weights: Floats) -> Floats:
    """The mean squared error of the probabilities.

    With more than two classes it is summed over them.

    >>> evenhand.metrics.brier([0, 1], [0.5, 1.0])
    0.125
    """
    return weighted_mean(_squared_errors(sample), weights)


_CALIBRATION = GroupSplit(
    "calibration",
    _excess,
    usual=5,
    changes={
        "name": "calibration",
        "label": "calibration",
        "low": -1,
        "doc": "The predicted risk minus the observed rate, so 0 is best.",
    },
    note="The ECE grows as a group shrinks, so groups are compared by calibration: "
    "the mean probability minus the share of positive cases.",
    value_label="predicted minus observed risk",
)


@_of_scores(
    "lower", (0, 1), label="ECE", needs="probabilities", nicknames=("calibration",), by_group=_CALIBRATION
)
def ece(sample: Sample, weights: Floats) -> Floats:
    """The expected calibration error: how far the probabilities lie from the observed rates, in ten bins.

    >>> evenhand.metrics.ece([0, 1], [0.75, 0.75])
    0.25
    """
    errors = (binned_errors(sample, weights, index, CALIBRATION_BINS)[0] for index in sample.judged_classes)
    return over_classes([ratio(error.sum(axis=1), weights.sum(axis=1)) for error in errors])


def binned_errors(sample: Sample, weights: Floats, index: int, bins: int) -> tuple[Floats, Floats]:
    """Row x bin: by how many cases a class's probabilities miss its count, and the cases in the bin."""
    probability = sample.scores_of(index, low=0, high=1)
    # Missing answers get a bin of their own, where they cannot cancel another error.
    absent = np.isinf(sample.scores_of(index))
    in_bin = np.where(absent, bins, np.searchsorted(np.arange(1, bins) / bins, probability))[
        :, None
    ] == np.arange(bins + 1)
    error = np.where(absent, 1, probability - (sample.truth == index))
    return np.abs(weights @ (in_bin * error[:, None])), weights @ in_bin


def over_classes(values: list[Floats], present: list[Floats] | None = None) -> Floats:
    stack = np.array(values)
    if present is not None and len(values) > 1:
        stack[np.array(present) <= 0] = np.nan
    return ratio(np.nansum(stack, axis=0), (~np.isnan(stack)).sum(axis=0))


def from_counts(
    sample: Sample, weights: Floats, formula: Callable[[Floats, Floats, Floats, Floats], Floats]
) -> Floats:
    values, present = [], []
    for index in sample.judged_classes:
        actual, called = sample.truth == index, sample.called(index)
        cells = np.stack([actual & called, ~actual & called, actual & ~called, ~actual & ~called], axis=1)
        tp, fp, fn, tn = (weights @ cells.astype(weights.dtype)).T
        values.append(formula(tp, fp, fn, tn))
        present.append(tp + fn)
    return over_classes(values, present)


def _kappa(sample: Sample, weights: Floats, cost: Floats) -> Floats:
    truth = sample.truth.astype(int)
    # The answer that adds most to the observed disagreement and least to the expected one.
    shares = np.bincount(truth, minlength=sample.classes) / max(len(truth), 1)
    worst = (cost - 1e-6 * (shares @ cost)).argmax(axis=1)
    predicted = np.where(np.isnan(sample.predicted), worst[truth], sample.predicted).astype(int)
    actual, called = (
        weights @ (labels[:, None] == np.arange(sample.classes)) for labels in (truth, predicted)
    )
    expected = ratio(((actual @ cost) * called).sum(axis=1), weights.sum(axis=1))
    return 1 - ratio(weights @ cost[truth, predicted], expected)
