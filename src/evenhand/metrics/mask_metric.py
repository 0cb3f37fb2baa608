"""A metric of two masks, with its values where one of them is empty."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from math import inf, nan
from typing import Any, NamedTuple, Self, cast

from numpy.typing import ArrayLike

from evenhand.core.arrays import Array
from evenhand.geometry.conventions import Convention, ConventionName
from evenhand.metrics.lesion_pair import LesionPair
from evenhand.metrics.mask_pair import MaskPair
from evenhand.metrics.per_case import CaseMetric, Pair, same_shape


class WhenEmpty(NamedTuple):
    """A metric's value when the prediction, the reference or both are empty. NaN is no value."""

    prediction: float
    reference: float
    both: float


OVERLAP = WhenEmpty(0, 0, nan)
DISTANCE = WhenEmpty(inf, inf, nan)
SHARE_OF_REFERENCE = WhenEmpty(0, nan, nan)


@dataclass(frozen=True, kw_only=True, repr=False)
class MaskMetric(CaseMetric):
    pair: type[Pair] = MaskPair
    empty: WhenEmpty
    in_tools: Mapping[ConventionName, WhenEmpty] = field(default_factory=dict, compare=False)  # if different
    handles_empty: bool = (
        False  # `value` is called for empty masks too, and `empty` only says where it applies
    )
    of_lesions: bool = False  # it applies only to regions that hold lesions
    of_instances: bool = False  # given an image of several labels, it takes each for an object
    of_labels: bool = False  # it tells the labels within a region apart
    measure: str = ""  # what it needs of the surfaces of the region, or of each lesion
    # Not a score of each case: the findings of all cases are pooled into a curve, shown with these metrics.
    curve_with: tuple[str, ...] = ()

    # For a mean over lesions: the same metric with another value for each missed or false one.
    charging: Callable[[float], "MaskMetric"] | None = field(default=None, compare=False)

    def with_penalty(self, penalty: float) -> Self:
        return replace(cast(Self, self.charging(penalty)) if self.charging else self, penalty=penalty)

    def when_empty(self, convention: Convention) -> WhenEmpty:
        return self.in_tools.get(convention.name, self.empty)

    def of(self, pair: LesionPair) -> float:
        """The convention's own value, also where a mask is empty."""
        in_reference, in_prediction = pair.filled
        if self.handles_empty or (in_reference and (in_prediction or self.of_lesions)):
            return float(self.value(pair))
        empty = self.when_empty(pair.convention)
        return float(empty.prediction if in_reference else empty.reference if in_prediction else empty.both)

    def of_arrays(self, reference: ArrayLike, prediction: ArrayLike, **options: Any) -> float:
        arrays = same_shape(reference, prediction)
        if (self.of_instances or self.of_labels) and any(map(_has_instances, arrays)):
            options["holding"] = "instances"
        pair = MaskPair.of_arrays(*arrays, **options)
        value = mask_scores(pair, [self])[self.name]
        # A tool's infinite distance between two empty masks would pass for a failure.
        return value if math.isfinite(value) or any(pair.voxels) else nan


def _has_instances(array: Array) -> bool:
    labels = array[array != 0]
    return bool((labels != labels[:1]).any()) and (array.dtype.kind != "f" or bool((labels % 1 == 0).all()))


def mask_scores(pair: LesionPair, metrics: Iterable[MaskMetric]) -> dict[str, float]:
    metrics = list(metrics)
    pair.region_measures, pair.lesion_measures = (
        {metric.measure for metric in metrics if metric.measure and metric.of_lesions == of_lesions}
        for of_lesions in (False, True)
    )
    return {metric.name: metric.of(pair) for metric in metrics}
