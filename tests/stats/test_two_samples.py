"""The tests and intervals for two groups, each against a peer or an enumeration. All data are synthetic."""

from itertools import combinations

import numpy as np
import pytest
from scipy import optimize, stats
from statsmodels.stats.nonparametric import rank_compare_2indep

from evenhand.stats.brunner_munzel import brunner_munzel, relative_effect
from evenhand.stats.delong import auc_influence, auc_variance
from evenhand.stats.hall import hall
from evenhand.stats.hodges_lehmann import hodges_lehmann
from evenhand.stats.mid_p import chance_of_mid_p, fisher_mid_p
from evenhand.stats.multiplicity import simes


def samples(n, m, decimals=6, seed=0):
    rng = np.random.default_rng(seed)
    return np.sort(rng.beta(6, 3, n).round(decimals)), np.sort(rng.beta(9, 3, m).round(decimals))


@pytest.mark.parametrize(("n", "m", "decimals"), [(40, 90, 6), (200, 60, 1), (30, 30, 2)])
def test_brunner_munzel_matches_scipy_and_statsmodels(n, m, decimals):
    first, second = samples(n, m, decimals)
    chance, p = brunner_munzel(first, second)
    assert p == pytest.approx(stats.brunnermunzel(first, second).pvalue)
    assert chance == pytest.approx(rank_compare_2indep(first, second).prob2)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # scipy divides by 0 where two samples do not overlap
@pytest.mark.parametrize("decimals", [6, 1])
def test_the_permutation_p_matches_enumeration(decimals):
    first, second = samples(5, 9, decimals, seed=3)
    first = (first - 0.1 - 0.1 * (decimals == 1)).round(decimals)
    pooled = np.concatenate([first, second])
    picks = np.array([np.isin(np.arange(14), chosen) for chosen in combinations(range(14), 5)])
    every = np.broadcast_to(pooled, picks.shape)
    t = stats.brunnermunzel(every[picks].reshape(-1, 5), every[~picks].reshape(-1, 9), axis=1).statistic
    exact = 2 * np.mean(t >= t[0] - 1e-9)
    assert 0.002 < exact < 0.1
    assert brunner_munzel(first, second)[1] == pytest.approx(exact, rel=0.35)
    assert brunner_munzel(second, first)[1] == brunner_munzel(first, second)[1]


def test_a_clear_gap_in_a_small_group_passes_the_reach_of_the_permutations():
    first, second = samples(15, 300)
    assert brunner_munzel(first - 1, second)[1] < 1e-8


def test_a_group_without_the_rare_value_of_a_count_is_no_finding():
    none, some = np.zeros(40), 1.0 * (np.arange(400) >= 380)
    assert stats.brunnermunzel(none, some).pvalue < 0.001
    assert brunner_munzel(none, some)[1] > 0.1


def test_the_clustered_variance_is_obuchowskis():
    rng = np.random.default_rng(0)
    values, clusters, second = rng.random(120).round(2), np.arange(120) // 6, np.arange(120) % 3 > 0
    orders = [np.flatnonzero(side)[np.argsort(values[side])] for side in (~second, second)]
    found = relative_effect(*(values[at] for at in orders), tuple(clusters[at] for at in orders))
    auc, influence = auc_influence(second, values)
    assert found[:2] == pytest.approx((auc, auc_variance(second, influence, clusters)))


def test_two_clusters_a_side_show_nothing_however_far_apart():
    first, second = samples(100, 100)
    assert brunner_munzel(first - 1, second, (np.arange(100) % 2, 2 + np.arange(100) % 2))[1] > 0.1


@pytest.mark.parametrize(("n", "m"), [(31, 21), (40, 90)])
def test_the_shift_is_the_median_difference_and_its_limits_are_where_the_test_turns(n, m):
    first, second = samples(n, m)
    shift, low, high = hodges_lehmann(first, second)
    assert shift == pytest.approx(np.median(np.subtract.outer(second, first)))
    for limit in (low, high):
        assert 0.02 < stats.brunnermunzel(first + limit, second).pvalue < 0.09


def test_thinning_moves_the_shift_by_a_sliver_of_its_interval():
    first, second = samples(1000, 2000)
    shift, low, high = hodges_lehmann(first, second)
    assert abs(shift - np.median(np.subtract.outer(second, first))) < 0.01 * (high - low)
    for limit in (low, high):
        assert stats.brunnermunzel(first + limit, second).pvalue == pytest.approx(0.05, abs=0.005)


@pytest.mark.parametrize(
    "table", [(0, 10, 30, 200), (7, 20, 3, 50), (900, 20_000, 2600, 65_000), (0, 9, 0, 12)]
)
def test_the_mid_p_matches_scipys_hypergeometric(table):
    hits, count, other_hits, other_count = table
    law = stats.hypergeom(count + other_count, hits + other_hits, count)
    assert fisher_mid_p(*table) == pytest.approx(2 * min(law.cdf(hits), law.sf(hits - 1)) - law.pmf(hits))


def test_one_failure_in_all_can_reach_no_small_p():
    assert chance_of_mid_p(0.05, 30, 90, 1) == 0
    assert 0.03 < chance_of_mid_p(0.05, 300, 900, 400) < 0.06


def test_halls_limits_solve_his_transformation_and_are_students_without_skew():
    mean, error, count = np.array(0.8), np.array(0.03), np.array(25.0)
    assert hall(mean, error, np.array(0.0), count) == pytest.approx(stats.t.interval(0.95, 24, 0.8, 0.03))

    def excess(limit, level):
        w = (0.8 - limit) / (0.03 * 5)
        return 5 * (w - 1.2 * w**2 / 3 + 1.2**2 * w**3 / 27 - 1.2 / (6 * 25)) - level

    solved = [optimize.brentq(excess, 0, 2, args=level) for level in stats.t.ppf([0.975, 0.025], 24)]
    assert hall(mean, error, np.array(-1.2), count) == pytest.approx(solved)


def test_simes_is_the_least_of_benjamini_and_hochbergs_p_values():
    p = np.array([0.04, np.nan, 0.03, 0.5])
    assert simes(p) == pytest.approx(stats.false_discovery_control(p[[0, 2, 3]]).min())
