"""Adjusted gaps in the AUC, F1 and precision, from one model of the positive cases and one of the negative."""

from collections.abc import Sequence

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.stats.concordance import weights_under
from evenhand.stats.effective_size import effective_units
from evenhand.subgrouping.adjustment import Adjustment, EffectiveSizes, gap_figures
from evenhand.subgrouping.groups import Grouping
from evenhand.subgrouping.outcomes import GroupOutcome


class ClassAdjustment:
    """Each group is given the same mix of covariates within each class, and the same share of positive cases."""

    def __init__(
        self,
        attribute: Grouping,
        tested: Bools,
        covariates: Sequence[Grouping],
        cases: Ints,
        positive: Bools,
        clusters: Ints | None,
    ) -> None:
        self._tested, self._sides = np.flatnonzero(tested), (positive, ~positive)
        self._clustered = clusters is not None
        self._prevalence = float(positive[tested[attribute.codes[cases]]].mean())
        while True:
            self._models = [
                Adjustment(
                    attribute, tested, covariates, cases[side], None if clusters is None else clusters[side]
                )
                for side in self._sides
            ]
            ups, downs = self._models
            if ups.held_equal == downs.held_equal:
                break
            covariates = [
                covariate
                for covariate in covariates
                if all(covariate.name in model.held_equal for model in self._models)
            ]
        self.held_equal = ups.held_equal
        self._sizes = EffectiveSizes(
            np.minimum(ups.sizes.groups, downs.sizes.groups),
            effective_units(np.arange(len(cases)) if clusters is None else clusters),
            min(ups.sizes.freedom, downs.sizes.freedom),
        )

    def gaps(self, outcome: GroupOutcome, lower: Ints, upper: Ints) -> Floats:
        """For each team, the figures of `gap_figures`."""
        linearised = self._auc if outcome.estimator.concordance else self._of_rates
        fits = [self._fit(*linearised(outcome, team)) for team in range(len(outcome.values))]
        return gap_figures(fits, self._tested, lower, upper, self._sizes)

    def _of_rates(self, outcome: GroupOutcome, team: int) -> tuple[Floats, list[Floats]]:
        called = [outcome.called(team)[side].astype(float) for side in self._sides]
        found, false = (
            np.clip(model.weights @ calls, 0, 1) for model, calls in zip(self._models, called, strict=True)
        )
        estimates, *slopes = outcome.from_rates(found, false, self._prevalence)
        return estimates, [
            slope[:, None] * model.residuals(calls[None])
            for slope, model, calls in zip(slopes, self._models, called, strict=True)
        ]

    def _auc(self, outcome: GroupOutcome, team: int) -> tuple[Floats, list[Floats]]:
        """Each case's place among a group's standardised other class is its part in that group's AUC (DeLong)."""
        (ups, downs), (high, low) = self._models, (outcome.values[team, side] for side in self._sides)
        beats, beaten = weights_under(low, downs.weights, high), 1 - weights_under(high, ups.weights, low)
        auc = np.clip((ups.weights * beats).sum(axis=1), 0, 1)
        return auc, [ups.residuals(beats), downs.residuals(beaten)]

    def _fit(self, estimates: Floats, residuals: list[Floats]) -> tuple[Floats, Floats, Floats]:
        (up, up_classical), (down, down_classical) = (
            model.errors(of_class) for model, of_class in zip(self._models, residuals, strict=True)
        )
        robust = up @ up.T + down @ down.T
        if self._clustered:
            both = min(up.shape[1], down.shape[1])
            shared = up[:, :both] @ down[:, :both].T
            robust += shared + shared.T
        return estimates, robust, up_classical + down_classical
