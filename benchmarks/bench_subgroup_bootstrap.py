"""Subgroups: the bootstrap for pooled metrics, by simulation.

Synthetic predictions, 400 runs for each figure, so coverage is known to about 2 points. A group stands beside
150 other cases. For power, its classes lie 1.2 SDs apart and not 2, or its errors are 2 / 1.2 times as large.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from benchmarks.harness import Figure
from evenhand import metrics
from evenhand.core.predictions import PredictionTask
from evenhand.subgrouping.comparisons import compare
from evenhand.subgrouping.outcomes import prediction_outcomes

TEAMS, BATCHES = 20, 20  # each team is one run, and each batch has a new truth
METRICS = {
    "AUC, DeLong": (metrics.auc, lambda gap: ndtr(gap / 2**0.5)),
    "AUC": (replace(metrics.auc, by_group=None), lambda gap: ndtr(gap / 2**0.5)),
    "balanced accuracy": (metrics.balanced_accuracy, lambda gap: ndtr(gap / 2)),
    "RMSE": (metrics.rmse, lambda gap: 1 / gap),
}


def rates(name, size, separation, per_cluster, rng):
    """Of a group of `size` cases beside 150 others, whose classes lie 2 SDs apart: coverage, and who is worse."""
    metric, true_value = METRICS[name]
    codes = np.repeat([0, 1], [size, 150])
    unit, gap = np.arange(len(codes)) // per_cluster, np.where(codes, 2.0, separation)
    teams, cases = (tuple(map(str, range(count))) for count in (TEAMS, len(codes)))
    covered, worse = [], []
    for _ in range(BATCHES):
        truth = 1.0 * (rng.random(len(codes)) < 0.4)
        noise = (
            rng.normal(size=(TEAMS, len(codes))) + rng.normal(size=(TEAMS, len(codes)))[:, unit]
        ) / 2**0.5
        if metric.takes == "regression":
            task = PredictionTask("", "regression", teams, cases, truth, truth + noise / gap)
        else:
            score = noise + gap * (truth - 0.5)
            both = np.stack([-score, score], axis=-1)
            task = PredictionTask(
                "", "classification", teams, cases, truth, 1.0 * (score > 0), ("0", "1"), both
            )
        (outcome,) = prediction_outcomes(task, [metric], int(rng.integers(2**32)))
        found = compare(outcome, codes, np.ones(2, bool), unit if per_cluster > 1 else None)
        low, high = found.estimates.low[:, 0], found.estimates.high[:, 0]
        covered += list(((low <= true_value(separation)) & (true_value(separation) <= high))[~np.isnan(low)])
        worse += list(found.with_rest.behind[0] & (found.with_rest.p <= 0.05))
    return np.mean(covered), np.mean(worse, axis=0), np.any(worse, axis=1).mean()


def run():
    figures, delong = [], {}
    for name in METRICS:
        for setting in ((25, 1), (100, 1), (100, 5)):
            size, per_cluster = setting
            coverage, _, false = rates(name, size, 2.0, per_cluster, np.random.default_rng(0))
            power = rates(name, size, 1.2, per_cluster, np.random.default_rng(1))[1][0]
            peer = delong.setdefault(setting, power) if name.startswith("AUC") else 0
            figures.append(
                Figure(
                    f"{name}, {size} cases{' in clusters of 5' * (per_cluster > 1)}: coverage, either falsely worse, "
                    "power",
                    f"{coverage:.1%}, {false:.1%}, {power:.1%}",
                    "from 93%, up to 5% within that error" + ", within 10 points of DeLong" * (name == "AUC"),
                    bool(coverage >= 0.93 and false <= 0.07 and power >= peer - 0.1),
                )
            )
    return figures
