"""How the ranking moves when the cases are drawn again."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.ranking.scorer import Scorer
from evenhand.runtime import progress
from evenhand.stats.ranks import kendall_tau

USUAL_RESAMPLES, FEWEST_RESAMPLES = 1000, 100
_BUDGET = 8e8  # array elements: a few seconds


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """The last axis is the resample. Those in which the score is undefined are left out."""

    values: list[Floats]  # of each criterion
    scores: Floats
    places: Floats
    tau: Floats

    @property
    def resamples(self) -> int:
        return len(self.tau)

    @property
    def chance_first(self) -> Floats:
        """Teams that tie for first place share it."""
        first = self.places == self.places.min(axis=0)
        chance: Floats = (first / first.sum(axis=0)).mean(axis=1)
        return chance


def bootstrap(scorer: Scorer, resamples: int | None, seed: int) -> Bootstrap | None:
    """None where there is nothing to resample."""
    units = scorer.criteria[0].units
    if len(units) < 2 or resamples == 0:
        return None
    if resamples is None:
        cost = sum(criterion.cost for criterion in scorer.criteria)
        resamples = int(np.clip(_BUDGET / max(cost, 1) // 100 * 100, FEWEST_RESAMPLES, USUAL_RESAMPLES))
    blocks = []
    with progress.track("Resampling", resamples) as advance:
        for draws in units.resampled(resamples, seed):
            blocks.append([criterion.values(draws) for criterion in scorer.criteria])
            advance(len(draws))
    values = [np.concatenate(resampled, axis=1) for resampled in zip(*blocks, strict=True)]
    scores = scorer.pooled(values)
    defined = ~np.isnan(scores).any(axis=0)
    if not defined.any():
        return None
    places = scorer.places(scores[:, defined])
    tau = kendall_tau(scorer.places(scorer.observed), places)
    return Bootstrap([resampled[:, defined] for resampled in values], scores[:, defined], places, tau)


def interval(resampled: Floats, alpha: float) -> Floats:
    """The percentile interval along the last axis: its low ends, then its high ends."""
    with np.errstate(invalid="ignore"):  # an end among infinite values is not known
        return np.quantile(resampled, [alpha / 2, 1 - alpha / 2], axis=-1)
