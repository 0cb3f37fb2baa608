"""Errors of predicted numbers."""

from math import inf

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.metrics.pooled import GroupSplit, PooledMetric, Sample, weighted_mean


def _absolute_errors(sample: Sample) -> Floats:
    return np.abs(sample.predicted - sample.truth)


def _squared_errors(sample: Sample) -> Floats:
    return (sample.predicted - sample.truth) ** 2


@PooledMetric.define(
    "lower",
    (0, inf),
    takes="regression",
    label="MAE",
    per_case=("absolute_error", _absolute_errors),
    by_group=GroupSplit("score", lambda sample, _: _absolute_errors(sample), each_class=False, usual=1),
    two_sided=True,
)
def mae(sample: Sample, weights: Floats) -> Floats:
    """The mean absolute error.

    >>> evenhand.metrics.mae([50, 60], [53, 59])
    2.0
    """
    return weighted_mean(_absolute_errors(sample), weights)


@PooledMetric.define(
    "lower", (0, inf), takes="regression", label="RMSE", per_case=("squared_error", _squared_errors), two_sided=True,
    nicknames=("mse",),
)  # fmt: skip
def rmse(sample: Sample, weights: Floats) -> Floats:
    """The root of the mean squared error.

    >>> evenhand.metrics.rmse([50, 60], [57, 59])
    5.0
    """
    return np.sqrt(weighted_mean(_squared_errors(sample), weights))
