"""One server and one browser, used as a person would."""

import csv
import os
import re
import socket
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from evenhand import InputError
from evenhand.app.server import serve

TEAMS = ("</script><b>", "=1+1", "模型")
SHEETS = Path(__file__).parents[1] / "inputs" / "cases"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """At the end it must have listened on this computer alone, and have left no file behind."""
    temporary = tmp_path_factory.mktemp("temporary")
    command = [sys.executable, "-m", "evenhand", "app", "--no-browser"]
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
            ends = [
                end for one in psutil.Process(process.pid).net_connections() for end in (one.laddr, one.raddr)
            ]
            assert {end.ip for end in ends if end} == {"127.0.0.1"}
        finally:
            process.terminate()
    assert not list(temporary.iterdir())


@pytest.fixture
def page(browser, server):
    asked, errors = [], []
    page = browser.new_page()
    page.set_default_timeout(120_000)
    page.context.on("request", lambda request: asked.append(urlsplit(request.url)))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(server)
    yield page
    page.close()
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


def choose(page, label, value):
    page.get_by_label(label, exact=True).select_option(value)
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
    (tmp_path / "my scores.csv").write_text("\n".join(["who,scan no,dice,wobble,iou", *rows]), "utf-8")
    cases = "case,sex,age\n" + "".join(f"{n:03},{'FM'[n % 2]},{40 + n}\n" for n in range(24))
    (tmp_path / "cases.csv").write_text(cases)

    page.get_by_label("Scores or predictions: choose files").set_input_files(tmp_path / "my scores.csv")
    drop(page, "#scores", "cases.csv", cases)
    press(page, "Use it as the table of cases")
    expect(page.locator("#cases .chosen")).to_contain_text("cases.csv")
    press(page, "Continue")

    assert "case ids" in page.get_by_role("alert").inner_text()
    choose(page, "Role of who", "team")
    choose(page, "Role of scan no", "case")
    assert all(team in page.locator(".summary").inner_text() for team in TEAMS)
    direction = {name: page.locator(f'[name="metric:{name}"]') for name in ("dice", "wobble", "iou")}
    assert [field.input_value() for field in direction.values()] == ["higher", "", "higher"]
    direction["wobble"].select_option("lower")
    direction["iou"].select_option("ignore")
    choose(page, "Reference group of sex", "M")
    page.get_by_label("Cut points for age").fill("48,56")

    # The answers outlast a wrong column, Back and Continue, and a reload.
    choose(page, "Role of scan no", "")
    assert direction["iou"].count() == 0
    choose(page, "Role of scan no", "case")
    page.go_back()
    press(page, "Continue")
    page.reload()
    assert [field.input_value() for field in direction.values()] == ["higher", "lower", "ignore"]
    assert page.get_by_label("Cut points for age").input_value() == "48,56"

    page.get_by_label("Title of the report").fill("Liver")
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="Working").wait_for()
    page.reload()
    report = page.frame_locator("iframe")
    report.locator(".canvas svg").first.wait_for()
    assert TEAMS[0] in report.locator(".answers").inner_text()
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

    assert cli("run", "study.yaml", "--out", "again").status == 0
    assert linked.value.path().read_bytes() == (tmp_path / "again/leaderboard.csv").read_bytes()
    with zipfile.ZipFile(tmp_path / "all.zip") as bundle:
        assert bundle.read("evenhand-out/report.html") == (tmp_path / "report.html").read_bytes()
        assert bundle.read("evenhand-out/groups.csv") == (tmp_path / "again/groups.csv").read_bytes()
    groups = list(csv.DictReader((tmp_path / "again/groups.csv").read_text("utf-8-sig").splitlines()))
    assert {row["n"] for row in groups if row["attribute"] == "age"} == {"8"}
    assert {row["metric"] for row in groups} == {"dice", "wobble"}
    assert "reference:\n    sex: M" in (tmp_path / "study.yaml").read_text("utf-8")


def test_a_question_is_answered_and_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_label("Scores or predictions: choose files").set_input_files(SHEETS / "truth-in-words.xlsx")
    press(page, "Continue")
    press(page, "pneumothorax")
    assert "3 teams" in page.locator(".summary").inner_text()
    assert page.locator("[name=positive]").input_value() == "pneumothorax"
    assert page.evaluate("document.documentElement.scrollWidth") == 390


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
