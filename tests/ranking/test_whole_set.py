import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk

import evenhand
from evenhand.ranking import set_criteria


def predictions(cases=120, seed=0):
    rng = np.random.default_rng(seed)
    truth = (np.arange(cases) % 3 == 0).astype(int)
    frames = [
        pd.DataFrame({"team": team, "case": range(cases), "truth": truth}).assign(
            probability=(1 / (1 + np.exp(rng.normal(skill * (0.5 - truth))))).round(2)
        )
        for team, skill in {"A": 2.5, "B": 1.5, "C": 0.5}.items()
    ]
    return pd.concat(frames, ignore_index=True)


def ranked(table, metric, **options):
    return evenhand.rank(table, only=[metric], **{"resamples": 0} | options)


def wide(table):
    return table.pivot(index="case", columns="team", values="probability"), table["truth"][
        : len(table) // 3
    ].to_numpy()


@pytest.mark.parametrize(
    ("metric", "peer"),
    [
        ("f1", sk.f1_score),
        ("sensitivity", sk.recall_score),
        ("balanced_accuracy", sk.balanced_accuracy_score),
        ("kappa", sk.cohen_kappa_score),
    ],
)
def test_leaderboard_matches_scikit_learn(metric, peer):
    chances, truth = wide(predictions())
    for team, score in ranked(predictions(), metric).leaderboard.select("team", "score").rows():
        assert score == pytest.approx(peer(truth, chances[team] >= 0.5))


def test_auc_test_matches_delong_from_all_pairs_of_cases():
    chances, truth = wide(predictions())
    for pair in ranked(predictions(), "auc").pairs.to_dicts():
        first, second = (
            np.sign(own[truth == 1, None] - own[truth == 0]) / 2
            for own in chances[[pair["better"], pair["worse"]]].to_numpy().T
        )
        gap = first - second
        variance = gap.mean(axis=1).var(ddof=1) / 40 + gap.mean(axis=0).var(ddof=1) / 80
        assert pair["gap"] == pytest.approx(gap.mean())
        assert pair["p_value"] == pytest.approx(
            2 * stats.norm.sf(gap.mean() / np.sqrt(variance)), rel=1e-9, abs=0
        )


@pytest.mark.parametrize("metric", ["accuracy", "sensitivity"])
def test_swap_test_is_mcnemars_exact_test(metric):
    chances, truth = wide(predictions(400))
    right = (chances >= 0.5).eq(truth == 1, axis=0)[(truth == 1) | (metric == "accuracy")]
    for pair in ranked(predictions(400), metric).pairs.to_dicts():
        first, second = right[pair["better"]], right[pair["worse"]]
        peer = stats.binomtest(int((first & ~second).sum()), int((first != second).sum()))
        assert (pair["p_value"], pair["method"]) == (pytest.approx(peer.pvalue, rel=1e-9, abs=0), "exact")


def test_f1_test_is_close_to_swapping_every_way():
    chances, truth = wide(predictions(27))
    pair = ranked(predictions(27), "f1").pairs.row(1, named=True)
    first, second = ((chances[pair[side]] >= 0.5).to_numpy() for side in ("better", "worse"))
    swaps = np.zeros((2 ** (first != second).sum(), 27), bool)
    swaps[:, first != second] = list(itertools.product((False, True), repeat=(first != second).sum()))
    f1 = [2 * ((own ^ swaps) @ truth) / ((own ^ swaps).sum(axis=1) + truth.sum()) for own in (first, second)]
    gaps = f1[0] - f1[1]
    assert pair["p_permranker"] == pytest.approx(np.mean(gaps >= gaps[0] - 1e-12), rel=0.2)


def test_jackknife_of_a_mean_is_the_paired_t_test(monkeypatch):
    chances, truth = wide(predictions(600))
    losses = chances.sub(truth, axis=0) ** 2
    peer = stats.ttest_rel(losses["A"], losses["B"]).pvalue
    assert ranked(predictions(600), "brier").pairs["p_value"][0] == pytest.approx(peer, rel=1e-9, abs=0)
    monkeypatch.setattr(set_criteria, "_JACKKNIFED", 100)
    grouped = ranked(predictions(600), "brier").pairs["p_value"][0]
    assert stats.norm.isf(grouped) == pytest.approx(stats.norm.isf(peer), rel=0.15)


def test_interval_agrees_with_scipys_bootstrap():
    chances, truth = wide(predictions())

    def auc(positive, score, axis):
        ranks, count = stats.rankdata(score, axis=axis), positive.sum(axis)
        return ((ranks * positive).sum(axis) - count * (count + 1) / 2) / (count * (120 - count))

    peer = stats.bootstrap(
        (truth, chances["B"]), auc, paired=True, method="percentile", n_resamples=3000, rng=0
    )
    row = ranked(predictions(), "auc", resamples=3000).leaderboard.row(1, named=True)
    assert (row["score_low"], row["score_high"]) == pytest.approx(tuple(peer.confidence_interval), abs=0.01)


@pytest.mark.parametrize("metric", ["auc", "f1", "specificity", "kappa", "brier"])
def test_withholding_its_worst_predictions_does_not_help_a_team(metric):
    table = predictions()
    wrong = (table["team"] == "B") & ((table["probability"] - table["truth"]).abs() > 0.5)
    before, after = (ranked(one, metric).leaderboard.filter(team="B") for one in (table, table[~wrong]))
    assert after["missing"][0] == wrong.sum()
    assert (after["score"][0] - before["score"][0]) * (-1 if metric == "brier" else 1) <= 1e-12


def test_the_truth_may_be_a_column_a_file_or_among_the_cases(cli):
    table = predictions()
    table.to_csv("both.csv", index=False)
    table.drop(columns="truth").to_csv("predictions.csv", index=False)
    table[["case", "truth"]].drop_duplicates().assign(age=50).to_csv("cases.csv", index=False)
    boards = set()
    for given in (
        ["both.csv"],
        ["predictions.csv", "--truth", "cases.csv"],
        ["predictions.csv", "--cases", "cases.csv"],
    ):
        assert cli("rank", *given, "--metric", "auc", "--resamples", 20).status == 0
        boards.add(pd.read_csv("evenhand-out/leaderboard.csv").to_csv())
    assert len(boards) == 1


def test_a_perfect_team_against_a_constant_one_has_a_p_above_zero():
    table = predictions(12).assign(probability=lambda own: own["truth"].where(own["team"] == "A", 0.5))
    assert ranked(table, "auc").pairs["p_value"].to_list() == [2**-11, 2**-11, 1]


def test_one_class_alone_is_refused():
    with pytest.raises(evenhand.InputError, match="auc is undefined"):
        ranked(predictions().assign(truth=0), "auc")
