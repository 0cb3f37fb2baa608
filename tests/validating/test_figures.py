"""Each figure of a validation beside a peer, an enumeration or a simulation. All data are synthetic."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.calibration import calibration_curve
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.stats.proportion import proportion_confint

import evenhand
from benchmarks import bench_validation_errors as simulated
from evenhand.core.predictions import ThresholdRule
from evenhand.stats.kaplan_meier import kaplan_meier
from evenhand.stats.shares import paired_limits
from evenhand.stats.thresholds import chosen_thresholds
from evenhand.validating.facts import ValidationSettings


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    odds = rng.normal(-1, 2, 600)
    truth = (rng.random(600) < expit(0.7 * odds + 0.2)) * 1
    columns = {"case": range(600), "truth": truth, "probability": expit(odds).round(3).clip(0.001, 0.999)}
    return pl.DataFrame(columns | {"sex": rng.choice(["f", "m"], 600)})


@pytest.fixture(scope="module")
def result(table):
    return evenhand.subgroups(table, threshold=0.3, prevalence=0.02)


@pytest.fixture(params=["all cases", "f"])
def group(request, table):
    rows = table if request.param == "all cases" else table.filter(sex=request.param)
    return request.param, rows["truth"].to_numpy(), rows["probability"].to_numpy()


def test_figures_match_scikit_learn_and_statsmodels(result, group):
    name, truth, risk = group
    rows = {row["metric"]: row for row in result.performance.filter(group=name).to_dicts()}
    tn, fp, fn, tp = metrics.confusion_matrix(truth, risk >= 0.3).ravel()
    shares = {"sensitivity": (tp, fn), "specificity": (tn, fp), "precision": (tp, fp), "npv": (tn, fn)}
    for metric, (hits, misses) in shares.items():
        expected = hits / (hits + misses), *proportion_confint(hits, hits + misses, method="wilson")
        assert [rows[metric][column] for column in ("estimate", "low", "high")] == pytest.approx(expected)
    found, false = 0.02 * tp / (tp + fn), 0.98 * fp / (fp + tn)
    expected = {
        "auc": metrics.roc_auc_score(truth, risk),
        "f1": metrics.f1_score(truth, risk >= 0.3),
        "brier": metrics.brier_score_loss(truth, risk),
        "precision_at_prevalence": found / (found + false),
        "npv_at_prevalence": (0.98 - false) / (1 - found - false),
    }
    assert {metric: rows[metric]["estimate"] for metric in expected} == pytest.approx(expected)
    assert all(row["low"] < row["estimate"] < row["high"] for row in rows.values())
    if name == "all cases":
        assert result.confusion["cases"].to_list() == [tn, fp, fn, tp]


def test_intervals_agree_with_those_of_the_groups(result):
    both = result.groups.join(result.performance, on=["metric", "attribute", "group"])
    assert both.height == 8
    assert both["low", "high"].to_numpy() == pytest.approx(both["low_right", "high_right"].to_numpy())


def test_calibration_matches_statsmodels(result, group):
    name, truth, risk = group
    row, family = result.calibration.filter(group=name).row(0, named=True), sm.families.Binomial()
    for term, model in (
        ("intercept", sm.GLM(truth, np.ones(len(risk)), family, offset=logit(risk))),
        ("slope", sm.GLM(truth, sm.add_constant(logit(risk)), family)),
    ):
        error = max(model.fit().bse[-1], model.fit(cov_type="HC0").bse[-1])
        assert row[term] == pytest.approx(model.fit().params[-1])
        assert row[f"{term}_high"] - row[term] == pytest.approx(1.96 * error, rel=0.003)


def test_curves_match_scikit_learn(result, group):
    name, truth, risk = group
    curves = result.curves.filter(group=name, line="")
    false, found, at = metrics.roc_curve(truth, risk, drop_intermediate=False)
    precision, recall, cuts = metrics.precision_recall_curve(truth, risk)
    for curve, peer in (
        ("roc", (at, false, found)),
        ("precision-recall", (cuts, recall[:-1], precision[:-1])),
    ):
        points = curves.filter(curve=curve).drop_nulls("threshold")["threshold", "x", "y"].to_numpy().round(9)
        assert len(points) > 30
        assert set(map(tuple, points)) <= set(map(tuple, np.column_stack(peer).round(9)))
    observed, predicted = calibration_curve(truth, risk, n_bins=10, strategy="quantile")
    assert (
        pytest.approx(np.array([predicted, observed]))
        == curves.filter(curve="reliability")["x", "y"].to_numpy().T
    )
    for x, y in curves.filter(curve="decision")["x", "y"].rows():
        assert y == pytest.approx(np.mean((risk >= x) * np.where(truth, 1, -x / (1 - x))))


def test_kaplan_meier_matches_statsmodels_and_single_cases_are_clusters():
    rng = np.random.default_rng(0)
    time, event = rng.integers(1, 30, 80).astype(float), rng.random(80) < 0.6
    peer = SurvfuncRight(time, event)
    at, survival, error = peer.surv_times[:-1], peer.surv_prob[:-1], peer.surv_prob_se[:-1]
    found = kaplan_meier(time, event, at)
    assert found.value == pytest.approx(survival)
    assert found.low == pytest.approx(survival ** np.exp(-1.959964 * error / (survival * np.log(survival))))
    assert kaplan_meier(time, event, at, np.arange(80)).high == pytest.approx(found.high, rel=0.02)


@pytest.mark.parametrize(("ahead", "behind", "count"), [(5, 12, 60), (0, 3, 40), (0, 0, 30)])
def test_tangos_limits_are_where_the_score_test_of_a_numerical_fit_rejects(ahead, behind, count):
    for limit in paired_limits(ahead, behind, count)[1:]:

        def deviance(share, limit=limit):
            return -np.log([share + limit, share, 1 - 2 * share - limit]) @ [
                ahead,
                behind,
                count - ahead - behind,
            ]

        share = minimize_scalar(deviance, bounds=(max(0, -limit), (1 - limit) / 2), options={"xatol": 1e-9}).x
        z = (ahead - behind - count * limit) / np.sqrt(count * (2 * share + limit * (1 - limit)))
        assert abs(z) == pytest.approx(1.96, abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_rules_choose_as_on_scikit_learns_curve(seed):
    rng = np.random.default_rng(seed)
    truth = rng.random(100) < 0.4
    score, weights = (rng.normal(size=100) + 2 * truth).round(1), rng.integers(1, 4, 100).astype(float)
    false, found, at = metrics.roc_curve(truth, score, sample_weight=weights, drop_intermediate=False)
    for rule, expected in (
        (ThresholdRule("specificity", 0.8), at[false <= 0.2 + 1e-9][-1]),
        (ThresholdRule("sensitivity", 0.9), at[found >= 0.9 - 1e-9][0]),
        (ThresholdRule(""), at[(found - false).argmax()]),
    ):
        assert chosen_thresholds(rule, truth, score, weights[None]) == [expected]


@pytest.mark.parametrize("trial", [simulated.figures_covered, simulated.bands_covered])
def test_intervals_cover_with_clusters(trial):
    covered = simulated.shares(lambda rng: trial(rng, 300, 3), 100)
    assert min(covered.values()) >= 0.88
    assert np.mean(list(covered.values())) < 0.985


def test_questions_are_seldom_met_at_their_bound_and_often_at_the_planned_size():
    assert max(simulated.shares(lambda rng: simulated.met_at_the_bound(rng, 300, 1), 150).values()) < 0.07
    (power,) = simulated.planned_power(ValidationSettings({}, "B", {"sensitivity": 0.15}), 150).values()
    assert 0.7 < power < 0.9


def test_the_test_for_drift_keeps_its_level_and_has_power():
    assert max(simulated.shares(lambda rng: simulated.drifts(rng, 600, 0), 60).values()) < 0.15
    assert min(simulated.shares(lambda rng: simulated.drifts(rng, 600, 1.6), 20).values()) > 0.8
