"""How close a synthesised image is to the real one. The data range is the reference's."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from math import inf, nan
from typing import Any, ClassVar

import numpy as np

from evenhand.core.arrays import Array
from evenhand.metrics.per_case import CaseMetric, check_finite
from evenhand.metrics.user_function import MetricFailure

WINDOW = 7
_SLAB_VOXELS = 2**23
_RANGE = "The data range was each reference's own."


@dataclass(frozen=True, eq=False)
class ImagePair:
    holds: ClassVar[str] = "images"
    reference: Array  # the last axis holds the channels
    prediction: Array
    spacing: tuple[float, ...] | None = None

    @classmethod
    def of_arrays(
        cls, reference: Array, prediction: Array, *, channel_axis: int | None = None
    ) -> "ImagePair":
        check_finite(reference, prediction)
        images = [
            image[..., None] if channel_axis is None else np.moveaxis(image, channel_axis, -1)
            for image in (reference, prediction)
        ]
        shape = [side for side in images[0].shape[:-1] if side > 1] or [1]
        return cls(images[0].reshape(*shape, -1), images[1].reshape(*shape, -1))

    def as_arrays(self) -> tuple[Array, Array, dict[str, Any]]:
        channels = 0 if self.reference.shape[-1] == 1 else slice(None)
        reference, prediction = (
            image[..., channels].astype(float) for image in (self.reference, self.prediction)
        )
        return reference, prediction, {"spacing": self.spacing}

    @cached_property
    def span(self) -> float:
        return float(self.reference.max()) - float(self.reference.min())

    @cached_property
    def squared_error(self) -> float:
        return self.in_slabs(lambda reference, prediction: np.mean((reference - prediction) ** 2))

    def in_slabs(self, mean: Callable[[Array, Array], Any], margin: int = 0) -> float:
        """A mean over the image from slabs that overlap by `margin`, which keeps the memory small."""
        inner, step = len(self.reference) - margin, max(4 * WINDOW, _SLAB_VOXELS // self.reference[0].size)
        total = 0.0
        for at in range(0, inner, step):
            slabs = (
                image[at : at + step + margin].astype(np.float64)
                for image in (self.reference, self.prediction)
            )
            total += min(step, inner - at) / inner * float(mean(*slabs))
        return total


@CaseMetric.define("higher", pair=ImagePair, label="PSNR", unit="dB", methods=(_RANGE,))
def psnr(pair: ImagePair) -> float:
    """The peak signal-to-noise ratio.

    It is infinite for identical images, and NaN for a flat reference.

    >>> evenhand.metrics.psnr([[0, 10]], [[1, 11]])
    20.0
    """
    if not pair.span:
        return nan
    return 20 * math.log10(pair.span) - 10 * math.log10(pair.squared_error) if pair.squared_error else inf


@CaseMetric.define(
    "higher", (-1, 1), pair=ImagePair, label="SSIM",
    methods=(_RANGE, f"SSIM used scikit-image's uniform window of {WINDOW} voxels."),
)  # fmt: skip
def ssim(pair: ImagePair) -> float:
    """The structural similarity of the two images.

    As scikit-image computes it (Wang et al. 2004). It is NaN for a flat reference.

    >>> image = [[row * column for column in range(8)] for row in range(8)]
    >>> evenhand.metrics.ssim(image, image)
    1.0
    """
    from skimage.metrics import structural_similarity

    if min(pair.reference.shape[:-1]) < WINDOW:
        raise MetricFailure("ssim", f"needs at least {WINDOW} voxels along each axis.")
    similarity = partial(structural_similarity, win_size=WINDOW, data_range=pair.span, channel_axis=-1)
    return pair.in_slabs(similarity, WINDOW - 1) if pair.span else nan


@CaseMetric.define("lower", (0, inf), pair=ImagePair, label="MSE")
def mse(pair: ImagePair) -> float:
    """The mean of the squared differences.

    >>> evenhand.metrics.mse([[0, 10]], [[1, 13]])
    5.0
    """
    return pair.squared_error
