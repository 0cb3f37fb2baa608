"""What would have to be left out for another team to come first: a few cases, or one other team."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from evenhand.core.arrays import Floats, Ints
from evenhand.ranking.scorer import Scorer

MOST_UNITS = 20
_RIVALS = 4


class Upset(NamedTuple):
    removed: list[int]  # units, or one team
    first: int  # the team that then comes first


def decisive_units(scorer: Scorer, winner: int) -> Upset | None:
    """The fewest units found whose removal unseats the winner: for a mean, the fewest that there are."""
    best: Upset | None = None
    for order in _removal_orders(scorer, _influence(scorer), winner):
        order = order[: len(best.removed) - 1] if best else order
        if len(order) and _first_upset(scorer, winner, order, [len(order)]):
            best = _first_upset(scorer, winner, order, range(1, len(order) + 1))
    return best


def decisive_teams(
    scorer: Scorer, winner: int, others: Iterable[int], without: Callable[[int], Floats | None]
) -> list[Upset]:
    """`without` gives the scores of the other teams had one not entered."""
    upsets = []
    for team in others:
        if (scores := without(team)) is not None:
            place = np.insert(scorer.places(scores), team, np.inf)
            if place.min() < place[winner]:
                upsets.append(Upset([team], int(place.argmin())))
    return upsets


def _influence(scorer: Scorer) -> Floats:
    total = np.zeros((scorer.criteria[0].teams, len(scorer.criteria[0].units)))
    for criterion, weight in zip(scorer.criteria, scorer.weights or [1.0], strict=True):
        influence = criterion.influence()
        # Criteria differ in scale. A power of two keeps ties exact.
        spread = float((influence - influence.mean(axis=0)).std())
        total += influence * (weight / 2.0 ** np.round(np.log2(spread or 1)))
    return total


def _removal_orders(scorer: Scorer, influence: Floats, winner: int) -> list[Ints]:
    """For the closest rivals, the units that most favour the winner."""
    most = min(MOST_UNITS, influence.shape[1] - 1)
    orders, needed = {}, {}
    for rival in np.argsort(scorer.places(scorer.observed), kind="stable").tolist():
        lead = influence[winner] - influence[rival]
        if rival != winner and most:
            top = np.flatnonzero((lead >= np.partition(lead, -most)[-most]) & (lead > 0))
            orders[rival] = top[np.argsort(-lead[top], kind="stable")][:most]
            enough = np.cumsum(lead[orders[rival]]) > lead.sum()
            needed[rival] = int(enough.argmax()) if enough.any() else most
    closest = [*sorted(needed, key=needed.__getitem__)[:_RIVALS], *list(orders)[:_RIVALS]]
    return [orders[rival] for rival in dict.fromkeys(closest)]


def _first_upset(scorer: Scorer, winner: int, order: Ints, sizes: Iterable[int]) -> Upset | None:
    removals = [order[:size] for size in sizes]
    draws = np.ones((len(removals), len(scorer.criteria[0].units)))
    for row, removed in zip(draws, removals, strict=True):
        row[removed] = 0
    for removed, place in zip(removals, scorer.places(scorer.scores(draws)).T, strict=True):
        if place.min() < place[winner]:
            return Upset(removed.tolist(), int(place.argmin()))
    return None
