"""Seeded pairs of masks, on which Metrics Reloaded gave the values in reloaded_masks.json."""

import numpy as np
from scipy import ndimage


def pair(seed):
    """Two masks of winding tubes and blobs, and a spacing. Odd seeds are 2D."""
    rng = np.random.RandomState(seed)  # its stream is frozen
    shape = (60, 50) if seed % 2 else (22, 26, 18)
    first, noise = (ndimage.gaussian_filter(rng.normal(size=shape), 1.5) for _ in range(2))
    masks = [field > 0.7 * field.std() for field in (first, first + 0.6 * noise)]
    return *masks, tuple(rng.choice([0.5, 1, 1.5, 3], len(shape)).tolist())
