import pytest

from evenhand.auditing.reuse import answers

TWO_SOURCES = {"licences": [{"licence": "CC BY 4.0"}, {"licence": "CC BY-NC 4.0"}]}


@pytest.mark.parametrize(
    ("licence", "changes", "train_sell_share_change"),
    [
        ("CC BY 4.0", {}, "yes yes yes yes"),
        ("CC BY-NC 4.0", {}, "yes no yes yes"),
        ("CC BY-SA 4.0", {}, "yes unclear yes yes"),
        ("CC BY-NC-ND 4.0", {}, "unclear no yes no"),
        ("CC BY 4.0, no redistribution", {}, "yes yes unclear unclear"),
        ("For this challenge only", {}, "no no no no"),
        ("custom", {}, "unclear unclear unclear unclear"),
        ("none", {}, "no no no no"),
        ("CC BY 4.0", TWO_SOURCES, "yes unclear yes yes"),
        ("CC BY-NC 4.0", {"agreement": True}, "unclear no unclear unclear"),
        ("CC BY 4.0", {"agreement": None}, "unclear unclear unclear unclear"),
        ("CC0", {"derived_from": [{"licence": "CC BY-NC 4.0"}]}, "unclear unclear unclear unclear"),
    ],
)
def test_answers_follow_the_terms(card, licence, changes, train_sell_share_change):
    found = answers(card(licence, **changes))
    assert [answer.verdict for answer in found] == train_sell_share_change.split()
    assert all(answer.why for answer in found)


def test_merging_matches_the_creative_commons_compatibility_chart(card):
    chart = {
        "CC0": "yyynyyn",
        "CC BY": "yyynyyn",
        "CC BY-SA": "yyynnnn",
        "CC BY-ND": "nnnnnnn",
        "CC BY-NC": "yynnyyn",
        "CC BY-NC-SA": "yynnyyn",
        "CC BY-NC-ND": "nnnnnnn",
    }
    others = [card(licence) for licence in chart]
    for licence, row in chart.items():
        assert "".join(answer.verdict[0] for answer in answers(card(licence), others)[4:]) == row, licence
