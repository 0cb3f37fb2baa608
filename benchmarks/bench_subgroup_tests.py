"""Subgroups: false findings and power, by simulation.

Each run draws its groups from one law, and then harms the first. The real laws are the Dice scores of each of
Touchstone's teams in each organ, taken in turn; the others are synthetic. The harms are a loss of 5% in every
score, outright failure in a further 20% of cases, and the loss of a third of the score in 30% of cases. Clusters hold
four cases whose latent scores correlate by 0.5. The peers are Mann-Whitney, a permutation test of means, and Fisher's
test of scores under 0.5, each two-sided at 5%. With clusters the first two run on the clusters' means, and the third
on whether a cluster has a failure. With 500 runs, a rate of 5% is good to about 2 points, and one of 50% to 4.
"""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy import stats
from scipy.special import ndtr

import evenhand
from benchmarks.harness import SHARED_DATA, Figure
from benchmarks.subgroup_support import dice_like, in_groups, outcome_of, real_laws, verdicts

RUNS, CLUSTER = 500, 4
LAYOUTS = {
    "10 beside 200": ((10, 200), 1),
    "30 beside 90": ((30, 90), 1),
    "100 beside 100": ((100, 100), 1),
    "15 clusters beside 30": ((60, 120), CLUSTER),
}
HARMS = {
    "a loss of 5%": lambda rng, scores: 0.95 * scores,
    "more failures": lambda rng, scores: scores * (rng.random(scores.shape) >= 0.2),
    "partial losses": lambda rng, scores: scores * np.where(rng.random(scores.shape) < 0.3, 2 / 3, 1),
}


def families(rng):
    """Each is a list of laws, and a law is a large sorted sample."""
    shapes = ((8, 2, 0), (40, 4, 0), (12, 2, 0.1), (8, 2, 0.25))
    synthetic = [dice_like(*shape)[0](rng, 5000) for shape in shapes]
    synthetic.append(np.minimum(rng.normal(1.05, 0.1, 5000), 1).round(2))  # mostly at the ceiling
    both = {"real": list(real_laws()), "synthetic": synthetic}
    return {name: [np.sort(law) for law in laws] for name, laws in both.items() if laws}


def drawn(rng, laws, sizes, per_cluster, runs=RUNS):
    """Run x case, the groups and the clusters."""
    unit = np.arange(sum(sizes)) // per_cluster
    latent = (rng.normal(size=(runs, len(unit))) + rng.normal(size=(runs, len(unit)))[:, unit]) / 2**0.5
    in_turn = (laws[run % len(laws)] for run in range(runs))
    values = [law[(ndtr(row) * len(law)).astype(int)] for law, row in zip(in_turn, latent, strict=True)]
    return np.array(values), in_groups(*sizes), unit if per_cluster > 1 else None


def best_peer(rng, values, size, per_cluster):
    units, n = values.reshape(len(values), -1, per_cluster), size // per_cluster
    means, failed = units.mean(axis=2), (units < 0.5).any(axis=2)
    ranks = stats.mannwhitneyu(means[:, :n], means[:, n:], alternative="less", axis=1).pvalue
    picks = rng.permuted(np.tile(np.arange(means.shape[1]) < n, (1999, 1)), axis=1)
    permuted = ((means @ picks.T <= means[:, :n].sum(axis=1, keepdims=True) + 1e-9).sum(axis=1) + 1) / 2000
    fisher = stats.hypergeom.sf(failed[:, :n].sum(axis=1) - 1, failed.shape[1], failed.sum(axis=1), n)
    return max(np.mean(p <= 0.025) for p in (ranks, permuted, fisher))


def shares(rates):
    return ", ".join(f"{rate:.1%}" for rate in rates)


def rarely(what, rates, runs=RUNS):
    """A miss is a rate more than two standard errors above 5%."""
    met = max(rates) <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / runs)
    return Figure(what, shares(rates), "5% at most, within that error", bool(met))


def two_groups(rng, family, laws):
    for name, (sizes, per_cluster) in LAYOUTS.items():
        values, codes, clusters = drawn(rng, laws, sizes, per_cluster, 2 * RUNS)
        false = verdicts(outcome_of(values), codes, clusters)[0].any(axis=1).mean()
        values, first = values[:RUNS], codes == 0
        lowered = values - 0.1 * first
        cleared = verdicts(outcome_of(lowered), codes, clusters)[1][:, 0].mean()
        setting = f"{family.capitalize()} laws, {name}"
        yield rarely(f"{setting}: either falsely worse; twice the margin cleared", [false, cleared], 2 * RUNS)
        powers = []
        for harm in HARMS.values():
            harmed = np.where(first, harm(rng, values), values)
            found = verdicts(outcome_of(harmed), codes, clusters)[0][:, 0].mean()
            powers.append((found, best_peer(rng, harmed, sizes[0], per_cluster)))
        yield Figure(
            f"{setting}: {', '.join(HARMS)} found (by the best peer)",
            ", ".join(f"{ours:.0%} ({theirs:.0%})" for ours, theirs in powers),
            "within 10 points",
            all(ours >= theirs - 0.1 for ours, theirs in powers),
        )


