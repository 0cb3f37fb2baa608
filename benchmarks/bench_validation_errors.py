"""Validation: coverage, error rates and power.

Synthetic scores are normal in each class, with an AUC of 0.856 and three cases in ten positive, so every true value
is known. "Clustered" cases come in threes that share their class and half their variance. Each line is 1,000 seeded
test sets, or 400 where thresholds are resampled, so a share is good to about 1.4 or 2.2 points. Coverage is of 95%
intervals. A goal or non-inferiority is tested at its very bound, where it should be met in at most 2.5%.
"""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import expit, logit, ndtr, ndtri

from benchmarks.harness import Figure
from evenhand.core.predictions import Predictions, PredictionTask, ThresholdRule
from evenhand.metrics.classification import auc, sensitivity
from evenhand.metrics.operating import with_rule_applied
from evenhand.ranking.set_criteria import SetCriterion
from evenhand.ranking.settings import RankingSettings
from evenhand.ranking.units import Units
from evenhand.stats.kaplan_meier import kaplan_meier
from evenhand.subgrouping.comparisons import compare
from evenhand.subgrouping.drift import drift_rows
from evenhand.subgrouping.groups import Grouping
from evenhand.subgrouping.outcomes import prediction_outcomes
from evenhand.validating import calibration
from evenhand.validating.cohorts import Calls, TaskCohort
from evenhand.validating.curves import class_curves
from evenhand.validating.facts import MET, MISCALIBRATED, SizingFacts, ValidationSettings
from evenhand.validating.performance import estimates, mean_estimate
from evenhand.validating.questions import Judged, claims
from evenhand.validating.sizing import size_study

SHIFT, SHARE = 1.5, 0.3
AUC = ndtr(SHIFT / 2**0.5)


def risk(score):
    return expit(SHIFT * score - SHIFT**2 / 2 + logit(SHARE))


def cut(threshold):
    """The score whose risk this is."""
    return (logit(threshold) - logit(SHARE) + SHIFT**2 / 2) / SHIFT


