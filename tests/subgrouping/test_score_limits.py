from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from benchmarks.subgroup_support import DICE, compared, coverage, dice_like, in_groups
from evenhand.core.metric import Metric

DISTANCE = Metric("hd95", "lower", 0)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def limits(values, metric=DICE, others=()):
    found = compared(
        np.array([[*values, *others]], float), in_groups(len(values), len(others)), metric=metric
    )
    return found.low[0, 0], found.high[0, 0]


@pytest.mark.parametrize("count", [10, 40, 300])
def test_equal_scores_allow_the_failure_rate_of_the_binomial_mid_p(count):
    rate = optimize.brentq(lambda rate: stats.binom.pmf(0, count, rate) / 2 - 0.025, 0, 1)
    low, high = limits([0.9] * count)
    assert 0.9 - low == pytest.approx(0.9 * rate, rel=0.02)
    assert high == pytest.approx(0.9)


def test_the_lower_limit_matches_a_sampled_bayesian_bootstrap(rng):
    values = rng.beta(8, 2, 15)
    weights = rng.dirichlet(np.ones(16), 100_000)
    means = [weights @ np.append(values, unseen) for unseen in (0, values.max())]
    assert limits(values)[0] == pytest.approx(np.quantile(means, 0.025), abs=0.003)


def test_a_group_that_failed_throughout_may_still_succeed_sometimes():
    low, high = limits([0] * 10, others=[0.8] * 10)
    assert low == 0
    assert 0.1 < high < 0.3


@pytest.mark.parametrize("law", [(8, 2, 0), (12, 2, 0.05), (12, 2, 0.1), (8, 2, 0.25), (40, 4, 0.1)])
@pytest.mark.parametrize("count", [10, 50])
def test_coverage_holds_where_no_other_group_shows_the_failures(rng, law, count):
    draw, mean = dice_like(*law)
    values = np.hstack([draw(rng, (4000, count)), rng.beta(8, 2, (4000, 20))])
    assert 0.93 <= coverage(compared(values, in_groups(count, 20)), mean) <= 0.97


def test_coverage_of_log_normal_distances(rng):
    found = compared(rng.lognormal(size=(4000, 20)), in_groups(10, 10), metric=DISTANCE)
    assert 0.93 <= coverage(found, np.exp(0.5)) <= 0.97


def test_coverage_of_calibration(rng):
    chance = rng.beta(2, 2, (4000, 30))
    excess = chance - (rng.random(chance.shape) < 0.7 * chance)
    found = compared(excess, in_groups(10, 20), "calibration", metric=Metric("calibration", "lower", -1, 1))
    assert 0.93 <= coverage(found, 0.15) <= 0.97


def test_a_distance_fails_at_its_penalty_or_at_the_teams_worst_case(rng):
    values = rng.lognormal(size=20)
    by_penalty = limits(values, replace(DISTANCE, penalty=300))
    assert by_penalty == pytest.approx(limits(values, DISTANCE, others=[1, 300]))
    assert by_penalty[1] > 3 * limits(values, DISTANCE)[1]


def test_a_correlation_fails_at_zero(rng):
    values = rng.beta(40, 4, 20)
    assert limits(values, Metric("ssim", "higher", -1, 1)) == pytest.approx(limits(values))


def test_a_shortfall_allows_for_the_unseen_failures_of_a_small_rest(rng):
    values = np.hstack([rng.beta(171, 29, (500, 100)), dice_like(180, 20, 0.05)[0](rng, (500, 20))])
    found = compared(values, in_groups(100, 20))
    assert np.mean(found.difference_high[:, 0] < 0) < 0.025
    assert found.difference_low[:, 0] == pytest.approx(-found.difference_high[:, 1])


def test_a_group_at_the_worst_distance_seen_may_still_do_better():
    low, high = limits([15] * 12, DISTANCE, others=[2, 3, 15])
    assert low < 14
    assert high == pytest.approx(15)


@settings(max_examples=60, derandomize=True)
@given(st.lists(st.integers(0, 100), min_size=2, max_size=30))
def test_limits_hold_the_mean_and_follow_the_scale_and_direction(points):
    values = np.array(points) / 100
    low, high = limits(values)
    assert 0 <= low <= values.mean() + 1e-12
    assert values.mean() - 1e-12 <= high <= 1
    assert limits(points, Metric("dice", "higher", 0, 100)) == pytest.approx(
        (100 * low, 100 * high), abs=0.05
    )
    assert limits(1 - values, Metric("error", "lower", 0, 1)) == pytest.approx((1 - high, 1 - low), abs=5e-4)
