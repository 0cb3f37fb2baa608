"""The formats that a library decodes whole: PNG, TIFF, MHA and NRRD."""

import logging
import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from evenhand.core.arrays import Array
from evenhand.core.optional import require
from evenhand.core.problems import Problem
from evenhand.files.images.image import Image
from evenhand.geometry.grids import VoxelGrid
from evenhand.geometry.masks import chunks_of

_MAX_CHANNELS = 4
_MAX_COLOUR_PIXELS = 2**27


def open_png(file: BinaryIO) -> Image:
    from PIL import PngImagePlugin

    picture = PngImagePlugin.PngImageFile(file)
    return _picture(VoxelGrid(picture.size[::-1]), len(picture.getbands()), lambda: np.asarray(picture))


def open_tiff(file: BinaryIO) -> Image:
    import tifffile

    logging.getLogger("tifffile").disabled = True
    tiff = tifffile.TiffFile(file, _multifile=False)
    series, page = tiff.series[0], tiff.pages.first
    channels = series.shape[series.axes.index("S")] if "S" in series.axes else 1
    shape = tuple(side for side, axis in zip(series.shape, series.axes, strict=True) if axis != "S")
    if len(shape) not in (2, 3) or len(tiff.series) > 1:
        raise Problem("shape", "It is not one 2D image or one stack of them.")

    def decode() -> Array:
        if page.compression not in tifffile.TIFF.DECOMPRESSORS:  # LZW, which Pillow has built in
            from PIL import ImageSequence, TiffImagePlugin

            file.seek(0)
            frames = [
                np.asarray(frame) for frame in ImageSequence.Iterator(TiffImagePlugin.TiffImageFile(file))
            ]
            return np.stack(frames)
        array = series.asarray(maxworkers=1)
        return np.moveaxis(array, series.axes.index("S"), -1) if "S" in series.axes else array

    return _picture(VoxelGrid(shape), channels, decode)


def open_itk(path: Path, head: bytes) -> Image:
    itk = require("SimpleITK", extra="itk", purpose="Reading MHA and NRRD files")
    nrrd = head.startswith(b"NRRD")
    # A header could otherwise name any file on the machine as its voxels, such as the reference.
    if nrrd:
        header = re.split(rb"\r?\n\r?\n", head, maxsplit=1)
        attached = len(header) == 2 and not re.search(rb"(?i)data ?file:", header[0])
    else:
        source = re.search(rb"ElementDataFile[^\n]*", head)
        attached = bool(source and re.fullmatch(rb"ElementDataFile\s*=\s*(LOCAL|Local|local)\s*", source[0]))
    if not attached:
        raise Problem("unreadable", "Its header is damaged, or keeps the voxels in another file.")
    reader = itk.ImageFileReader()
    reader.SetImageIO("NrrdImageIO" if nrrd else "MetaImageIO")
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    rank, channels = reader.GetDimension(), reader.GetNumberOfComponents()
    if rank not in (2, 3) or channels > _MAX_CHANNELS:
        raise Problem("shape", "It is not a 2D or 3D image with one value, colour or vector for each voxel.")
    affine = np.eye(4)
    affine[:rank, :rank] = np.reshape(reader.GetDirection(), (rank, rank)) * reader.GetSpacing()
    affine[:rank, 3] = reader.GetOrigin()
    affine[:2] *= -1  # ITK's axes point left and posterior
    grid = VoxelGrid(reader.GetSize()[::-1], reader.GetSpacing()[::-1], affine)

    def chunks() -> Iterator[Array]:
        image = reader.Execute()
        yield from chunks_of(itk.GetArrayViewFromImage(image).reshape(-1, channels).T)

    return Image(grid, chunks, channels, vectors="LPS")


def _picture(grid: VoxelGrid, channels: int, decode: Callable[[], Array]) -> Image:
    if channels == 1:
        return Image(grid, lambda: chunks_of(decode()))
    if channels > _MAX_CHANNELS or math.prod(grid.shape) > _MAX_COLOUR_PIXELS:
        raise Problem("too large", f"It has {channels} channels of {math.prod(grid.shape):,} pixels.")
    # Only the pixels tell a colour picture from a grey one that was saved in colour.
    planes = decode().reshape(-1, channels).T
    colours, alpha = (planes[:-1], planes[-1]) if channels in (2, 4) else (planes, None)
    if alpha is not None and alpha.min() != alpha.max():
        raise Problem("invalid values", "Parts of it are transparent. Save it without an alpha channel.")
    colours = colours[:1] if (colours == colours[0]).all() else colours
    return Image(grid, lambda: chunks_of(colours), len(colours))
