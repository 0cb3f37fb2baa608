import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import evenhand
from evenhand.cli.main import run

LABELS = ["Edema", "Pleural Effusion", "Mass"]


def synthetic(seed=0, cases=60, *, one_hot=False, skill=(2.0, 0.5)):
    rng = np.random.default_rng(seed)
    truth = np.eye(3)[rng.integers(3, size=cases)] if one_hot else rng.random((cases, 3)) < 0.35
    ids = pd.Index([f"c{case}" for case in range(cases)], name="image")
    teams = {
        team: pd.DataFrame(1 / (1 + np.exp(1 - shift * truth - rng.normal(size=truth.shape))), ids, LABELS)
        for team, shift in zip("AB", skill, strict=True)
    }
    return pd.DataFrame(truth.astype(float), ids, LABELS), teams


def saved(folder, truth, teams):
    (folder / "teams").mkdir(exist_ok=True)
    truth.to_csv(folder / "truth.csv")
    for team, frame in teams.items():
        frame.iloc[::-1, ::-1].to_csv(folder / "teams" / f"{team}.csv")
    return folder / "truth.csv", folder / "teams"


def values(frame):
    return {(team, metric): value for team, metric, value in frame.select("team", "metric", "value").rows()}


def test_a_one_hot_truth_is_one_task_of_several_classes(tmp_path):
    truth, teams = synthetic(one_hot=True)
    result = evenhand.score(*saved(tmp_path, truth, teams), metrics=["balanced_accuracy", "auc"])
    for team, given in teams.items():
        recall = metrics.balanced_accuracy_score(truth.to_numpy().argmax(1), given.to_numpy().argmax(1))
        assert values(result.means)[team, "balanced_accuracy"] == pytest.approx(recall)
        assert values(result.means)[team, "auc"] == pytest.approx(metrics.roc_auc_score(truth, given))
    assert "--multilabel" in " ".join(result.reading["override"].drop_nulls())
    assert 'column "truth"' not in result.reading["item"]
    assert evenhand.score(*saved(tmp_path, truth, teams), multilabel=True).means["task"].n_unique() == 4


@pytest.mark.parametrize(
    ("known", "given"),
    [("label_{}", "pred_{}"), ("{} (gt)", "{} (prob)"), ("y_true_{}", "y_pred_{}"), ("{}", "{}")],
)
def test_labels_are_scored_apart_and_averaged_as_scikit_learn_does(tmp_path, known, given):
    truth, teams = synthetic()
    named = truth.rename(columns=known.format).assign(sex=[0, 1] * 30)
    path, folder = saved(
        tmp_path, named, {team: one.rename(columns=given.format) for team, one in teams.items()}
    )
    ranking = evenhand.rank(folder, truth=path, metrics=["auc", "f1"], resamples=20)
    means = evenhand.score(path, folder, metrics=["auc", "f1"]).means
    for team, scores in teams.items():
        expected = {
            "auc": metrics.roc_auc_score(truth, scores),
            "f1": metrics.f1_score(truth, scores >= 0.5, average="macro"),
        }
        for name, value in expected.items():
            assert values(ranking.team_metrics)[team, name] == pytest.approx(value)
            assert values(means.filter(task="(mean of the labels)"))[team, name] == pytest.approx(value)
        own = metrics.roc_auc_score(truth["Mass"], scores["Mass"])
        assert values(ranking.label_metrics.filter(label="Mass"))[team, "auc"] == pytest.approx(own)
    assert ranking.answers[0].startswith("A is the sole winner")
    assert "macro AUC" in ranking.answers[0]


def test_one_table_holds_labels_predictions_and_attributes(tmp_path):
    truth, teams = synthetic()
    truth.iloc[:5, 0] = -1
    table = truth.add_prefix("label_").join(teams["A"].add_prefix("pred_")).assign(sex=["F", "M"] * 30)
    table.to_csv(path := tmp_path / "all.csv")
    with pytest.raises(evenhand.InputError, match="ignore_labels"):
        evenhand.rank(path)
    each = [
        metrics.roc_auc_score(truth[name][truth[name] >= 0], teams["A"][name][truth[name] >= 0])
        for name in LABELS
    ]
    assert evenhand.rank(path, ignore_labels=["-1"]).leaderboard["score"].item() == pytest.approx(
        np.mean(each)
    )
    fewer = evenhand.rank(path, ignore=["Edema"]).leaderboard["score"].item()
    assert fewer == pytest.approx(np.mean(each[1:]))
    assert (
        run(["subgroups", str(path), "--by", "sex", "--ignore-label=-1", "--out", str(tmp_path / "out")]) == 0
    )
    assert set(pd.read_csv(tmp_path / "out/groups.csv")["task"]) == set(LABELS)


def test_a_missing_row_counts_against_its_team_in_every_label(tmp_path):
    truth, teams = synthetic()
    path, folder = saved(tmp_path, truth, teams | {"A": teams["A"].iloc[3:]})
    worst = teams["A"].copy()
    worst.iloc[:3] = 1 - truth.iloc[:3]
    for missing, rows in (("worst", slice(None)), ("drop", slice(3, None))):
        board = evenhand.rank(folder, truth=path, missing=missing, resamples=0).leaderboard
        assert board.filter(team="A")["score"].item() == pytest.approx(
            metrics.roc_auc_score(truth[rows], worst[rows])
        )


def test_a_label_that_one_team_lacks_or_no_case_has_is_named(tmp_path):
    truth, teams = synthetic()
    path, folder = saved(tmp_path, truth, teams | {"B": teams["B"].drop(columns="Mass")})
    with pytest.raises(evenhand.InputError, match=r'B\.csv has no predictions for "Mass"'):
        evenhand.rank(folder, truth=path)
    saved(tmp_path, truth.assign(Mass=0), teams)
    with pytest.raises(evenhand.InputError, match='undefined for the label "Mass"'):
        evenhand.rank(folder, truth=path)
