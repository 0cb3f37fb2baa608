"""Kernels over a whole displacement field. A 2D field has one slice, and no steps between slices."""

from evenhand.core.arrays import Array
from evenhand.geometry.compiled import kernel


@kernel
def fill_determinants(steps: Array, first: int, found: Array) -> None:
    """By central differences, and one-sided ones at an edge. `steps` is (column, row, slice) x slice x row x column."""
    slices, rows, columns = steps.shape[1:]
    u, v, w = steps[0], steps[1], steps[2]
    for z in range(first, first + len(found)):
        z0, z1 = max(z - 1, 0), min(z + 1, slices - 1)
        dz = 1 / max(z1 - z0, 1)
        for y in range(rows):
            y0, y1 = max(y - 1, 0), min(y + 1, rows - 1)
            dy = 1 / max(y1 - y0, 1)
            for x in range(columns):
                x0, x1 = max(x - 1, 0), min(x + 1, columns - 1)
                dx = 0.5 if x1 - x0 == 2 else 1.0
                a, d, g = u[z, y, x1] - u[z, y, x0], v[z, y, x1] - v[z, y, x0], w[z, y, x1] - w[z, y, x0]
                b, e, h = u[z, y1, x] - u[z, y0, x], v[z, y1, x] - v[z, y0, x], w[z, y1, x] - w[z, y0, x]
                c, f, i = u[z1, y, x] - u[z0, y, x], v[z1, y, x] - v[z0, y, x], w[z1, y, x] - w[z0, y, x]
                a, b, c, d, e, f = 1 + a * dx, b * dy, c * dz, d * dx, 1 + e * dy, f * dz
                g, h, i = g * dx, h * dy, 1 + i * dz
                found[z - first, y, x] = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)


@kernel
def fill_nearest(
    steps: Array, first: int, to_moving: Array, slices: int, rows: int, columns: int, found: Array
) -> None:
    """Where each voxel lands in the flattened moving image, or -1 outside it. `first` is the slab's first slice."""
    for z in range(steps.shape[1]):
        for y in range(steps.shape[2]):
            for x in range(steps.shape[3]):
                a, b, c = x + steps[0, z, y, x], y + steps[1, z, y, x], first + z + steps[2, z, y, x]
                i = to_moving[0, 0] * a + to_moving[0, 1] * b + to_moving[0, 2] * c + to_moving[0, 3]
                j = to_moving[1, 0] * a + to_moving[1, 1] * b + to_moving[1, 2] * c + to_moving[1, 3]
                k = to_moving[2, 0] * a + to_moving[2, 1] * b + to_moving[2, 2] * c + to_moving[2, 3]
                inside = 0 <= i <= columns - 1 and 0 <= j <= rows - 1 and 0 <= k <= slices - 1
                found[z, y, x] = (
                    (int(k + 0.5) * rows + int(j + 0.5)) * columns + int(i + 0.5) if inside else -1
                )
