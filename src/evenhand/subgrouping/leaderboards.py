"""The ranking within each group, its reversals, and the ranking by each team's worst group."""

import numpy as np
import polars as pl
from scipy.special import ndtr

from evenhand.arrays import Bools, Floats, Ints
from evenhand.ranking.ranks import places
from evenhand.stats.delong import auc_influence
from evenhand.stats.multiplicity import benjamini_hochberg
from evenhand.stats.sign_flip import sign_flip_test
from evenhand.stats.subset_sums import SMALLEST
from evenhand.subgrouping.groups import Attribute
from evenhand.subgrouping.outcomes import Outcome
from evenhand.subgrouping.study import Study
from evenhand.subgrouping.summaries import indicator
from evenhand.subgrouping.terms import ALPHA, MIN_CASES
from evenhand.subgrouping.verdicts import frame
from evenhand.tables.attributes import UNKNOWN

_EXACT_UP_TO = 200  # cases or clusters; past this the normal approximation is as good


def overall_rows(study: Study, outcome: Outcome) -> pl.DataFrame:
    overall = outcome.weighted(np.ones((1, len(outcome.cases))))
    return frame(
        {
            **study.keys(outcome),
            "overall": overall,
            "overall_rank": places(outcome.merit(overall)).astype(int),
        }
    )


def within_groups(
    study: Study, outcome: Outcome, attribute: Attribute, hidden: Bools
) -> tuple[list[pl.DataFrame], list[pl.DataFrame], int]:
    """Return the rankings, the reversals that reach 5% before adjustment, and the number of pairs tested."""
    codes, clusters = attribute.codes[outcome.cases], study.clusters_of(outcome, attribute)
    overall = places(outcome.merit(outcome.weighted(np.ones((1, len(codes))))[:, 0]))
    teams = np.array(study.teams, dtype=object)
    rankings, reversals, tested = [], [], 0
    for group in np.flatnonzero((attribute.counts(outcome.cases) > 0) & ~hidden):
        at = np.flatnonzero(codes == group)
        own = outcome.within(at)
        score = own.weighted(np.ones((1, len(at))))[:, 0]
        if np.isnan(score).all():
            continue
        rank = places(outcome.merit(score))
        keys = {name: value for name, value in study.keys(outcome).items() if name != "team"}
        keys |= {"attribute": attribute.name, "group": attribute.labels[group], "n": len(at)}
        columns = {
            "team": teams,
            "rank": rank.astype(int),
            "score": score,
            "overall_rank": overall.astype(int),
        }
        rankings.append(frame(keys | columns).sort("rank", maintain_order=True))
        if len(at) < MIN_CASES or not (outcome.is_mean or _enough_of_each_class(own)):
            continue
        better, worse = np.nonzero((rank[:, None] < rank) & (overall[:, None] > overall))
        p = _paired_p(own, score, better, worse, None if clusters is None else clusters[at])
        tested += len(teams) * (len(teams) - 1) // 2
        better, worse, p = better[p <= ALPHA], worse[p <= ALPHA], p[p <= ALPHA]
        pairs = {
            "better": teams[better],
            "worse": teams[worse],
            "better_score": score[better],
            "worse_score": score[worse],
        }
        reversals.append(frame(keys | pairs | {"p_value": p}))
    return rankings, reversals, tested


def adjusted_reversals(reversals: list[pl.DataFrame], tested: int) -> pl.DataFrame:
    """Pairs that kept their order count in the adjustment, with a p-value of 1."""
    table = pl.concat(reversals).sort("p_value", maintain_order=True)
    adjusted = benjamini_hochberg(table["p_value"].to_numpy()) * tested / max(table.height, 1)
    return table.with_columns(p_adjusted=np.minimum(adjusted, 1.0))


def by_worst_group(study: Study, outcome: Outcome, groups: pl.DataFrame) -> pl.DataFrame:
    """`groups` are this outcome's rows of the table of groups."""
    rows = groups.filter(~pl.col("small") & ~pl.col("hidden") & (pl.col("group") != UNKNOWN)).drop_nulls(
        "estimate"
    )
    merit = np.round(outcome.merit(rows["estimate"].to_numpy()), 12)
    worst = rows[np.argsort(merit, kind="stable")].unique("team", keep="first", maintain_order=True)
    merit = outcome.merit(worst["estimate"].to_numpy())
    rank = pl.Series("rank", places(merit) if len(merit) else merit).cast(pl.Int64)
    return (
        worst.select(
            "task", "region", "metric", "team", rank, "attribute", "group", "n", "estimate", "low", "high"
        )
        .join(overall_rows(study, outcome).select("team", "overall", "overall_rank"), on="team")
        .sort("rank", "team")
    )


def _enough_of_each_class(outcome: Outcome) -> bool:
    return (
        outcome.positive is not None and min(outcome.positive.sum(), (~outcome.positive).sum()) >= MIN_CASES
    )


def _paired_p(outcome: Outcome, score: Floats, better: Ints, worse: Ints, clusters: Ints | None) -> Floats:
    """Two-sided: the sign-flip test of a mean or of case-wise ranks, and DeLong's test of an AUC."""
    if not len(better):
        return np.zeros(0)
    if outcome.positive is None:
        values = outcome.values - outcome.values[0]
        totals = values.sum(axis=1)
    else:
        values, totals = np.array([auc_influence(outcome.positive, row)[1] for row in outcome.values]), score
    if clusters is not None:
        names, units = np.unique(clusters, return_inverse=True)
        values = values @ indicator(units, len(names))
    gram, count = values @ values.T, values.shape[1]
    gap = np.abs(totals[better] - totals[worse])
    variance = gram[better, better] + gram[worse, worse] - 2 * gram[better, worse]
    if outcome.positive is not None:
        # The variance as a sign-flip test has it, about 0 and not about the observed gap.
        variance += gap**2 / min(count, outcome.positive.sum(), (~outcome.positive).sum())
    p: Floats = np.maximum(2 * ndtr(-gap / np.sqrt(np.maximum(variance, 1e-300))), SMALLEST)
    if outcome.positive is None and count <= _EXACT_UP_TO:
        for at in np.flatnonzero(p <= ALPHA):
            p[at] = sign_flip_test(values[better[at]] - values[worse[at]])[1]
    return p
