import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

import evenhand
from evenhand.study.synthetic.field import screened, true_cards
from evenhand.surveying.agreement import cohen_kappa
from tests.surveying.corpus import as_frame, card, write_cards


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=40))
def test_kappa_matches_scikit_learn(pairs):
    if len({answer for pair in pairs for answer in pair}) == 1:
        assert cohen_kappa(pairs) is None
    else:
        assert cohen_kappa(pairs) == pytest.approx(cohen_kappa_score(*zip(*pairs, strict=True)), abs=1e-12)


def test_every_fields_kappa_matches_scikit_learn_on_the_raw_cells():
    sheet = as_frame(screened(true_cards(80, 3), 3)).fill_null("")
    agreement = evenhand.survey(sheet).agreement.drop_nulls("kappa")
    rows = [row for row in agreement.iter_rows(named=True) if row["field"] != "licences"]
    assert sum(row["kappa"] < 1 for row in rows) > 5
    for row in rows:
        first, second = sheet[row["field"]][::2], sheet[row["field"]][1::2]
        assert row["kappa"] == pytest.approx(cohen_kappa_score(first.to_list(), second.to_list()))
        assert row["percent"] == pytest.approx(100 * (first == second).mean())


def test_other_words_for_the_same_answer_are_no_disagreement(tmp_path):
    ann = {
        "task": {"modalities": ["MR", "CT"]},
        "data": {"countries": ["USA", "Germany"]},
        "cohort": {"population": "Adults with liver cancer", "selection": "missing"},
    }
    bob = {
        "task": {"modalities": "ct; MRI"},
        "data": {"countries": "DE, United States"},
        "cohort": {"population": "HCC patients"},
    }
    cards = [card("Liver", "Ann", "CC-BY-4.0", **ann), card("liver ", "Bob", "cc by 4.0", **bob)]
    result = evenhand.survey(write_cards(tmp_path, cards))
    assert result.disagreements.is_empty()
    assert result.catalogue.height == 1


@pytest.mark.parametrize(
    ("ann", "bob"),
    [
        ({"splits": {"validation": "not applicable"}}, {}),
        ({"access": {"approval": False}}, {"access": {"approval": None}}),
        ({"licences": []}, {"licences": None}),
        ({"licence": "CC BY 4.0"}, {"licence": "CC BY-NC 4.0"}),
        ({"cohort": {"age": "reported"}}, {"cohort": {"age": "mean 61"}}),
        ({"cohort": {"selection": "partial: only dates"}}, {"cohort": {"selection": "consecutive"}}),
    ],
)
def test_answers_that_could_change_a_figure_disagree(tmp_path, ann, bob):
    cards = [card("Liver", "Ann", **ann), card("Liver", "Bob", **bob)]
    assert evenhand.survey(write_cards(tmp_path, cards)).disagreements.height == 1


def test_a_majority_of_three_screeners_settles_nothing(tmp_path):
    cards = [card("Liver", who, access={"approval": who == "Cy"}) for who in ("Ann", "Bob", "Cy")]
    result = evenhand.survey(write_cards(tmp_path, cards))
    assert result.disagreements.select("answer_1", "answer_3", "status").rows() == [
        ("no", "yes", "unsettled")
    ]
    assert result.agreement.filter(field="access.approval").select("agreed", "pairs").row(0) == (1, 3)
