"""One server and one browser, used as a person would."""

import csv
import re
import socket
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from evenhand import InputError
from evenhand.app.server import serve

TEAMS = ("</script><b>", "=1+1", "模型")
SHEETS = Path(__file__).parents[1] / "inputs" / "cases"


@pytest.fixture
def page(browser, server):
    asked, errors = [], []
    page = browser.new_context(reduced_motion="reduce").new_page()
    page.context.set_default_timeout(60_000)
    page.context.on("request", lambda request: asked.append(urlsplit(request.url)))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(server)
    yield page
    page.context.close()
    assert {url.netloc for url in asked if url.scheme not in ("data", "file")} == {urlsplit(server).netloc}
    assert not errors


def settled(page):
    page.wait_for_selector("form:not([aria-busy=true])")


def drop(page, zone, name, text):
    files = page.evaluate_handle(
        "([name, text]) => { const all = new DataTransfer(); all.items.add(new File([text], name)); return all; }",
        [name, text],
    )
    page.dispatch_event(zone, "drop", {"dataTransfer": files})
    page.get_by_label(f"Remove {name}").wait_for()


def give(page, *paths):
    page.get_by_label("Scores or predictions: choose files").set_input_files(paths)


def field(page, name):
    return page.locator(f'[name="{name}"]:not([type=hidden])')


def choose(page, name, value):
    field(page, name).select_option(value)
    settled(page)


def press(page, name):
    page.get_by_role("button", name=name).click()
    page.wait_for_load_state()
    settled(page)


def test_from_dropped_tables_to_a_report_that_the_study_file_reproduces(page, cli, tmp_path):
    rows = [
        f"{team},{n:03},{0.9 - 0.1 * at - n / 500},{at + n / 50},1"
        for at, team in enumerate(TEAMS)
        for n in range(24)
    ]
    scores = "\n".join(["who,scan no,dice,wobble,iou", *rows])
    (tmp_path / "my scores.csv").write_text(scores, "utf-8")
    cases = "case,sex,age\n" + "".join(f"{n:03},{'FM'[n % 2]},{40 + n}\n" for n in range(24))
    (tmp_path / "cases.csv").write_text(cases)

    give(page, tmp_path / "my scores.csv")
    drop(page, "#scores", "cases.csv", cases)
    press(page, "Use it as the table of cases")
    expect(page.locator("#cases .chosen")).to_contain_text("cases.csv")
    press(page, "Continue")

    assert "case ids" in page.get_by_role("alert").inner_text()
    choose(page, "column:who", "team")
    choose(page, "column:scan no", "case")
    assert all(team in page.locator(".summary").inner_text() for team in TEAMS)
    direction = {name: field(page, f"metric:{name}") for name in ("dice", "wobble", "iou")}
    assert [one.input_value() for one in direction.values()] == ["higher", "", "higher"]
    direction["wobble"].select_option("lower")
    direction["iou"].select_option("ignore")
    choose(page, "reference:sex", "M")
    field(page, "edges:age").fill("young")
    page.keyboard.press("Enter")
    page.locator("#notice").get_by_text("such as 20, 40").wait_for()
    field(page, "edges:age").fill("48,56")

    # The answers outlast that error, a wrong column, Back and Continue, and a reload.
    choose(page, "column:scan no", "")
    assert direction["iou"].count() == 0
    choose(page, "column:scan no", "case")
    press(page, "Read again")
    page.go_back()
    page.go_back()
    press(page, "Continue")
    page.reload()
    assert [one.input_value() for one in direction.values()] == ["higher", "lower", "ignore"]
    assert page.get_by_label("Cut points for age").input_value() == "48,56"

    page.get_by_label("Title of the report").fill("Liver")
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="Working").wait_for()
    page.reload()
    report = page.frame_locator("iframe")
    report.locator(".canvas svg").first.wait_for()
    assert TEAMS[0] in report.locator(".answers").inner_text()

    # A second tab replaces a file, and makes a run that fails and one that does not.
    tab = page.context.new_page()
    tab.goto(page.url.partition("/runs")[0] + "/files")
    drop(tab, "#scores", "my scores.csv", scores.rpartition("\n")[0])
    tab.get_by_text("took the place").wait_for()
    press(tab, "Continue")
    choose(tab, "missing", "error")
    tab.get_by_role("button", name="Make the report").click()
    tab.get_by_role("link", name="Change the answers").click()
    choose(tab, "missing", "drop")
    for attribute in ("sex", "age"):
        field(tab, f"by:{attribute}").uncheck()
    tab.route("**/report.html", lambda route: route.abort())  # it need not be drawn
    tab.get_by_role("button", name="Make the report").click()
    tab.get_by_role("heading", name="Your report").wait_for()
    assert re.findall(r": (\w+)", tab.locator(".runs").inner_text()) == ["done", "failed", "done"]
    tab.close()

    for label, name in (
        ("the study file", "study.yaml"),
        ("the report", "report.html"),
        ("everything", "all.zip"),
    ):
        with page.expect_download() as download:
            page.get_by_role("link", name=f"Download {label}").click()
        download.value.save_as(tmp_path / name)
    with page.expect_download() as linked:
        report.get_by_role("link", name="leaderboard.csv").click()
    report.get_by_label("Against", exact=True).select_option(TEAMS[2])
    page.wait_for_url(re.compile("against"))
    page.reload()
    expect(report.get_by_label("Against", exact=True)).to_have_value(TEAMS[2], timeout=60_000)
    assert "against" in page.get_by_role("link", name="Open in a tab").get_attribute("href")

    assert cli("run", "study.yaml", "--out", "again").status == 0
    assert linked.value.path().read_bytes() == (tmp_path / "again/leaderboard.csv").read_bytes()
    with zipfile.ZipFile(tmp_path / "all.zip") as bundle:
        assert bundle.read("my scores.csv").decode() == scores
        assert bundle.read("evenhand-out/report.html") == (tmp_path / "report.html").read_bytes()
        assert bundle.read("evenhand-out/groups.csv") == (tmp_path / "again/groups.csv").read_bytes()
    groups = list(csv.DictReader((tmp_path / "again/groups.csv").read_text("utf-8-sig").splitlines()))
    assert {row["n"] for row in groups if row["attribute"] == "age"} == {"8"}
    assert {row["metric"] for row in groups} == {"dice", "wobble"}
    assert "reference:\n    sex: M" in (tmp_path / "study.yaml").read_text("utf-8")


