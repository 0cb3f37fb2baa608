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
        from evenhand.geometry.warping import fill_nearest  # the kernels take half a second to load

        to_moving, axes = np.eye(4), [*range(len(self.steps)), 3]
        to_moving[np.ix_(axes, axes)] = np.eye(len(axes)) if self.to_moving is None else self.to_moving
        labels, warped = np.append(moving, moving.dtype.type(0)), np.empty(self._sides, moving.dtype)
        slices, rows, columns = (1, *moving.shape)[-3:]
        for at in range(0, len(warped), _SLAB):
            places = np.empty(warped[at : at + _SLAB].shape, np.int64)
            fill_nearest(self._in_voxels(at, at + _SLAB), at, to_moving, slices, rows, columns, places)
            warped[at : at + _SLAB] = labels[places]
        return warped.reshape(self.steps.shape[1:])

    def determinants(self) -> Floats:
        """Of the Jacobian, by central differences."""
        from evenhand.geometry.warping import fill_determinants

        found = np.empty(self._sides)
        for at in range(0, len(found), _SLAB):
            low = max(at - 1, 0)
            fill_determinants(self._in_voxels(low, at + _SLAB + 1), at - low, found[at : at + _SLAB])
        return found.reshape(self.steps.shape[1:])

    @property
    def _sides(self) -> tuple[int, ...]:
        return (1, *self.steps.shape[1:])[-3:]

    def _in_voxels(self, start: int, stop: int) -> Floats:
        """Some slices, with three components even in 2D."""
        slab = self.steps.reshape(-1, *self._sides)[:, start:stop].astype(np.float64, order="C")
        return np.tensordot(np.pad(self.to_voxels, ((0, 3 - len(slab)), (0, 0))), slab, 1)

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
