"""Opening a case's files against its reference's grid, and keeping what was inferred on the way."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from evenhand.core.arrays import Bools
from evenhand.core.problems import Problem
from evenhand.core.reading import NOT_USED
from evenhand.files.images import open_image
from evenhand.files.images.dicom import scan_grid
from evenhand.files.images.image import SPACING_FLAG, Image, Inference
from evenhand.geometry.grids import Realignment, VoxelGrid, realignment
from evenhand.scoring.jobs import Recipe, ReferenceRecord, TeamRecord
from evenhand.scoring.read.companions import EVALUATION_MASKS, companions, without_companions
from evenhand.scoring.read.submissions import SCAN, Files, Source

TEAMS_GRIDS = "grid"  # the role of the teams' files, where they go with a reference that has no voxels
Record = ReferenceRecord | TeamRecord


def infer(record: Record, *lines: Inference) -> None:
    known = record.setdefault("reading", [])
    known += [line for line in lines if line not in known]


@contextmanager
def opened(source: Source, recipe: Recipe, record: Record) -> Iterator[Image]:
    with open_image(source, recipe.read_as) as image:
        infer(record, *image.reading)
        yield image


@contextmanager
def opened_on(
    grid: VoxelGrid, source: Source, recipe: Recipe, record: Record, *, crops: bool = False
) -> Iterator[tuple[Image, Realignment]]:
    with opened(source, recipe, record) as image:
        image = image.drawn_on(grid) if image.drawn_on else image
        moves = _placed(image.grid, grid, recipe, crops)
        record.setdefault("notes", []).extend(moves.notes if not image.drawn_on else ())
        if moves.undecided:
            record["undecided"] = True
        if moves.bases:
            own, theirs = (basis or "pixels" for basis in moves.bases)
            how, override = f"its {own}, on the reference's {theirs}", "--read-as matrix=sform|qform"
            infer(
                record, Inference("place", how, "that is how the two fit", override * ("form" in how), True)
            )
        if moves.moves and not image.drawn_on:
            infer(record, Inference("axes", "realigned", "the same voxels are stored in another order"))
        if moves.shape != grid.shape or any(moves.offset):
            infer(
                record, Inference("extent", "background where one file has no voxels", "one file is cropped")
            )
        yield image, moves


def _placed(given: VoxelGrid, grid: VoxelGrid, recipe: Recipe, crops: bool) -> Realignment:
    if recipe.read_as.get("place") != "indices":
        return realignment(given, grid, crops=crops)
    realignment(
        *(replace(one, affine=None, spacing=None, others=()) for one in (given, grid))
    )  # of one shape
    with suppress(Problem):
        if not realignment(given, grid).moves:
            return Realignment(shape=grid.shape)
    note = "its header differs from the reference's and was ignored, so voxels were paired by their indices"
    return Realignment(shape=grid.shape, notes=(note,))


def reference_grid(files: Files, recipe: Recipe, record: ReferenceRecord) -> VoxelGrid:
    with opened(next(iter(without_companions(files).values())), recipe, record) as image:
        record.setdefault("notes", []).extend(image.notes)
        if image.drawn_on:
            return replace(_borrowed_grid(image, files, recipe, record), cropped=True)
        if companions(files, SCAN):
            infer(record, Inference("DICOM images", NOT_USED, "the segments have voxels of their own"))
        return image.grid


def evaluation_mask(files: Files, grid: VoxelGrid, recipe: Recipe) -> Bools | None:
    """Every voxel above 0 in any of the files that were given for this case."""
    inside = None
    try:
        for source in companions(files, EVALUATION_MASKS).values():
            with opened_on(grid, source, recipe, TeamRecord()) as (image, moves):
                marked = moves.apply(image.array().max(axis=0) > 0)
            inside = marked if inside is None else inside | marked
        if inside is not None and not inside.any():
            raise Problem("invalid values", "It is empty.")
    except Problem as problem:
        raise Problem(problem.kind, f"Its evaluation mask does not fit. {problem.detail}") from None
    return inside


def spacing_of(grid: VoxelGrid, recipe: Recipe, record: ReferenceRecord) -> tuple[float, ...]:
    spacing = tuple(map(float, grid.spacing or recipe.spacing or (1.0,) * len(grid.shape)))
    why = (
        "the header states it"
        if grid.spacing
        else "you said so"
        if recipe.spacing
        else "the file states none"
    )
    sides, steps = (" × ".join(f"{value:.6g}" for value in values[::-1]) for values in (grid.shape, spacing))
    infer(
        record,
        Inference("shape", f"{sides} voxels", "columns, rows and any slices"),
        Inference("spacing", f"{steps} mm", why, "" if grid.spacing else SPACING_FLAG, not grid.spacing),
    )
    return spacing


def _borrowed_grid(image: Image, files: Files, recipe: Recipe, record: ReferenceRecord) -> VoxelGrid:
    """All teams are scored on one grid: the scan's, or else the one that most of them delivered."""

    def chosen(grid: VoxelGrid, read_as: str, why: str, override: str) -> VoxelGrid:
        infer(record, Inference("voxels", read_as, why, override, True))
        return grid

    scan = [path for path in companions(files, SCAN).values() if isinstance(path, Path)]
    if "grid" not in recipe.read_as and scan:
        if grid := scan_grid(scan):
            return chosen(
                grid, "the scan's", "its DICOM images are in the case's folder", "--read-as grid=TEAM"
            )
        infer(record, Inference("DICOM images", NOT_USED, "they are not one series of evenly spaced slices"))
    voxels, contours = _teams_grids(image, companions(files, TEAMS_GRIDS), recipe)
    if voxels:
        grid = max(
            voxels, key=lambda grid: (sum(_fits(one, grid) for one in voxels), -math.prod(grid.spacing or ()))
        )
        why = "the file has none of its own, and no scan is beside it"
        return chosen(grid, "those that most teams delivered", why, "--read-as grid=TEAM")
    # Two planes do not tell the spacing, since slices may lie between them.
    grid = (
        image.grid if image.grid.shape[0] > 2 else max([image.grid, *contours], key=lambda one: one.shape[0])
    )
    assert grid.affine is not None and grid.spacing
    rows, columns = (recipe.spacing or (1.0, 1.0))[-2:]
    affine = grid.affine @ np.diag([columns, rows, 1, 1])
    grid = replace(grid, spacing=(grid.spacing[0], rows, columns), affine=affine)
    return chosen(
        grid, f"{columns:g} × {rows:g} mm in the contours' planes", "no file has voxels", SPACING_FLAG
    )


def _teams_grids(reference: Image, files: Files, recipe: Recipe) -> tuple[list[VoxelGrid], list[VoxelGrid]]:
    """Those that the reference can be drawn on: of files with voxels, and of files without."""
    assert reference.drawn_on
    voxels, contours = list[VoxelGrid](), list[VoxelGrid]()
    for source in files.values():
        with suppress(Problem, MemoryError), open_image(source, recipe.read_as) as image:
            if draw := reference.drawn_on(image.grid).segments:
                draw()
            (contours if image.drawn_on else voxels).append(image.grid)
    return voxels, contours


def _fits(grid: VoxelGrid, other: VoxelGrid) -> bool:
    with suppress(Problem):
        return bool(realignment(grid, other, crops=True))
    return False
