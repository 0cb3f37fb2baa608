"""The AUC's standard error by DeLong's method, and by Obuchowski's extension to clusters."""

import numpy as np

from evenhand.arrays import Bools, Floats, Ints


def auc_influence(positive: Bools, score: Floats) -> tuple[float, Floats]:
    """Return the AUC and each case's contribution to its error. Needs both classes.

    Contributions subtract: those of two teams give the error of the difference of their AUCs.
    """
    placement = np.empty(len(score))
    for own, other in ((positive, ~positive), (~positive, positive)):
        ordered = np.sort(score[other])
        below = np.searchsorted(ordered, score[own], "left") + np.searchsorted(ordered, score[own], "right")
        placement[own] = below / (2 * len(ordered))
    placement[~positive] = 1 - placement[~positive]
    auc = float(placement[positive].mean())
    return auc, (placement - auc) / np.where(positive, positive.sum(), (~positive).sum())


def auc_variance(positive: Bools, influence: Floats, clusters: Ints | None = None) -> float:
    """NaN where a class lies in fewer than two cases or clusters."""
    units = np.arange(len(influence)) if clusters is None else clusters
    sums, counts = [], []
    for own in (positive, ~positive):
        sums.append(np.bincount(units[own], influence[own], minlength=int(units.max()) + 1))
        counts.append(len(np.unique(units[own])))
    if min(counts) < 2:
        return float("nan")
    total = len(np.unique(units))
    within = sum(count / (count - 1) * float(own @ own) for own, count in zip(sums, counts, strict=True))
    return max(within + 2 * total / (total - 1) * float(sums[0] @ sums[1]), 0.0)
