"""How well a registration moves landmarks, and whether its field folds."""

from dataclasses import dataclass
from math import inf, nan
from typing import Any, ClassVar

import numpy as np

from evenhand.core.arrays import Array, Floats
from evenhand.core.errors import InputError
from evenhand.geometry.fields import Field
from evenhand.metrics.per_case import CaseMetric, check_finite


@dataclass(frozen=True, eq=False)
class LandmarkPair:
    holds: ClassVar[str] = "landmarks"
    targets: Floats  # landmark x axis, in mm
    moved: Floats
    field: Field | None = None  # what moved them, if the team gave that

    @classmethod
    def of_arrays(cls, reference: Array, prediction: Array) -> "LandmarkPair":
        """Both are landmark x axis, or both are displacement fields in voxels, as component x each axis."""
        check_finite(reference, prediction)
        axes = reference.ndim - 1
        if axes in (2, 3) and len(reference) == axes and min(reference.shape) > 1:
            # A field's components go from the last axis to the first.
            field = Field(prediction, np.eye(axes)[::-1], np.eye(axes + 1))
            targets, moved = (steps.reshape(axes, -1).T.astype(float) for steps in (reference, prediction))
            return cls(targets, moved, field)
        if axes != 1 or reference.shape[1] not in (2, 3):
            raise InputError(
                f"The arrays have the shape {reference.shape}. Give a row of 2 or 3 coordinates for each landmark, "
                "or displacement fields with their 2 or 3 components first."
            )
        return cls(reference.astype(float), prediction.astype(float))

    def as_arrays(self) -> tuple[Floats, Floats, dict[str, Any]]:
        return self.targets.copy(), self.moved.copy(), {}


@CaseMetric.define(
    "lower", (0, inf), pair=LandmarkPair, label="landmark error", unit="mm", aliases=("landmark_error",)
)
def tre(pair: LandmarkPair) -> float:
    """The mean distance from each moved landmark to its target.

    >>> evenhand.metrics.tre([[0, 0], [1, 1]], [[3, 4], [1, 1]])
    2.5
    """
    return float(np.linalg.norm(pair.moved - pair.targets, axis=1).mean())


@CaseMetric.define("lower", (0, inf), pair=LandmarkPair, label="share of folded voxels")
def folding(pair: LandmarkPair) -> float:
    """The share of voxels where the predicted field's Jacobian determinant is not positive.

    On arrays, give two displacement fields in voxels, each with one component for each axis first.

    >>> still, mirrored = [[[0, 0], [0, 0]]] * 2, [[[0, 0], [0, 0]], [[1, -1], [1, -1]]]
    >>> evenhand.metrics.folding(still, mirrored)
    1.0
    """
    return pair.field.folding() if pair.field else nan
