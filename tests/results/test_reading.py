"""The record of how inputs were read, from a reader to the table, the page and the terminal."""

from pathlib import Path

import polars as pl
import pytest

import evenhand
from evenhand.core.reading import Answer, ReadingLine, ambiguous, condensed_lines, with_short_names

SCORES = "team,case,dice\nAster,1,0.9\nAster,2,0.8\nBirch,1,0.7\nBirch,2,0.6\n"


def lines(*files):
    return [ReadingLine(file, "task", "regression", "its values") for file in files]


def test_a_file_keeps_only_the_part_of_its_path_that_sets_it_apart():
    given = lines(
        "/a/b/x/s.csv", "/a/b/y/s.csv", "/a/c.csv", "/a/c.csv", '/a/d.xlsx, sheet "in/out"', "the table"
    )
    names = ["c.csv", 'd.xlsx, sheet "in/out"', "the table", "x/s.csv", "y/s.csv"]
    assert [line.file for line in with_short_names(given)] == names


def test_what_many_files_share_is_said_once():
    assert condensed_lines(lines("a", "b", "c")) == lines("a and 2 others")


def test_a_question_gives_each_reading_with_what_chooses_it():
    error = ambiguous(
        "t.csv", "which is positive?", Answer("A", "positive", "a"), Answer("B", "positive", "b")
    )
    assert str(error) == 't.csv: which is positive?\n  A: positive="a"\n  B: positive="b"'


def test_the_reading_is_stored_and_drawn_again_but_not_under_pseudonyms(cli):
    Path("Aster.csv").write_text(SCORES)
    assert cli("rank", "Aster.csv", "--out", "o").status == 0
    stored = pl.read_csv("o/reading.csv", infer_schema=False).fill_null("")
    stored = stored.with_columns(pl.col("override").str.strip_prefix("'"))  # a flag would pass for a formula
    assert evenhand.report("o").reading.equals(stored)
    assert cli("report", "o", "--pseudonyms").status == 0
    assert not Path("o/public/reading.csv").exists()


def test_another_commands_files_of_the_same_names_are_kept(cli):
    Path("reports.csv").write_text("case,text\ncase,A 61-year-old woman.\n")
    evenhand.score([[1, 1, 0]], [[1, 0, 0]]).save("evenhand-out")
    first = {
        name: Path("evenhand-out", name).read_bytes() for name in ("cases.csv", "report.html", "result.json")
    }
    for run in range(2):
        outcome = cli("extract", "reports.csv")
        assert ("score_cases.csv" in outcome.out) == (run == 0)
        assert "age" in pl.read_csv("evenhand-out/cases.csv").columns
        assert {name: Path("evenhand-out", f"score_{name}").read_bytes() for name in first} == first


def test_a_users_own_file_is_never_replaced_by_a_kept_one(cli):
    Path("s.csv").write_text(SCORES)
    evenhand.score([[1, 1, 0]], [[1, 0, 0]]).save("o")
    Path("o/score_report.html").write_text("mine")
    with pytest.raises(evenhand.InputError, match=r"score_report\.html"):
        evenhand.rank("s.csv").save("o")
    assert Path("o/score_report.html").read_text() == "mine"


def read_as(result):
    return {
        (file, item): value for file, item, value in result.reading.select("file", "item", "read_as").rows()
    }


def test_extract_says_what_each_column_was_and_one_can_be_left_out(tmp_path):
    (tmp_path / "r.csv").write_text("accession,Befund,Gender,ward\n1,The patient is a 61-year-old man.,F,3\n")
    result = evenhand.extract(tmp_path / "r.csv")
    roles = {"accession": "the case ids", "Befund": "the reports", "Gender": "sex", "ward": "not used"}
    assert read_as(result).items() >= {(("r.csv", f'column "{name}"'), role) for name, role in roles.items()}
    assert result.cases["sex"].to_list() == ["female"]
    assert "--ignore Gender" in result.reading["override"]
    assert evenhand.extract(tmp_path / "r.csv", ignore=["Gender"]).cases["sex"].to_list() == ["male"]
    with pytest.raises(evenhand.InputError, match='no table has a column "Gendr"'):
        evenhand.extract(tmp_path / "r.csv", ignore=["Gendr"])


def test_files_named_after_patients_are_told_by_their_folder(tmp_path):
    (folder := tmp_path / "reports").mkdir()
    (folder / "marker-1.txt").write_text("A 61-year-old man.")
    (folder / "marker-2.json").write_text('{"text": "A 70-year-old woman.", "ward": 3}')
    (folder / "marker-3.png").write_text("")
    reading = evenhand.extract(folder).reading
    assert set(reading["file"]) == {"reports"}
    assert {"text files", 'column "ward"', "some files (.png)"} <= set(reading["item"])
    assert "marker" not in reading.write_csv()


def test_a_survey_names_its_sheets_columns_unless_it_hides_names(tmp_path):
    (tmp_path / "s.csv").write_text("name,screener,challenge.year,#remarks\nOne,A,2020,x\n")
    roles = {(("s.csv", 'column "name"'), "name"), (("s.csv", 'column "#remarks"'), "not used")}
    assert read_as(evenhand.survey(tmp_path / "s.csv")).items() >= roles
    assert "reading" not in evenhand.survey(tmp_path / "s.csv", aggregate_only=True).tables
