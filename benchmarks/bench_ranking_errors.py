"""Ranking: error rates.

Synthetic Dice scores of 60 cases and 3 regions, in which cases differ in difficulty and a team's scores in one
case go together. "Ties" rounds them to one decimal. "Clusters" are 30 patients of 4 cases, and each team does
better on some patients than on others. Rank intervals are judged on 8 teams, two of them equal; they cover if
every team's true rank is inside at once. The predictions are 150 cases, 30% of them positive. `plan` is given a
pilot of 20,000 cases, and its size is then tried on fresh test sets with the exact test. With 10,000 runs a rate
near 5% has a standard error of 0.2 points, and with 3,000 of 0.4.

A user's pooled metric is tested by a t-test with a bootstrap standard error. It is tried on the AUC, beside
DeLong's test on the same data; on the median error of 60 cases; and on Dice aggregated over 60 lesions whose
volumes are log-normal, with a standard deviation of 1 in the logarithm. With 2,000 runs the standard error is 0.5.
"""

from dataclasses import replace

import numpy as np

from benchmarks.harness import Figure
from benchmarks.ranking_support import as_task, dice_scores, names
from evenhand.core.predictions import PredictionTask
from evenhand.core.scores import Scores
from evenhand.metrics.pooled import PooledMetric
from evenhand.metrics.registry import find_metric
from evenhand.ranking.contest import Contest
from evenhand.ranking.pairs import compare_pairs, permranker_test, rank_intervals, tiers
from evenhand.ranking.planning import plan_cases
from evenhand.ranking.schemes import rank_totals
from evenhand.ranking.set_criteria import SetCriterion
from evenhand.ranking.settings import RankingSettings
from evenhand.ranking.units import Units
from evenhand.stats.ranks import places

RUNS = {2: 10_000, 5: 2000, 20: 200}


