"""Brunner and Munzel's test of whether the values of one sample tend to lie below those of another.

Both samples are given in rising order, and so are their clusters' numbers in the order of the values.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import logit, ndtr, stdtr

from evenhand.core.arrays import Floats, Ints
from evenhand.stats.delong import variance_from_sums
from evenhand.stats.effective_size import effective_units

Clusters = tuple[Ints, Ints] | None

SMALL = 30  # cases; under this the t distribution is a poor guide to the far tail
PERMUTATIONS = (999, 9_999)
_ENOUGH = 20  # permutations that are as extreme, after which more would not change a conclusion
_WORTH_PERMUTING = 0.1  # a larger p-value is no finding by either route


class RelativeEffect(NamedTuple):
    chance: float  # that a value of the first sample lies below one of the second; a tie counts half
    variance: float
    freedom: float


def relative_effect(
    first: Floats, second: Floats, clusters: Clusters = None, sizes: tuple[int, int] | None = None
) -> RelativeEffect:
    """With clusters the variance is Obuchowski's. `sizes` are those of the samples that these were thinned from."""
    if clusters is not None:
        return _clustered(first, second, *clusters)
    if len(first) > len(second):
        mirrored = relative_effect(second, first, None, sizes and (sizes[1], sizes[0]))
        return mirrored._replace(chance=1 - mirrored.chance)
    below, tied = _below_and_tied(first, second)
    chance, *spreads = map(float, _placement_moments(below, tied, _runs(first)[1], len(second)))
    n, m = sizes or (len(first), len(second))
    parts = spreads[0] / n, spreads[1] / m
    return RelativeEffect(chance, sum(parts), _satterthwaite(parts, (n, m)))


def brunner_munzel(
    first: Floats, second: Floats, clusters: Clusters = None, seed: int = 0
) -> tuple[float, float]:
    """The relative effect and its two-sided p-value, by permutation in small samples (Neubert and Brunner)."""
    chance, variance, freedom = relative_effect(first, second, clusters)
    if np.isnan(freedom):
        return chance, np.nan
    if variance <= 0 and clusters is not None:  # the samples do not overlap, so the clusters are ranked
        n, m = map(effective_units, clusters)
        variance = (n + m + 1) / (12 * n * m)
    lead = chance - 0.5
    if (
        clusters is not None and 0 < chance < 1
    ):  # on the logit scale, as few clusters have no permutations to help
        lead = float(logit(chance)) * chance * (1 - chance)
    p = float(2 * stdtr(freedom, -abs(lead) / np.sqrt(max(variance, 1e-300))))
    small, large = sorted((first, second), key=len)
    if variance > 0 and len(small) >= SMALL and not _mostly_tied(first, second):
        return chance, p
    pooled = np.sort(np.concatenate([first, second]))
    starts, runs = _runs(pooled)
    by_ranks = _mann_whitney_p(chance, len(small), runs)
    if clusters is not None or len(small) >= SMALL:
        return chance, max(p, by_ranks)
    if min(p, by_ranks) > _WORTH_PERMUTING:
        return chance, p
    observed = _statistic(*_below_and_tied(small, large), _runs(small)[1], len(large))
    for count in PERMUTATIONS:
        places = _drawn_places(len(small), len(pooled), seed)[:count]
        own_starts, own_runs = _runs(starts[places])
        permuted = _statistic(starts[places] - own_starts, runs[places] - own_runs, own_runs, len(large))
        extreme = min((permuted >= observed - 1e-9).sum(), (permuted <= observed + 1e-9).sum())
        if extreme >= _ENOUGH:
            break
    sampled = min(2 * (int(extreme) + 1) / (count + 1), 1.0)
    # Past the permutations' reach, the more cautious approximation says how far.
    return chance, sampled if extreme else min(sampled, max(p, by_ranks))


def _below_and_tied(values: Floats, others: Floats) -> tuple[Ints, Ints]:
    below = np.searchsorted(others, values)
    tied, at = np.zeros_like(below), np.flatnonzero(others.take(below, mode="clip") == values)
    tied[at] = np.searchsorted(others, values[at], "right") - below[at]
    return below, tied


