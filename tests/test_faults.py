"""Whole commands under faults: what was there stays whole, and a rerun completes."""

import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from evenhand.files.folder import sha256

COMMANDS = {
    "rank": "rank scores.csv --resamples 100",
    "subgroups": "subgroups scores.csv --cases cases.csv --by sex --only dice",
    "audit": "audit card.yaml",
    "extract": "extract reports.csv",
    "survey": "survey survey",
}
# Dies without any clean-up, just before the second file would be renamed into place.
KILLED_MIDWAY = """
import os, pathlib, signal
from evenhand.cli.main import main
replace = pathlib.Path.replace
def die(path, target):
    if path.parent.name == "stage" and path.name == "1":
        os.kill(os.getpid(), signal.SIGKILL)
    return replace(path, target)
pathlib.Path.replace = die
main()
"""


@pytest.fixture
def start(demo_folder, tmp_path):
    def started(command, entry=("-m", "evenhand"), **options):
        arguments = [sys.executable, *entry, *command.split(), "--out", tmp_path / "out"]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(arguments, cwd=demo_folder / "inputs", **pipes, **options)

    return started


def finished(process):
    error = process.communicate(timeout=300)[1]
    assert "Traceback" not in error
    return process.returncode, error


def assert_whole(out):
    files = json.loads((out / "result.json").read_text())["files"]
    assert {name: sha256((out / name).read_bytes()) for name in files} == files


@pytest.mark.parametrize("name", COMMANDS)
def test_a_rerun_completes_after_a_kill_while_writing(name, start, tmp_path):
    assert finished(start(COMMANDS[name], ("-c", KILLED_MIDWAY)))[0] == -signal.SIGKILL
    assert finished(start(COMMANDS[name]))[0] == 0
    assert_whole(tmp_path / "out")


def test_a_disk_that_fills_leaves_the_earlier_result(start, tmp_path):
    assert finished(start(COMMANDS["rank"]))[0] == 0
    before = (tmp_path / "out" / "result.json").read_bytes()
    limit = (200_000, 200_000)  # the tables fit, and the report does not
    full = start(
        COMMANDS["rank"] + " --scheme mean",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
    )
    status, message = finished(full)
    assert (status, "Free some space" in message) == (2, True)
    assert (tmp_path / "out" / "result.json").read_bytes() == before
    assert_whole(tmp_path / "out")


def test_two_runs_at_once_leave_one_whole_result(start, tmp_path):
    runs = [start(f"{COMMANDS['rank']} --scheme {scheme}") for scheme in ("mean", "median")]
    assert [finished(run)[0] for run in runs] == [0, 0]
    assert_whole(tmp_path / "out")


def test_a_read_only_folder_is_refused_before_the_work(cli, tmp_path):
    # Permissions do not stop root, but nobody can create a file in /proc.
    out = Path("/proc/evenhand") if os.geteuid() == 0 else tmp_path / "out"
    if os.geteuid():
        out.mkdir(mode=0o555)
    outcome = cli("rank", "not-even-read.csv", "--out", out)
    assert (outcome.status, "Cannot write to" in outcome.err) == (2, True)


def test_someone_elses_report_is_not_overwritten(cli, demo_folder, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert cli("rank", demo_folder / "inputs" / "scores.csv", "--out", tmp_path).status == 2
    assert (tmp_path / "report.html").read_text() == "mine"
