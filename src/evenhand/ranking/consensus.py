"""Across tasks: the consensus ranking, and which tasks rank the teams alike."""

from itertools import combinations

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats
from evenhand.ranking.standings import TaskResult
from evenhand.stats.ranks import Ties, kendall_tau, places


def across_tasks(
    results: list[TaskResult], ties: Ties
) -> tuple[dict[str, pl.DataFrame], dict[str, pl.DataFrame]]:
    """Return the tables, and the frames for charts."""
    teams = sorted({team for result in results for team in result.tables["leaderboard"]["team"]})
    own = np.full((len(teams), len(results)), np.nan)
    for column, result in zip(own.T, results, strict=True):
        board = result.tables["leaderboard"]
        ranks_by_team = dict(zip(board["team"], board["rank"], strict=True))
        column[:] = [ranks_by_team.get(team, np.nan) for team in teams]
    entered = ~np.isnan(own)
    ranks = places(-own, "average")  # those who skipped a task tie for its last places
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
    names = [result.name for result in results]
    pairs = list(combinations(range(len(names)), 2))
    footrule = np.array([np.abs(ranks[:, a] - ranks[:, b]).sum() for a, b in pairs])
    shared = [entered[:, a] & entered[:, b] for a, b in pairs]
    similarity = pl.DataFrame(
        {
            "task": [names[a] for a, _ in pairs],
            "other_task": [names[b] for _, b in pairs],
            "shared": [int(both.sum()) for both in shared],
            "tau": [
                float(kendall_tau(own[both, a], own[both, b, None])[0])
                for both, (a, b) in zip(shared, pairs, strict=True)
            ],
            "footrule": footrule,
        }
    ).fill_nan(None)
    tables = {"consensus": consensus, "task_similarity": similarity}
    return tables, {"dendrogram": _dendrogram(names, footrule)}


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
