"""Metrics of predicted risks, against times that may be censored."""

from evenhand.core.arrays import Floats
from evenhand.metrics.pooled import PooledMetric, Sample
from evenhand.stats.concordance import weighted_c_index


@PooledMetric.define("higher", (0, 1), takes="survival", label="C-index", nicknames=("concordance",))
def c_index(sample: Sample, weights: Floats) -> Floats:
    """The chance that of two patients, the one with the higher predicted risk has the event first.

    Harrell's C. On arrays, the reference holds the times, and `event` is 0 where one is censored.

    >>> evenhand.metrics.c_index([2, 5, 9], [0.5, 0.7, 0.1], event=[1, 0, 1])
    0.5
    """
    assert sample.event is not None
    return weighted_c_index(sample.truth, sample.event, sample.predicted, weights)
