"""Tests of means with unequal variances: Welch's, and Hotelling's where the means are correlated."""

import numpy as np
from scipy.special import fdtrc, stdtr

from evenhand.core.arrays import Floats


def welch_freedom(variances: Floats, units: Floats) -> Floats:
    """Satterthwaite's degrees of freedom for a difference. The two sides lie along the first axis."""
    doubt = (variances**2 / (units - 1)).sum(axis=0)
    freedom: Floats = np.where(doubt > 0, variances.sum(axis=0) ** 2 / doubt, units.min(axis=0) - 1)
    return freedom


def student_p(difference: Floats, variance: Floats, freedom: Floats) -> Floats:
    p: Floats = 2 * stdtr(freedom, -np.abs(np.round(difference, 12)) / np.sqrt(np.maximum(variance, 1e-30)))
    return p


def welch_tail(wald: Floats, share: Floats, units: Floats) -> Floats:
    """Welch's F for a Wald statistic. `share` is each group's part of the precision, and 0 if left out."""
    count = (share > 0).sum(axis=-1)
    doubt = np.where(share > 0, (1 - share) ** 2 / (units - 1), 0).sum(axis=-1) / (count**2 - 1)
    p: Floats = fdtrc(count - 1, 1 / (3 * doubt), wald / (count - 1) / (1 + 2 * (count - 2) * doubt))
    return p


def hotelling_tail(wald: Floats, contrasts: int, units: float) -> Floats:
    p: Floats = fdtrc(contrasts, units - contrasts, wald * (units - contrasts) / (contrasts * (units - 1)))
    return p


def wald_statistic(gaps: Floats, covariance: Floats) -> Floats:
    """Over the last axes."""
    ridge = (1e-18 + 1e-12 * covariance.trace(axis1=-2, axis2=-1))[..., None, None] * np.eye(gaps.shape[-1])
    wald: Floats = (gaps * np.linalg.solve(covariance + ridge, gaps[..., None])[..., 0]).sum(axis=-1)
    return wald
