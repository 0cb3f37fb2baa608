"""Tables of landmarks, in mm."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evenhand.core.arrays import Array, Floats
from evenhand.core.errors import InputError
from evenhand.core.problems import Problem
from evenhand.core.reading import NOT_USED
from evenhand.core.words import quoted, shortened
from evenhand.files.columns import without_summary_rows
from evenhand.files.disk import MIB, read_bytes
from evenhand.files.grid import Grid
from evenhand.files.images.image import Inference
from evenhand.files.tabular import parse_grids

MAX_LANDMARK_BYTES = 64 * MIB
_IDS = ("landmark", "landmark_id", "id", "name", "label", "point")
_EXPECTED = (*_IDS, *(f"{image}{axis}" for image in ("", "fixed_", "moving_") for axis in "xyz"))


@dataclass(frozen=True, eq=False)
class Landmarks:
    ids: list[str] | None
    moving: Floats  # landmark x axis: where each lies in the moving image
    fixed: Floats | None
    notes: tuple[str, ...]
    reading: tuple[Inference, ...] = ()

    def in_order_of(self, reference: "Landmarks") -> Floats:
        """By name where both tables have names, else row by row. ANTs gives points in a plane a z of 0."""
        axes, moving = reference.moving.shape[1], self.moving
        if moving.shape[1] > axes and not moving[:, 2].any():
            moving = moving[:, :2]
        elif moving.shape[1] < axes and not reference.moving[:, 2].any():
            moving = np.pad(moving, ((0, 0), (0, 1)))
        if moving.shape != reference.moving.shape:
            given, wanted = ("{:,} landmarks in {}D".format(*side.moving.shape) for side in (self, reference))
            raise Problem("landmarks", f"It has {given}; the reference has {wanted}.")
        if self.ids is None or reference.ids is None:
            return moving
        rows = {name: row for row, name in enumerate(self.ids)}
        if lacking := [name for name in reference.ids if name not in rows]:
            raise Problem("landmarks", f"It lacks the landmarks {quoted(lacking)}.")
        return moving[[rows[name] for name in reference.ids]]


def read_landmarks(path: Path | Array) -> Landmarks:
    if not isinstance(path, Path):
        if path.shape[1:] not in ((2,), (3,)) or not np.isfinite(path).all():
            raise Problem("landmarks", "It must hold a row of 2 or 3 finite coordinates for each landmark.")
        return Landmarks(None, path.astype(float), None, ())
    try:
        grid, *others = parse_grids(read_bytes(path, limit=MAX_LANDMARK_BYTES), "The table", _EXPECTED)
        if column := _id_column(grid):
            grid = without_summary_rows(grid, column)
        moving = _points(grid, "moving_", "")
        if moving is None or others:
            raise InputError('It must be one table with the columns "x", "y" and, in 3D, "z".')
        notes = tuple(note.replace("The table:", "the reader").removesuffix(".") for note in grid.notes)
        used = {column, *_columns(grid, "moving_", ""), *_columns(grid, "fixed_")}
        reading = [
            Inference(
                "landmarks", "named" if column else "in the order of the rows", "by the table's columns"
            ),
            *(
                Inference(f'column "{shortened(name)}"', NOT_USED, "it is no axis and no name")
                for name in grid.columns
                if name not in used
            ),
        ]
        return Landmarks(_ids(grid, column), moving, _points(grid, "fixed_"), notes, tuple(reading))
    except InputError as error:
        raise Problem("landmarks", re.sub(r"\s+", " ", str(error).replace(str(path), "It"))) from None


def read_voxel_points(path: Path | Array, axes: int) -> Floats:
    """Rows of indices with no heading."""
    try:
        rows = read_bytes(path, limit=MAX_LANDMARK_BYTES).splitlines() if isinstance(path, Path) else None
        points = (
            np.asarray(path, float)
            if rows is None
            else np.loadtxt(rows, delimiter=",", ndmin=2, encoding="utf-8-sig")
        )
    except (InputError, ValueError):
        points = np.empty((0, 0))
    if not len(points) or points.shape[1] != axes or not np.isfinite(points).all():
        raise Problem(
            "landmarks", f"Its points must be rows of {axes} voxel indices, with commas and no heading."
        )
    return points


def _columns(grid: Grid, *prefixes: str) -> list[str | None]:
    return [
        grid.find(f"{prefix}{axis}{unit}" for prefix in prefixes for unit in ("", "mm")) for axis in "xyz"
    ]


def _points(grid: Grid, *prefixes: str) -> Floats | None:
    columns = _columns(grid, *prefixes)
    if not all(columns[:2]):
        return None
    points = np.column_stack(
        [
            grid.numbers(column)
            for column in columns
            if column and (column in columns[:2] or grid.text(column).count())
        ]
    )
    if (bad := ~(np.abs(points) < 1e12).all(axis=1)).any():
        raise InputError(f"{grid.place(int(bad.argmax()))}: a coordinate is missing or infinite. Fill it in.")
    return points


def _id_column(grid: Grid) -> str | None:
    """ANTs writes one label beside all points, which names none."""
    columns = filter(None, (grid.find([name]) for name in _IDS))
    return next(
        (name for name in columns if grid.text(name).drop_nulls().n_unique() >= min(2, len(grid.rows))), None
    )


def _ids(grid: Grid, column: str | None) -> list[str] | None:
    if not column:
        return None
    ids = grid.text(column).str.to_lowercase()
    if (bad := ids.is_null() | ~ids.is_first_distinct()).any():
        raise InputError(
            f"{grid.place(int(bad.arg_true()[0]), column)}: give each landmark a name of its own."
        )
    return ids.to_list()
