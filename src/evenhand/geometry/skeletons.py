"""Centre lines: Lee, Kashyap and Chu's thinning (1994) in 3D, and Zhang and Suen's (1984) in 2D.

Both give scikit-image's result. In 3D only the mask's own voxels are visited, and not the whole scan in each pass.
A neighbourhood is 27 bits, slice by row by column, with the voxel itself in the middle.
"""

import itertools

import numpy as np

from evenhand.core.arrays import Array, Bools
from evenhand.geometry.compiled import helper, kernel

_OFFSETS = np.array(list(itertools.product((-1, 0, 1), repeat=3)))
_APART = np.abs(_OFFSETS[:, None] - _OFFSETS).max(axis=2)
_BITS = 1 << np.arange(27)
_TOUCHING = (_APART == 1) @ _BITS
# For each corner, edge and face of the middle voxel: the neighbours that have it too, and its sign in Euler's sum.
_CELLS = np.delete(_OFFSETS, 13, axis=0)
_SHARING = ((_OFFSETS == 0) | (_CELLS[:, None] == _OFFSETS)).all(axis=2) @ _BITS
_SIGNS = np.where(np.abs(_CELLS).sum(axis=1) % 2, 1, -1)
_SIDES = np.array([10, 16, 14, 12, 22, 4])  # the order in which the faces are peeled


def skeleton(voxels: Bools) -> Bools:
    """The array must have an empty layer on every side."""
    if voxels.ndim == 2:
        from skimage.morphology import skeletonize

        return np.asarray(skeletonize(voxels))
    thinned = voxels.copy(order="C")
    flat = thinned.reshape(-1)
    places = np.flatnonzero(flat)
    _thin(
        flat,
        places,
        np.empty_like(places),
        _OFFSETS @ np.array(thinned.strides),
        _TOUCHING,
        _SHARING,
        _SIGNS,
        _SIDES,
    )
    return thinned


@helper
def _neighbours(flat: Array, place: int, steps: Array) -> int:
    bits = 0
    for index in range(27):
        bits |= np.int64(flat[place + steps[index]]) << index  # type: ignore[assignment]
    return bits & ~(1 << 13)


@helper
def _hang_together(bits: int, touching: Array) -> bool:
    reached, earlier = bits & -bits, 0
    while reached != earlier:
        fresh, earlier = reached & ~earlier, reached
        for index in range(27):
            if fresh >> index & 1:
                reached |= touching[index] & bits
    return reached == bits


@kernel
def _thin(
    flat: Array, places: Array, chosen: Array, steps: Array, touching: Array, sharing: Array, signs: Array,
    sides: Array,
) -> None:  # fmt: skip
    left, changed = len(places), True
    while changed:
        changed = False
        for side in sides:
            count = kept = 0
            for index in range(left):
                place = places[index]
                if not flat[place]:
                    continue
                places[kept] = place
                kept += 1
                if flat[place + steps[side]]:
                    continue
                bits, euler = _neighbours(flat, place, steps), 0
                for cell in range(26):
                    euler += signs[cell] * (bits & sharing[cell] != 0)
                # Not the end of a line, and its loss changes neither Euler's number nor what is connected.
                if bits & (bits - 1) and euler == 1 and _hang_together(bits, touching):
                    chosen[count] = place
                    count += 1
            left = kept
            for index in range(count):
                if _hang_together(_neighbours(flat, chosen[index], steps), touching):
                    flat[chosen[index]], changed = False, True
