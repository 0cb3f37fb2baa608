import json
from pathlib import Path

import polars as pl
import pytest

from benchmarks.labelled_reports import synthetic
from evenhand import InputError, extract, subgroups
from evenhand.extraction import rule_reading

REPORTS = pl.DataFrame(
    {
        "case": ["001", "002", "003"],
        "text": [
            "Zebedee is a 67-year-old woman with a 2 cm mass in the pancreatic head.",
            "=Zebedee may have a tumour of the liver.",
            "Zebedee has no mass. Ascites is present. Ward: Zebedee.",
        ],
    }
)


def read(path):
    return pl.read_csv(path, infer_schema=False)


def test_quotations_reach_only_the_evidence_and_the_review_sheet(cli):
    REPORTS.write_csv("reports.csv")
    outcome = cli("extract", "reports.csv", "--out", "out")
    assert outcome.status == 0 and "Zebedee" not in outcome.out + outcome.err
    holding = {
        path.name for path in Path("out").rglob("*") if path.is_file() and b"Zebedee" in path.read_bytes()
    }
    assert holding == {"evidence.csv", "review.csv"}
    assert read("out/review.csv")["quote"][0].startswith("'=")


def test_the_evidence_has_one_row_for_each_value():
    reports = synthetic("development").select("case", "text")
    result = extract(reports)
    other_organs = result.tumours.join(
        result.cases, left_on=["case", "organ"], right_on=["case", "tumour_organ"], how="anti"
    )
    values = [*result.cases.drop("case"), *other_organs.drop("case", "organ")]
    assert result.evidence.height == sum(column.count() for column in values)
    assert (
        result.evidence.join(reports, on="case")
        .select(pl.col("text").str.contains(pl.col("quote"), literal=True).all())
        .item()
    )


def test_row_order_and_worker_processes_change_no_byte(tmp_path, monkeypatch):
    reports = synthetic("development").select(pl.col("case").str.head(3), "text")
    extract(reports).save(tmp_path / "a")
    monkeypatch.setattr(rule_reading, "BATCH_CHARACTERS", reports["text"].str.len_chars().sum() // 2)
    monkeypatch.setattr(rule_reading, "_read", None)  # so that only a worker can do it
    monkeypatch.setattr(rule_reading, "usable_cores", lambda: 2)
    extract(reports.sample(fraction=1, shuffle=True, seed=1).to_pandas()).save(tmp_path / "b")
    for path in (tmp_path / "a").glob("*.csv"):
        assert path.read_bytes() == (tmp_path / "b" / path.name).read_bytes()


def test_a_sheet_corrected_in_place_is_read_back_and_kept(cli):
    REPORTS.write_csv("reports.csv")
    cli("extract", "reports.csv", "--out", "out")
    # As a spreadsheet saves it: semicolons, and the ids without their zeros.
    sheet = (
        "case;attribute;value;corrected\n2;tumour_present;;Yes\n2;tumour_size_mm;;1,5 cm\n1;age;67;not "
        "stated\n1;sex;female;ok\n"
    )
    Path("out/review.csv").write_text(sheet)
    for _ in range(2):
        assert cli("extract", "reports.csv", "--review", "out/review.csv", "--out", "out").status == 0
    found = read("out/cases.csv").select("age", "sex", "tumour_present", "tumour_size_mm").rows()
    assert found[:2] == [(None, "female", "true", "20.0"), (None, None, "true", "15.0")]
    assert Path("out/review.csv").read_text() == sheet
    assert read("out/review_2.csv").is_empty()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("009", "age", "5"), "no report has this case"),
        (("001", "agee", "5"), "no such attribute"),
        (("001", "sex", "5"), '"female", "male" or "other"'),
    ],
)
def test_a_bad_correction_names_its_row(row, message):
    with pytest.raises(InputError, match=f"row 1.*{message}"):
        extract(REPORTS, review=pl.DataFrame([row], ["case", "attribute", "corrected"], orient="row"))


def test_labels_give_precision_and_recall_before_corrections():
    labels = pl.DataFrame(
        {"case": ["001", "002", "003"], "Tumor present": [1, 1, 0], "gender": ["M", None, None]}
    )
    review = pl.DataFrame({"case": ["002"], "attribute": ["tumour_present"], "corrected": ["true"]})
    result = extract(REPORTS, labels=labels, review=review)
    assert result.accuracy.select("attribute", "precision", "recall").rows() == [
        ("sex", 0, 0),
        ("tumour_present", 1, 2 / 3),
    ]
    assert "2 of the 3 extracted values were right" in result.answers[-1]


def test_own_attributes_become_columns_and_free_text_stays_off_the_page(tmp_path):
    path = tmp_path / "attributes.yaml"
    path.write_text(
        "attributes:\n- {name: ascites, type: boolean}\n- {name: ward, type: text}\n- "
        "{name: grade, type: choice, values: [1, no]}\n"
    )
    result = extract(REPORTS, attributes=path)
    assert result.cases.select("ascites", "ward").row(2) == (True, "Zebedee")
    assert "Zebedee" not in result.save(tmp_path / "out").read_text("utf-8") + json.dumps(
        (tmp_path / "out/result.json").read_text()
    )


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{name: Age, type: number}", "is taken"),
        ("{name: a, type: choice}", '"values"'),
        ("{name: a, type: date}", "boolean"),
    ],
)
def test_a_bad_attribute_is_named(tmp_path, entry, message):
    (tmp_path / "a.yaml").write_text(f"- {entry}")
    with pytest.raises(InputError, match=message):
        extract(REPORTS, attributes=tmp_path / "a.yaml")


def test_real_notes_lead_to_subgroups_of_real_scores(shared_data):
    found = extract(shared_data / "reports/radiologists_notes.csv")
    scores = pl.read_csv(next(shared_data.glob("touchstone/results/*MedNeXt/dsc.csv")))
    long = scores.select(
        team=pl.lit("MedNeXt"), case=pl.nth(0), metric=pl.lit("dsc"), value="liver"
    ).drop_nulls()
    groups = subgroups(long, cases=found, by=["tumour_present"]).groups
    by_hand = long.join(found.cases, on="case").filter(~pl.col("tumour_present"))["value"]
    row = groups.filter(pl.col("group").str.to_lowercase() == "false").row(0, named=True)
    assert (row["n"], row["estimate"]) == (len(by_hand), pytest.approx(by_hand.mean()))


def test_writing_in_the_wrong_column_is_pointed_out():
    sheet = extract(REPORTS).review.with_columns(value=pl.lit("true"))
    assert 'write corrections under "corrected"' in extract(REPORTS, review=sheet).notes[-1]


def test_the_later_sheet_wins_and_no_tumour_has_no_size():
    first, second = (
        pl.DataFrame({"case": "001", "attribute": "tumour_present", "corrected": [text]})
        for text in ("yes", "no")
    )
    assert extract(REPORTS, review=[first, second]).cases.select("tumour_present", "tumour_size_mm").row(
        0
    ) == (False, None)


def test_an_empty_sheet_can_be_read_back(tmp_path):
    extract(REPORTS.head(1)).save(tmp_path)
    assert "applied 0 corrections" in extract(REPORTS, review=tmp_path / "review.csv").notes[-1]
