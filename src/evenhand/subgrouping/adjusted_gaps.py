"""The table of raw gaps beside adjusted ones."""

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools
from evenhand.subgrouping.adjustment import MOST_GROUPS, Adjustment
from evenhand.subgrouping.class_adjustment import ClassAdjustment
from evenhand.subgrouping.comparisons import Comparison
from evenhand.subgrouping.grouped_task import GroupedTask
from evenhand.subgrouping.groups import Grouping
from evenhand.subgrouping.outcomes import GroupOutcome
from evenhand.subgrouping.terms import MIN_CASES, MIN_OF_CLASS, PREVALENCE
from evenhand.subgrouping.verdicts import extremes, frame


class AdjustedGaps:
    """For one attribute. Outcomes on the same cases share a model."""

    def __init__(self, task: GroupedTask, attribute: Grouping) -> None:
        self._task, self._attribute = task, attribute
        self._others = [covariate for covariate in task.covariates if covariate.name != attribute.name]
        self._models: dict[tuple[int, bytes], Adjustment | ClassAdjustment] = {}

    def rows(self, outcome: GroupOutcome, found: Comparison, known: Bools) -> pl.DataFrame | None:
        if outcome.estimator.resampled:
            return None
        tested = known & self._large(outcome)
        by_prevalence = [PREVALENCE] * (outcome.positive is not None and not outcome.estimator.concordance)
        if not ((self._others or by_prevalence) and 2 <= tested.sum() <= MOST_GROUPS):
            return None
        model = self._model(outcome, tested)
        worst, best, enough = extremes(outcome, found, tested)
        if not ((held_equal := model.held_equal + by_prevalence) and enough.any()):
            return None
        teams, labels = np.arange(len(worst)), np.array(self._attribute.labels, dtype=object)
        raw = found.estimate[teams, best] - found.estimate[teams, worst]
        lower, upper = np.where(raw >= 0, [worst, best], [best, worst])
        if isinstance(model, ClassAdjustment):
            figures = model.gaps(outcome, lower, upper)
        else:
            figures = model.gaps(outcome.values, lower, upper)
        span = outcome.metric.high - outcome.metric.low
        figures[1:3] = np.clip(figures[1:3], np.minimum(-span, figures[0]), np.maximum(span, figures[0]))
        columns = {"worst_group": labels[worst], "best_group": labels[best], "raw_gap": np.abs(raw)}
        columns |= dict(zip(("adjusted_gap", "low", "high", "p_value"), figures, strict=True))
        keys = self._task.keys(outcome) | {
            "attribute": self._attribute.name,
            "held_equal": ", ".join(held_equal),
        }
        return frame(keys | {name: values[:, None] for name, values in columns.items()}).filter(enough)

    def _large(self, outcome: GroupOutcome) -> Bools:
        large: Bools = self._attribute.counts(outcome.cases) >= MIN_CASES
        for side in () if outcome.positive is None else (outcome.positive, ~outcome.positive):
            large &= self._attribute.counts(outcome.cases[side]) >= MIN_OF_CLASS
        return large

    def _model(self, outcome: GroupOutcome, tested: Bools) -> Adjustment | ClassAdjustment:
        # The models of each class are not misled by a covariate that gives the class away.
        others = [
            covariate
            for covariate in self._others
            if outcome.positive is not None or self._task.suits(outcome, covariate)
        ]
        key = len(others), outcome.layout + tested.tobytes()
        if key not in self._models:
            setting = self._attribute, tested, others, outcome.cases
            clusters = self._task.clusters_of(outcome, self._attribute)
            self._models[key] = (
                Adjustment(*setting, clusters)
                if outcome.positive is None
                else ClassAdjustment(*setting, outcome.positive, clusters)
            )
        return self._models[key]
