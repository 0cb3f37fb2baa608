"""Metrics that give each case a value, from a pair of its reference and one team's prediction."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from evenhand.core.arrays import Array, Bools
from evenhand.core.errors import InputError
from evenhand.core.metric import Metric


class Pair(Protocol):
    """What several metrics need of a pair is computed once, on demand."""

    holds: ClassVar[str]  # such as "masks": a metric that `takes` this applies to the pair

    @classmethod
    def of_arrays(cls, reference: Array, prediction: Array) -> Self:
        """It may take options by keyword, such as `spacing`."""

    def as_arrays(self) -> tuple[Array, Array, dict[str, Any]]:
        """For a user's function: fresh arrays of both sides, and the keyword arguments that it may ask for."""


@dataclass(frozen=True, kw_only=True, repr=False)
class CaseMetric(Metric):
    pair: type[Pair]
    value: Callable[[Any], float]

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "takes", self.pair.holds)

    def of(self, pair: Any) -> float:
        return float(self.value(pair))

    def of_arrays(self, reference: ArrayLike, prediction: ArrayLike, **options: Any) -> float:
        return self.of(self.pair.of_arrays(*same_shape(reference, prediction), **options))


def case_scores(pair: Pair, metrics: Iterable[Metric]) -> dict[str, float]:
    return {metric.name: metric.of(pair) for metric in metrics if isinstance(metric, CaseMetric)}


def as_array(values: Any, what: str) -> Array:
    """An array or a tensor as a numpy array, without a copy where numpy has its type."""
    if hasattr(values, "detach"):
        values = values.detach()
        values = values.float() if "bfloat" in str(values.dtype) or "float8" in str(values.dtype) else values
    try:
        array = np.asarray(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"The {what} is not an array on the CPU: {error}") from None
    if array.dtype.kind not in "biuf" or not array.size or not array.ndim:
        raise InputError(
            f"The {what} has the shape {array.shape} and the type {array.dtype}. Give an array of numbers."
        )
    return array.astype(float) if array.itemsize > 8 else array


def same_shape(reference: ArrayLike, prediction: ArrayLike) -> tuple[Array, Array]:
    arrays = as_array(reference, "reference"), as_array(prediction, "prediction")
    if arrays[0].shape != arrays[1].shape:
        raise InputError(
            f"The reference has the shape {arrays[0].shape}, but the prediction {arrays[1].shape}."
        )
    return arrays


def as_evaluation_mask(mask: ArrayLike | None, shape: tuple[int, ...]) -> Bools | None:
    if mask is None:
        return None
    inside = as_array(mask, "mask") > 0
    if inside.shape != shape or not inside.any():
        raise InputError(f"The mask must have the shape {shape}, and some voxels above 0.")
    return inside


def check_finite(reference: Array, prediction: Array) -> None:
    for what, array in (("reference", reference), ("prediction", prediction)):
        if not np.isfinite(array).all():
            raise InputError(f"The {what} holds NaN or infinite values.")
