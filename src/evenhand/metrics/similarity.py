"""How close a synthesised image is to the real one, within a mask and a fixed data range if there are any."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, nan
from numbers import Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evenhand.core.arrays import Array, Bools
from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.metrics.per_case import CaseMetric, as_evaluation_mask, check_finite
from evenhand.metrics.user_function import MetricFailure

WINDOW = 7  # that of the kernel, which is slow to import
_SLAB_VOXELS = 2**19
_RANGE, _MASKED = "The data range was {data_range}.", "{masked}"


@dataclass(frozen=True, eq=False)
class ImagePair:
    holds: ClassVar[str] = "images"
    reference: Array  # the last axis holds the channels
    prediction: Array
    spacing: tuple[float, ...] | None = None
    mask: Bools | None = None  # the voxels that count, without an axis of channels
    data_range: tuple[float, float] | None = None

    @classmethod
    def of_arrays(
        cls,
        reference: Array,
        prediction: Array,
        *,
        channel_axis: int | None = None,
        mask: ArrayLike | None = None,
        data_range: Sequence[float] | None = None,
    ) -> "ImagePair":
        check_finite(reference, prediction)
        images = [
            image[..., None] if channel_axis is None else np.moveaxis(image, channel_axis, -1)
            for image in (reference, prediction)
        ]
        shape = [side for side in images[0].shape[:-1] if side > 1] or [1]
        inside = as_evaluation_mask(mask, images[0].shape[:-1])
        return cls(
            images[0].reshape(*shape, -1),
            images[1].reshape(*shape, -1),
            mask=None if inside is None else inside.reshape(shape),
            data_range=checked_range(data_range),
        )

    def as_arrays(self) -> tuple[Array, Array, dict[str, Any]]:
        channels = 0 if self.reference.shape[-1] == 1 else slice(None)
        reference, prediction = (
            image[..., channels].astype(float) for image in (self.reference, self.prediction)
        )
        return reference, prediction, {"spacing": self.spacing}

    @cached_property
    def bounds(self) -> tuple[float, float]:
        return self.data_range or (float(self.reference.min()), float(self.reference.max()))

    @property
    def span(self) -> float:
        return self.bounds[1] - self.bounds[0]

    @cached_property
    def errors(self) -> "_Errors":
        totals, count = np.zeros(3), 0
        for reference, prediction, mask in self.slabs():
            first, second = (
                (image if mask is None else image[mask]).astype(float).ravel()
                for image in (reference, prediction)
            )
            gaps = first - second
            clipped = self.clipped(first) - self.clipped(second) if self.data_range else gaps
            totals, count = (
                np.add(totals, [np.abs(gaps).sum(), gaps @ gaps, clipped @ clipped]),
                count + len(gaps),
            )
        return _Errors(*(totals / (count or nan)).tolist())

    def clipped(self, image: Array) -> Array:
        return np.clip(image, *self.data_range) if self.data_range else image

    def slabs(self, border: int = 0) -> Iterator[tuple[Array, Array, Bools | None]]:
        """Boxes around the mask that overlap by twice the border. They keep the memory small."""
        step = max(8 * border, _SLAB_VOXELS // self.reference[0].size, 1)
        for at in range(0, len(self.reference) - 2 * border, step):
            box: tuple[slice, ...] = (slice(at, at + step + 2 * border),)
            if self.mask is not None:
                mask, axes = self.mask[box], range(self.mask.ndim)
                used = [
                    np.flatnonzero(mask.any(tuple(other for other in axes if other != axis)))
                    for axis in axes[1:]
                ]
                if not mask.any():
                    continue
                box += tuple(slice(max(side[0] - 2 * border, 0), side[-1] + 2 * border + 1) for side in used)
            yield self.reference[box], self.prediction[box], None if self.mask is None else self.mask[box]


class _Errors(NamedTuple):
    """Means over the mask."""

    absolute: float
    squared: float
    clipped_squared: float


def checked_range(data_range: Any) -> tuple[float, float] | None:
    if data_range is None:
        return None
    ends = list(data_range) if isinstance(data_range, Sequence | np.ndarray) else []
    if (
        len(ends) != 2
        or not all(isinstance(end, Real) for end in ends)
        or not -1e100 < ends[0] < ends[1] < 1e100
    ):
        raise InputError(
            f"{option('data_range')} is {data_range!r}. Give its lowest and then its highest value."
        )
    return float(ends[0]), float(ends[1])


@CaseMetric.define("higher", pair=ImagePair, label="PSNR", unit="dB", methods=(_RANGE, _MASKED))
def psnr(pair: ImagePair) -> float:
    """The peak signal-to-noise ratio.

    It is infinite for identical images, and NaN for a flat reference. A `data_range` of a lowest and a highest
    value takes the place of the reference's, and both images are clipped to it. Only the voxels of a `mask` count.

    >>> evenhand.metrics.psnr([[0, 10]], [[1, 11]])
    20.0
    """
    if not pair.span:
        return nan
    error = pair.errors.clipped_squared
    return 20 * math.log10(pair.span) - 10 * math.log10(error) if error else inf


@CaseMetric.define(
    "higher", (-1, 1), pair=ImagePair, label="SSIM",
    methods=(_RANGE, f"SSIM used scikit-image's uniform window of {WINDOW} voxels.", _MASKED),
)  # fmt: skip
def ssim(pair: ImagePair) -> float:
    """The structural similarity of the two images.

    As scikit-image computes it (Wang et al. 2004). It is NaN for a flat reference. A
    `data_range` clips both images and lifts negative values to 0, and outside a `mask` both take the lowest value.

    >>> image = [[row * column for column in range(8)] for row in range(8)]
    >>> evenhand.metrics.ssim(image, image)
    1.0
    """
    from evenhand.geometry.windows import similarities  # the kernels take half a second to load

    if pair.reference.ndim > 4:
        raise MetricFailure("ssim", "takes at most three axes beside the channels.")
    if min(pair.reference.shape[:-1]) < WINDOW:
        raise MetricFailure("ssim", f"needs at least {WINDOW} voxels along each axis.")
    lowest = pair.bounds[0]
    lift = max(-lowest, 0) if pair.data_range else 0

    total, count = 0.0, 0
    for reference, prediction, mask in pair.slabs(WINDOW // 2) if pair.span else ():
        for channel in range(reference.shape[-1]):
            first, second = (
                pair.clipped(image[..., channel].astype(float)) for image in (reference, prediction)
            )
            for image in (first, second):
                if mask is not None:
                    image[~mask] = lowest
                image += lift
            found = similarities(first, second, pair.span)
            found = found if mask is None else found[mask[(slice(WINDOW // 2, -(WINDOW // 2)),) * mask.ndim]]
            total, count = total + float(found.sum()), count + found.size
    return total / count if count else nan


@CaseMetric.define("lower", (0, inf), pair=ImagePair, label="MSE", methods=(_MASKED,))
def mse(pair: ImagePair) -> float:
    """The mean of the squared differences.

    >>> evenhand.metrics.mse([[0, 10]], [[1, 13]])
    5.0
    """
    return pair.errors.squared


@CaseMetric.define("lower", (0, inf), pair=ImagePair, name="mae", label="MAE", methods=(_MASKED,))
def _mae(pair: ImagePair) -> float:
    """The mean of the absolute differences.

    >>> evenhand.metrics.mae([[0, 10]], [[1, 13]])
    2.0
    """
    return pair.errors.absolute
