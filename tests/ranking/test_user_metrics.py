import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import evenhand
from evenhand.cli.main import run

SCRIPT = """
import evenhand

def counts(reference, prediction):
    return [(reference & prediction).sum(), reference.sum() + prediction.sum()]

@evenhand.metric(direction="higher", evidence=counts, label="aggregated Dice")
def total_dice(evidence):
    return 2 * evidence[:, 0].sum() / evidence[:, 1].sum()
"""


@evenhand.metric(direction="higher", bounds=(0, 1))
def agreement(reference, prediction):
    return 2 * (reference & prediction).sum() / (reference.sum() + prediction.sum())


@evenhand.metric(direction="higher", bounds=(0, 1))
def right(truth, answer):
    return float(truth == answer)


@evenhand.metric(direction="lower", pooled=True)
def squared(truth, answer, *, probability):
    return np.mean((truth - probability) ** 2)


@evenhand.metric(direction="lower", pooled=True)
def weighted_error(truth, answer, *, weights):
    return np.average(np.abs(truth - answer), weights=weights)


@evenhand.metric(direction="higher", pooled=True)
def ordered_pairs(time, risk, *, event):
    return np.mean((risk[:, None] > risk)[(time[:, None] < time) & event[:, None]])


def methods(result):
    return " ".join(sentence for section in result._sections for sentence in section.methods)


@pytest.fixture(scope="module")
def masks():
    rng = np.random.default_rng(0)
    references = {f"c{case:02}": rng.random((6, 6)) < 0.5 for case in range(12)}
    teams = {
        team: {case: mask ^ (rng.random((6, 6)) < noise) for case, mask in references.items()}
        for team, noise in {"A": 0.05, "B": 0.3}.items()
    }
    del teams["B"]["c03"]
    return references, teams


