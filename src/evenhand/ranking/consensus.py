"""Across tasks: the consensus ranking, and which tasks rank the teams alike."""

from itertools import combinations

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats
from evenhand.stats.ranks import Ties, kendall_tau, places


def across_tasks(leaderboard: pl.DataFrame, ties: Ties) -> tuple[dict[str, pl.DataFrame], pl.DataFrame]:
    """Return the tables, and the dendrogram's frame."""
    teams, names = sorted(set(leaderboard["team"])), leaderboard["task"].unique(maintain_order=True).to_list()
    rank_of = {(team, task): rank for team, task, rank in leaderboard.select("team", "task", "rank").rows()}
    task_ranks = np.array([[rank_of.get((team, task), np.nan) for task in names] for team in teams], float)
    entered = ~np.isnan(task_ranks)
    ranks = places(-task_ranks, "average")  # those who skipped a task tie for its last places
    score = ranks.mean(axis=1)
    rank = pl.Series(places(-score, ties))
    consensus = pl.DataFrame(
        {
            "team": teams,
            "rank": rank if ties == "average" else rank.cast(pl.Int64),
            "score": score,
            "tasks_entered": entered.sum(axis=1),
            "score_where_entered": ranks.mean(axis=1, where=entered),
        }
    ).sort("rank", "team")
    pairs = list(combinations(range(len(names)), 2))
    footrule = np.array([np.abs(ranks[:, a] - ranks[:, b]).sum() for a, b in pairs])
    shared = [entered[:, a] & entered[:, b] for a, b in pairs]
    similarity = pl.DataFrame(
        {
            "task": [names[a] for a, _ in pairs],
            "other_task": [names[b] for _, b in pairs],
            "shared": [int(both.sum()) for both in shared],
            "tau": [
                float(kendall_tau(task_ranks[both, a], task_ranks[both, b, None])[0])
                for both, (a, b) in zip(shared, pairs, strict=True)
            ],
            "footrule": footrule,
        }
    ).fill_nan(None)
    return {"consensus": consensus, "task_similarity": similarity}, _dendrogram(names, footrule)


def _dendrogram(names: list[str], distances: Floats) -> pl.DataFrame:
    """Complete linkage, as the leaves (which have a `label`) and the straight lines between them."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    merges = linkage(distances, "complete")
    at = {int(leaf): (0.0, float(row)) for row, leaf in enumerate(leaves_list(merges))}
    rows: list[tuple[str | None, float, float, float, float]] = [
        (names[leaf], 0.0, row, 0.0, row) for leaf, (_, row) in at.items()
    ]
    for node, (left, right, height, _) in enumerate(merges.tolist(), len(names)):
        (x1, y1), (x2, y2) = at[int(left)], at[int(right)]
        rows += [(None, x1, y1, height, y1), (None, x2, y2, height, y2), (None, height, y1, height, y2)]
        at[node] = (height, (y1 + y2) / 2)
    schema = {"label": pl.String, **dict.fromkeys(("x", "y", "x2", "y2"), pl.Float64)}
    return pl.DataFrame(rows, schema, orient="row")
