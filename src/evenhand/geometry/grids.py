"""Where an image's voxels lie, and whether two images share them."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Array, Floats
from evenhand.core.problems import Problem
from evenhand.geometry.masks import Shape

MAX_VOXELS = 2**32
MAX_SIDE = 2**24
_DRIFT = 0.25  # voxels: how far rounding in a header may move any voxel
_SPACING_ERROR = 1e-3


@dataclass(frozen=True, eq=False)
class VoxelGrid:
    shape: Shape  # in the array's order: slices, rows, columns
    spacing: tuple[float, ...] | None = None  # mm, in the same order
    affine: Floats | None = None  # (column, row, slice, 1) to mm, right-anterior-superior

    def __post_init__(self) -> None:
        if min(self.shape) < 1:
            raise Problem("unreadable", f"The header declares {_sides(self.shape)} voxels.")
        if math.prod(self.shape) > MAX_VOXELS or max(self.shape) > MAX_SIDE:
            raise Problem(
                "too large", f"The header declares {_sides(self.shape)} voxels; the limit is {MAX_VOXELS:,}."
            )
        if self.spacing and not all(1e-9 < step < 1e9 for step in self.spacing):
            raise Problem("spacing", f"The header declares a spacing of {_sides(self.spacing)} mm.")
        if self.affine is not None and not (
            (np.abs(self.affine) < 1e12).all() and np.linalg.matrix_rank(self.affine[:3, :3]) == 3
        ):
            raise Problem("orientation", "The header's orientation matrix is not valid.")


@dataclass(frozen=True)
class Realignment:
    axes: tuple[int, ...] = (0, 1, 2)  # for each axis of the reference, the image's
    flips: tuple[int, ...] = ()
    shape: Shape = ()
    notes: tuple[str, ...] = ()

    @property
    def moves(self) -> bool:
        return self.axes != (0, 1, 2) or bool(self.flips)

    def apply(self, array: Array) -> Array:
        return np.flip(array.reshape(_padded(array.shape)).transpose(self.axes), self.flips).reshape(
            self.shape
        )


def realignment(grid: VoxelGrid, reference: VoxelGrid) -> Realignment:
    """How to store an image as the reference is stored. Raises `Problem` unless they have the same voxels."""
    shape, wanted = _padded(grid.shape), _padded(reference.shape)
    other_shape = Problem(
        "shape", f"It has {_sides(grid.shape)} voxels; the reference has {_sides(reference.shape)}."
    )
    if sorted(shape) != sorted(wanted):
        raise other_shape
    if grid.affine is None or reference.affine is None:
        if shape != wanted:
            raise other_shape
        _check_spacing(grid, reference, (0, 1, 2))
        unplaced = ("only one of the two files states an orientation, so they were taken to share it",)
        return Realignment(shape=reference.shape, notes=() if grid.affine is reference.affine else unplaced)
    # From the image's indices to the reference's, both in the arrays' order.
    relative = np.linalg.solve(reference.affine, grid.affine)
    rotation, shift = relative[2::-1, 2::-1], relative[2::-1, 3]
    axes = tuple(np.abs(rotation).argmax(axis=1).tolist())
    turned = Problem("orientation", "Its axes point in other directions than the reference's.")
    if len(set(axes)) < 3 or tuple(shape[axis] for axis in axes) != wanted:
        raise turned if shape == wanted else other_shape
    flips = tuple(axis for axis in range(3) if rotation[axis, axes[axis]] < 0)
    corners = np.array(list(itertools.product(*((0, side - 1) for side in shape))))
    expected = corners[:, axes]
    expected[:, flips] = np.array(wanted)[list(flips)] - 1 - expected[:, flips]
    errors = corners @ rotation.T + shift - expected
    _check_spacing(grid, reference, axes)
    if np.abs(errors).max() <= _DRIFT:
        realigned = ("the same grid is stored in another axis order, and was realigned",)
        return Realignment(axes, flips, reference.shape, realigned if flips or axes != (0, 1, 2) else ())
    if flips or axes != (0, 1, 2) or np.ptp(errors, axis=0).max() > _DRIFT:
        raise turned
    away = np.linalg.norm(reference.affine[:3, :3] @ errors[0, ::-1])
    raise Problem("position", f"Its origin lies {away:.4g} mm from the reference's.")


def _check_spacing(grid: VoxelGrid, reference: VoxelGrid, axes: tuple[int, ...]) -> None:
    if grid.spacing and reference.spacing:
        given, wanted = np.array((1.0, *grid.spacing)[-3:])[list(axes)], (1.0, *reference.spacing)[-3:]
        differs = ~np.isclose(given, wanted, rtol=_SPACING_ERROR, atol=0)
        if differs[np.array(_padded(reference.shape)) > 1].any():
            raise Problem(
                "spacing",
                f"Its spacing is {_sides(grid.spacing)} mm; the reference's is {_sides(reference.spacing)} mm.",
            )


def _padded(shape: Shape) -> Shape:
    return (1, *shape)[-3:]


def _sides(values: Iterable[float]) -> str:
    return " × ".join(f"{value:.6g}" for value in reversed(list(values)))
