"""From one or more criteria to the score that orders a leaderboard."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.ranking.criteria import Criterion, quantile_at
from evenhand.stats.ranks import Ties, places

Pooling = Literal["mean", "median"]


def standardised(leads: Floats) -> Floats:
    """On the scale of their own noise. The second axis holds the units."""
    noise = np.sqrt((leads**2).sum(axis=1, keepdims=True))
    return np.asarray(leads / np.where(noise > 0, noise, 1))


class Placing(NamedTuple):
    scores: Floats
    places: Floats


@dataclass(frozen=True, eq=False)
class Scorer:
    """The score is the one criterion's value, or else the mean or median of the ranks under all of them."""

    meaning: str  # what the score is, in a few words
    criteria: Sequence[Criterion]
    ties: Ties
    pooling: Pooling | None = None
    weights: Sequence[float] = ()

    @property
    def sign(self) -> int:
        return -1 if self.pooling else self.criteria[0].sign

    @cached_property
    def observed(self) -> Floats:
        return self.pooled([criterion.observed for criterion in self.criteria])

    @property
    def outcome(self) -> Placing:
        return Placing(self.observed, self.places(self.observed))

    def scores(self, draws: Floats) -> Floats:
        """Team x resample."""
        return self.pooled([criterion.values(draws) for criterion in self.criteria])

    def without(self, team: int) -> Floats:
        return self.pooled([criterion.without(team) for criterion in self.criteria])

    def lead(self, first: int, second: int) -> Floats:
        """A rank keeps too little of a gap to test it, so several gaps are summed as in O'Brien's (1984) test."""
        leads = np.array([criterion.lead(first, second) for criterion in self.criteria])
        return np.asarray(np.array(self.weights) @ standardised(leads)) if self.pooling else leads[0]

    def places(self, scores: Floats) -> Floats:
        return places(self.sign * scores, self.ties)

    def pooled(self, values: Sequence[Floats]) -> Floats:
        if not self.pooling:
            return values[0]
        ranks = np.stack(
            [
                places(criterion.sign * scores, self.ties)
                for criterion, scores in zip(self.criteria, values, strict=True)
            ],
            axis=-1,
        )
        weights = np.array(self.weights) / np.mean(self.weights)
        if self.pooling == "mean":
            return np.asarray(ranks @ weights / len(weights))
        order = ranks.argsort(axis=-1)
        running = np.cumsum(weights[order], axis=-1)
        return quantile_at(np.take_along_axis(ranks, order, axis=-1), running, (len(weights) - 1) / 2)
