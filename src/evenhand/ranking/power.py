"""The power of the sign-flip test on test sets drawn from a pilot's differences."""

import math
from statistics import NormalDist

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.stats.sign_flip import sign_flip_test

DRAWS = 2000
MOST_UNITS = 10_000_000
_DISTINCT = 300  # more differences than this are put on a grid
_FEW = 30  # with no more non-zero differences than this, a close call is settled by the exact test


class Pilot:
    def __init__(self, differences: Floats, seed: int) -> None:
        self._seed = seed
        values, which, counts = np.unique(differences, return_inverse=True, return_counts=True)
        if len(values) > _DISTINCT:
            # Each bin stands at its own mean, which keeps the pilot's gap as it is.
            bins = np.rint(differences / np.sqrt(np.mean(differences**2)) * 16)
            _, which, counts = np.unique(bins, return_inverse=True, return_counts=True)
            values = np.bincount(which, differences) / counts
        self._values, self._shares = values, counts / counts.sum()

    def power(self, units: int, alpha: float) -> float:
        return self._power(self._values, self._shares, units, alpha)

    def units_needed(self, power: float, alpha: float) -> int | None:
        """None where the pilot shows no gap, or one too small for any test set."""
        mean = float(self._values @ self._shares)
        square = float(self._values**2 @ self._shares)
        if mean**2 * MOST_UNITS <= _normal_shift(power, alpha) ** 2 * square:
            return None
        low, high = 1, math.ceil(1.2 * _normal_shift(power, alpha) ** 2 * square / mean**2)
        while self.power(high, alpha) < power:
            low, high = high, 2 * high
        while high - low > max(1, high // 500):
            middle = (low + high) // 2
            low, high = (low, middle) if self.power(middle, alpha) >= power else (middle, high)
        return high

    def smallest_gap(self, units: int, power: float, alpha: float) -> float | None:
        """The least mean difference that is seen with this power; None where no gap could be.

        The differences keep their sizes, and their signs lean more and more to one side.
        """
        sizes = np.abs(self._values)
        values, typical = np.concatenate([sizes, -sizes]), math.sqrt(sizes**2 @ self._shares)
        if not typical:
            return None

        def shares(lean: float) -> Floats:
            chance = (1 + np.tanh(lean * sizes / typical)) / 2
            return np.concatenate([self._shares * chance, self._shares * (1 - chance)])

        low, high = 0.1 / math.sqrt(units), 100.0
        if self._power(values, shares(high), units, alpha) < power:
            return None
        while high > 1.005 * low:
            middle = math.sqrt(low * high)
            enough = self._power(values, shares(middle), units, alpha) >= power
            low, high = (low, middle) if enough else (middle, high)
        return float(values @ shares(high))

    def _power(self, values: Floats, shares: Floats, units: int, alpha: float) -> float:
        counts = np.random.default_rng(self._seed).multinomial(units, shares, DRAWS)
        return _rejections(values[values != 0], counts[:, values != 0], alpha) / DRAWS


def _normal_shift(power: float, alpha: float) -> float:
    return NormalDist().inv_cdf(power) - NormalDist().inv_cdf(alpha / 2)


def _rejections(values: Floats, counts: Ints, alpha: float) -> int:
    """How many of the test sets, given as counts of each value, show a gap in the pilot's direction."""
    counts = counts[counts.sum(axis=1) >= 1 - math.log2(alpha)]  # with fewer, even a clean sweep is chance
    if not len(counts):
        return 0
    variance = counts @ values**2
    step = np.diff(np.unique(np.abs(values)), prepend=0).min()
    # The normal approximation, corrected for continuity and (by Cornish and Fisher) for light tails.
    z = -NormalDist().inv_cdf(alpha / 2)
    critical = z - (z**3 - 3 * z) / 12 * (counts @ values**4) / variance**2
    margin = (counts @ values - step) / np.sqrt(variance) - critical
    close = (counts.sum(axis=1) <= _FEW) & (np.abs(margin) < 0.15 * z)
    rejections = int((margin[~close] >= 0).sum())
    for test_set, times in zip(*np.unique(counts[close], axis=0, return_counts=True), strict=True):
        rejections += int(times) * (sign_flip_test(np.repeat(values, test_set)).two_sided <= alpha)
    return rejections
