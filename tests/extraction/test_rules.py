import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.labelled_reports import synthetic
from evenhand import extract
from evenhand.extraction.attributes import BUILT_IN, AttributeSpec, parse_value
from evenhand.extraction.merging import merge_claims, precedence
from evenhand.extraction.rules.lexicon import Lexicon
from evenhand.extraction.rules.report import read_by_rules
from evenhand.extraction.rules.sentences import split_sentences

DEVELOPMENT = synthetic("development").to_dicts()
WORDS = sorted({word for row in DEVELOPMENT for word in row["text"].split(" ")})


def values(text, custom=()):
    merged_cases = merge_claims([read_by_rules(text, custom)], precedence("rules"))
    return {name: claim.value for name, claim in merged_cases.values.items()}


@pytest.mark.parametrize("row", DEVELOPMENT, ids=lambda row: row["text"][:60])
def test_rules_give_the_labels_of_the_development_set(row):
    assert values(row["text"]) == {
        one.name: parse_value(one, row[one.name]) for one in BUILT_IN if row[one.name]
    }


@given(
    tenths=st.lists(st.integers(3, 199), min_size=1, max_size=3),
    unit=st.sampled_from(["cm", "mm"]),
    mark=st.sampled_from(".,"),
    times=st.sampled_from([" x ", "x", " × ", " by ", "*"]),
    earlier=st.sampled_from(
        ["", " (previously 25 cm)", ", down from 25 cm", ". It was 25 cm on the prior study"]
    ),
)
def test_size_is_the_longest_of_the_numbers_written(tenths, unit, mark, times, earlier):
    written = times.join(f"{tenth // 10}{mark}{tenth % 10}" for tenth in tenths)
    found = values(f"A mass in the liver measures {written} {unit}{earlier}. A renal cyst measures 30 cm.")
    assert found["tumour_size_mm"] == pytest.approx(max(tenths) / (1 if unit == "cm" else 10))


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*WORDS, "\n", "İ", "?", "(", ":"]), max_size=30).map(" ".join) | st.text())
def test_any_text_is_read_and_every_quotation_is_in_it(text):
    assert all(claim.quote and claim.quote in text for claim in read_by_rules(text))


@pytest.mark.parametrize(
    "change",
    [
        str.upper,
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "  "),
    ],
)
def test_letter_case_and_spacing_change_no_tumour(change):
    for row in DEVELOPMENT:
        plain, changed = (
            {k: v for k, v in values(text).items() if k != "scanner"}
            for text in (row["text"], change(row["text"]))
        )
        assert changed == plain, row["text"]


@pytest.mark.parametrize(
    "unit",
    [
        "1 ",
        "1 x ",
        "2 cm mass, ",
        "no ",
        "liver mass. ",
        " ",
        "\n",
        "a\n",
        "(",
        "arterial, ",
        "man ",
        "findings: ",
        "\t",
        "mass |",
        ".",
    ],
)
def test_work_grows_no_faster_than_a_repetitive_text(unit):
    def seconds(repeats):
        start = time.process_time()
        read_by_rules(f"mass {unit * repeats} 3 mm phase")
        return time.process_time() - start

    assert seconds(2_400) < 20 * max(seconds(300), 0.01)  # a square law would give 64


def test_a_doubtful_tumour_is_left_open_with_its_sentence():
    (claim,) = read_by_rules("Gallstones. A small neoplasm cannot be excluded.")
    assert (claim.value, claim.quote) == (None, "A small neoplasm cannot be excluded.")


def test_a_wrapped_line_is_one_sentence_and_a_list_is_several():
    wrapped = "There is no convincing evidence of any hepatic\nmass."
    assert [one.quote for one in split_sentences(wrapped)] == [wrapped]
    assert [one.quote for one in split_sentences("no ascites\nliver mass")] == ["no ascites", "liver mass"]


def test_the_longest_phrase_wins():
    lexicon = Lexicon({"noun": "mass+es", "inert": "mass effect", "cue=no": "no definite?"})
    terms = lexicon.terms("no definite masses or mass-effect")
    assert terms == [("cue", "no", 0, 11), ("noun", "", 12, 18), ("inert", "", 22, 33)]


def test_own_attributes_are_found_by_their_names():
    custom = [
        AttributeSpec(name="ascites", type="boolean"),
        AttributeSpec(name="stent", type="boolean"),
        AttributeSpec(name="smoking", type="choice", values=("current", "former")),
        AttributeSpec(name="bmi", type="number"),
    ]
    text = "The current study shows a stent but no ascites. Smoking: former. BMI of 31,5."
    assert values(text, custom) == {"ascites": False, "stent": True, "smoking": "former", "bmi": 31.5}


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("Tumour of the mid rectum over 4.5 cm, lower edge 7 cm from the anal verge.", "middle"),
        ("Low rectal tumour with high signal, 3 cm.", "lower"),
        ("Distal oesophageal carcinoma, its upper margin at the carina.", "lower"),
    ],
)
def test_a_tumours_edge_or_signal_is_not_its_place(text, place):
    assert values(text)["tumour_location"] == place


