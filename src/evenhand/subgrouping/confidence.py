"""Confidence distributions for the mean of a skewed score, from which intervals and tests both follow.

A small group often lacks the rare failure that its population has, and the t interval then claims too much.
So the group's cases are joined by one unseen case beyond their range, on either side in turn, and weighted
at random (the Bayesian bootstrap). Each side's weighted mean is matched by a beta distribution, and the two
are mixed half and half. With scores and unseen cases of 0 and 1, that is the mid-p binomial.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri_exp

from evenhand.core.arrays import Bools, Floats

# For tests, the unseen case is typical of other groups' cases beyond this one's range. Set by simulation.
_SPARE_SDS = 1.5  # one such case is always assumed, this far beyond the range
_BOUND_WEIGHT = 0.6  # and this much of one at the metric's bound, if the scores are skewed towards it
_POOL_SIZE = 1024
_FAR = 37.0  # a z beyond this has no tail left in floating point


@dataclass(frozen=True, eq=False)
class Moments:
    """Arrays are team x set of cases. All after `mean` are measured from it."""

    count: Floats
    mean: Floats
    second: Floats
    third: Floats
    least: Floats
    most: Floats

    @property
    def variance(self) -> Floats:
        """Of the mean."""
        return np.where(self.count > 1, self.second / (self.count - 1), np.nan)

    def mirrored(self) -> "Moments":
        return Moments(self.count, -self.mean, self.second, -self.third, -self.most, -self.least)


@dataclass(frozen=True, eq=False)
class Confidence:
    """Two beta distributions with shapes `a` and `b` on [start, start + width]. Each array is 2 x team x set."""

    start: Floats
    width: Floats
    a: Floats
    b: Floats
    freedom: Floats  # the fewer, the heavier the far tails, as for Student's t

    @classmethod
    def of_proportion(cls, share: Floats, count: Floats) -> "Confidence":
        hits, nearly_none = share * count, 1e-9
        a = np.stack([hits + nearly_none, hits + 1])
        b = np.stack([count - hits + 1, count - hits + nearly_none])
        return cls(np.zeros_like(a), np.ones_like(a), a, b, np.full_like(a, 1e12))

    @classmethod
    def with_unseen(cls, m: Moments, below: Floats, above: Floats) -> "Confidence":
        """The unseen cases lie at these distances from the mean."""
        start, width, a, b = _with_low_case(m, below)
        end, span, c, d = _with_low_case(m.mirrored(), above)
        return cls(*map(np.stack, ((start, -end - span), (width, span), (a, d), (b, c), (m.count, m.count))))

    @classmethod
    def if_alike(
        cls, m: Moments, pool: Floats, bounds: tuple[float, float], cases_per_unit: Floats
    ) -> "Confidence":
        """With tails borrowed from `pool`, team x the scores of all groups, as if the groups did not differ."""
        pool = pool[:, :: -(-pool.shape[1] // _POOL_SIZE)]
        return cls.with_unseen(
            m,
            _low_distance(m, pool, bounds[0], cases_per_unit),
            _low_distance(m.mirrored(), -pool, -bounds[1], cases_per_unit),
        )

    def z(self, mean: Floats) -> Floats:
        """The normal score of the confidence that the true mean lies below `mean`. It rises with `mean`."""
        sides = _beta_z((mean - self.start) / self.width, self.a, self.b)
        sign = np.where(sides[0] + sides[1] > 0, 1.0, -1.0)
        tails = log_ndtr(-sign * sides)
        squared = ndtri_exp(np.logaddexp(tails[0], tails[1]) - np.log(2)) ** 2
        # A bootstrap cannot know how much wider than it looks a small group may be, which matters far out.
        far = self.freedom[0] * np.log1p(np.maximum(squared - 4, 0) / self.freedom[0])
        z: Floats = sign * np.sqrt(np.minimum(squared, 4) + far)
        return z

    def quantile(self, level: float | Floats) -> Floats:
        def excess(mean: Floats) -> Floats:
            return ndtr(_beta_z((mean - self.start) / self.width, self.a, self.b)).mean(axis=0) - level  # type: ignore[no-any-return]

        centre = self.start + self.width * self.a / (self.a + self.b)
        reach = 6 * self.width * np.sqrt(self.a * self.b / (self.a + self.b + 1)) / (self.a + self.b)
        low = np.maximum(centre - reach, self.start).min(axis=0)
        high = np.minimum(centre + reach, self.start + self.width).max(axis=0)
        under, over = np.zeros_like(low) - level, np.ones_like(low) - level
        for _ in range(11):
            middle = (low + high) / 2
            value = excess(middle)
            low, under = np.where(value > 0, low, middle), np.where(value > 0, under, value)
            high, over = np.where(value > 0, middle, high), np.where(value > 0, value, over)
        limit: Floats = low + (high - low) * under / (under - over)
        return limit

    def beside(self, other: "Confidence") -> "Confidence":
        """Pair each set with the same set of `other`, along a new last axis."""
        return Confidence(
            *(np.stack([array, vars(other)[name]], axis=-1) for name, array in vars(self).items())
        )


def heterogeneity(confidence: Confidence, means: Floats, included: Bools) -> Floats:
    """The least sum of squared z over the last axis that one common mean allows: chi-square if there is one."""

    def total(common: Floats) -> Floats:
        return np.where(included, confidence.z(common[..., None]) ** 2, 0.0).sum(axis=-1)  # type: ignore[no-any-return]

    low, high = (
        np.where(included, means, np.inf).min(axis=-1),
        np.where(included, means, -np.inf).max(axis=-1),
    )
    equal = high - low <= 1e-12 * np.abs(high)
    golden = (np.sqrt(5) - 1) / 2
    best = low + golden * (high - low)
    least = total(best)
    for _ in range(22):
        probe = low + high - best
        value = total(probe)
        loser = np.where(value < least, best, probe)
        best, least = np.where(value < least, probe, best), np.minimum(value, least)
        low, high = np.where(loser < best, loser, low), np.where(loser > best, loser, high)
    return np.where(equal, 0.0, least)


def _low_distance(m: Moments, pool: Floats, bound: float, cases_per_unit: Floats) -> Floats:
    """How far below each set's mean its unseen low case lies."""
    middle = pool.mean(axis=1, keepdims=True)
    ordered = np.sort(pool - middle, axis=1)
    origin = m.mean - middle
    thresholds = origin + m.least - _tiny(m)
    beyond = np.array(
        [np.searchsorted(row, threshold) for row, threshold in zip(ordered, thresholds, strict=True)]
    )
    squared = ordered * ordered
    sums, squares = (
        np.where(beyond > 0, np.take_along_axis(np.cumsum(power, axis=1), beyond - 1, axis=1), 0.0)
        for power in (ordered, squared)
    )
    room = np.maximum(m.mean - bound, -m.least)
    spare = np.minimum(_SPARE_SDS * np.sqrt(m.second * m.count / np.maximum(m.count - 1, 1)) - m.least, room)
    total, weight = np.maximum(squares - 2 * origin * sums + beyond * origin**2, 0) + spare**2, beyond + 1.0
    if np.isfinite(bound):
        skew = (squared * ordered).mean(axis=1) / (squared.mean(axis=1) ** 1.5 + 1e-24)
        at_bound = _BOUND_WEIGHT * np.clip(-skew, 0, 1)[:, None] / cases_per_unit**2
        total, weight = total + at_bound * room**2, weight + at_bound
    # A test reads the far tail, so it must reach the other groups' values, and its own spread, in full.
    return np.clip(np.maximum(np.sqrt(total / weight), spare), -m.least, room)  # type: ignore[no-any-return]


