"""A team's displacement field, in the convention that its header names."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from evenhand.core.arrays import Array, Floats
from evenhand.core.problems import Problem
from evenhand.core.reading import NOT_USED
from evenhand.files.images.field_archive import ARCHIVE, read_archived_field
from evenhand.files.images.image import Inference
from evenhand.geometry.fields import Field
from evenhand.geometry.grids import VoxelGrid, realignment
from evenhand.scoring.jobs import Recipe, TeamRecord
from evenhand.scoring.read.case_images import infer, opened
from evenhand.scoring.read.submissions import Source

_MEANINGS = {
    "voxels": "steps in voxels, along the file's axes",
    "LPS": "steps to the left, posterior and superior",
    "RAS": "steps to the right, anterior and superior",
    "LPS-positions": "positions, left-posterior-superior",
    "RAS-positions": "positions, right-anterior-superior",
}


def read_field(
    path: Source,
    recipe: Recipe,
    record: TeamRecord,
    fixed: VoxelGrid | None = None,
    moving: VoxelGrid | None = None,
) -> Field:
    """Given the two images' grids, it must lie on the first, and leads into the second."""
    if isinstance(path, Path) and path.suffix.lower() == ARCHIVE:
        steps = read_archived_field(path)
        infer(record, Inference("vectors", _MEANINGS["voxels"], "that is what an archive holds", "", True))
        field, grid = Field(steps, np.eye(len(steps)), None), None
    else:
        field, grid = _from_image(path, recipe, record)
    if fixed is None:
        return field
    realignment(VoxelGrid(field.steps.shape[1:]), VoxelGrid(fixed.shape))
    if grid is None:
        infer(record, Inference("geometry", NOT_USED, "steps in voxels lead from index to index"))
        return replace(
            field, affine=field.affine if fixed.affine is None else _of_axes(fixed.affine, len(field.steps))
        )
    if realignment(grid, fixed).moves:
        raise Problem("orientation", "Its axes are not in the fixed image's order.")
    assert field.affine is not None
    if moving is None or moving.affine is None or grid.is_placed_as(moving.affine, within=1e-3):
        return field
    return replace(field, to_moving=np.linalg.solve(_of_axes(moving.affine, len(field.steps)), field.affine))


def _of_axes(affine: Floats, rank: int) -> Floats:
    kept = [*range(rank), 3]
    return affine[np.ix_(kept, kept)]


def _from_image(path: Source, recipe: Recipe, record: TeamRecord) -> tuple[Field, VoxelGrid | None]:
    """The field, and its grid unless its steps are in voxels."""
    with opened(path, recipe, record) as image:
        grid, rank = image.grid, image.channels
        sides = grid.shape[1:] if rank == 2 and grid.shape[0] == 1 else grid.shape
        if len(sides) != rank or min(sides) < 2:
            raise Problem(
                "shape", "It is not a displacement field, with one component for each axis at each voxel."
            )
        kind = recipe.read_as.get("field") or image.vectors or "voxels"
        if kind not in _MEANINGS:
            raise Problem("invalid values", f"Its vectors are {kind}. Save it as a displacement field.")
        steps = image.array().reshape(rank, *sides)
    why = (
        "you said so"
        if "field" in recipe.read_as
        else "by its header"
        if image.vectors
        else "it is a 4D NIfTI file"
    )
    infer(record, Inference("vectors", _MEANINGS[kind], why, f"--read-as field={'|'.join(_MEANINGS)}", True))
    affine = None if grid.affine is None else _of_axes(grid.affine, rank)
    if kind == "voxels":
        record["notes"] += ["the field is a 4D NIfTI file, so its steps were read as voxels"] * (
            not image.vectors
        )
        return Field(steps, np.eye(rank), affine), None
    if affine is None:
        raise Problem("orientation", "It states no orientation. Save it with the fixed image's header.")
    if np.linalg.matrix_rank(affine) <= rank:
        raise Problem("orientation", "A 2D field must lie in the plane of x and y.")
    to_ras = np.diag([-1.0, -1.0, 1.0][:rank] if kind.startswith("LPS") else [1.0] * rank) * (grid.unit or 1)
    if kind.endswith("positions"):
        steps = _less_own_positions(steps, np.linalg.solve(to_ras, affine[:-1]))
    return Field(steps, np.linalg.solve(affine[:-1, :-1], to_ras).astype(np.float64), affine), grid


def _less_own_positions(positions: Array, affine: Array) -> Floats:
    indices = [*np.indices(positions.shape[1:], sparse=True)[::-1], 1]
    steps = positions.astype(np.float64)
    for component, row in zip(steps, affine, strict=True):
        component -= sum(weight * index for weight, index in zip(row, indices, strict=True))
    return steps
