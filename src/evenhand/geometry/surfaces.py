"""A mask's surface as points, found 64 voxels at a time in a bitmap cropped to the mask.

Points come out grouped by cells of 4 x 4 x 4, which are the leaves of the tree that `nearest` searches.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from evenhand.core.arrays import Array, Floats
from evenhand.geometry.areas import element_areas
from evenhand.geometry.compiled import kernel
from evenhand.geometry.lanes import bit_count, trailing_zeros
from evenhand.geometry.masks import Mask
from evenhand.geometry.nearest import Tree, build_tree

# Marching-cubes elements, which lie at the voxels' corners; the voxels that have a face to the outside; or
# those that have at least a corner to it.
SurfaceKind = Literal["elements", "voxels", "shell"]

_ONE, _FOUR_BITS, _TOP, _ALL = (np.uint64(value) for value in (1, 15, 63, 2**64 - 1))


@dataclass(frozen=True, eq=False)
class Surface:
    tree: Tree
    areas: Floats | None  # for each point; None where all count alike
    border: Array  # the same points as a bitmap: slice x row x word of 64 columns
    corner: tuple[int, int, int]  # where the bitmap starts in the image
    words: Array  # the places of its words that are not empty


def find_surface(mask: Mask, spacing: tuple[float, ...], kind: SurfaceKind) -> Surface:
    """The mask must not be empty."""
    z, y, x = mask.origins
    ends = x + (mask.stops - mask.starts)
    # Cells and words lie on the image's own grid, so that two surfaces share them. An empty layer pads each side.
    z0, y0, x0 = int(z[0]) // 4 * 4 - 1, int(y.min()) // 4 * 4 - 1, int(x.min()) // 64 * 64 - 64
    size = (int(z[-1]) - z0) // 4 * 4 + 6, (int(y.max()) - y0) // 4 * 4 + 6, (int(ends.max()) - x0) // 64 + 2
    inside, border, used = np.zeros(size, np.uint64), np.zeros(size, np.uint64), np.zeros(size[:2], np.bool_)
    _paint(z - z0, y - y0, x - x0, ends - x0, inside, used)
    depth, elements = len(mask.shape) - 2, kind == "elements"
    if kind == "shell":
        count, words = _mark_shell(inside, used, depth, border)
    else:
        count, words = _mark_border(inside, used, depth, elements, border)
    points, areas = np.empty((count, 3), np.int32), np.empty(count)
    firsts, places = np.empty(min(count, 16 * words) + 1, np.int64), np.empty((words, 3), np.int32)
    by_pattern, windows = element_areas(spacing), np.empty(5, np.uint64)
    cells = _list_points(
        inside, border, depth, z0, y0, x0, by_pattern, points, areas, firsts, places, windows
    )
    tree = build_tree(points, firsts[: cells + 1].copy())
    return Surface(tree, areas if elements else None, border, (z0, y0, x0), places)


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
def _mark_border(inside: Array, used: Array, depth: int, elements: bool, border: Array) -> tuple[int, int]:
    """Count the points and their words. `depth` is the step to the next slice: 0 in 2D, which has only one."""
    count = words = 0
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
                count += bit_count(bits)
                words += bits != 0
    return count, words


@kernel
def _mark_shell(inside: Array, used: Array, depth: int, border: Array) -> tuple[int, int]:
    count = words = 0
    for z in range(1, inside.shape[0] - 1):
        for y in range(1, inside.shape[1] - 1):
            for word in range(1, inside.shape[2] - 1 if used[z, y] else 0):
                core = _ALL
                for near in range(9):
                    row = inside[z + depth * (near // 3 - 1), y + near % 3 - 1]
                    left, right = (
                        row[word] << _ONE | row[word - 1] >> _TOP,
                        row[word] >> _ONE | row[word + 1] << _TOP,
                    )
                    core &= left & row[word] & right
                bits = border[z, y, word] = inside[z, y, word] & ~core
                count += bit_count(bits)
                words += bits != 0
    return count, words


@kernel
def _list_points(
    inside: Array, border: Array, depth: int, z0: int, y0: int, x0: int,
    by_pattern: Array, points: Array, areas: Array, firsts: Array, places: Array, windows: Array,
) -> int:  # fmt: skip
    """Fill in each point with its area, each cell's first point and each word's place. Count the cells."""
    count = np.uint64(0)
    cells = words = 0
    for top in range(1, border.shape[0] - 1, 4):
        for left in range(1, border.shape[1] - 1, 4):
            for word in range(1, border.shape[2] - 1):
                here, before, occupied = np.uint64(word), np.uint64(word - 1), np.uint64(0)
                for row in range(16):
                    z, y = np.uint64(top + (row >> 2)), np.uint64(left + (row & 3))
                    if border[z, y, here]:
                        occupied |= border[z, y, here]
                        places[words, 0], places[words, 1], places[words, 2] = z, y, word
                        words += 1
                while occupied:
                    shift = trailing_zeros(occupied) & np.uint64(60)
                    occupied &= ~(_FOUR_BITS << shift)
                    firsts[cells] = count
                    cells += 1
                    members = np.uint64(0)
                    for row in range(16):
                        bits = border[np.uint64(top + (row >> 2)), np.uint64(left + (row & 3)), here]
                        members |= (bits >> shift & _FOUR_BITS) << np.uint64(4 * row)
                    # The 5 x 5 x 5 voxels around the cell's corners: a word for each slice, 5 bits for each row.
                    for layer in range(5):
                        z, window = np.uint64(top + depth * (layer - 1)), np.uint64(0)
                        for row in range(5):
                            y = np.uint64(left + row - 1)
                            bits = inside[z, y, here]
                            last = bits >> shift - _ONE if shift else inside[z, y, before] >> _TOP
                            window |= ((bits >> shift & _FOUR_BITS) << _ONE | last & _ONE) << np.uint64(
                                5 * row
                            )
                        windows[layer] = window
                    while members:
                        at = np.int64(trailing_zeros(members))
                        members &= members - _ONE
                        k, j, i = at >> 4, at >> 2 & 3, at & 3
                        near = windows[np.uint64(k)] >> np.uint64(5 * j + i)
                        far = windows[np.uint64(k + 1)] >> np.uint64(5 * j + i)
                        both = np.int64(near) & 0b1100011 | (np.int64(far) & 0b1100011) << 10
                        areas[count] = by_pattern[
                            both & 3 | both >> 3 & 12 | both >> 6 & 48 | both >> 9 & 192
                        ]
                        points[count, 0], points[count, 1] = top + k + z0, left + j + y0
                        points[count, 2] = 64 * word + np.int64(shift) + i + x0
                        count += _ONE
    firsts[cells] = count
    return cells
