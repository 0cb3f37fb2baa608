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

    reference: Ints
    predicted: Ints
    dice: Floats

    def hits(self, predicted: Components, least_dice: float) -> Bools:
        """Which predicted lesions found a real one."""
        hits = np.zeros(len(predicted.sizes), bool)
        hits[self.predicted[self.dice >= least_dice]] = True
        return hits


def match_lesions(reference: Components, predicted: Components) -> Matching:
    runs, others, shared = crossings(reference.mask, predicted.mask)
    count = max(len(predicted.sizes), 1)
    pairs, pair = np.unique(reference.of_run[runs] * count + predicted.of_run[others], return_inverse=True)
    lesions, matches = np.divmod(pairs, count)
    dice = 2 * np.bincount(pair, shared) / (reference.sizes[lesions] + predicted.sizes[matches])
    lesions, matches, dice = (column[dice >= _LEAST_DICE] for column in (lesions, matches, dice))
    chosen = (np.bincount(lesions)[lesions] == 1) & (np.bincount(matches)[matches] == 1)
    if len(rivals := np.flatnonzero(~chosen)):
        chosen[rivals[_best_pairs(lesions[rivals], matches[rivals], dice[rivals])]] = True
    return Matching(lesions[chosen], matches[chosen], dice[chosen])


def _best_pairs(lesions: Ints, matches: Ints, dice: Floats) -> Bools:
    from scipy.optimize import linear_sum_assignment

    rows, columns = (np.unique(side, return_inverse=True)[1] for side in (lesions, matches))
    gains = np.zeros((rows.max() + 1, columns.max() + 1))
    gains[rows, columns] = dice
    taken = np.zeros(gains.shape, bool)
    taken[linear_sum_assignment(gains, maximize=True)] = True
    return taken[rows, columns]
