import json

import polars as pl


def test_the_planted_tie_is_found(demo_folder):
    leaderboard = pl.read_csv(demo_folder / "leaderboard.csv")
    assert set(leaderboard.filter(tier=1)["team"]) == {"Aster", "Birch"}


def test_the_planted_failure_on_small_tumours_is_the_largest_gap(demo_folder):
    gap = (
        pl.read_csv(demo_folder / "gaps.csv").sort("gap", nulls_last=True, descending=True).row(0, named=True)
    )
    assert (gap["team"], gap["region"], gap["attribute"]) == ("Cedar", "tumour", "tumour_size_mm")
    assert "20" in gap["worst_group"]
    assert "40" not in gap["worst_group"]
    assert gap["p_adjusted"] < 0.001


def test_the_planted_licence_conflict_is_found(demo_folder):
    assert "conflicting-sources" in pl.read_csv(demo_folder / "findings.csv")["rule"]


def test_one_report_holds_every_part_and_says_that_it_is_synthetic(demo_folder):
    stored = json.loads((demo_folder / "result.json").read_text())
    kinds = [part["kind"] for part in stored["parts"]]
    assert kinds == ["ranking", "subgroups", "audit", "scoring", "extraction", "survey"]
    assert "Synthetic" in stored["title"]
