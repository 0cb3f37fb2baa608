"""A smooth curve of an outcome against a continuous attribute."""

import numpy as np
import polars as pl
from scipy.special import stdtrit

from evenhand.core.arrays import Floats, Ints
from evenhand.stats.wilson import Z95, wilson
from evenhand.subgrouping.grouped_task import GroupedTask
from evenhand.subgrouping.groups import Grouping
from evenhand.subgrouping.outcomes import GroupOutcome
from evenhand.subgrouping.summaries import indicator
from evenhand.subgrouping.verdicts import frame

_POINTS = 15
_FEWEST = 20  # cases on either side of a point
_DISTINCT_WHEN_HIDING = 50  # with fewer, the curve could be solved for each value's mean


def curve_rows(
    task: GroupedTask, outcome: GroupOutcome, attribute: Grouping, hides: bool
) -> pl.DataFrame | None:
    """Means under a kernel that spans a fixed share of the cases, each drawn at its cases' mean value."""
    if attribute.numbers is None or hides or attribute.joined or outcome.estimator.resampled:
        return None
    outcome = outcome.within(np.flatnonzero(~np.isnan(attribute.numbers[outcome.cases])))
    x = attribute.numbers[outcome.cases]
    distinct, value_of_case, ties = np.unique(x, return_inverse=True, return_counts=True)
    fewest = max(_FEWEST, 2 * task.hide_below)
    if len(x) < 2 * fewest or len(distinct) < (_DISTINCT_WHEN_HIDING if task.hide_below else 2):
        return None
    position = (np.cumsum(ties) - ties / 2) / len(x)
    centres = np.unique(position[np.abs(position - np.linspace(0, 1, _POINTS)[:, None]).argmin(axis=1)])
    half_width = max(0.7 * len(x) ** -0.2, fewest / len(x))
    kernel = np.maximum(1 - ((position - centres[:, None]) / half_width) ** 2, 0)[:, value_of_case]
    estimate = outcome.weighted(kernel)
    with np.errstate(all="ignore"):
        low, high = _band(outcome, kernel, task.clusters_of(outcome, attribute))
    columns = {"value": kernel @ x / kernel.sum(axis=1), "estimate": estimate, "low": low, "high": high}
    return frame({**task.keys(outcome), "attribute": attribute.name, **columns})


def _band(outcome: GroupOutcome, kernel: Floats, clusters: Ints | None) -> tuple[Floats, Floats]:
    """Pointwise, from the sandwich variance; Wilson's for proportions, and none for the AUC."""
    if outcome.estimator.concordance:
        return np.array(np.nan), np.array(np.nan)
    counted, values = (~np.isnan(outcome.values)).astype(float), np.nan_to_num(outcome.values)
    squared = (kernel * kernel).T
    total, spread = counted @ kernel.T, counted @ squared
    mean, worth = values @ kernel.T / total, total**2 / spread
    variance = (
        np.maximum((values * values) @ squared - 2 * mean * (values @ squared) + mean**2 * spread, 0)
        / total**2
    )
    units = worth
    if clusters is not None:
        gather, plain = indicator(clusters, int(clusters.max()) + 1), variance.copy()
        for point, weights in enumerate(kernel):
            errors = ((values - mean[:, point, None] * counted) * weights) @ gather
            variance[:, point] = (errors * errors).sum(axis=1) / total[:, point] ** 2
        sizes = kernel @ gather
        units = sizes.sum(axis=1) ** 2 / (sizes * sizes).sum(axis=1)
        worth = np.where(variance > plain, worth * plain / variance, worth)
    t = np.where(units >= 2, stdtrit(units - 1, 0.975) * np.sqrt(units / (units - 1)), np.nan)
    if outcome.estimator.binomial:
        low, high = wilson(mean, worth * (1 if clusters is None else (Z95 / t) ** 2))
        return outcome.estimator.reported(low), outcome.estimator.reported(high)
    half = t * np.sqrt(variance)
    low, high = np.minimum(outcome.metric.low, mean), np.maximum(outcome.metric.high, mean)
    return np.maximum(mean - half, low), np.minimum(mean + half, high)
