"""Intervals for proportions, of independent or clustered trials, and for what is made of several estimates."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from evenhand.core.arrays import Floats
from evenhand.stats.wilson import Z95, wilson


class Limits(NamedTuple):
    """Estimates with their 95% limits: numbers, or arrays of one shape."""

    value: Any
    low: Any
    high: Any

    def complement(self) -> "Limits":
        return Limits(1 - self.value, 1 - self.high, 1 - self.low)

    def widened(self, low: Any, high: Any) -> "Limits":
        """Add an independent error, which alone would give these limits (Zou and Donner 2008)."""
        below = np.hypot(self.value - self.low, np.maximum(self.value - low, 0))
        above = np.hypot(self.high - self.value, np.maximum(high - self.value, 0))
        return Limits(self.value, self.value - below, self.value + above)


def effective_count(sums: Floats, sizes: Floats, spread: Floats) -> Floats:
    """The independent cases that clusters (rows) are worth for a mean, where one case has the variance `spread`.

    The variance is corrected for leverage (CR2), and the count for few clusters (Korn and Graubard 1998).
    """
    count = sizes.sum(axis=0)
    errors = (sums - sizes * sums.sum(axis=0) / count) / count
    variance = (errors**2 / np.maximum(1 - sizes / count, 1e-9)).sum(axis=0)
    units = np.round(count**2 / (sizes**2).sum(axis=0), 9)
    units = np.where(units > 1, np.maximum(units, 2), np.nan)
    worth = np.minimum(np.where(spread > 1e-12, spread / variance, units), count)
    return np.asarray(worth * (stdtrit(count - 1, 0.975) / stdtrit(units - 1, 0.975)) ** 2)


def share_limits(hits: Floats, trials: Floats, *, clustered: bool) -> tuple[Limits, Floats]:
    """Wilson's interval for each column, and the trials that it rests on. A row is a cluster, or else all cases."""
    count = trials.sum(axis=0)
    share = hits.sum(axis=0) / count
    if clustered:
        count = effective_count(hits, trials, share * (1 - share))
    return Limits(share, *np.where(count > 0, wilson(share, count), np.nan)), count


def ratio_limits(top: Limits, bottom: Limits) -> Limits:
    """Of two independent estimates that are not negative, and may be 0 (Donner and Zou 2012)."""

    def lowest(over: Limits, under: Limits) -> Any:
        product, room = over.value * under.value, over.low * (2 * over.value - over.low)
        root = np.sqrt(np.maximum(product**2 - room * under.high * (2 * under.value - under.high), 0))
        return np.where(room > 0, room / (product + root), 0 * product)

    return Limits(top.value / bottom.value, lowest(top, bottom), 1 / lowest(bottom, top))


def paired_error(ahead: float, behind: float, count: float, difference: float) -> float:
    """The standard error of a paired difference in proportions, if the true one is `difference` (Tango 1998).

    Of `count` pairs, the first alone succeeds in `ahead`, and the second alone in `behind`.
    """
    linear = (2 * count - ahead + behind) * difference - ahead - behind
    root = np.sqrt(max(linear**2 + 8 * count * behind * difference * (1 - difference), 0))
    return float(np.sqrt(max((root - linear) / (2 * count) + difference * (1 - difference), 0) / count))


def paired_limits(ahead: float, behind: float, count: float) -> Limits:
    """Tango's score interval: the differences that his test does not reject."""
    value = (ahead - behind) / count

    def limit(outside: float) -> float:
        inside = value
        for _ in range(40):
            middle = (inside + outside) / 2
            rejected = abs(value - middle) > Z95 * paired_error(ahead, behind, count, middle)
            inside, outside = (inside, middle) if rejected else (middle, outside)
        return outside

    return Limits(value, limit(-1), limit(1))
