"""How close a synthesised image is to the real one, within a mask and a fixed data range if there are any."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, nan
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from evenhand.core.arrays import Array, Bools
from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.metrics.per_case import CaseMetric, as_evaluation_mask, check_finite
from evenhand.metrics.user_function import MetricFailure

WINDOW = 7
_SLAB_VOXELS = 2**23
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
    def squared_error(self) -> float:
        return self.mean_of(lambda reference, prediction, _: (reference - prediction) ** 2)

    def clipped(self, image: Array) -> Array:
        return np.clip(image, *self.data_range) if self.data_range else image

    def mean_of(self, values: Callable[[Array, Array, Bools | None], Array], border: int = 0) -> float:
        """Over the mask, less a border. It goes by slabs that overlap, which keeps the memory small."""
        inner, step = (
            len(self.reference) - 2 * border,
            max(4 * WINDOW, _SLAB_VOXELS // self.reference[0].size),
        )
        kept = (slice(border, -border or None),) * (self.reference.ndim - 1)
        means, counts = [], []
        for at in range(0, inner, step):
            slab = slice(at, at + step + 2 * border)
            mask = None if self.mask is None else self.mask[slab]
            if mask is None or mask[kept].any():
                found = values(self.reference[slab].astype(float), self.prediction[slab].astype(float), mask)[
                    kept
                ]
                found = found if mask is None else found[mask[kept]]
                means.append(float(found.mean()))
                counts.append(found.size)
        return (
            sum(count / sum(counts) * mean for count, mean in zip(counts, means, strict=True))
            if means
            else nan
        )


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
    error = (
        pair.mean_of(
            lambda reference, prediction, _: (pair.clipped(reference) - pair.clipped(prediction)) ** 2
        )
        if pair.data_range
        else pair.squared_error
    )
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
    from skimage.metrics import structural_similarity

    if min(pair.reference.shape[:-1]) < WINDOW:
        raise MetricFailure("ssim", f"needs at least {WINDOW} voxels along each axis.")
    lowest = pair.bounds[0]
    lift = max(-lowest, 0) if pair.data_range else 0

    def similarities(reference: Array, prediction: Array, mask: Bools | None) -> Array:
        images = (pair.clipped(image) for image in (reference, prediction))
        images = (
            lift + (image if mask is None else np.where(mask[..., None], image, lowest)) for image in images
        )
        options = {"win_size": WINDOW, "data_range": pair.span, "channel_axis": -1}
        return np.asarray(structural_similarity(*images, full=True, **options)[1])

    return pair.mean_of(similarities, WINDOW // 2) if pair.span else nan


@CaseMetric.define("lower", (0, inf), pair=ImagePair, label="MSE", methods=(_MASKED,))
def mse(pair: ImagePair) -> float:
    """The mean of the squared differences.

    >>> evenhand.metrics.mse([[0, 10]], [[1, 13]])
    5.0
    """
    return pair.squared_error


@CaseMetric.define("lower", (0, inf), pair=ImagePair, name="mae", label="MAE", methods=(_MASKED,))
def _mae(pair: ImagePair) -> float:
    """The mean of the absolute differences.

    >>> evenhand.metrics.mae([[0, 10]], [[1, 13]])
    2.0
    """
    return pair.mean_of(lambda reference, prediction, _: np.abs(reference - prediction))
