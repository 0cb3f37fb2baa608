"""A displacement field in numpy's archive."""

import math
import zipfile
from pathlib import Path

import numpy as np

from evenhand.core.arrays import Array
from evenhand.core.problems import Problem
from evenhand.files.images import decoding

ARCHIVE = ".npz"
MAX_FIELD_VALUES = 2**30


def read_archived_field(path: Path) -> Array:
    """From column x row x slice x component to the reverse, as a NIfTI file of that array gives."""
    with decoding(path), zipfile.ZipFile(path) as archive:
        if len(names := archive.namelist()) != 1:
            raise Problem("duplicate", f"It holds {len(names):,} arrays, where a field is one.")
        with archive.open(names[0]) as member:
            is_first = np.lib.format.read_magic(member) == (1, 0)
            read_header = (
                np.lib.format.read_array_header_1_0 if is_first else np.lib.format.read_array_header_2_0
            )
            shape, _, dtype = read_header(member)
        if math.prod(shape) > MAX_FIELD_VALUES:
            raise Problem("too large", f"It declares more than the limit of {MAX_FIELD_VALUES:,} values.")
        if len(shape) not in (3, 4) or shape[-1] != len(shape) - 1 or min(shape) < 2:
            raise Problem("shape", "It is not a displacement field, with one component for each axis last.")
        if dtype.kind not in "iuf":
            raise Problem("invalid values", "Its values are not plain numbers.")
        with archive.open(names[0]) as member:
            steps: Array = np.lib.format.read_array(member, allow_pickle=False)
    if not np.isfinite(steps).all():
        raise Problem("invalid values", "It holds NaN or infinite values.")
    return steps.T.astype(np.float64 if dtype.itemsize > 4 else np.float32)
