"""NIfTI-1 and NIfTI-2, inflated a piece at a time so that the volume is never whole in memory."""

import math
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from zlib_ng import gzip_ng

from evenhand.core.arrays import Array
from evenhand.core.problems import Problem
from evenhand.files.images.image import Image
from evenhand.geometry.grids import MAX_VOXELS, VoxelGrid
from evenhand.geometry.masks import CHUNK_BYTES

MAX_EXTENSION_BYTES = 2**26
_MM_PER_UNIT = {1: 1000.0, 3: 0.001}  # metres and microns
_DISPLACEMENT_INTENT = 1006


def open_nifti(file: BinaryIO, *, zipped: bool) -> Image:
    stream: Any = gzip_ng.GzipNGFile(fileobj=file) if zipped else file  # type: ignore[no-untyped-call]
    header = _header(stream)
    rank, *sides = (int(side) for side in header["dim"])
    if not 2 <= rank <= 7 or min(sides[:rank]) < 1:
        raise Problem("unreadable", "The header does not declare a 2D or 3D image.")
    shape, channels = tuple(sides[: min(rank, 3)][::-1]), math.prod(sides[3:rank])
    dtype, unit = header.get_data_dtype(), _MM_PER_UNIT.get(int(header["xyzt_units"]) & 7, 1.0)
    spacing = tuple(abs(float(step)) * unit for step in header["pixdim"][len(shape) : 0 : -1])
    affine, notes = None, []
    if header["sform_code"] > 0 or header["qform_code"] > 0:
        if header["pixdim"][0] not in (1, -1):
            header["pixdim"][0] = 1
        with np.errstate(all="ignore"):  # the grid refuses what is not finite
            affine = np.diag([unit, unit, unit, 1]) @ header.get_best_affine()
        steps = tuple(np.linalg.norm(affine[:3, : len(shape)], axis=0)[::-1].tolist())
        if not all(step > 0 for step in spacing):
            spacing = steps
        elif not np.allclose(steps, spacing, rtol=1e-2, atol=0):
            notes.append("the header's spacing and its orientation matrix disagree; used the spacing")
    grid = VoxelGrid(shape, spacing, affine)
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
    vectors = "" if rank < 5 else "RAS" if header["intent_code"] == _DISPLACEMENT_INTENT else "LPS"
    return Image(grid, chunks, channels, slope or 1.0, intercept or 0.0, vectors, tuple(notes))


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
    raise Problem("unreadable", "It is not a NIfTI, PNG, TIFF, MHA or NRRD image.")
