"""What `score` disbelieves about files, and how it says that it read them."""

import numpy as np
import polars as pl
import pytest

from evenhand import rank, score


def organs(case, shift=0):
    """Five blocks. A shift of one voxel leaves a Dice of 0.95."""
    array = np.zeros((5, 8, 30), np.uint8)
    array[:, 1 : 3 + case % 4, 2 + shift : 22 + shift] = np.arange(1, 6)[:, None, None]
    return array


def doubts(change, cases=8, **options):
    references = {f"c{case}": organs(case) for case in range(cases)}
    teams = {
        "odd": {name: change(case) for case, name in enumerate(references)},
        "fair": {name: organs(case, 4) for case, name in enumerate(references)},
    }
    return score(references, teams, metrics=["dice"], **options)


def mapped(table, only=None):
    return lambda case: np.array(table if only is None or case in only else range(6))[organs(case, 1)]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (organs, "equal the references"),
        (mapped([0, 2, 3, 4, 5, 1]), "1 as 2"),
        (mapped([0, 2, 1, 3, 4, 5]), "1 as 2 and 2 as 1"),
        (mapped([0, 1, 2, 3, 4, 9]), "5 as 9"),
        (mapped([1, 2, 3, 4, 5, 6]), "1 as 2"),
    ],
)
def test_the_absurd_comes_first_and_no_winner_is_named(change, words):
    result = doubts(change)
    assert words in result.answers[0] and '"odd"' in result.answers[0]
    ranked = rank(result)
    assert words in ranked.answers[0] and not any("sole winner" in answer for answer in ranked.answers)


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda case: organs(case, int(case == 0)), {}),  # perfect in all cases but one
        (mapped([0, 2, 1, 3, 4, 5], only=(0, 1, 2)), {}),  # left for right, now and then
        (mapped([0, 1, 1, 3, 4, 5]), {}),  # never tells two classes apart
        (mapped([0, 2, 1, 3, 4, 5]), {"regions": {"both": [1, 2], "third": 3}}),
        (mapped([0] * 6), {}),
    ],
)
def test_a_good_or_a_poor_team_is_believed(change, options):
    assert not doubts(change, **options)._parts[0].doubts


def test_an_inverted_mask_is_named():
    mask = organs(0) > 0
    assert "1 as the background" in score(mask, ~mask, metrics=["dice"]).answers[0]
    assert not score(mask, np.ones_like(mask), metrics=["dice"])._parts[0].doubts


def test_the_reading_is_grouped_names_no_case_and_survives_the_cache(cli, tmp_path, save, in_process):
    for case in range(6):
        spacing = (1 + case / 10, 1, 2)
        save(tmp_path / f"ref/patient_{case}.nii.gz", organs(case), spacing)
        save(tmp_path / f"teams/A/out_{case}.nii.gz", organs(case, 1), spacing)
        save(tmp_path / f"teams/B/patient_{case}.nii.gz", organs(case, 2), spacing)
    (tmp_path / "teams/B/patient_9.txt").touch()
    command = ["score", "--references", "ref", "--predictions", "teams", "--metric", "dice", "--out", "out"]
    assert cli(*command).status == 0
    first, jobs = (tmp_path / "out/reading.csv").read_text(), len(in_process)
    lines = {(file, item): rest for file, item, *rest in pl.read_csv(tmp_path / "out/reading.csv").rows()}
    assert lines["references", "spacing"][0] == "1–1.5 × 1 × 2 mm"
    assert lines["references", "task"][::2] == ["segmentation", "'--task TASK"]
    assert lines["A", "file names"][2] == "'--read-as names=exact"
    assert lines["B", "1 other file"][0] == "not used"
    assert "patient" not in first
    assert cli(*command).status == 0
    assert (tmp_path / "out/reading.csv").read_text() == first and len(in_process) == jobs
    assert cli(*command, "--read-as", "names=exact").status == 0
    assert pl.read_csv(tmp_path / "out/problems.csv")["team"].to_list() == ["A"] * 6


def test_a_doubt_follows_the_table_to_rank_until_it_is_checked(tmp_path):
    swapped = mapped([0, 2, 1, 3, 4, 5])
    doubts(swapped).save(tmp_path)
    for _ in range(2):  # the ranking then takes the place of result.json
        ranked = rank(tmp_path / "scores.csv")
        assert "seems to number" in ranked.answers[0]
        assert list(ranked._provenance.inputs) == [(tmp_path / "scores.csv").as_posix()]
        ranked.save(tmp_path)
    doubts(swapped, read_as={"doubts": "checked"}).save(tmp_path)
    assert "seems to number" not in rank(tmp_path / "scores.csv").answers[0]
