import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from benchmarks.subgroup_support import clustered, compared, coverage, dice_like, in_groups, outcome_of
from evenhand.stats.delong import auc_influence, auc_variance
from evenhand.subgrouping.confidence import Confidence
from evenhand.subgrouping.estimates import break_down
from evenhand.subgrouping.summaries import case_summary


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("hits", [0, 3, 20])
def test_proportions_match_statsmodels_wilson_and_newcombe(hits):
    values = np.concatenate([np.arange(20) < hits, np.arange(50) < 40])[None] * 1.0
    found = compared(values, in_groups(20, 50), "proportion")
    assert (found.low[0, 0], found.high[0, 0]) == pytest.approx(proportion_confint(hits, 20, method="wilson"))
    difference = confint_proportions_2indep(hits, 20, 40, 50, method="newcomb")
    assert (found.difference_low[0, 0], found.difference_high[0, 0]) == pytest.approx(difference)


def test_the_confidence_of_a_proportion_matches_the_binomial_mid_p():
    confidence = Confidence.of_proportion(np.array([[0.2]]), np.array([[10.0]]))
    for share in (0.002, 0.02, 0.2, 0.6, 0.9):
        mid_p = stats.binom.sf(2, 10, share) + stats.binom.pmf(2, 10, share) / 2
        assert confidence.z(np.array([[share]]))[0, 0] == pytest.approx(stats.norm.ppf(mid_p), abs=0.02)


def test_large_groups_match_the_t_interval_and_welchs_anova(rng):
    codes = in_groups(3000, 5000, 8000)
    values = rng.normal(0.5 + 0.007 * codes, 0.1 + 0.01 * codes)
    found = compared(values[None], codes)
    own = values[codes == 0]
    low, high = stats.t.interval(0.95, 2999, own.mean(), stats.sem(own))
    assert (found.low[0, 0], found.high[0, 0]) == pytest.approx((low, high), abs=0.02 * (high - low))
    welch = stats.f_oneway(*(values[codes == group] for group in range(3)), equal_var=False)
    assert np.log(found.p_gap[0]) == pytest.approx(np.log(welch.pvalue), rel=0.03)


def test_the_rest_has_the_moments_of_the_other_known_groups(rng):
    values, codes = rng.beta(5, 1, (1, 60)), rng.integers(4, size=60)
    rest = case_summary(values, codes, np.array([True, True, True, False])).rests
    own = values[0, (codes == 1) | (codes == 2)]
    expected = [
        len(own),
        own.mean(),
        own.var(),
        stats.moment(own, 3),
        own.min() - own.mean(),
        own.max() - own.mean(),
    ]
    assert [one[0, 0] for one in vars(rest).values()] == pytest.approx(expected)


@pytest.mark.parametrize("crossed", [False, True])
def test_simulated_coverage_of_proportions_in_ten_small_clusters(rng, crossed):
    layouts = [clustered(rng, 100, 10, 4, "proportion", crossed=crossed) for _ in range(40)]
    shares = [
        coverage(compared(values, codes, "proportion", clusters), 0.8) for values, codes, clusters in layouts
    ]
    assert 0.93 < np.mean(shares) < 0.975


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # `compare` silences these around `break_down`
def test_equal_clusters_have_the_variance_of_their_means(rng):
    values, clusters = rng.random((1, 120)), in_groups(*[4] * 30)
    parts = break_down(outcome_of(values), clusters // 15, np.ones(2, bool), clusters)
    assert parts.groups.variance[0, 0] == pytest.approx(
        stats.sem(values[0, :60].reshape(15, 4).mean(axis=1)) ** 2
    )


def test_clusters_that_span_groups_give_the_paired_t_test(rng):
    clusters, codes = in_groups(*[2] * 200), np.tile([0, 1], 200)
    shared = rng.normal(0, 0.05, 200)[clusters] * (2 * codes - 1)  # opposed, so that pairing widens the test
    values = 0.5 + shared + 0.01 * codes + rng.normal(0, 0.01, 400)
    found = compared(values[None], codes, clusters=clusters)
    assert found.p_gap[0] == pytest.approx(stats.ttest_rel(values[::2], values[1::2]).pvalue)


@pytest.mark.parametrize("with_clusters", [False, True])
def test_each_groups_auc_variance_is_delongs(rng, with_clusters):
    positive, codes = rng.random(300) < 0.4, rng.integers(3, size=300)
    class_scores = (rng.normal(size=300) + positive).round(1)
    clusters = rng.integers(60, size=300) if with_clusters else None
    parts = break_down(
        outcome_of(class_scores[None], "auc", positive=positive), codes, np.ones(3, bool), clusters
    )
    for found, own in ((parts.groups, codes == 1), (parts.rests, codes != 1)):
        auc, influence = auc_influence(positive[own], class_scores[own])
        variance = auc_variance(positive[own], influence, clusters[own] if with_clusters else None)
        assert (found.mean[0, 1], found.variance[0, 1]) == pytest.approx((auc, variance))


def test_simulated_coverage_and_false_gaps_with_rare_failures(rng):
    draw, mean = dice_like(12, 2, 0.1)
    found = compared(draw(rng, (1000, 240)), in_groups(10, 30, 200))
    assert coverage(found, mean) > 0.93
    assert np.mean(found.p_gap < 0.05) < 0.06


@pytest.mark.parametrize("crossed", [False, True])
def test_simulated_coverage_and_false_gaps_with_clusters(rng, crossed):
    values, codes, clusters = clustered(rng, 600, 20, 10, crossed=crossed)
    found = compared(values, codes, clusters=clusters)
    assert 0.92 < coverage(found, 0.8) < 0.98
    assert np.mean(found.p_gap < 0.05) < 0.065
    assert coverage(compared(values, codes), 0.8) < 0.85


def test_a_tiny_far_group_beside_a_huge_tight_one_is_found_only_if_it_differs(rng):
    codes = in_groups(10, 50_000)
    values = rng.normal(0.5, np.where(codes, 0.001, 0.1), (40, len(codes)))
    welch = stats.ttest_ind(values[:, :10], values[:, 10:], axis=1, equal_var=False).pvalue
    assert (compared(values, codes).p_gap > welch / 10).all()
    assert compared(values - 0.35 * (codes == 0), codes).p_gap.max() < 0.01


def test_constant_scores_have_no_gap():
    found = compared(np.array([[0.9] * 40, [0.0] * 40]), in_groups(17, 23))
    assert found.p_gap.tolist() == [1, 1]
