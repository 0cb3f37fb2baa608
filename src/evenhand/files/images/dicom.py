"""DICOM segmentations and RT structure sets, and the grid of the scan that they were drawn on."""

import os
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np

from evenhand.core.arrays import Array, Floats, Ints
from evenhand.core.errors import InputError
from evenhand.core.optional import require
from evenhand.core.problems import Problem
from evenhand.core.reading import NOT_USED
from evenhand.files.images.image import Image, Inference, masks_of, of_segments
from evenhand.files.images.structure_set import open_structure_set
from evenhand.geometry.grids import DRIFT, VoxelGrid
from evenhand.geometry.masks import Mask, Runs, chunks_of, encode, union

MAX_DICOM_BYTES = 2**31
MAX_FRAMES = 2**17
_LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
_STORAGE_CLASS = re.compile(rb"1\.2\.840\.10008\.5\.1\.4\.1\.1\.([0-9.]+)")
_OF_SEGMENTS = (b"66.4", b"66.7", b"481.3")


def is_dicom(head: bytes) -> bool:
    """Planning systems often leave out the preamble, and start with the first element."""
    return head[128:132] == b"DICM" or (head[:2] in (b"\2\0", b"\10\0") and bool(_STORAGE_CLASS.search(head)))


def dicom_role(path: Path) -> Literal["segments", "scan", ""]:
    """From its first bytes, so that it needs no extra. Empty where they do not tell."""
    try:
        with path.open("rb") as file:
            storage = _STORAGE_CLASS.search(file.read(2**10))
    except OSError:
        return ""
    return "" if not storage else "segments" if storage[1] in _OF_SEGMENTS else "scan"


def open_dicom(file: BinaryIO) -> Image:
    dataset = _dataset(file)
    with _quietly():
        if "StructureSetROISequence" in dataset:
            return open_structure_set(dataset)
        if "SegmentSequence" in dataset:
            return _segmentation(dataset)
    raise Problem("unreadable", "It is DICOM, but neither a segmentation nor a structure set.")


def scan_grid(paths: Sequence[Path]) -> VoxelGrid | None:
    """Of one series with a file for each slice. None if the files are not that."""
    slices = []
    try:
        for path in paths:
            with path.open("rb") as file:
                slices.append(_dataset(file, stop_before_pixels=True))
        with _quietly():
            slices = [one for one in slices if "ImagePositionPatient" in one and one.Modality != "RTDOSE"]
            if len({one.SeriesInstanceUID for one in slices}) != 1:
                return None
            positions = np.array([one.ImagePositionPatient for one in slices], float)
            return _stacked(slices[0], slices[0], slices[0].ImageOrientationPatient, positions, [])[0]
    except (InputError, MemoryError):
        raise
    except Exception:  # decoders raise errors of every type
        return None


def _dataset(file: BinaryIO, **options: bool) -> Any:
    pydicom = require("pydicom", extra="dicom", purpose="Reading DICOM files")
    if os.fstat(file.fileno()).st_size > MAX_DICOM_BYTES:
        raise Problem("too large", f"It is larger than the limit of {MAX_DICOM_BYTES >> 30} GiB.")
    with _quietly():
        return pydicom.dcmread(file, force=True, **options)


@contextmanager
def _quietly() -> Iterator[None]:
    """pydicom's warnings quote the file's values, which may be a patient's."""
    with warnings.catch_warnings(action="ignore"):
        yield


