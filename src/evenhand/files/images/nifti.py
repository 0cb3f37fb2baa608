"""NIfTI-1 and NIfTI-2, inflated a piece at a time so that the volume is never whole in memory."""

import math
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from zlib_ng import gzip_ng

from evenhand.core.arrays import Array
from evenhand.core.problems import Problem
from evenhand.core.reading import NOT_USED
from evenhand.files.images.image import Image, Inference, ReadAs
from evenhand.files.images.units import with_unit
from evenhand.geometry.grids import MAX_VOXELS, VoxelGrid
from evenhand.geometry.masks import CHUNK_BYTES

MAX_EXTENSION_BYTES = 2**26
_UNITS = {1: "m", 2: "mm", 3: "um"}
_DISPLACEMENT_INTENT = 1006
_NIFTYREG_KINDS = {0: "RAS-positions", 1: "RAS"}  # by intent_p1; the rest are splines and velocities
_EITHER_MATRIX = "--read-as matrix=sform|qform"


def open_nifti(file: BinaryIO, read_as: ReadAs, *, zipped: bool) -> Image:
    stream: Any = gzip_ng.GzipNGFile(fileobj=file) if zipped else file  # type: ignore[no-untyped-call]
    header = _header(stream)
    rank, *sides = (int(side) for side in header["dim"])
    if not 2 <= rank <= 7 or min(sides[:rank]) < 1:
        raise Problem("unreadable", "The header does not declare a 2D or 3D image.")
    shape, channels = tuple(sides[: min(rank, 3)][::-1]), math.prod(sides[3:rank])
    dtype, notes, reading = header.get_data_dtype(), list[str](), list[Inference]()
    grid = _grid(header, shape, read_as.get("matrix"), notes, reading)
    grid = with_unit(grid, _UNITS.get(int(header["xyzt_units"]) & 7), read_as, reading)
    if channels * math.prod(shape) > MAX_VOXELS:
        raise Problem("too large", f"The header declares {channels:,} values for each voxel.")
    if dtype.kind not in "uif" or dtype.itemsize > 8:
        raise Problem("invalid values", "Its voxels are not plain numbers.")
    offset = float(header["vox_offset"]) or header.single_vox_offset
    if not header.sizeof_hdr <= offset <= MAX_EXTENSION_BYTES:
        raise Problem("unreadable", f"The header puts the voxels at byte {offset:,.0f}.")

    def chunks() -> Iterator[Array]:
        stream.read(int(offset) - header.sizeof_hdr)
        buffer = np.empty(CHUNK_BYTES, np.uint8)
        for left in range(channels * math.prod(shape) * dtype.itemsize, 0, -CHUNK_BYTES):
            if stream.readinto(buffer[:left]) < min(left, CHUNK_BYTES):
                raise EOFError
            yield buffer[:left].view(dtype)
        # Reaching the end is what checks a gzip file's checksum.
        if len(stream.read(CHUNK_BYTES)) == CHUNK_BYTES:
            raise Problem("unreadable", "It holds more data than its header declares.")

    slope, intercept = header.get_slope_inter()
    if (slope or 1, intercept or 0) != (1, 0):
        reading.append(Inference("values", "scaled", "the header has scl_slope and scl_inter"))
    if rank > 3 and channels == 1:
        reading.append(Inference("fourth axis", NOT_USED, "it has one time point"))
    if offset > header.single_vox_offset:
        reading.append(Inference("header extensions", NOT_USED, "NIfTI gives them no meaning"))
    return Image(
        grid, chunks, channels, slope or 1.0, intercept or 0.0, _vectors(header), tuple(notes), tuple(reading)
    )


def _grid(
    header: Any, shape: tuple[int, ...], chosen: str | None, notes: list[str], reading: list[Inference]
) -> VoxelGrid:
    spacing = tuple(abs(float(step)) for step in header["pixdim"][len(shape) : 0 : -1])
    stated = [name for name in ("sform", "qform") if header[f"{name}_code"] > 0]
    if not stated:
        return VoxelGrid(shape, spacing)
    if header["pixdim"][0] not in (1, -1):
        header["pixdim"][0] = 1
    first, *rest = [chosen] if chosen in stated else stated
    with np.errstate(all="ignore"):  # the grid refuses what is not finite
        affine = getattr(header, f"get_{first}")()
        steps = tuple(np.linalg.norm(affine[:3, : len(shape)], axis=0)[::-1].tolist())
    if not all(step > 0 for step in spacing):
        spacing = steps
    elif not np.allclose(steps, spacing, rtol=1e-2, atol=0):
        notes.append("the header's spacing and its orientation matrix disagree; used the spacing")
    grid, others = VoxelGrid(shape, spacing, affine, basis=first), []
    with suppress(Exception), np.errstate(all="ignore"):  # a damaged qform matters only where it is used
        if rest and not grid.is_placed_as(qform := header.get_qform()):
            others.append(VoxelGrid(shape, spacing, qform, basis="qform"))
    if others:
        notes.append("the header's two orientation matrices, the sform and the qform, disagree")
        why = "the two disagree, so a prediction with either one is taken to have the reference's voxel order"
        reading.append(Inference("matrix", "sform, else qform", why, _EITHER_MATRIX, True))
    else:
        why = "you said so" if first == chosen else "the qform adds nothing" if rest else "it is the only one"
        reading.append(Inference("matrix", first, why, _EITHER_MATRIX))
    return replace(grid, others=tuple(others))


def _vectors(header: Any) -> str:
    if header["dim"][0] < 5:
        return ""
    if header["intent_name"].item().startswith(b"NREG_TRANS"):
        return _NIFTYREG_KINDS.get(header["intent_p1"].item(), "a spline's or velocities")
    if header["intent_name"].item().startswith(b"Mapping"):  # SPM's deformations
        return "RAS-positions"
    return "RAS" if header["intent_code"] == _DISPLACEMENT_INTENT else "LPS"


def _header(stream: BinaryIO) -> Any:
    from nibabel import Nifti1Header, Nifti2Header

    start = stream.read(4)
    for kind in (Nifti1Header, Nifti2Header):
        for order in "<>":
            if start == struct.pack(f"{order}i", kind.sizeof_hdr):
                block = start + stream.read(kind.sizeof_hdr - 4)
                if len(block) < kind.sizeof_hdr:
                    raise EOFError
                header: Any = kind(block, order, check=False)  # type: ignore[no-untyped-call]
                if header["magic"].item() == kind.single_magic:
                    return header
    raise Problem("unreadable", "It is not a NIfTI, PNG, TIFF, MHA, NRRD or DICOM image.")
