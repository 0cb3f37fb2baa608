"""A mask's surface as points, found 64 voxels at a time in a bitmap cropped to the mask.

Points come out grouped by cells of 4 x 4 x 4, which are the leaves of the tree that `nearest` searches.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from evenhand.arrays import Floats
from evenhand.scoring.areas import element_areas
from evenhand.scoring.compiled import kernel
from evenhand.scoring.masks import Array, Mask
from evenhand.scoring.nearest import Tree, build_tree

# Marching-cubes elements, which lie at the voxels' corners, or the voxels that have a face to the outside.
SurfaceKind = Literal["elements", "voxels"]

_ONE, _TOP, _ALL = np.uint64(1), np.uint64(63), np.uint64(2**64 - 1)


@dataclass(frozen=True, eq=False)
class Surface:
    tree: Tree
    areas: Floats | None  # for each point; None where all count alike


def find_surface(mask: Mask, spacing: tuple[float, ...], kind: SurfaceKind) -> Surface:
    """The mask must not be empty."""
    z, y, x = mask.origins
    ends = x + (mask.stops - mask.starts)
    # Cells lie on the image's own grid, so that two surfaces share them. One empty layer pads each side.
    z0, y0, x0 = (int(low) // 4 * 4 for low in (z[0], y.min(), x.min()))
    size = (
        (int(z[-1]) + 1 - z0) // 4 * 4 + 6,
        (int(y.max()) + 1 - y0) // 4 * 4 + 6,
        (int(ends.max()) - x0) // 64 + 3,
    )
    inside, border = np.zeros(size, np.uint64), np.zeros(size, np.uint64)
    used = np.zeros(size[:2], np.bool_)
    _paint(z - (z0 - 1), y - (y0 - 1), x - (x0 - 64), ends - (x0 - 64), inside, used)
    depth, elements = len(mask.shape) - 2, kind == "elements"
    count = _mark_border(inside, used, depth, elements, border)
    points, patterns = np.empty((count, 3), np.int32), np.empty(count, np.uint8)
    firsts = np.empty(count + 1, np.int64)
    cells = _list_points(inside, border, depth, z0 - 1, y0 - 1, x0 - 64, points, patterns, firsts)
    return Surface(
        build_tree(points, firsts[: cells + 1].copy()), element_areas(spacing)[patterns] if elements else None
    )


@kernel
def _paint(z: Array, y: Array, starts: Array, stops: Array, inside: Array, used: Array) -> None:
    for run in range(len(z)):
        used[z[run], y[run]] = True
        first, last = starts[run] >> 6, (stops[run] - 1) >> 6
        for word in range(first, last + 1):
            bits = _ALL
            if word == first:
                bits &= _ALL << np.uint64(starts[run] & 63)
            if word == last:
                bits &= _ALL >> np.uint64(-stops[run] & 63)
            inside[z[run], y[run], word] |= bits


@kernel
def _mark_border(inside: Array, used: Array, depth: int, elements: bool, border: Array) -> int:
    """`depth` is the step to the next slice: 0 in 2D, where a slice is its own neighbour."""
    count = 0
    for z in range(1, inside.shape[0] - 1):
        for y in range(1, inside.shape[1] - 1):
            if not (used[z, y] | used[z, y - 1] | used[z - depth, y] | used[z - depth, y - 1]):
                continue
            some_before = all_before = np.uint64(0)
            for word in range(1, inside.shape[2] - 1):
                here, above, behind = inside[z, y, word], inside[z, y - 1, word], inside[z - depth, y, word]
                if elements:
                    diagonal = inside[z - depth, y - 1, word]
                    some, every = here | above | behind | diagonal, here & above & behind & diagonal
                    bits = (some | some << _ONE | some_before) & ~(every & (every << _ONE | all_before))
                    some_before, all_before = some >> _TOP, every >> _TOP
                else:
                    left = here << _ONE | inside[z, y, word - 1] >> _TOP
                    right = here >> _ONE | inside[z, y, word + 1] << _TOP
                    beyond = inside[z, y + 1, word] & inside[z + depth, y, word]
                    bits = here & ~(left & right & above & behind & beyond)
                border[z, y, word] = bits
                while bits:
                    bits &= bits - _ONE
                    count += 1
    return count


@kernel
def _list_points(
    inside: Array,
    border: Array,
    depth: int,
    z0: int,
    y0: int,
    x0: int,
    points: Array,
    patterns: Array,
    firsts: Array,
) -> int:
    """Fill in each point with its pattern, and each cell's first point. Return the number of cells."""
    count = cells = 0
    for top in range(1, border.shape[0] - 1, 4):
        for left in range(1, border.shape[1] - 1, 4):
            for word in range(1, border.shape[2] - 1):
                occupied = np.uint64(0)
                for row in range(16):
                    occupied |= border[top + (row >> 2), left + (row & 3), word]
                shift = 0
                while occupied:
                    if occupied & np.uint64(15):
                        firsts[cells] = count
                        cells += 1
                        members = np.uint64(0)
                        for row in range(16):
                            four = border[top + (row >> 2), left + (row & 3), word] >> np.uint64(shift)
                            members |= (four & np.uint64(15)) << np.uint64(4 * row)
                        while members:
                            at = np.int64(trailing_zeros(members))
                            members &= members - _ONE
                            z, y, bit = top + (at >> 4), left + (at >> 2 & 3), shift + (at & 3)
                            pattern = np.uint64(0)
                            for row in range(4):
                                k, j = z - depth + depth * (row >> 1), y - 1 + (row & 1)
                                pair = inside[k, j, word] << _ONE | inside[k, j, word - 1] >> _TOP
                                pair = (
                                    pair >> np.uint64(bit) & _ONE
                                    | (inside[k, j, word] >> np.uint64(bit) & _ONE) << _ONE
                                )
                                pattern |= pair << np.uint64(2 * row)
                            points[count, 0], points[count, 1] = z + z0, y + y0
                            points[count, 2], patterns[count] = 64 * word + bit + x0, pattern
                            count += 1
                    occupied >>= np.uint64(4)
                    shift += 4
    firsts[cells] = count
    return cells
