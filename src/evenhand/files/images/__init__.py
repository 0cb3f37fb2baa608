"""NIfTI, PNG, TIFF, MHA, NRRD and DICOM files. The header is read and checked before any voxel is."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from evenhand.core.arrays import Array
from evenhand.core.errors import InputError
from evenhand.core.problems import Problem
from evenhand.files.images.dicom import is_dicom, open_dicom
from evenhand.files.images.image import Image, Inference, ReadAs
from evenhand.files.images.itk import open_mha, open_nrrd
from evenhand.files.images.nifti import open_nifti
from evenhand.files.images.pictures import open_png, open_tiff
from evenhand.geometry.grids import VoxelGrid
from evenhand.geometry.masks import chunks_of

_MACHINE_FAULTS = (errno.EIO, errno.ESTALE, errno.ENOMEM, errno.ENOENT, errno.EMFILE)


@contextmanager
def open_image(path: Path | Array, read_as: ReadAs | None = None) -> Iterator[Image]:
    """Tell the format by the content. Whatever goes wrong in opening or decoding the file is a `Problem`."""
    if not isinstance(path, Path):
        yield Image(VoxelGrid(path.shape), lambda: chunks_of(path))
        return
    with decoding(path), path.open("rb") as file:
        yield _with_shear(_opened(path, file, read_as or {}))


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Turns what a decoder raises into a `Problem`, unless the machine is at fault."""
    try:
        if not path.is_file():
            raise Problem("unreadable", "It is not a regular file, or is a broken link.")
        yield
    except (Problem, InputError, MemoryError, ImportError):
        raise
    except EOFError:
        raise Problem("truncated", "The file ends before its last voxel.") from None
    except PermissionError:
        raise Problem("unreadable", "Permission to read it was denied.") from None
    except Exception as error:  # decoders raise errors of every type
        if getattr(error, "errno", None) in _MACHINE_FAULTS:
            raise
        if "allocate memory" in str(error):  # how ITK says it
            raise MemoryError from None
        raise Problem("unreadable", f"The file is damaged or cut short ({type(error).__name__}).") from None


def _opened(path: Path, file: BinaryIO, read_as: ReadAs) -> Image:
    head = file.read(2**10)
    file.seek(0)
    if not head:
        raise Problem("truncated", "The file is empty.")
    if head.startswith(b"\x89PNG"):
        return open_png(file, read_as)
    if head.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return open_tiff(file, read_as)
    if head.startswith(b"NRRD"):
        return open_nrrd(path, file, read_as)
    if is_dicom(head):
        return open_dicom(file)
    if path.suffix.lower() == ".mha":
        return open_mha(path, file, read_as)
    return open_nifti(file, read_as, zipped=head.startswith(b"\x1f\x8b"))


def _with_shear(image: Image) -> Image:
    if not (upright := image.grid.unsheared()):
        return image
    line = Inference(
        "shear", "a tilted gantry", "the axes are not at right angles; distances take them to be"
    )
    grid = replace(image.grid, others=(*image.grid.others, *upright))
    return replace(image, grid=grid, reading=(*image.reading, line))
