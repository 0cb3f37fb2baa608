"""The paired permutation test: could each difference as well have had the other sign?"""

import math
from typing import Literal, NamedTuple

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.stats.subset_sums import subset_tail

Method = Literal["exact", "rounded"]

_ENUMERATED = 24  # up to this many differences, every pattern of signs is counted
_DENOMINATOR = 2**4 * 3**2 * 5**3 * 7 * 11 * 13  # turns the usual weights and averages into whole numbers
# The exact test is too slow where a typical difference has more steps, and it takes more additions, than these.
_MOST_STEPS, _MOST_ADDITIONS = 4096, 5e7
_ROUNDED_STEPS = 512


class SignFlip(NamedTuple):
    one_sided: float  # P(S >= observed)
    two_sided: float  # P(|S| >= |observed|)
    method: Method


def sign_flip_test(differences: Floats | Ints) -> SignFlip:
    """Test the sum of finite, independent differences against its distribution under random signs.

    Differences that are not multiples of a large enough step are rounded to 1/512 of their root mean square.
    That ignores their signs, so the test keeps its level. Unlike a sampled test, it can give any small p.
    """
    differences = differences[differences != 0]
    if not len(differences):
        return SignFlip(1.0, 1.0, "exact")
    steps = _on_lattice(differences)
    if steps is not None and not _too_fine(steps):
        return _lattice_test(steps, "exact")
    real = differences.astype(np.float64) / np.abs(differences).max()
    if len(real) <= _ENUMERATED:
        return _enumerated(real)
    steps = np.rint(real * (_ROUNDED_STEPS / math.sqrt(np.mean(real**2)))).astype(np.int64)
    return _lattice_test(steps[steps != 0], "rounded")


def _on_lattice(differences: Floats | Ints) -> Ints | None:
    if differences.dtype.kind == "i":
        return differences.astype(np.int64, copy=False)
    largest = np.abs(differences).max()
    for factor in (2, _DENOMINATOR):
        scaled = differences * factor
        whole = np.rint(scaled)
        if largest * factor < 1e14 and np.abs(scaled - whole).max() <= 1e-13 * largest * factor:
            steps: Ints = whole[whole != 0].astype(np.int64)
            return steps // int(np.gcd.reduce(steps))
    return None


def _too_fine(steps: Ints) -> bool:
    typical = math.sqrt(np.mean(np.square(steps, dtype=np.float64)))
    return typical > _MOST_STEPS and (
        len(steps) <= _ENUMERATED or len(steps) ** 2 * typical / 2 > _MOST_ADDITIONS
    )


def _lattice_test(steps: Ints, method: Method) -> SignFlip:
    sizes = np.abs(steps)
    if sizes.max() < 8 * len(sizes):
        tally = np.bincount(sizes)
        values = np.flatnonzero(tally)
        counts = tally[values]
    else:
        values, counts = np.unique(sizes, return_counts=True)
    unit = int(np.gcd.reduce(values))
    values, observed = values // unit, int(steps.sum()) // unit
    # S >= |observed| when the values that take a minus sign sum to no more than this.
    limit = (int(values @ counts) - abs(observed)) // 2
    tail = subset_tail(values, counts, limit)
    one_sided = tail if observed >= 0 else 1 - subset_tail(values, counts, limit - 1)
    return SignFlip(one_sided, min(1.0, 2 * tail), method)


def _enumerated(differences: Floats) -> SignFlip:
    """Meet in the middle: every signed sum of one half, looked up among those of the other."""
    left, right = (_signed_sums(half) for half in np.array_split(differences, 2))

    def at_least(bound: float) -> float:
        return float((len(right) - np.searchsorted(right, bound - 1e-11 - left)).mean() / len(right))

    observed = float(differences.sum())
    return SignFlip(at_least(observed), min(1.0, 2 * at_least(abs(observed))), "exact")


def _signed_sums(values: Floats) -> Floats:
    sums = np.zeros(1)
    for value in values:
        sums = np.concatenate([sums - value, sums + value])
    return np.sort(sums)
