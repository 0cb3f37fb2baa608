"""Ranking: speed.

Synthetic Dice scores of 20 teams x 500 cases. The pairwise tests use 6 scores a case and include the ranking
of the cells and Holm's adjustment; scipy's vectorised `permutation_test` is timed on 3 pairs at 100,000
resamples and scaled to 190. The bootstrap uses one score a case, as challengeR does, and includes Kendall's
tau; the peer is timed on fewer resamples and scaled to 1,000. The last rows time `rank` from scores in memory,
with its tests, stability and every scheme.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.harness import Figure, best_seconds
from benchmarks.ranking_support import as_task, challenger, challenger_version, dice_scores
from evenhand.core.scores import Scores
from evenhand.ranking.analysis import rank_scores
from evenhand.ranking.contest import Contest
from evenhand.ranking.pairs import compare_pairs, permranker_test
from evenhand.ranking.schemes import find_scheme, rank_totals
from evenhand.ranking.settings import RankingSettings
from evenhand.ranking.stability import bootstrap
from evenhand.stats.ranks import places


def graded(teams, cases, measures):
    return as_task(dice_scores(np.random.default_rng(0), np.linspace(0.6, 0, teams), cases, measures))


def ratio_figure(what, ours, theirs, goal):
    measured = f"{theirs / ours:,.0f}x ({ours:.3f} s against {theirs:,.0f} s)"
    return Figure(what, measured, f"{goal:,}x", theirs / ours >= goal)


def pairwise():
    task = graded(20, 500, 6)

    def ours():
        totals = rank_totals(Contest(task, RankingSettings()))
        return compare_pairs(places(-totals.observed), permranker_test(totals.sums), 0.05)

    totals = stats.rankdata(-task.values, axis=0).sum(axis=2)

    def theirs():
        for team in range(3):
            stats.permutation_test(
                (totals[team + 1] - totals[team],), np.sum, permutation_type="samples", vectorized=True,
                n_resamples=100_000, batch=10_000, alternative="greater", rng=0,
            )  # fmt: skip

    return ratio_figure(
        "All 190 pairwise tests, against scipy", best_seconds(ours), best_seconds(theirs, 1) / 3 * 190, 1000
    )


def challenger_seconds(task, scheme, resamples):
    wide = pd.DataFrame(task.values[:, :, 0].T, pd.Index(task.cases, name="case"), task.teams)
    long = wide.reset_index().melt("case", var_name="team").assign(task="one")
    with tempfile.TemporaryDirectory() as folder:
        long[["task", "team", "case", "value"]].to_csv(Path(folder, "scores.csv"), index=False)
        return float(challenger("time", Path(folder, "scores.csv"), scheme, resamples))


def pandas_seconds(task, scheme, resamples):
    wide = pd.DataFrame(task.values[:, :, 0].T)

    def loop():
        for seed in range(resamples):
            drawn = wide.sample(frac=1, replace=True, random_state=seed)
            merits = -drawn.rank(axis=1, ascending=False).mean() if "rank" in scheme else drawn.agg(scheme)
            merits.rank(method="min", ascending=False)

    return best_seconds(loop, 1)


def resampling(scheme, timed):
    task, version = graded(20, 500, 1), challenger_version()
    what = f"1,000 bootstrap rankings by `{scheme}`, against "
    if not version and scheme == "significance":
        return Figure(f"{what}challengeR", "not run: challengeR is not installed")
    ours = best_seconds(
        lambda: bootstrap(find_scheme(scheme).scorer(Contest(task, RankingSettings(scheme))), 1000, 0)
    )
    theirs = (challenger_seconds if version else pandas_seconds)(task, scheme, timed) / timed * 1000
    peer = f"challengeR {version}" if version else "a pandas loop (challengeR is not installed)"
    return ratio_figure(what + peer, ours, theirs, 100)


def whole(teams, cases):
    scores = Scores((graded(teams, cases, 6),))
    seconds = best_seconds(lambda: rank_scores(scores, None, RankingSettings()), 1)
    return Figure(f"The whole ranking of {teams} teams x {cases:,} cases x 6 scores", f"{seconds:.1f} s")


def run():
    timed = {"mean": 100, "median": 100, "rank-then-mean": 20, "significance": 5}
    return [
        pairwise(),
        *(resampling(scheme, resamples) for scheme, resamples in timed.items()),
        *(whole(*size) for size in ((20, 500), (12, 85_355), (200, 500))),
    ]
