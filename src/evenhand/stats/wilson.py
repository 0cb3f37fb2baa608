"""Wilson's 95% interval for a proportion."""

import numpy as np

from evenhand.core.arrays import Floats

Z95 = 1.959963984540054


def wilson(share: Floats, count: Floats) -> tuple[Floats, Floats]:
    centre = (share * count + Z95**2 / 2) / (count + Z95**2)
    half = Z95 * np.sqrt(count * share * (1 - share) + Z95**2 / 4) / (count + Z95**2)
    return np.where(share == 0, 0.0, centre - half), np.where(share == 1, 1.0, centre + half)
