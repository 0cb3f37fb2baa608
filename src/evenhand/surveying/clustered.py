"""Intervals and tests for tasks that come in clusters: one challenge's tasks tend to be alike."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.stats.wilson import Z95, wilson

MIN_CLUSTERS = 10  # for a trend, and for each venue in a test
MIN_YEARS = 3
_MIN_EXPECTED = 2  # effective count of the rarer outcome in each venue


@dataclass(frozen=True)
class Trend:
    slope: float  # change in the share each year
    low: float
    high: float
    p_value: float


def share_interval(hits: Bools, clusters: Ints) -> tuple[float, float]:
    """Wilson's 95% interval, at the number of independent tasks that would be as informative."""
    low, high = wilson(np.array(hits.mean()), np.array(_effective_size(hits, clusters)))
    return float(low), float(high)


def median_interval(values: Floats, clusters: Ints) -> tuple[float | None, float | None]:
    """Woodruff's interval: the quantiles that lie within the error of the share below the median."""
    median = np.median(values)
    size = min(_effective_size(values <= median, clusters), _effective_size(values < median, clusters))
    half_width = Z95 / (2 * math.sqrt(size))
    beyond = math.floor(len(values) * (0.5 - half_width) + 0.5)
    if beyond < 1:
        return None, None
    ordered = np.sort(values)
    return float(ordered[beyond - 1]), float(ordered[-beyond])


def trend(hits: Bools, years: Floats, clusters: Ints) -> Trend | None:
    """The least-squares slope of a share on the year, with a leave-one-cluster-out standard error."""
    _, index = np.unique(clusters, return_inverse=True)
    count = int(index.max(initial=-1)) + 1
    if count < MIN_CLUSTERS or len(np.unique(years)) < MIN_YEARS or hits.all() or not hits.any():
        return None
    x, y = years - years.mean(), hits.astype(float)
    sums = np.array([np.bincount(index, term) for term in (np.ones_like(x), x, y, x * x, x * y)])
    n, sx, sy, sxx, sxy = sums.sum(axis=1, keepdims=True) - sums
    spread = sxx - sx**2 / n
    if spread.min() < 1e-6:  # one cluster holds every year but one
        return None
    slope = float(x @ y / (x @ x))
    error = math.sqrt((count - 1) / count * (((sxy - sx * sy / n) / spread - slope) ** 2).sum())
    if error < 1e-12:
        return None
    # A few large clusters can carry the slope, so the degrees of freedom count clusters by their weight.
    weights = np.maximum(sums[1] ** 2, sums[3])
    freedom = max(weights.sum() ** 2 / (weights @ weights) - 1, 1.0)
    half = float(special.stdtrit(freedom, 0.975)) * error
    return Trend(slope, slope - half, slope + half, float(2 * special.stdtr(freedom, -abs(slope) / error)))


def groups_differ(hits: Bools, groups: Ints, clusters: Ints) -> float | None:
    """The p-value of Pearson's chi-squared test, each group shrunk by its own design effect."""
    if hits.all() or not hits.any():
        return None
    members = [groups == group for group in np.unique(groups)]
    correlation = _correlation(hits, clusters)
    sizes = np.array([_size_at(correlation, clusters[inside]) for inside in members])
    shares = np.array([hits[inside].mean() for inside in members])
    pooled = float(sizes @ shares / sizes.sum())
    if len(members) < 2 or sizes.min() * min(pooled, 1 - pooled) < _MIN_EXPECTED:
        return None
    statistic = sizes @ (shares - pooled) ** 2 / (pooled * (1 - pooled))
    return float(special.chdtrc(len(members) - 1, statistic))


def _effective_size(hits: Bools, clusters: Ints) -> float:
    """The effective sample size: at most the tasks, at least that of perfectly correlated clusters."""
    count, least = len(np.unique(clusters)), _size_at(1.0, clusters)
    if count < 2 or hits.all() or not hits.any():
        return least
    few_clusters_factor = (Z95 / float(special.stdtrit(count - 1, 0.975))) ** 2
    return max(least, few_clusters_factor * _size_at(_correlation(hits, clusters), clusters))


def _size_at(correlation: float, clusters: Ints) -> float:
    sizes = np.bincount(clusters)
    return float(len(clusters) / (1 + correlation * (sizes @ sizes / len(clusters) - 1)))


def _correlation(hits: Bools, clusters: Ints) -> float:
    """The correlation within clusters, from 0 to 1. Only clusters of several tasks say anything about it."""
    residuals = hits - hits.mean()
    sizes, squares = np.bincount(clusters), np.bincount(clusters, residuals**2)
    products = float((np.bincount(clusters, residuals) ** 2 - squares).sum())
    # Scaled by the same clusters' own spread, so that identical tasks give exactly 1.
    scale = float((sizes - 1) @ squares)
    return min(max(products / scale, 0.0), 1.0) if scale else 1.0
