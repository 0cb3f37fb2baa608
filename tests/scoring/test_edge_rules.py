"""Scores that were not measured, and the two meanings of "the mean"."""

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import evenhand

REGIONS = {"organ": [1, 2], "tumour": [2]}
RULES = {"penalties": {"hd95": 50, "false_positives": 3, "volume_error": 2}, "both_empty": {"dice": 0.9}}


@evenhand.metric(direction="higher", bounds=(0, 1))
def own_overlap(reference, prediction):
    return (reference & prediction).sum() / (reference | prediction).sum()


def random_challenge(seed):
    """Masks that are often empty, and predictions that are often absent or of another shape."""
    rng = np.random.default_rng(seed)

    def labels():
        return rng.integers(0, rng.integers(1, 4), (4, 6))

    references = {f"c{case}": labels() for case in range(7)} | {"full": np.arange(24).reshape(4, 6) % 3}
    teams = {
        team: {
            case: labels()[: rng.choice([4, 4, 4, 3])]
            for case in references
            if case == "full" or rng.random() < 0.7
        }
        for team in "ABZ"
    }
    return references, teams


@pytest.mark.parametrize("convention", ["surface-distance", "monai", "medpy", "brats"])
@pytest.mark.parametrize("seed", range(3))
def test_with_fixed_rules_no_figure_depends_on_another_team(seed, convention):
    references, teams = random_challenge(seed)
    metrics = [
        "dice", "precision", "recall", "volume_error", "hd95", "nsd", "lesion_dice", "false_positives",
        "patient_specificity", "froc", own_overlap,
    ]  # fmt: skip
    options = {"metrics": metrics, "regions": REGIONS, "convention": convention, "min_lesion_volume": 5}
    results = [
        evenhand.score(references, {team: teams[team] for team in entered}, **options, **RULES)
        for entered in ("A", "AB", "ABZ")
    ]
    for name in ("scores", "means", "overall", "froc"):
        for result in results[1:]:
            assert_frame_equal(result.tables[name].filter(team="A"), results[0].tables[name])
    ranked = [evenhand.rank(result.scores, scheme="mean", resamples=0).team_metrics for result in results[1:]]
    assert_frame_equal(*(table.filter(team="A") for table in ranked))


LINE = np.zeros((1, 40), int)


def at(place):
    return np.where(np.arange(40) == place, 1, LINE)


LATE = {"c1": at(0), "c2": at(0)}, {"A": {"c1": at(2), "c2": at(2)}, "B": {"c1": at(1), "c2": LINE}}


def test_a_borrowed_stand_in_that_decides_a_place_is_named_with_its_option():
    result = evenhand.score(*LATE, metrics=["hd95"])
    assert result.means["value"].to_list() == [2, 1.5]
    assert result.stand_ins.rows() == [("1", "hd95", "B", 1, False)]
    for answers in (result.answers, evenhand.rank(result, scheme="mean").answers):
        assert any("decides a place" in answer and "penalties=" in answer for answer in answers)
    assert not any("decides" in answer for answer in evenhand.rank(result).answers)
    behind = evenhand.score(LATE[0], LATE[1] | {"A": LATE[0]}, metrics=["hd95"])
    assert [answer for answer in behind.answers if "stands in" in answer and "decides" not in answer]


def test_a_penalty_is_written_marked_and_ranked(tmp_path):
    teams = LATE[1] | {"C": {"c1": at(0)}}
    result = evenhand.score(LATE[0], teams, metrics=["hd95"], penalties={"hausdorff95": 30})
    assert result.scores.filter(case="c2").select("value", "stand_in").rows() == [
        (2, None), (30, "infinite"), (30, "missing"),
    ]  # fmt: skip
    result.save(tmp_path / "out")
    ranking = evenhand.rank(tmp_path / "out/scores.csv", scheme="mean")
    assert ranking.leaderboard.select("team", "score").rows() == [("A", 2), ("C", 15), ("B", 15.5)]
    assert any("not from a measurement" in note for note in ranking.notes)
    assert not any("decides" in answer for answer in (*result.answers, *ranking.answers))


def test_a_team_with_no_measurement_does_not_show_another_teams():
    result = evenhand.score({"c1": at(0)}, {"A": {"c1": at(3)}, "B": {"c1": [[1]]}}, metrics=["hd95"])
    assert result.means["value"].to_list() == [3, None]
    assert evenhand.rank(result).team_metrics["mean"].to_list() == [3, None]


def test_the_penalty_of_a_lesion_wise_metric_is_charged_for_each_lesion(tmp_path):
    options = {"metrics": ["lesion_hd95"], "min_lesion_volume": 0, "cache": tmp_path}
    for penalty in (374, 10):
        result = evenhand.score(at(0) + at(9), at(0), penalties={"lesion_hd95": penalty}, **options)
        assert result.means["value"].item() == penalty / 2


@pytest.mark.parametrize(
    "rules",
    [
        {"penalties": {"assd": 1}},
        {"penalties": {"hd95": -1}},
        {"both_empty": {"dice": np.nan}},
        {"penalties": 3},
    ],
)
def test_a_rule_for_no_metric_or_outside_its_range_is_refused(rules):
    with pytest.raises(evenhand.InputError, match=next(iter(rules))):
        evenhand.score(*LATE, **rules)


def test_the_flags_take_a_metric_with_parameters():
    from evenhand.scoring.command import PARSERS

    assert PARSERS["penalties"][1](["a(b=1)=2", "hd95=3"]) == {"a(b=1)": 2, "hd95": 3}


def test_score_and_rank_give_both_means_and_say_when_they_differ():
    rare = np.array([[1, 1, 2, 2]])
    references = {"c0": rare} | {f"c{case}": rare % 2 for case in range(1, 6)}
    teams = {
        "A": {case: labels % 2 for case, labels in references.items()},
        "B": {case: labels * [0, 1, 1, 1] for case, labels in references.items()},
    }
    result = evenhand.score(references, teams, metrics=["dice"])
    expected = {"region-mean": [1 / 2, (2 / 3 + 1) / 2], "mean": [6 / 7, 5 / 7]}
    assert result.overall["mean_of_regions"].to_list() == pytest.approx(expected["region-mean"])
    assert result.overall["mean_of_cells"].to_list() == pytest.approx(expected["mean"])
    assert any("region means puts B first" in answer for answer in result.answers)
    for scheme, scores in expected.items():
        ranking = evenhand.rank(result, scheme=scheme)
        assert ranking.leaderboard.sort("team")["score"].to_list() == pytest.approx(scores)
        assert any("would put" in answer for answer in ranking.answers)


def test_the_two_means_name_different_winners_on_touchstone(shared_data):
    folder = shared_data / "touchstone/results"
    options = {"only": ["dsc"], "resamples": 0}
    firsts = [
        evenhand.rank(folder, scheme=scheme, **options).leaderboard.row(0, named=True)
        for scheme in ("region-mean", "mean")
    ]
    assert [round(first["score"], 4) for first in firsts] == [0.8266, 0.8222]
