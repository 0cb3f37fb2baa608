import numpy as np
import pytest
from sklearn import metrics

from evenhand.metrics.pooled import Sample
from evenhand.metrics.registry import computed_from
from evenhand.stats.concordance import weighted_c_index

SET_METRICS = {metric.name: metric for metric in computed_from("classification")}
PEERS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "kappa": metrics.cohen_kappa_score,
    "quadratic_kappa": lambda *labels, **more: metrics.cohen_kappa_score(
        *labels, weights="quadratic", **more
    ),
}
AVERAGED_PEERS = {
    "sensitivity": metrics.recall_score,
    "precision": metrics.precision_score,
    "f1": metrics.f1_score,
}


def sample(classes, seed=0, size=90):
    rng = np.random.default_rng(seed)
    truth = np.arange(size) % classes
    counts = rng.integers(1, 4, (size, classes)) + 2 * np.eye(classes)[truth] * rng.integers(0, 2, (size, 1))
    certainty = counts / counts.sum(axis=1, keepdims=True)
    own = Sample(truth.astype(float), certainty.argmax(axis=1).astype(float), classes, certainty)
    return own, rng.integers(0, 4, (3, size)).astype(float)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", [*PEERS, *AVERAGED_PEERS])
def test_label_metrics_match_scikit_learn(name, classes):
    own, weights = sample(classes)
    options = {"average": "binary" if classes == 2 else "macro"} if name in AVERAGED_PEERS else {}
    expected = [
        (PEERS | AVERAGED_PEERS)[name](own.truth, own.predicted, sample_weight=w, **options) for w in weights
    ]
    assert SET_METRICS[name].value(own, weights) == pytest.approx(expected)


@pytest.mark.parametrize("classes", [2, 4])
def test_auc_and_brier_match_scikit_learn(classes):
    own, weights = sample(classes)
    given = own.class_scores[:, 1] if classes == 2 else own.class_scores
    auc = [metrics.roc_auc_score(own.truth, given, sample_weight=w, multi_class="ovr") for w in weights]
    brier = [metrics.brier_score_loss(own.truth, given, sample_weight=w) for w in weights]
    assert SET_METRICS["auc"].value(own, weights) == pytest.approx(auc)
    assert SET_METRICS["brier"].value(own, weights) == pytest.approx(brier)


def test_calibration_error_of_a_worked_example():
    probability = np.array([0.15, 0.15, 0.85, 0.85])
    own = Sample(np.array([0.0, 1, 1, 1]), np.zeros(4), 2, np.stack([1 - probability, probability], axis=1))
    assert SET_METRICS["ece"].value(own, np.ones((1, 4))) == pytest.approx([(0.35 + 0.15) / 2])


@pytest.mark.parametrize("seed", range(5))
def test_c_index_matches_enumeration_of_pairs(seed):
    rng = np.random.default_rng(seed)
    time, event, risk = rng.integers(0, 12, 40) * 1.0, rng.random(40) < 0.6, rng.integers(0, 6, 40) * 1.0
    risk[:3] = np.nan
    weight = rng.integers(0, 3, 40) * 1.0
    comparable = event[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~event))
    right = (risk[:, None] > risk) + 0.5 * (risk[:, None] == risk)
    expected = weight @ (comparable * right) @ weight / (weight @ comparable @ weight)
    assert weighted_c_index(time, event, risk, weight[None]) == pytest.approx([expected])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", SET_METRICS)
def test_a_missing_prediction_never_helps(name, classes):
    own, _ = sample(classes, size=30)
    metric, weights = SET_METRICS[name], np.ones((1, 30))
    for case in range(30):
        predicted, certainty = own.predicted.copy(), own.class_scores.copy()
        predicted[case] = certainty[case] = np.nan
        change = metric.value(Sample(own.truth, predicted, classes, certainty), weights) - metric.value(
            own, weights
        )
        assert change[0] * (1 if metric.direction == "higher" else -1) <= 1e-12