def tables(column):
    """The truth and two teams' predictions, one of which is missing."""
    rng, cases = np.random.default_rng(1), [f"c{case:02}" for case in range(30)]
    signal = rng.normal(size=30)
    truths = {
        "probability": {"truth": (signal > 0).astype(int)},
        "prediction": {"truth": signal},
        "risk": {"time": np.exp(-signal), "event": (rng.random(30) < 0.7).astype(int)},
    }
    truth = pl.DataFrame({"case": cases, "patient": np.minimum(np.arange(30) // 2, 12), **truths[column]})
    guesses = 1 / (1 + np.exp(-signal - rng.normal(size=(2, 30)) * [[0.5], [2]]))
    return truth, pl.DataFrame({"team": ["A"] * 30 + ["B"] * 30, "case": cases * 2, column: guesses.ravel()})[
        :-1
    ]


def test_a_copy_of_dice_ranks_and_plans_as_dice_does(masks, tmp_path):
    scored = evenhand.score(*masks, metrics={"mine": agreement})
    built_in = evenhand.score(*masks, metrics=["dice"])
    scored.save(tmp_path)
    expected = evenhand.rank(built_in, scheme="mean").leaderboard
    for scores in (scored, tmp_path / "scores.csv"):
        assert_frame_equal(evenhand.rank(scores, scheme="mean").leaderboard, expected)
    assert_frame_equal(evenhand.plan(scored).plan, evenhand.plan(built_in).plan)
    for result in (evenhand.rank(scored), evenhand.plan(scored)):
        assert "function agreement in test_user_metrics.py" in methods(result)
        stored = json.loads(
            result.save(tmp_path / type(result).__name__).with_name("result.json").read_text()
        )
        assert stored["parts"][0]["facts"]["user_metrics"][0]["code"]["function"] == "agreement"


@pytest.mark.parametrize("options", [{}, {"missing": "drop"}, {"cluster": "patient"}])
@pytest.mark.parametrize(
    ("column", "copy", "built_in"),
    [
        ("probability", right, "accuracy"),
        ("probability", squared, "brier"),
        ("prediction", weighted_error, "mae"),
    ],
)
def test_a_copy_of_a_metric_of_predictions_gives_its_values(column, copy, built_in, options):
    truth, predictions = tables(column)
    mine, expected = (
        evenhand.rank(predictions, truth=truth, metrics=[metric], resamples=40, **options)
        for metric in (copy, built_in)
    )
    columns = ["team", "rank", "score", "score_low", "score_high", "chance_first", "missing"]
    assert_frame_equal(mine.leaderboard[columns], expected.leaderboard[columns])
    assert mine.pairs["method"].item() == ("bootstrap" if copy.pooled else "jackknife")
    assert f"function {copy.name}" in methods(mine)


def test_a_copy_of_the_c_index_agrees_but_for_missing_risks_of_which_it_warns():
    truth, predictions = tables("risk")
    mine, expected = (
        evenhand.rank(predictions, truth=truth, metrics=[metric], resamples=40, missing="drop")
        for metric in (ordered_pairs, "c_index")
    )
    columns = ["team", "score", "score_low", "score_high"]
    assert_frame_equal(mine.leaderboard[columns], expected.leaderboard[columns])
    filled = evenhand.rank(predictions, truth=truth, metrics=[ordered_pairs], resamples=0)
    assert "the lowest risk for an event" in methods(filled)
    assert any("could gain by withholding" in note for note in filled.notes)


def test_equal_clusters_need_a_function_with_weights():
    truth, predictions = tables("prediction")
    options = {"cluster": "patient", "equal_clusters": True, "resamples": 0}
    mine, expected = (
        evenhand.rank(predictions, truth=truth, metrics=metrics, **options).leaderboard["score"]
        for metrics in ({"mine": weighted_error}, ["mae"])
    )
    assert mine.to_list() == pytest.approx(expected.to_list())
    truth, predictions = tables("probability")
    with pytest.raises(evenhand.InputError, match="needs a `weights` argument"):
        evenhand.rank(predictions, truth=truth, metrics=[squared], **options)


def test_scored_tables_are_ranked_by_their_metrics_and_planned_by_those_of_single_cases():
    scored = evenhand.score(*tables("probability"), metrics=[squared, right])
    ranked = evenhand.rank(scored, scheme="metric-ranks-mean", resamples=20)
    both = scored.means.join(ranked.team_metrics, on=["metric", "team"])
    assert both.height == 4
    assert both["value"].to_list() == pytest.approx(both["value_right"].to_list())
    planned = evenhand.plan(scored)
    assert planned.detectable["metric"].to_list() == ["right"]
    assert any('Left out "squared"' in note for note in planned.notes)


def test_evidence_is_pooled_with_a_missing_prediction_as_an_empty_mask(masks, tmp_path):
    (tmp_path / "my.py").write_text(SCRIPT)
    references, teams = masks
    scored = evenhand.score(references, teams, metrics=["dice", f"{tmp_path / 'my.py'}:total_dice"])
    ranked = evenhand.rank(scored, only=["total_dice"], resamples=20)
    whole = [
        evenhand.metrics.dice(
            np.vstack(list(references.values())),
            np.vstack([team.get(case, np.zeros((6, 6), bool)) for case in references]),
        )
        for team in teams.values()
    ]
    assert ranked.leaderboard["score"].to_list() == pytest.approx(whole)
    assert "ordered by aggregated Dice" in methods(ranked)
    assert "A missing prediction was counted as empty." in methods(ranked)
    assert "counts as empty" in " ".join(ranked.answers)
    assert any('Left out "total_dice"' in note for note in evenhand.rank(scored).notes)

    pooled = scored.save(tmp_path / "scored").with_name("pooled.csv")
    flags = ["--metric", f"{tmp_path / 'my.py'}:total_dice", "--out", str(tmp_path / "ranked")]
    assert run(["rank", str(pooled), *flags]) == 0
    assert pl.read_csv(tmp_path / "ranked/leaderboard.csv")["score"].to_list() == pytest.approx(whole)
    with pytest.raises(evenhand.InputError, match="needs a score for each case"):
        evenhand.plan(pooled)
