"""For the search: one team's metric as a score for each case, whose sum over a group is the group's shortfall.

The AUC, F1 and precision are no means of cases. A case's score is then its influence on the metric, measured from its
class's mean, so that a group with fewer positive cases but the same errors does not stand out.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.stats.delong import auc_influence, auc_variance
from evenhand.subgrouping.candidates import Candidates
from evenhand.subgrouping.outcomes import GroupOutcome
from evenhand.subgrouping.terms import MIN_CASES, MIN_OF_CLASS


@dataclass(frozen=True, eq=False)
class SearchScores:
    outcome: GroupOutcome  # of one team
    clusters: Ints | None

    @classmethod
    def of(cls, outcome: GroupOutcome, team: int, clusters: Ints | None) -> "SearchScores":
        return cls(replace(outcome, values=outcome.values[team : team + 1]), clusters)

    @property
    def signs(self) -> tuple[int, ...]:
        """1 where higher is better. Calibration is off on either side, so it is searched twice."""
        return (1, -1) if self.outcome.estimator.best_at_zero else (self.outcome.metric.sign,)

    @cached_property
    def scores(self) -> Floats:
        outcome, positive = self.outcome, self.outcome.positive
        if positive is None:
            return outcome.values[0]  # type: ignore[no-any-return]
        if outcome.estimator.concordance:
            return auc_influence(positive, outcome.values[0])[1] * len(positive)
        (found, false), prevalence = self._rates, float(positive.mean())
        _, up, down = outcome.from_rates(found, false, prevalence)
        called = outcome.called(0)
        return np.where(
            positive, (called - found) * up / prevalence, (called - false) * down / (1 - prevalence)
        )

    @cached_property
    def counted(self) -> Bools:
        """The cases that make up a group's `n`."""
        return np.asarray((self.outcome.estimator.from_jaccard) | ~np.isnan(self.outcome.values[0]))

    @cached_property
    def overall(self) -> float:
        return float(self.outcome.overall()[0])

    def estimate(self, inside: Bools) -> float:
        return float(self.outcome.within(np.flatnonzero(inside)).overall()[0])

    def eligible(self, candidates: Candidates) -> Bools:
        """The candidates in which the metric rests on enough cases."""
        outcome = self.outcome
        if (positive := outcome.positive) is None:
            return np.ones(len(candidates.terms), dtype=bool)
        ups, downs, counted = candidates.sums(1.0 * np.column_stack([positive, ~positive, self.counted])).T
        enough: Bools = (ups >= MIN_OF_CLASS) & (counted >= MIN_CASES)
        return enough & (downs >= MIN_OF_CLASS) if outcome.estimator.concordance else enough

    def confirmed(self, inside: Bools, z: float) -> float:
        """Lower a group's z to what the metric itself bears out.

        More errors need not lower the F1 of a group with more positive cases, and scores that are all higher in
        a group move its cases' places but not its own AUC.
        """
        outcome = self.outcome
        if outcome.is_mean:
            return z
        values = outcome.values[0, inside]
        if outcome.positive is None:
            in_group = values.mean()
            shortfall = abs(in_group) - abs(self.overall)
            return float(z * shortfall / abs(in_group - self.overall)) if shortfall > 0 else -np.inf
        if outcome.estimator.concordance:
            in_group, influence = auc_influence(outcome.positive[inside], values)
            clusters = None if self.clusters is None else self.clusters[inside]
            overall, variance = self.overall, auc_variance(outcome.positive[inside], influence, clusters)
        else:
            in_group, overall = np.nanmean(values), self._overall_share
            variance = overall * (1 - overall) / np.count_nonzero(~np.isnan(values))
        if not (in_group < overall and variance >= 0):
            return -np.inf
        return min(z, float((overall - in_group) / (np.sqrt(variance * (1 - inside.mean())) + 1e-12)))

    def shrunken(self, inside: Bools, shrunken_score: float) -> float:
        """The metric keeps as much of its departure as the mean of `scores` does."""
        if (positive := self.outcome.positive) is None:
            return shrunken_score
        expected = self.overall
        if not self.outcome.estimator.concordance:
            expected = float(self.outcome.from_rates(*self._rates, float(positive[inside].mean()))[0])
        raw_score = self.scores[inside].mean()
        kept = max(shrunken_score / raw_score, 0.0) if raw_score < 0 else 1.0
        return float(np.clip(expected + kept * (self.estimate(inside) - expected), 0, 1))

    @cached_property
    def _overall_share(self) -> float:
        return float(np.nanmean(self.outcome.values))

    @cached_property
    def _rates(self) -> tuple[Floats, Floats]:
        called, positive = self.outcome.called(0), np.asarray(self.outcome.positive)
        return np.asarray(called[positive].mean()), np.asarray(called[~positive].mean())
