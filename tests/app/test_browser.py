import csv
import os
import re
import socket
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from evenhand import InputError
from evenhand.app.server import serve

TEAMS = ("</script><b>", "=1+1", "模型")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def running_app(temporary):
    temporary.mkdir()
    command = [sys.executable, "-m", "evenhand", "app", "--no-browser"]
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process, re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


@pytest.fixture
def page(program):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)
        page = browser.new_page()
        page.set_default_timeout(120_000)
        yield page
        browser.close()


def drop(page, zone, name, text):
    files = page.evaluate_handle(
        "([name, text]) => { const all = new DataTransfer(); all.items.add(new File([text], name)); return all; }",
        [name, text],
    )
    page.dispatch_event(zone, "drop", {"dataTransfer": files})


def test_from_dropped_tables_to_a_report_that_the_study_file_reproduces(page, cli, tmp_path):
    rows = [
        f"{team},{n:03},{0.9 - 0.1 * at - n / 500},{at + n / 50}"
        for at, team in enumerate(TEAMS)
        for n in range(24)
    ]
    (tmp_path / "my scores.csv").write_text("\n".join(["who,scan no,dice,wobble", *rows]), "utf-8")
    cases = "case,sex,age\n" + "".join(f"{n:03},{'FM'[n % 2]},{40 + n}\n" for n in range(24))
    (tmp_path / "cases.csv").write_text(cases)
    asked, errors = [], []
    page.context.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))

    with running_app(tmp_path / "temporary") as (process, address):
        page.goto(address)
        page.get_by_label("Scores or predictions: choose files").set_input_files(tmp_path / "my scores.csv")
        drop(page, "#cases", "cases.csv", cases)
        expect(page.locator("#cases .chosen")).to_have_text("cases.csv")
        page.get_by_role("button", name="Continue").click()

        assert "case ids" in page.get_by_role("alert").inner_text()
        page.locator('[name="role:team"]').select_option("who")
        page.locator('[name="role:case"]').select_option("scan no")
        page.get_by_role("button", name="Read again").click()
        page.get_by_label("wobble").last.wait_for()
        assert all(team in page.locator(".summary").inner_text() for team in TEAMS)
        assert page.locator('[name="metric:dice"]').input_value() == "higher"
        assert page.locator('[name="metric:wobble"]').input_value() == ""
        page.locator('[name="metric:wobble"]').select_option("lower")
        page.get_by_label("Cut points for age").fill("52")
        page.get_by_role("button", name="Make the report").click()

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
        sockets = psutil.Process(process.pid).net_connections()
        assert {one.laddr.ip for one in sockets} | {one.raddr.ip for one in sockets if one.raddr} == {
            "127.0.0.1"
        }

    assert not list((tmp_path / "temporary").iterdir())
    assert {urlsplit(url).netloc for url in asked if not url.startswith("data:")} == {
        urlsplit(address).netloc
    }
    assert not errors
    assert cli("run", "study.yaml", "--out", "again").status == 0
    with zipfile.ZipFile(tmp_path / "all.zip") as bundle:
        assert bundle.read("evenhand-out/report.html") == (tmp_path / "report.html").read_bytes()
        for name in ("leaderboard.csv", "groups.csv"):
            assert bundle.read(f"evenhand-out/{name}") == (tmp_path / "again" / name).read_bytes()
    groups = csv.DictReader((tmp_path / "again/groups.csv").read_text("utf-8-sig").splitlines())
    assert {row["n"] for row in groups if row["attribute"] == "age"} == {"12"}


def test_a_folder_keeps_its_teams_and_another_site_is_refused(page, tmp_path):
    for team in ("a", "b"):
        (tmp_path / "results" / team).mkdir(parents=True)
        (tmp_path / "results" / team / "metrics.json").write_text('{"results": [{"case": "x", "dice": 0.5}]}')
    with running_app(tmp_path / "temporary") as (_, address):
        page.goto(address)
        page.get_by_label("choose a folder").set_input_files(tmp_path / "results")
        page.get_by_role("button", name="Continue").click()
        assert "2 teams (a and b)" in page.locator(".summary").inner_text()

        (tmp_path / "other.html").write_text(
            f'<form method="post" action="{address}"><button>Send</button></form>'
        )
        page.goto((tmp_path / "other.html").as_uri())
        with page.expect_response(address) as answer:
            page.get_by_role("button").click()
        assert answer.value.status == 403


def test_a_port_in_use_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="another port"):
        serve(taken.getsockname()[1], print)
