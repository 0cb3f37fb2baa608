"""Adjusting p-values for the number of tests. NaN marks a test that was not made."""

import numpy as np

from evenhand.core.arrays import Floats


def holm(p_values: Floats, tests: int = 0) -> Floats:
    """In a family of more `tests` than were made, the others count with a p-value of 1."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(
        p_values[order] * (max(tests, len(order)) - np.arange(len(order)))
    )
    return adjusted.clip(max=1.0)


def benjamini_hochberg(p_values: Floats) -> Floats:
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))][::-1]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum.accumulate(p_values[order] * len(order) / np.arange(len(order), 0, -1))
    return adjusted.clip(max=1.0)


def simes(p_values: Floats) -> Floats:
    """Simes's test that every hypothesis along the last axis holds."""
    made = np.count_nonzero(~np.isnan(p_values), axis=-1, keepdims=True)
    scaled = np.sort(p_values, axis=-1) * made / np.arange(1, p_values.shape[-1] + 1)
    combined: Floats = np.fmin.reduce(scaled, axis=-1)
    return combined
