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
from evenhand.geometry.fields import Field
from evenhand.metrics.per_case import CaseMetric, as_array, as_evaluation_mask, check_finite

_BORDER, _SHIFT, _BOUND = 2, 3, 1e9  # Learn2Reg's, in SDlogJ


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
    def determinants(self) -> Floats | None:
        return np.concatenate(list(self.field.determinants())) if self.field else None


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
    methods=("As in Learn2Reg, SDlogJ added 3 to each determinant and left out a border of 2 voxels.{in_mask}",),
)  # fmt: skip
def sdlogj(pair: LandmarkPair) -> float:
    """The standard deviation of the logarithm of the predicted field's Jacobian determinant.

    As Learn2Reg computes it, which adds 3 to the determinant first and leaves out a border of 2 voxels. On arrays,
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

    As in Learn2Reg, a label that either image lacks is left out. On arrays, give the fixed image's labels, a field
    as for `folding`, and the moving image's labels as `moving`.

    >>> one_column_on = [[[0, 0, 0]], [[1, 1, 1]]]
    >>> evenhand.metrics.warped_dice([[1, 1, 0]], one_column_on, moving=[[0, 1, 1]])
    1.0
    """
    if not (pair.field and pair.labels):
        return nan
    fixed, moving, regions = pair.labels
    # Each label is looked for in the runs of voxels that are alike in both maps, which are far fewer.
    (fixed, warped), lengths = _runs(fixed, pair.field.warped(moving))
    in_moving, dices = np.unique(_runs(moving)[0][0]), []
    for region in regions or [[label] for label in np.unique(fixed) if label]:
        wanted, given = (np.any([labels == label for label in region], axis=0) for labels in (fixed, warped))
        if wanted.any() and np.isin(region, in_moving).any():
            dices.append(2 * lengths[wanted & given].sum() / (lengths[wanted].sum() + lengths[given].sum()))
    return float(np.mean(dices)) if dices else nan


def _runs(*maps: Array) -> tuple[list[Array], Array]:
    """Each map's label in the stretches where none of them changes, and the lengths of those."""
    flat = [labels.ravel() for labels in maps]
    changes = np.any([labels[1:] != labels[:-1] for labels in flat], axis=0)
    starts = np.append(0, np.flatnonzero(changes) + 1)
    return [labels[starts] for labels in flat], np.diff(starts, append=len(flat[0]))
