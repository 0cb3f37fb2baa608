"""Errors and power of rankings by pooled metrics

Two synthetic detectors read 80 scans, of which 40% have lesions; they share each lesion's difficulty and each
scan's lures. Aggregated Dice is of 60 lesions whose volumes are log-normal. The FROC score is tested with a
bootstrap standard error, aggregated Dice by swapping cases, and the others with the jackknife's standard error.
DeLong's test gets each scan's highest confidence.
With 1,500 runs, a rate near 5% has a standard error of 0.6 points.
"""

import numpy as np

from benchmarks.bench_ranking_errors import rate_figure
from benchmarks.findings import detectors, segmenters
from benchmarks.harness import Figure
from evenhand import metrics
from evenhand.core.predictions import PredictionTask
from evenhand.metrics.choosing import Request
from evenhand.ranking.set_criteria import SetCriterion
from evenhand.ranking.settings import RankingSettings
from evenhand.ranking.units import Units

OF_FINDINGS = ("lesion_ap", "patient_auc", "(ap + auroc) / 2", "pooled_f1", "froc_score")
DELONG = "DeLong's test"


def by_highest_confidence(task):
    highest = np.array(
        [[row[4:].max(initial=0) for row in team] for team in task.evidence["<findings>"][..., 0]]
    )
    scores = np.stack([-highest, highest], axis=2)
    return PredictionTask(
        "", "classification", task.teams, task.cases, task.truth, 1.0 * (highest > 1), ("0", "1"), scores
    )


def outcomes(rng, lead, runs):
    """Without a lead, whether either team is the sole winner; with one, whether the right one is."""
    found = {}
    for seed in range(runs):
        scans = detectors(rng, [1.2 + lead, 1.2], 80)
        trials = {name: (scans, Request(name).computed("evidence")) for name in OF_FINDINGS}
        trials["aggregated_dice"] = segmenters(rng, [lead / 1.5, 0], 60), metrics.aggregated_dice
        trials[DELONG] = by_highest_confidence(scans), metrics.auc
        for name, (task, metric) in trials.items():
            units = Units.of(task.cases, None, np.ones(len(task.cases), bool))
            one_sided, two_sided, _ = SetCriterion(task, metric, units, RankingSettings(seed=seed)).test()(
                0, 1
            )
            found.setdefault(name, []).append(two_sided <= 0.05 and (one_sided < 0.5 or not lead))
    return found


def run():
    rng = np.random.default_rng(0)
    equal, unequal = outcomes(rng, 0, 1500), outcomes(rng, 0.6, 400)
    del equal[DELONG]
    gap = np.mean(unequal["patient_auc"]) - np.mean(unequal[DELONG])
    return [
        *(
            rate_figure(f"A sole winner among 2 equal teams, by {name}", won, "at most 5%")
            for name, won in equal.items()
        ),
        *(rate_figure(f"A real gap is found, by {name}", won, "") for name, won in unequal.items()),
        Figure(
            "Power of patient_auc less DeLong's",
            f"{100 * gap:+.1f} points",
            "within 5 points",
            bool(gap >= -0.05),
        ),
    ]
