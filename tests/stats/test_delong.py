import numpy as np
import pytest

from evenhand.stats.delong import auc_influence, auc_variance


def test_variance_matches_the_formula_over_all_pairs():
    rng = np.random.default_rng(0)
    positive = rng.random(60) < 0.4
    score = np.round(rng.normal(positive, 1), 1)
    wins = (score[positive, None] > score[~positive]) + 0.5 * (score[positive, None] == score[~positive])
    expected = sum(wins.mean(axis).var(ddof=1) / len(wins.mean(axis)) for axis in (0, 1))
    auc, influence = auc_influence(positive, score)
    assert (auc, auc_variance(positive, influence)) == pytest.approx((wins.mean(), expected))


def test_clustered_variance_matches_the_spread_in_simulation():
    rng = np.random.default_rng(1)
    clusters = np.repeat(np.arange(60), 5)
    aucs, variances = [], []
    for _ in range(600):
        positive = rng.random(300) < rng.beta(1, 1, 60)[clusters]
        auc, influence = auc_influence(
            positive, positive + rng.normal(size=60)[clusters] + rng.normal(0, 0.5, 300)
        )
        aucs.append(auc)
        variances.append(auc_variance(positive, influence, clusters))
    assert np.mean(variances) == pytest.approx(np.var(aucs), rel=0.15)
