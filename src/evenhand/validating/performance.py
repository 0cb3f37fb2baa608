"""One team's figures on one set of cases, their means over labels, and their differences from another team's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import hypot, nan, sqrt
from typing import Any

import numpy as np
from scipy.special import logit, stdtrit

from evenhand.core.arrays import Floats, Ints
from evenhand.stats.delong import auc_influence, auc_variance
from evenhand.stats.hall import hall
from evenhand.stats.shares import (
    Limits,
    effective_count,
    paired_error,
    paired_limits,
    ratio_limits,
    share_limits,
)
from evenhand.stats.unbounded_scale import limits_within
from evenhand.stats.wilson import Z95, wilson
from evenhand.validating.cohorts import Calls
from evenhand.validating.facts import AT_PREVALENCE

# Which of TP, FP, FN and TN are a share's hits, and which its trials. F1 follows from TP / (TP + FP + FN).
_SHARES = {
    "sensitivity": ((1, 0, 0, 0), (1, 0, 1, 0)),
    "specificity": ((0, 0, 0, 1), (0, 1, 0, 1)),
    "precision": ((1, 0, 0, 0), (1, 1, 0, 0)),
    "npv": ((0, 0, 0, 1), (0, 0, 1, 1)),
    "accuracy": ((1, 0, 0, 1), (1, 1, 1, 1)),
    "f1": ((1, 0, 0, 0), (1, 1, 1, 0)),
}
_HITS, _TRIALS = np.array(list(_SHARES.values()), float).transpose(1, 2, 0)  # cell x share
_OF_ONE_CLASS = ("sensitivity", "specificity")


@dataclass(frozen=True, eq=False)
class Estimate:
    n: int
    limits: Limits
    influence: Callable[[], Floats]  # each case's part in the error, up to a factor
    error_at: Callable[[float], float] | None = None  # the standard error, if the truth were this value
    moved: Floats | None = None  # the value at each resample's threshold
    scale: Callable[[Any], Any] = np.asarray  # that of the interval, and so of the error

    @property
    def reported(self) -> Limits:
        """The limits also allow for the choice of the threshold."""
        if self.moved is None or not len(moved := self.moved[np.isfinite(self.moved)]):
            return self.limits
        return self.limits.widened(*np.quantile(moved, [0.025, 0.975]))

    def error(self, truth: float) -> float:
        """At a fixed threshold."""
        width = self.scale(self.limits.high) - self.scale(self.limits.low)
        return self.error_at(truth) if self.error_at else float(width / (2 * Z95))

    @property
    def error_of_choice(self) -> float:
        return 0 if self.moved is None else float(np.nanstd(self.scale(self.moved)))


def estimates(calls: Calls, prevalence: float | None) -> dict[str, Estimate]:
    """Where the cases are all of one class, only their sensitivity or specificity means anything."""
    found = _shares(calls)
    if calls.positive.all() or not calls.positive.any():
        return {name: found[name] for name in _OF_ONE_CLASS}
    if calls.score is not None:
        found = {"auc": _auc(calls), **found}
    if calls.is_risk:
        found["brier"] = _brier(calls)
    if prevalence:
        found |= _predictive_values(found["sensitivity"], found["specificity"], prevalence)
    return {name: replace(one, moved=None) if name == calls.held else one for name, one in found.items()}


def mean_estimate(labels: Sequence[Estimate], units: Sequence[Ints]) -> Estimate:
    """The labels' limits, combined by the correlations of their errors (Zou and Donner 2008)."""
    size = max(own.max() for own in units) + 1
    sums = np.array([np.bincount(own, one.influence(), size) for one, own in zip(labels, units, strict=True)])
    products = sums @ sums.T
    correlation = np.nan_to_num(products / np.sqrt(np.outer(products.diagonal(), products.diagonal())))
    np.fill_diagonal(correlation, 1)
    value, *ends = np.array([one.reported for one in labels], float).T
    below, above = (np.sqrt((end - value) @ correlation @ (end - value)) / len(labels) for end in ends)
    limits = Limits(value.mean(), value.mean() - below, value.mean() + above)
    return Estimate(len(np.unique(np.concatenate(units))), limits, lambda: sums.sum(axis=0))


def difference(name: str, calls: Calls, other: Calls, own: Estimate, theirs: Estimate) -> Estimate:
    """A team's figure less another's, on the same cases."""
    value = own.limits.value - theirs.limits.value
    if name == "auc":
        influence = own.influence() - theirs.influence()
        error = sqrt(auc_variance(calls.positive, influence, calls.clusters))
        limits = Limits(value, *(value + np.array([-1, 1]) * stdtrit(_class_units(calls) - 1, 0.975) * error))
        if {own.limits.value, theirs.limits.value} & {0, 1}:  # the cases show no variance there
            limits = Limits(value, value, value).widened(
                value - hypot(own.limits.value - own.limits.low, theirs.limits.high - theirs.limits.value),
                value + hypot(own.limits.high - own.limits.value, theirs.limits.value - theirs.limits.low),
            )
        return Estimate(own.n, limits, lambda: influence, lambda _: error)
    among = _TRIALS[_cells(calls), list(_SHARES).index(name)] > 0
    leads = (calls.called == calls.positive).astype(int) - (other.called == other.positive)
    counts = calls.counts(leads + 1, 3, among)
    behind, _, ahead = shares = counts.sum(axis=0) / among.sum()
    count = float(among.sum())
    if calls.clustered:
        count = float(
            effective_count(counts[:, 2] - counts[:, 0], counts.sum(axis=1), ahead + behind - value**2)
        )
    pairs = shares[2] * count, shares[0] * count, count
    moved = [one.limits.value if one.moved is None else one.moved for one in (own, theirs)]
    return Estimate(
        own.n,
        paired_limits(*pairs) if count > 0 else Limits(value, nan, nan),
        lambda: among * (leads - value),
        lambda truth: paired_error(*pairs, truth),
        None if own.moved is None and theirs.moved is None else moved[0] - moved[1],
    )


