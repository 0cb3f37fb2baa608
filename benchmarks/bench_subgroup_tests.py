"""Subgroups: false gaps, by simulation.

All data is synthetic, in the laws and layouts of the coverage benchmark, with the same mean in every group. Each
setting has 4,000 runs, so a rate of 5% is good to about 0.7 points.
"""

import numpy as np
from scipy import stats

from benchmarks.bench_subgroup_intervals import CLUSTERS, SCORES, SIZES, auc_runs, cluster_runs
from benchmarks.harness import Figure
from benchmarks.subgroup_support import compared, dice_like, in_groups

RUNS = 4000


def false_gaps(what, p_values):
    """A miss is a rate more than two standard errors above its level."""
    rates = [float(np.mean(p < 0.05)) for p in p_values]
    met = max(rates) <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / RUNS)
    return Figure(
        f"False gaps at 5%: {what}",
        ", ".join(f"{rate:.1%}" for rate in rates),
        "5%, within that error",
        bool(met),
    )


def scores(rng):
    p_values = [
        compared(draw(rng, (RUNS, sum(pair))), in_groups(*pair)).p_gap
        for draw, _ in SCORES.values()
        for pair in SIZES
    ]
    yield false_gaps(
        f"the highest of {len(p_values)} settings of scores", [max(p_values, key=lambda p: np.mean(p < 0.05))]
    )
    failing, _ = SCORES["Beta(12, 2) with 10% failures"]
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


def unseen_failures(rng):
    """Equal means of 0.855: a large group of tight scores, and a small one that is better but for 5% of failures."""
    found = [
        compared(
            np.hstack([rng.beta(171, 29, (RUNS, 100)), dice_like(180, 20, 0.05)[0](rng, (RUNS, count))]),
            in_groups(100, count),
        )
        for count in (20, 40, 100)
    ]
    setting = "100 cases beside 20, 40 and 100 that score higher but for 5% of failures"
    worse = [np.mean((one.difference_high[:, 0] < 0) & (one.p_gap < 0.05)) for one in found]
    yield Figure(
        f"Falsely called worse: {setting}",
        ", ".join(f"{rate:.1%}" for rate in worse),
        "5% at most",
        max(worse) <= 0.05,
    )
    yield false_gaps("the same", [one.p_gap for one in found])


def others(rng):
    rare = [
        compared(1.0 * (rng.random((RUNS, 540)) < share), in_groups(10, 30, 500), "proportion").p_gap
        for share in (0.7, 0.98)
    ]
    yield false_gaps("proportions of 0.7 and 0.98 in groups of 10, 30 and 500", rare)
    yield false_gaps("AUCs of 10 + 10, 10 + 50, 40 + 40 cases", [one.p_gap for one in auc_runs(rng, RUNS)])
    for name, setting in CLUSTERS.items():
        yield false_gaps(
            name.lower(),
            [np.concatenate([one.p_gap for one in own]) for own in cluster_runs(rng, RUNS, *setting)],
        )


def run():
    return [figure for part in (scores, unseen_failures, others) for figure in part(np.random.default_rng(0))]
