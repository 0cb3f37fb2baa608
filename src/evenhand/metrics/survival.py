"""Metrics of predicted risks, against times that may be censored."""

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.metric import MetricParameter
from evenhand.metrics.pooled import PooledMetric, Sample
from evenhand.stats.concordance import moments, weighted_c_index


@PooledMetric.define(
    "higher", (0, 1), takes="survival", label="C-index", nicknames=("concordance",),
    parameters=(MetricParameter("missing", 0, 0, 0.5),),
)  # fmt: skip
def c_index(sample: Sample, weights: Floats, *, missing: float) -> Floats:
    """The chance that of two patients, the one with the higher predicted risk has the event first.

    Harrell's C. On arrays, the reference holds the times, and `event` is 0 where one is censored. A pair
    in which a risk is missing scores `missing`.

    >>> evenhand.metrics.c_index([2, 5, 9], [0.5, 0.7, 0.1], event=[1, 0, 1])
    0.5
    """
    assert sample.event is not None
    value = weighted_c_index(sample.truth, sample.event, sample.predicted, weights)
    if not (missing and (absent := np.isnan(sample.predicted)).any()):
        return value
    # Perfect risks with the same gaps lose just the pairs that have a gap.
    perfect = np.where(absent, np.nan, -moments(sample.truth, sample.event))
    return value + missing * (1 - weighted_c_index(sample.truth, sample.event, perfect, weights))
