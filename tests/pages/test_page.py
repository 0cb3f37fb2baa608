import re
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import polars as pl
import pytest
from playwright.sync_api import expect

from evenhand.core.part import Part, Provenance
from evenhand.pages.blocks import Chart, Section
from evenhand.pages.page import render_notebook, render_page


@pytest.fixture(scope="module")
def report(section, awkward, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    parts = [Part("ranking", notes=awkward)]
    path.write_text(render_page(awkward[0], parts, [section], Provenance(inputs={awkward[0]: "0"})), "utf-8")
    return path


def column(page, table, number):
    return page.locator(f"#table-{table} td:nth-child({number})").all_text_contents()


def labels(page, chart):
    page.wait_for_selector(f"#chart-{chart}[data-state=drawn]", state="attached")
    texts = page.locator(f"#chart-{chart} .role-axis-label text").all_text_contents()
    return [text.replace("\u200b", "") for text in texts]


def test_names_stay_text(visit, report, awkward):
    page = visit(report)
    assert page.evaluate("window.ran") is None
    assert page.title() == page.locator("h1").text_content() == awkward[0]
    assert column(page, "scores", 1) == list(awkward)
    assert set(awkward[1:]) <= set(labels(page, "bars"))
    page.locator("#chart-bars .mark-rect.role-mark path").first.hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text(awkward[0])


def test_one_choice_changes_every_chart_and_table(visit, report):
    page = visit(report)
    assert column(page, "scores", 2)[0] == "0.100"
    page.locator("#chart-bars").get_by_label("Metric", exact=True).select_option("hd95")
    assert column(page, "scores", 2)[0] == "10.00"
    assert "100" in labels(page, "bars")
    assert "10" in labels(page, "folded")
    page.locator("#chart-bars summary").press("Enter")
    assert page.locator("#chart-bars tbody tr").last.inner_text().split("\t") == ["Müller's office", "100.0"]
    page.get_by_text("More", exact=True).click()
    page.locator("#chart-folded").get_by_label("Team", exact=True).select_option("constructor")
    assert {"constructor", "50"} <= set(labels(page, "folded"))
    page.go_back()
    page.go_back()
    expect(page.locator("#chart-bars").get_by_label("Metric", exact=True)).to_have_value("dice")
    assert column(page, "scores", 2)[0] == "0.100"


def test_keyboard_sorts_by_value_over_all_rows_with_blanks_last(visit, report):
    page = visit(report)
    page.locator("#table-many").get_by_label("Filter").focus()
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert column(page, "many", 2)[:2] == ["-3.000", "-2.000"]
    page.keyboard.press("Enter")
    assert column(page, "many", 2)[:2] == ["1,995.0", "1,994.0"]
    assert page.locator("#table-many th").last.get_attribute("aria-sort") == "descending"


def test_filter_searches_rows_that_are_not_shown(visit, report):
    page = visit(report)
    table = page.locator("#table-many")
    assert table.get_by_role("status").text_content() == "25 of 2,000 rows."
    table.get_by_label("Filter").fill("C1999")
    assert column(page, "many", 1) == ["c1999"]
    table.get_by_label("Filter").fill("c")
    table.get_by_text("Show 500 more").click()
    assert column(page, "many", 1) == [f"c{at}" for at in range(525)]


def test_print_has_folded_charts_drawn_at_the_width_of_the_paper(visit, report, program, tmp_path):
    page = visit(report, width=360)
    assert "0.08" not in labels(page, "folded")
    page.pdf(path=tmp_path / "print.pdf")
    text = subprocess.check_output([program("pdftotext"), "-layout", tmp_path / "print.pdf", "-"], text=True)
    folded = text.partition("One team")[2].partition("As above.")[0]
    assert "0.08" in folded  # a tick that the narrow screen had no room for
    assert "Save SVG" not in text
    assert page.locator("details[open]").count() == 0


def test_a_phone_gets_whole_labels_and_needs_no_sideways_scrolling(visit, report, awkward):
    page = visit(report, width=360)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("#chart-bars svg").bounding_box()["width"] <= 340
    drawn = [label.replace(" ", "") for label in labels(page, "bars")]
    assert {name.replace(" ", "") for name in awkward} <= set(drawn)


def test_a_saved_chart_names_its_choices(visit, report):
    page = visit(report, at="#metric=hd95")
    with page.expect_download() as saved:
        page.locator("#chart-bars").get_by_text("Save SVG").click()
    texts = set(ElementTree.parse(saved.value.path()).getroot().itertext())
    assert {"a_b & 50%", "Scores", "Metric: hd95"} <= texts
    assert saved.value.suggested_filename == "bars--hd95.svg"


def test_without_scripts_the_first_rows_and_text_alternatives_show(visit, report, awkward):
    page = visit(report, wait=False, java_script_enabled=False)
    assert column(page, "scores", 1) == list(awkward)
    assert page.locator("#chart-bars .canvas").inner_text() == f"{awkward[0]} has least."


def test_in_a_notebook_the_report_runs_in_its_own_frame(visit, report, section, awkward, tmp_path):
    path = tmp_path / "notebook.html"
    cell = render_notebook("Title", [section], report.read_text("utf-8"))
    path.write_text(f'<meta charset="utf-8"><link rel="icon" href="data:,">{cell}', "utf-8")
    page = visit(path, wait=False)
    assert page.locator("p").nth(1).text_content() == f"{awkward[0]} took part."
    page.get_by_text("The whole report").click()
    frame = page.frame_locator("iframe")
    expect(frame.locator("#chart-bars svg")).to_be_visible(timeout=60_000)
    frame.get_by_role("link", name="Methods").click()
    expect(frame.locator("#methods h2")).to_be_in_viewport()
    assert page.evaluate("window.ran") is None


def test_a_chart_taller_than_a_page_is_cut_between_rows_and_repeats_its_axis(
    visit, section, program, tmp_path
):
    teams = [f"The same long name of a university, and then number {at}" for at in range(50)]
    bars = next(block for block in section.blocks if isinstance(block, Chart))
    tall = replace(bars, data=pl.DataFrame({"team": teams, "value": 0.5}), choices=())
    tall = replace(tall, spec={**tall.spec, "height": {"step": 20}})
    path = tmp_path / "report.html"
    path.write_text(render_page("T", [Part("ranking")], [Section("S", [], [tall])], Provenance()), "utf-8")
    page = visit(path)
    axis, bar = (
        page.locator(part).first.bounding_box() for part in ("svg text:has-text('0.3')", ".role-mark path")
    )
    assert axis["y"] < bar["y"]  # on a screen, the scale comes before the rows
    page.pdf(path=tmp_path / "print.pdf", format="A4")
    text = subprocess.check_output([program("pdftotext"), "-layout", tmp_path / "print.pdf", "-"], text=True)
    pages = [page for page in text.partition("The numbers")[0].split("\f") if "0.3" in page]
    assert len(pages) > 1
    assert [int(at) for page in pages for at in re.findall(r"number (\d+)", page)] == list(range(50))
