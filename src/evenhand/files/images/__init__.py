"""NIfTI, PNG, TIFF, MHA and NRRD files. The header is read and checked before any voxel is."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evenhand.core.arrays import Array
from evenhand.core.errors import InputError
from evenhand.core.problems import Problem
from evenhand.files.images.formats import open_itk, open_png, open_tiff
from evenhand.files.images.image import Image
from evenhand.files.images.nifti import open_nifti
from evenhand.geometry.grids import VoxelGrid
from evenhand.geometry.masks import chunks_of

_MACHINE_FAULTS = (errno.EIO, errno.ESTALE, errno.ENOMEM, errno.ENOENT, errno.EMFILE)


@contextmanager
def open_image(path: Path | Array) -> Iterator[Image]:
    """Tell the format by the content. Whatever goes wrong in opening or decoding the file is a `Problem`."""
    if not isinstance(path, Path):
        yield Image(VoxelGrid(path.shape), lambda: chunks_of(path))
        return
    try:
        if not path.is_file():
            raise Problem("unreadable", "It is not a regular file, or is a broken link.")
        with path.open("rb") as file:
            head = file.read(2**16)
            file.seek(0)
            if not head:
                raise Problem("truncated", "The file is empty.")
            if head.startswith(b"\x89PNG"):
                yield open_png(file)
            elif head.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
                yield open_tiff(file)
            elif head.startswith(b"NRRD") or path.suffix.lower() == ".mha":
                yield open_itk(path, head)
            else:
                yield open_nifti(file, zipped=head.startswith(b"\x1f\x8b"))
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
