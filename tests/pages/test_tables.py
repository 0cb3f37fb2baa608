"""Filters, sort orders and the lookup of two teams, in a page without charts."""

import subprocess

import polars as pl
import pytest
from playwright.sync_api import expect

from evenhand.core.part import Part, Provenance
from evenhand.pages.blocks import Heading, Lookup, Section, Table
from evenhand.pages.page import render_page

RANGES = [
    "-3 to -1",
    "under 5",
    "5 to 20",
    "<20",
    "20 to under 100",
    "100.25 to 101",
    "100.5",
    "1,200",
    "≥2000",
]
TERMS = ["male", "female", "CT", "restrictive", "PET-CT", "CTA", "北京大学", "Zürich", "0.5"]
TEAMS = [f"Team {number}" for number in range(1, 61)]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    words = pl.DataFrame({"range": RANGES[::-1] + [None] * 9, "term": TERMS + [""] * 9})
    board = Table(
        "board",
        "Board",
        pl.DataFrame({"team": TEAMS, "rank": range(1, 61)}),
        {"rank": "Rank", "team": "Team"},
    )
    tested = [(a, b, "better", 0.01) for at, a in enumerate(TEAMS[:12]) for b in TEAMS[at + 1 : 12]]
    rows = pl.DataFrame(tested, ["better", "worse", "verdict", "p"], orient="row")
    pairs = Table("pairs", "Pairs", rows, {name: name for name in rows.columns})
    blocks = [
        Table("words", "Words", words, {"range": "Range", "term": "Term"}),
        board,
        Heading("Gaps"),
        Lookup("Compare", board, pairs, {"better": "{better} beats {worse}."}, "Not tested."),
        pairs,
    ]
    path = tmp_path_factory.mktemp("tables") / "report.html"
    path.write_text(render_page("T", [Part("ranking")], [Section("Who?", [], blocks)], Provenance()), "utf-8")
    return path


def cells(page, table, number):
    return page.locator(f"#table-{table} td:nth-child({number})").all_text_contents()


def test_filters_match_words_and_ranges_sort_as_numbers(visit, report):
    page = visit(report)
    page.get_by_role("button", name="Range").click()
    assert cells(page, "words", 1) == RANGES + [""] * 9
    kept = {
        "male": {"male"}, "ct": {"CT", "PET-CT"}, "restr": {"restrictive"}, "ale": set(), "大学": {"北京大学"},
        "zurich": {"Zürich"}, "0.5": {"0.5"}, "pet ct": {"PET-CT"},
    }  # fmt: skip
    for search, terms in kept.items():
        page.locator("#table-words").get_by_label("Filter").fill(search)
        assert set(cells(page, "words", 2)) == terms, search


def test_two_teams_give_their_comparison(visit, report):
    page = visit(report)
    for table in ("board", "pairs"):
        page.locator(f"#table-{table}").get_by_label("Filter").fill("team 12 Team 1")
    assert (
        cells(page, "board", 2) == cells(page, "pairs", 1) + cells(page, "pairs", 2) == ["Team 1", "Team 12"]
    )
    lookup = page.locator(".lookup")
    lookup.get_by_label("Team", exact=True).select_option("Team 7")
    lookup.get_by_label("Against").select_option("Team 3")
    assert lookup.get_by_role("status").inner_text() == "Team 3 beats Team 7. p: 0.010."
    lookup.get_by_label("Against").select_option("Team 60")
    assert lookup.get_by_role("status").inner_text() == "Not tested."
    assert lookup.locator("td").all_text_contents() == ["7", "Team 7", "60", "Team 60"]


def test_a_link_keeps_the_choices_and_a_phone_reaches_every_section(visit, report):
    page = visit(report, width=390)
    page.locator(".lookup").get_by_label("Against").select_option("Team 9")
    page.locator("#table-board").get_by_role("button", name="Team").dblclick()
    for name, heading in (("Methods", "#methods h2"), ("Gaps", "h3")):
        expect(page.locator("nav summary")).to_be_in_viewport()
        page.locator("nav summary").click()
        page.get_by_role("link", name=name).click()
        expect(page.locator(heading)).to_be_in_viewport()
    shared = visit(report, width=390, at="#" + page.url.partition("#")[2])
    expect(shared.locator("h3")).to_be_in_viewport()
    assert shared.get_by_label("Against").input_value() == "Team 9"
    assert cells(shared, "board", 2)[0] == "Team 60"


def test_print_holds_all_rows_and_names_the_filters(visit, report, program, tmp_path):
    page = visit(report, at="#table-words.filter=male")
    page.pdf(path=tmp_path / "print.pdf")
    text = subprocess.check_output([program("pdftotext"), "-layout", tmp_path / "print.pdf", "-"], text=True)
    assert "Team 60" in text and "Filtered by “male”: 1 of 18 rows." in text and "female" not in text
    assert len(cells(page, "board", 1)) == 25
