"""Significance ranking: how many others a team beats in one-sided Wilcoxon signed-rank tests.

As in challengeR, the test drops zero differences and uses the normal approximation, corrected for ties and
for continuity.
"""

from functools import cached_property, lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand.core.arrays import Bools, Floats
from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.ranking.criteria import Criterion
from evenhand.ranking.units import Units
from evenhand.stats.ranks import BLOCK, places, rank_bounds

# Resampling moves a z-value by about 1, so a pair this far past the critical value is not tested again.
_SETTLED = 6.0
MAX_TEAMS = 1000


class _CountOfTests(Criterion):
    def __init__(self, scores: Floats, units: Units, sign: int) -> None:
        """`scores` is team x unit, higher is better. In a unit that does not count, all teams tie."""
        super().__init__(len(scores), units, sign)
        _check_field(self.teams)
        self._scores = scores

    def influence(self) -> Floats:
        low, high = rank_bounds(self._scores)
        return -(low + high) / 2

    def lead(self, first: int, second: int) -> Floats:
        return _signed_ranks(self._scores[first] - self._scores[second])


class WilcoxonWins(_CountOfTests):
    def __init__(self, scores: Floats, units: Units, alpha: float, holm: bool) -> None:
        super().__init__(scores, units, 1)
        self._alpha, self._holm = alpha, holm
        self._first, self._second = np.triu_indices(self.teams, 1)
        self._z = np.empty((2, len(self._first)))  # first beats second, and second beats first
        step = max(1, BLOCK // 8 // len(units))
        for start in range(0, len(self._first), step):
            pairs = slice(start, start + step)
            self._z[:, pairs] = signed_rank_z(scores[self._first[pairs]] - scores[self._second[pairs]])
        self._unsettled = np.flatnonzero(
            self._z.max(axis=0) < self._thresholds(self._z.size).max() + _SETTLED
        )

    @cached_property
    def observed(self) -> Floats:
        return self._wins(self._z[:, :, None], np.ones(len(self._first), bool))[:, 0]

    def values(self, draws: Floats) -> Floats:
        blocks = np.array_split(draws, min(1 + len(draws) * self._z.size // (8 * BLOCK), len(draws)))
        return np.concatenate([self._resampled_wins(block) for block in blocks], axis=1)

    def without(self, team: int) -> Floats:
        kept = (self._first != team) & (self._second != team)
        return np.delete(self._wins(self._z[:, :, None], kept)[:, 0], team)

    @property
    def cost(self) -> float:
        return 2 * len(self._unsettled) * len(self.units)

    def _resampled_wins(self, draws: Floats) -> Floats:
        weights = draws.T.astype(np.float32 if len(self.units) < 2**23 else np.float64, order="C")
        z = np.repeat(self._z[:, :, None], len(draws), axis=2)
        for pair in self._unsettled:
            differences = self._scores[self._first[pair]] - self._scores[self._second[pair]]
            z[:, pair] = _weighted_z(differences, weights)
        return self._wins(z, np.ones(len(self._first), bool))

    def _thresholds(self, tests: int) -> Floats:
        return _critical_values(self._alpha, max(tests, 1) if self._holm else 1)

    def _wins(self, z: Floats, kept: Bools) -> Floats:
        winners = np.concatenate([self._first[kept], self._second[kept]])
        z = z[:, kept].reshape(len(winners), z.shape[2])
        thresholds = self._thresholds(len(z))[:, None]
        if self._holm and len(z):
            passed = np.logical_and.accumulate(-np.sort(-z, axis=0) > thresholds, axis=0).sum(axis=0)
            thresholds = thresholds[np.maximum(passed - 1, 0)].T
        return np.array(
            [np.bincount(winners[won], minlength=self.teams) for won in (z > thresholds).T], float
        ).T


class RankSumLosses(_CountOfTests):
    """How many others beat a team in two-sided rank-sum tests, which ignore the pairing and do not allow for ties."""

    def __init__(self, scores: Floats, units: Units, alpha: float, holm: bool = False) -> None:
        super().__init__(scores, units, -1)
        self._critical = _critical_values(alpha / 2, 1)[0]

    def values(self, draws: Floats) -> Floats:
        return np.array([self._lost(team, draws).sum(axis=0) for team in range(self.teams)], float)

    def without(self, team: int) -> Floats:
        return np.delete(self.observed - self._observed_losses[:, team], team)

    @property
    def cost(self) -> float:
        return 2 * self.teams**2 * len(self.units)

    @cached_property
    def _observed_losses(self) -> Bools:
        once = np.ones((1, len(self.units)))
        return np.array([self._lost(team, once)[:, 0] for team in range(self.teams)])

    def _lost(self, team: int, draws: Floats) -> Bools:
        """Rival x resample."""
        order, size = self._scores[team].argsort(), draws.sum(axis=1)
        own, below = self._scores[team, order], np.pad(np.cumsum(draws[:, order], axis=1), ((0, 0), (1, 0)))
        beaten = [
            (draws * (below[:, own.searchsorted(rival)] + below[:, own.searchsorted(rival, "right")])).sum(
                axis=1
            )
            for rival in self._scores
        ]
        return np.asarray((beaten - size**2) / 2 > self._critical * size * np.sqrt((2 * size + 1) / 12))


def _check_field(teams: int) -> None:
    if teams > MAX_TEAMS:
        raise InputError(
            f"Counting wins tests every pair, which is done for at most {MAX_TEAMS:,} teams, and there are {teams:,}. "
            f"Choose another {option('scheme')}."
        )


def _signed_ranks(gaps: Floats) -> Floats:
    ranks = places(-np.abs(gaps), "average") - (gaps == 0).sum()
    return np.asarray(np.sign(gaps) * ranks / len(gaps) ** 2)


@lru_cache(maxsize=4)
def _critical_values(alpha: float, tests: int) -> Floats:
    """The z-value that the most significant test must pass, then the next, and so on."""
    return np.array([-NormalDist().inv_cdf(alpha / divisor) for divisor in range(tests, 0, -1)])


def signed_rank_z(differences: Floats) -> Floats:
    """For each row, the z-values of "above zero" and of "below zero"."""
    # A float's bits sort as its size does, so the sign can be kept in the last bit during a plain sort.
    keys = np.sort(np.abs(differences).view(np.uint64) << np.uint64(1) | (differences > 0), axis=1)
    sizes, width = keys >> np.uint64(1), keys.shape[1]
    zeros = (differences == 0).sum(axis=1)
    signs = (keys & np.uint64(1)).astype(np.float64) * 2 - (sizes > 0)
    edge = np.ones(keys.shape, bool)
    edge[:, 1:] = sizes[:, 1:] != sizes[:, :-1]
    starts = np.flatnonzero(edge)
    lengths = np.diff(starts, append=edge.size)
    ranks = np.repeat(starts + (lengths + 1) / 2, lengths).reshape(keys.shape)
    ranks -= (np.arange(len(keys)) * width + zeros)[:, None]
    ranks *= signs
    return _z_values(ranks.sum(axis=1), np.einsum("ij,ij->i", ranks, ranks))


def _weighted_z(differences: Floats, weights: NDArray[Any]) -> Floats:
    """The same for one row of differences, each repeated as often as a column of `weights` says."""
    order = np.flatnonzero(differences)
    if not len(order):
        return np.full((2, weights.shape[1]), -np.inf)
    order = order[np.abs(differences[order]).argsort()]
    signs, tied = np.sign(differences[order]).astype(weights.dtype), weights[order]
    net = tied * signs[:, None]
    starts = np.flatnonzero(np.diff(np.abs(differences[order]), prepend=0))
    if len(starts) < len(order):
        tied, net = np.add.reduceat(tied, starts), np.add.reduceat(net, starts)
    ranks = np.cumsum(tied, axis=0)
    ranks -= (tied - 1) / 2
    statistic = np.einsum("ij,ij->j", net, ranks, dtype=np.float64)
    ranks *= ranks
    return _z_values(statistic, np.einsum("ij,ij->j", tied, ranks, dtype=np.float64))


def _z_values(statistic: Floats, variance: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        z: Floats = np.array([statistic - 1, -statistic - 1]) / np.sqrt(variance)
    return z
