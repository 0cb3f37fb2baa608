"""Gaps with other attributes held equal, by standardisation over a linear model."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import fdtrc, stdtrit

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.stats.effective_size import effective_units
from evenhand.stats.subset_sums import SMALLEST
from evenhand.stats.welch import hotelling_tail, wald_statistic, welch_tail
from evenhand.subgrouping.groups import Grouping
from evenhand.subgrouping.summaries import indicator

MOST_GROUPS = 40  # the covariance of more would be slow and unreliable
_CASES_PER_TERM = 3
_CASES_PER_KNOT, _MOST_KNOTS = 50, 4
_BLOCK, _VALUES = 20_000, 1_000_000  # rows of the design, and scores, at a time


class EffectiveSizes(NamedTuple):
    """In independent units."""

    groups: Floats
    total: float
    freedom: int  # of the residuals, in cases


class Adjustment:
    """The model of one attribute and its covariates on some cases. It serves every team and metric."""

    def __init__(
        self,
        attribute: Grouping,
        tested: Bools,
        covariates: Sequence[Grouping],
        cases: Ints,
        clusters: Ints | None,
    ) -> None:
        codes = attribute.codes[cases]
        others = [covariate for covariate in covariates if covariate.name != attribute.name]
        blocks = [indicator(codes, len(tested)), *(_terms(covariate, cases) for covariate in others)]
        design = sparse.hstack(blocks, format="csr")
        gram = (design.T @ design).toarray()
        self._tested = np.flatnonzero(tested)
        self.held_equal: list[str] = []
        ends = np.cumsum([block.shape[1] for block in blocks])
        used = np.arange(ends[0])
        for covariate, start, end in zip(others, ends, ends[1:], strict=False):
            wider = np.concatenate([used, np.arange(start, end)])
            if self._separable(gram[np.ix_(wider, wider)], len(cases)):
                used = wider
                self.held_equal.append(covariate.name)
        self._design = design = design[:, used]
        self._inverse = _inverse(gram[np.ix_(used, used)])
        mix = tested[codes] @ design / tested[codes].sum()
        mix[: len(tested)] = 0
        # Each row gives a tested group's mean at the tested groups' joint mix, as a weighted sum of the cases.
        self.weights: Floats = (design @ ((np.eye(len(used))[self._tested] + mix) @ self._inverse).T).T.copy()
        leverage = np.concatenate(
            [(part * (part @ self._inverse)).sum(axis=1) for part in _row_blocks(design)]
        )
        self._inflation = np.where(leverage < 1 - 1e-8, 1 / np.maximum(1 - leverage, 1e-8), 0.0)
        self._classical = self.weights @ self.weights.T
        self._clusters = None if clusters is None else indicator(clusters, int(clusters.max()) + 1)
        units = np.arange(len(cases)) if clusters is None else clusters
        self.sizes = EffectiveSizes(
            np.array([effective_units(units[codes == group]) for group in self._tested]),
            effective_units(units),
            len(cases) - round(leverage.sum()),
        )

    def gaps(self, values: Floats, lower: Ints, upper: Ints) -> Floats:
        """For each team, the figures of `gap_figures`."""
        step, fits = max(_VALUES // values.shape[1], 1), []
        for at in range(0, len(values), step):
            centred = values[at : at + step] - values[at : at + step].mean(axis=1, keepdims=True)
            for means, residuals in zip(centred @ self.weights.T, self.residuals(centred), strict=True):
                errors, classical = self.errors(residuals[None])
                fits.append((means, errors @ errors.T, classical))
        return gap_figures(fits, self._tested, lower, upper, self.sizes)

    def residuals(self, values: Floats) -> Floats:
        residuals: Floats = values - (self._design @ (self._inverse @ (self._design.T @ values.T))).T
        return residuals

    def errors(self, residuals: Floats) -> tuple[Floats, Floats]:
        """Each case's or cluster's share of each group's error (HC3), and the groups' classical covariance.

        `residuals` has one row for all groups, or one for each.
        """
        errors = self.weights * (residuals * self._inflation)
        if self._clusters is not None:
            fewest = self.sizes.groups.min()
            errors = errors @ self._clusters * np.sqrt(fewest / max(fewest - 1, 1))
        return errors, residuals @ residuals.T / self.sizes.freedom * self._classical

    def _separable(self, gram: Floats, cases: int) -> bool:
        """A scanner's model gives away its maker, so the one cannot be held equal across the other."""
        rows = np.eye(len(gram))[self._tested]
        projection, contrasts = _inverse(gram) @ gram, rows[1:] - rows[0]
        fits = projection.trace() * _CASES_PER_TERM <= cases
        return bool(fits and np.allclose(contrasts @ projection, contrasts, atol=1e-6))


def gap_figures(
    fits: Sequence[tuple[Floats, Floats, Floats]],
    groups: Ints,
    lower: Ints,
    upper: Ints,
    sizes: EffectiveSizes,
) -> Floats:
    """For each team: the adjusted estimate of group `upper` less that of `lower`, its limits, and the p-value.

    A team's fit is its estimates for `groups`, with their robust and their classical covariance. The robust one
    allows for unequal spreads, and the classical one for a small group that happens to hold no failure. Each
    figure uses the more cautious of the two.
    """
    estimates, robust, classical = map(np.array, zip(*fits, strict=True))
    pair = 1.0 * (groups == upper[:, None]) - (groups == lower[:, None])
    gap, count = (pair * estimates).sum(axis=1), len(groups) - 1
    if sizes.groups.min() <= 1 or sizes.total < count + 2:
        return np.array([gap, *[gap + np.nan] * 3])
    variance = np.einsum("ti,ktij,tj->kt", pair, np.stack([robust, classical]), pair).max(axis=0)
    units = np.where(pair != 0, sizes.groups, np.inf).min(axis=1)
    half = stdtrit(units - 1, 0.975) * np.sqrt(np.maximum(variance, 0))
    steps = np.diff(np.eye(len(groups)), axis=0)
    differences = np.round(estimates @ steps.T, 12)
    wald, plain = (
        wald_statistic(differences, steps @ covariance @ steps.T) for covariance in (robust, classical)
    )
    tails = (
        fdtrc(count, sizes.freedom, plain / count),
        welch_tail(wald, sizes.groups / sizes.groups.sum(), sizes.groups),
        hotelling_tail(wald, count, sizes.total),
    )
    return np.array([gap, gap - half, gap + half, np.maximum(np.max(tails, axis=0), SMALLEST)])


def _terms(covariate: Grouping, cases: Ints) -> sparse.csr_array:
    """Its groups and, for a number, a linear spline: bands alone leave confounding within each band."""
    groups = indicator(covariate.codes[cases], len(covariate.labels))
    numbers = np.array([]) if covariate.numbers is None else covariate.numbers[cases]
    known = numbers[~np.isnan(numbers)]
    if not len(known) or not np.ptp(known):
        return groups
    pieces = min(len(known) // _CASES_PER_KNOT, _MOST_KNOTS) + 1
    knots = np.unique(np.quantile(known, np.arange(pieces + 1) / pieces))
    ramps = np.clip((numbers[:, None] - knots[:-1]) / np.diff(knots), 0, 1)
    return sparse.hstack([groups, sparse.csr_array(np.nan_to_num(ramps))], format="csr")


def _inverse(gram: Floats) -> Floats:
    return np.linalg.pinv(gram, 1e-11, hermitian=True).astype(np.float64)


def _row_blocks(design: sparse.csr_array) -> Iterator[sparse.csr_array]:
    return (design[start : start + _BLOCK] for start in range(0, design.shape[0], _BLOCK))
