"""Wilson's 95% interval for a proportion."""

import numpy as np

from evenhand.arrays import Floats

_Z = 1.959963984540054


def wilson(share: Floats, count: Floats) -> tuple[Floats, Floats]:
    centre = (share * count + _Z**2 / 2) / (count + _Z**2)
    half = _Z * np.sqrt(count * share * (1 - share) + _Z**2 / 4) / (count + _Z**2)
    return np.where(share == 0, 0.0, centre - half), np.where(share == 1, 1.0, centre + half)
