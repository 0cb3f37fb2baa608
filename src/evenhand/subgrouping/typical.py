"""Does a group typically score worse? By ranks, so that a few failures neither make nor hide a gap."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.stats.brunner_munzel import brunner_munzel
from evenhand.stats.hodges_lehmann import hodges_lehmann
from evenhand.subgrouping.differences import Difference
from evenhand.subgrouping.outcomes import GroupOutcome


@dataclass(frozen=True, eq=False)
class Shift(Difference):
    """The shortfall is Hodges and Lehmann's, and `other` a median."""

    median: Floats
    chance_worse: Floats  # that one of the group's cases scores worse than one of the others'


def shifts(
    outcome: GroupOutcome, codes: Ints, known: Bools, clusters: Ints | None, others: Ints, compared: Bools
) -> Shift:
    """As `differences.difference`."""
    figures, sign = np.full((7, *others.shape), np.nan), outcome.metric.sign
    other, shortfall, low, high, p, median, chance = figures
    small_codes, ends = codes.astype(np.uint8), np.bincount(codes, minlength=len(known)).cumsum()
    for team, order in enumerate(outcome.worst_first):
        if others[team].min() < len(known) and not compared[team].any():
            continue
        scores, groups = sign * outcome.values[team].take(order), small_codes.take(order)
        units = None if clusters is None else clusters.take(order)
        members, is_known = np.split(np.argsort(groups, kind="stable"), ends[:-1]), known.take(groups)
        for group, at in enumerate(members):
            if not len(at):
                continue
            own, cell = scores.take(at), (team, group)
            median[cell] = sign * _median(own)
            if not compared[cell]:
                continue
            is_rest = others[cell] >= len(known)
            beside = np.flatnonzero(is_known & (groups != group)) if is_rest else members[others[cell]]
            theirs, pair = scores.take(beside), None if units is None else (units[at], units[beside])
            other[cell] = sign * _median(theirs)
            shortfall[cell], low[cell], high[cell] = hodges_lehmann(own, theirs, pair)
            chance[cell], p[cell] = brunner_munzel(own, theirs, pair, outcome.seed)
    return Shift(*(figures + 0.0))


def _median(ordered: Floats) -> float:
    return float(ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