def _runs(ordered: Floats | Ints) -> tuple[Ints, Ints]:
    """For each value, where its run of equal values starts along the last axis, and how long that is."""
    new = np.ones(ordered.shape, bool)
    new[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    starts, lengths = (
        np.broadcast_to(np.arange(ordered.shape[-1]), new.shape).copy(),
        np.ones(new.shape, np.int64),
    )
    # Most values are tied with no other, so only the rest are looked at again.
    flat = new.ravel()
    tied = np.flatnonzero(~(flat & np.append(flat[1:], True)))
    if len(tied):
        run = flat[tied].cumsum() - 1
        starts.ravel()[tied], lengths.ravel()[tied] = (
            starts.ravel()[tied[flat[tied]]][run],
            np.bincount(run)[run],
        )
    return starts, lengths


def _placement_moments(below: Ints, tied: Ints, own_tied: Ints, m: int) -> tuple[Floats, Floats, Floats]:
    """The relative effect and the variance of each sample's placements, from one sample's values alone.

    The other sample's squared placements sum over pairs of this one's values, each counting what lies above both.
    """
    n = below.shape[-1]
    above = (m - below - tied / 2) / m
    chance = above.mean(axis=-1)
    squares = (above @ (2.0 * np.arange(n) + 1) - (own_tied * tied).sum(axis=-1) / (4 * m)) / n**2
    spreads = (
        ((above * above).mean(axis=-1) - chance**2) * n / (n - 1),
        (squares - chance**2) * m / (m - 1),
    )
    own, other = (np.where(spread > 1e-14, spread, 0.0) for spread in spreads)
    return chance, own, other


def _statistic(below: Ints, tied: Ints, own_tied: Ints, m: int) -> Floats:
    chance, own, other = _placement_moments(below, tied, own_tied, m)
    statistic: Floats = (chance - 0.5) / np.sqrt(np.maximum(own / below.shape[-1] + other / m, 1e-12))
    return statistic


def _clustered(first: Floats, second: Floats, first_units: Ints, second_units: Ints) -> RelativeEffect:
    n, m = len(first), len(second)
    below, tied = _below_and_tied(first, second)
    above = (m - below - tied / 2) / m
    under = np.bincount(np.concatenate([below, below + tied]), minlength=m + 1)[:m].cumsum() / (2 * n)
    chance, total = float(above.mean()), int(max(first_units.max(), second_units.max())) + 1
    units = effective_units(first_units), effective_units(second_units)
    if min(units) < 2:
        return RelativeEffect(chance, np.nan, np.nan)
    own = np.bincount(first_units, (above - chance) / n, total).astype(float, copy=False)
    other = np.bincount(second_units, (under - chance) / m, total).astype(float, copy=False)
    together = effective_units(np.concatenate([first_units, second_units]))
    variance = variance_from_sums(own, other, (*units, together), clustered=True)
    freedom = min(_satterthwaite((float(own @ own), float(other @ other)), units), together - 1)
    return RelativeEffect(chance, variance if variance > 1e-20 else 0.0, freedom)


def _satterthwaite(parts: tuple[float, float], sizes: tuple[float, float]) -> float:
    doubt = sum(part**2 / (size - 1) for part, size in zip(parts, sizes, strict=True))
    return sum(parts) ** 2 / doubt if doubt > 1e-60 else min(sizes) - 1


def _mostly_tied(*samples: Floats) -> bool:
    """Whether a sample has so few values besides its median that it estimates a variance as poorly as a small one."""
    for ordered in samples:
        middle = ordered[len(ordered) // 2]
        tied = np.searchsorted(ordered, middle, "right") - np.searchsorted(ordered, middle)
        if len(ordered) - tied < min(SMALL, tied):
            return True
    return False


def _mann_whitney_p(chance: float, n: int, runs: Ints) -> float:
    """The normal approximation, corrected for ties."""
    total = len(runs)
    ties = (runs**2.0 - 1).sum() / (total * (total - 1))
    variance = (total + 1 - ties) / (12 * n * (total - n))
    return float(2 * ndtr(-abs(chance - 0.5) / np.sqrt(variance))) if runs[0] < total else 1.0


@lru_cache(maxsize=32)
def _drawn_places(n: int, total: int, seed: int) -> Ints:
    """Permutation x n places out of `total`, rising, by Floyd's sampling without replacement."""
    rng, places = np.random.default_rng(seed), np.empty((n, PERMUTATIONS[-1]), np.int64)
    for at, last in enumerate(range(total - n, total)):
        drawn = rng.integers(last + 1, size=places.shape[1])
        places[at] = np.where((places[:at] == drawn).any(axis=0), last, drawn)
    return np.sort(np.ascontiguousarray(places.T), axis=1)
