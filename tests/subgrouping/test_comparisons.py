import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from benchmarks.subgroup_support import (
    clustered,
    compared,
    coverage,
    dice_like,
    estimated,
    in_groups,
    outcome_of,
    verdicts,
)
from evenhand.stats.delong import auc_influence, auc_variance
from evenhand.subgrouping.summaries import case_summary


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("hits", [0, 3, 20])
def test_proportions_match_statsmodels_wilson_and_newcombe(hits):
    values = np.concatenate([np.arange(20) < hits, np.arange(50) < 40])[None] * 1.0
    found = compared(values, in_groups(20, 50), "proportion")
    own, shortfall = found.estimates, found.with_rest.estimate
    assert (own.low[0, 0], own.high[0, 0]) == pytest.approx(proportion_confint(hits, 20, method="wilson"))
    difference = confint_proportions_2indep(40, 50, hits, 20, method="newcomb")
    assert (shortfall.low[0, 0], shortfall.high[0, 0]) == pytest.approx(difference)


def test_each_group_is_tested_against_the_other_groups_as_scipy_would(rng):
    codes = rng.integers(3, size=300)
    values = rng.beta(5 + codes, 2)
    rest = compared(values[None], codes).with_rest
    own, others = values[codes == 1], values[codes != 1]
    assert rest.typical.p[0, 1] == pytest.approx(stats.brunnermunzel(own, others).pvalue)
    assert rest.typical.shortfall[0, 1] == pytest.approx(np.median(np.subtract.outer(others, own)))
    assert (rest.typical.median[0, 1], rest.typical.other[0, 1]) == (np.median(own), np.median(others))
    assert rest.failures.shortfall[0, 1] == pytest.approx(np.mean(own < 0.5) - np.mean(others < 0.5))
    assert rest.estimate.p[0, 1] == pytest.approx(stats.ttest_ind(own, others, equal_var=False).pvalue)


def test_the_rest_has_the_moments_of_the_other_known_groups(rng):
    values, codes = rng.beta(5, 1, (1, 60)), rng.integers(4, size=60)
    m = case_summary(values, codes, np.array([True, True, True, False]))
    own = values[0, (codes == 1) | (codes == 2)]
    expected = [len(own), own.mean(), stats.sem(own) ** 2, stats.skew(own)]
    assert [one[0, 4] for one in (m.count, m.mean, m.variance, m.skewness)] == pytest.approx(expected)


@pytest.mark.parametrize("crossed", [False, True])
def test_simulated_coverage_of_proportions_in_ten_small_clusters(rng, crossed):
    layouts = [clustered(rng, 100, 10, 4, "proportion", crossed=crossed) for _ in range(40)]
    shares = [coverage(estimated(values, codes, "proportion", unit), 0.8) for values, codes, unit in layouts]
    assert 0.93 < np.mean(shares) < 0.985


def test_equal_clusters_have_the_variance_of_their_means(rng):
    values, clusters = rng.random((1, 120)), in_groups(*[4] * 30)
    variance = estimated(values, clusters // 15, clusters=clusters).moments.variance[0, 0]
    assert variance == pytest.approx(stats.sem(values[0, :60].reshape(15, 4).mean(axis=1)) ** 2)


@pytest.mark.parametrize("sign", [1, -1])
def test_clusters_that_span_groups_give_the_paired_t_interval(rng, sign):
    clusters, codes = in_groups(*[2] * 2000), np.tile([0, 1], 2000)
    shared = rng.normal(0, 0.05, 2000)[clusters] * np.where(codes, 1, sign)
    values = 0.5 + shared + 0.01 * codes + rng.normal(0, 0.01, 4000)
    found = compared(values[None], codes, clusters=clusters).with_rest.estimate
    low, high = stats.ttest_rel(values[1::2], values[::2]).confidence_interval()
    assert (found.low[0, 0], found.high[0, 0]) == pytest.approx((low, high), abs=0.01 * (high - low))


@pytest.mark.parametrize("with_clusters", [False, True])
def test_each_groups_auc_variance_is_delongs(rng, with_clusters):
    positive, codes = rng.random(300) < 0.4, rng.integers(3, size=300)
    class_scores = (rng.normal(size=300) + positive).round(1)
    clusters = rng.integers(60, size=300) if with_clusters else None
    m = estimated(class_scores[None], codes, "auc", clusters, positive=positive).moments
    for at, own in ((1, codes == 1), (4, codes != 1)):
        auc, influence = auc_influence(positive[own], class_scores[own])
        variance = auc_variance(positive[own], influence, clusters[own] if with_clusters else None)
        assert (m.mean[0, at], m.variance[0, at]) == pytest.approx((auc, variance))


def test_simulated_false_findings_with_rare_failures(rng):
    found = compared(dice_like(12, 2, 0.1)[0](rng, (400, 240)), in_groups(10, 30, 200))
    assert np.mean(found.p_gap < 0.05) < 0.07


@pytest.mark.parametrize("crossed", [False, True])
def test_simulated_coverage_and_false_findings_with_clusters(rng, crossed):
    values, codes, clusters = clustered(rng, 400, 20, 10, crossed=crossed)
    found = compared(values, codes, clusters=clusters)
    assert 0.92 < coverage(found.estimates, 0.8) < 0.98
    assert np.mean(found.p_gap < 0.05) < 0.07
    assert coverage(estimated(values, codes), 0.8) < 0.85


def test_a_loss_of_5_percent_is_found_about_as_often_as_by_mann_whitney(rng):
    codes = in_groups(30, 90)
    values = dice_like(40, 4, 0.03)[0](rng, (300, 120)) * np.where(codes, 1, 0.95)
    theirs = np.mean(stats.mannwhitneyu(values[:, :30], values[:, 30:], axis=1).pvalue <= 0.05)
    assert verdicts(outcome_of(values), codes)[0][:, 0].mean() > theirs - 0.1 > 0.8


def test_a_loss_of_twice_the_margin_is_rarely_cleared(rng):
    codes = in_groups(12, 100)
    values = dice_like(8, 2, 0.05)[0](rng, (200, 112)) - 0.1 * (codes == 0)
    assert verdicts(outcome_of(values), codes)[1][:, 0].mean() <= 0.05


def test_a_tiny_wide_group_beside_a_huge_tight_one_is_found_only_if_it_differs(rng):
    codes = in_groups(10, 50_000)
    values = rng.normal(0.7, np.where(codes, 0.001, 0.05), (40, len(codes)))
    assert np.mean(compared(values, codes).p_gap < 0.05) <= 0.1
    assert compared(values - 0.35 * (codes == 0), codes).p_gap.max() < 0.01


def test_constant_scores_have_no_gap():
    found = compared(np.array([[0.9] * 40, [0.0] * 40]), in_groups(17, 23))
    assert found.p_gap.tolist() == [1, 1]
