"""MHA and NRRD, which ITK decodes. What it leaves out of a NRRD header is read here: units, and Slicer's segments.

Either header may name any file on the machine as its voxels, such as the reference, so ITK sees it only after a check.
"""

import math
import mmap
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from evenhand.core.arrays import Array
from evenhand.core.optional import require
from evenhand.core.problems import Problem
from evenhand.core.reading import NOT_USED
from evenhand.files.images.image import MAX_CHANNELS, Image, Inference, ReadAs, masks_of, of_segments
from evenhand.files.images.units import MM_PER_UNIT, unit_named, with_unit
from evenhand.geometry.grids import MAX_VOXELS, VoxelGrid
from evenhand.geometry.masks import Mask, chunks_of, union

MAX_HEADER_BYTES = 2**24
_DETACHED = "Its header is damaged, or keeps the voxels in another file."
_UNUSED_FIELDS = ("thicknesses", "axis mins", "axis maxs", "old min", "old max", "sample units")
_UNNAMED = re.compile(r"(Segment_\d+)?")


def open_mha(path: Path, file: BinaryIO, read_as: ReadAs) -> Image:
    # Every mention counts, since one in a comment could stand before the one that ITK obeys.
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        sources = re.findall(rb"ElementDataFile([^\n]{0,99})(\n?)", content)
    if not sources or not all(
        end and re.fullmatch(rb"\s*=\s*(LOCAL|Local|local)\s*", s) for s, end in sources
    ):
        raise Problem("unreadable", _DETACHED)
    return _opened(path, "MetaImageIO", None, read_as, MAX_CHANNELS)


def open_nrrd(path: Path, file: BinaryIO, read_as: ReadAs) -> Image:
    fields, keys = nrrd_header(file)
    units = re.findall(r'"([^"]*)"', fields.get("space units") or fields.get("units", ""))
    lengths = list(filter(None, map(unit_named, units)))
    unit = "mm" if len(set(lengths)) > 1 else next(filter(None, [*lengths, *units]), None)
    from_slicer = path.name.lower().endswith(".seg.nrrd") or any(
        re.match(r"Segment(ation|\d+)_", key) for key in keys
    )
    listed = "list" in fields.get("kinds", "").split()
    most = MAX_VOXELS if from_slicer or listed else MAX_CHANNELS
    image = _opened(path, "NrrdImageIO", unit, read_as, most)
    if len(set(lengths)) > 1 and "unit" not in read_as:
        image = replace(image, grid=_in_mixed_units(image.grid, lengths, of_space="space units" in fields))
    unused = [Inference(f'field "{f}"', NOT_USED, "it moves no voxel") for f in _UNUSED_FIELDS if f in fields]
    image = replace(image, reading=(*image.reading, *unused), vectors=_vectors(fields))
    if from_slicer:
        image = replace(image, grid=replace(image.grid, cropped=True), names=segment_names(keys))
    if from_slicer and math.prod(image.grid.shape) == 1:  # how Slicer saves empty segments
        return _empty(image.grid, image)
    return _layered(image, keys) if (from_slicer or listed) and image.channels > 1 else image


def nrrd_header(file: BinaryIO) -> tuple[dict[str, str], dict[str, str]]:
    """Its fields, and its pairs of key and value."""
    lines, left = [], MAX_HEADER_BYTES
    while (line := file.readline(left)) not in (b"\n", b"\r\n"):
        left -= len(line)
        if not left:
            raise Problem(
                "too large", f"Its header is longer than the limit of {MAX_HEADER_BYTES >> 20} MiB."
            )
        if not line or re.search(rb"(?i)data ?file:", line):
            raise Problem("unreadable", _DETACHED)
        lines.append(line.decode(errors="replace").rstrip())
    entries = [entry for line in lines if (entry := re.fullmatch(r"([^#].*?):([= ])(.*)", line))]
    fields = {entry[1].lower(): entry[3].strip() for entry in entries if entry[2] == " "}
    return fields, {entry[1]: entry[3].strip() for entry in entries if entry[2] == "="}


def segment_names(keys: dict[str, str]) -> dict[int, str]:
    """By number. One that kept the name that Slicer gave it has none."""
    names = {number: keys.get(f"Segment{index}_Name", "") for index, number in _numbers(keys).items()}
    return {number: "" if _UNNAMED.fullmatch(name) else name for number, name in names.items()}


