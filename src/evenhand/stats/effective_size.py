"""Kish's effective number of clusters."""

import numpy as np

from evenhand.core.arrays import Ints


def effective_units(units: Ints) -> float:
    """How many equal clusters these cases' clusters are worth. Two or more never count as fewer than two."""
    sizes = np.bincount(units).astype(float)
    worth = float(sizes.sum() ** 2 / (sizes @ sizes))
    return worth if worth == 1 else max(worth, 2)