def patients(cases):
    return np.repeat(names("patient", cases // 4), 4).tolist()


def draw(rng, skills, design, cases=None):
    if "clusters" in design:
        values = dice_scores(rng, skills, cases or 120, 3, cluster_size=4, cluster_spread=0.5)
        return as_task(values), patients(values.shape[1]) if design == "clusters" else None
    values = dice_scores(rng, skills, cases or 60, 3)
    return as_task(values.round(1) if design == "ties" else values), None


def tested(task, clusters):
    totals = rank_totals(Contest(task, RankingSettings(), clusters))
    return compare_pairs(places(-totals.observed), permranker_test(totals.sums), 0.05)


def rate_figure(what, outcomes, goal):
    rate = float(np.mean(outcomes))
    met = {"at most 5%": rate <= 0.05, "at least 95%": rate >= 0.95}.get(goal)
    return Figure(what, f"{rate:.1%} of {len(outcomes):,} runs", goal, met)


def sole_winner(pairs):
    return (tiers(pairs.beats) == 1).sum() == 1


def false_winners(rng, teams, design, runs, goal="at most 5%"):
    outcomes = [sole_winner(tested(*draw(rng, np.zeros(teams), design))) for _ in range(runs)]
    return rate_figure(f"A sole winner among {teams} equal teams, {design}", outcomes, goal)


def coverage(rng, design):
    skills = np.array([0.9, 0.55, 0.55, 0.5, 0.45, 0.2, 0.19, 0])
    best, worst = 1 + (skills > skills[:, None]).sum(axis=1), (skills >= skills[:, None]).sum(axis=1)
    outcomes = []
    for _ in range(1000):
        low, high = rank_intervals(tested(*draw(rng, skills, design)).beats)
        outcomes.append(((low <= best) & (worst <= high)).all())
    return rate_figure(f"Simultaneous 95% rank intervals cover, {design}", outcomes, "at least 95%")


def equal_predictors(rng, metric, clustered):
    cases = 152 if clustered else 150
    truth = (np.arange(cases) % 10 < 3).astype(float)
    noise = rng.normal(0, 0.7, (2, cases)) + rng.normal(0, 0.7, cases)
    if clustered:
        noise += rng.normal(0, 0.7, (2, cases // 4)).repeat(4, axis=1) * (2 * truth - 1)
    chance = 1 / (1 + np.exp(0.8 - 1.4 * truth - noise))
    ids = (names("team", 2), names("case", cases))
    if metric == "c_index":
        times = rng.exponential(np.exp(-truth))
        task = PredictionTask("", "survival", *ids, times, chance, event=rng.random(cases) < 0.6)
    else:
        class_scores = np.stack([1 - chance, chance], axis=2)
        task = PredictionTask(
            "", "classification", *ids, truth, 1.0 * (chance >= 0.5), ("0", "1"), class_scores
        )
    units = Units.of(task.cases, patients(cases) if clustered else None, np.ones(cases, bool))
    criterion = SetCriterion(
        task, find_metric(metric, task.kind), units, RankingSettings(cluster="patient" if clustered else None)
    )
    return sole_winner(compare_pairs(places(criterion.observed), criterion.test(), 0.05))


def false_winners_of_predictions(rng, metric, clustered, runs):
    outcomes = [equal_predictors(rng, metric, clustered) for _ in range(runs)]
    what = f"A sole winner among 2 equal teams, by `{metric}`{', clusters' if clustered else ''}"
    return rate_figure(what, outcomes, "at most 5%")


def median_error(sample, weights):
    errors = np.abs(sample.predicted - sample.truth)
    ordered = np.repeat(
        np.tile(np.sort(errors), len(weights)), weights[:, errors.argsort()].astype(int).ravel()
    )
    return np.median(ordered.reshape(len(weights), -1), axis=1)


def aggregated_dice(sample, weights):
    overlap, volume = (weights @ sample.evidence["dice"]).T
    return 2 * overlap / volume


def auc_trial(rng, lead):
    truth = (np.arange(150) % 10 < 3).astype(float)
    logits = np.outer([1.4 + lead, 1.4], truth) + rng.normal(0, 0.7, (2, 150)) + rng.normal(0, 0.7, 150)
    ids, auc = (names("team", 2), names("case", 150)), find_metric("auc", "classification")
    scores = np.stack([-logits, logits], axis=2)
    task = PredictionTask("", "classification", *ids, truth, 1.0 * (logits > 0.8), ("0", "1"), scores)
    return task, {"the AUC, bootstrap": replace(auc, test="bootstrap"), "the AUC, DeLong's test": auc}


def median_trial(rng, lead):
    errors = (rng.normal(0, 0.7, (2, 60)) + rng.normal(0, 0.7, 60)) * [[1], [1 + lead]]
    task = PredictionTask("", "regression", names("team", 2), names("case", 60), np.zeros(60), errors)
    return task, {
        "a median, bootstrap": PooledMetric("median", "lower", value=median_error, test="bootstrap")
    }


def dice_trial(rng, lead):
    dice, volume = dice_scores(rng, [lead, 0], 60, 1)[:, :, 0], np.tile(rng.lognormal(0, 1, 60), (2, 1))
    ids, evidence = (names("team", 2), names("case", 60)), np.stack([dice * volume / 2, volume], axis=2)
    task = PredictionTask("", "evidence", *ids, np.zeros(60), np.zeros((2, 60)), evidence={"dice": evidence})
    metric = PooledMetric("dice", "higher", value=aggregated_dice, test="bootstrap")
    return task, {"aggregated Dice, bootstrap": metric}


def bootstrap_test_figures(rng, trial, lead, runs):
    """The error rate where the first team has no `lead`, and otherwise the power."""
    outcomes = {}
    for seed in range(runs):
        task, metrics = trial(rng, lead)
        units = Units.of(task.cases, None, np.ones(len(task.cases), bool))
        for name, metric in metrics.items():
            one_sided, two_sided, _ = SetCriterion(task, metric, units, RankingSettings(seed=seed)).test()(
                0, 1
            )
            outcomes.setdefault(name, []).append(two_sided <= 0.05 and (one_sided < 0.5 or not lead))
    what, goal = ("A real gap is found", "") if lead else ("A sole winner among 2 equal teams", "at most 5%")
    return [rate_figure(f"{what}, by {name}", found, goal) for name, found in outcomes.items()]


def bootstrap_tests():
    rng = np.random.default_rng(0)
    return [
        figure
        for trial, gap in ((auc_trial, 0.5), (median_trial, 0.6), (dice_trial, 0.5))
        for lead, runs in ((0, 2000), (gap, 500))
        for figure in bootstrap_test_figures(rng, trial, lead, runs)
    ]


def planned_power(rng, skills, design, power):
    pilot, _ = draw(rng, skills, design, 20_000)
    plan = plan_cases(Scores((pilot,)), None, pilot.teams[:2], power, RankingSettings()).tables["plan"]
    cases, found = plan["cases_needed"][0], []
    for _ in range(1500):
        totals = rank_totals(Contest(draw(rng, skills, design, cases)[0], RankingSettings()))
        one_sided, two_sided, _ = permranker_test(totals.sums)(0, 1)
        found.append(two_sided <= 0.05 and one_sided < 0.5)
    what = f"Power at the {cases} cases that `plan` asks for {power:.0%}, {len(skills)} teams, {design}"
    return Figure(what, f"{np.mean(found):.1%}", "within 5 points", bool(abs(np.mean(found) - power) <= 0.05))


def run():
    rng, designs = np.random.default_rng(0), ("plain", "ties", "clusters")
    predictions = (
        ("auc", False, 10_000),
        ("auc", True, 10_000),
        ("f1", False, 10_000),
        ("kappa", True, 3000),
        ("c_index", False, 3000),
    )
    plans = (
        ([1.3, 0], "plain", 0.8),
        ([0.3, 0], "ties", 0.8),
        ([0.5, 0.3, 0.2, 0.1, 0], "plain", 0.9),
        ([0.8, 0, 0], "ties", 0.6),
    )
    return [
        *(false_winners(rng, teams, design, runs) for teams, runs in RUNS.items() for design in designs),
        false_winners(rng, 2, "clusters ignored", 1000, ""),
        *(coverage(rng, design) for design in designs),
        *(false_winners_of_predictions(rng, *design) for design in predictions),
        *(planned_power(rng, *design) for design in plans),
        *bootstrap_tests(),
    ]
