"""How well a registration moves landmarks and labels, and how smooth its field is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, nan
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evenhand.core.arrays import Array, Bools, Floats
from evenhand.core.errors import InputError
from evenhand.geometry.conventions import CONVENTIONS
from evenhand.geometry.fields import Field
from evenhand.geometry.masks import encode
from evenhand.metrics import overlap, surface
from evenhand.metrics.mask_metric import MaskMetric, mask_scores
from evenhand.metrics.mask_pair import MaskPair, Measuring, Region
from evenhand.metrics.per_case import CaseMetric, as_array, as_evaluation_mask, check_finite

_BORDER, _SHIFT, _BOUND = 2, 3, 1e9  # in SDlogJ (Hering et al. 2023)


class LabelMaps(NamedTuple):
    fixed: Array
    moving: Array
    regions: Sequence[Sequence[int]] = ()  # none means that each label is one


@dataclass(frozen=True, eq=False)
class LandmarkPair:
    holds: ClassVar[str] = "landmarks"
    targets: Floats  # landmark x axis, in mm
    moved: Floats
    field: Field | None = None  # what moved them, if the team gave that
    labels: LabelMaps | None = None
    mask: Bools | None = None  # the voxels of the fixed image that SDlogJ looks at

    @classmethod
    def of_arrays(
        cls, reference: Array, prediction: Array, *, mask: ArrayLike | None = None
    ) -> "LandmarkPair":
        """Both are landmark x axis, or both are displacement fields in voxels, as component x each axis."""
        check_finite(reference, prediction)
        axes = reference.ndim - 1
        if axes in (2, 3) and len(reference) == axes and min(reference.shape) > 1:
            targets, moved = (steps.reshape(axes, -1).T.astype(float) for steps in (reference, prediction))
            return cls(
                targets, moved, _field_of(prediction), mask=as_evaluation_mask(mask, reference.shape[1:])
            )
        if axes != 1 or reference.shape[1] not in (2, 3):
            raise InputError(
                f"The arrays have the shape {reference.shape}. Give a row of 2 or 3 coordinates for each landmark, "
                "or displacement fields with their 2 or 3 components first."
            )
        return cls(reference.astype(float), prediction.astype(float))

    def as_arrays(self) -> tuple[Floats, Floats, dict[str, Any]]:
        return self.targets.copy(), self.moved.copy(), {}

    @cached_property
    def warped_regions(self) -> list[MaskPair]:
        """The fixed image's against the moving image's, warped. One that either image lacks is left out."""
        if not (self.field and self.labels):
            return []
        fixed, moving, regions = self.labels
        wanted, given, in_moving = encode(fixed), encode(self.field.warped(moving)), encode(moving).values
        measuring = Measuring((1.0,) * fixed.ndim, CONVENTIONS["surface-distance"])
        return [
            MaskPair(Region(mask, measuring), given.of(region))
            for region in regions or np.unique(wanted.values)[:, None].tolist()
            if (mask := wanted.of(region)).size and np.isin(region, in_moving).any()
        ]

    @cached_property
    def determinants(self) -> Floats | None:
        return self.field.determinants() if self.field else None


def _field_of(steps: Array) -> Field:
    """A field's components go from the last axis to the first."""
    return Field(steps.astype(float, copy=False), np.eye(len(steps))[::-1], np.eye(len(steps) + 1))


@dataclass(frozen=True, kw_only=True, repr=False)
class _OfLabels(CaseMetric):
    def of_arrays(self, reference: ArrayLike, prediction: ArrayLike, **options: Any) -> float:
        if options.keys() != {"moving"}:
            raise InputError(f"{self.name} takes the fixed image's labels, a field, and the labels `moving`.")
        fixed, steps = as_array(reference, "reference"), as_array(prediction, "prediction")
        moving = as_array(options["moving"], "moving image")
        check_finite(fixed, steps)
        if steps.shape != (fixed.ndim, *fixed.shape) or moving.ndim != fixed.ndim:
            raise InputError(
                f"For labels of the shape {fixed.shape} the field must have the shape {(fixed.ndim, *fixed.shape)}, "
                "and `moving` as many axes as they."
            )
        none = np.empty((0, fixed.ndim))
        return self.of(LandmarkPair(none, none, _field_of(steps), LabelMaps(fixed, moving)))


