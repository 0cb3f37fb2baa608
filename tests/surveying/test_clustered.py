import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from evenhand.surveying.clustered import groups_differ, median_interval, share_interval, trend


@pytest.mark.parametrize(("count", "total"), [(0, 1), (0, 20), (3, 20), (20, 20), (150, 458)])
def test_share_of_lone_tasks_matches_statsmodels_wilson(count, total):
    interval = share_interval(np.arange(total) < count, np.arange(total))
    assert interval == pytest.approx(proportion_confint(count, total, method="wilson"), abs=1e-12)


def test_identical_tasks_of_one_challenge_count_once():
    hits = np.arange(40) < 9
    interval = share_interval(np.repeat(hits, 5), np.repeat(np.arange(40), 5))
    assert interval == pytest.approx(proportion_confint(9, 40, method="wilson"))


def test_share_interval_covers_in_simulation_where_wilson_does_not():
    rng, covered = np.random.default_rng(0), []
    for _ in range(600):
        clusters = np.repeat(np.arange(60), rng.geometric(0.35, 60))
        hits = rng.random(len(clusters)) < rng.beta(0.3, 0.7, 60)[clusters]
        intervals = share_interval(hits, clusters), proportion_confint(hits.sum(), len(hits), method="wilson")
        covered.append([low <= 0.3 <= high for low, high in intervals])
    ours, plain = np.mean(covered, axis=0)
    assert ours > 0.925
    assert plain < 0.85


@pytest.mark.parametrize("size", [9, 30, 101])
def test_median_interval_of_lone_tasks_has_exact_binomial_coverage(size):
    low, high = median_interval(np.arange(1.0, size + 1), np.arange(size))
    assert 0.94 <= stats.binom.cdf(high - 1, size, 0.5) - stats.binom.cdf(low - 1, size, 0.5) < 0.99


def test_three_values_give_no_median_interval():
    assert median_interval(np.array([1.0, 2, 3]), np.arange(3)) == (None, None)


def test_trend_matches_statsmodels_refitted_without_each_cluster():
    rng = np.random.default_rng(1)
    clusters = np.repeat(np.arange(40), rng.integers(1, 5, 40))
    years = rng.integers(2018, 2024, 40)[clusters].astype(float)
    hits = rng.random(len(years)) < 0.1 * (years - 2017)

    def slope(rows):
        return sm.OLS(hits[rows].astype(float), sm.add_constant(years[rows])).fit().params[1]

    whole = slope(clusters >= 0)
    error = np.sqrt(39 / 40 * sum((slope(clusters != one) - whole) ** 2 for one in range(40)))
    weights = np.bincount(clusters, years - years.mean()) ** 2
    reference = stats.t(weights.sum() ** 2 / (weights**2).sum() - 1, whole, error)
    found = trend(hits, years, clusters)
    assert (found.slope, found.low, found.high) == pytest.approx((whole, *reference.interval(0.95)))
    assert found.p_value == pytest.approx(2 * reference.cdf(0))


def test_no_trend_rests_on_one_challenge():
    years = np.array([2020.0] * 20 + [2021, 2022])
    assert trend(np.arange(22) % 2 == 0, years, np.array([*range(20), 20, 20])) is None


@pytest.mark.parametrize("copies", [1, 3])
def test_venue_test_matches_scipy_on_the_independent_challenges(copies):
    rng = np.random.default_rng(2)
    groups = rng.integers(0, 3, 90)
    hits = rng.random(90) < 0.3 + 0.1 * groups
    expected = stats.chi2_contingency(stats.contingency.crosstab(groups, hits).count).pvalue
    repeated = (np.repeat(one, copies) for one in (hits, groups, np.arange(90)))
    assert groups_differ(*repeated) == pytest.approx(expected)
