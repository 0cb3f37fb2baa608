"""A mask's connected parts, and their sizes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.core.arrays import Array, Floats, Ints
from evenhand.geometry.compiled import kernel
from evenhand.geometry.masks import Mask, Runs, crossings, dilated

_FEW_POINTS = 200
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class Components:
    mask: Mask
    of_run: Ints  # numbered from 0 in the order in which they are stored
    grown: "Components | None" = None  # the dilated parts that these were found by

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.of_run, self.mask.stops - self.mask.starts).astype(np.int64)

    @cached_property
    def grouped(self) -> tuple[Ints, Ints]:
        return np.argsort(self.of_run, kind="stable"), np.append(0, np.cumsum(np.bincount(self.of_run)))

    def part(self, index: int) -> Mask:
        runs, firsts = self.grouped
        return self.mask.take(runs[firsts[index] : firsts[index + 1]])

    @cached_property
    def centres(self) -> Floats:
        """Part x axis: the centre of mass as a slice, a row and a column."""
        (z, y, x), lengths = self.mask.origins, self.mask.stops - self.mask.starts
        sums = [np.bincount(self.of_run, axis * lengths) for axis in (z, y, x + (lengths - 1) / 2)]
        centres: Floats = np.column_stack(sums) / self.sizes[:, None]
        return centres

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


def find_components(mask: Mask, axes: int | None = None, dilation: int = 0) -> Components:
    """Voxels join if they differ by one along so many `axes`. By default, as in BraTS, that is 3, and in 2D 1.

    With a `dilation`, parts are one where they meet after growing by it.
    """
    if dilation:
        grown = find_components(dilated(mask, dilation), axes)
        return Components(
            mask, grown.of_run[np.searchsorted(grown.mask.stops, mask.starts, side="right")], grown
        )
    of_run, depth = np.arange(len(mask.starts)), len(mask.shape) - 2
    _join(mask.starts, mask.stops, mask.shape[-2], mask.shape[-1], depth, axes or 1 + 2 * depth, of_run)
    return Components(mask, of_run)


def labelled_components(image: Runs) -> Components:
    """Each label is a part, whether or not it is connected."""
    return Components(image.mask, np.unique(image.values, return_inverse=True)[1])


def longest_diameters(parts: Components, spacing: tuple[float, ...]) -> list[float]:
    """`longest_diameter` of each. Those of few runs, such as thousands of nuclei, are measured in one pass."""
    (runs, firsts), (z, y, x), mask = parts.grouped, parts.mask.origins, parts.mask
    ends = np.column_stack([z, y, x, x + mask.stops - mask.starts - 1])[runs]
    steps, squares = (1.0, *spacing)[-3:], np.full(len(parts.sizes), -1.0)
    _longest_squares(ends * np.array([*steps, steps[2]]), firsts, _FEW_POINTS, squares)
    return [
        longest_diameter(parts.part(index), spacing) if square < 0 else round(square**0.5 + min(spacing), 6)
        for index, square in enumerate(squares.tolist())
    ]


@kernel
def _longest_squares(ends: Array, firsts: Array, most: int, squares: Array) -> None:
    for part in range(len(squares)):
        if firsts[part + 1] - firsts[part] <= most:
            for run in range(firsts[part], firsts[part + 1]):
                for other in range(firsts[part], run + 1):
                    along = max(ends[run, 3] - ends[other, 2], ends[other, 3] - ends[run, 2])
                    square = (
                        (ends[run, 0] - ends[other, 0]) ** 2 + (ends[run, 1] - ends[other, 1]) ** 2 + along**2
                    )
                    squares[part] = max(squares[part], square)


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
def _join(starts: Array, stops: Array, height: int, width: int, depth: int, axes: int, parent: Array) -> None:
    """Union-find over the runs, with each of the earlier rows that touch; then number the roots."""
    for neighbour in range(1 + 3 * depth):
        dz, dy = (0, -1) if neighbour == 0 else (-1, neighbour - 2)
        if abs(dz) + abs(dy) > axes:
            continue
        wider = 1 if abs(dz) + abs(dy) < axes else 0
        shift, first, row, y = (dz * height + dy) * width, 0, -width, 0
        for run in range(len(starts)):
            if starts[run] >= row + width:
                row = starts[run] // width * width
                y = row // width % height
            if not 0 <= y + dy < height:
                continue
            low = starts[run] + shift - (wider if starts[run] > row else 0)
            high = stops[run] + shift + (wider if stops[run] < row + width else 0)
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
