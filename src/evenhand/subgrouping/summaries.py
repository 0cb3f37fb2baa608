"""One pass over the cases, to the moments of each group and of the other known groups together."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.stats.delong import variance_from_sums


@dataclass(frozen=True, eq=False)
class Moments:
    """Arrays are team x set of cases: each group, and then each group's rest."""

    count: Floats
    units: Floats  # how many equal, independent cases or clusters they are worth
    mean: Floats
    variance: Floats  # of the mean
    skewness: Floats  # of a unit
    # Where clusters span groups: team x group x each group, and last its own rest.
    covariance: Floats | None = None


def case_summary(values: Floats, codes: Ints, known: Bools) -> Moments:
    """A case with NaN does not count."""
    runs = _Runs(np.bincount(codes, minlength=len(known)))
    ordered = values.take(np.argsort(codes.astype(np.uint8), kind="stable"), axis=1)
    absent = np.isnan(ordered)
    counts = np.broadcast_to(runs.sizes, (len(values), len(known))).astype(float)
    if absent.any():
        counts = runs.reduce(np.add, (~absent).astype(float))
        ordered[absent] = 0
    sums = runs.reduce(np.add, ordered)
    means = np.nan_to_num(sums / counts)
    residuals = ordered - runs.spread(means)
    residuals[absent] = 0
    powers = residuals * residuals
    squares, cubes = runs.reduce(np.add, powers), runs.reduce(np.add, powers * residuals)
    sets = []
    for chosen in (*np.eye(len(known), dtype=bool), *_others(known)):
        count = counts[:, chosen].sum(axis=1)
        mean = sums[:, chosen].sum(axis=1) / count
        size, square, offset = counts[:, chosen], squares[:, chosen], means[:, chosen] - mean[:, None]
        second = (square + size * offset**2).sum(axis=1) / count
        third = (cubes[:, chosen] + 3 * offset * square + size * offset**3).sum(axis=1) / count
        sets.append((count, count, mean, second / (count - 1), _skewness(second, third)))
    count, units, mean, variance, skewness = np.stack(sets, axis=-1)
    return Moments(count, units, mean, variance, skewness)


def cluster_summary(values: Floats, codes: Ints, known: Bools, clusters: Ints) -> Moments:
    total = int(clusters.max()) + 1
    cells, cell_of_case = np.unique(codes * total + clusters, return_inverse=True)
    group_of_cell, cluster_of_cell = np.divmod(cells, total)
    gather = indicator(cell_of_case, len(cells))
    sums, sizes = (
        np.ascontiguousarray(array @ gather)
        for array in (np.nan_to_num(values), (~np.isnan(values)).astype(float))
    )
    runs = _Runs(np.bincount(group_of_cell, minlength=len(known)))
    groups, errors = _over_clusters(sums, sizes, runs)

    known_sums, known_sizes = (
        (array * known[group_of_cell]) @ indicator(cluster_of_cell, total) for array in (sums, sizes)
    )
    rests, rest_covariance = [], []
    for group, is_known in enumerate(known):
        in_group = group_of_cell == group
        other_sums, other_sizes = known_sums.copy(), known_sizes.copy()
        other_sums[:, cluster_of_cell[in_group]] -= sums[:, in_group] * is_known
        other_sizes[:, cluster_of_cell[in_group]] -= sizes[:, in_group] * is_known
        moments, other_errors = _over_clusters(other_sums, other_sizes, _Runs(np.array([total])))
        rests.append(moments)
        rest_covariance.append((errors[:, in_group] * other_errors[:, cluster_of_cell[in_group]]).sum(axis=1))
    covariance = None
    if len(cells) > len(np.unique(cluster_of_cell)):
        among = np.array([_gram(row, group_of_cell, cluster_of_cell, len(known)) for row in errors])
        covariance = np.dstack([among, np.stack(rest_covariance, axis=1)])
    count, units, mean, variance, skewness = np.dstack([groups, *rests])
    return Moments(count, units, mean, variance, skewness, covariance)