def _cells(calls: Calls) -> Ints:
    return np.asarray(2 * ~calls.called + ~calls.positive)


def _shares(calls: Calls) -> dict[str, Estimate]:
    cells, moved = _cells(calls), None
    counts = calls.counts(cells, 4)
    limits, worth = share_limits(counts @ _HITS, counts @ _TRIALS, clustered=calls.clustered)
    if calls.thresholds is not None:
        called = calls.reaching(calls.thresholds).T
        resampled = np.hstack([called, [len(side) for side in calls.sorted_scores] - called])
        moved = (resampled @ _HITS / (resampled @ _TRIALS)).T

    def share(at: int) -> Estimate:
        return Estimate(
            int((counts @ _TRIALS[:, at]).sum()),
            Limits(*(row[at] for row in limits)),
            lambda: np.nan_to_num(_HITS[:, at] - limits.value[at] * _TRIALS[:, at])[cells],
            lambda truth: sqrt(truth * (1 - truth) / worth[at]),
            None if moved is None else moved[at],
        )

    found = {name: share(at) for at, name in enumerate(_SHARES)}
    jaccard = found["f1"]
    found["f1"] = Estimate(
        len(cells),
        Limits(*(2 * end / (1 + end) for end in jaccard.limits)),
        jaccard.influence,
        moved=None if jaccard.moved is None else 2 * jaccard.moved / (1 + jaccard.moved),
    )
    return found


def _class_units(calls: Calls) -> int:
    """The cases or clusters of the rarer class."""
    return min(
        int(np.count_nonzero(np.bincount(calls.units[side]))) for side in (calls.positive, ~calls.positive)
    )


def _auc(calls: Calls) -> Estimate:
    """DeLong's interval on the logit scale. It has no width at an AUC of 1, where Wilson's stands in."""
    assert calls.score is not None
    auc, influence = auc_influence(calls.positive, calls.score)
    value, units = np.array(auc), _class_units(calls)
    variance = np.array(auc_variance(calls.positive, influence, calls.clusters))
    low, high = limits_within(value, variance, stdtrit(units - 1, 0.975) if calls.clustered else Z95, (0, 1))
    if variance == 0:
        limits = Limits(auc, *wilson(value, np.array(units)))
        return Estimate(len(influence), limits, lambda: influence, lambda at: sqrt(at * (1 - at) / units))
    return Estimate(len(influence), Limits(auc, low, high), lambda: influence, scale=logit)


def _brier(calls: Calls) -> Estimate:
    assert calls.score is not None
    squares = (calls.score.clip(0, 1) - calls.positive) ** 2
    errors = (squares - squares.mean()) / len(squares)
    sums = errors if calls.clusters is None else np.bincount(calls.clusters, errors)
    units, total = np.float64(len(sums)), sums @ sums
    skewness = np.nan_to_num(np.sqrt(units) * (sums * sums) @ sums / total**1.5)
    low, high = hall(squares.mean(), np.sqrt(total * units / (units - 1)), skewness, np.array(units))
    return Estimate(len(squares), Limits(squares.mean(), low, high), lambda: errors)


def _predictive_values(
    sensitivity: Estimate, specificity: Estimate, prevalence: float
) -> Mapping[str, Estimate]:
    """By Bayes' rule, from a likelihood ratio and its limits."""

    def predictive(right: Estimate, other: Estimate, odds: float) -> Estimate:
        def chance(ratio: Floats) -> Floats:
            return 1 / (1 + 1 / (odds * ratio))

        def influence() -> Any:
            parts = right.influence() / (right.n * right.limits.value)
            return np.nan_to_num(parts) + np.nan_to_num(
                other.influence() / (other.n * (1 - other.limits.value))
            )

        limits = Limits(*map(chance, ratio_limits(right.limits, other.limits.complement())))
        moved = (
            None if right.moved is None or other.moved is None else chance(right.moved / (1 - other.moved))
        )
        return Estimate(right.n + other.n, limits, influence, moved=moved, scale=logit)

    odds = prevalence / (1 - prevalence)
    return {
        f"precision{AT_PREVALENCE}": predictive(sensitivity, specificity, odds),
        f"npv{AT_PREVALENCE}": predictive(specificity, sensitivity, 1 / odds),
    }
