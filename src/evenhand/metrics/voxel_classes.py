"""Metrics of classification, with each voxel of a region as a case. All but F-beta grow with the background."""

import math
from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np

from evenhand.core.metric import Metric
from evenhand.metrics import classification, decisions
from evenhand.metrics.mask_metric import MaskMetric, WhenEmpty
from evenhand.metrics.mask_pair import MaskPair
from evenhand.metrics.pooled import PooledMetric, Sample

_CELLS = Sample(np.array([0.0, 0, 1, 1]), np.array([0.0, 1, 0, 1]), 2)


def _from_counts(metric: PooledMetric, *counts: int, **parameters: float) -> float:
    return float(partial(metric.value, **parameters)(_CELLS, np.array([counts], float))[0])


def _of_pair(metric: PooledMetric, pair: MaskPair, **parameters: float) -> float:
    reference, prediction, shared = pair.voxels
    neither = math.prod(pair.shape) - reference - prediction + shared
    return _from_counts(metric, neither, prediction - shared, reference - shared, shared, **parameters)


def _of_voxels(metric: PooledMetric) -> MaskMetric:
    described: dict[str, Any] = {field.name: getattr(metric, field.name) for field in fields(Metric)}
    described["label"] = f"voxel-wise {metric.label}"
    empty = WhenEmpty(
        *(_from_counts(metric, 7, false, missed, 0) for false, missed in ((0, 1), (1, 0), (0, 0)))
    )
    return MaskMetric(**described, value=partial(_of_pair, metric), empty=empty, handles_empty=True)


f_beta = _of_voxels(decisions.f_beta)
specificity = _of_voxels(classification.specificity)
npv = _of_voxels(decisions.npv)
accuracy = _of_voxels(classification.accuracy)
balanced_accuracy = _of_voxels(classification.balanced_accuracy)
youden = _of_voxels(decisions.youden)
mcc = _of_voxels(decisions.mcc)
kappa = _of_voxels(classification.kappa)
positive_likelihood_ratio = _of_voxels(decisions.positive_likelihood_ratio)
net_benefit = _of_voxels(decisions.net_benefit)
normalised_expected_cost = _of_voxels(decisions.normalised_expected_cost)
