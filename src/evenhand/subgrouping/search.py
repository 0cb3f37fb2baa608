"""The worst intersections, tested against the worst that shuffled scores give (max-T)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtri

from evenhand import progress
from evenhand.arrays import Bools, Floats, Ints
from evenhand.subgrouping.candidates import Candidates, Terms
from evenhand.subgrouping.terms import MIN_CASES

_WORK = 1.2e9  # additions to spend on permutations, within the bounds below
_FEWEST, _MOST = 199, 999
_FLOOR = 1.5  # a shortfall under this many standard errors is never the worst of a search
_COLUMNS, _BATCH = 96, 200_000  # summed at a time: columns, and values of a small input's permutations
_PER_TERM = 6.0  # in squared z: how much better a narrower finding must fit to be preferred
_MOST_FINDINGS, _MOST_TRIES = 5, 60


@dataclass(frozen=True, eq=False)
class Searched:
    """Scores that apply to the same cases: one column for each team and measure."""

    candidates: Candidates
    scores: Sequence[Floats]  # for each column, over the cases
    signs: Sequence[int]  # 1 where higher is better
    clusters: Ints | None = None

    def loss(self, column: int) -> Floats:
        return -self.signs[column] * self.scores[column]


@dataclass(frozen=True)
class Finding:
    candidate: int
    p_adjusted: float


def permutations_for(searches: Sequence[Searched]) -> int:
    """As many as a few seconds allow. It depends on the input's size alone, so results repeat."""
    work = sum(
        len(one.scores)
        * (one.candidates.to_cells.nnz + one.candidates.from_cells.nnz + 10 * len(one.candidates.terms))
        for one in searches
    )
    return int(np.clip(_WORK / max(work, 1) // 200 * 200 - 1, _FEWEST, _MOST))


def null_maxima(searches: Sequence[Searched], permutations: int, rng: np.random.Generator) -> Floats:
    """For each permutation, the worst standardised shortfall over all teams, measures and intersections."""
    maxima = np.full(permutations, _FLOOR)
    with progress.track(
        "Searching intersections", permutations * sum(len(one.scores) for one in searches)
    ) as advance:
        for one in searches:
            seed = rng.integers(2**63)
            for start in range(0, len(one.scores), _COLUMNS):
                # The same shuffles for every block of columns, which keeps the teams' correlation.
                columns = range(len(one.scores))[start : start + _COLUMNS]
                own = []
                for worst in _shuffled(one, columns, permutations, np.random.default_rng(seed)):
                    own.append(worst)
                    advance(len(columns) * len(worst))
                maxima = np.maximum(maxima, np.concatenate(own))
    return np.sort(maxima)


def findings(
    searched: Searched, column: int, maxima: Floats, alpha: float, hide_below: int = 0
) -> list[Finding]:
    """The significant intersections of one column, or else just its worst.

    Each one found becomes a stratum with a mean of its own, so that the next must fall short beyond what
    the earlier ones explain.
    """
    candidates, loss = searched.candidates, searched.loss(column)
    critical = maxima[-int(alpha * (len(maxima) + 1))] + 1e-4
    strata = np.zeros(len(loss), dtype=np.int64)
    found: list[Finding] = []
    ceiling = np.full(len(candidates.terms), np.inf)
    while len(found) < _MOST_FINDINGS:
        fit = _Fit(candidates, loss, strata, searched.clusters)
        z = np.minimum(fit.z, ceiling)
        if not found:
            ceiling = z.copy()
        elif z.max() <= critical:
            break
        checked = np.zeros(len(z), dtype=bool)
        for _ in range(_MOST_TRIES):
            merit = np.where(z > critical, z**2 - _PER_TERM * candidates.depth + 1e3, z)
            best = int(np.round(merit, 6).argmax())
            if checked[best]:
                break
            inside = candidates.members(candidates.terms[best])
            shows_few = any(0 < size < hide_below for size in np.bincount(2 * strata + inside))
            z[best], checked[best] = (
                -np.inf if shows_few else min(z[best], fit.cautious_z(inside, candidates.terms[best])),
                True,
            )
        else:
            best = int(np.where(checked, z, -np.inf).argmax())
        p = (1 + np.count_nonzero(maxima + 1e-4 >= z[best])) / (len(maxima) + 1)
        if z[best] <= critical:
            return found or [Finding(best, p)] * bool(z[best] > 0)
        found.append(Finding(best, p))
        strata = np.unique(2 * strata + candidates.members(candidates.terms[best]), return_inverse=True)[1]
    return found


def _shuffled(searched: Searched, chosen: range, count: int, rng: np.random.Generator) -> Iterator[Floats]:
    candidates, cases = searched.candidates, len(searched.scores[0])
    standard, skews = np.empty((cases, len(chosen)), np.float32), np.empty(len(chosen))
    for index, loss in enumerate(map(searched.loss, chosen)):
        own = (loss - loss.mean()) / (loss.std() if np.ptp(loss) else np.inf)
        standard[:, index], skews[index] = own, (own * own * own).mean()
    share = candidates.sizes / cases
    spread = np.sqrt(candidates.sizes * (1 - share))
    lean = (1 - 2 * share) / spread
    scale = (1 / spread).astype(np.float32)[:, None]
    step = max(_BATCH // (len(chosen) * max(cases, len(scale))), 1)
    for start in range(0, count, step):
        orders = np.transpose([rng.permutation(cases) for _ in range(min(step, count - start))])
        t = candidates.sums(standard.take(orders, axis=0).reshape(cases, -1))
        t *= scale
        # The correction only lowers t, so no entry under a corrected one can be its permutation's maximum.
        column_skews = np.tile(skews, orders.shape[1])
        tops = _corrected(t.max(axis=0), np.abs(lean).max() * np.abs(column_skews))
        worst = np.maximum(tops.reshape(-1, len(chosen)).max(axis=1), _FLOOR)
        rows, columns = np.divmod(
            np.flatnonzero(t > np.repeat(worst, len(chosen)).astype(np.float32)), t.shape[1]
        )
        np.maximum.at(
            worst, columns // len(chosen), _corrected(t[rows, columns], lean[rows] * column_skews[columns])
        )
        yield worst


def _corrected(t: Any, skew: Any) -> Floats:
    """The signed root of the deviance of a Poisson law with that skew, so that tiny groups do not top every list."""
    t = np.asarray(t, dtype=np.float64)
    x = np.maximum(skew * t, 1e-6)
    z: Floats = np.where(t > 0, t * np.sqrt(2 * ((1 + x) * np.log1p(x) - x)) / x, t)
    return z


class _Fit:
    """Every candidate's shortfall from the means of its cases' strata."""

    def __init__(self, candidates: Candidates, loss: Floats, strata: Ints, clusters: Ints | None) -> None:
        self._candidates, self._strata, self._clusters = candidates, strata, clusters
        self._totals = totals = np.bincount(strata)
        self._residual = residual = loss - (np.bincount(strata, loss) / totals)[strata]
        self._second = np.bincount(strata, residual * residual) / totals + 1e-18 * (1 + loss.max() ** 2)
        self._third = np.bincount(strata, residual * residual * residual) / totals
        sums = candidates.sums(np.column_stack([residual, strata[:, None] == np.arange(len(totals))]))
        self.z = _corrected(*self._t_and_skew(sums[:, 0], *self._cumulants(sums[:, 1:])))

    def cautious_z(self, inside: Bools, terms: Terms) -> float:
        """Lowered for clusters, and where the group or the rest of a parent is more variable than others."""
        counts = np.bincount(self._strata[inside], minlength=len(self._totals))
        variance, third = self._cumulants(counts)
        own = self._residual[inside]
        if variance <= 0:
            return 0.0
        expected = (counts @ self._second + max(third, 0) / variance * max(own.sum(), 0)) / len(own)
        widening = max(own.var() / expected, 1.0)
        for term in terms if len(terms) > 1 else ():
            siblings = self._candidates.members((term,)) & ~inside
            if siblings.sum() >= MIN_CASES:
                widening = max(
                    widening, self._residual[siblings].var() / self._second[self._strata[siblings]].mean()
                )
        variance, third = variance * widening, third * widening**1.5
        if self._clusters is not None:
            contrast = inside - (counts / self._totals)[self._strata]
            widening = max(_design_effect(self._residual, contrast, self._clusters), 1.0)
            variance, third = variance * widening, third * widening**2
        return float(_corrected(*self._t_and_skew(own.sum(), variance, third)))

    def _cumulants(self, counts: Any) -> tuple[Any, Any]:
        share = counts / self._totals
        return (counts * (1 - share)) @ self._second, (counts * (1 - share) * (1 - 2 * share)) @ self._third

    @staticmethod
    def _t_and_skew(total: Any, variance: Any, third: Any) -> tuple[Any, Any]:
        spread = np.sqrt(np.where(variance > 0, variance, np.inf))
        return total / spread, third / spread**3


def _design_effect(residual: Floats, contrast: Floats, clusters: Ints) -> float:
    """How far clusters raise a contrast's variance: by the correlation within them, or as seen in its own clusters."""
    sizes, sums = np.bincount(clusters), np.bincount(clusters, residual)
    squares, pairs = float(residual @ residual), float(sizes @ (sizes - 1))
    if not pairs or not squares:
        return 1.0
    weights, independent = np.bincount(clusters, contrast), float(contrast @ contrast)
    # Few clusters give a poor estimate of their own variance, so take its upper 80% limit.
    freedom = max(float(sizes @ sizes) ** 2 / float((sizes**2.0) @ sizes**2.0) - 1, 1)
    between = float(sums @ sums) * (freedom + 1) / chdtri(freedom, 0.8)
    correlation = np.clip((between - squares) / pairs / (squares / len(residual)), 0, 1)
    modelled = 1 + correlation * (float(weights @ weights) / independent - 1)
    errors = contrast * (residual - contrast * float(contrast @ residual) / independent)
    seen = np.square(np.bincount(clusters, errors)).sum() / (float(errors @ errors) or np.inf)
    return float(max(modelled, seen))