@pytest.mark.parametrize(
    "text", ["Solid thyroid nodule, 16 mm, TI-RADS 5.", "Right upper lobe nodule, 16 mm, Lung-RADS 4B."]
)
def test_a_suspicious_category_makes_a_nodule_a_tumour(text):
    assert values(text)["tumour_size_mm"] == 16


def test_hard_sentences_are_right_or_go_to_review():
    result = extract(Path(__file__).with_name("cases") / "sentences.csv")
    stated = result.cases.drop_nulls("tumour_present").select("case", "tumour_present", "tumour_size_mm")
    assert stated.rows() == [
        ("form", False, None),
        ("li-rads", True, 24),
        ("list", False, None),
        ("no-space", True, 30),
        ("two-organs", True, 45),
    ]
    left_open = {"chinese", "german", "hedge", "indeterminate", "lymphoma", "spanish"}
    assert set(result.review.filter(attribute="tumour_present")["case"]) == left_open


@pytest.mark.parametrize(
    ("text", "present"),
    [
        ("Not seen:\n* pancreatic mass\n* liver mass", False),
        ("Negative for:\n1. Renal mass.\n2. Ascites.", False),
        ("No evidence of:\n- ascites\nThere is a mass in the liver.", True),
        ("No evidence of:\n- ascites\n\nImpression:\n- liver mass", True),
        ("Liver:\n- mass in segment 4", True),
        ("No evidence of:\nascites\nliver mass", None),
        ("Pertinent negatives:\n- liver mass", None),
        ("Differential:\n- renal cell carcinoma\n- cyst", None),
        ("Liver mass ...... no\nRenal mass      no", False),
        ("Pancreatic mass\tNo\nAscites\tYes", False),
        ("Liver mass, no\nAscites, yes", False),
        ("No signs of\n- liver metastases\n- pancreatic mass", None),
        ("No evidence of:\n- liver mass greater than 1 cm", None),
        ("Bulky soft tissue encases the aorta. No adrenal masses.", None),
        ("Complex 3 cm renal cyst, Bosniak III. No liver mass.", None),
        ("Renal mass - yes\nAscites - no", True),
        ("Liver mass: not assessed\nThe spleen is normal.", None),
        ("Liver mass - equivocal", None),
        ("Finding | Present | Size\nLiver mass | N | -", None),
        ("[ ] Liver mass\n[x] Ascites", None),
        ("We are not able to rule out a tumour of the liver.", None),
        ("Without contrast the liver cannot be assessed for a mass.", None),
        ("Dilated duct and atrophy of the pancreas. No liver mass.", None),
        ("History: pancreatic cancer.\nFindings: No liver mass. No adrenal mass.", None),
        ("The opacity in the lung is possibly consistent with a mass.", None),
        ("A 3 cm prominence may be partly due to a thyroid mass.", None),
        ("Repeat the scan to make sure there is no lung mass.", None),
        ("The spleen is enlarged. The liver and kidneys are normal in size.", None),
        ("There are no findings compatible with a liver tumour.", False),
        ("Nie stwierdzono zmian ogniskowych, tumor wykluczony.", None),
    ],
)
def test_layouts_and_hedges_are_read_or_left_open(text, present):
    (claim,) = (one for one in read_by_rules(text) if one.attribute == "tumour_present" and not one.organ)
    assert claim.value is present and (present is not None or claim.doubt)


@pytest.mark.parametrize(
    ("text", "organ"),
    [
        ("The pancreas is atrophic. There is a 2 cm mass.", "pancreas"),
        ("Left pleural effusion is present. There is a 2 cm mass.", None),
        ("Some contrast remains in the distal oesophagus. There is a 2 cm mass.", None),
    ],
)
def test_an_organ_carries_over_only_from_a_sentence_about_it(text, organ):
    assert values(text).get("tumour_organ") == organ


@pytest.mark.parametrize(
    ("text", "cleared"),
    [
        ("The liver and adrenal glands are normal.", {"liver", "adrenal"}),
        ("The liver is normal in size.", set()),
        ("The pulmonary vasculature and the spleen are normal.", {"spleen"}),
    ],
)
def test_only_a_whole_organ_that_is_normal_is_cleared(text, cleared):
    assert {claim.organ for claim in read_by_rules(text) if claim.organ and claim.value is False} == cleared


def test_one_of_several_unmeasured_tumours_does_not_give_their_place():
    found = values("Findings: A left lung nodule has grown.\nImpression: Multiple pulmonary metastases.")
    assert found["tumour_organ"] == "lung" and "tumour_location" not in found
