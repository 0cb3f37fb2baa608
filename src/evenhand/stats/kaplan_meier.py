"""Kaplan and Meier's estimate of survival, with limits on the log-log scale."""

import numpy as np
from scipy.special import stdtrit

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.stats.shares import Limits
from evenhand.stats.wilson import Z95


@np.errstate(all="ignore")
def kaplan_meier(time: Floats, event: Bools, at: Floats, clusters: Ints | None = None) -> Limits:
    """The variance sums each case's or cluster's influence, which for cases is Greenwood's formula.

    Before the first event, and after the last case, there are no limits.
    """
    times, place, leaving = np.unique(time, return_inverse=True, return_counts=True)
    events, at_risk = np.bincount(place, event), leaving[::-1].cumsum()[::-1]
    reached = np.searchsorted(times, at, side="right")
    survival = np.append(1, np.cumprod(1 - events / at_risk))[reached]
    greenwood = np.append(0, np.cumsum(events / (at_risk * (at_risk - events))))
    variance, quantile = greenwood[reached], Z95
    if clusters is not None:
        jump = np.where(event, 1 / (at_risk - events)[place], 0)
        sums = [
            np.bincount(clusters, greenwood[np.minimum(place + 1, end)] - np.where(place < end, jump, 0))
            for end in reached
        ]
        units = len(np.unique(clusters))
        variance = np.square(sums).sum(axis=1) * units / np.float64(units - 1)
        quantile = stdtrit(units - 1, 0.975)
    factor = np.exp(quantile * np.sqrt(variance) / -np.log(survival))
    limits = np.where((survival > 0) & (survival < 1), [survival**factor, survival ** (1 / factor)], np.nan)
    return Limits(survival, *limits)
