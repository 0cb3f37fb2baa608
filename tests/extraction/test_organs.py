"""A finding for each organ, from the reports to the subgroups."""

import polars as pl
import pytest

from evenhand import InputError, extract, subgroups
from evenhand.core.organs import organ_in_name

TWO = "2.1 cm mass in the pancreatic head. 4.5 cm left renal mass. The liver is normal. Adrenal nodule."
REPORTS = pl.DataFrame(
    {"case": map(str, range(40)), "text": [TWO, "A 5 cm pancreatic mass. A 1 cm renal mass."] * 20}
)
SCORES = pl.DataFrame(
    [
        ("A", str(case), region, dice + case / 1000)
        for case in range(40)
        for region, dice in (("pancreatic_tumor", (0.3, 0.9)[case % 2]), ("KidneyLesion", 0.8))
    ],
    ["team", "case", "region", "dice"],
    orient="row",
)
BY = ["tumour_size_mm:30"]


def test_each_organ_is_present_absent_or_open_and_can_be_corrected():
    result = extract(REPORTS.head(1))
    assert result.tumours.drop("case").rows() == [
        ("adrenal", None, None, None),
        ("kidney", True, 45, "left"),
        ("liver", False, None, None),
        ("pancreas", True, 21, "head"),
    ]
    assert "tumour_present (adrenal)" in result.review["attribute"]
    names = ["tumour_present (adrenal)", "tumour_size_mm (pancreas)", "tumour_size_mm"]
    sheet = pl.DataFrame({"case": "0", "attribute": names, "corrected": ["no", "22", "46"]})
    corrected = extract(REPORTS.head(1), review=sheet).tumours
    assert corrected.select("present", "size_mm").rows() == [
        (False, None),
        (True, 46),
        (False, None),
        (True, 22),
    ]
    cleared = pl.DataFrame({"case": ["0"], "attribute": ["tumour_present"], "corrected": ["no"]})
    assert not extract(REPORTS.head(1), review=cleared).tumours["present"].any()


@pytest.mark.parametrize(
    ("name", "organ"),
    [
        ("gall_bladder", "gallbladder"),
        ("adrenal_gland_left", "adrenal"),
        ("tumour", ""),
        ("liver_and_kidney", ""),
    ],
)
def test_a_regions_name_gives_its_organ(name, organ):
    assert organ_in_name(name) == organ


def test_subgroups_use_the_scored_organ_and_show_how_well_it_was_read(tmp_path):
    labels = pl.DataFrame({"case": ["0", "1", "2", "3"], "tumour_size_mm": [45, 50, 45, 51]})
    found = extract(REPORTS, labels=labels)
    found.save(tmp_path)
    result = subgroups(SCORES, tmp_path / "cases.csv", by=BY)
    small = result.groups.filter(pl.col("group").str.starts_with("<")).sort("task")
    assert small.select("task", "n").rows() == [("kidney", 20), ("pancreas", 20)]
    assert small["estimate"].to_list() == pytest.approx([0.82, 0.319])
    assert result.attribute_accuracy.select("attribute", "precision").rows() == [("tumour_size_mm", 0.75)]
    assert "3 of the 4 extracted values were right (75%, 95% CI 30% to 95%)" in result.answers[-1]
    assert "1 team and 40 cases" in result._sections[0].blocks[0].text

    unnamed = SCORES.filter(region="pancreatic_tumor").drop("region")
    assert subgroups(unnamed, found, by=BY, organ="pancreas").groups["estimate"][0] == pytest.approx(0.319)
    assert any(
        "40 cases have tumours in several organs" in note
        for note in subgroups(unnamed, found, by=["tumour_size_mm:48"]).notes
    )
    with pytest.raises(InputError, match=r"tumours\.csv"):
        subgroups(unnamed, found.cases, organ="pancreas")


def test_an_organ_with_nothing_to_group_by_stops_nothing():
    texts = ["A 2 cm pancreatic mass. A renal mass.", "A 5 cm pancreatic mass."]
    result = subgroups(SCORES, extract(REPORTS.with_columns(text=pl.Series(texts * 20))))
    assert set(result.groups["task"]) == {"pancreas"} and any("Left out" in note for note in result.notes)
