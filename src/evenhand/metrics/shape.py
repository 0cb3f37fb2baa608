"""The centre lines, borders and topology of two masks."""

from math import inf

import numpy as np

from evenhand.core.arrays import Bools
from evenhand.core.errors import InputError
from evenhand.core.metric import MetricParameter
from evenhand.geometry.masks import crossings, window
from evenhand.metrics.mask_metric import OVERLAP, MaskMetric, WhenEmpty
from evenhand.metrics.mask_pair import MaskPair


@MaskMetric.define(
    "higher",
    (0, 1),
    label="clDice",
    aliases=("centreline_dice", "centerline_dice"),
    family="overlap",
    empty=OVERLAP,
)
def cldice(pair: MaskPair) -> float:
    """How well each mask's centre line lies inside the other mask, as for vessels.

    The harmonic mean of the two shares (Shit et al. 2021).

    >>> evenhand.metrics.cldice([[1, 1, 1, 0]], [[0, 1, 1, 1]])
    0.6666666666666666
    """
    sensitivity, precision = (
        int(crossings(own.skeleton, other.mask)[2].sum()) / own.skeleton.size
        for own, other in ((pair.reference, pair.prediction), (pair.prediction, pair.reference))
    )
    return 2 * sensitivity * precision / (sensitivity + precision or 1)


@MaskMetric.define(
    "higher", (0, 1), label="boundary IoU", family="overlap", empty=OVERLAP,
    parameters=(MetricParameter("distance", 1, 1, 1000),),
)  # fmt: skip
def boundary_iou(pair: MaskPair, *, distance: float) -> float:
    """The IoU of the two masks' rims.

    A rim is the voxels that lie less than `distance` voxels from those of the border (Cheng et al. 2021).

    >>> evenhand.metrics.boundary_iou([[1, 1, 1, 0]], [[0, 1, 1, 1]])
    0.5
    """
    from scipy import ndimage

    def rim(voxels: Bools) -> Bools:
        inner = ndimage.binary_erosion(voxels)
        if distance > 1 and inner.any():
            inner &= ndimage.distance_transform_edt(inner | ~voxels) >= distance
        return np.asarray(voxels & ~inner)

    masks = pair.reference.mask, pair.prediction.mask
    first, second = (rim(window(*masks).cut(mask)) for mask in masks)
    return np.count_nonzero(first & second) / np.count_nonzero(first | second)


@MaskMetric.define(
    "lower", (0, inf), label="Betti error", empty=WhenEmpty(1, 1, 0), handles_empty=True,
    parameters=(MetricParameter("dimension", 0, 0, 2),),
)  # fmt: skip
def betti_error(pair: MaskPair, *, dimension: float) -> float:
    """By how many the masks differ in their pieces (`dimension` 0), their loops (1) or their cavities (2).

    Voxels join through faces, edges and corners, and the background through faces.

    >>> evenhand.metrics.betti_error([[1, 1, 1], [1, 0, 1], [1, 1, 1]], [[1, 1, 1]] * 3, dimension=1)
    1.0
    """
    if dimension % 1:
        raise InputError(f"The dimension of betti_error is {dimension:g}. Give 0, 1 or 2.")
    return abs(pair.reference.betti_number(int(dimension)) - pair.prediction.betti_number(int(dimension)))
