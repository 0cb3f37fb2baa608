"""PNG and TIFF, which a library decodes whole."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from evenhand.core.arrays import Array, Ints
from evenhand.core.problems import Problem
from evenhand.core.reading import NOT_USED
from evenhand.files.images.image import MAX_CHANNELS, SPACING_FLAG, Image, Inference, ReadAs, colour_labels
from evenhand.files.images.units import MM_PER_UNIT, unit_named, with_unit
from evenhand.geometry.grids import VoxelGrid
from evenhand.geometry.masks import chunks_of

EITHER_PIXELS = "--read-as pixels=stored|shown"
_MAX_COLOUR_PIXELS = 2**27
_DEFAULT_DPI = (1, 72, 96, 300)  # what programs write when they know nothing
_WHITE_IS_ZERO, _PALETTE, _LUMA = 0, 3, 6
_RESOLUTION_UNITS = {2: "inch", 3: "cm", 4: "mm", 5: "um"}


def open_png(file: BinaryIO, read_as: ReadAs) -> Image:
    from PIL import PngImagePlugin

    depth = file.read(25)[-1]
    file.seek(0)
    picture, reading = PngImagePlugin.PngImageFile(file), []
    if "dpi" in picture.info:
        reading.append(Inference("resolution", NOT_USED, "a PNG states it for printing", SPACING_FLAG))
    grid, channels = VoxelGrid(picture.size[::-1]), len(picture.getbands())
    if depth == 16 and channels > 1:  # Pillow would keep only the upper 8 bits
        import imagecodecs

        def decode() -> Array:
            file.seek(0)
            return np.asarray(imagecodecs.png_decode(file.read()))

        return _picture(grid, channels, decode, 2**16 - 1, reading)
    white = 1 if picture.mode == "1" else 2**16 - 1 if depth == 16 else 255
    image = _picture(grid, channels, lambda: np.asarray(picture), white, reading)
    if picture.mode != "P" or read_as.get("pixels") == "stored":
        return image
    assert picture.palette
    colours = np.zeros((256, 3), np.uint8)
    listed = np.frombuffer(bytes(picture.palette.palette), np.uint8).reshape(-1, 3)
    colours[: len(listed)] = listed
    # An overlay's background is transparent, whatever its colour.
    clear = picture.info.get("transparency", b"")
    colours[[clear] if isinstance(clear, int) else np.flatnonzero(np.frombuffer(clear, np.uint8) == 0)] = 0
    return replace(image, palette=colour_labels(colours.T))


def open_tiff(file: BinaryIO, read_as: ReadAs) -> Image:
    import tifffile

    logging.getLogger("tifffile").disabled = True
    # These kinds of TIFF may name other files.
    tiff = tifffile.TiffFile(file, _multifile=False, is_ndtiff=False, is_mmstack=False)
    (series, *others), reading = tiff.series, list[Inference]()
    page: Any = series.keyframe
    channels = series.shape[series.axes.index("S")] if "S" in series.axes else 1
    shape = tuple(side for side, axis in zip(series.shape, series.axes, strict=True) if axis != "S")
    shape = (*(side for side in shape[:-2] if side > 1 or len(shape) == 3), *shape[-2:])
    if len(shape) not in (2, 3) or any(other.keyframe.size >= page.size for other in others):
        raise Problem("shape", "It is not one 2D image or one stack of them.")
    if others or series.is_pyramidal:
        reading.append(Inference("smaller images", NOT_USED, "they are a pyramid's levels, or previews"))
    if page.photometric > _PALETTE and not (page.photometric == _LUMA and page.compression in (6, 7)):
        raise Problem(
            "invalid values", "Its colours are not greys, RGB or a palette's. Save it as one of these."
        )
    white = 2**page.bitspersample - 1 if series.dtype.kind in "ub" else 0
    orientation = int(page.tags.valueof("Orientation", 1))
    grid = _tiff_grid(tiff, page, shape, read_as, reading)
    if orientation != 1:
        reading.append(Inference("rows and columns", "turned or mirrored", "the tag Orientation says so"))
    if orientation > 4:
        grid = replace(_swapped(grid), others=tuple(map(_swapped, grid.others)))

    def decode() -> Array:
        array = series.asarray(maxworkers=1)
        array = np.moveaxis(array, series.axes.index("S"), -1) if "S" in series.axes else array
        return _upright(array.reshape(*shape, channels), orientation)

    if page.photometric == _WHITE_IS_ZERO and read_as.get("pixels") != "stored":
        if not white or channels > 1:
            raise Problem("invalid values", "It shows 0 as white, and has no black. Save it with 0 as black.")
        stored = decode().astype(np.min_scalar_type(white))
        # tifffile marks every boolean array so, unless it is told otherwise.
        unmeant = (
            white == 1 and tiff.is_shaped and "pixels" not in read_as and bool(_rim(stored).mean() < 0.5)
        )
        why = "the header shows 0 as white" + ", but so tifffile saves booleans, and the rim is 0" * unmeant
        reading.append(Inference("values", "as stored" if unmeant else "inverted", why, EITHER_PIXELS, True))
        return _picture(grid, 1, lambda: stored if unmeant else white - stored, white, reading)
    image = _picture(grid, channels, decode, white, reading)
    if page.photometric != _PALETTE or read_as.get("pixels") == "stored":
        return image
    return replace(image, palette=_tiff_palette(page.colormap))


def _tiff_palette(colours: Array) -> Ints:
    """The entries have 16 bits, of which some programs fill only the lower 8."""
    return colour_labels(colours >> 8 if colours.max() > 255 else colours)


def _tiff_grid(
    tiff: Any, page: Any, shape: tuple[int, ...], read_as: ReadAs, reading: list[Inference]
) -> VoxelGrid:
    plain, steps = VoxelGrid(shape), _tiff_steps(tiff, page)[-len(shape) :]
    if not all(steps[-2:]):
        return plain
    numbers, units = zip(*filter(None, steps), strict=True)
    for_printing = units[-1] == "inch" and not tiff.is_imagej
    if "spacing" in read_as:
        why = "you gave the spacing"
    elif len(numbers) < len(shape):
        why = "it states no spacing between slices"
    elif for_printing and round(1 / numbers[-1], 1) in _DEFAULT_DPI:
        why = "it is the number of dots per inch that programs write by default"
    else:
        sizes = [number * MM_PER_UNIT[unit] for number, unit in zip(numbers, units, strict=True)]
        # A resolution is a fraction, in which 1 mm may come out as 1.00000002.
        mm = MM_PER_UNIT[units[-1]]
        spacing = tuple(float(f"{step:.6g}") / mm for step in sizes)
        reading.append(Inference("resolution", "the spacing", "the header states it", SPACING_FLAG, True))
        # Any program may set the dots per inch, so they are no reason to refuse a prediction.
        others = (replace(plain, basis="pixels without their size"),) if for_printing else ()
        return with_unit(
            VoxelGrid(shape, spacing, basis="resolution", others=others), units[-1], read_as, reading
        )
    reading.append(Inference("resolution", NOT_USED, why, SPACING_FLAG))
    return plain


def _tiff_steps(tiff: Any, page: Any) -> list[tuple[float, str] | None]:
    """Between slices, rows and columns: each a number and its unit."""
    stated: list[tuple[Any, Any]]
    if tiff.is_ome:
        from xml.etree import ElementTree

        pixels = next(ElementTree.fromstring(tiff.ome_metadata).iterfind(".//{*}Pixels"))
        stated = [(pixels.get(f"PhysicalSize{a}"), pixels.get(f"PhysicalSize{a}Unit", "um")) for a in "ZYX"]
        if stated[-1][0]:
            return _lengths(stated)
    imagej = tiff.imagej_metadata or {}
    unit = imagej.get("unit") or _RESOLUTION_UNITS.get(page.tags.valueof("ResolutionUnit", 2))
    stated = [(imagej.get("spacing", 1 if "unit" in imagej else None), imagej.get("zunit", unit))]
    for axis in "YX":
        dots, length = page.tags.valueof(f"{axis}Resolution", (0, 0))[:2]
        stated.append((dots and length / dots, imagej.get(f"{axis.lower()}unit", unit)))
    return _lengths(stated)


def _lengths(stated: list[tuple[Any, Any]]) -> list[tuple[float, str] | None]:
    named = [(abs(float(number or 0)), unit_named(str(unit))) for number, unit in stated]
    return [(number, unit) if number and unit else None for number, unit in named]


def _upright(array: Array, orientation: int) -> Array:
    """The last three axes are rows, columns and channels."""
    array = array.swapaxes(-2, -3) if orientation > 4 else array
    flips = {2: (-2,), 3: (-2, -3), 4: (-3,), 6: (-2,), 7: (-2, -3), 8: (-3,)}
    return np.flip(array, flips.get(orientation, ()))


def _swapped(grid: VoxelGrid) -> VoxelGrid:
    shape, spacing = grid.shape, grid.spacing
    return replace(grid, shape=shape[:-2] + shape[:-3:-1], spacing=spacing and spacing[:-2] + spacing[:-3:-1])


def _rim(array: Array) -> Array:
    return np.concatenate([array.take([0, -1], axis).ravel() for axis in (-2, -3)])


def _picture(
    grid: VoxelGrid, channels: int, decode: Callable[[], Array], white: int, reading: list[Inference]
) -> Image:
    if channels == 1:
        return Image(grid, lambda: chunks_of(decode()), reading=tuple(reading), white=white)
    if channels > MAX_CHANNELS or math.prod(grid.shape) > _MAX_COLOUR_PIXELS:
        raise Problem("too large", f"It has {channels} channels of {math.prod(grid.shape):,} pixels.")
    # Only the pixels tell a colour picture from a grey one that was saved in colour.
    planes = decode().reshape(math.prod(grid.shape), -1).T
    colours, alpha = (planes[:-1], planes[-1]) if len(planes) in (2, 4) else (planes, None)
    if alpha is not None and alpha.min() != alpha.max():
        raise Problem("invalid values", "Parts of it are transparent. Save it without an alpha channel.")
    if alpha is not None:
        reading.append(Inference("alpha channel", NOT_USED, "it is the same everywhere"))
    if len(colours) > 1 and (colours == colours[0]).all():
        colours = colours[:1]
        reading.append(Inference("colours", "greys", "red, green and blue are equal"))
    return Image(grid, lambda: chunks_of(colours), len(colours), reading=tuple(reading), white=white)
