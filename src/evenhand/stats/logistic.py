"""Logistic regression on a few columns, by Newton's method."""

import numpy as np
from scipy.special import expit

from evenhand.core.arrays import Bools, Floats, Ints

_MOST_STEPS = 100


def logistic_fit(
    positive: Bools, columns: Floats, offset: Floats | float, clusters: Ints | None
) -> tuple[Floats, Floats]:
    """The coefficients of `columns` (column x case) and their standard errors; NaN where there is no maximum.

    An error is the larger of the model's own and the sandwich's, which holds where the model does not.
    """

    def deviance(coefficients: Floats) -> float:
        linear = coefficients @ columns + offset
        return float(np.logaddexp(0, np.where(positive, -linear, linear)).sum())

    fitted = np.zeros(len(columns))
    least = deviance(fitted)
    for _ in range(_MOST_STEPS):
        risk = expit(fitted @ columns + offset)
        information, residuals = (columns * (risk * (1 - risk))) @ columns.T, positive - risk
        if np.linalg.eigvalsh(information)[0] < 1e-9:
            break
        inverse = np.linalg.inv(information)
        step = inverse @ (columns @ residuals)
        if np.abs(step).max() < 1e-7:
            errors = inverse @ (columns * residuals)
            if clusters is not None:
                errors = np.array([np.bincount(clusters, row) for row in errors])
            units = errors.shape[1]
            sandwich = (errors**2).sum(axis=1) * units / max(units - 1, 1)
            return fitted + step, np.sqrt(np.maximum(inverse.diagonal(), sandwich))
        while (reached := deviance(fitted + step)) > least * (1 + 1e-12):
            step /= 2
        fitted, least = fitted + step, reached
    return fitted * np.nan, fitted * np.nan