def _segmentation(dataset: Any) -> Image:
    count, reading = int(dataset.get("NumberOfFrames", 1)), list[Inference]()
    if count > MAX_FRAMES:
        raise Problem("too large", f"It has {count:,} frames; the limit is {MAX_FRAMES:,}.")
    frames = dataset.get("PerFrameFunctionalGroupsSequence") or []
    if "TotalPixelMatrixRows" in dataset or len(frames) != count:
        raise Problem("shape", "Its frames are a slide's tiles, or are not all described.")
    shared = (dataset.get("SharedFunctionalGroupsSequence") or [{}])[0]

    def each(group: str) -> list[Any]:
        return [(frame.get(group) or shared.get(group) or [{}])[0] for frame in frames]

    names = {int(one.SegmentNumber): str(one.get("SegmentLabel") or "") for one in dataset.SegmentSequence}
    is_label_map = dataset.SegmentationType == "LABELMAP"
    background = int(dataset.get("PixelPaddingValue") or 0) if is_label_map else None
    names.pop(background, None)  # type: ignore[arg-type]
    numbers = [int(one.get("ReferencedSegmentNumber", 0)) for one in each("SegmentIdentificationSequence")]
    grid, planes = _frames_grid(dataset, each, reading)
    if len(set(zip(numbers, planes.tolist(), strict=True))) < count:
        raise Problem("shape", "Several of its frames lie in one place, as in a series over time.")
    full, area = int(dataset.get("MaximumFractionalValue") or 1), dataset.Rows * dataset.Columns

    def stored() -> Iterator[tuple[int, Runs]]:
        for number, plane, frame in zip(numbers, planes, _frames(dataset, count), strict=True):
            runs, at = (
                encode(frame if not background else np.where(frame == background, 0, frame)),
                plane * area,
            )
            yield number, Runs(Mask(grid.shape, runs.mask.starts + at, runs.mask.stops + at), runs.values)

    def segments() -> dict[int, Mask]:
        pieces = defaultdict(list)
        for number, runs in stored():
            if not is_label_map and (runs.values != full).any():
                raise Problem(
                    "probabilities", "Its segments hold fractions. Save it as a binary segmentation."
                )
            for label, mask in (masks_of(runs) if is_label_map else {number: runs.mask}).items():
                pieces[label].append(mask)
        return {number: union(grid.shape, pieces[number]) for number in sorted(pieces)}

    def fractions() -> Iterator[Array]:
        highest = np.zeros((np.prod(grid.shape) // area, area), np.uint8)
        for plane, frame in zip(planes, _frames(dataset, count), strict=True):
            np.maximum(highest[plane], frame.ravel(), out=highest[plane])
        return chunks_of(highest)

    image = replace(of_segments(grid, segments, names), reading=tuple(reading))
    return replace(image, chunks=fractions, slope=1 / full) if full > 1 else image


def _frames(dataset: Any, count: int) -> Iterator[Array]:
    shape = dataset.Rows, dataset.Columns
    if dataset.BitsAllocated > 1 or dataset["PixelData"].is_undefined_length:
        with _quietly():
            yield from require("pydicom.pixels", extra="dicom", purpose="Reading DICOM files").iter_pixels(
                dataset
            )
        return
    # Frames of bits need not start at a byte.
    packed, area = np.frombuffer(dataset.PixelData, np.uint8), shape[0] * shape[1]
    if 8 * len(packed) < count * area:
        raise EOFError
    for at in range(0, count * area, area):
        bits = np.unpackbits(packed[at // 8 : (at + area + 7) // 8], bitorder="little")
        yield bits[at % 8 : at % 8 + area].reshape(shape)


def _frames_grid(dataset: Any, each: Any, reading: list[Inference]) -> tuple[VoxelGrid, Ints]:
    measures = each("PixelMeasuresSequence")
    positions = [one.get("ImagePositionPatient") for one in each("PlanePositionSequence")]
    if not any(positions):  # a radiograph has no place in the patient
        spacing = tuple(map(float, measures[0].get("PixelSpacing") or ())) or None
        return VoxelGrid((dataset.Rows, dataset.Columns), spacing), np.zeros(len(positions), np.int64)
    planes = [
        [*one.ImageOrientationPatient, *sizes.PixelSpacing]
        for one, sizes in zip(each("PlaneOrientationSequence"), measures, strict=True)
    ]
    if np.ptp(np.array(planes, float), axis=0).max() > 1e-3:
        raise Problem("orientation", "Its frames differ in their orientation or their spacing.")
    grid, indices = _stacked(dataset, measures[0], planes[0][:6], np.array(positions, float), reading)
    reading.append(
        Inference("frames that it leaves out", "background", "a segmentation may omit empty frames")
    )
    return replace(grid, cropped=True), indices


def _stacked(
    dataset: Any, measures: Any, orientation: Any, positions: Floats, reading: list[Inference]
) -> tuple[VoxelGrid, Ints]:
    """The grid that holds these planes, and each one's slice in it."""
    across, down = np.array(orientation, float).reshape(2, 3)
    normal, (row_step, column_step) = np.cross(across, down), map(float, measures.PixelSpacing)
    heights = positions @ normal
    low, high = positions[heights.argmin()], positions[heights.argmax()]
    step, why = _slice_step(measures, np.diff(np.unique(heights.round(2))))
    reading.append(Inference("spacing between slices", why, "it fits the frames' positions"))
    if "SliceThickness" in measures and why != "SliceThickness":
        reading.append(Inference("SliceThickness", NOT_USED, "slices may overlap, or leave gaps"))
    count = round(np.ptp(heights) / step)
    through = (high - low) / count if count else normal * step  # a tilted gantry shears the stack
    affine = np.eye(4)
    affine[:3] = np.column_stack([across * column_step, down * row_step, through, low])
    length = float(np.linalg.norm(through))
    spacing = (step if abs(length - step) * count < 0.02 else length, row_step, column_step)
    grid = VoxelGrid(
        (count + 1, dataset.Rows, dataset.Columns), spacing, _LPS_TO_RAS @ affine, 1.0, basis="frames"
    )
    indices = np.linalg.solve(affine[:3, :3], (positions - low).T)
    planes = np.rint(indices[2])
    if np.abs([*indices[:2], indices[2] - planes]).max() > DRIFT:
        raise Problem("spacing", "Its frames are not evenly spaced along one line.")
    return grid, planes.astype(np.int64)


def _slice_step(measures: Any, gaps: Floats) -> tuple[float, str]:
    """Since empty frames may be left out, a gap may span several slices."""
    gaps = gaps[gaps > 0.015]
    stated = [
        (abs(float(measures.get(name) or 0)), name) for name in ("SpacingBetweenSlices", "SliceThickness")
    ]
    smallest = [(float(gaps[gaps < 1.5 * gaps.min()].mean()), "the smallest gap")] if len(gaps) else []
    is_even = len(gaps) > 1 and bool(np.ptp(gaps) < DRIFT * gaps.min())
    for step, why in [stated[0], *smallest * is_even, stated[1], *smallest]:
        if step and (np.abs(gaps / step - np.maximum(np.rint(gaps / step), 1)) < 0.05).all():
            return step, why
    raise Problem("spacing", "Its frames are not evenly spaced, or it states no spacing between slices.")