def _in_mixed_units(grid: VoxelGrid, units: list[str], *, of_space: bool) -> VoxelGrid:
    """Each is that of an axis of space, or else of an axis of the array."""
    assert grid.affine is not None
    scale = np.diag([*(MM_PER_UNIT[unit] for unit in units), 1, 1][:4])
    affine = scale @ grid.affine if of_space else grid.affine @ scale
    steps = np.linalg.norm(affine[:3, : len(grid.shape)], axis=0)
    return replace(grid, affine=affine, spacing=tuple(steps[::-1].tolist()))


def _numbers(keys: dict[str, str]) -> dict[int, int]:
    """By segment: its label, or its place in the list where layers use a label twice."""
    indices = sorted({int(match[1]) for key in keys if (match := re.match(r"Segment(\d{1,6})_", key))})
    labels = [int(keys.get(f"Segment{index}_LabelValue", 1)) for index in indices]
    return dict(
        zip(indices, labels if len(set(labels)) == len(labels) else range(1, len(labels) + 1), strict=True)
    )


def _layered(image: Image, keys: dict[str, str]) -> Image:
    """Slicer puts segments that overlap in layers. Before 4.11, each segment had its own."""
    grid, numbers = image.grid, _numbers(keys)

    def segments() -> dict[int, Mask]:
        layers = [masks_of(Image(grid, lambda a=layer: chunks_of(a)).labels()) for layer in image.array()]  # type: ignore[misc]
        found = {}
        for index, number in numbers.items():
            layer, label = (
                layers[int(keys.get(f"Segment{index}_Layer", index))],
                keys.get(f"Segment{index}_LabelValue"),
            )
            found[number] = union(grid.shape, [layer[at] for at in layer if not label or at == int(label)])
        if numbers:
            return found
        labels = sorted({label for layer in layers for label in layer})
        found = {at: union(grid.shape, [layer[at] for layer in layers if at in layer]) for at in labels}
        if labels == [1] and found[1].size == math.prod(grid.shape):
            raise Problem("probabilities", "It has a channel for each class. Save one label for each voxel.")
        return found

    why = "the header lists the segments of each" if numbers else "the header calls them a list"
    line = Inference(
        "layers", "segments that may overlap" if numbers else "joined, label by label", why, "", not numbers
    )
    layered = of_segments(grid, segments, image.names)
    return replace(layered if numbers else image, segments=segments, reading=(*image.reading, line))


def _empty(grid: VoxelGrid, image: Image) -> Image:
    line = Inference("geometry", NOT_USED, "Slicer saves empty segments as one voxel")
    return replace(
        of_segments(grid, dict, image.names), reading=(line,), drawn_on=lambda other: _empty(other, image)
    )


def _vectors(fields: dict[str, str]) -> str:
    frame = [float(number) for number in re.findall(r"[^\s(),]+", fields.get("measurement frame", ""))]
    if frame and not np.allclose(frame, np.eye(math.isqrt(len(frame))).ravel()):
        return "in a measurement frame of its own"
    space = fields.get("space", "").lower()
    return "RAS" if space.startswith(("right-anterior", "ras")) else "LPS"


def _opened(path: Path, decoder: str, unit: str | None, read_as: ReadAs, most_channels: int) -> Image:
    itk = require("SimpleITK", extra="itk", purpose="Reading MHA and NRRD files")
    reader: Any = itk.ImageFileReader()
    reader.SetImageIO(decoder)
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    sides, channels, reading = reader.GetSize(), reader.GetNumberOfComponents(), []
    rank = min(len(sides), 3)
    if rank < 2 or math.prod(sides[3:]) > 1 or channels > most_channels:
        raise Problem("shape", "It is not a 2D or 3D image with one value, colour or vector for each voxel.")
    if channels * math.prod(sides) > MAX_VOXELS:
        raise Problem("too large", f"The header declares more than the limit of {MAX_VOXELS:,} values.")
    if len(sides) > 3:
        reading.append(Inference("fourth axis", NOT_USED, "it has one time point"))
    affine, spacing = np.eye(4), reader.GetSpacing()[:rank]
    affine[:rank, :rank] = np.reshape(reader.GetDirection(), (len(sides), -1))[:rank, :rank] * spacing
    affine[:rank, 3] = reader.GetOrigin()[:rank]
    affine[:2] *= -1  # ITK's axes point left and posterior
    grid = with_unit(
        VoxelGrid(sides[:rank][::-1], spacing[::-1], affine, basis="matrix"), unit, read_as, reading
    )

    def chunks() -> Iterator[Array]:
        image = reader.Execute()
        yield from chunks_of(itk.GetArrayViewFromImage(image).reshape(-1, channels).T)

    return Image(grid, chunks, channels, vectors="LPS", reading=tuple(reading))
