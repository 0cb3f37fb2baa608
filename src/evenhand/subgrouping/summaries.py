"""One pass over the cases, to the moments of each group and of the other known groups together."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.stats.delong import variance_from_sums
from evenhand.subgrouping.confidence import Moments

_LIKELY_CORRELATION = 0.2  # within clusters; it only sets how far unequal sizes lower the degrees of freedom


@dataclass(frozen=True, eq=False)
class MomentSummary:
    """With clusters, the moments are those of as many equal, independent units as the clusters are worth."""

    counts: Floats  # team x group
    rest_counts: Floats
    groups: Moments
    rests: Moments
    values: Floats  # team x unit
    covariance: Floats | None = None  # team x group x group, where clusters span groups
    rest_covariance: Floats | None = None  # team x group


def case_summary(values: Floats, codes: Ints, known: Bools) -> MomentSummary:
    order = np.argsort(codes.astype(np.uint8), kind="stable")
    runs = _Runs(np.bincount(codes, minlength=len(known)))
    ordered = values.take(order, axis=1)
    absent = np.isnan(ordered)
    counts = np.broadcast_to(runs.sizes, (len(values), len(known))).astype(float)
    if absent.any():
        counts = runs.reduce(np.add, (~absent).astype(float))
        ordered[absent] = 0
    mean = runs.reduce(np.add, ordered) / counts
    residuals = ordered - runs.spread(mean)
    residuals[absent] = 0
    squares = residuals * residuals
    groups = Moments(
        counts,
        mean,
        runs.reduce(np.add, squares) / counts,
        runs.reduce(np.add, squares * residuals) / counts,
        runs.reduce(np.minimum, residuals),
        runs.reduce(np.maximum, residuals),
    )
    rests = _side_by_side([_joined(groups, others) for others in _others(known)])
    return MomentSummary(counts, rests.count, groups, rests, ordered)


def cluster_summary(values: Floats, codes: Ints, known: Bools, clusters: Ints) -> MomentSummary:
    total = int(clusters.max()) + 1
    cells, cell_of_case = np.unique(codes * total + clusters, return_inverse=True)
    group_of_cell, cluster_of_cell = np.divmod(cells, total)
    gather = indicator(cell_of_case, len(cells))
    sums, sizes = (
        np.ascontiguousarray(array @ gather)
        for array in (np.nan_to_num(values), (~np.isnan(values)).astype(float))
    )
    runs = _Runs(np.bincount(group_of_cell, minlength=len(known)))
    counts, groups, errors = _over_clusters(sums, sizes, runs)

    known_sums, known_sizes = (
        (array * known[group_of_cell]) @ indicator(cluster_of_cell, total) for array in (sums, sizes)
    )
    rests, rest_counts, rest_covariance = [], [], []
    for group, is_known in enumerate(known):
        in_group = group_of_cell == group
        other_sums, other_sizes = known_sums.copy(), known_sizes.copy()
        other_sums[:, cluster_of_cell[in_group]] -= sums[:, in_group] * is_known
        other_sizes[:, cluster_of_cell[in_group]] -= sizes[:, in_group] * is_known
        count, moments, other_errors = _over_clusters(other_sums, other_sizes, _Runs(np.array([total])))
        rests.append(moments)
        rest_counts.append(count)
        rest_covariance.append((errors[:, in_group] * other_errors[:, cluster_of_cell[in_group]]).sum(axis=1))
    covariance = None
    if spans_groups(codes, clusters):
        covariance = np.array([_gram(row, group_of_cell, cluster_of_cell, len(known)) for row in errors])
    residuals = errors * runs.spread(np.sqrt(groups.count * (groups.count - 1)))
    return MomentSummary(
        counts,
        np.hstack(rest_counts),
        groups,
        _side_by_side(rests),
        residuals + runs.spread(groups.mean),
        covariance,
        None if covariance is None else np.stack(rest_covariance, axis=1),
    )


def auc_summary(
    scores: Floats, positive: Bools, codes: Ints, known: Bools, clusters: Ints | None
) -> MomentSummary:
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
    groups, rests = (
        Moments(fewer[:, half], auc[:, half], (variance * (fewer - 1))[:, half], *[0 * auc[:, half]] * 3)
        for half in (slice(len(known)), slice(len(known), None))
    )
    return MomentSummary(count[:, : len(known)], count[:, len(known) :], groups, rests, scores)


def spans_groups(codes: Ints, clusters: Ints) -> bool:
    """Whether most cases share their cluster with a case of another group."""
    one_of_them = np.zeros(int(clusters.max()) + 1, dtype=codes.dtype)
    one_of_them[clusters] = codes
    mixed = np.bincount(clusters, codes != one_of_them[clusters]) > 0
    return bool(mixed[clusters].mean() > 0.5)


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


def _joined(m: Moments, chosen: Bools) -> Moments:
    used = chosen & (m.count > 0)

    def mean_of(values: Floats) -> Floats:
        return np.where(used, m.count * values, 0).sum(axis=1, keepdims=True) / count  # type: ignore[no-any-return]

    count = (m.count * used).sum(axis=1, keepdims=True)
    mean = mean_of(m.mean)
    offset = m.mean - mean
    return Moments(
        count,
        mean,
        mean_of(m.second + offset**2),
        mean_of(m.third + 3 * offset * m.second + offset**3),
        np.where(used, m.least + offset, 0).min(axis=1, keepdims=True),
        np.where(used, m.most + offset, 0).max(axis=1, keepdims=True),
    )


def _side_by_side(columns: list[Moments]) -> Moments:
    return Moments(*(np.hstack([vars(column)[name] for column in columns]) for name in vars(columns[0])))


def _over_clusters(sums: Floats, sizes: Floats, runs: _Runs) -> tuple[Floats, Moments, Floats]:
    """Return the counts, the moments, and each cluster's share of the error, corrected for leverage (CR2)."""
    count = runs.reduce(np.add, sizes)
    mean = runs.reduce(np.add, sums) / count
    totals = runs.spread(np.maximum(count, 1))
    raw = (sums - sizes * runs.spread(np.nan_to_num(mean))) / totals
    errors = raw / np.sqrt(np.maximum(1 - sizes / totals, 1e-9))
    weight = sizes * (1 + _LIKELY_CORRELATION * (sizes - 1))
    units = np.round(runs.reduce(np.add, weight) ** 2 / runs.reduce(np.add, weight * weight), 9)
    units = np.where(units > 1, np.maximum(units, 2), np.nan_to_num(units))
    second = runs.reduce(np.add, errors * errors) * (units - 1)
    third = runs.reduce(np.add, raw * raw * raw) * units**2
    scaled = raw * runs.spread(units)
    # Stretched where needed, so that a sample with these moments and this range can exist.
    least, most = (
        sign * np.maximum(sign * runs.reduce(extreme, scaled), _two_point_reach(second, sign * third))
        for sign, extreme in ((-1, np.minimum), (1, np.maximum))
    )
    return count, Moments(units, mean, second, third, least, most), errors


def _two_point_reach(second: Floats, third: Floats) -> Floats:
    lean = np.where(second > 0, third / (2 * second), 0)
    reach: Floats = lean + np.sqrt(lean**2 + second)
    return reach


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
