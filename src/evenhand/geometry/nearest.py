"""The distance from each point of one surface to the nearest point of another, by a tree of boxes.

Indices in the kernels are unsigned where it counts, which spares numba's check for negative ones.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.core.arrays import Array, Floats, Ints
from evenhand.geometry.compiled import helper, kernel
from evenhand.geometry.lanes import WIDTH, any_less, highest, least, load, minus, most, plus, store, times

_ROW = 64 + WIDTH  # a cell's points, and room to fill the last lanes
_Z, _Y, _X, _BEST = (row * _ROW for row in range(4))
_STACK = 128  # each level halves a side of a box, and three sides have at most 72 bits


@dataclass(frozen=True, eq=False)
class Tree:
    points: Array  # point x (slice, row, column), grouped by cell
    firsts: Ints  # each cell's first point, and the end
    order: Ints  # the cells, with neighbours close together
    boxes: Array  # node x (3 lowest, 3 highest)
    links: Ints  # for each node the first of its two children, or ~cell


def build_tree(points: Array, firsts: Ints) -> Tree:
    corners = points[firsts[:-1]].astype(np.int64) >> 2
    corners -= corners.min(axis=0)
    # Along a Z-order curve, the cells of a box are neighbours, and the highest bit that differs halves the box.
    keys = np.zeros(len(corners), np.int64)
    sides = corners.max(axis=0).tolist()
    for axis, places in enumerate(_bit_places(sides)):
        steps = np.arange(sides[axis] + 1)[:, None] >> np.arange(len(places)) & 1
        keys |= (steps << np.array(places, np.int64)).sum(axis=1)[corners[:, axis]]
    order = np.argsort(keys)
    nodes = 2 * len(order) - 1
    boxes, links = np.empty((nodes, 6), np.float32), np.empty(nodes, np.int64)
    _build(points, firsts, order, keys[order], boxes, links, np.empty((nodes, 2), np.int64))
    return Tree(points, firsts, order, boxes, links)


def _bit_places(sides: list[int]) -> list[list[int]]:
    """For each axis, where its bits go in a key."""
    axes = [axis for bit in range(max(sides).bit_length()) for axis in (2, 1, 0) if sides[axis] >> bit]
    return [[place for place, owner in enumerate(axes) if owner == axis] for axis in range(3)]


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
        source.points, source.firsts, source.order, target.points, target.firsts, target.boxes, target.links,
        float(z), float(y), float(x), float(enough), float(reach), squares,
        np.empty(_ROW, np.uint64), np.empty(4 * _ROW), np.empty(_STACK, np.uint64), np.empty(_STACK),
    )  # fmt: skip


@helper
def _length(z: Any, y: Any, x: Any, sz: float, sy: float, sx: float) -> Any:
    z, y, x = times(z, sz), times(y, sy), times(x, sx)
    return plus(plus(times(x, x), times(y, y)), times(z, z))


@helper
def _outside(place: Any, low: float, high: float) -> Any:
    return most(most(minus(low, place), minus(place, high)), 0.0)


@helper
def _gap(low: float, high: float, other_low: float, other_high: float, step: float) -> float:
    gap = low - other_high if low - other_high > other_low - high else other_low - high
    gap = (gap if gap > 0 else 0.0) * step
    return gap * gap


@kernel
def _build(
    points: Array, firsts: Array, order: Array, keys: Array, boxes: Array, links: Array, spans: Array
) -> None:
    """Split the sorted cells at the highest bit in which they differ, then fit the boxes from the leaves up."""
    spans[0, 0], spans[0, 1], made = 0, len(order) - 1, 1
    for node in range(len(links)):
        first, last = spans[node, 0], spans[node, 1]
        if first == last:
            links[node] = ~order[first]
            continue
        before, after = first, last
        while after - before > 1:
            middle = (before + after) >> 1
            if keys[middle] ^ keys[first] < keys[middle] ^ keys[last]:
                before = middle
            else:
                after = middle
        spans[made, 0], spans[made, 1], spans[made + 1, 0], spans[made + 1, 1] = first, before, after, last
        links[node] = made
        made += 2
    for node in range(len(links) - 1, -1, -1):
        link = links[node]
        if link < 0:
            z0 = y0 = x0 = 2**31
            z1 = y1 = x1 = 0
            for at in range(np.uint64(firsts[~link]), np.uint64(firsts[~link + 1])):
                z, y, x = points[at, 0], points[at, 1], points[at, 2]
                z0, y0, x0 = z if z < z0 else z0, y if y < y0 else y0, x if x < x0 else x0
                z1, y1, x1 = z if z > z1 else z1, y if y > y1 else y1, x if x > x1 else x1
            boxes[node, 0], boxes[node, 1], boxes[node, 2] = z0, y0, x0
            boxes[node, 3], boxes[node, 4], boxes[node, 5] = z1, y1, x1
        else:
            for side in range(6):
                left, right = boxes[link, side], boxes[link + 1, side]
                boxes[node, side] = left if (left < right) == (side < 3) else right


@kernel
def _search(
    points: Array, firsts: Array, order: Array, targets: Array, target_firsts: Array, boxes: Array, links: Array,
    sz: float, sy: float, sx: float, enough: float, reach: float, squares: Array,
    pending: Array, work: Array, stack: Array, gaps: Array,
) -> None:  # fmt: skip
    """The open points of one cell descend the tree together, nearer box first, eight to an instruction.

    A target point near the last cell is the first guess for the next, and often is near enough.
    """
    guess = np.uint64(0)
    for visit in range(len(order)):
        count, bound = 0, 0.0
        z0 = y0 = x0 = np.inf
        z1 = y1 = x1 = 0.0
        gz, gy, gx = float(targets[guess, 0]), float(targets[guess, 1]), float(targets[guess, 2])
        for at in range(np.uint64(firsts[order[visit]]), np.uint64(firsts[order[visit] + 1])):
            best = squares[at]
            if best > enough:
                z, y, x = float(points[at, 0]), float(points[at, 1]), float(points[at, 2])
                dz, dy, dx = (z - gz) * sz, (y - gy) * sy, (x - gx) * sx
                square = dx * dx + dy * dy + dz * dz
                squares[at] = best = square if square < best else best
                if best > enough:
                    slot = np.uint64(count)
                    pending[slot], work[slot], work[np.uint64(count + _Y)] = at, z, y
                    work[np.uint64(count + _X)], work[np.uint64(count + _BEST)] = x, best
                    count += 1
                    bound = best if best > bound else bound
                    z0, y0, x0 = z if z < z0 else z0, y if y < y0 else y0, x if x < x0 else x0
                    z1, y1, x1 = z if z > z1 else z1, y if y > y1 else y1, x if x > x1 else x1
        if not count:
            continue
        for row in range(4):
            store(work, row * _ROW + count, plus(0.0, 0.0))
        stack[0], gaps[0], height, fresh = 0, 0.0, 1, True
        bound = bound if bound < reach else reach
        while height:
            height -= 1
            if gaps[np.uint64(height)] >= bound:
                continue
            node = stack[np.uint64(height)]
            link = links[node]
            if link >= 0:
                a, b = np.uint64(link), np.uint64(link + 1)
                near = _gap(boxes[a, 2], boxes[a, 5], x0, x1, sx) + _gap(boxes[a, 1], boxes[a, 4], y0, y1, sy)
                far = _gap(boxes[b, 2], boxes[b, 5], x0, x1, sx) + _gap(boxes[b, 1], boxes[b, 4], y0, y1, sy)
                near += _gap(boxes[a, 0], boxes[a, 3], z0, z1, sz)
                far += _gap(boxes[b, 0], boxes[b, 3], z0, z1, sz)
                swap = far < near
                a, b = b if swap else a, a if swap else b
                near, far = far if swap else near, near if swap else far
                stack[np.uint64(height)], gaps[np.uint64(height)] = b, far
                height += far < bound
                stack[np.uint64(height)], gaps[np.uint64(height)] = a, near
                height += near < bound
                continue
            begin, end = np.uint64(target_firsts[~link]), np.uint64(target_firsts[~link + 1])
            if fresh:
                guess, fresh = (begin + end) >> np.uint64(1), False
            worst = plus(0.0, 0.0)
            for lane in range(0, count, WIDTH):
                zs, ys, xs = load(work, _Z + lane), load(work, _Y + lane), load(work, _X + lane)
                bests = load(work, _BEST + lane)
                away = _length(
                    _outside(zs, boxes[node, 0], boxes[node, 3]),
                    _outside(ys, boxes[node, 1], boxes[node, 4]),
                    _outside(xs, boxes[node, 2], boxes[node, 5]),
                    sz, sy, sx,
                )  # fmt: skip
                if any_less(most(away, enough), least(bests, reach)):
                    for other in range(begin, end):
                        dzs, dys = minus(zs, targets[other, 0]), minus(ys, targets[other, 1])
                        bests = least(_length(dzs, dys, minus(xs, targets[other, 2]), sz, sy, sx), bests)
                    store(work, _BEST + lane, bests)
                worst = most(worst, bests)
            bound = highest(worst)
            if bound <= enough:
                break
            bound = bound if bound < reach else reach
        for index in range(count):
            squares[pending[np.uint64(index)]] = work[np.uint64(_BEST + index)]
