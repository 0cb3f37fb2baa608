"""What people type where a licence's name belongs. The stars are worked out from the rubric."""

import pytest

from evenhand.auditing.access_rules import licence_findings, review_cases
from evenhand.auditing.stars import grade
from evenhand.auditing.statements import licence_group, licence_label
from evenhand.auditing.verb import audit


def verdict(card):
    stars = grade(card)
    return stars.low, stars.high, {one.rule.id for one in licence_findings(card)}


@pytest.mark.parametrize(
    "name",
    [
        "CC BY (Attribution)",
        "Attribution (CC BY)",
        "CC BY 4.0 (open access)",
        "CC BY 4.0 (permissive)",
        "The data will be released under CC BY 4.0",
        "CC0 (No Rights Reserved)",
    ],
)
def test_gloss_changes_nothing_and_passes_a_policy(card, document, name):
    assert verdict(card(name)) == (5, 5, set())
    result = audit(document(name), policy={"allowed_licences": ["CC BY", "CC0"]}, fail_on="warning")
    assert result.summary["passed"].item()


@pytest.mark.parametrize("name", ["CC BY + DUA", "CC BY after the embargo", "CC BY 4.0 except the test set"])
def test_words_not_understood_prove_no_right_to_reuse(card, document, name):
    assert verdict(card(name)) == (3, 5, {"licence-unrecognised"})
    assert audit([document(name), document(name="clean")]).answers[0].startswith("1 of 2 cards is free")


def test_card_that_reserves_all_rights_is_not_called_free_of_problems(document):
    assert audit([document("All rights reserved"), document(name="clean")]).answers[0].startswith("1 of 2 ")


@pytest.mark.parametrize("name", ["No licence stated", "no license specified", "None given", "not licensed"])
def test_saying_that_there_is_none_is_no_licence(card, name):
    assert verdict(card(name)) == (1, 1, {"licence-missing"})


@pytest.mark.parametrize("name", ["To be decided", "TBC", "pending", "not yet determined"])
def test_placeholder_is_not_reported(card, name):
    assert card(name) == card(None)
    assert card(ethics={"approval": name}).ethics.approval is None


@pytest.mark.parametrize("name", ["see website", "See LICENSE.txt", "Creative Commons", "open access"])
def test_no_licence_in_particular_decides_nothing(card, name):
    alone = card(name, registration=True, derived_from=[{"licence": "CC BY-SA", "attributed": True}])
    assert verdict(alone) == (1, 5, {"licence-unrecognised", "terms-unreported"})
    assert review_cases(alone)["no-derivatives"] is None
    assert licence_group(alone) == "not reported"
    assert verdict(card(licences=[name, "CC BY 4.0"])) == (5, 5, set())


def test_one_licence_with_and_without_its_version_is_named_once(card):
    assert licence_label(card(licences=["CC BY", "CC BY 4.0"])) == "CC-BY-4.0"
    assert licence_label(card(licences=["CC BY-NC", "CC BY 4.0"])) == "CC-BY-NC; CC-BY-4.0"


def test_gloss_is_not_taken_for_a_second_licence(card):
    assert licence_label(card("MIT (permissive)")) == "MIT"


def test_creative_commons_conflicts_with_a_licence_of_another_kind(card):
    assert review_cases(card(licences=["Creative Commons", "MIT"]))["conflicting-sources"]
