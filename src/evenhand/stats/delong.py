"""The AUC's standard error by DeLong's method, and by Obuchowski's extension to clusters."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints


def auc_influence(positive: Bools, score: Floats) -> tuple[float, Floats]:
    """Return the AUC and each case's contribution to its error. Needs both classes.

    Contributions subtract: those of two teams give the error of the difference of their AUCs.
    """
    placement = np.empty(len(score))
    for side, other in ((positive, ~positive), (~positive, positive)):
        ordered = np.sort(score[other])
        below = np.searchsorted(ordered, score[side], "left") + np.searchsorted(ordered, score[side], "right")
        placement[side] = below / (2 * len(ordered))
    placement[~positive] = 1 - placement[~positive]
    auc = float(placement[positive].mean())
    return auc, (placement - auc) / np.where(positive, positive.sum(), (~positive).sum())


def auc_variance(positive: Bools, influence: Floats, clusters: Ints | None = None) -> float:
    """NaN where a class lies in fewer than two cases or clusters."""
    units = np.arange(len(influence)) if clusters is None else clusters
    sums: list[Any] = []
    counts = []
    for side in (positive, ~positive):
        sums.append(np.bincount(units[side], influence[side], minlength=int(units.max()) + 1))
        counts.append(len(np.unique(units[side])))
    if min(counts) < 2:
        return float("nan")
    return variance_from_sums(sums[0], sums[1], [*counts, len(np.unique(units))], clustered=True)


def variance_from_sums(ups: Floats, downs: Floats, counts: Sequence[float], *, clustered: bool) -> float:
    """From each unit's summed contributions in either class. `counts` is the units with each class, and all units."""
    terms = (float(ups @ ups), float(downs @ downs), 2 * float(ups @ downs) if clustered else 0.0)
    return max(sum(term * count / (count - 1) for term, count in zip(terms, counts, strict=True)), 0.0)
