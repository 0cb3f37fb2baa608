"""A displacement field: where it moves points, and where it folds."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Array, Floats
from evenhand.core.problems import Problem

_SLAB = 16


@dataclass(frozen=True, eq=False)
class Field:
    """For each voxel of the fixed image, the step to its place in the moving image."""

    steps: Array  # component x (slice x) row x column
    to_voxels: Floats  # turns a step's components into columns, rows (and slices)
    affine: Floats  # columns, rows (and slices) to mm, as a homogeneous matrix

    def moved(self, points: Floats) -> Floats:
        from scipy.ndimage import map_coordinates

        linear, origin = self.affine[:-1, :-1], self.affine[:-1, -1]
        if points.shape[1] != len(linear):
            raise Problem("shape", f"The field is {len(linear)}D, and the landmarks are {points.shape[1]}D.")
        indices = np.linalg.solve(linear, (points - origin).T)[::-1]
        if ((indices < -0.5) | (indices > np.array(self.steps.shape[1:])[:, None] - 0.5)).any():
            raise Problem(
                "position", "Some landmarks lie outside the field. Save it with the fixed image's header."
            )
        steps = [
            map_coordinates(component, indices, output=np.float64, order=1, mode="nearest")
            for component in self.steps
        ]
        moved: Floats = points + (linear @ self.to_voxels @ steps).T
        return moved

    def folding(self) -> float:
        """The share of voxels where the Jacobian determinant, by central differences, is not positive."""
        dimensions, depth, folded = len(self.steps), self.steps.shape[1], 0
        for at in range(0, depth, _SLAB):
            low = max(at - 1, 0)
            slab = np.tensordot(self.to_voxels, self.steps[:, low : at + _SLAB + 1].astype(np.float64), 1)
            slopes = np.array(np.gradient(slab, axis=tuple(range(dimensions, 0, -1))))
            jacobians = np.moveaxis(slopes[:, :, at - low : at - low + _SLAB], (0, 1), (-1, -2))
            folded += int((np.linalg.det(jacobians + np.eye(dimensions)) <= 0).sum())
        return folded / int(self.steps[0].size)
