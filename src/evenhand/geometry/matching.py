"""Lesions matched one to one, as BraTS matches them."""

from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.geometry.components import Components
from evenhand.geometry.masks import crossings

_LEAST_DICE = 1e-6


@dataclass(frozen=True, eq=False)
class Matching:
    """Pairs of a reference lesion and a predicted one that overlap, with the greatest sum of Dice."""

    real: Ints
    marked: Ints
    dice: Floats

    def hits(self, predicted: Components, least_dice: float) -> Bools:
        """Which predicted lesions found a real one."""
        hits = np.zeros(len(predicted.sizes), bool)
        hits[self.marked[self.dice >= least_dice]] = True
        return hits


def match_lesions(reference: Components, predicted: Components) -> Matching:
    own, others, shared = crossings(reference.mask, predicted.mask)
    count = max(len(predicted.sizes), 1)
    pairs, pair = np.unique(reference.of_run[own] * count + predicted.of_run[others], return_inverse=True)
    real, marked = np.divmod(pairs, count)
    dice = 2 * np.bincount(pair, shared) / (reference.sizes[real] + predicted.sizes[marked])
    real, marked, dice = (column[dice >= _LEAST_DICE] for column in (real, marked, dice))
    chosen = (np.bincount(real)[real] == 1) & (np.bincount(marked)[marked] == 1)
    if len(rivals := np.flatnonzero(~chosen)):
        chosen[rivals[_best_pairs(real[rivals], marked[rivals], dice[rivals])]] = True
    return Matching(real[chosen], marked[chosen], dice[chosen])


def _best_pairs(real: Ints, marked: Ints, dice: Floats) -> Bools:
    from scipy.optimize import linear_sum_assignment

    rows, columns = (np.unique(side, return_inverse=True)[1] for side in (real, marked))
    gains = np.zeros((rows.max() + 1, columns.max() + 1))
    gains[rows, columns] = dice
    taken = np.zeros(gains.shape, bool)
    taken[linear_sum_assignment(gains, maximize=True)] = True
    return taken[rows, columns]