def _tiny(m: Moments) -> Floats:
    return 1e-9 * (1 + np.abs(m.mean))  # type: ignore[no-any-return]


def _with_low_case(m: Moments, distance: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The beta distribution that starts at the unseen case and has the weighted mean's first three moments."""
    count, distance = m.count + 1, np.maximum(distance, _tiny(m))
    shift = distance / count
    second = (m.count * m.second + distance**2) / count
    third = (m.count * m.third - distance**3) / count + 3 * shift * second - 2 * shift**3
    sd = np.sqrt((second - shift**2) / (count + 1))
    skew = 2 * third / ((count + 1) * (count + 2)) / sd**3
    below = (distance - shift) / sd
    above = (skew + 2 * below) / np.maximum(2 - skew * below, 0.01)
    shapes = np.maximum(below * above - 1, 0.01) / (below + above)
    return m.mean - distance, sd * (below + above), shapes * below, shapes * above


def _beta_z(x: Floats, a: Floats, b: Floats) -> Floats:
    """The normal score of the beta distribution function, by Barndorff-Nielsen's r*; it keeps rising outside 0 to 1."""
    total = a + b
    mean, sd = a / total, np.sqrt(a * b / total) / total
    u = (x - mean) / sd
    inside = (x > 0) & (x < 1) & (np.minimum(a, b) > 1e-6)
    step = np.where(inside, x - mean, 0.0)
    r = np.sign(u) * np.sqrt(np.abs(2 * (a * np.log1p(step / mean) + b * np.log1p(-step * total / b))))
    central = np.abs(u) < 1e-3  # r* is 0 / 0 at the mean
    z = np.where(central, u + (b - a) / (3 * total**2 * sd), r + np.log(u / r) / r)
    return np.where(inside & np.isfinite(z), z, np.where(u < 0, -_FAR, _FAR) + u)
