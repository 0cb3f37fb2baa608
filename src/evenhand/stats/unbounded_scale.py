"""A scale on which an estimate has no bounds, so that its error is more nearly normal: the logit, or the log."""

import numpy as np

from evenhand.core.arrays import Floats

Bounds = tuple[float, float]


def unbounded(value: Floats, variance: Floats, bounds: Bounds) -> tuple[Floats, Floats]:
    """The estimate on that scale, and its variance by the delta method. At a bound neither is finite."""
    ends = [
        (sign, sign * (value - bound))
        for sign, bound in zip((1, -1), bounds, strict=True)
        if np.isfinite(bound)
    ]
    if not ends:
        return value, variance
    scaled = np.sum([sign * np.log(room) for sign, room in ends], axis=0)
    return scaled, variance * np.sum([1 / room for _, room in ends], axis=0) ** 2


def limits_within(value: Floats, variance: Floats, quantile: Floats | float, bounds: Bounds) -> Floats:
    """The lower and upper limit of an interval that is symmetric on that scale."""
    (low, high), (centre, spread) = bounds, unbounded(value, variance, bounds)
    limits: Floats = np.array([centre - quantile * np.sqrt(spread), centre + quantile * np.sqrt(spread)])
    if np.isfinite(low) and np.isfinite(high):
        limits = low + (high - low) / (1 + np.exp(-limits))
    elif np.isfinite(low):
        limits = low + np.exp(limits)
    elif np.isfinite(high):
        limits = high - np.exp(-limits)
    return limits
