"""The chance that a random subset of some whole numbers sums to at most a limit.

Both routes are exact up to floating-point rounding, however far out the tail is: direct convolution only
adds positive terms, and the characteristic function is first tilted so that the limit lies at its centre.
"""

import math

import numpy as np

from evenhand.core.arrays import Floats, Ints

SMALLEST = 1e-300  # a chance below this is given as this bound
_NEGLIGIBLE = 32.0  # terms under exp(-32) are lost in the rounding of the others
# Costs, in additions of one array element.
_CALL, _INVERSION, _FACTOR = 3_000, 400_000, 40


def subset_tail(values: Ints, counts: Ints, limit: int) -> float:
    """P(T <= limit), where T takes each of `counts` copies of the sorted, positive `values` with chance 1/2."""
    if limit < 0:
        return 0.0
    fits = values <= limit
    left_out = 0.5 ** int(counts[~fits].sum())
    values, counts = values[fits], counts[fits]
    if int(values @ counts) <= limit:
        return max(left_out, SMALLEST)
    cost = int(counts.sum()) * (limit + _CALL)
    tail = _inverted(values, counts, limit, cost) if cost > _INVERSION else None
    if tail is None:
        tail = _convolved(values, counts, limit)
    return min(max(tail * left_out, SMALLEST), 1.0)


def _convolved(values: Ints, counts: Ints, limit: int) -> float:
    ways, spare = np.zeros(limit + 1), np.zeros(limit + 1)
    ways[0] = 1
    reach, halvings = 1, int(counts.sum())
    for step, value in enumerate(np.repeat(values, counts).tolist(), 1):
        reach = min(reach + value, limit + 1)
        spare[:value] = ways[:value]
        np.add(ways[value:reach], ways[: reach - value], out=spare[value:reach])
        ways, spare = spare, ways
        if step % 512 == 0:  # the number of ways would overflow
            exponent = math.frexp(ways.max())[1]
            ways *= 2.0**-exponent
            halvings -= exponent
    return math.ldexp(ways.sum(), -halvings)


def _inverted(values: Ints, counts: Ints, limit: int, budget: int) -> float | None:
    """Invert the tilted characteristic function, unless that costs more than `budget`."""
    size, copies = values.astype(np.float64), counts.astype(np.float64)
    tilt, chance = _saddle_point(size, copies, limit)
    chernoff = math.exp(tilt * limit + float(copies @ np.log1p(np.expm1(-tilt * size) / 2)))
    if chernoff < SMALLEST:
        return SMALLEST
    spread = copies * chance * (1 - chance)
    variance = float(spread @ size**2)
    # By Bernstein's inequality, the tilted sum has no mass to speak of beyond this distance from the limit.
    jump = _NEGLIGIBLE * size[-1] / 3
    off_centre = abs((copies * chance) @ size - limit)
    reach = math.ceil(jump + math.sqrt(jump**2 + 2 * _NEGLIGIBLE * variance) + off_centre)
    period = 2 * reach + 1
    first, last = _live_frequencies(values, spread, variance, period)
    if int((last - first + 1).sum()) * len(values) * _FACTOR > budget:
        return None
    live = np.unique(np.concatenate([np.arange(a, b + 1) for a, b in zip(first, last, strict=True)]))
    total = 0.0
    for index in np.array_split(live, 1 + len(live) * len(values) // 2**18):
        # Each value's factor, 1 - chance + chance * exp(i * angle), from the tangent of half the angle.
        tangent = np.tan(np.outer(index * (math.pi / period), size))
        squared = tangent * tangent
        with np.errstate(divide="ignore"):
            modulus = (
                np.log1p(np.maximum(-4 * chance * (1 - chance), -1) * (squared / (1 + squared))) @ copies / 2
            )
        phase = np.arctan(2 * chance * tangent / (1 + (1 - 2 * chance) * squared)) @ copies
        phase -= index * (limit % period) % period * (2 * math.pi / period)
        # Untilting the masses from the limit downwards is a geometric series.
        ratio = 2j * math.pi / period * index - tilt
        terms = np.exp(modulus + 1j * phase) * np.expm1(ratio * reach) / np.expm1(ratio)
        total += float(terms.real @ np.where(index == 0, 1, 2))
    return float(chernoff * total / period)


def _saddle_point(size: Floats, copies: Floats, limit: int) -> tuple[float, Floats]:
    """A tilt that brings the mean of the sum near `limit`, and each value's chance under it."""
    mass = copies * size
    tilt = 1e-3 / math.sqrt(mass @ size)
    while True:
        odds = np.exp(-tilt * size)
        chance = odds / (1 + odds)
        excess, variance = mass @ chance - limit, (mass * size) @ (chance * (1 - chance))
        if excess <= 0.1 * math.sqrt(variance):
            return tilt, chance
        tilt += excess / variance  # the mean is convex in the tilt, so Newton's step never overshoots


def _live_frequencies(values: Ints, spread: Floats, variance: float, period: int) -> tuple[Ints, Ints]:
    """Ranges of the frequencies, in steps of 2 pi / period, at which the characteristic function matters.

    Its modulus is at most exp(-g), with g(w) = sum(spread * (1 - cos(w * values))). One short FFT gives g on
    a grid, and between grid points the root of g changes no faster than the root of variance / 2.
    """
    grid = 1 << math.ceil(math.log2(12 * math.sqrt(variance / spread.sum())))
    decay = spread.sum() - np.fft.rfft(np.bincount(values % grid, spread, grid)).real
    clear = np.sqrt(np.maximum(decay, 0)) - math.sqrt(_NEGLIGIBLE)
    clear = np.maximum(clear, 0) / math.sqrt(variance / 2) * period / (2 * math.pi)
    points = np.arange(len(decay)) * (period / grid)
    first, last = np.ceil(points[:-1] + clear[:-1]), np.floor(points[1:] - clear[1:])
    return first[first <= last].astype(np.int64), last[first <= last].astype(np.int64)
