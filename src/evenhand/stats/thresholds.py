"""Choosing a threshold by a rule. A case is called positive from the threshold up."""

import numpy as np

from evenhand.core.arrays import Bools, Floats
from evenhand.core.predictions import ThresholdRule

_ROUNDING = 1e-12  # so that 19 of 20 reaches 0.95


def chosen_thresholds(rule: ThresholdRule, positive: Bools, score: Floats, weights: Floats) -> Floats:
    """For each row of weights, one of the finite scores, or a number just above them all.

    A level that no threshold reaches gives the one that comes closest. Youden's ties go to the highest.
    """
    order = np.argsort(-score, kind="stable")
    falling, ordered = score[order], weights[:, order]
    ends = np.flatnonzero(np.append(falling[1:] != falling[:-1], True) & np.isfinite(falling))
    candidates = np.append(np.nextafter(falling[ends[0]], np.inf), falling[ends])
    counts = np.append(np.count_nonzero(falling == np.inf), ends + 1)

    def share_called(side: Bools) -> Floats:
        running = np.pad(np.cumsum(ordered[:, side], axis=1), ((0, 0), (1, 0)))
        within = np.append(0, np.cumsum(side))[counts]
        return np.asarray(running[:, within] / np.maximum(running[:, -1:], _ROUNDING))

    if rule.holds == "specificity":
        place = (share_called(~positive[order]) <= 1 - rule.level + _ROUNDING).sum(axis=1) - 1
    elif rule.holds == "sensitivity":
        place = (share_called(positive[order]) < rule.level - _ROUNDING).sum(axis=1)
    else:
        place = (share_called(positive[order]) - share_called(~positive[order])).round(12).argmax(axis=1)
    return np.asarray(candidates[place.clip(0, len(candidates) - 1)])
