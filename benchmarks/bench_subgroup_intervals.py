"""Subgroups: coverage of intervals.

"10 beside 200" is the interval of a group of 10 cases whose attribute has 200 cases in another group, from the same
law. Synthetic scores are beta variables, some with a share of complete failures at 0. A setting has 10,000 runs, or
4,000 where many laws are summed up, so a coverage is good to about 0.5 or 0.7 points. Unclustered proportions are
averaged over their true values, since coverage at any one value jumps with the count. Clustered cases have a mean of
0.8, and cluster sizes are drawn afresh every 100 runs.

The method's constants were set on other synthetic laws than the random ones. A random law is a beta with a mean from
0.5 to 0.95 and a standard deviation from 0.03 to 0.2; two in three also have 1 to 30% of failures, at 0 or spread
evenly under 0.5. A real law is one team's Dice on one organ in Touchstone, from which cases are drawn with replacement.
"""

import numpy as np
import polars as pl
from scipy import stats

from benchmarks.harness import SHARED_DATA, Figure
from benchmarks.subgroup_support import clustered, compared, coverage, dice_like, in_groups
from evenhand.core.metric import Metric

RUNS, RUNS_OF_MANY, RUNS_OF_LAYOUT = 10_000, 4000, 100
GOAL = "93 to 97%"
SCORES = {
    "Beta(8, 2)": dice_like(8, 2),
    "Beta(5, 1)": dice_like(5, 1),
    "Beta(12, 2) with 5% failures": dice_like(12, 2, 0.05),
    "Beta(12, 2) with 10% failures": dice_like(12, 2, 0.1),
    "Beta(8, 2) with 25% failures": dice_like(8, 2, 0.25),
}
SIZES = ((10, 10), (10, 200), (30, 200), (100, 100))
CLUSTERS = {
    f"{kind.capitalize()}s, clusters {'spanning both groups' if crossed else 'within one group'}": (
        kind,
        crossed,
    )
    for kind in ("score", "proportion")
    for crossed in (False, True)
}


def on_goal(share):
    return 0.93 <= round(share, 3) <= 0.97


def covering(what, shares, goal=GOAL):
    met = all(map(on_goal, shares)) if goal else None
    return Figure(what, ", ".join(f"{share:.1%}" for share in shares), goal, met)


def t_limits(values):
    half = stats.t.ppf(0.975, values.shape[1] - 1) * stats.sem(values, axis=1)
    return values.mean(axis=1) - half, values.mean(axis=1) + half


def t_coverage(values, mean):
    low, high = t_limits(values)
    return np.mean((low <= mean) & (mean <= high))


def scores(rng):
    sizes = ", ".join(f"{own} beside {other}" for own, other in SIZES)
    for name, (draw, mean) in SCORES.items():
        found = [compared(draw(rng, (RUNS, sum(pair))), in_groups(*pair)) for pair in SIZES]
        yield covering(f"{name}: {sizes}", [coverage(one, mean) for one in found])
    plain = [t_coverage(draw(rng, (RUNS, 10)), mean) for draw, mean in SCORES.values()]
    yield covering("For comparison, the t interval at 10 cases, in the five laws above", plain, "")
    (usual, _), (failing, mean) = SCORES["Beta(8, 2)"], SCORES["Beta(12, 2) with 10% failures"]
    alone = [np.hstack([failing(rng, (RUNS, n)), usual(rng, (RUNS, 200))]) for n in (10, 30, 100)]
    yield covering(
        "A group with 10% failures where no other group has any: 10, 30, 100 beside 200",
        [coverage(compared(values, in_groups(values.shape[1] - 200, 200)), mean) for values in alone],
    )
    distance = Metric("hd95", "lower", 0)
    found = [
        compared(rng.lognormal(size=(RUNS, sum(pair))), in_groups(*pair), metric=distance) for pair in SIZES
    ]
    yield covering(f"Log-normal distances: {sizes}", [coverage(one, np.exp(0.5)) for one in found])
    blown = [
        np.where(rng.random((RUNS, sum(pair))) < 0.05, 100, rng.lognormal(size=(RUNS, sum(pair))))
        for pair in SIZES
    ]
    for words, metric in (("without", distance), ("with", Metric("hd95", "lower", 0, penalty=100))):
        found = [
            compared(own, in_groups(*pair), metric=metric) for own, pair in zip(blown, SIZES, strict=True)
        ]
        yield covering(
            f"The same with 5% of distances at 100, {words} that as the penalty",
            [coverage(one, 5 + 0.95 * np.exp(0.5)) for one in found],
            "",
        )


def shortfalls(rng):
    """The difference of two groups allows for unseen failures in both, so it is longer than it need be."""
    for name in list(SCORES)[::3]:
        found = [compared(SCORES[name][0](rng, (RUNS, sum(pair))), in_groups(*pair)) for pair in SIZES]
        shares = [
            np.mean((one.difference_low[:, 0] <= 0) & (one.difference_high[:, 0] >= 0)) for one in found
        ]
        yield covering(f"The shortfall against the rest, {name}: the same sizes", shares, "")


def widths(rng):
    for name, draw in (
        ("Beta(40, 4)", dice_like(40, 4)[0]),
        *((name, SCORES[name][0]) for name in list(SCORES)[::4]),
    ):
        ratios = []
        for count in (10, 30, 100, 1000):
            values = draw(rng, (1000, count))
            found, (low, high) = compared(values, in_groups(count)), t_limits(values)
            ratios.append(f"{np.median(found.high - found.low) / np.median(high - low):.2f}×")
        yield Figure(f"Width beside the t interval's, {name}: 10, 30, 100, 1,000 cases", ", ".join(ratios))


