import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn import metrics

from benchmarks.bench_subgroup_classifiers import (
    NULLS,
    OF_BOTH_CLASSES,
    attributes,
    confounded,
    false_reversals,
    null_run,
)
from benchmarks.subgroup_support import attribute_of, classifier, searched
from evenhand.stats.delong import auc_influence, auc_variance
from evenhand.subgrouping.class_adjustment import ClassAdjustment
from evenhand.subgrouping.pair_tests import paired_p

FIRST, SECOND = np.array([0]), np.array([1])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def peer(metric, positive, chance, weights=None):
    if metric == "auc":
        return metrics.roc_auc_score(positive, chance, sample_weight=weights)
    return getattr(metrics, f"{metric}_score")(positive, chance >= 0.5, sample_weight=weights)


def adjusted(outcome, sex, covariates=(), clusters=None):
    model = ClassAdjustment(
        attribute_of("sex", sex), np.ones(2, bool), covariates, outcome.cases, outcome.positive, clusters
    )
    return model.gaps(outcome, FIRST, SECOND)[:, 0]


@pytest.mark.parametrize("metric", OF_BOTH_CLASSES)
def test_an_adjusted_gap_matches_scikit_learn_at_one_share_of_positive_cases(rng, metric):
    sex = rng.integers(2, size=900)
    positive = rng.random(900) < 0.2 + 0.3 * sex
    chance = expit(rng.normal((2 + sex) * (positive - 0.5))).round(1)
    own_share = np.array([positive[sex == one].mean() for one in (0, 1)])[sex]
    weights = np.where(positive, positive.mean() / own_share, (1 - positive.mean()) / (1 - own_share))
    first, second = (peer(metric, positive[own], chance[own], weights[own]) for own in (sex == 0, sex == 1))
    (outcome,) = classifier(positive, chance[None], metric)
    assert adjusted(outcome, sex)[0] == pytest.approx(second - first)


@pytest.mark.parametrize("clustered", [False, True])
def test_without_covariates_the_aucs_interval_is_delongs(rng, clustered):
    patient = np.arange(4000) // 4
    sex, positive = patient % 2, rng.random(4000) < 0.4
    chance = expit(rng.normal(size=4000) + (2 * positive - 1) * rng.normal(1, 1, 1000)[patient])
    variance = sum(
        auc_variance(
            positive[own], auc_influence(positive[own], chance[own])[1], patient[own] if clustered else None
        )
        for own in (sex == 0, sex == 1)
    )
    (outcome,) = classifier(positive, chance[None], "auc")
    gap, _, high, _ = adjusted(outcome, sex, clusters=patient if clustered else None)
    assert high - gap == pytest.approx(1.96 * np.sqrt(variance), rel=0.02)


@pytest.mark.parametrize("metric", OF_BOTH_CLASSES)
def test_a_simulated_confounded_gap_goes_and_a_real_one_stays(rng, metric):
    raw, (gap, _, _, p) = confounded(rng, 200, metric)
    assert np.mean(raw.p_gap < 0.05) > 0.9
    assert abs(gap.mean()) < 0.01
    assert np.mean(p < 0.05) < 0.1
    assert np.mean(confounded(rng, 50, metric, own_loss=1.2)[1][3] < 0.05) > 0.8


@pytest.mark.parametrize("metric", OF_BOTH_CLASSES)
def test_a_planted_intersection_is_found_with_scikit_learns_figures(rng, metric):
    columns, positive = attributes(rng, 6000), rng.random(6000) < 0.3
    inside = (columns[0] == 0) & (columns[1] == 0)
    chance = expit(rng.normal(np.where(inside, 0.8, 2) * (positive - 0.5)))
    (found,) = searched(classifier(positive, chance[None], metric), columns).iter_rows(named=True)
    assert found["group"] == "a: 0 & b: 0"
    assert found["n"] == (inside & ((chance >= 0.5) | (metric != "precision"))).sum()
    assert found["estimate"] == pytest.approx(peer(metric, positive[inside], chance[inside]))
    assert found["overall"] == pytest.approx(peer(metric, positive, chance))
    assert found["estimate"] <= found["shrunken"] < (found["estimate"] + found["overall"]) / 2


def test_the_search_finds_risks_that_are_too_high_and_too_low(rng):
    columns, risk = attributes(rng, 6000), rng.uniform(0.25, 0.75, 6000)
    off = 0.2 * (columns[0] == 0) * (1 * (columns[2] == 0) - (columns[2] == 1))
    found = searched(classifier(rng.random(6000) < risk, (risk + off)[None], "calibration"), columns)
    assert dict(found["group", "estimate"].iter_rows()) == pytest.approx(
        {"a: 0 & c: 0": 0.2, "a: 0 & c: 1": -0.2}, abs=0.05
    )


@pytest.mark.parametrize("kind", NULLS)
def test_simulated_searches_rarely_find_what_is_not_there(rng, kind):
    assert sum(null_run(rng, kind, seed).height > 0 for seed in range(12)) <= 2


def test_a_group_that_holds_every_positive_case_does_not_blind_the_search(rng):
    columns, positive = attributes(rng, 3000), rng.random(3000) < 0.3
    columns[3] = 1 * (positive | (rng.random(3000) < 0.2))
    missed = rng.random(3000) < np.where(columns[1] == 0, 0.5, 0.1)
    found = searched(classifier(positive, 1.0 * (positive & ~missed)[None], "f1"), columns)
    assert found["group"].to_list() == ["b: 0"]


@pytest.mark.parametrize("metric", ["f1", "precision"])
def test_a_pairs_p_value_matches_swapping_the_teams_answers(rng, metric):
    positive = rng.random(400) < 0.4
    chance = expit(rng.normal(size=(2, 400)) + np.array([[2.0], [1.7]]) * (positive - 0.5))

    def gap(first, second, axis):
        hits, calls = (
            np.array([(own & side).sum(axis) for own in (first, second)]) for side in (positive, True)
        )
        return np.diff(2 * hits / (calls + positive.sum()) if metric == "f1" else hits / calls, axis=0)[0]

    swapped = stats.permutation_test(
        1 * (chance >= 0.5), gap, permutation_type="samples", n_resamples=4000, vectorized=True, rng=1
    )
    (outcome,) = classifier(positive, chance, metric)
    assert paired_p(outcome, FIRST, SECOND, None)[0] == pytest.approx(swapped.pvalue, rel=0.2, abs=0.01)


def test_teams_that_surely_differ_in_risk_are_not_ranked_if_either_could_be_right():
    positive = np.arange(40) % 2 == 0
    near, far = (
        classifier(positive, np.full((2, 40), [[0.5], [risk]]), "calibration")[0] for risk in (0.55, 0.95)
    )
    assert paired_p(near, FIRST, SECOND, None)[0] > 0.5
    assert paired_p(far, FIRST, SECOND, None)[0] < 0.01


@pytest.mark.parametrize("metric", [*OF_BOTH_CLASSES, "calibration"])
def test_simulated_false_reversals(rng, metric):
    assert false_reversals(rng, metric, 60, pairs=500) < 0.075
