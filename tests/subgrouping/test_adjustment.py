import numpy as np
import pytest
import statsmodels.api as sm

from benchmarks.bench_subgroup_search import confounded
from benchmarks.subgroup_support import attribute_of
from evenhand.subgrouping.adjustment import Adjustment


def test_the_gap_and_its_interval_match_statsmodels_hc3():
    rng = np.random.default_rng(0)
    centre = rng.integers(4, size=2000)
    sex = (rng.random(2000) < 0.1 + 0.1 * centre).astype(int)
    values = rng.normal(0.02 * sex + 0.1 * centre, 0.1 + 0.2 * sex)
    model = Adjustment(
        attribute_of("sex", sex), np.ones(2, bool), [attribute_of("centre", centre)], np.arange(2000), None
    )
    gap, low, high, p = model.gaps(values[None], np.array([0]), np.array([1]))[:, 0]
    fit = sm.OLS(values, np.column_stack([sex, np.eye(4)[centre]])).fit(cov_type="HC3")
    assert gap == pytest.approx(fit.params[0])
    assert (low, high) == pytest.approx(fit.conf_int()[0], abs=1e-4)
    assert p == pytest.approx(fit.pvalues[0], rel=0.03)


def test_a_simulated_confounded_gap_goes_and_a_real_one_stays():
    rng = np.random.default_rng(0)
    raw, (gap, _, _, p) = confounded(rng, 200)
    assert np.mean(raw.p_gap < 0.05) > 0.99
    assert abs(gap.mean()) < 0.005
    assert np.mean(p < 0.05) < 0.08
    assert confounded(rng, 200, own_gap=0.05)[1][0].mean() == pytest.approx(0.05, abs=0.005)


def test_a_covariate_that_gives_the_attribute_away_is_not_held_equal():
    scanner, sex = np.arange(200) % 4, np.arange(200) // 100
    covariates = [attribute_of("scanner", scanner), attribute_of("sex", sex)]
    model = Adjustment(
        attribute_of("maker", scanner // 2), np.ones(2, bool), covariates, np.arange(200), None
    )
    assert model.held_equal == ["sex"]
