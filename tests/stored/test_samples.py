"""What each released format stored still opens, whole. The samples are synthetic, and are never rewritten."""

import gzip
import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import evenhand

HERE = Path(__file__).parent
VERSIONS = sorted(HERE.glob("v*"))
RESULTS = {
    "v1/result": "Aster and Birch",
    "results-1/validation": "sensitivity above 80.0% is met overall",
    "results-1/draft": "Synthetic liver challenge",
}


@pytest.mark.parametrize(("name", "words"), RESULTS.items(), ids=list(RESULTS))
def test_a_stored_result_keeps_every_value_and_is_drawn_again(name, words, tmp_path):
    stored = gzip.decompress((HERE / f"{name}.json.gz").read_bytes())
    (tmp_path / "result.json").write_bytes(stored)
    result = evenhand.report(tmp_path)
    tables = result.tables
    for part in json.loads(stored)["parts"]:
        for name, columns in part["tables"].items():
            table = tables.get(f"{part['kind']}_{name}", tables.get(name))
            for column in columns:
                values = [
                    float(v) if v in ("inf", "-inf") and column["type"] == "number" else v
                    for v in column["values"]
                ]
                assert table[column["name"]].to_list() == values
    assert words in result.save(tmp_path / "again").read_text("utf-8")


@pytest.mark.parametrize("version", VERSIONS, ids=lambda folder: folder.name)
def test_a_stored_study_and_card_still_run(version, demo_folder, tmp_path):
    for source in (
        demo_folder / "inputs" / "scores.csv",
        demo_folder / "inputs" / "cases.csv",
        *version.glob("*.yaml"),
    ):
        shutil.copy(source, tmp_path)
    result = evenhand.run(tmp_path / "study.yaml")
    assert result.leaderboard["team"][-1] == "Fir"
    assert set(result.groups["attribute"]) == {"sex", "tumour_size_mm"}
    assert "conflicting-sources" in result.findings["rule"]


def test_a_stored_result_is_described_by_the_method_that_made_it(demo_folder, tmp_path):
    (tmp_path / "result.json").write_bytes(gzip.decompress((VERSIONS[0] / "result.json.gz").read_bytes()))
    stored = evenhand.report(tmp_path).save(tmp_path / "again").read_text("utf-8")
    assert "one unseen case" in stored
    assert "outright failure" not in stored
    assert "Brunner" not in stored
    fresh = (demo_folder / "report.html").read_text("utf-8")
    assert "Brunner-Munzel" in fresh
    assert "unseen case" not in fresh


def test_stored_tables_of_lesions_still_give_their_figures():
    folder = HERE / "lesion-tables-1"
    means = pl.read_csv(folder / "means.csv")
    for file, metric, options in (
        *(
            ("pooled.csv", name, {"metrics": [name]})
            for name in ("lesion_ap", "mean_ap", "aggregated_dice", "pooled_pq")
        ),
        ("scores.csv", "hd95", {"only": ["hd95"], "scheme": "mean"}),
    ):
        board = evenhand.rank(folder / file, resamples=0, **options).leaderboard.sort("team")
        expected = means.filter(metric=metric).sort("team")
        assert board["score"].to_list() == pytest.approx(expected["value"].to_list())
    cases = pl.DataFrame({"case": [f"c{case:02}" for case in range(6)], "site": ["north", "south"] * 3})
    assert set(evenhand.subgroups(folder / "detections.csv", cases, by=["site"]).groups["team"]) == {"A", "B"}


def test_a_drafted_card_keeps_its_values_its_protocol_and_what_was_not_found(tmp_path):
    result = evenhand.audit(HERE / "card-2/card.yaml")
    result.save(tmp_path)
    (row,) = result.tables["summary"].to_dicts()
    assert (row["licence"], row["test_cases"]) == ("CC-BY-4.0", 40)
    assert row["items_not_found"] + row["items_reported"] == row["items"]
    assert row["design_pitfalls"] is not None
    assert "2024-03-01" in (tmp_path / "croissant.json").read_text("utf-8")
