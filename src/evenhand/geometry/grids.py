"""Where an image's voxels lie, and whether two images share them."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from evenhand.core.arrays import Array, Floats
from evenhand.core.problems import Problem
from evenhand.geometry.masks import Mask, Shape, encode

MAX_VOXELS = 2**32
MAX_SIDE = 2**24
DRIFT = 0.25  # voxels: how far rounding in a header may move any voxel
_SPACING_ERROR = 1e-3


@dataclass(frozen=True, eq=False)
class VoxelGrid:
    shape: Shape  # in the array's order: slices, rows, columns
    spacing: tuple[float, ...] | None = None  # mm, in the same order
    affine: Floats | None = None  # (column, row, slice, 1) to mm, right-anterior-superior
    unit: float | None = None  # the mm in the header's unit of length, where it states one
    cropped: bool = False  # the file may leave out the background around its segments
    basis: str = ""  # what in the header this comes from, such as "sform"
    others: tuple["VoxelGrid", ...] = ()  # where the same header lets another program put the voxels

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

    def in_unit(self, unit: float) -> "VoxelGrid":
        """The grid if its numbers are not mm, but this many mm."""
        return replace(
            self,
            spacing=self.spacing and tuple(step * unit for step in self.spacing),
            affine=None if self.affine is None else np.diag([unit, unit, unit, 1]) @ self.affine,
            unit=unit,
            others=tuple(other.in_unit(unit) for other in self.others),
        )

    def is_placed_as(self, affine: Floats, within: float = DRIFT) -> bool:
        assert self.affine is not None
        corners = _corners(_padded(self.shape))[:, ::-1]
        relative = np.linalg.solve(self.affine, affine)
        return bool(np.abs(corners @ relative[:3, :3].T + relative[:3, 3] - corners).max() <= within)

    def unsheared(self) -> tuple["VoxelGrid", ...]:
        """For a tilted gantry, the nearest grid with right angles, which is all that ITK can hold."""
        if self.affine is None:
            return ()
        steps, affine = np.linalg.norm(self.affine[:3, :3], axis=0), self.affine.copy()
        left, _, right = np.linalg.svd(affine[:3, :3] / steps)
        affine[:3, :3] = left @ right * steps
        basis = f"{self.basis} without its shear"
        return () if self.is_placed_as(affine) else (replace(self, affine=affine, basis=basis, others=()),)


@dataclass(frozen=True)
class Realignment:
    axes: tuple[int, ...] = (0, 1, 2)  # for each axis of the reference, the image's
    flips: tuple[int, ...] = ()
    shape: Shape = ()
    notes: tuple[str, ...] = ()
    offset: tuple[int, ...] = (0, 0, 0)  # where its first voxel then lies among the reference's
    bases: tuple[str, str] | None = None  # the image's and the reference's, unless both are the first choice
    undecided: bool = False  # the reference's other matrix fits too, and would pair other voxels

    @property
    def moves(self) -> bool:
        return self.axes != (0, 1, 2) or bool(self.flips)

    def apply(self, array: Array) -> Array:
        return np.flip(array.reshape(_padded(array.shape)).transpose(self.axes), self.flips).reshape(
            self.shape
        )

    def of_mask(self, mask: Mask) -> Mask:
        if self.axes != (0, 1, 2):
            return encode(self.apply(mask.dense())).mask
        sides, lengths, origins = _padded(self.shape), mask.stops - mask.starts, list(mask.origins)
        for axis in self.flips:
            origins[axis] = sides[axis] - origins[axis] - (lengths if axis == 2 else 1)
        starts = (origins[0] * sides[1] + origins[1]) * sides[2] + origins[2]
        order = np.argsort(starts)
        return Mask(self.shape, starts[order], (starts + lengths)[order])


def realignment(grid: VoxelGrid, reference: VoxelGrid, *, crops: bool = False) -> Realignment:
    """How to store an image as the reference is stored. Raises `Problem` unless they have the same voxels.

    A copy of the reference keeps only the matrix that its program read, so any of the reference's will do. With
    `crops`, a cropped file may hold another box of the same voxels.
    """
    choices, failure = [grid, *grid.others], None
    if grid.unit is None and reference.unit not in (None, 1):  # ITK drops the unit, and keeps the numbers
        choices.append(replace(grid.in_unit(reference.unit), basis="numbers in the reference's unit"))
    for given in choices:
        fits = []
        for wanted in (reference, *reference.others):
            try:
                fit = _fit(given, wanted, crops)
            except Problem as problem:
                failure = failure or problem
                continue
            first_choices = given is grid and wanted is reference
            fits.append(fit if first_choices else replace(fit, bases=(given.basis, wanted.basis)))
            if not (fit.moves or any(fit.offset)):
                return fits[-1]
        if fits:
            return replace(fits[0], undecided=len({(fit.axes, fit.flips, fit.offset) for fit in fits}) > 1)
    assert failure
    raise failure


def _fit(grid: VoxelGrid, reference: VoxelGrid, crops: bool) -> Realignment:
    shape, wanted = _padded(grid.shape), _padded(reference.shape)
    crops = crops and (grid.cropped or reference.cropped) and len(reference.shape) == 3
    other_shape = Problem(
        "shape", f"It has {_sides(grid.shape)} voxels; the reference has {_sides(reference.shape)}."
    )
    if sorted(shape) != sorted(wanted) and not crops:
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
    sides = tuple(shape[axis] for axis in axes)
    turned = Problem("orientation", "Its axes point in other directions than the reference's.")
    if len(set(axes)) < 3 or (sides != wanted and not crops):
        raise turned if shape == wanted or crops else other_shape
    flips = tuple(axis for axis in range(3) if rotation[axis, axes[axis]] < 0)
    corners = _corners(shape)
    expected = corners[:, axes]
    expected[:, flips] = np.array(sides)[list(flips)] - 1 - expected[:, flips]
    errors = corners @ rotation.T + shift - expected
    _check_spacing(grid, reference, axes)
    # A whole image of the other's size that lies elsewhere is misplaced, not cropped.
    is_box = crops and (sides != wanted or (grid.cropped and reference.cropped))
    offset = np.rint(errors[0]) * is_box
    moves = bool(flips) or axes != (0, 1, 2)
    if np.abs(errors - offset).max() <= DRIFT and np.abs(offset).max() < MAX_SIDE:
        notes = ("the same grid is stored in another axis order, and was realigned",) * moves
        return Realignment(axes, flips, sides[-len(reference.shape) :], notes, tuple(map(int, offset)))
    if (moves and not is_box) or np.ptp(errors, axis=0).max() > DRIFT:
        raise turned
    away = np.linalg.norm(reference.affine[:3, :3] @ (errors[0] - offset)[::-1])
    raise Problem(
        "position", f"Its {'voxels lie' if is_box else 'origin lies'} {away:.4g} mm from the reference's."
    )


def _corners(shape: Shape) -> Array:
    return np.array(list(itertools.product(*((0, side - 1) for side in shape))))


def _check_spacing(grid: VoxelGrid, reference: VoxelGrid, axes: tuple[int, ...]) -> None:
    if grid.spacing and reference.spacing:
        given, wanted = np.array((1.0, *grid.spacing)[-3:])[list(axes)], (1.0, *reference.spacing)[-3:]
        differs = ~np.isclose(given, wanted, rtol=_SPACING_ERROR, atol=0)
        extents = np.minimum(_padded(reference.shape), np.array(_padded(grid.shape))[list(axes)])
        if differs[extents > 1].any():
            raise Problem(
                "spacing",
                f"Its spacing is {_sides(grid.spacing)} mm; the reference's is {_sides(reference.spacing)} mm.",
            )


def _padded(shape: Shape) -> Shape:
    return (1, *shape)[-3:]


def _sides(values: Iterable[float]) -> str:
    return " × ".join(f"{value:.6g}" for value in reversed(list(values)))