def auc_summary(scores: Floats, positive: Bools, codes: Ints, known: Bools, clusters: Ints | None) -> Moments:
    """DeLong's variance, or Obuchowski's with clusters. Each team's cases are sorted once for all groups."""
    members = [
        *(codes == group for group in range(len(known))),
        *(others[codes] for others in _others(known)),
    ]
    units = np.arange(len(codes)) if clusters is None else clusters
    class_units = [
        [int(np.count_nonzero(np.bincount(units[inside & side]))) for side in (positive, ~positive, True)]
        for inside in members
    ]
    auc, variance = np.full((2, len(scores), len(members)), np.nan)
    for team, row in enumerate(scores):
        order = np.argsort(row, kind="stable")
        ordered, truth, unit = row[order], positive[order], units[order]
        for index, (inside, counts) in enumerate(zip(members, class_units, strict=True)):
            if min(counts):
                at = np.flatnonzero(inside[order])
                auc[team, index], variance[team, index] = _sorted_auc(
                    ordered[at], truth[at], None if clusters is None else unit[at], counts
                )
    count = np.broadcast_to([float(inside.sum()) for inside in members], auc.shape)
    fewer = np.broadcast_to(np.min(class_units, axis=1).astype(float), auc.shape)
    return Moments(count, fewer, auc, variance, np.zeros_like(auc))


class _Runs:
    """Consecutive runs of columns, some of them empty."""

    def __init__(self, sizes: Ints) -> None:
        self.sizes = sizes
        self._starts = (np.cumsum(sizes) - sizes)[sizes > 0]

    def reduce(self, function: np.ufunc, values: Floats) -> Floats:
        reduced = np.zeros((len(values), len(self.sizes)))
        reduced[:, self.sizes > 0] = function.reduceat(values, self._starts, axis=1)
        return reduced

    def spread(self, values: Floats) -> Floats:
        return np.repeat(values, self.sizes, axis=1)


def _others(known: Bools) -> Bools:
    return known & ~np.eye(len(known), dtype=bool)


def _skewness(second: Floats, third: Floats) -> Floats:
    return np.where(second > 1e-24, third / second**1.5, 0.0)


def _over_clusters(sums: Floats, sizes: Floats, runs: _Runs) -> tuple[Floats, Floats]:
    """Return the fields of `Moments`, and each cluster's share of the error, corrected for leverage (CR2)."""
    count = runs.reduce(np.add, sizes)
    mean = runs.reduce(np.add, sums) / count
    totals = runs.spread(np.maximum(count, 1))
    raw = (sums - sizes * runs.spread(np.nan_to_num(mean))) / totals
    errors = raw / np.sqrt(np.maximum(1 - sizes / totals, 1e-9))
    units = np.round(count**2 / runs.reduce(np.add, sizes * sizes), 9)
    units = np.where(units > 1, np.maximum(units, 2), np.nan_to_num(units))
    variance = np.where(units > 1, runs.reduce(np.add, errors * errors), np.nan)
    squares = raw * raw
    skewness = _skewness(runs.reduce(np.add, squares) * units, runs.reduce(np.add, squares * raw) * units**2)
    return np.array([count, units, mean, variance, skewness]), errors


def indicator(codes: Ints, width: int) -> sparse.csr_array:
    """Case x code."""
    return sparse.csr_array(
        (np.ones(len(codes)), codes, np.arange(len(codes) + 1)), shape=(len(codes), width)
    )


def _gram(errors: Floats, groups: Ints, clusters: Ints, width: int) -> Floats:
    table = sparse.csr_array((errors, (groups, clusters)), shape=(width, int(clusters.max()) + 1))
    gram: Floats = (table @ table.T).toarray()
    return gram


def _sorted_auc(
    ordered: Floats, positive: Bools, clusters: Ints | None, counts: list[int]
) -> tuple[float, float]:
    tie = np.concatenate([[0], np.cumsum(ordered[1:] != ordered[:-1])])
    ups, downs = (np.bincount(tie[side], minlength=tie[-1] + 1) for side in (positive, ~positive))
    beats = ((np.cumsum(downs) - downs / 2) / downs.sum())[tie[positive]]
    beaten = (1 - (np.cumsum(ups) - ups / 2) / ups.sum())[tie[~positive]]
    auc = float(beats.mean())
    if min(counts) < 2:
        return auc, np.nan
    first, second = (beats - auc) / len(beats), (beaten - auc) / len(beaten)
    if clusters is not None:
        first, second = (
            np.bincount(clusters[side], errors, minlength=int(clusters.max()) + 1)
            for side, errors in ((positive, first), (~positive, second))
        )
    return auc, variance_from_sums(first, second, counts, clustered=clusters is not None)
