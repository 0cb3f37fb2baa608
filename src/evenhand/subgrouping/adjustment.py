"""Gaps with other attributes held equal, by standardisation over a linear model."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.special import fdtrc, stdtrit

from evenhand.arrays import Bools, Floats, Ints
from evenhand.stats.subset_sums import SMALLEST
from evenhand.subgrouping.comparisons import hotelling_tail, wald_statistic, welch_tail
from evenhand.subgrouping.groups import Attribute
from evenhand.subgrouping.summaries import indicator

MOST_GROUPS = 40  # the covariance of more would be slow and unreliable
_CASES_PER_TERM = 3
_CASES_PER_KNOT, _MOST_KNOTS = 50, 4
_BLOCK, _VALUES = 20_000, 1_000_000  # rows of the design, and scores, at a time


class Adjustment:
    """The model of one attribute and its covariates on some cases. It serves every team and metric."""

    def __init__(
        self,
        attribute: Attribute,
        tested: Bools,
        covariates: Sequence[Attribute],
        cases: Ints,
        clusters: Ints | None,
    ) -> None:
        codes = attribute.codes[cases]
        others = [one for one in covariates if one.name != attribute.name]
        blocks = [indicator(codes, len(tested)), *(_terms(one, cases) for one in others)]
        design = sparse.hstack(blocks, format="csr")
        gram = (design.T @ design).toarray()
        self._tested = np.flatnonzero(tested)
        self.held_equal: list[str] = []
        ends = np.cumsum([block.shape[1] for block in blocks])
        used = np.arange(ends[0])
        for one, start, end in zip(others, ends, ends[1:], strict=False):
            wider = np.concatenate([used, np.arange(start, end)])
            if self._separable(gram[np.ix_(wider, wider)], len(cases)):
                used = wider
                self.held_equal.append(one.name)
        self._design = design = design[:, used]
        self._inverse = _inverse(gram[np.ix_(used, used)])
        # Each row gives a tested group's effect, less the first one's, as a weighted sum of the cases.
        self._weights = (design @ (self._contrasts(len(used)) @ self._inverse).T).T.copy()
        leverage = np.concatenate(
            [(part * (part @ self._inverse)).sum(axis=1) for part in _row_blocks(design)]
        )
        self._inflation = np.where(leverage < 1 - 1e-8, 1 / np.maximum(1 - leverage, 1e-8), 0.0)
        self._freedom = len(cases) - round(leverage.sum())
        self._classical = self._weights @ self._weights.T
        self._clusters = None if clusters is None else indicator(clusters, int(clusters.max()) + 1)
        units = np.arange(len(cases)) if clusters is None else clusters
        self._units = np.array([_effective(units[codes == group]) for group in self._tested])
        self._all_units = _effective(units)

    def gaps(self, values: Floats, lower: Ints, upper: Ints) -> Floats:
        """For each team: the adjusted mean of group `upper` less that of `lower`, its limits, and the p-value.

        The robust variance (HC3) allows for unequal spreads, and the classical one for a small group that
        happens to hold no failure. Each figure uses the more cautious of the two.
        """
        step = max(_VALUES // values.shape[1], 1)
        fits = [self._fit(values[at : at + step]) for at in range(0, len(values), step)]
        effects, robust, classical = map(np.concatenate, zip(*fits, strict=True))
        pair = 1.0 * (self._tested == upper[:, None]) - (self._tested == lower[:, None])
        contrast, count = pair[:, 1:], effects.shape[1]
        gap = (contrast * effects).sum(axis=1)
        if self._units.min() <= 1 or self._all_units < count + 2:
            return np.array([gap, *[gap + np.nan] * 3])
        variance = np.einsum("ti,ktij,tj->kt", contrast, np.stack([robust, classical]), contrast).max(axis=0)
        units = np.where(pair != 0, self._units, np.inf).min(axis=1)
        half = stdtrit(units - 1, 0.975) * np.sqrt(np.maximum(variance, 0))
        wald = wald_statistic(effects, robust)
        tails = (
            fdtrc(count, self._freedom, wald_statistic(effects, classical) / count),
            welch_tail(wald, self._units / self._units.sum(), self._units),
            hotelling_tail(wald, count, self._all_units),
        )
        return np.array([gap, gap - half, gap + half, np.maximum(np.max(tails, axis=0), SMALLEST)])

    def _fit(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """Each team's effects, with their robust and their classical covariance."""
        values = values - values.mean(axis=1, keepdims=True)
        residuals = values - (self._design @ (self._inverse @ (self._design.T @ values.T))).T
        robust = []
        for residual in residuals:
            errors = self._weights * (residual * self._inflation)
            if self._clusters is not None:
                errors = errors @ self._clusters * np.sqrt(self._units.min() / max(self._units.min() - 1, 1))
            robust.append(errors @ errors.T)
        spread = (residuals * residuals).sum(axis=1) / self._freedom
        return values @ self._weights.T, np.array(robust), spread[:, None, None] * self._classical

    def _contrasts(self, width: int) -> Floats:
        rows = np.eye(width)[self._tested]
        return rows[1:] - rows[0]  # type: ignore[no-any-return]

    def _separable(self, gram: Floats, cases: int) -> bool:
        """A scanner's model gives away its maker, so the one cannot be held equal across the other."""
        projection, contrasts = _inverse(gram) @ gram, self._contrasts(len(gram))
        fits = projection.trace() * _CASES_PER_TERM <= cases
        return bool(fits and np.allclose(contrasts @ projection, contrasts, atol=1e-6))


def _terms(covariate: Attribute, cases: Ints) -> sparse.csr_array:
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


def _effective(units: Ints) -> float:
    sizes = np.bincount(units).astype(float)
    worth = float(sizes.sum() ** 2 / (sizes @ sizes))
    return worth if worth == 1 else max(worth, 2)
