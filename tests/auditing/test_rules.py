"""Each rule fires on one case and stays quiet on a near miss."""

from itertools import product

import polars as pl
import pytest

from evenhand.auditing.access_rules import review_cases
from evenhand.auditing.rules import REVIEW_RULES, RULES
from evenhand.auditing.verb import audit

NC, SA = "CC BY-NC 4.0", "CC BY-SA 4.0"


def sources(*names):
    return {"licences": [{"source": f"place {number}", "licence": name} for number, name in enumerate(names)]}


def added(licence, *terms):
    return {"licences": [{"licence": licence, "extra_terms": list(terms)}]}


def reuses(earlier, attributed=True, **changes):
    return {"derived_from": [{"name": "earlier", "licence": earlier, "attributed": attributed}], **changes}


def table(**columns):
    return pl.DataFrame({"case": [f"c{n}" for n in range(len(next(iter(columns.values()))))], **columns})


def sexes(female, male):
    return ["F"] * female + ["M"] * male


REVIEW = [
    ("registration-restrictive", {"licence": NC, "registration": True}, {"licence": NC}),
    ("registration-restrictive", {"licence": "custom", "registration": True}, {"licence": "custom"}),
    ("extra-agreement", {"agreement": True}, {"agreement": True, "licences": [], "available": False}),
    ("approval-restrictive", {"licence": NC, "approval": True}, {"licence": NC}),
    ("no-derivatives", {"licence": "CC BY-NC-ND 4.0"}, {"licence": "CC BY-NC-SA 4.0"}),
    ("no-derivatives", added("custom", "no-derivatives"), added("custom", "no-redistribution")),
    ("context-restrictive", {"licence": NC, "context_limited": True}, {"licence": NC}),
    ("software-licence", {"licence": "Apache License, Version 2.0"}, {"licence": "ODbL"}),
    ("registration-open", {"licence": SA, "registration": True}, {"licence": SA}),
    ("data-unavailable", {"available": False}, {"available": False, "licences": []}),
    ("approval-open", {"licence": "CC0", "approval": True}, {"licence": "CC0"}),
    ("context-open", {"licence": "PDDL", "context_limited": True}, {"licence": "PDDL"}),
    (
        "conflicting-sources",
        sources("CC BY 4.0", NC),
        sources("CC BY 4.0", "creativecommons.org/licenses/by/4.0/"),
    ),
    (
        "conflicting-sources",
        sources("CC BY", "CC BY 3.0", "CC BY 4.0"),
        sources("CC BY", "CC BY 3.0", "none"),
    ),
    ("licence-missing", {"licences": []}, {"licence": "custom"}),
    ("licence-missing", {"licence": "none"}, {"licence": "none", "available": False}),
    ("licence-missing", {"licences": None}, {"licences": None, "unsettled": {"licences": {}}}),
    ("contradictory-terms", added("CC BY 4.0", "no-redistribution"), added("CC BY 4.0", "attribution")),
    ("contradictory-terms", added("CC BY 4.0", "no-commercial-use"), added(NC, "no-commercial-use")),
    ("contradictory-terms", {"licence": "CC0, for research use only"}, {"licence": "For research use only"}),
    ("upstream-violation", reuses("CC BY 4.0", False), reuses("CC0", False)),
    ("upstream-violation", reuses(SA), reuses("CC BY-SA 3.0", licence=SA)),
    ("upstream-violation", reuses(SA, licence="CC BY-NC-SA 4.0"), reuses(NC, licence="CC BY-NC-SA 4.0")),
    ("upstream-violation", reuses(NC), reuses("CC BY 4.0", licence=NC)),
    ("incompatible-combination", {"licence": [SA, NC]}, {"licence": ["CC BY 4.0", NC]}),
    ("incompatible-combination", {"licence": f"{SA} AND ODbL-1.0"}, {"licence": f"{SA} OR ODbL-1.0"}),
]

