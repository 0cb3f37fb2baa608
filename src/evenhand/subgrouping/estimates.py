"""Each group's estimate and interval, and the same for the rest of the cases."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.stats.hall import hall
from evenhand.stats.unbounded_scale import limits_within
from evenhand.stats.wilson import Z95, wilson
from evenhand.subgrouping.outcomes import GroupOutcome
from evenhand.subgrouping.summaries import Moments, auc_summary, case_summary, cluster_summary
from evenhand.subgrouping.terms import MIN_CASES, MIN_OF_CLASS


@dataclass(frozen=True, eq=False)
class Estimates:
    """Arrays are team x set of cases: each group, and then each group's rest, the other known groups together."""

    n: Floats
    value: Floats
    low: Floats
    high: Floats
    large: Bools  # enough cases to be compared
    moments: Moments  # for F1, those of J; see `Estimator`
    clustered: bool

    @property
    def groups(self) -> int:
        return int(self.n.shape[1] // 2)


def estimate(outcome: GroupOutcome, codes: Ints, known: Bools, clusters: Ints | None) -> Estimates:
    """`codes` and `clusters` run over the outcome's cases."""
    estimator = outcome.estimator
    if estimator.concordance and outcome.positive is not None:
        m = auc_summary(outcome.values, outcome.positive, codes, known, clusters)
    elif clusters is None:
        m = case_summary(outcome.values, codes, known)
    else:
        m = cluster_summary(outcome.values, codes, known, clusters)
    if estimator.continuous:
        # A penalty or a rounding error can lie outside the metric's range.
        bounds = min(outcome.metric.low, outcome.values.min()), max(outcome.metric.high, outcome.values.max())
        low, high = np.clip(hall(m.mean, np.sqrt(m.variance), m.skewness, m.units), *bounds)
    elif estimator.concordance:
        low, high = _logit_interval(m, Z95 if clusters is None else stdtrit(m.units - 1, 0.975))
    elif clusters is None:
        low, high = wilson(m.mean, m.count)
    else:
        # Korn and Graubard: fewer trials still, for a variance that rests on few clusters.
        shrunk = (stdtrit(m.count - 1, 0.975) / stdtrit(m.units - 1, 0.975)) ** 2
        low, high = np.where(m.units > 1, wilson(m.mean, effective_trials(m) * shrunk), np.nan)
    n = m.count
    if estimator.from_jaccard:
        sizes = np.bincount(codes, minlength=len(known))
        n = np.ones_like(n) * np.concatenate([sizes, sizes @ known - sizes * known])
    large = (n >= MIN_CASES) & ((m.units if estimator.concordance else m.count) >= MIN_OF_CLASS)
    value, low, high = map(estimator.reported, (m.mean, low, high))
    return Estimates(n, value, low, high, large, m, clusters is not None)


def effective_trials(m: Moments) -> Floats:
    """The independent trials that would give a share this variance, and never more than there are.

    A share of 0 or 1 shows no variance, so there each cluster counts once.
    """
    spread = m.mean * (1 - m.mean)
    return np.minimum(np.where(spread > 1e-12, spread / m.variance, m.units), m.count)


def _logit_interval(m: Moments, quantile: Floats | float) -> tuple[Floats, Floats]:
    """DeLong's interval on the logit scale. It has no width at an AUC of 1, where Wilson's stands in."""
    limits = limits_within(m.mean, m.variance, quantile, (0, 1))
    low, high = np.where(m.units > 1, np.where(m.variance > 0, limits, wilson(m.mean, m.units)), np.nan)
    return low, high
