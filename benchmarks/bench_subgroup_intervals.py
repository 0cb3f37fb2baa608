"""Subgroups: coverage of intervals, and false gaps.

All data is synthetic. "10 beside 200" is the interval of a group of 10 cases whose attribute has 200 cases in
another group, from the same law. Scores are beta variables, some with a share of complete failures at 0. Each
setting has 2,000 runs, so a coverage is good to about 1 point and an error rate of 5% to about 1.
Proportions are averaged over true values from 0.2 to 0.8, since coverage at any one value jumps with the count.
"""

import numpy as np
from scipy import stats

from benchmarks.harness import Figure
from benchmarks.subgroup_support import clustered, compared, coverage, dice_like, in_groups
from evenhand.tables.metrics import Metric

RUNS = 2000
GOAL = "93 to 97%"
SCORES = {
    "Beta(8, 2)": dice_like(8, 2),
    "Beta(5, 1)": dice_like(5, 1),
    "Beta(12, 2) with 5% failures": dice_like(12, 2, 0.05),
    "Beta(12, 2) with 10% failures": dice_like(12, 2, 0.1),
    "Beta(8, 2) with 25% failures": dice_like(8, 2, 0.25),
}
SIZES = ((10, 10), (10, 200), (30, 200), (100, 100))


def covering(what, shares, goal=GOAL):
    met = all(0.93 <= round(share, 3) <= 0.97 for share in shares) if goal else None
    return Figure(what, ", ".join(f"{share:.1%}" for share in shares), goal, met)


def false_gaps(what, p_values):
    """A miss is a rate more than two standard errors above its level."""
    rates = [float(np.mean(p < 0.05)) for p in p_values]
    met = max(rates) <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / RUNS)
    return Figure(
        f"False gaps at 5%: {what}",
        ", ".join(f"{rate:.1%}" for rate in rates),
        "5%, give or take 1 point of simulation error",
        bool(met),
    )


def t_coverage(values, mean):
    half = stats.t.ppf(0.975, values.shape[1] - 1) * stats.sem(values, axis=1)
    return np.mean(np.abs(values.mean(axis=1) - mean) <= half)


def scores(rng):
    sizes = ", ".join(f"{own} beside {other}" for own, other in SIZES)
    p_values = []
    for name, (draw, mean) in SCORES.items():
        found = [compared(draw(rng, (RUNS, sum(pair))), in_groups(*pair)) for pair in SIZES]
        p_values += [one.p_gap for one in found]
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
    yield false_gaps(
        "the highest of those 20 settings of scores", [max(p_values, key=lambda p: np.mean(p < 0.05))]
    )
    values, codes = failing(rng, (RUNS, 297)), in_groups(10, 12, 15, 20, 40, 200)
    p_values.append(compared(values, codes).p_gap)
    yield false_gaps("six groups of 10 to 200, with failures", p_values[-1:])
    welch = stats.f_oneway(*(values[:, codes == group] for group in range(6)), axis=1, equal_var=False).pvalue
    yield Figure("For comparison, Welch's ANOVA there", f"{np.mean(welch < 0.05):.1%}")
    tail = float(np.mean(np.concatenate(p_values) < 0.001))
    yield Figure("False gaps at 0.1%, over all of these", f"{tail:.2%}", "0.1% at most", tail <= 0.001)
    spreads = [(n, own, other) for n in (10, 30) for own, other in ((4, 60), (60, 4))]
    unequal = [
        compared(
            np.hstack(
                [rng.beta(0.8 * own, 0.2 * own, (RUNS, n)), rng.beta(0.8 * other, 0.2 * other, (RUNS, 200))]
            ),
            in_groups(n, 200),
        ).p_gap
        for n, own, other in spreads
    ]
    yield false_gaps("10, then 30, beside 200, with 12 times and a twelfth of the variance", unequal)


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
    rare = [
        compared(1.0 * (rng.random((RUNS, 540)) < share), in_groups(10, 30, 500), "proportion").p_gap
        for share in (0.7, 0.98)
    ]
    yield false_gaps("proportions of 0.7 and 0.98 in groups of 10, 30 and 500", rare)
    found = []
    for ups, downs in ((10, 10), (10, 50), (40, 40)):
        positive = np.tile(in_groups(downs, ups) == 1, 2)
        values = rng.normal(size=(RUNS, len(positive))) + 1.2 * positive
        found.append(compared(values, in_groups(*[ups + downs] * 2), "auc", positive=positive))
    auc = stats.norm.cdf(1.2 / np.sqrt(2))
    yield covering("AUC of 0.80: 10 + 10, 10 + 50, 40 + 40 cases", [coverage(one, auc) for one in found])
    yield false_gaps("those AUCs", [one.p_gap for one in found])


def clusters(rng):
    for kind in ("score", "proportion"):
        for crossed in (False, True):
            name = f"{kind}s, clusters {'spanning both groups' if crossed else 'within one group'}"
            found = []
            for count, size in ((10, 4), (30, 4), (10, 30)):
                values, codes, cluster = clustered(rng, RUNS, count, size, kind, crossed=crossed)
                found.append(compared(values, codes, kind, cluster))
            yield covering(
                f"{name.capitalize()}: 10 of about 4, 30 of 4, 10 of 30",
                [coverage(one, 0.8) for one in found],
            )
            yield false_gaps(name, [one.p_gap for one in found])


def run():
    return [figure for part in (scores, proportions, clusters) for figure in part(np.random.default_rng(0))]
