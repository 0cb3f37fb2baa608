"""Ranking: composed schemes and means over labels, by simulation.

Two teams' synthetic Dice scores of 60 cases from 3 sites, in 3 regions, as for the other error rates; each scheme
sees the same data. The multi-label predictions are 150 cases with 5 labels, each present in 10 to 50% of them, and
the mean over the labels is tested by the jackknife. With 2,000 runs a rate near 5% has a standard error of 0.5 points.
"""

import numpy as np

from benchmarks.bench_ranking_errors import rate_figure, sole_winner
from benchmarks.ranking_support import as_task, dice_scores, names
from evenhand.core.predictions import PredictionTask
from evenhand.metrics.registry import find_metric
from evenhand.ranking.contest import Contest
from evenhand.ranking.pairs import compare_pairs
from evenhand.ranking.schemes import find_scheme, rank_totals
from evenhand.ranking.set_criteria import SetCriterion
from evenhand.ranking.settings import RankingSettings
from evenhand.ranking.units import Units
from evenhand.stats.ranks import places

SCHEMES = (
    "permranker",
    "mean",
    "quantile:0.1",
    "significance",
    "median over cases and regions",
    "mean over cases, rank, mean over regions",
    "rank, mean over cases, rank, mean over site and regions",
    "wins, rank, geometric mean over regions",
)
SITES = np.repeat(names("site", 3), [10, 20, 30]).tolist()


def scheme_trial(rng, lead):
    task = as_task(dice_scores(rng, np.array([lead, 0]), 60, 3))
    for name in SCHEMES:
        contest, scheme = Contest(task, RankingSettings(name), sites=SITES), find_scheme(name)
        scorer = scheme.scorer(contest)
        yield name, compare_pairs(scorer.outcome.places, scheme.test(scorer, rank_totals(contest)), 0.05)


def label_trial(rng, lead):
    ids, labels, difficulty = (names("team", 2), names("case", 150)), [], rng.normal(0, 0.5, (2, 150))
    for share in (0.1, 0.2, 0.3, 0.4, 0.5):
        truth = rng.permutation(np.arange(150) < share * 150).astype(float)
        logits = np.outer([1.4 + lead, 1.4], truth) + rng.normal(0, 0.7, (2, 150)) + difficulty
        scores = np.stack([-logits, logits], axis=2)
        labels.append(
            PredictionTask("", "classification", *ids, truth, 1.0 * (logits > 0.8), ("0", "1"), scores)
        )
    task, units = PredictionTask.of_labels(labels), Units.of(ids[1], None, np.ones(150, bool))
    for name in ("auc", "f1"):
        criterion = SetCriterion(task, find_metric(name, task.kind), units, RankingSettings())
        yield f"macro {name}", compare_pairs(places(criterion.observed), criterion.test(), 0.05)


def run():
    rng, figures = np.random.default_rng(17), []
    for trial in (scheme_trial, label_trial):
        for lead, runs, what, goal in (
            (0, 2000, "A sole winner among 2 equal teams", "at most 5%"),
            (0.25, 500, "A real gap is found", ""),
        ):
            outcomes = {}
            for _ in range(runs):
                for name, pairs in trial(rng, lead):
                    outcomes.setdefault(name, []).append(
                        sole_winner(pairs) and (not lead or pairs.better[0] == 0)
                    )
            figures += [rate_figure(f"{what}, by `{name}`", found, goal) for name, found in outcomes.items()]
    return figures