def unlike_groups(rng):
    rates = []
    for n in (10, 30):
        for own, other in ((0.15, 0.03), (0.03, 0.15)):
            codes = in_groups(n, 200)
            values = rng.normal(0.7, np.where(codes, other, own), (2 * RUNS, len(codes)))
            outcome = outcome_of(values)
            rates.append(verdicts(replace(outcome, failure=-1.0), codes)[0].any(axis=1).mean())
    yield rarely(
        "Falsely worse: 10, then 30, beside 200, with 5 times and a fifth of the spread", rates, 2 * RUNS
    )


def proportions(rng):
    for per_cluster in (1, CLUSTER):
        law = [np.arange(100) >= 15]
        values, codes, clusters = drawn(rng, law, (60, 120), per_cluster, 2 * RUNS)
        false = verdicts(outcome_of(1.0 * values, "proportion"), codes, clusters)[0].any(axis=1).mean()
        lower = [
            drawn(rng, [np.arange(100) >= lost], (60, 120), per_cluster, 2 * RUNS)[0] for lost in (25, 35)
        ]
        harmed = [1.0 * np.where(codes, values, other) for other in lower]
        (_, cleared), (found, _) = (
            verdicts(outcome_of(own, "proportion"), codes, clusters) for own in harmed
        )
        setting = f"Proportions of 0.85, 60 beside 120{' in clusters' * (per_cluster > 1)}"
        rates = [false, cleared[:, 0].mean()]
        yield rarely(f"{setting}: either falsely worse; twice the margin cleared", rates, 2 * RUNS)
        ours, theirs = found[:, 0].mean(), best_peer(rng, harmed[1], 60, per_cluster)
        measured = f"{ours:.0%} ({theirs:.0%})"
        yield Figure(
            f"{setting}: 0.65 found (by the best peer)", measured, "within 10 points", ours >= theirs - 0.1
        )


def several_groups(rng, laws):
    values, codes, _ = drawn(rng, laws, (10, 12, 15, 20, 40, 200), 1)
    yield rarely(
        "Six groups of 10 to 200: any falsely worse",
        [verdicts(outcome_of(values), codes)[0].any(axis=1).mean()],
    )
    codes = in_groups(200, 200, 600)
    values = 1.0 * (rng.random((RUNS, len(codes))) < np.where(codes, 0.75, 0.86))
    ours = verdicts(outcome_of(values, "proportion"), codes)[0][:, 1].mean()
    misses = (values[:, :400] == 0).reshape(RUNS, 2, 200).sum(axis=2)
    theirs = np.mean(stats.hypergeom.sf(misses[:, 1] - 1, 400, misses.sum(axis=1), 200) <= 0.025 / 3)
    yield Figure(
        "Proportions of 0.86, 0.75 and 0.75 in 200, 200 and 600 cases: the second found (by Fisher's test of the three "
        "pairs, with Bonferroni's correction)",
        f"{ours:.0%} ({theirs:.0%})",
        "within 10 points",
        ours >= theirs - 0.1,
    )


def touchstone():
    folder = SHARED_DATA / "touchstone"
    if folder.is_dir():
        by = ["gender", "manufacturer", "age:40,65"]
        groups = evenhand.subgroups(folder / "results", folder / "metaTotalSeg.csv", by=by).groups
        words = groups.filter(pl.col("n") >= 10)["verdict"]
        unsettled, worse = ((words == word).mean() for word in ("too few cases to tell", "worse"))
        yield Figure(
            f"Touchstone by sex, maker and age: of {len(words):,} comparisons of 10 cases or more, open and worse",
            shares([unsettled, worse]),
            "30% open at most",
            unsettled <= 0.3,
        )


def run():
    rng = np.random.default_rng(0)
    laws = families(rng)
    parts = [two_groups(rng, *family) for family in laws.items()]
    parts += [
        unlike_groups(rng),
        proportions(rng),
        several_groups(rng, next(iter(laws.values()))),
        touchstone(),
    ]
    return [figure for part in parts for figure in part]
