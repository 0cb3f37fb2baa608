from itertools import combinations

import pytest
from statsmodels.stats.proportion import proportion_confint

from evenhand.extraction.accuracy import accuracy_table
from evenhand.extraction.claims import Claim
from evenhand.extraction.merging import merge_claims, precedence
from evenhand.extraction.rules.report import read_by_rules

ORDER = precedence("rules")


def kept(*readings, order=ORDER):
    return {name: claim.value for name, claim in merge_claims(readings, order).values.items()}


@pytest.mark.parametrize(("higher", "lower"), list(combinations(ORDER[1:], 2)))
def test_the_higher_source_wins_and_the_conflict_is_listed(higher, lower):
    merged_cases = merge_claims([[Claim("age", 40.0, "", lower)], [Claim("age", 50.0, "", higher)]], ORDER)
    assert merged_cases.values["age"].value == 50
    assert [(item.kept.value, item.other.value) for item in merged_cases.review_items] == [(50, 40)]


def test_a_source_that_contradicts_itself_gives_nothing_unless_another_decides():
    series = [[Claim("slice_thickness_mm", mm, "", "dicom")] for mm in (1.0, 5.0)]
    assert kept(*series) == {}
    assert kept(*series, [Claim("slice_thickness_mm", 5.0, "")]) == {"slice_thickness_mm": 5}


def test_the_details_all_belong_to_one_tumour():
    rules = read_by_rules("A mass in the pancreatic head.")
    model = [
        Claim(name, value, "", "model")
        for name, value in (("tumour_present", True), ("tumour_organ", "liver"), ("tumour_size_mm", 40.0))
    ]
    assert "tumour_size_mm" not in kept(rules, model)
    assert kept(rules, model, order=precedence("model")) == {
        "tumour_present": True,
        "tumour_organ": "liver",
        "tumour_size_mm": 40,
    }


def test_of_several_reports_the_largest_tumour_stands():
    texts = ["No lung mass.", "A 2 cm mass in liver segment 3.", "A 3 cm renal mass."]
    assert kept(*map(read_by_rules, texts)) == kept(read_by_rules(texts[2]))


def test_accuracy_matches_a_count_by_hand_and_statsmodels():
    labels = {case: {"age": age} for case, age in zip("abcdef", (1.0, 2.0, 3.0, 4.0, 5.0, None), strict=True)}
    found = {"a": {"age": 1.0}, "b": {"age": 2.0}, "c": {"age": 9.0}, "f": {"age": 9.0}, "z": {"age": 1.0}}
    (row,) = accuracy_table({"merged": found}, labels, ["age", "sex"]).to_dicts()
    assert (row["precision"], row["recall"]) == (2 / 4, 2 / 5)
    assert (row["recall_low"], row["recall_high"]) == pytest.approx(proportion_confint(2, 5, method="wilson"))
