"""A displacement field: where it moves points, and where it folds."""

from collections.abc import Iterator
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
    affine: Floats | None  # columns, rows (and slices) to mm, as a homogeneous matrix
    to_moving: Array | None = None  # the same to the moving image's, where its voxels lie elsewhere

    def moved(self, points: Floats) -> Floats:
        """In mm, by linear interpolation."""
        if self.affine is None:
            raise Problem("orientation", "It states no orientation. Save it with the fixed image's header.")
        linear, origin = self.affine[:-1, :-1], self.affine[:-1, -1]
        if points.shape[1] != len(linear):
            raise Problem("shape", f"The field is {len(linear)}D, and the landmarks are {points.shape[1]}D.")
        indices = np.linalg.solve(linear, (points - origin).T)[::-1]
        if ((indices < -0.5) | (indices > np.array(self.steps.shape[1:])[:, None] - 0.5)).any():
            raise Problem(
                "position", "Some landmarks lie outside the field. Save it with the fixed image's header."
            )
        moved: Floats = points + (linear @ self._steps_at(indices, order=1, mode="nearest")).T
        return moved

    def moved_indices(self, points: Floats) -> Floats:
        """From the fixed image's columns, rows and slices to the moving image's, by cubic splines."""
        return self._in_moving(points.T + self._steps_at(points.T[::-1], order=3, mode="constant")).T

    def warped(self, moving: Array) -> Array:
        """The moving image's labels on the fixed image's voxels: the nearest one, and 0 outside."""
        from scipy.ndimage import map_coordinates

        warped = np.empty(self.steps.shape[1:], moving.dtype)
        for at in range(0, len(warped), _SLAB):
            places = self._in_voxels(at, at + _SLAB)
            places += np.indices(places.shape[1:])[::-1]
            places[-1] += at
            warped[at : at + _SLAB] = map_coordinates(moving, self._in_moving(places)[::-1], order=0)
        return warped

    def determinants(self) -> Iterator[Floats]:
        """Of the Jacobian, by central differences, a few slices at a time."""
        dimensions = len(self.steps)
        for at in range(0, self.steps.shape[1], _SLAB):
            low = max(at - 1, 0)
            slopes = np.array(
                np.gradient(self._in_voxels(low, at + _SLAB + 1), axis=tuple(range(dimensions, 0, -1)))
            )
            jacobians = np.moveaxis(slopes[:, :, at - low : at - low + _SLAB], (0, 1), (-1, -2))
            yield np.linalg.det(jacobians + np.eye(dimensions))

    def _in_voxels(self, start: int, stop: int) -> Floats:
        return np.tensordot(self.to_voxels, self.steps[:, start:stop].astype(np.float64), 1)

    def _in_moving(self, places: Floats) -> Floats:
        if self.to_moving is None:
            return places
        moved: Floats = (places.T @ self.to_moving[:-1, :-1].T + self.to_moving[:-1, -1]).T
        return moved

    def _steps_at(self, indices: Array, order: int, mode: str) -> Floats:
        from scipy.ndimage import map_coordinates

        steps = [
            map_coordinates(one, indices, output=np.float64, order=order, mode=mode) for one in self.steps
        ]
        return np.asarray(self.to_voxels @ steps)
