"""The verb and the command, on real results and on odd ones."""

import numpy as np
import pandas as pd
import pytest

import evenhand
from evenhand.results.result_json import read_stored
from evenhand.results.sections import build_section

ODD = {
    "one team": (lambda long: long[long["team"] == "T00"], "only team"),
    "one case": (lambda long: long[long["case"] == "c000"], "1 case cannot show"),
    "one score": (lambda long: long.head(1), "only team"),
    "all ties": (lambda long: long.assign(value=0.5), "all 5 teams tie"),
    "a constant metric": (lambda long: long.assign(value=long["value"].where(long["metric"] == "dice", 3)), "winner"),
    "a team with no scores": (lambda long: long.assign(value=long["value"].mask(long["team"] == "T00")), "winner"),
    "infinite distances": (lambda long: long.assign(value=long["value"].mask(long["value"] > 12, np.inf)), "winner"),
}  # fmt: skip


@pytest.mark.parametrize(
    ("missing", "top", "scores", "p", "move"),
    [
        (
            "worst",
            ["STU-Net_B", "MedNeXt", "ResEncL"],
            [5.61744, 5.94967, 6.00974, 17.00876],
            0.00189558,
            "rises from 5th to 2nd",
        ),
        (
            "drop",
            ["STU-Net_B", "STU-Net_L", "MedNeXt"],
            [5.69465, 5.72233, 5.97438, 17.32149],
            0.349775,
            "falls from 2nd to 5th",
        ),
    ],
)
def test_touchstone_matches_its_reference_values(cli, shared_data, missing, top, scores, p, move):
    outcome = cli("rank", shared_data / "touchstone" / "results", "--missing", missing)
    board, pairs = (pd.read_csv(f"evenhand-out/{name}.csv") for name in ("leaderboard", "pairs"))
    assert board["team"][:3].tolist() == [f"nnU-Net_{name}" for name in top]
    assert board["score"][[0, 1, 2, 18]].tolist() == pytest.approx(scores, abs=5e-6)
    assert pairs["p_permranker"][0] == pytest.approx(p, rel=5e-6)
    assert pairs["p_permranker"].min() > 0 and set(pairs["method"]) == {"exact"}
    assert board["missing"].sum() == 2 * 822
    assert f"nnU-Net_STU-Net_L {move}" in outcome.out


@pytest.mark.parametrize("odd", ODD)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_odd_input_gives_a_sensible_report(synthetic, tmp_path, odd):
    change, words = ODD[odd]
    long = change(synthetic(gaps=0))
    for scheme in ("mean", "rank-then-median", "significance:holm", "metric-ranks-median", "permranker"):
        result = evenhand.rank(long, scheme=scheme, resamples=20)
        assert result.leaderboard["rank"][0] == result.leaderboard["tier"][0] == 1
        assert result.leaderboard["score"].is_finite().all()
        assert result.answers
    assert words in result.answers[0]
    result.save(tmp_path / "out")
    (stored,) = read_stored(tmp_path / "out").parts
    assert tuple(build_section(stored).answers) == result.answers


def test_a_team_with_no_scores_is_last_and_cannot_be_dropped(synthetic):
    long = ODD["a team with no scores"][0](synthetic(gaps=0))
    assert evenhand.rank(long).leaderboard.select("team", "score").row(-1) == ("T00", 5)
    with pytest.raises(evenhand.InputError, match='"T00" lacks the most'):
        evenhand.rank(long, missing="drop")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--scheme meen", 'Did you mean "mean"'),
        ("--scheme quantile:5", "from 0 to 1"),
        ("--scheme quantile", "quantile:0.05"),
        ("--weight lver=2", 'Did you mean "liver"'),
        ("--weight dice=0", "--ignore"),
        ("--weight dice=nan", "Give a number"),
        ("--cluster patient", "needs --cases"),
        ("--equal-clusters", "needs clusters"),
        ("--alpha 5", "such as 0.05"),
        ("--resamples -1", "whole number"),
        ("--missing error", "has no"),
    ],
)
def test_bad_flags_name_the_fix(cli, synthetic, flags, message):
    synthetic().to_csv("scores.csv", index=False)
    outcome = cli("rank", "scores.csv", *flags.split())
    assert outcome.status == 2 and message in outcome.err


def test_an_unbounded_metric_with_no_penalty_gets_a_warning(synthetic):
    plain, penalised = (
        evenhand.rank(synthetic(), scheme="mean", resamples=0, penalties=penalties)
        for penalties in ({}, {"hd95": 374})
    )
    assert any("--penalty hd95" in note for note in plain.notes)
    assert not any("--penalty" in note for note in penalised.notes)
