"""Empirical Bayes estimates of intersections: drawn towards what their attributes predict one by one."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from evenhand.core.arrays import Floats
from evenhand.subgrouping.candidates import Candidates

# The prior: a group departs from its prediction with some chance, by a normal amount in units of the scores' SD.
_CHANCES = np.array([0.002, 0.02, 0.2, 1.0])[:, None, None]
_VARIANCES = np.array([0.01, 0.04, 0.16, 0.64, 2.56])[:, None]


class Shrinker:
    def __init__(self, candidates: Candidates) -> None:
        self._candidates = candidates
        codes = candidates.codes
        columns = (codes + np.cumsum([0, *(codes.max(axis=1) + 1)[:-1]])[:, None]).T
        starts = np.arange(len(columns) + 1) * len(codes)
        self._design = sparse.csr_array((np.ones(columns.size), columns.ravel(), starts))
        self._inverse = np.linalg.pinv((self._design.T @ self._design).toarray(), 1e-10, hermitian=True)

    def estimates(self, values: Floats, chosen: Sequence[int], bounds: tuple[float, float]) -> Floats:
        """A single group's prediction is the overall mean; an intersection's, the sum of its groups' effects."""
        candidates = self._candidates
        fitted = self._design @ (self._inverse @ (values @ self._design))
        raw, additive = candidates.sums(np.column_stack([values, fitted])).T / candidates.sizes
        predicted = np.where(candidates.depth == 1, values.mean(), np.clip(additive, *bounds))
        departure, shrunken = raw - predicted, raw.copy()
        for depth in set(candidates.depth[chosen].tolist()) if np.ptp(values) else ():
            at_depth = candidates.depth == depth
            shrunken[at_depth] = predicted[at_depth] + departure[at_depth] * _kept(
                departure[at_depth] / values.std(), candidates.sizes[at_depth]
            )
        return shrunken[chosen]  # type: ignore[no-any-return]


def _kept(departure: Floats, sizes: Floats) -> Floats:
    """The posterior mean as a share of the raw departure, under the prior of the highest likelihood."""
    signal = _VARIANCES * sizes
    weight = signal / (1 + signal)
    log_ratio = (departure**2 * sizes * weight - np.log1p(signal)) / 2
    ratio = np.exp(np.minimum(log_ratio, 30))
    mixed = 1 - _CHANCES + _CHANCES * ratio + 1e-300
    likelihood = (np.log(mixed) + np.maximum(log_ratio - 30, 0)).sum(axis=2)
    chance, variance = np.unravel_index(np.round(likelihood, 6).argmax(), likelihood.shape)
    kept: Floats = _CHANCES[chance, 0] * ratio[variance] / mixed[chance, variance] * weight[variance]
    return kept