@CaseMetric.define(
    "lower", (0, inf), pair=LandmarkPair, label="landmark error", unit="mm", aliases=("landmark_error",)
)
def tre(pair: LandmarkPair) -> float:
    """The mean distance from each moved landmark to its target.

    >>> evenhand.metrics.tre([[0, 0], [1, 1]], [[3, 4], [1, 1]])
    2.5
    """
    return float(np.linalg.norm(pair.moved - pair.targets, axis=1).mean()) if len(pair.targets) else nan


@CaseMetric.define("lower", (0, inf), pair=LandmarkPair, label="share of folded voxels")
def folding(pair: LandmarkPair) -> float:
    """The share of voxels where the predicted field's Jacobian determinant is not positive.

    On arrays, give two displacement fields in voxels, each with one component for each axis first.

    >>> still, mirrored = [[[0, 0], [0, 0]]] * 2, [[[0, 0], [0, 0]], [[1, -1], [1, -1]]]
    >>> evenhand.metrics.folding(still, mirrored)
    1.0
    """
    return nan if pair.determinants is None else float((pair.determinants <= 0).mean())


@CaseMetric.define(
    "lower", (0, inf), pair=LandmarkPair, label="SDlogJ", aliases=("LogJacDetStd",),
    methods=("SDlogJ added 3 to each determinant and left out a border of 2 voxels.{in_mask}",),
)  # fmt: skip
def sdlogj(pair: LandmarkPair) -> float:
    """The standard deviation of the logarithm of the predicted field's Jacobian determinant.

    As Hering et al. (2023) compute it: 3 is added to the determinant, and a border of 2 voxels left out. On arrays,
    give two fields as for `folding`, and if you like a `mask`.

    >>> still = [[[0] * 6] * 6] * 2
    >>> evenhand.metrics.sdlogj(still, still)
    0.0
    """
    if pair.determinants is None:
        return nan
    inner = (slice(_BORDER, -_BORDER),) * pair.determinants.ndim
    used = pair.determinants[inner] if pair.mask is None else pair.determinants[inner][pair.mask[inner]]
    return float(np.log(np.clip(used + _SHIFT, 1 / _BOUND, _BOUND)).std()) if used.size else nan


@_OfLabels.define(
    "higher", (0, 1), pair=LandmarkPair, label="Dice after warping",
    methods=("Labels were warped by their nearest voxel, and Dice was averaged over those that both images had.",),
)  # fmt: skip
def warped_dice(pair: LandmarkPair) -> float:
    """The mean Dice of the fixed image's labels and the moving image's, once the field has warped them.

    A label that either image lacks is left out. On arrays, give the fixed image's labels, a field
    as for `folding`, and the moving image's labels as `moving`.

    >>> one_column_on = [[[0, 0, 0]], [[1, 1, 1]]]
    >>> evenhand.metrics.warped_dice([[1, 1, 0]], one_column_on, moving=[[0, 1, 1]])
    1.0
    """
    return _mean_of(overlap.dice, pair)


@_OfLabels.define(
    "lower", (0, inf), pair=LandmarkPair, label="HD95 after warping", unit="voxels",
    methods=("HD95 after warping was measured in voxels as by surface-distance, and averaged over the labels.",),
)  # fmt: skip
def warped_hd95(pair: LandmarkPair) -> float:
    """The mean HD95, in voxels, of the labels that `warped_dice` compares. It takes the same arrays.

    >>> one_column_on = [[[0, 0, 0]], [[1, 1, 1]]]
    >>> evenhand.metrics.warped_hd95([[1, 1, 0]], one_column_on, moving=[[0, 1, 1]])
    0.0
    """
    return _mean_of(surface.hd95, pair)


def _mean_of(metric: MaskMetric, pair: LandmarkPair) -> float:
    values = [mask_scores(one, [metric])[metric.name] for one in pair.warped_regions]
    return float(np.mean(values)) if values else nan
