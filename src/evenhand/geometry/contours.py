"""Closed contours, to the voxels whose centres they enclose."""

from collections.abc import Sequence

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.core.problems import Problem
from evenhand.geometry.masks import Mask, Shape, fused, spread

MAX_CROSSINGS = 2**24
_ROUNDING = 0.02  # voxels: how far the digits of a coordinate may move a point off a voxel's centre


def filled(contours: Sequence[Floats], shape: Shape) -> Mask:
    """Each contour is point x (slice, row, column), inside `shape`. One inside another makes a hole.

    A centre that lies on a contour is inside, as in the programs that draw through the outermost centres.
    """
    if not contours:
        return Mask(shape, np.empty(0, np.int64), np.empty(0, np.int64))
    points = _snapped(np.concatenate(contours))
    ends = np.cumsum([len(contour) for contour in contours])
    following = np.arange(1, len(points) + 1)
    following[ends - 1] = np.append(0, ends[:-1])
    slices, (y, x), (next_y, next_x) = np.rint(points[:, 0]), points[:, 1:].T, points[following, 1:].T
    # An edge crosses the rows from its lower end up to, but without, its upper end. So crossings come in pairs.
    first = np.ceil(np.minimum(y, next_y)).astype(np.int64)
    counts = np.ceil(np.maximum(y, next_y)).astype(np.int64) - first
    if counts.sum() > MAX_CROSSINGS:
        raise Problem(
            "too large", f"A structure's contours cross more than {MAX_CROSSINGS:,} rows of voxels."
        )
    edge, row = spread(first, counts)
    at = x[edge] + (row - y[edge]) * (next_x - x)[edge] / (next_y - y)[edge]
    lines = slices[edge] * shape[1] + row
    order = np.lexsort((at, lines))
    lines, at = lines[order], at[order].round(9)
    on_row = y == np.rint(y)
    reach = np.where(y == next_y, next_x, x)
    return _spans(
        np.append(lines[::2], (slices * shape[1] + y)[on_row]).astype(np.int64),
        np.append(at[::2], np.minimum(x, reach)[on_row]),
        np.append(at[1::2], np.maximum(x, reach)[on_row]),
        shape,
    )


def _snapped(points: Floats) -> Floats:
    whole = np.rint(points)
    return np.where(np.abs(points - whole) <= _ROUNDING, whole, points)


def _spans(lines: Ints, lefts: Floats, rights: Floats, shape: Shape) -> Mask:
    starts = lines * shape[2] + np.ceil(lefts).astype(np.int64)
    stops = lines * shape[2] + np.floor(rights).astype(np.int64) + 1
    kept = np.flatnonzero(stops > starts)
    return fused(Mask(shape, starts, stops).take(kept[np.argsort(starts[kept])]))
