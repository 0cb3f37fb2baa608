"""The ranking within each group, its reversals, and the ranking by each team's worst group."""

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools
from evenhand.core.attributes import UNKNOWN
from evenhand.stats.multiplicity import benjamini_hochberg
from evenhand.stats.ranks import places
from evenhand.subgrouping.grouped_task import GroupedTask
from evenhand.subgrouping.groups import Grouping
from evenhand.subgrouping.outcomes import GroupOutcome
from evenhand.subgrouping.pair_tests import paired_p, testable
from evenhand.subgrouping.terms import ALPHA, NO_TUMOUR
from evenhand.subgrouping.verdicts import frame


def overall_rows(task: GroupedTask, outcome: GroupOutcome) -> pl.DataFrame:
    overall = outcome.overall()[:, None]
    rank = places(outcome.oriented(overall)).astype(int)
    return frame({**task.keys(outcome), "overall": overall, "overall_rank": rank})


def within_groups(
    task: GroupedTask, outcome: GroupOutcome, attribute: Grouping, hidden: Bools
) -> tuple[list[pl.DataFrame], list[pl.DataFrame], int]:
    """Return the rankings, the reversals that reach 5% before adjustment, and the number of pairs tested."""
    codes, clusters = attribute.codes[outcome.cases], task.clusters_of(outcome, attribute)
    overall = places(outcome.oriented(outcome.overall()))
    teams = np.array(task.teams, dtype=object)
    rankings, reversals, tested = [], [], 0
    for group in np.flatnonzero((attribute.counts(outcome.cases) > 0) & ~hidden):
        at = np.flatnonzero(codes == group)
        in_group = outcome.within(at)
        score = in_group.overall()
        if np.isnan(score).all():
            continue
        rank = places(outcome.oriented(score))
        keys = {name: value for name, value in task.keys(outcome).items() if name != "team"}
        keys |= {"attribute": attribute.name, "group": attribute.labels[group], "n": len(at)}
        columns = {
            "team": teams,
            "rank": rank.astype(int),
            "score": score,
            "overall_rank": overall.astype(int),
        }
        rankings.append(frame(keys | columns).sort("rank", maintain_order=True))
        enough = testable(in_group)
        if (count := int(enough.sum())) < 2:
            continue
        better, worse = np.nonzero(
            (rank[:, None] < rank) & (overall[:, None] > overall) & enough & enough[:, None]
        )
        p = paired_p(in_group, better, worse, None if clusters is None else clusters[at])
        tested += count * (count - 1) // 2
        better, worse, p = better[p <= ALPHA], worse[p <= ALPHA], p[p <= ALPHA]
        pairs = {"better": teams[better], "worse": teams[worse]}
        pairs |= {"better_score": score[better], "worse_score": score[worse]}
        reversals.append(frame(keys | pairs | {"p_value": p}))
    return rankings, reversals, tested


def adjusted_reversals(reversals: list[pl.DataFrame], tested: int) -> pl.DataFrame:
    """Pairs that kept their order count in the adjustment, with a p-value of 1."""
    table = pl.concat(reversals).sort("p_value", maintain_order=True)
    adjusted = benjamini_hochberg(table["p_value"].to_numpy()) * tested / max(table.height, 1)
    return table.with_columns(p_adjusted=np.minimum(adjusted, 1.0))


def by_worst_group(task: GroupedTask, outcome: GroupOutcome, groups: pl.DataFrame) -> pl.DataFrame:
    """`groups` are this outcome's rows of the table of groups."""
    rows = groups.filter(
        ~pl.col("small") & ~pl.col("hidden") & ~pl.col("group").is_in([UNKNOWN, NO_TUMOUR])
    ).drop_nulls("estimate")
    oriented = np.round(outcome.oriented(rows["estimate"].to_numpy()), 12)
    worst = rows[np.argsort(oriented, kind="stable")].unique("team", keep="first", maintain_order=True)
    oriented = outcome.oriented(worst["estimate"].to_numpy())
    rank = pl.Series("rank", places(oriented) if len(oriented) else oriented).cast(pl.Int64)
    worst = worst.select(
        "task", "region", "metric", "team", rank, "attribute", "group", "n", "estimate", "low", "high"
    )
    overall = overall_rows(task, outcome).select("team", "overall", "overall_rank")
    return worst.join(overall, on="team").sort("rank", "team")
