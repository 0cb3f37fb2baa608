"""Subgroups: the search, adjusted gaps and reversals of classifiers, by simulation.

All data is synthetic: a team's score is normal within each class, with means 2 apart (an AUC of 0.92). The search
has 3 teams, 1,200 cases and four attributes, and 400 runs with nothing planted, so a rate of 5% is good to about 2
points. The planted loss halves that distance where two attributes meet, in a sixth of 6,000 cases. In the 1,000
confounded runs of 1,200 cases, women come more often from a centre whose scores are higher and less well separated,
and are less often positive. Reversals are counted over 4,000 pairs of equally good teams.
"""

import numpy as np
from scipy.special import expit, logit

from benchmarks.harness import Figure
from benchmarks.subgroup_support import attribute_of, classifier, searched
from evenhand.subgrouping.class_adjustment import ClassAdjustment
from evenhand.subgrouping.comparisons import compare
from evenhand.subgrouping.pair_tests import paired_p, testable

NULL_RUNS, PLANTED_RUNS, CONFOUNDED_RUNS, PAIRS = 400, 50, 1000, 4000
OF_BOTH_CLASSES = ("auc", "f1", "precision")
NULLS = (
    "all metrics",
    "all but calibration, where the share of positive cases runs from 10 to 50%",
    "the AUC, where one group's scores are all higher",
    "all metrics, with cases clustered by patient",
)


def attributes(rng, cases):
    return [rng.integers(levels, size=cases) for levels in (2, 3, 4, 3)]


def null_run(rng, kind, seed):
    columns, patient, shift, prevalence = attributes(rng, 1200), None, 0.0, 0.3
    metrics, noise = (
        ["sensitivity", "specificity", *OF_BOTH_CLASSES, "calibration"],
        rng.normal(size=(3, 1200)),
    )
    if kind == NULLS[1]:
        prevalence, metrics = 0.1 + 0.2 * columns[1], metrics[:-1]
    elif kind == NULLS[2]:
        shift, metrics = 1.5 * ((columns[1] == 0) & (columns[2] == 0)), ["auc"]
    elif kind == NULLS[3]:
        patient = np.arange(1200) // 3
        columns = [codes[patient] for codes in columns]
        noise = np.sqrt(0.5) * (noise + rng.normal(size=(3, 400))[:, patient])
    positive = rng.random(1200) < prevalence
    chance = expit(2 * (noise + 2 * positive - 1 + shift) + logit(0.3))
    return searched(classifier(positive, chance, *metrics), columns, patient, seed)


def planted_run(rng, metric, seed):
    columns, positive = attributes(rng, 6000), rng.random(6000) < 0.3
    distance = np.where((columns[0] == 0) & (columns[1] == 0), 1, 2)
    chance = expit(rng.normal(size=(1, 6000)) + distance * (positive - 0.5))
    return searched(classifier(positive, chance, metric), columns, seed=seed)


def confounded(rng, runs, metric, cases=1200, own_loss=0.0):
    """Return the raw comparison and the adjusted gap, limits and p-values, for men less women."""
    sex = rng.integers(2, size=cases)
    centre = (rng.random(cases) < 0.9 - 0.7 * sex).astype(int)
    positive = rng.random(cases) < 0.25 + 0.2 * sex
    level = (2.4 - 1.2 * centre - own_loss * (1 - sex)) * (positive - 0.5) + 0.5 * centre
    (outcome,) = classifier(positive, expit(rng.normal(level, 1, (runs, cases))), metric)
    both = np.ones(2, bool)
    model = ClassAdjustment(
        attribute_of("sex", sex), both, [attribute_of("centre", centre)], np.arange(cases), positive, None
    )
    return compare(outcome, sex, both), model.gaps(outcome, np.zeros(runs, int), np.ones(runs, int))


def false_reversals(rng, metric, cases, pairs=PAIRS):
    """The share of tests under 0.05. For calibration, one team is as much too high as the other is too low."""
    p = []
    for _ in range(pairs):
        risk = rng.uniform(0.2, 0.8, cases)
        positive = rng.random(cases) < risk
        chance = expit(rng.normal(size=cases) + rng.normal(size=(2, cases)) + 2.8 * (positive - 0.5))
        if metric == "calibration":
            chance = risk + np.array([[-0.1], [0.1]]) + rng.uniform(-0.1, 0.1, (2, cases))
        (outcome,) = classifier(positive, chance, metric)
        if testable(outcome).all():
            p += paired_p(outcome, np.array([0]), np.array([1]), None).tolist()
    return float(np.mean(np.array(p) < 0.05))


def run():
    rng, figures = np.random.default_rng(0), []
    for kind in NULLS:
        rate = np.mean([null_run(rng, kind, seed).height > 0 for seed in range(NULL_RUNS)])
        figures.append(
            Figure(f"Runs with a false intersection: {kind}", f"{rate:.1%}", "5% at most", bool(rate <= 0.05))
        )
    named = [
        np.mean(["a: 0 & b: 0" in planted_run(rng, metric, seed)["group"] for seed in range(PLANTED_RUNS)])
        for metric in OF_BOTH_CLASSES
    ]
    figures.append(Figure("Runs that name the planted intersection: AUC, F1, precision", shares(named, 0)))
    for metric, name in zip(OF_BOTH_CLASSES, ("AUC", "F1", "precision"), strict=True):
        raw, (gap, low, high, p) = confounded(rng, CONFOUNDED_RUNS, metric)
        false, covered = np.mean(p < 0.05), np.mean((low <= 0) & (high >= 0))
        figures.append(
            Figure(
                f"Confounded gap in {name}: raw, adjusted; runs with p < 0.05, intervals that cover 0",
                f"{np.diff(raw.estimate).mean():.3f}, {gap.mean():z.3f}; {shares([false, covered])}",
                "gone",
                bool(abs(gap.mean()) < 0.005 and false < 0.064),
            )
        )
    for metric in (*OF_BOTH_CLASSES, "calibration"):
        rates = [false_reversals(rng, metric, cases) for cases in (25, 60, 400)]
        what = f"False reversals in {metric.upper() if len(metric) < 4 else metric}: 25, 60, 400 cases"
        figures.append(
            Figure(what, shares(rates), "5%, give or take the simulation's error", max(rates) < 0.064)
        )
    return figures


def shares(values, digits=1):
    return ", ".join(f"{value:.{digits}%}" for value in values)
