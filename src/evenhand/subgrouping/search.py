"""The worst intersections, tested against the worst that shuffled scores give (max-T)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtri

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.runtime import progress
from evenhand.subgrouping.candidates import Candidates, Terms
from evenhand.subgrouping.terms import MIN_CASES

_WORK = 1.2e9  # the budget of additions that sets the number of permutations
_FEWEST, _MOST = 199, 999
_FLOOR = 1.5  # a shortfall under this many standard errors is never the worst of a search
_NO_VARIANCE = 1e-6
_COLUMNS, _BATCH = 96, 200_000  # how many columns, and how many shuffled values, are summed at a time
_NARROWEST = 48  # with fewer columns at a time, finding the cells takes longer than adding to them
_PER_TERM = 6.0  # in squared z: how much better a narrower finding must fit to be preferred
MOST_FINDINGS, _MOST_TRIES = 5, 60


@dataclass(frozen=True, eq=False)
class SearchInput:
    """Scores that apply to the same cases: one column for each team and measure."""

    candidates: Candidates
    scores: Sequence[Floats]  # for each column, over the cases
    signs: Sequence[int]  # 1 where higher is better
    clusters: Ints | None = None
    classes: Ints | None = None  # if given, cases are shuffled and compared within each class

    @property
    def strata(self) -> Ints:
        return np.zeros(len(self.scores[0]), dtype=np.int64) if self.classes is None else self.classes

    def loss(self, column: int) -> Floats:
        return -self.signs[column] * self.scores[column]


@dataclass(frozen=True)
class WorstIntersection:
    candidate: int
    p_adjusted: float


def permutations_for(searches: Sequence[SearchInput]) -> int:
    """As many as a few seconds allow. It depends on the input's size alone, so results repeat."""
    work = sum(
        len(search.scores)
        * (
            search.candidates.to_cells.nnz
            + search.candidates.from_cells.nnz
            + 10 * len(search.candidates.terms)
        )
        for search in searches
    )
    return int(np.clip(_WORK / max(work, 1) // 200 * 200 - 1, _FEWEST, _MOST))


def null_maxima(searches: Sequence[SearchInput], permutations: int, rng: np.random.Generator) -> Floats:
    """For each permutation, the worst standardised shortfall over all teams, measures and intersections."""
    maxima = np.full(permutations, _FLOOR)
    with progress.track(
        "Searching intersections", permutations * sum(len(search.scores) for search in searches)
    ) as advance:
        for search in searches:
            seed = rng.integers(2**63)
            for start in range(0, len(search.scores), _COLUMNS):
                # The same shuffles for every block of columns, which keeps the teams' correlation.
                columns = range(len(search.scores))[start : start + _COLUMNS]
                batches = []
                for worst in _shuffled(search, columns, permutations, np.random.default_rng(seed)):
                    batches.append(worst)
                    advance(len(columns) * len(worst))
                maxima = np.maximum(maxima, np.concatenate(batches))
    return np.sort(maxima)


def findings(
    searched: SearchInput,
    column: int,
    maxima: Floats,
    alpha: float,
    *,
    eligible: Bools,
    confirmed: Callable[[Terms, Bools, Ints, float], float],
) -> list[WorstIntersection]:
    """The significant intersections of one column, or else just its worst.

    Each one found becomes a stratum with a mean of its own, so that the next must fall short beyond what
    the earlier ones explain. `confirmed` may lower the z of a candidate, given its terms, its cases and the strata.
    """
    candidates, loss = searched.candidates, searched.loss(column)
    critical = maxima[-int(alpha * (len(maxima) + 1))] + 1e-4
    strata = searched.strata
    found: list[WorstIntersection] = []
    ceiling = np.where(eligible, np.inf, -np.inf)
    while len(found) < MOST_FINDINGS:
        fit = _Fit(candidates, loss, strata, searched.clusters)
        z = np.minimum(fit.z, ceiling)
        if not found:
            ceiling = z.copy()
        elif z.max() <= critical:
            break
        checked = np.zeros(len(z), dtype=bool)
        for _ in range(_MOST_TRIES):
            preference = np.where(z > critical, z**2 - _PER_TERM * candidates.depth + 1e3, z)
            best = int(np.round(preference, 6).argmax())
            if checked[best] or z[best] == -np.inf:
                break
            terms, checked[best] = candidates.terms[best], True
            inside = candidates.members(terms)
            z[best] = confirmed(terms, inside, strata, min(z[best], fit.cautious_z(inside, terms)))
        else:
            best = int(np.where(checked, z, -np.inf).argmax())
        p = (1 + np.count_nonzero(maxima + 1e-4 >= z[best])) / (len(maxima) + 1)
        if z[best] <= critical:
            return found or [WorstIntersection(best, p)] * bool(z[best] > 0)
        found.append(WorstIntersection(best, p))
        strata = np.unique(2 * strata + candidates.members(candidates.terms[best]), return_inverse=True)[1]
    return found


def _shuffled(searched: SearchInput, chosen: range, count: int, rng: np.random.Generator) -> Iterator[Floats]:
    candidates, strata = searched.candidates, searched.strata
    cases, totals = len(strata), np.bincount(strata)
    standard = np.empty((cases, len(chosen)), np.float32)
    second, third = np.empty((2, len(totals), len(chosen)))
    for index, loss in enumerate(map(searched.loss, chosen)):
        residuals, second[:, index], third[:, index] = _residuals(
            loss / (loss.std() if np.ptp(loss) else np.inf), strata
        )
        standard[:, index] = residuals
    counts = candidates.sums(1.0 * (strata[:, None] == np.arange(len(totals))))
    variance, lean = _cumulants(counts, totals, second, third)
    # A sum that no shuffle can change would otherwise be its rounding error, magnified.
    scale, skews = _t_and_skew(1.0, np.where(variance > _NO_VARIANCE, variance, 0), lean)
    scale, most_skew = scale.astype(np.float32)[:, None], np.abs(skews).max(axis=0)
    by_class = np.argsort(strata, kind="stable")
    step = max(_BATCH // (len(chosen) * max(cases, len(scale))), _NARROWEST // len(chosen), 1)
    for start in range(0, count, step):
        orders = [rng.permutation(cases) for _ in range(min(step, count - start))]
        for order in orders if len(totals) > 1 else ():
            order[by_class] = np.concatenate(
                [order[strata[order] == stratum] for stratum in range(len(totals))]
            )
        t = candidates.sums(standard.take(np.transpose(orders), axis=0).reshape(cases, -1))
        t = t.reshape(len(scale), len(orders), len(chosen))
        t *= scale
        # The correction only lowers t, so no entry under a corrected one can be its permutation's maximum.
        worst = np.maximum(_corrected(t.max(axis=0), most_skew).max(axis=1), _FLOOR)
        at = np.unravel_index(np.flatnonzero(t > worst.astype(np.float32)[:, None]), t.shape)
        np.maximum.at(worst, at[1], _corrected(t[at], skews[at[0], at[2]]))
        yield worst


def _residuals(loss: Floats, strata: Ints) -> tuple[Floats, Floats, Floats]:
    """Each case's distance from its stratum's mean, and each stratum's second and third moment."""
    totals = np.bincount(strata)
    residual = loss - (np.bincount(strata, loss) / totals)[strata]
    squares = residual * residual
    second = np.bincount(strata, squares) / totals + 1e-18 * (1 + loss.max() ** 2)
    return residual, second, np.bincount(strata, squares * residual) / totals


def _cumulants(counts: Any, totals: Ints, second: Floats, third: Floats) -> tuple[Any, Any]:
    """Of a sum over `counts` cases, drawn from each stratum without replacement."""
    share = counts / totals
    return (counts * (1 - share)) @ second, (counts * (1 - share) * (1 - 2 * share)) @ third


def _t_and_skew(total: Any, variance: Any, third: Any) -> tuple[Any, Any]:
    spread = np.sqrt(np.where(variance > 0, variance, np.inf))
    return total / spread, third / spread**3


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
        residual, self._second, self._third = _residuals(loss, strata)
        self._residual = residual
        sums = candidates.sums(np.column_stack([residual, strata[:, None] == np.arange(len(totals))]))
        self.z = _corrected(*_t_and_skew(sums[:, 0], *self._cumulants(sums[:, 1:])))

    def cautious_z(self, inside: Bools, terms: Terms) -> float:
        """Lowered for clusters, and where the group or the rest of a parent is more variable than others."""
        counts = np.bincount(self._strata[inside], minlength=len(self._totals))
        variance, third = self._cumulants(counts)
        residuals = self._residual[inside]
        if variance <= 0:
            return 0.0
        expected = (counts @ self._second + max(third, 0) / variance * max(residuals.sum(), 0)) / len(
            residuals
        )
        shifts = np.bincount(self._strata[inside], residuals, len(counts)) ** 2 / np.maximum(counts, 1)
        widening = max((residuals @ residuals - shifts.sum()) / len(residuals) / expected, 1.0)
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
        return float(_corrected(*_t_and_skew(residuals.sum(), variance, third)))

    def _cumulants(self, counts: Any) -> tuple[Any, Any]:
        return _cumulants(counts, self._totals, self._second, self._third)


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
