"""Subgroups: coverage of intervals.

Each figure is the share of 95% intervals that hold the true value, from 2,000 runs, which is good to about 1 point.
Synthetic scores are beta variables, some with a share of complete failures at 0. A real law is one team's Dice on one
organ in Touchstone, from which cases are drawn with replacement, 1,000 times for each law. A shift is that between a
group and 200 cases of the same law. Proportions are averaged over their true values, since coverage at any one value
jumps with the count. Clustered cases have a mean of 0.8, and cluster sizes are drawn afresh every 100 runs.
"""

import numpy as np
from scipy import stats

from benchmarks.harness import Figure
from benchmarks.subgroup_support import (
    clustered,
    compared,
    coverage,
    dice_like,
    estimated,
    in_groups,
    real_laws,
)
from evenhand.core.metric import Metric

RUNS, RUNS_OF_LAYOUT, SIZES = 2000, 100, (10, 30, 100)
SCORES = {
    "Beta(8, 2)": dice_like(8, 2),
    "Beta(12, 2) with 5% failures": dice_like(12, 2, 0.05),
    "Beta(8, 2) with 25% failures": dice_like(8, 2, 0.25),
}


def covering(what, shares):
    met = all(0.93 <= round(share, 3) <= 0.98 for share in shares)
    return Figure(what, ", ".join(f"{share:.1%}" for share in shares), "93 to 98%", met)


def holds_zero(difference):
    return np.mean((difference.low[:, 0] <= 0) & (difference.high[:, 0] >= 0))


def scores(rng):
    for name, (draw, mean) in SCORES.items():
        found = [compared(draw(rng, (RUNS, size + 200)), in_groups(size, 200)) for size in SIZES]
        yield covering(
            f"The shift, {name}: 10, 30, 100 cases", [holds_zero(one.with_rest.typical) for one in found]
        )
        yield covering("The mean there", [coverage(one.estimates, mean) for one in found])
    spreads = (np.where(in_groups(size, 200), 0.03, 0.15) for size in SIZES)
    found = [compared(rng.normal(0.7, own, (RUNS, len(own))), 1 * (own < 0.1)) for own in spreads]
    yield covering(
        "The shift of a group with five times the others' spread",
        [holds_zero(one.with_rest.typical) for one in found],
    )


def real_means(rng):
    laws = list(real_laws())
    for size in SIZES if laws else ():
        ours, students = [], []
        for law in laws:
            values = rng.choice(law, (1000, size))
            ours.append(coverage(estimated(values, in_groups(size)), law.mean()))
            half = stats.t.ppf(0.975, size - 1) * stats.sem(values, axis=1)
            students.append(np.mean(np.abs(values.mean(axis=1) - law.mean()) <= half))
        ranges = [
            f"{min(own):.0%} to {max(own):.0%}, median {np.median(own):.1%}" for own in (ours, students)
        ]
        yield Figure(
            f"The mean of {size} cases, over {len(laws)} real laws (the t interval)",
            f"{ranges[0]} ({ranges[1]})",
            "93% in each",
            min(ours) >= 0.93,
        )


def classifiers(rng):
    truth = rng.uniform(0.6, 0.95, (RUNS, 1))
    shares, f1, calibration = [], [], []
    for size in SIZES:
        real, correct = rng.random((2, RUNS, size)) < np.array([0.5 + 0 * truth, truth])
        shares.append(estimated(1.0 * correct, in_groups(size), "proportion"))
        f1.append(estimated(np.where(real | ~correct, 1.0 * correct, np.nan), in_groups(size), "f1"))
        chance = rng.beta(2, 2, (RUNS, size))
        excess = chance - (rng.random(chance.shape) < 0.8 * chance)
        metric = Metric("calibration", "lower", -1, 1)
        calibration.append(estimated(excess, in_groups(size), "calibration", metric=metric))
    for name, found, value in (
        ("Proportions from 0.6 to 0.95", shares, truth[:, 0]),
        ("F1 from 0.6 to 0.95", f1, truth[:, 0]),
        ("Calibration of 0.1", calibration, 0.1),
    ):
        yield covering(f"{name}: 10, 30, 100 cases", [coverage(one, value) for one in found])
    covered = []
    for ups, downs in ((10, 10), (10, 50), (40, 40)):
        positive = in_groups(downs, ups) == 1
        values = rng.normal(size=(RUNS, len(positive))) + 1.2 * positive
        found = estimated(values, in_groups(ups + downs), "auc", positive=positive)
        covered.append(coverage(found, stats.norm.cdf(1.2 / np.sqrt(2))))
    yield covering("AUC of 0.80: 10 + 10, 10 + 50, 40 + 40 cases", covered)


def clusters(rng):
    for kind, words in (("score", "The shift"), ("score", "The mean"), ("proportion", "Proportions")):
        for crossed in (False, True):
            shares = []
            for count, size in ((10, 4), (30, 4), (10, 30)):
                runs = range(RUNS // RUNS_OF_LAYOUT)
                layouts = [clustered(rng, RUNS_OF_LAYOUT, count, size, kind, crossed=crossed) for _ in runs]
                if words == "The shift":
                    covered = [
                        holds_zero(compared(*two, kind, unit).with_rest.typical) for *two, unit in layouts
                    ]
                else:
                    covered = [coverage(estimated(*two, kind, unit), 0.8) for *two, unit in layouts]
                shares.append(np.mean(covered))
            where = "spanning both groups" if crossed else "within one group"
            yield covering(f"{words}, clusters {where}: 10 of about 4, 30 of 4, 10 of 30", shares)


def run():
    parts = (scores, real_means, classifiers, clusters)
    return [figure for part in parts for figure in part(np.random.default_rng(0))]
