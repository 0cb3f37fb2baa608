import polars as pl
import pytest

import evenhand
from tests.surveying.corpus import card, decisions, write_cards

ANN = {
    "data": {"centres": 1, "countries": ["KR"]},
    "cohort": {"sex": {"female": 1, "male": 2}, "age_mean": 61.125},
}
BOB = {
    "data": {"centres": 2, "countries": ["Korea, Republic of", "US"]},
    "cohort": {"sex": "partial", "attributes": {"phase": {"venous": 3}}},
    "licences": [{"licence": ["MIT", "CC BY 4.0"], "extra_terms": ["no-training"], "terms": "A: b; c"}],
    "derived_from": [],
}


@pytest.fixture
def folder(tmp_path):
    return write_cards(tmp_path, [card("Liver", "Ann", **ANN), card("Liver", "Bob", **BOB)])


def outcome(folder, *rows):
    result = evenhand.survey(folder, decisions=decisions(*rows))
    return result.disagreements.filter(field="data.centres")["decision"][0], " ".join(
        result.skipped["problem"]
    )


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("agree with Bob", "2"),
        ("ann", "1"),
        ("7", "7"),
        ("Not reported", "not reported"),
        ("n/a", "not applicable"),
    ],
)
def test_a_decision_is_a_screener_or_a_value(folder, typed, value):
    assert outcome(folder, ("liver", "data.centres", typed, "Cy")) == (value, "")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("Liver", "data.centres", "several"), "should be a number"),
        (("Liver", "data.centres", "?"), "decides nothing"),
        (("Liver", "data.centres", "agree with Eve"), "names no screener"),
        (("Lung", "data.centres", "3"), "No task is named"),
        (("Liver", "data.centre", "3"), 'Did you mean "data.centres"'),
        (("Liver", "access.approval", "yes"), "do not differ"),
    ],
)
def test_a_bad_decision_is_reported_and_settles_nothing(folder, row, message):
    decision, problem = outcome(folder, (*row, "Cy"))
    assert decision is None
    assert message in problem


def test_two_different_decisions_settle_nothing(folder):
    assert (
        outcome(folder, ("Liver", "data.centres", "1", "Cy"), ("Liver", "data.centres", "2", "Di"))[0] is None
    )


@pytest.mark.parametrize("side", ["answer_1", "answer_2"])
def test_every_answer_pasted_as_the_decision_reads_back_as_itself(folder, side):
    sheet = evenhand.survey(folder).disagreements
    assert sheet.height == 7
    again = evenhand.survey(folder, decisions=sheet.with_columns(decision=side)).disagreements
    assert again["decision"].to_list() == sheet[side].to_list()


def test_agreeing_with_a_screener_who_has_since_changed_their_answer_settles_nothing(folder):
    sheet = (
        evenhand.survey(folder)
        .disagreements.filter(field="data.centres")
        .with_columns(decision=pl.lit("Ann"))
    )
    write_cards(folder, [card("Liver", "Ann", data={"centres": 9})])
    assert 'now answers "9", not "1"' in evenhand.survey(folder, decisions=sheet).skipped["problem"][0]
