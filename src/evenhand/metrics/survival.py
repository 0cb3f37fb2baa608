"""Metrics of predicted risks, against times that may be censored."""

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.metrics.pooled import PooledMetric, Sample
from evenhand.stats.concordance import moments, weighted_c_index


@PooledMetric.define("higher", (0, 1), takes="survival", label="C-index", nicknames=("concordance",))
def c_index(sample: Sample, weights: Floats) -> Floats:
    """The chance that of two patients, the one with the higher predicted risk has the event first.

    Harrell's C. On arrays, the reference holds the times, and `event` is 0 where one is censored.

    >>> evenhand.metrics.c_index([2, 5, 9], [0.5, 0.7, 0.1], event=[1, 0, 1])
    0.5
    """
    assert sample.event is not None
    return weighted_c_index(sample.truth, sample.event, sample.predicted, weights)


@PooledMetric.define(
    "higher",
    (0, 1),
    takes="survival",
    label="lenient C-index",
    usual=False,
    missing_as="tied with every case",
)
def lenient_c_index(sample: Sample, weights: Floats) -> Floats:
    """The C-index, in which a pair with a missing risk counts as a tie and not as wrong.

    >>> evenhand.metrics.lenient_c_index([2, 5, 9], [0.5, float("nan"), 0.1], event=[1, 0, 1])
    0.75
    """
    assert sample.event is not None
    # Perfect risks with the same gaps lose just the pairs that have a gap.
    perfect = np.where(np.isnan(sample.predicted), np.nan, -moments(sample.truth, sample.event))
    lost = 1 - weighted_c_index(sample.truth, sample.event, perfect, weights)
    return c_index.value(sample, weights) + lost / 2
