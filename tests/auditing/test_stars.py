import csv
from itertools import product

import pytest

from evenhand.auditing.licence_names import identify
from evenhand.auditing.stars import grade, part_stars


@pytest.fixture(scope="module")
def published(shared_data):
    with (shared_data / "rdp" / "grades.csv").open(encoding="utf-8") as file:
        return [row | {"failed": set(row["failed_criteria"].split())} for row in csv.DictReader(file)]


def test_failed_criteria_give_every_published_grade(published):
    assert len(published) == 67
    assert [sum(part_stars(row["failed"]).values()) for row in published] == [
        float(row["stars"]) for row in published
    ]


def test_cards_get_the_published_grades(published, card):
    """The licence alone decides A, D and E; the graders' facts of access and scope go into the card."""
    stand_ins = {"unlicensed": [], "inconsistent": ["CC BY 4.0", "CC BY-NC 4.0"]}
    graded = 0
    for row in published:
        name, failed = row["licence"], row["failed"]
        if name in (
            "custom",
            "all rights reserved",
        ):  # the file holds neither their terms nor one grade for them
            continue
        assert name in stand_ins or identify(name)
        entries = [
            {"licence": one, "covers_all": not {"B.2.1", "B.2.2"} & failed}
            for one in stand_ins.get(name, [name])
        ]
        stars = grade(card(licences=entries, bulk_download="C.1" not in failed, approval="C.2" in failed))
        assert stars.low == stars.high == float(row["stars"]), row["resource"]
        assert {one.criterion for one in stars.failures} == failed - {"B.2.2"}, row["resource"]
        graded += 1
    assert graded == 41


@pytest.mark.parametrize(
    ("licence", "changes", "low", "high"),
    [
        ("CC BY-NC-ND 4.0", {}, 3, 3),
        ("GPL-3.0", {}, 3, 3),
        ("CC BY 4.0", {"registration": True}, 5, 5),
        ("CC BY 4.0", {"context_limited": True, "approval": True}, 4.5, 4.5),
        ("CC BY 4.0", {"agreement": True}, 4, 4),
        ("CC BY 4.0", {"available": False}, 4, 4),
        ("CC BY 4.0", {"access": None}, 3.5, 5),
        ("CC BY 4.0", {"licences": None}, 1, 5),
        ("unknown", {}, 1, 5),
        ("none", {}, 1, 1),
        ("all rights reserved", {}, 1, 1),
        ("custom", {}, 2.5, 4.5),
        ("You may modify and share the data for any purpose.", {}, 4.5, 4.5),
        ("You may modify and share the data for non-commercial purposes.", {}, 3.5, 3.5),
        ("The data must not be shared.", {}, 2.5, 2.5),
    ],
)
def test_stars_follow_the_rubric(card, licence, changes, low, high):
    stars = grade(card(licence, **changes))
    assert (stars.low, stars.high) == (low, high)
    assert sum(part.low for part in stars.parts()) == low
    assert sum(part.high for part in stars.parts()) == high


def test_range_spans_every_way_to_fill_in_a_silent_card(card):
    flags = ("available", "approval", "context_limited", "agreement")
    for licence in ("CC0", "CC BY-NC 4.0", "none"):
        filled = [
            grade(card(licence, **dict(zip(flags, values, strict=True)))).low
            for values in product((True, False), repeat=4)
        ]
        silent = grade(card(licence, access=None))
        assert (silent.low, silent.high) == (min(filled), max(filled))
