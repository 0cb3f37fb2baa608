"""SSIM over uniform windows, from running sums in one pass."""

import numpy as np

from evenhand.core.arrays import Array, Floats
from evenhand.geometry.compiled import kernel

WINDOW = 7  # fixed, so that the sums are unrolled
_K1, _K2 = 0.01, 0.03  # Wang et al. (2004)


def similarities(first: Floats, second: Floats, span: float) -> Floats:
    """Of two images of up to three axes, at each voxel whose window lies inside them."""
    axes = first.ndim
    depth, height = (WINDOW if axes > fewer else 1 for fewer in (2, 1))
    sides = (1, 1, *first.shape)[-3:]
    found = np.empty((sides[0] - depth + 1, sides[1] - height + 1, sides[2] - WINDOW + 1))
    first, second = (np.ascontiguousarray(image).reshape(sides) for image in (first, second))
    planes, rows, sums = np.zeros((4, *sides[1:])), np.empty((4, sides[2])), np.empty((4, found.shape[2]))
    _fill(first, second, depth, height, (_K1 * span) ** 2, (_K2 * span) ** 2, planes, rows, sums, found)
    return found.reshape(found.shape[-axes:])


@kernel
def _fill(
    first: Array, second: Array, depth: int, height: int, c1: float, c2: float,
    planes: Array, rows: Array, sums: Array, found: Array,
) -> None:  # fmt: skip
    """The four sums are of each image, of both squares together, and of the product."""
    count = depth * height * WINDOW
    for z in range(len(first)):
        for at, sign in ((z, 1.0), (z - depth, -1.0)):
            for y in range(first.shape[1] if at >= 0 else 0):
                for x in range(first.shape[2]):
                    a, b = first[at, y, x], second[at, y, x]
                    planes[0, y, x] += sign * a
                    planes[1, y, x] += sign * b
                    planes[2, y, x] += sign * (a * a + b * b)
                    planes[3, y, x] += sign * (a * b)
        for y in range(first.shape[1] if z >= depth - 1 else 0):
            for kind in range(4):
                row, new, old, keeps = (
                    rows[kind],
                    planes[kind, y],
                    planes[kind, max(y - height, 0)],
                    y >= height,
                )
                for x in range(len(row)):
                    row[x] = (row[x] if y else 0.0) + new[x] - (old[x] if keeps else 0.0)
                total = sums[kind]
                for x in range(len(total)):
                    window = 0.0
                    for step in range(WINDOW):
                        window += row[x + step]
                    total[x] = window / count
            if y >= height - 1:
                out, sample = found[z - depth + 1, y - height + 1], count / (count - 1)
                for x in range(len(out)):
                    product, squares = sums[0, x] * sums[1, x], sums[0, x] ** 2 + sums[1, x] ** 2
                    out[x] = ((2 * product + c1) * (2 * sample * (sums[3, x] - product) + c2)) / (
                        (squares + c1) * (sample * (sums[2, x] - squares) + c2)
                    )
