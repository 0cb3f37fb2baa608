"""Which points of one surface lie within a few voxels of another, decided for 64 voxels at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Array, Bools, Floats, Ints
from evenhand.geometry.compiled import kernel
from evenhand.geometry.lanes import choose
from evenhand.geometry.surfaces import Surface

_MOST_ROWS = 150  # of the ball's bounding square; beyond, the tree is faster
_ONE, _TOP = np.uint64(1), np.uint64(63)


@dataclass(frozen=True, eq=False)
class Ball:
    rows: Ints  # row x (slices, rows) from the centre, widest first
    ends: Ints  # for each half-width from the greatest down to 0, where its rows end


def small_ball(spacing: tuple[float, ...], radius: float, inside: Callable[[Floats], Bools]) -> Ball | None:
    """`inside` tells which squared distances count; none is much past `radius`. None if that is too wide."""
    rz, ry, rx = [0, *(int(radius / step * 1.001) for step in spacing)][-3:]
    if (2 * rz + 1) * (2 * ry + 1) > _MOST_ROWS or rx > 62:
        return None
    sz, sy, sx = (1.0, *spacing)[-3:]
    z, y, x = np.arange(-rz, rz + 1)[:, None, None], np.arange(-ry, ry + 1)[:, None], np.arange(rx + 1)
    lengths = inside((x * sx) ** 2 + (y * sy) ** 2 + (z * sz) ** 2).sum(axis=2)
    rows, lengths = np.argwhere(lengths) - (rz, ry), lengths[lengths > 0]
    return Ball(rows[np.argsort(-lengths, kind="stable")], np.cumsum(np.bincount(lengths)[:0:-1]))


def mark_nearby(values: Floats, value: float, source: Surface, target: Surface, ball: Ball) -> None:
    """Set the values of the source's points that have a point of the target inside their ball."""
    if not len(ball.rows):
        return
    dz, dy, dx = (start - other for start, other in zip(source.corner, target.corner, strict=True))
    rz, ry = np.abs(ball.rows).max(axis=0).tolist()
    _, height, length = target.border.shape
    offsets = (ball.rows[:, 0] * height + ball.rows[:, 1]) * length
    covered = np.empty_like(source.border)
    _cover(
        source.words, source.border, target.border, target.border.reshape(-1), dz, dy, dx // 64, rz, ry,
        ball.rows, offsets, ball.ends, covered,
    )  # fmt: skip
    _mark(covered, source.tree.points, *source.corner, float(value), values)


@kernel
def _cover(
    words: Array, source: Array, target: Array, flat: Array, dz: int, dy: int, shift: int, rz: int, ry: int,
    rows: Array, offsets: Array, ends: Array, covered: Array,
) -> None:  # fmt: skip
    """Dilate the target by a ball, in the words where the source has points.

    The widest rows are gathered first, and all that is gathered grows by one column before the next width.
    """
    depth, height, length = target.shape
    reach = np.uint64(len(ends) - 1)
    edge = (_ONE << reach) - _ONE
    edges = edge | edge << (_TOP - reach) << _ONE
    for index in range(np.uint64(len(words))):
        place = np.uint64(words[index, 0]), np.uint64(words[index, 1]), np.uint64(words[index, 2])
        z, y, word = words[index, 0] + dz, words[index, 1] + dy, words[index, 2] + shift
        left = middle = right = row = np.uint64(0)
        centre = (z * height + y) * length + word
        if (
            rz <= z < depth - rz
            and ry <= y < height - ry
            and 0 < word < length - 1
            and not source[place] & edges
        ):
            for end in ends:
                middle |= middle << _ONE | middle >> _ONE
                while row < np.uint64(end):
                    middle |= flat[np.uint64(centre + offsets[row])]
                    row += _ONE
        elif 0 <= word < length:
            # The first and last words of a row are empty, so either can stand for those beyond it.
            before, after = np.int64(word > 0), np.int64(word < length - 1)
            for end in ends:
                middle |= middle << _ONE | middle >> _ONE | left >> _TOP | right << _TOP
                left, right = left | left << _ONE, right | right >> _ONE
                while row < np.uint64(end):
                    k, j, at = z + rows[row, 0], y + rows[row, 1], centre + offsets[row]
                    if np.uint64(k) < np.uint64(depth) and np.uint64(j) < np.uint64(height):
                        left |= flat[np.uint64(at - before)]
                        middle |= flat[np.uint64(at)]
                        right |= flat[np.uint64(at + after)]
                    row += _ONE
        covered[place] = middle


@kernel
def _mark(bitmap: Array, points: Array, z0: int, y0: int, x0: int, value: float, values: Array) -> None:
    for at in range(np.uint64(len(points))):
        x = np.uint64(points[at, 2] - x0)
        word = bitmap[np.uint64(points[at, 0] - z0), np.uint64(points[at, 1] - y0), x >> np.uint64(6)]
        values[at] = choose(word >> (x & _TOP) & _ONE, value, values[at])
