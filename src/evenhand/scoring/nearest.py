"""The distance from each point of one surface to the nearest point of another, by a tree of boxes."""

from dataclasses import dataclass

import numpy as np

from evenhand.arrays import Floats, Ints
from evenhand.scoring.compiled import helper, kernel
from evenhand.scoring.masks import Array

_CELL_POINTS = 64
_STACK = 128  # each level halves a side of a box, and three sides have at most 96 bits


@dataclass(frozen=True, eq=False)
class Tree:
    points: Array  # point x (slice, row, column), grouped by cell
    firsts: Ints  # each cell's first point, and the end
    order: Ints  # the cells, with neighbours close together
    nodes: Array  # node x (3 lowest, 3 highest, link); a link is the first of two children, or ~cell


def build_tree(points: Array, firsts: Ints) -> Tree:
    cells = len(firsts) - 1
    order, nodes = np.arange(cells), np.empty((2 * cells - 1, 7), np.int32)
    _build(points, firsts, order, nodes, np.empty((len(nodes), 2), np.int64))
    return Tree(points, firsts, order, nodes)


def tighten(
    squares: Floats,
    source: Tree,
    target: Tree,
    spacing: tuple[float, ...],
    enough: float,
    reach: float = np.inf,
) -> None:
    """Lower `squares`, the upper bounds on the squared distances from the source's points to the target.

    Afterwards each is exact, or is at most `enough`, or belongs to a point at least `reach` away (both squared).
    """
    z, y, x = (1.0, *spacing)[-3:]
    _search(
        source.points, source.firsts, source.order, target.points, target.firsts, target.nodes,
        float(z), float(y), float(x), float(enough), float(reach), squares,
        np.empty(_CELL_POINTS, np.int64), np.empty(_STACK, np.int64),
    )  # fmt: skip


@helper
def _square(z: float, y: float, x: float) -> float:
    return x * x + y * y + z * z


@helper
def _gap(low: int, high: int, other_low: int, other_high: int) -> int:
    gap = low - other_high if low - other_high > other_low - high else other_low - high
    return gap if gap > 0 else 0


@kernel
def _build(points: Array, firsts: Array, order: Array, nodes: Array, spans: Array) -> None:
    """Split the cells at the middle of their longest side, then fit the boxes from the leaves up."""
    spans[0, 0], spans[0, 1], made = 0, len(order), 1
    for node in range(len(nodes)):
        begin, end = spans[node, 0], spans[node, 1]
        if end - begin == 1:
            nodes[node, 6] = ~order[begin]
            continue
        longest, split_axis, middle = -1, 0, 0
        for axis in range(3):
            low = high = points[firsts[order[begin]], axis] >> 2
            for at in range(begin + 1, end):
                cell = points[firsts[order[at]], axis] >> 2
                low, high = cell if cell < low else low, cell if cell > high else high
            if high - low > longest:
                longest, split_axis, middle = high - low, axis, (low + high) >> 1
        split = begin
        for at in range(begin, end):
            if points[firsts[order[at]], split_axis] >> 2 <= middle:
                order[at], order[split] = order[split], order[at]
                split += 1
        spans[made, 0], spans[made, 1], spans[made + 1, 0], spans[made + 1, 1] = begin, split, split, end
        nodes[node, 6] = made
        made += 2
    for node in range(len(nodes) - 1, -1, -1):
        link = nodes[node, 6]
        for axis in range(3):
            if link < 0:
                low = high = points[firsts[~link], axis]
                for at in range(firsts[~link] + 1, firsts[~link + 1]):
                    place = points[at, axis]
                    low, high = place if place < low else low, place if place > high else high
            else:
                low, high = (
                    min(nodes[link, axis], nodes[link + 1, axis]),
                    max(nodes[link, axis + 3], nodes[link + 1, axis + 3]),
                )
            nodes[node, axis], nodes[node, axis + 3] = low, high


@kernel
def _search(
    points: Array, firsts: Array, order: Array, targets: Array, target_firsts: Array, nodes: Array,
    sz: float, sy: float, sx: float, enough: float, reach: float, squares: Array,
    pending: Array, stack: Array,
) -> None:  # fmt: skip
    """The points of one cell descend the tree together. The last point found is the first guess for the next."""
    guess = 0
    for turn in range(len(order)):
        count, bound = 0, 0.0
        z0 = y0 = x0 = 2**31
        z1 = y1 = x1 = -1
        for at in range(firsts[order[turn]], firsts[order[turn] + 1]):
            if squares[at] > enough:
                z, y, x = np.int64(points[at, 0]), np.int64(points[at, 1]), np.int64(points[at, 2])
                best = _square(
                    (z - targets[guess, 0]) * sz, (y - targets[guess, 1]) * sy, (x - targets[guess, 2]) * sx
                )
                squares[at] = best = min(best, squares[at])
                if best > enough:
                    pending[count] = at
                    count += 1
                    bound = max(bound, best)
                    z0, y0, x0, z1, y1, x1 = (
                        min(z0, z),
                        min(y0, y),
                        min(x0, x),
                        max(z1, z),
                        max(y1, y),
                        max(x1, x),
                    )
        stack[0], height = 0, 1
        while height and count:
            height -= 1
            node = stack[height]
            lz, ly, lx = np.int64(nodes[node, 0]), np.int64(nodes[node, 1]), np.int64(nodes[node, 2])
            hz, hy, hx = np.int64(nodes[node, 3]), np.int64(nodes[node, 4]), np.int64(nodes[node, 5])
            gap = _square(_gap(lz, hz, z0, z1) * sz, _gap(ly, hy, y0, y1) * sy, _gap(lx, hx, x0, x1) * sx)
            if gap >= bound or gap >= reach:
                continue
            link = np.int64(nodes[node, 6])
            if link >= 0:
                z, y, x, lead = (z0 + z1) >> 1, (y0 + y1) >> 1, (x0 + x1) >> 1, 0.0
                for child in range(link, link + 2):
                    lead = -lead + _square(
                        _gap(np.int64(nodes[child, 0]), np.int64(nodes[child, 3]), z, z) * sz,
                        _gap(np.int64(nodes[child, 1]), np.int64(nodes[child, 4]), y, y) * sy,
                        _gap(np.int64(nodes[child, 2]), np.int64(nodes[child, 5]), x, x) * sx,
                    )
                stack[height], stack[height + 1] = link + (lead >= 0), link + (lead < 0)
                height += 2
                continue
            begin, end = target_firsts[~link], target_firsts[~link + 1]
            kept, bound = 0, 0.0
            for slot in range(count):
                at = pending[slot]
                z, y, x, best = (
                    np.int64(points[at, 0]),
                    np.int64(points[at, 1]),
                    np.int64(points[at, 2]),
                    squares[at],
                )
                gap = _square(_gap(lz, hz, z, z) * sz, _gap(ly, hy, y, y) * sy, _gap(lx, hx, x, x) * sx)
                if gap < best and gap < reach:
                    for other in range(begin, end):
                        square = _square(
                            (z - targets[other, 0]) * sz,
                            (y - targets[other, 1]) * sy,
                            (x - targets[other, 2]) * sx,
                        )
                        if square < best:
                            best, guess = square, other
                            if best <= enough:
                                break
                    squares[at] = best
                if best > enough:
                    pending[kept] = at
                    kept += 1
                    bound = max(bound, best)
            count = kept
