"""Tests between two teams, and the tiers and rank intervals that follow from them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.runtime import progress
from evenhand.stats.multiplicity import holm
from evenhand.stats.sign_flip import sign_flip_test


class Tested(NamedTuple):
    one_sided: float  # for the first team being the better
    two_sided: float
    method: str


PairTest = Callable[[int, int], Tested]
ALL_PAIRS_UP_TO = 300  # teams
TOP_TEAMS = 100  # of a larger field, these are tested against each other, and the first against all


@dataclass(frozen=True, eq=False)
class Pairs:
    """One entry for each tested pair, in the leaderboard's order."""

    teams: int
    better: Ints
    worse: Ints
    one_sided: Floats
    two_sided: Floats
    adjusted: Floats
    methods: list[str]
    significant: Bools
    won: Bools  # significant, and in favour of a team that is placed higher
    top: Ints  # the teams of which every pair was tested

    @property
    def tiers(self) -> Floats:
        """Only a higher-placed team can beat another, so those of the top teams are complete.

        Another team is in tier 1 unless the first beats it, and then in none that is known.
        """
        beats = self.beats
        tier = np.where(beats.any(axis=0), np.nan, 1)
        tier[self.top] = tiers(beats[np.ix_(self.top, self.top)])
        return tier

    @property
    def beats(self) -> Bools:
        """Team x team: the row beats the column."""
        beats = np.zeros((self.teams, self.teams), bool)
        beats[self.better[self.won], self.worse[self.won]] = True
        return beats


def rank_differences(totals: Floats, better: int, worse: int) -> Floats:
    """Each unit's lead in cumulative rank. Fractional weights leave rounding noise, which is no lead."""
    differences: Floats = totals[worse] - totals[better]
    differences[np.abs(differences) < 1e-12 * totals[worse]] = 0
    return differences


def permranker_test(totals: Floats) -> PairTest:
    """`totals` is team x unit: cumulative ranks."""
    doubled = 2 * totals
    if (doubled == np.rint(doubled)).all():
        whole = doubled.astype(np.int64)
        return lambda better, worse: Tested(*sign_flip_test(whole[worse] - whole[better]))
    return lambda better, worse: Tested(*sign_flip_test(rank_differences(totals, better, worse)))


def top_count(teams: int) -> int:
    return teams if teams <= ALL_PAIRS_UP_TO else TOP_TEAMS


def compare_pairs(place: Floats, test: PairTest, alpha: float, order: Ints | None = None) -> Pairs:
    """`order` lists the teams by place, where that of teams with one place matters."""
    order = np.argsort(place, kind="stable") if order is None else order
    top = order[: top_count(len(order))]
    others = np.arange(len(top), len(order))
    sides = np.hstack([np.triu_indices(len(top), 1), [0 * others, others]])
    better, worse = order[sides[:, np.lexsort(sides[::-1])]]
    results = []
    with progress.track("Testing pairs", len(better)) as advance:
        for index, (first, second) in enumerate(zip(better.tolist(), worse.tolist(), strict=True)):
            result = test(first, second)
            if place[first] == place[second] and result.one_sided > result.two_sided / 2:
                # Between teams that share a place, the data and not the alphabet say which is named first.
                reverse = test(second, first)
                if reverse.one_sided < result.one_sided:
                    better[index], worse[index], result = second, first, reverse
            results.append(result)
            advance(1)
    one_sided, two_sided = (np.array([result[side] for result in results], float) for side in (0, 1))
    # The top teams were picked by their scores, so the pairs that were not tested count too, with a p of 1.
    adjusted = holm(two_sided, math.comb(len(order), 2))
    significant = adjusted <= alpha
    won = significant & (one_sided < 0.5) & (place[better] < place[worse])
    methods = [result.method for result in results]
    return Pairs(len(place), better, worse, one_sided, two_sided, adjusted, methods, significant, won, top)


def tiers(beats: Bools) -> Ints:
    """Tier 1 is every team that no other beats; remove it and repeat. `beats` must have no cycle."""
    tier = np.ones(len(beats), np.int64)
    left = np.ones(len(beats), bool)
    for _ in range(len(beats)):
        left = beats[left].sum(axis=0) > 0
        tier += left
        if not left.any():
            break
    return tier


def rank_intervals(beats: Bools) -> tuple[Ints, Ints]:
    return 1 + beats.sum(axis=0), len(beats) - beats.sum(axis=1)
