"""Lesions matched one to one, as BraTS matches them, and the scores that follow."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.geometry.components import Components
from evenhand.geometry.conventions import LESION_PENALTY
from evenhand.geometry.distances import surface_scores
from evenhand.geometry.masks import crossings
from evenhand.metrics.mask_pair import ReferenceRegion
from evenhand.scoring.catalogue import LESION_WISE, OF_LESIONS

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


def lesion_scores(
    reference: ReferenceRegion,
    predicted: Components,
    matching: Matching,
    metrics: Collection[str],
    least_volume: float,
) -> dict[str, float]:
    metrics = [name for name in OF_LESIONS if name in metrics]
    real, marked = len(reference.lesions.sizes), len(predicted.sizes)
    if not real:
        scores = {name: reference.convention.when_empty(name).pick(real, marked) for name in metrics}
        return scores | ({"false_positives": float(marked)} if "false_positives" in metrics else {})
    found = int(matching.hits(predicted, reference.convention.hit_dice).sum())
    scores = {
        "lesion_sensitivity": found / real,
        "false_positives": float(marked - found),
        "lesion_f1": 2 * found / (real + marked),
        "patient_sensitivity": float(marked > 0),
        "patient_specificity": math.nan,
    }
    if lesion_wise := [name for name in metrics if name in LESION_WISE]:
        scores |= _lesion_wise(reference, predicted, matching, lesion_wise, least_volume)
    return {name: scores[name] for name in metrics}


def _lesion_wise(
    reference: ReferenceRegion,
    predicted: Components,
    matching: Matching,
    metrics: list[str],
    least_volume: float,
) -> dict[str, float]:
    """Means over the reference lesions that are large enough; `lesion_` also counts the missed and the false."""
    spacing, tolerance, convention = reference.spacing, reference.tolerance, reference.convention
    large = reference.lesions.sizes * math.prod(spacing) >= least_volume
    if not large.any():
        return dict.fromkeys(metrics, math.nan)
    if convention.brats_units:
        spacing, tolerance = spacing[::-1], min(spacing)
    distances = {name.partition("_")[2] for name in metrics} - {"dice"}
    pairs = []
    for real, marked, dice in zip(matching.real, matching.marked, matching.dice, strict=True):
        if large[real]:
            pairs.append({"dice": float(dice)})
            if distances:
                surfaces = reference.lesion_surface(real), reference.surface_of(predicted.part(marked))
                pairs[-1] |= surface_scores(*surfaces, spacing, distances, tolerance, convention)
    failures = int(large.sum()) - len(pairs) + len(predicted.sizes) - len(matching.marked)
    scores = {}
    for name in metrics:
        kind, _, base = name.partition("_")
        worst = LESION_PENALTY if base == "hd95" else 0.0
        values = [pair[base] for pair in pairs] + [worst] * (failures if kind == "lesion" else 0)
        scores[name] = math.fsum(values) / len(values) if values else worst
    return scores