def test_every_hospital_workbook_is_read_on_a_phone_and_its_reading_can_be_changed(page, server):
    page.set_viewport_size({"width": 390, "height": 800})
    replies = {"truth-headed-cancer": "Cancer", "truth-in-words": "pneumothorax"}
    for name in (*replies, "two-sheets", "site-coded-0-1", "vendors-and-site"):
        page.goto(server)
        give(page, SHEETS / f"{name}.xlsx")
        press(page, "Continue")
        if name in replies:
            press(page, replies[name])
        assert "3 teams (Vendor A, Vendor B and Vendor C)" in page.locator(".summary").inner_text(), name
        assert name in replies or field(page, "by:Site").is_checked()
        assert page.evaluate("document.documentElement.scrollWidth") == 390

    choose(page, "column:Vendor C", "ignore")
    choose(page, "positive", "0")
    choose(page, "task", "classification")
    choose(page, "cut", "each")
    field(page, "threshold:Vendor B").fill("0.3")
    settled(page)
    page.reload()
    assert "2 teams" in page.locator(".summary").inner_text()
    said = {"positive": "0", "task": "classification", "threshold:Vendor B": "0.3"}
    assert {name: field(page, name).input_value() for name in said} == said


def test_files_come_and_go_inside_a_zip_and_21_sites_and_a_protocol_are_offered(page, tmp_path):
    scores = "case,dice\n" + "".join(f"{n},0.{n}\n" for n in range(42))
    with zipfile.ZipFile(tmp_path / "teams.zip", "w") as archive:
        for team in "abc":
            archive.writestr(f"{team}.csv", scores)
        archive.writestr("cases.csv", "case,site\n" + "".join(f"{n},s{n % 21}\n" for n in range(42)))
    give(page, tmp_path / "teams.zip")
    press(page, "Continue")
    press(page, "Use it as the table of cases")
    assert field(page, "by:site").is_checked() and "21 groups" in page.locator("#groups").inner_text()
    page.get_by_role("link", name="Add or remove files").click()
    page.get_by_text("3 files inside").click()
    press(page, "Remove teams/b.csv")
    drop(page, "#scores", "d.csv", scores)
    press(page, "Continue")
    press(page, "Put it into “teams”")
    assert "3 teams (a, c and d)" in page.locator(".summary").inner_text()
    choose(page, "protocol", "kits23")
    assert "must fit the protocol" in page.locator("#problem").inner_text()
    choose(page, "protocol", "")
    assert page.locator("#problem").count() == 0


def test_a_drafted_card_keeps_its_corrections_through_a_reload_and_an_error(page):
    drop(page, "#documents", "-README.md", "The code is under the MIT License, and the data under CC BY 4.0.")
    expect(page.get_by_role("button", name="Draft a card")).to_be_visible()
    page.get_by_role("button", name="Continue").click()
    card = page.locator("textarea")
    draft = card.input_value()
    assert "CC-BY-4.0" in draft
    card.fill(wrong := draft.replace("centres: not found", "centres: several"))
    settled(page)
    page.reload()
    press(page, "Use this card")
    assert "centres" in page.get_by_role("alert").inner_text() and card.input_value() == wrong
    card.fill(draft.replace("centres: not found", "centres: 3"))
    press(page, "Use this card")
    assert page.locator("#findings").inner_text() == "To audit: drafted-card.yaml."


def test_a_folder_keeps_its_teams_and_another_site_is_refused(page, server, tmp_path):
    for team in ("a", "b"):
        (tmp_path / "results" / team).mkdir(parents=True)
        (tmp_path / "results" / team / "metrics.json").write_text('{"results": [{"case": "x", "dice": 0.5}]}')
    page.get_by_label("Scores or predictions: choose a folder").set_input_files(tmp_path / "results")
    press(page, "Continue")
    assert "2 teams (a and b)" in page.locator(".summary").inner_text()

    (tmp_path / "other.html").write_text(
        f'<form method="post" action="{server}"><button>Send</button></form>'
    )
    page.goto((tmp_path / "other.html").as_uri())
    with page.expect_response(server) as answer:
        page.get_by_role("button").click()
    assert answer.value.status == 403


def test_a_port_in_use_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="another port"):
        serve(taken.getsockname()[1], print)
