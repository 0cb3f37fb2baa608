"""Areas and operating points of the ROC and precision-recall curves. They are computed when named.

A curve has a point for each distinct score, as a threshold. An operating point is the best that some threshold
reaches on these very cases, with no interpolation.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from evenhand.core.arrays import Floats, ratio
from evenhand.core.metric import MetricParameter
from evenhand.metrics.classification import over_classes
from evenhand.metrics.pooled import PooledMetric, Sample

# The jackknife's variance does not hold for a maximum, or at the steps of a curve.
_of_curve = partial(
    PooledMetric.define,
    "higher",
    (0, 1),
    takes="classification",
    needs="scores",
    test="bootstrap",
    usual=False,
)
_ROUNDING = 1e-12  # so that 19 of 20 reaches 0.95


class _Curve(NamedTuple):
    """Row x threshold, from the one that calls nothing positive, whose precision counts as 1."""

    sensitivity: Floats
    false_rate: Floats
    precision: Floats


def _from_curves(sample: Sample, weights: Floats, summary: Callable[[_Curve], Floats]) -> Floats:
    values = []
    for index in sample.judged_classes:
        scores = sample.scores_of(index)
        order = np.argsort(-scores, kind="stable")
        last_of_tie = np.append(scores[order][1:] != scores[order][:-1], True)
        ordered, positive = weights[:, order], sample.truth[order] == index
        found, false = (
            np.pad(np.cumsum(ordered * side, axis=1)[:, last_of_tie], ((0, 0), (1, 0)))
            for side in (positive, ~positive)
        )
        with np.errstate(invalid="ignore"):
            precision = np.where(found + false > 0, found / (found + false), 1)
            value = summary(_Curve(found / found[:, -1:], false / false[:, -1:], precision))
        values.append(np.where((found[:, -1] > 0) & (false[:, -1] > 0), value, np.nan))
    return over_classes(values)


def _best(values: Floats, held: Floats, least: float) -> Floats:
    return np.asarray(np.where(held >= least - _ROUNDING, values, 0).max(axis=1))


@_of_curve(label="average precision", aliases=("ap",))
def average_precision(sample: Sample, weights: Floats) -> Floats:
    """The precision at each positive case's score, averaged over those cases.

    >>> evenhand.metrics.average_precision([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.8])
    0.8333333333333333
    """
    return _from_curves(
        sample, weights, lambda curve: (np.diff(curve.sensitivity) * curve.precision[:, 1:]).sum(axis=1)
    )


@_of_curve(label="AUPRC")
def auprc(sample: Sample, weights: Floats) -> Floats:
    """The area under the precision-recall curve, by trapezoids.

    Metrics Reloaded's code calls this AP. Tied scores raise it, so `average_precision` is the safer one to rank by.

    >>> evenhand.metrics.auprc([0, 1], [0.5, 0.5])
    0.75
    """
    return _from_curves(
        sample, weights, lambda curve: np.asarray(np.trapezoid(curve.precision, curve.sensitivity))
    )


@_of_curve(
    label="partial AUC", aliases=("pauc",), parameters=(MetricParameter("specificity", 0.9, 0, 0.9999),)
)
def partial_auc(sample: Sample, weights: Floats, *, specificity: float) -> Floats:
    """The area under the ROC curve from this specificity up, scaled so that chance is 0.5 and perfect is 1.

    McClish's standardisation, as scikit-learn's `max_fpr` applies it.

    >>> evenhand.metrics.partial_auc([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8], specificity=0.5)
    0.6666666666666666
    """
    width = 1 - specificity

    def area(curve: _Curve) -> Floats:
        inside = np.diff(np.minimum(curve.false_rate, width))
        rise = np.diff(curve.sensitivity) * np.nan_to_num(ratio(inside, np.diff(curve.false_rate)))
        under = (inside * (curve.sensitivity[:, :-1] + rise / 2)).sum(axis=1)
        return np.asarray((1 + (under - width**2 / 2) / (width - width**2 / 2)) / 2)

    return _from_curves(sample, weights, area)


@_of_curve(label="best sensitivity", parameters=(MetricParameter("specificity", 0.8, 0, 1),))
def sensitivity_at_specificity(sample: Sample, weights: Floats, *, specificity: float) -> Floats:
    """The highest sensitivity of a threshold with at least this specificity.

    >>> evenhand.metrics.sensitivity_at_specificity([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8], specificity=0.95)
    0.5
    """
    return _from_curves(
        sample, weights, lambda curve: _best(curve.sensitivity, 1 - curve.false_rate, specificity)
    )


@_of_curve(label="best specificity", parameters=(MetricParameter("sensitivity", 0.8, 0, 1),))
def specificity_at_sensitivity(sample: Sample, weights: Floats, *, sensitivity: float) -> Floats:
    """The highest specificity of a threshold with at least this sensitivity.

    >>> evenhand.metrics.specificity_at_sensitivity([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8], sensitivity=0.95)
    0.5
    """
    return _from_curves(
        sample, weights, lambda curve: _best(1 - curve.false_rate, curve.sensitivity, sensitivity)
    )


@_of_curve(
    label="best sensitivity",
    aliases=("sensitivity_at_ppv",),
    parameters=(MetricParameter("precision", 0.8, 0, 1),),
)
def sensitivity_at_precision(sample: Sample, weights: Floats, *, precision: float) -> Floats:
    """The highest sensitivity of a threshold with at least this precision.

    >>> evenhand.metrics.sensitivity_at_precision([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8], precision=0.6)
    1.0
    """
    return _from_curves(sample, weights, lambda curve: _best(curve.sensitivity, curve.precision, precision))


@_of_curve(
    label="best precision",
    aliases=("ppv_at_sensitivity",),
    parameters=(MetricParameter("sensitivity", 0.8, 1e-6, 1),),
)
def precision_at_sensitivity(sample: Sample, weights: Floats, *, sensitivity: float) -> Floats:
    """The highest precision of a threshold with at least this sensitivity.

    >>> evenhand.metrics.precision_at_sensitivity([0, 0, 1, 1], [0.7, 0.6, 0.4, 0.8])
    0.5
    """
    return _from_curves(sample, weights, lambda curve: _best(curve.precision, curve.sensitivity, sensitivity))
