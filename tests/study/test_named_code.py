"""A study or a stored result that names a user's metric runs it only when the user says so."""

import json
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

import evenhand

METRICS = """
import pathlib
import evenhand

pathlib.Path(__file__).with_name("ran").touch()

@evenhand.metric(direction="lower", unit="pixels")
def missed(reference, prediction):
    return (reference & ~prediction).sum()

def counts(reference, prediction):
    return (reference & prediction).sum(), reference.sum() + prediction.sum()

@evenhand.metric(direction="higher", bounds=(0, 1), evidence=counts)
def aggregated(evidence):
    return 2 * evidence[:, 0].sum() / evidence[:, 1].sum()
"""
SCORE = "score: {references: ref, predictions: teams, workers: 1, metrics: [%s]}\n"


@pytest.fixture
def folder(tmp_path):
    folder, rng = tmp_path / "challenge", np.random.default_rng(0)
    for case in range(12):
        reference = np.zeros((16, 16), np.uint8)
        reference[2 : 8 + case % 5, 2:12] = 1
        for place, kept in (("ref", 1), ("teams/good", 0.95), ("teams/poor", 0.5)):
            (folder / place).mkdir(parents=True, exist_ok=True)
            Image.fromarray(reference * (rng.random((16, 16)) < kept)).save(folder / place / f"c{case}.png")
    (folder / "my.py").write_text(METRICS)
    return folder


def test_a_study_runs_its_code_only_when_allowed_and_so_does_its_result(folder, cli):
    (folder / "study.yaml").write_text(SCORE % "dice, 'my.py:missed'" + "subgroups: false\n")
    refused = cli("run", folder / "study.yaml", "--out", "o")
    assert (refused.status, (folder / "ran").exists()) == (2, False)
    assert "my.py:missed" in refused.err and "--allow-code" in refused.err

    assert cli("run", folder / "study.yaml", "--allow-code", "--out", "o").status == 0
    assert pl.read_csv("o/leaderboard.csv")["team"].to_list() == ["good", "poor"]
    stored = json.loads(Path("o/result.json").read_text())
    assert stored["settings"]["allow_code"]
    assert stored["parts"][1]["facts"]["user_metrics"][0]["code"]["function"] == "missed"

    (folder / "ran").unlink()
    assert cli("report", "o", "--methods").status == 0
    assert "function missed in my.py" in Path("o/methods.md").read_text()
    refused = cli("verify", "o")
    assert (refused.status, "--allow-code" in refused.err, (folder / "ran").exists()) == (2, True, False)
    assert cli("verify", "o", "--allow-code").status == 0

    (folder / "my.py").write_text(METRICS.replace("~prediction).sum()", "~prediction).sum() + 1"))
    edited = cli("verify", "o", "--allow-code")
    assert (edited.status, "my.py: has changed" in edited.out) == (1, True)


@pytest.mark.parametrize("text", ["metrics: 'my.py:missed'", "rank: {metrics: {cost: 'my.py:missed'}}"])
def test_no_other_place_in_a_study_runs_code(folder, text):
    (folder / "s.csv").write_text("team,case,cost\nA,1,2\nB,1,3\n")
    (folder / "study.yaml").write_text(f"scores: s.csv\n{text}\n")
    with pytest.raises(evenhand.InputError, match="allow_code=True"):
        evenhand.run(folder / "study.yaml")
    assert not (folder / "ran").exists()


def test_a_table_whose_metric_is_named_like_code_runs_none(folder, monkeypatch):
    monkeypatch.chdir(folder)
    scores = pl.DataFrame({"team": ["A", "B"], "case": "1", "metric": "my.py:missed", "value": [1, 2]})
    assert evenhand.rank(scores, metrics={"my.py:missed": "lower"}).leaderboard["team"][0] == "A"
    assert not (folder / "ran").exists()


def test_a_study_ranks_by_a_pooled_metric_of_masks(folder):
    (folder / "study.yaml").write_text(SCORE % "'my.py:aggregated'" + "subgroups: false\n")
    result = evenhand.run(folder / "study.yaml", allow_code=True)
    assert result.leaderboard.select("team", "score").rows() == result.means.select("team", "value").rows()


def test_a_result_made_from_a_result_is_verified_from_the_first_inputs(folder, tmp_path):
    evenhand.rank(evenhand.score(folder / "ref", folder / "teams", metrics=["dice"])).save(tmp_path / "o")
    assert evenhand.verify(tmp_path / "o").checks["holds"].all()
    Image.fromarray(np.zeros((16, 16), np.uint8)).save(folder / "teams/good/c0.png")
    failed = evenhand.verify(tmp_path / "o").checks.filter(holds=False)
    assert {"input", "rerun"} <= set(failed["check"])


def test_a_scripts_own_metric_is_given_again(tmp_path):
    @evenhand.metric(direction="lower")
    def extra(reference, prediction):
        return (prediction & ~reference).sum()

    arrays = {"references": [[1, 0, 0]], "predictions": [[1, 1, 0]]}
    evenhand.score(**arrays, metrics=[extra]).save(tmp_path / "o")
    assert json.loads((tmp_path / "o/result.json").read_text())["settings"]["references"] == "<arrays>"
    with pytest.raises(evenhand.InputError, match=r"verify\(folder, metrics=\.\.\.\)"):
        evenhand.verify(tmp_path / "o", **arrays)
    assert evenhand.verify(tmp_path / "o", **arrays, metrics=[extra]).checks["holds"].all()


def test_two_files_each_use_the_helper_beside_them_and_an_error_names_its_line(folder, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    for name, factor in (("first", 1), ("second", 2), ("third", "'text'")):
        (folder / name).mkdir()
        (folder / name / "factors.py").write_text(f"def factor():\n    return {factor}\n")
        (folder / name / "m.py").write_text(
            f"import evenhand\nfrom factors import factor\n@evenhand.metric(direction='lower')\n"
            f"def {name}(reference, prediction):\n    return factor() + 0\n"
        )
    first, second, third = (f"{folder / name / 'm.py'}:{name}" for name in ("first", "second", "third"))
    result = evenhand.score(folder / "ref", folder / "teams", metrics=[first, second], workers=1)
    assert set(result.means.select("metric", "value").rows()) == {("first", 1), ("second", 2)}
    with pytest.raises(evenhand.InputError, match=r'"third" failed on case .*\(m\.py, line 5\)'):
        evenhand.score(folder / "ref", folder / "teams", metrics=[third], workers=1)