def draw(rng, cases, shifts=(SHIFT,), size=1, cuts=0.75):
    """The teams' scores correlate by 0.5 within a class. A shift may differ by case."""
    truth = np.repeat(rng.random(cases // size) < SHARE, size)
    shared = np.repeat(rng.normal(size=cases // size), size)
    scores = np.array([shift * truth + (shared + rng.normal(size=len(truth))) / 2**0.5 for shift in shifts])
    risks, thresholds = risk(scores), risk(np.zeros(len(shifts)) + cuts)
    teams, names = tuple("AB"[: len(shifts)]), tuple(map(str, range(len(truth))))
    task = PredictionTask(
        "", "classification", teams, names, 1.0 * truth, 1.0 * (risks >= thresholds[:, None]), ("0", "1"),
        np.stack([1 - risks, risks], axis=2), positive_scores=risks, thresholds=thresholds,
    )  # fmt: skip
    return TaskCohort(task, (np.arange(len(truth)) // size).astype(str).tolist() if size > 1 else None)


def ruled(cohort, rule, tuning=None):
    return TaskCohort(with_rule_applied(replace(cohort.task, rule=rule, tuning=tuning and tuning.task)))


def holds(limits, truth):
    return (limits.low <= truth) & (truth <= limits.high)


def shares(trial, runs, seed=0):
    """The mean of each thing that a trial reports."""
    rng = np.random.default_rng(seed)
    with np.errstate(all="ignore"):
        found = [trial(rng) for _ in range(runs)]
    return {name: float(np.mean([one[name] for one in found])) for name in found[0]}


def figures_covered(rng, cases, size):
    calls = draw(rng, cases, size=size).calls(0, 1)
    found, rate = estimates(calls, 0.01), ndtr(0.75)
    ppv = SHARE * rate / (SHARE * rate + (1 - SHARE) * (1 - rate))
    grid = np.linspace(-8, 8, 1601)
    brier = SHARE * (1 - risk(grid + SHIFT)) ** 2 + (1 - SHARE) * risk(grid) ** 2
    truths = {
        "auc": AUC, "sensitivity": rate, "precision": ppv, "f1": 2 * ppv * rate / (ppv + rate),
        "brier": np.average(brier, weights=np.exp(-(grid**2) / 2)),
        "precision_at_prevalence": 0.01 * rate / (0.01 * rate + 0.99 * (1 - rate)),
        "npv_at_prevalence": 0.99 * rate / (0.99 * rate + 0.01 * (1 - rate)),
    }  # fmt: skip
    covered = {name: holds(found[name].reported, truth) for name, truth in truths.items()}
    row = calibration.calibration_row(calls)
    return covered | {"intercept": row[2] <= 0 <= row[3], "slope": row[6] <= 1 <= row[7]}


def bands_covered(rng, cases, size):
    calls, covered = draw(rng, cases, size=size).calls(0, 1), {}
    for line in class_curves(calls, 0):
        inside, x = (line.x > 0.02) & (line.x < 0.95), line.x
        if line.curve == "roc":
            truth = ndtr(SHIFT + ndtri(x))
        elif line.curve == "precision-recall":
            truth = SHARE * x / (SHARE * x + (1 - SHARE) * ndtr(ndtri(x) - SHIFT))
        elif line.curve == "decision":
            truth = SHARE * ndtr(SHIFT - cut(x)) - x / (1 - x) * (1 - SHARE) * ndtr(-cut(x))
        else:
            truth = x
        covered.setdefault(line.curve, holds(line.y, truth)[inside].mean())
    frailty = np.repeat(rng.normal(size=cases // size), size)
    time = -np.log(ndtr((frailty + rng.normal(size=cases)) / 2**0.5))
    end, at = rng.exponential(2, cases), np.array([0.2, 0.7, 1.5])
    survival = kaplan_meier(np.minimum(time, end), time < end, at, calls.clusters)
    return covered | {"kaplan-meier": holds(survival, np.exp(-at)).mean()}


def mean_covered(rng, cases):
    """Of two labels that are much alike, so that their errors are far from independent."""
    cohort = draw(rng, cases, (SHIFT, SHIFT))
    labels = [estimates(cohort.calls(team, 1), None) for team in (0, 1)]
    return {
        name: holds(mean_estimate([one[name] for one in labels], [np.arange(cases)] * 2).reported, truth)
        for name, truth in (("auc", AUC), ("sensitivity", ndtr(0.75)))
    }


def choice_covered(rng, rule, tuned):
    cohort = ruled(draw(rng, 300), rule, draw(rng, 300) if tuned else None)
    found, best = estimates(cohort.calls(0, 1), None), ndtri(rule.level) if rule.holds else SHIFT / 2
    chosen = cut(cohort.task.thresholds[0])
    return {
        "sensitivity at the rule's true threshold": holds(found["sensitivity"].reported, ndtr(SHIFT - best)),
        "at the one chosen": holds(found["sensitivity"].reported, ndtr(SHIFT - chosen)),
        "specificity there": holds(found["specificity"].reported, ndtr(chosen)),
        "(sensitivity, ignoring the choice)": holds(found["sensitivity"].limits, ndtr(SHIFT - best)),
    }


def rank_differs(rng, shift, tuned):
    tuning = draw(rng, 300, (SHIFT, shift)) if tuned else None
    task = ruled(draw(rng, 300, (SHIFT, shift)), ThresholdRule("specificity", 0.9), tuning).task
    units = Units.of(task.cases, None, np.ones(300, bool))
    return {"": SetCriterion(task, sensitivity, units, RankingSettings()).test()(0, 1).two_sided <= 0.05}


def met(cohort, settings):
    calls = [cohort.calls(team, 1) for team in range(len(cohort.task.teams))]
    prevalence = settings.prevalence_of("")
    own, *other = (Judged(one, estimates(one, prevalence)) for one in calls)
    found = claims(own, other[0] if settings.reference_team else None, settings, prevalence)
    return {f"{claim.question} {claim.metric}": claim.verdict == MET for claim in found}


def met_at_the_bound(rng, cases, size):
    weaker = 2**0.5 * ndtri(AUC - 0.05)
    cohort = draw(
        rng, cases, (weaker, SHIFT), size, cuts=np.array([weaker - ndtri(0.85), SHIFT - ndtri(0.9)])
    )
    goals = {"sensitivity": 0.85, "auc": AUC - 0.05}
    return met(cohort, ValidationSettings(goals, "B", {"sensitivity": 0.05, "auc": 0.05}))


def planned_power(settings, runs, rule=None, tuning=None):
    def cohort(rng, cases):
        drawn = draw(rng, cases, (SHIFT, SHIFT))
        return ruled(drawn, rule, tuning) if rule else drawn

    pilot = Predictions((cohort(np.random.default_rng(1), 200_000).task,))
    cases = size_study(pilot, None, (), (), settings, SizingFacts(0.8, 0.05)).tables["plan"]["cases_needed"][
        0
    ]
    ((name, power),) = shares(lambda rng: met(cohort(rng, cases), settings), runs).items()
    return {f"{name} ({cases:,} cases)": power}


def miscalibrated(rng, cases, slope, intercept=0.0):
    given = rng.normal(-1, 1.5, cases)
    positive = rng.random(cases) < expit(intercept + slope * (given + 1) - 1)
    row = calibration.calibration_row(Calls(positive, positive, expit(given), True, np.arange(cases), False))
    table = calibration.with_verdicts(pl.DataFrame([row], calibration.COLUMNS, orient="row"))
    return {"": table["verdict"][0] == MISCALIBRATED}


def drifts(rng, cases, fall, size=1):
    years = np.repeat(rng.random(cases // size), size)
    cohort = draw(rng, cases, (SHIFT + fall * (0.5 - years),), size)
    months, found = Grouping("date", tuple("abcdefghijkl"), (years * 12).astype(int), years=years), {}
    for outcome in prediction_outcomes(cohort.task, [sensitivity, auc]):
        clusters = None if size == 1 else cohort.clusters[outcome.cases]
        periods = compare(outcome, months.codes[outcome.cases], months.known, clusters).estimates
        found[outcome.metric.name] = (
            drift_rows({}, outcome, months, periods, months.known)["p_value"][0] or 1
        ) <= 0.05
    return found


def figure(what, found, low=None, high=None):
    text = ", ".join(f"{name.replace('_', ' ')} {share:.1%}".strip() for name, share in found.items())
    counted = [share for name, share in found.items() if not name.startswith("(")]
    goal = " and ".join(f"{side} {end:.1%}" for side, end in (("at least", low), ("at most", high)) if end)
    return Figure(
        what, text, goal, (min(counted) >= (low or 0) and max(counted) <= (high or 1)) if goal else None
    )


def run(runs=1000, slow_runs=400):
    found = []

    def add(what, trial, *arguments, times=runs, **goal):
        found.append(figure(what, shares(lambda rng: trial(rng, *arguments), times), **goal))

    for cases, size in ((150, 1), (900, 1), (450, 3)):
        sample = f"{cases} {'clustered ' * (size > 1)}cases"
        add(f"Coverage, {sample}", figures_covered, cases, size, low=0.93)
        add(f"Coverage of bands, {sample}", bands_covered, cases, size, low=0.93)
        add(f"Met at the bound, {sample}", met_at_the_bound, cases, size, high=0.035)
    add("Coverage of a mean over labels, 300 cases", mean_covered, 300, low=0.93)
    for tuned, where in ((False, "the same 300 cases"), (True, "300 others")):
        for rule in (ThresholdRule("specificity", 0.9), ThresholdRule("")):
            add(
                f"Coverage, chosen for {rule} on {where}",
                choice_covered,
                rule,
                tuned,
                times=slow_runs,
                low=0.928,
            )
        add(
            f"`rank --at` on {where}: equal teams differ",
            rank_differs,
            SHIFT,
            tuned,
            times=slow_runs,
            high=0.072,
        )
        add("The same for sensitivities of 0.59 and 0.39", rank_differs, 1.0, tuned, times=slow_runs)
    for cases in (100, 1000):
        add(
            f"Calibrated risks are called miscalibrated, {cases:,} cases", miscalibrated, cases, 1, high=0.064
        )
    add("A slope of 0.6 is found in 300 cases", miscalibrated, 300, 0.6)
    add("An intercept of 0.5 is found in 300 cases", miscalibrated, 300, 1, 0.5)
    for cases, size in ((360, 1), (1200, 1), (1200, 3)):
        sample = f"12 months of {cases:,} {'clustered ' * (size > 1)}cases"
        add(f"Drift where there is none, {sample}", drifts, cases, 0, size, high=0.064)
    add("Drift of sensitivity from 0.88 to 0.64 is found in 1,200 cases", drifts, 1200, 0.8)
    power = {}
    for settings in (
        ValidationSettings({"sensitivity": 0.7}),
        ValidationSettings({"auc": 0.8}),
        ValidationSettings({"precision": 0.05}, prevalence={"*": 0.02}),
        ValidationSettings({"npv": 0.99}, prevalence={"*": 0.02}),
        ValidationSettings({}, "B", {"sensitivity": 0.1}),
        ValidationSettings({}, "B", {"auc": 0.05}),
    ):
        power |= planned_power(settings, runs)
    found.append(figure("Power at the size that `plan` gives for 80%", power, 0.76, 0.85))
    goal, rule = ValidationSettings({"sensitivity": 0.45}), ThresholdRule("specificity", 0.9)
    for tuning, where in (
        (None, "the same cases"),
        (draw(np.random.default_rng(2), 1000, (SHIFT, SHIFT)), "1,000 others"),
    ):
        power = planned_power(goal, slow_runs, rule, tuning)
        found.append(figure(f"The same, at a specificity of 0.9 on {where}", power, 0.75, 0.86))
    return found
