import pytest

import evenhand
from evenhand.auditing.access_rules import review_cases
from evenhand.auditing.card import value_at
from evenhand.auditing.read.cards import parse_card
from evenhand.study.synthetic.field import true_cards
from evenhand.surveying import audit_questions, questions
from evenhand.surveying.form import BLANK, FIELDS, with_values
from tests.surveying.corpus import card, figure, write_cards

STATES = ("count", "total", "not_reported", "unsettled")


@pytest.fixture
def survey(tmp_path):
    return lambda *cards: evenhand.survey(write_cards(tmp_path, cards))


def test_an_unsettled_licence_is_not_a_missing_one(survey):
    result = survey(card("Liver", "Ann", "CC BY 4.0"), card("Liver", "Bob", "CC BY-ND 4.0"))
    assert figure(result, "licence-missing", *STATES) == (0, 1, 0, 0)
    for item in ("no-derivatives", "uncertain", "any-case", "licence:not reported", "stars:not reported"):
        assert figure(result, item, *STATES) == (0, 0, 0, 1)


def test_a_rule_that_fires_whoever_is_right_still_counts(survey):
    both = {"access": {"registration": True}}
    result = survey(
        card("Liver", "Ann", "CC BY-NC 4.0", **both), card("Liver", "Bob", "CC BY-ND 4.0", **both)
    )
    assert figure(result, "registration-restrictive", *STATES) == (1, 1, 0, 0)


def test_a_rule_that_needs_one_answer_of_each_screener_is_unsettled(survey):
    ann, bob = card("Liver", "Ann", "CC BY-NC 4.0"), card("Liver", "Bob", access={"registration": True})
    assert not any(review_cases(parse_card(one, ""))["registration-restrictive"] for one in (ann, bob))
    assert figure(survey(ann, bob), "registration-restrictive", *STATES) == (0, 0, 0, 1)


def test_an_unsettled_description_is_not_a_gap(survey):
    result = survey(card("Liver", "Ann", annotation={"tools": "ITK-SNAP"}), card("Liver", "Bob"))
    assert figure(result, "undocumented:tools", *STATES) == (0, 0, 0, 1)


def test_every_question_names_all_the_fields_that_it_reads():
    """Otherwise an open field would be read as blank."""
    measures = [*questions.choices(), *questions.amounts(["USD"]), *audit_questions.yes_no_questions()]
    measures += [*audit_questions.choices(), *audit_questions.amounts()]
    extra = {"derived_from": [{"name": "Old", "licence": "CC BY-SA 4.0", "attributed": False}]}
    for index, document in enumerate(true_cards(60, 0)):
        whole = parse_card(document | (extra if index % 3 == 0 else {}), "")
        for measure in measures:
            assert set(measure.fields) <= set(FIELDS)
            only = with_values(BLANK, {name: value_at(whole, name) for name in measure.fields})
            assert measure.read(only) == measure.read(whole)


def held(name, year=None, **more):
    return {"challenge": {"name": name, "year": year, **more}}


def test_one_name_in_two_challenges_or_editions_is_two_tasks(survey):
    events = [held("A", 2020), held("A", 2021), held("B", 2020)]
    result = survey(*(card("Task 1", who, **event) for event in events for who in ("Ann", "Bob")))
    assert result.catalogue["task"].to_list() == ["Task 1 (A, 2020)", "Task 1 (A, 2021)", "Task 1 (B, 2020)"]
    assert result.disagreements.is_empty()


def test_two_screeners_with_two_years_disagree_about_one_task(survey):
    result = survey(card("Liver", "Ann", **held("A", 2020)), card("Liver", "Bob", **held("A", 2021)))
    assert result.disagreements["field"].to_list() == ["challenge.year"]
    assert figure(result, "year:not reported", *STATES) == (0, 0, 0, 1)


def test_punctuation_tells_tasks_apart(survey):
    assert survey(card("Task 1.1", "Ann"), card("Task 11", "Bob")).catalogue.height == 2


def test_a_screener_who_contradicts_themself_is_reported_not_chosen_from(survey):
    result = survey(
        card("Liver", "Ann", "MIT"), card("Liver", "Ann"), card("Lung", "Ann"), card("Lung", "Ann")
    )
    assert result.catalogue["task"].to_list() == ["Lung"]
    assert result.skipped.height == 2


def test_cards_with_one_name_and_no_screener_are_tasks_of_their_own(survey):
    result = survey(card("Liver"), card("Liver", licence="MIT"))
    assert figure(result, "software-licence") == (1, 2)
    assert any("each counts as a task" in note for note in result.notes)


def test_a_challenge_counts_once_and_is_unsettled_where_its_tasks_differ(survey):
    result = survey(
        card("a1", **held("A", 2020, venue="ISBI")),
        card("a2", **held("A")),
        card("b1", **held("B", 2020, venue="ISBI")),
        card("b2", **held("B", 2020, venue="MIDL")),
    )
    assert figure(result, "year:2020", "level", "count", "total") == ("challenge", 2, 2)
    assert figure(result, "venue:ISBI", *STATES) == (1, 1, 0, 1)


def test_editions_of_a_series_widen_an_interval_like_tasks_of_a_challenge(tmp_path):
    def interval(folder, event):
        cards = [card(f"t{n}", access={"approval": n // 4 % 2 == 0}, **event(n)) for n in range(40)]
        return figure(evenhand.survey(write_cards(tmp_path / folder, cards)), "approval-open", "low", "high")

    apart = interval("apart", lambda n: held(f"c{n}"))
    together = interval("together", lambda n: held(f"c{n // 4}"))
    assert interval("series", lambda n: held(f"c{n}", series=f"s{n // 4}")) == together
    assert together[0] < apart[0] - 10
