"""RT structure sets. They hold contours in mm, which become voxels only on some grid."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.problems import Problem
from evenhand.core.reading import NOT_USED
from evenhand.files.images.image import Image, Inference, of_segments
from evenhand.geometry.contours import filled
from evenhand.geometry.grids import DRIFT, VoxelGrid
from evenhand.geometry.masks import Mask

MAX_CONTOUR_BYTES = 2**28
_CONTOUR_DATA = 0x30060050
_TO_RAS = np.array([-1.0, -1.0, 1.0])
Contours = dict[int, list[Floats]]  # by structure, each point x axis


def structure_names(dataset: Any) -> dict[int, str]:
    """Of those that enclose something, or are empty. Markers and lines are no segments."""
    kinds = {number: {is_closed for is_closed, _ in items} for number, items in _items(dataset).items()}
    names = {int(one.ROINumber): str(one.get("ROIName") or "") for one in dataset.StructureSetROISequence}
    return {number: name for number, name in names.items() if kinds.get(number) != {False}}


def open_structure_set(dataset: Any) -> Image:
    """Its own grid has the contours' planes and pixels of 1 mm, for when no other is known."""
    items, names, reading = _items(dataset), structure_names(dataset), []
    if not all(is_closed for structure in items.values() for is_closed, _ in structure):
        reading.append(Inference("points and open contours", NOT_USED, "they enclose nothing"))
    texts = {number: [text for is_closed, text in items.get(number, ()) if is_closed] for number in names}
    if sum(len(text) for structure in texts.values() for text in structure) > MAX_CONTOUR_BYTES:
        raise Problem("too large", f"Its contours take more than the limit of {MAX_CONTOUR_BYTES >> 20} MiB.")
    contours = {number: list(map(_points, structure)) for number, structure in texts.items()}
    reading.append(
        Inference("contours", "the voxels whose centres they enclose", "one inside another is a hole")
    )

    def drawn_on(grid: VoxelGrid) -> Image:
        grid, segments = _drawn(contours, grid)
        image = of_segments(grid, segments, names)
        return replace(image, reading=tuple(reading), drawn_on=drawn_on, is_contours=True)

    return drawn_on(_own_grid([contour for structure in contours.values() for contour in structure]))


def _items(dataset: Any) -> dict[int, list[tuple[bool, bytes]]]:
    """The coordinates stay text, since pydicom would make an object of each."""
    items: dict[int, list[tuple[bool, bytes]]] = {}
    for structure in dataset.ROIContourSequence:
        items.setdefault(int(structure.ReferencedROINumber), []).extend(
            (str(one.ContourGeometricType).startswith("CLOSED"), one.get_item(_CONTOUR_DATA).value)
            for one in structure.get("ContourSequence") or ()
        )
    return items


def _points(text: bytes) -> Floats:
    points: Floats = np.array(text.strip(b"\0 ").split(b"\\"), float).reshape(-1, 3) * _TO_RAS
    if not (np.abs(points) < 1e9).all():
        raise Problem("invalid values", "A contour has a coordinate that is NaN or infinite.")
    return points


def _own_grid(contours: list[Floats]) -> VoxelGrid:
    affine = np.eye(4)
    if contours:
        largest = max(contours, key=lambda points: np.ptp(points, axis=0).sum())
        normal = np.linalg.eigh(np.cov(largest.T, bias=True))[1][:, 0]
        normal *= np.sign(normal[np.abs(normal).argmax()])
        across = np.eye(3)[int(np.abs(normal[0]) > 0.7)]
        across = across - normal * (across @ normal)
        across /= np.linalg.norm(across)
        heights = np.unique([round(points.mean(axis=0) @ normal, 2) for points in contours])
        gaps = np.diff(heights)[np.diff(heights) > 0.05]
        step = gaps.sum() / np.rint(gaps / gaps.min()).sum() if len(gaps) else 1.0
        affine[:3] = np.column_stack([across, np.cross(normal, across), normal * step, normal * heights[0]])
    return VoxelGrid(
        (1, 1, 1), (float(np.linalg.norm(affine[:3, 2])), 1.0, 1.0), affine, 1.0, basis="contours"
    )


def _drawn(contours: Contours, grid: VoxelGrid) -> tuple[VoxelGrid, Any]:
    """The box of the grid's voxels that holds the contours, and a function that fills them."""
    if grid.affine is None or len(grid.shape) != 3:
        raise Problem(
            "orientation", "Contours lie in the patient, and the other file does not say where it lies."
        )
    inverse = np.linalg.inv(grid.affine)
    indices = {
        number: [(points @ inverse[:3, :3].T + inverse[:3, 3])[:, ::-1] for points in structure]
        for number, structure in contours.items()
    }
    every = [contour for structure in indices.values() for contour in structure]
    if not every:
        return replace(grid, cropped=True, others=()), dict
    points = np.concatenate(every)
    # The contours' planes become the slices, whichever axis of the grid they cross.
    flat = int(np.max([np.ptp(contour, axis=0) for contour in every], axis=0).argmin())
    axes = [flat, *(axis for axis in range(3) if axis != flat)]
    low, high = np.floor(points.min(axis=0))[axes], np.ceil(points.max(axis=0))[axes]
    to_grid = np.eye(4)
    to_grid[:3, :3] = np.eye(3)[:, [2 - axis for axis in reversed(axes)]]
    to_grid[:3, 3] = to_grid[:3, :3] @ low[::-1]
    spacing = grid.spacing and tuple(grid.spacing[axis] for axis in axes)
    shape = tuple(int(side) for side in high - low + 1)
    box = replace(grid, shape=shape, spacing=spacing, affine=grid.affine @ to_grid, cropped=True, others=())
    placed = {
        number: [contour[:, axes] - low for contour in structure] for number, structure in indices.items()
    }
    return box, cache(partial(_segments, placed, box))


def _segments(contours: Contours, grid: VoxelGrid) -> dict[int, Mask]:
    heights = np.concatenate([contour[:, 0] for structure in contours.values() for contour in structure])
    if np.abs(heights - np.rint(heights)).max() > DRIFT:
        raise Problem("position", "The contours do not lie in the slices of the image.")
    gaps = np.diff(np.unique(np.rint(heights)))
    if len(gaps) > 1 and gaps.min() > 1:
        raise Problem("spacing", "The contours were drawn on thicker slices than the image has.")
    return {number: filled(structure, grid.shape) for number, structure in contours.items()}
