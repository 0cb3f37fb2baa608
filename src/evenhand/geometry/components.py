"""A mask's connected parts, and their sizes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.core.arrays import Array, Floats, Ints
from evenhand.geometry.compiled import kernel
from evenhand.geometry.masks import Mask, Runs, crossings

_FEW_POINTS = 200
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class Components:
    mask: Mask
    of_run: Ints  # numbered from 0 in the order in which they are stored

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.of_run, self.mask.stops - self.mask.starts).astype(np.int64)

    @cached_property
    def _grouped(self) -> tuple[Ints, Ints]:
        return np.argsort(self.of_run, kind="stable"), np.append(0, np.cumsum(np.bincount(self.of_run)))

    def part(self, index: int) -> Mask:
        runs, firsts = self._grouped
        return self.mask.take(runs[firsts[index] : firsts[index + 1]])

    def shared_with(self, mask: Mask) -> Floats:
        """How many voxels of each part lie in the mask."""
        runs, _, shared = crossings(self.mask, mask)
        return np.bincount(self.of_run[runs], shared, len(self.sizes)).astype(np.float64)

    def highest(self, image: Runs) -> Floats:
        """The greatest value in each part, of an image whose voxels that are not 0 make up the mask."""
        highest = np.zeros(len(self.sizes))
        runs = np.searchsorted(self.mask.stops, image.mask.starts, side="right")
        np.maximum.at(highest, self.of_run[runs], image.values)
        return highest


def find_components(mask: Mask) -> Components:
    """As in BraTS, voxels join through faces, edges and corners, and pixels through edges."""
    of_run = np.arange(len(mask.starts))
    _join(mask.starts, mask.stops, mask.shape[-2], mask.shape[-1], len(mask.shape) - 2, of_run)
    return Components(mask, of_run)


def longest_diameter(mask: Mask, spacing: tuple[float, ...]) -> float:
    """The greatest distance between two voxels' centres, plus the smallest side of a voxel."""
    z, y, x = mask.origins
    ends = [np.column_stack([z, y, x]), np.column_stack([z, y, x + (mask.stops - mask.starts) - 1])]
    points: Floats = np.concatenate(ends) * np.array((1.0, *spacing)[-3:])
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    if len(points) > _FEW_POINTS:
        # No end of the diameter lies nearer the centre than a known chord less the greatest radius.
        radii = np.sqrt(np.einsum("ij,ij->i", points, points))
        chord = np.sqrt(_farthest(points[[radii.argmax()]], points))
        outer = radii >= chord - radii.max() - 1e-6
        halves = np.split(outer, 2)
        outer = np.concatenate([_bulging(ends[0], halves[0], -1), _bulging(ends[1], halves[1], 1)])
        points = points[outer]
    squares = (_farthest(points[at : at + _BLOCK], points[at:]) for at in range(0, len(points), _BLOCK))
    # Rounded, since the last digits of a matrix product depend on the machine.
    return round(float(np.sqrt(max(squares))) + min(spacing), 6)


def _farthest(some: Floats, others: Floats) -> float:
    squares = np.einsum("ij,ij->i", some, some)[:, None] - 2 * some @ others.T
    return max(float((squares + np.einsum("ij,ij->i", others, others)).max()), 0.0)


def _bulging(ends: Ints, wanted: Array, side: int) -> Array:
    """Keep the run ends that can be corners of the convex hull: none lies between two others."""
    if wanted.sum() <= _FEW_POINTS:
        return wanted
    chosen, margin = ends[wanted], 4
    z, y = (chosen[:, axis] - chosen[:, axis].min() + margin for axis in (0, 1))
    height = side * chosen[:, 2]
    heights = np.full((z.max() + margin + 1, y.max() + margin + 1), -(2**40))
    np.maximum.at(heights, (z, y), height)
    kept = np.flatnonzero(height == heights[z, y])
    for step in (1, 2, margin):
        for dz, dy in ((0, step), (step, 0), (step, step), (step, -step)):
            k, j = z[kept], y[kept]
            kept = kept[2 * height[kept] > heights[k + dz, j + dy] + heights[k - dz, j - dy]]
    bulging = np.zeros(len(ends), bool)
    bulging[np.flatnonzero(wanted)[kept]] = True
    return bulging


@kernel
def _join(starts: Array, stops: Array, height: int, width: int, depth: int, parent: Array) -> None:
    """Union-find over the runs, with each of the earlier rows that touch; then number the roots."""
    for neighbour in range(1 + 3 * depth):
        dz, dy = (0, -1) if neighbour == 0 else (-1, neighbour - 2)
        shift, first, row, y = (dz * height + dy) * width, 0, -width, 0
        for run in range(len(starts)):
            if starts[run] >= row + width:
                row = starts[run] // width * width
                y = row // width % height
            if not 0 <= y + dy < height:
                continue
            low = starts[run] + shift - (depth if starts[run] > row else 0)
            high = stops[run] + shift + (depth if stops[run] < row + width else 0)
            while stops[first] <= low:
                first += 1
            other = first
            while starts[other] < high:
                a, b = run, other
                while parent[a] != a:
                    parent[a] = parent[parent[a]]
                    a = parent[a]
                while parent[b] != b:
                    parent[b] = parent[parent[b]]
                    b = parent[b]
                parent[a if a > b else b] = b if a > b else a
                other += 1
    count = 0
    for run in range(len(parent)):
        if parent[run] == run:
            parent[run] = count
            count += 1
        else:
            parent[run] = parent[parent[run]]