def random_law(rng):
    mean = rng.uniform(0.5, 0.95)
    precision = max(mean * (1 - mean) / rng.uniform(0.03, 0.2) ** 2 - 1, 2)
    share, reach = rng.uniform(0.01, 0.3) * (rng.random() < 2 / 3), rng.choice([0, 0.5])

    def draw(rng, shape):
        usual = rng.beta(mean * precision, (1 - mean) * precision, shape)
        return np.where(rng.random(shape) < share, reach * rng.random(shape), usual)

    return draw, (1 - share) * mean + share * reach / 2


def real_laws():
    for path in sorted((SHARED_DATA / "touchstone" / "results").glob("*/dsc.csv")):
        for column in pl.read_csv(path, infer_schema_length=None)[:, 1:]:
            values = column.cast(pl.Float64).drop_nulls().drop_nans().to_numpy()
            yield (lambda rng, shape, values=values: rng.choice(values, shape)), values.mean()


def many_laws(rng):
    for name, laws in (("random", [random_law(rng) for _ in range(100)]), ("real", list(real_laws()))):
        for count in (10, 30, 100) if laws else ():
            ours, students = [], []
            for draw, mean in laws:
                values = draw(rng, (RUNS_OF_MANY, count))
                ours.append(coverage(compared(values, in_groups(count)), mean))
                students.append(t_coverage(values, mean))
            measured = f"{spread(ours)}. The t interval: {spread(students)}"
            yield Figure(f"{len(laws)} {name} laws, {count} cases", measured, GOAL, all(map(on_goal, ours)))


def spread(shares):
    inside = sum(map(on_goal, shares))
    return f"{min(shares):.1%} to {max(shares):.1%}, with {inside} from 93 to 97%"


def auc_runs(rng, runs):
    for ups, downs in ((10, 10), (10, 50), (40, 40)):
        positive = np.tile(in_groups(downs, ups) == 1, 2)
        values = rng.normal(size=(runs, len(positive))) + 1.2 * positive
        yield compared(values, in_groups(*[ups + downs] * 2), "auc", positive=positive)


def exact_coverage(count):
    hits, shares = np.arange(count + 1)[:, None], np.linspace(0.2, 0.8, 61)
    found = compared(1.0 * (np.arange(count) < hits), in_groups(count), "proportion")
    return (stats.binom.pmf(hits, count, shares) * ((found.low <= shares) & (shares <= found.high))).sum(
        axis=0
    )


def proportions(rng):
    for low, high, goal in ((0.2, 0.8, GOAL), (0.9, 0.99, "")):
        truth = rng.uniform(low, high, (RUNS, 1))
        found = [
            compared(1.0 * (rng.random((RUNS, 2 * n)) < truth), in_groups(n, n), "proportion")
            for n in (10, 30, 100)
        ]
        yield covering(
            f"Proportions from {low} to {high}: 10, 30, 100 cases",
            [coverage(one, truth[:, 0]) for one in found],
            goal,
        )
    yield Figure(
        "Proportions at single values from 0.2 to 0.8, by enumeration: 10, 30, 100 cases",
        ", ".join(f"{min(own):.1%} to {max(own):.1%}" for own in map(exact_coverage, (10, 30, 100))),
    )
    auc = stats.norm.cdf(1.2 / np.sqrt(2))
    yield covering(
        "AUC of 0.80: 10 + 10, 10 + 50, 40 + 40 cases", [coverage(one, auc) for one in auc_runs(rng, RUNS)]
    )
    right, f1, calibration = rng.uniform(0.6, 0.9, (RUNS, 1)), [], []
    for count in (10, 30, 100):
        real, correct = rng.random((2, RUNS, 2 * count)) < np.array([0.5 + 0 * right, right])
        f1.append(compared(np.where(real | ~correct, 1.0 * correct, np.nan), in_groups(count, count), "f1"))
        chance = rng.beta(2, 2, (RUNS, 2 * count))
        excess = chance - (rng.random(chance.shape) < 0.8 * chance)
        metric = Metric("calibration", "lower", -1, 1)
        calibration.append(compared(excess, in_groups(count, count), "calibration", metric=metric))
    yield covering("F1 from 0.6 to 0.9: 10, 30, 100 cases", [coverage(one, right[:, 0]) for one in f1])
    yield covering("Calibration of 0.1: 10, 30, 100 cases", [coverage(one, 0.1) for one in calibration])


def cluster_runs(rng, runs, kind, crossed):
    for count, size in ((10, 4), (30, 4), (10, 30)):
        layouts = (
            clustered(rng, RUNS_OF_LAYOUT, count, size, kind, crossed=crossed)
            for _ in range(runs // RUNS_OF_LAYOUT)
        )
        yield [compared(values, codes, kind, cluster) for values, codes, cluster in layouts]


def clusters(rng):
    for name, setting in CLUSTERS.items():
        shares = [np.mean([coverage(one, 0.8) for one in own]) for own in cluster_runs(rng, RUNS, *setting)]
        yield covering(f"{name}: 10 of about 4, 30 of 4, 10 of 30", shares)


def run():
    parts = (scores, shortfalls, proportions, clusters, many_laws, widths)
    return [figure for part in parts for figure in part(np.random.default_rng(0))]
