"""Generated reports, against the libraries that define BLEU and ROUGE. The texts are synthetic."""

import json
from pathlib import Path

import polars as pl
import pytest
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer

import evenhand

REAL = {
    "s1": "Both lungs are clear. No 5-mm nodule, marker.",
    "s2": "Small left pleural effusion; heart is normal.",
}
MADE = {
    "s1": "The lungs are clear. No nodule, marker.",
    "s2": "Heart is normal. Large left pleural effusion.",
}


def expected():
    rouge = RougeScorer(["rougeL"])
    return [
        value
        for case in REAL
        for value in (
            sacrebleu.sentence_bleu(MADE[case], [REAL[case]]).score / 100,
            rouge.score(REAL[case], MADE[case])["rougeL"].fmeasure,
        )
    ]


def as_table(texts, path, columns=("case", "text")):
    pl.DataFrame(list(texts.items()), columns, orient="row").write_csv(path)


def as_files(texts, folder):
    Path(folder).mkdir()
    for case, text in texts.items():
        Path(folder, f"{case}.txt").write_text(text + "\r\n", "utf-16")


def test_every_layout_gives_the_libraries_values_and_a_bad_file_stops_no_other(cli):
    as_table(REAL, "real.csv", ("Accession", "Befund"))
    Path("teams").mkdir()
    as_table(MADE, "teams/table.csv")
    as_files(MADE, "teams/files")
    Path("teams/keyed.json").write_text(json.dumps(MADE))
    reports = [{"input_image_name": f"{case}.mha", "report": text} for case, text in MADE.items()]
    Path("teams/listed.json").write_text(
        json.dumps([{"outputs": [{"value": {"generated_reports": reports}}]}])
    )
    Path("teams/broken.json").write_text('{"s1": "marker')
    Path("teams/faulty.csv").write_text("case,text\ns1,a\ns1,b\ns2,\n")
    outcome = cli(
        "score", "--references", "real.csv", "--predictions", "teams", "--task", "text", "--out", "o"
    )
    assert outcome.status == 0, outcome.err
    scores = pl.read_csv("o/scores.csv")
    for team in ("table", "files", "keyed", "listed"):
        assert scores.filter(team=team)["value"].to_list() == pytest.approx(expected())
    assert pl.read_csv("o/problems.csv")["problem"].to_list() == [
        "unreadable",
        "unreadable",
        "duplicate",
        "missing",
    ]
    assert not any(b"marker." in path.read_bytes() for path in Path("o").rglob("*") if path.is_file())
    assert cli("verify", "o").status == 0
    assert evenhand.rank("o/scores.csv").leaderboard["team"].to_list()[-2:] == ["broken", "faulty"]


def test_mappings_and_a_users_metric_of_two_strings(tmp_path):
    @evenhand.metric(direction="lower")
    def length_gap(reference, prediction):
        return abs(len(reference.split()) - len(prediction.split()))

    result = evenhand.score(REAL, {"A": MADE, "B": REAL}, metrics=["bleu", "rouge_l", length_gap])
    values = result.scores.filter(team="A")["value"].to_list()
    assert (values[:2] + values[3:5], values[2::3]) == (pytest.approx(expected()), [1, 0])
    assert "marker" not in result.save(tmp_path).with_name("result.json").read_text()


def test_words_in_other_scripts_count():
    assert evenhand.metrics.rouge_1("πνεύμονες καθαροί", "πνεύμονες θολοί") == 0.5


def test_two_columns_of_text_are_not_guessed_between():
    both = pl.DataFrame({"case": ["s1"], "prediction": ["a"], "truth": ["b"]})
    with pytest.raises(evenhand.InputError, match="cannot tell its columns apart"):
        evenhand.score(both, both, task="text")
