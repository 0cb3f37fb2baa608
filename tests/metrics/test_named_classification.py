"""The metrics of classifiers that are computed when named, against Metrics Reloaded and scikit-learn."""

from functools import partial

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as peer

import evenhand
from evenhand.metrics.pooled import Sample
from evenhand.metrics.registry import computed_from, find_metric

# What Project-MONAI/MetricsReloaded at cb38dfc gives for `cases`, by the number of classes.
RELOADED = [
    (2, "npv", 0.80000001),
    (2, "youden", 0.65162907),
    (2, "lr+", 5.12698413),
    (2, "mcc", 0.65081400),
    (2, "f_beta(beta=2)", 0.81730771),
    (2, "net_benefit(exchange_rate=0.25)", 0.40625000),
    (2, "normalised_expected_cost(miss_cost=5)", 1.21052630),
    (2, "auprc", 0.92553096),
    (2, "sensitivity_at_specificity(specificity=0.9)", 0.78571429),
    (2, "specificity_at_sensitivity", 0.89473684),
    (2, "sensitivity_at_ppv", 0.85714286),
    (2, "ppv_at_sensitivity(sensitivity=0.9)", 0.75999999),
    (2, "ece", 0.09185802),
    (2, "maximum_calibration_error(bins=5)", 0.14295332),
    (2, "kce", -0.00176062),
    (3, "mcc", 0.58606144),
    (3, "linear_kappa", 0.65811966),
    (3, "expected_cost(miss_cost=4)", 0.80000000),
    (3, "normalised_expected_cost(miss_cost=4)", 0.48484848),
    (3, "brier", 0.36383735),
    (3, "root_brier", 0.60318932),
    (3, "logarithmic_score", -0.62571319),
    (3, "nll", 0.62571319),
    (3, "cwece", 0.11303913),
    (3, "ece_kde(bandwidth=0.2)", 0.07095323),
    (3, "kce", -0.00075605),
]


def cases(classes):
    rng = np.random.default_rng(7)
    truth = rng.integers(0, classes, 80)
    odds = np.exp(rng.normal(size=(80, classes)) + 1.2 * np.eye(classes)[truth])
    return truth, odds / odds.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(("classes", "name", "expected"), RELOADED)
def test_values_match_metrics_reloaded(classes, name, expected):
    assert find_metric(name, "classification")(*cases(classes)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("name", "function", "of_labels"),
    [
        ("average_precision", peer.average_precision_score, False),
        ("partial_auc(specificity=0.85)", partial(peer.roc_auc_score, max_fpr=0.15), False),
        ("partial_auc(specificity=0)", peer.roc_auc_score, False),
        ("log_loss", peer.log_loss, False),
        ("mcc", peer.matthews_corrcoef, True),
        ("f_beta(beta=0.5)", partial(peer.fbeta_score, beta=0.5), True),
        ("linear_kappa", partial(peer.cohen_kappa_score, weights="linear"), True),
    ],
)
def test_weighted_values_with_tied_scores_match_scikit_learn(name, function, of_labels, seed):
    rng = np.random.default_rng(seed)
    truth, weights = rng.integers(0, 2, 60), rng.integers(0, 3, (2, 60)) * 0.7
    scores = np.clip(0.3 * truth + rng.uniform(0, 0.7, 60), 0, 1).round(1)
    sample = Sample(1.0 * truth, 1.0 * (scores >= 0.5), 2, np.column_stack([1 - scores, scores]))
    expected = [function(truth, scores >= 0.5 if of_labels else scores, sample_weight=row) for row in weights]
    assert find_metric(name, "classification").value(sample, weights) == pytest.approx(expected)


def table():
    truth, probabilities = cases(2)
    noisy = 0.15 * probabilities[:, 1] + np.random.default_rng(0).uniform(0, 0.85, 80)
    columns = {"case": range(80), "truth": truth, "sex": ["f", "m"] * 40}
    teams = {"sharp": probabilities[:, 1], "noisy": noisy}
    return pl.concat(
        pl.DataFrame(columns | {"team": team, "probability": given}) for team, given in teams.items()
    )


@pytest.mark.parametrize(
    "metric",
    [metric for metric in computed_from("classification") if not metric.usual],
    ids=lambda metric: metric.name,
)
def test_each_can_be_ranked_by(metric):
    result = evenhand.rank(table().drop("sex"), metrics=[metric], resamples=50)
    assert result.leaderboard.filter(team="sharp")["score"][0] == pytest.approx(metric(*cases(2)))
    assert 0 < result.pairs["p_value"][0] <= 1
    assert metric.label in result.answers[0] or "No " in result.answers[0]


def test_parameters_reach_the_commands_and_their_reports(cli, tmp_path):
    table().write_csv(tmp_path / "p.csv")
    table().select("case", "truth", "sex").unique().write_csv(tmp_path / "t.csv")
    named = "f_beta(beta=2.0),f_beta"
    assert (
        cli(
            "score", "--references", "t.csv", "--predictions", "p.csv", "--metric", named, "--out", "s"
        ).status
        == 0
    )
    means = pl.read_csv("s/means.csv").filter(team="sharp")
    assert means["metric"].to_list() == ["f_beta(beta=2)", "f_beta"]
    assert means["value"][0] == pytest.approx(evenhand.metrics.f_beta(*cases(2), beta=2))
    assert "F-beta (beta 2) and F-beta (beta 1)" in (tmp_path / "s/report.html").read_text()
    assert cli("verify", "s").status == 0
    grouped = cli(
        "subgroups", "p.csv", "--cases", "t.csv", "--by", "sex", "--metric", "f_beta(beta=2)", "--out", "g"
    )
    assert (grouped.status, set(pl.read_csv("g/groups.csv")["metric"])) == (0, {"f_beta(beta=2)"})


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("f_beta(bta=2)", 'Did you mean "beta"'),
        ("f_beta(beta=-1)", "from 0 to"),
        ("f_beta(beta=x)", "Give a number"),
        ("auc(beta=2)", "no parameter"),
    ],
)
def test_a_wrong_parameter_is_explained(name, message):
    with pytest.raises(evenhand.InputError, match=message):
        evenhand.rank(table(), metrics=[name])
