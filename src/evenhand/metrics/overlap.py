"""How much two masks overlap."""

from math import dist, inf, nan

from evenhand.metrics.mask_metric import DISTANCE, OVERLAP, SHARE_OF_REFERENCE, MaskMetric, WhenEmpty
from evenhand.metrics.mask_pair import MaskPair


@MaskMetric.define(
    "higher", (0, 1), label="Dice", aliases=("dsc", "dice_score", "dice_coefficient"), family="overlap",
    empty=OVERLAP, in_tools={"monai": SHARE_OF_REFERENCE},
)  # fmt: skip
def dice(pair: MaskPair) -> float:
    """The overlap of a team's outline with the reference.

    Twice the shared voxels over the sum of both masks' (Dice 1945).

    >>> evenhand.metrics.dice([[1, 1, 0]], [[0, 1, 1]])
    0.5
    """
    reference, prediction, shared = pair.voxels
    return 2 * shared / (reference + prediction)


# MedPy as it runs with numpy 2.3 and later, where its guards against 0 / 0 no longer fire, except IoU's.
@MaskMetric.define(
    "higher", (0, 1), label="IoU", aliases=("jaccard", "jaccard_index", "jaccard_coefficient"), family="overlap",
    empty=OVERLAP, in_tools={"monai": SHARE_OF_REFERENCE, "medpy": WhenEmpty(0, 0, 1)},
)  # fmt: skip
def iou(pair: MaskPair) -> float:
    """The share of the voxels in either mask that are in both.

    >>> evenhand.metrics.iou([[1, 1, 1, 0]], [[0, 1, 1, 1]])
    0.5
    """
    reference, prediction, shared = pair.voxels
    return shared / (reference + prediction - shared)


@MaskMetric.define(
    "higher", (0, 1), aliases=("ppv", "positive_predictive_value"),
    empty=OVERLAP, in_tools={"monai": WhenEmpty(nan, 0, nan), "medpy": WhenEmpty(nan, 0, nan)},
)  # fmt: skip
def precision(pair: MaskPair) -> float:
    """The share of the predicted voxels that are in the reference.

    >>> evenhand.metrics.precision([[1, 0, 0, 0]], [[1, 1, 1, 1]])
    0.25
    """
    return pair.voxels.shared / pair.voxels.prediction


@MaskMetric.define("higher", (0, 1), aliases=("sensitivity", "tpr"), empty=SHARE_OF_REFERENCE)
def recall(pair: MaskPair) -> float:
    """The share of the reference's voxels that were predicted.

    >>> evenhand.metrics.recall([[1, 1, 1, 1]], [[1, 0, 0, 0]])
    0.25
    """
    return pair.voxels.shared / pair.voxels.reference


@MaskMetric.define("lower", (0, inf), label="relative volume error", empty=WhenEmpty(1, nan, nan))
def volume_error(pair: MaskPair) -> float:
    """The difference of the two volumes, without its sign, as a share of the reference's.

    >>> evenhand.metrics.volume_error([[1, 1, 0]], [[1, 1, 1]])
    0.5
    """
    reference, prediction, _ = pair.voxels
    return abs(prediction - reference) / reference


@MaskMetric.define("lower", (0, inf), unit="ml", empty=WhenEmpty(1, 1, 0), handles_empty=True)
def volume_difference(pair: MaskPair) -> float:
    """The difference of the two volumes, without its sign.

    >>> evenhand.metrics.volume_difference([[[1, 1, 0]]], [[[1, 1, 1]]], spacing=(10, 10, 5))
    0.5
    """
    return pair.millilitres(abs(pair.voxels.prediction - pair.voxels.reference))


@MaskMetric.define(
    "lower", (0, inf), unit="mm", aliases=("center_distance",), family="distance", empty=DISTANCE
)
def centre_distance(pair: MaskPair) -> float:
    """The distance between the two masks' centres of mass.

    >>> evenhand.metrics.centre_distance([[1, 1, 0]], [[0, 0, 1]], spacing=(1, 2))
    3.0
    """
    spacing = pair.measuring.spacing
    first, second = (
        side.mask.centre[-len(spacing) :] * spacing for side in (pair.reference, pair.prediction)
    )
    return dist(first, second)
