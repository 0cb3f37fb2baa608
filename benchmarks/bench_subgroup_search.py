"""Subgroups: the search and adjusted gaps, by simulation.

All data is synthetic. A run has a false intersection if any team has any finding at a corrected p of 0.05.
With nothing planted there are 3 teams, 600 cases and four attributes of 2 to 4 groups, and 400 runs, so a rate
of 5% is good to about 2 points. The planted loss takes sensitivity from 90% to 60% where three of six attributes
meet, in 1% of 20,000 positive cases. In the confounded runs, Dice depends on tumour size and centre alone, and
women have smaller tumours and come more often from the weaker centre.
"""

import numpy as np

from benchmarks.harness import Figure
from benchmarks.subgroup_support import attribute_of, compared, dice_like, in_groups, searched
from evenhand.subgrouping.adjustment import Adjustment

NULL_RUNS, PLANTED_RUNS, CONFOUNDED_RUNS = 400, 100, 1000


def null_run(rng, kind, seed):
    columns = [
        rng.choice(levels, 600, p=np.arange(1, levels + 1) / sum(range(levels + 1)))
        for levels in (2, 3, 4, 3)
    ]
    if kind == "proportions":
        return searched(1.0 * (rng.random((3, 600)) < 0.85), columns, seed=seed)
    if kind == "skewed scores":
        return searched(dice_like(12, 2, 0.1)[0](rng, (3, 600)), columns, seed=seed)
    if kind == "scores whose variance differs by group":
        precision = np.where(columns[0] == 0, 5, 30)
        return searched(rng.beta(0.8 * precision, 0.2 * precision, (3, 600)), columns, seed=seed)
    patient = in_groups(*rng.integers(1, 8, 600))[:600]
    level = rng.beta(7.2, 1.8, (3, 600))[:, patient]
    columns = [columns[0], *(codes[patient] for codes in columns[1:])]
    return searched(rng.beta(8 * level, 8 * (1 - level)), columns, patient, seed)


def planted_run(rng, seed):
    columns = [rng.integers(levels, size=20_000) for levels in (4, 5, 5, 2, 3, 4)]
    inside = (columns[0] == 0) & (columns[1] == 0) & (columns[2] == 0)
    found = searched(1.0 * (rng.random((1, 20_000)) < np.where(inside, 0.6, 0.9)), columns, seed=seed)
    return found["group"].to_list()


def confounded(rng, runs, cases=600, own_gap=0.0):
    """Return the raw comparison and the adjusted gap, limits and p-values, for men less women."""
    sex = rng.integers(2, size=cases)
    size = rng.lognormal(2.8 + 0.5 * sex, 0.5)
    centre = (rng.random(cases) < 0.3 + 0.3 * sex).astype(int)
    level = 0.3 + 0.55 * size**2 / (size**2 + 15**2) + 0.05 * centre + own_gap * sex
    values = rng.beta(10 * level, 10 * (1 - level), (runs, cases))
    covariates = [attribute_of("size", np.searchsorted([20, 40], size), size), attribute_of("centre", centre)]
    model = Adjustment(attribute_of("sex", sex), np.ones(2, bool), covariates, np.arange(cases), None)
    return compared(values, sex), model.gaps(values, np.zeros(runs, int), np.ones(runs, int))


def run():
    rng, figures = np.random.default_rng(0), []
    for kind in (
        "proportions",
        "skewed scores",
        "scores whose variance differs by group",
        "scores clustered by patient",
    ):
        rate = np.mean([null_run(rng, kind, seed).height > 0 for seed in range(NULL_RUNS)])
        figures.append(
            Figure(f"Runs with a false intersection: {kind}", f"{rate:.1%}", "5% at most", bool(rate <= 0.05))
        )
    planted = [planted_run(rng, seed) for seed in range(PLANTED_RUNS)]
    found, alone = np.mean(
        [("a: 0 & b: 0 & c: 0" in groups, groups == ["a: 0 & b: 0 & c: 0"]) for groups in planted], axis=0
    )
    raw, (gap, low, high, p) = confounded(rng, CONFOUNDED_RUNS)
    false = float(np.mean(p < 0.05))
    _, (real, *_, real_p) = confounded(rng, CONFOUNDED_RUNS, own_gap=0.05)
    return [
        *figures,
        Figure("Runs that name the planted intersection exactly", f"{found:.0%}", "95%", bool(found >= 0.95)),
        Figure("Runs in which it is the only finding", f"{alone:.0%}"),
        Figure(
            "Confounded gap by sex, raw: mean, and runs with p < 0.05",
            f"{np.diff(raw.estimate).mean():.3f}, {np.mean(raw.p_gap < 0.05):.1%}",
        ),
        Figure(
            "The same, adjusted",
            f"{gap.mean():.3f}, {false:.1%}",
            "gone",
            bool(abs(gap.mean()) < 0.005 and false < 0.064),
        ),
        Figure("Adjusted intervals that cover 0", f"{np.mean((low <= 0) & (high >= 0)):.1%}"),
        Figure("With a true gap of 0.05 added, adjusted", f"{real.mean():.3f}, {np.mean(real_p < 0.05):.1%}"),
    ]
