import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa

from evenhand.stats.chance import kappa_z, log_rank_z, spearman_z


@pytest.mark.parametrize("seed", range(3))
def test_deviates_match_scipy_and_statsmodels(seed):
    rng = np.random.default_rng(seed)
    group, event = rng.integers(0, 2, (2, 60)).astype(bool)
    value = rng.integers(1, 12, 60) + 2.0 * group
    mann_whitney = stats.mannwhitneyu(value[group], value[~group], False, "greater", method="asymptotic")
    assert spearman_z(group * 1.0, value) == pytest.approx(stats.norm.isf(mann_whitney.pvalue))
    arms = [stats.CensoredData.right_censored(value[arm], ~event[arm]) for arm in (group, ~group)]
    assert log_rank_z(value, event, group * 1.0) == pytest.approx(stats.logrank(*arms).statistic)
    truth, predicted = rng.integers(0, 4, (2, 60))
    table = stats.contingency.crosstab(truth, predicted).count
    assert kappa_z(truth * 1.0, predicted * 1.0) == pytest.approx(cohens_kappa(table).z_value)


def test_the_trend_test_keeps_its_level():
    rng = np.random.default_rng(0)
    z = [log_rank_z(rng.exponential(size=50), rng.random(50) < 0.6, rng.normal(size=50)) for _ in range(1000)]
    assert 0.01 < np.mean(np.array(z) < -1.96) < 0.04


def test_constant_predictions_are_at_chance():
    truth, same = np.array([0.0, 1, 2, 1]), np.ones(4)
    assert spearman_z(truth, same) == kappa_z(truth, same) == log_rank_z(truth, same > 0, same) == 0
