"""How far predictions lie above chance, as standard normal deviates. 0 where nothing varies."""

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools, Floats


def spearman_z(truth: Floats, predicted: Floats) -> float:
    """Spearman's test of rank correlation. With two classes it is the Mann-Whitney test, corrected for ties."""
    x, y = _centred_ranks(truth), _centred_ranks(predicted)
    return _deviate(x @ y, (x @ x) * (y @ y) / max(len(x) - 1, 1))


def kappa_z(truth: Floats, predicted: Floats) -> float:
    """The test that Cohen's kappa is 0 (Fleiss, Cohen and Everitt, 1969). Classes are numbered from 0."""
    classes = int(max(truth.max(), predicted.max())) + 1
    rows, columns = (np.bincount(x.astype(np.intp), minlength=classes) / len(x) for x in (truth, predicted))
    chance = rows @ columns
    variance = (chance + chance**2 - (rows * columns) @ (rows + columns)) / len(truth)
    return _deviate((truth == predicted).mean() - chance, variance)


def log_rank_z(time: Floats, event: Bools, risk: Floats) -> float:
    """The log-rank test for trend (Tarone, 1975), with the ranks of the risks as scores."""
    x, moment = _centred_ranks(risk), np.unique(-time, return_inverse=True)[1]
    at_risk, total, squares = (np.bincount(moment, power).cumsum() for power in (x**0, x, x**2))
    events, mean = np.bincount(moment, event), total / at_risk
    spread = (squares / at_risk - mean**2) * (at_risk - events) / np.maximum(at_risk - 1, 1)
    return _deviate(x[event].sum() - events @ mean, events @ spread)


def _centred_ranks(values: Floats) -> Floats:
    ranks: Floats = pl.Series(values).rank().to_numpy()
    return ranks - (len(values) + 1) / 2


def _deviate(excess: float | Floats, variance: float | Floats) -> float:
    return float(excess / np.sqrt(variance)) if variance > 1e-12 else 0.0