TWO_SPLITS = ["train", "train", "test"]
HALVES = {"attributes": {"sex": {"female": "50%", "male": "50%"}}}
HALF_SPLITS = ["train"] * 100 + ["test"] * 100
WAIVER = [{"rule": "registration-open", "reason": "It only counts downloads."}]
FURTHER = [
    (
        "terms-not-understood",
        {"licences": [{"licence": "CC BY", "terms": "You must delete the scans after a year."}]},
        {"licences": [{"licence": "CC BY", "terms": "You must cite our paper."}]},
    ),
    (
        "documentation-not-found",
        {"ethics": {"approval": "not found"}},
        {"ethics": {"approval": "not reported"}},
    ),
    ("design-pitfall", {"protocol": "autopet-2022"}, {"protocol": "midog"}),
    ("terms-unreported", {"approval": None}, {"approval": False}),
    ("terms-unreported", reuses("CC BY 4.0", None), reuses("CC0", None)),
    ("licence-unrecognised", {"licence": "CC BY-CN 4.0"}, {"licence": "cc by-nc 4.0"}),
    ("rights-reserved", {"licence": "All rights reserved"}, {"licence": "CC BY 4.0, some rights reserved"}),
    ("custom-terms", {"licence": "custom"}, {"licence": "CDLA-Permissive-2.0"}),
    ("promise-broken", {"promised_licence": "CC BY", "licence": NC}, {"promised_licence": "CC BY"}),
    (
        "promise-broken",
        {"promised_licence": NC, **added(NC, "no-redistribution")},
        {"promised_licence": NC, "licence": NC},
    ),
    (
        "record-conflict",
        {"records": ["open.json"], "approval": True},
        {"records": ["open.json"], "approval": None},
    ),
    (
        "count-mismatch",
        {"splits": {"training": 3}, "cases": table(split=TWO_SPLITS)},
        {"splits": {"training": 2, "validation": 9}, "cases": table(split=TWO_SPLITS)},
    ),
    (
        "distribution-mismatch",
        {"cohort": {"sex": {"female": "35%"}}, "cases": table(gender=sexes(1, 2))},
        {"cohort": {"sex": {"female": "33%"}}, "cases": table(gender=sexes(1, 2))},
    ),
    (
        "patient-overlap",
        {"cases": table(split=TWO_SPLITS, patient=["a", "b", "B"])},
        {"cases": table(split=["train", "Training", "test"], patient=["a", "a", "b"])},
    ),
    (
        "documentation-partial",
        {"cohort": {"age_mean": 60}},
        {"cohort": {"age_mean": 60, "age": {"<60": 4, "60+": 5}}},
    ),
    ("country-unrecognised", {"data": {"countries": ["Germny"]}}, {"data": {"countries": ["Deutschland"]}}),
    (
        "narrow-geography",
        {"data": {"countries": ["US", "Mexico"]}},
        {"data": {"countries": ["US", "Brazil"]}},
    ),
    ("single-centre", {"data": {"centres": 1}}, {"data": {"centres": 2}}),
    ("single-device", {"data": {"devices": 1}}, {"data": {"devices": 2}}),
    (
        "population-gap",
        {"population": HALVES, "cases": table(sex=sexes(400, 600))},
        {"population": HALVES, "cases": table(sex=sexes(410, 590))},
    ),
    (
        "split-shift",
        {"cases": table(split=HALF_SPLITS, sex=sexes(50, 50) + sexes(25, 75))},
        {"cases": table(split=HALF_SPLITS, sex=sexes(50, 50) + sexes(39, 61))},
    ),
    (
        "policy-licence",
        {"policy": {"allowed_licences": ["CC BY-SA"]}},
        {"policy": {"allowed_licences": ["CC BY"]}},
    ),
    (
        "policy-required",
        {"policy": {"required": ["ethics"]}, "ethics": {"approval": "partial"}},
        {"policy": {"required": ["ethics"]}, "ethics": {"approval": "not applicable"}},
    ),
    (
        "policy-stars",
        {"policy": {"min_stars": 4.5}, "licence": NC},
        {"policy": {"min_stars": 4}, "licence": NC},
    ),
    ("waiver-unused", {"waivers": WAIVER}, {"waivers": WAIVER, "registration": True}),
]


@pytest.fixture
def findings(document, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "open.json").write_text('{"metadata": {"title": "A record", "access_right": "open"}}')

    def run(changes):
        changes = dict(changes)
        options = {name: changes.pop(name) for name in ("cases", "policy", "population") if name in changes}
        return audit(document(**changes), **options).findings

    return run


@pytest.mark.parametrize(("rule", "firing", "near_miss"), REVIEW)
def test_review_rule_fires_alone_and_a_near_miss_fires_none(findings, rule, firing, near_miss):
    of_review = pl.col("rule").is_in([one.id for one in REVIEW_RULES])
    assert findings(firing).filter(of_review)["rule"].to_list() == [rule]
    assert findings(near_miss).filter(of_review).is_empty()


@pytest.mark.parametrize(("rule", "firing", "near_miss"), FURTHER)
def test_further_rule_fires_and_its_near_miss_does_not(findings, rule, firing, near_miss):
    assert rule in findings(firing)["rule"]
    assert rule not in findings(near_miss)["rule"]


def test_documentation_missing_fires_until_the_item_is_given(findings):
    def about_tools(changes):
        return findings(changes).filter(pl.col("fix").str.contains("annotation.tools"))["rule"].to_list()

    assert about_tools({}) == about_tools({"annotation": {"tools": "TBD"}}) == ["documentation-missing"]
    assert about_tools({"annotation": {"tools": "3D Slicer 5.6"}}) == []


def test_every_rule_has_a_case_above():
    assert {rule for rule, *_ in REVIEW + FURTHER} | {"documentation-missing"} == set(RULES)
    assert len(REVIEW_RULES) == 15


def test_clean_open_card_has_only_notes_on_documentation(findings):
    assert set(findings({})["category"]) == {"documentation"}


@pytest.mark.parametrize("licence", ["CC BY 4.0", NC, "none"])
def test_silence_is_undecided_exactly_where_the_possible_answers_differ(card, licence):
    flags = ("available", "registration", "approval", "context_limited", "agreement")
    outcomes = {
        values: review_cases(card(licence, **dict(zip(flags, values, strict=True))))
        for values in product((True, False, None), repeat=5)
    }
    for values, cases in outcomes.items():
        completions = list(product(*((True, False) if value is None else (value,) for value in values)))
        for rule, fired in cases.items():
            possible = {outcomes[completion][rule] for completion in completions}
            assert fired == (possible.pop() if len(possible) == 1 else None), (values, rule)


def test_added_restriction_is_quoted(findings):
    sentence = "Users must not redistribute the scans"
    found = findings({"licences": [{"terms": f"Offered under CC BY 4.0. {sentence}. Thank you."}]})
    assert f"“{sentence}”" in found.filter(rule="contradictory-terms")["message"].item()
