import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import evenhand


def scores(seed=0):
    teams, cases = np.repeat(["A", "B", "C"], 20), np.tile([f"c{at}" for at in range(20)], 3)
    return pl.DataFrame({"team": teams, "case": cases, "dice": np.random.default_rng(seed).random(60)})


@pytest.fixture
def ranked(cli):
    Path("in").mkdir()
    scores().write_csv("in/scores.csv")
    assert cli("rank", "in", "--seed", "5", "--resamples", "50", "--out", "out").status == 0


def edit_result(change):
    document = json.loads(Path("out/result.json").read_bytes())
    change(document)
    Path("out/result.json").write_text(json.dumps(document))


def test_an_untouched_result_holds_from_any_folder_and_is_not_written_to(cli, ranked, tmp_path, monkeypatch):
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    monkeypatch.chdir("in")
    outcome = cli("verify", "../out")
    assert outcome.status == 0 and "The result holds" in outcome.out
    assert Path.cwd() == tmp_path / "in"
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_changed_scores_name_the_input_and_a_cell(cli, ranked):
    scores(seed=1).write_csv("in/scores.csv")
    outcome = cli("verify", "out", "--out", "checked")
    assert outcome.status == 1
    assert "in/scores.csv: has changed" in outcome.out and "leaderboard: row 2" in outcome.out
    assert not pl.read_csv("checked/checks.csv")["holds"].all()


def test_reordered_rows_fail_but_give_the_same_numbers(cli, ranked):
    scores().reverse().write_csv("in/scores.csv")
    outcome = cli("verify", "out")
    assert outcome.status == 1 and "gives the same numbers" in outcome.out


def test_an_input_that_no_longer_reads_fails(cli, ranked):
    Path("in/scores.csv").write_text("nothing")
    assert cli("verify", "out").status == 1


def test_a_new_input_fails(cli, ranked):
    scores().head(20).with_columns(team=pl.lit("D")).write_csv("in/late.csv")
    assert "in/late.csv: is new" in cli("verify", "out").out


@pytest.mark.parametrize("name", ["leaderboard.csv", "report.html"])
def test_an_edited_or_deleted_file_fails(cli, ranked, name):
    path = Path("out", name)
    path.write_bytes(path.read_bytes().replace(b"A", b"Z"))
    assert f"{name}: has changed" in cli("verify", "out").out
    path.unlink()
    outcome = cli("verify", "out")
    assert outcome.status == 1 and f"{name}: is missing" in outcome.out


def test_a_table_edited_together_with_its_hash_fails(cli, ranked):
    edited = Path("out/leaderboard.csv").read_bytes().replace(b",A,", b",Z,")
    Path("out/leaderboard.csv").write_bytes(edited)
    edit_result(
        lambda document: document["files"].update({"leaderboard.csv": hashlib.sha256(edited).hexdigest()})
    )
    assert '"Z", but the rerun gives "A"' in cli("verify", "out").out


@pytest.mark.parametrize(("factor", "status"), [(1 + 1e-13, 0), (1 + 1e-7, 1)])
def test_only_rounding_is_forgiven(cli, ranked, factor, status):
    def scale(document):
        column = next(one for one in document["parts"][0]["tables"]["pairs"] if one["name"] == "p_value")
        column["values"][0] *= factor

    edit_result(scale)
    assert cli("verify", "out").status == status


def test_a_moved_result_needs_to_be_told_where_to_start(cli, ranked):
    Path("elsewhere").mkdir()
    shutil.move("in", "elsewhere")
    outcome = cli("verify", "out")
    assert outcome.status == 2 and "--start" in outcome.err
    assert cli("verify", "out", "--start", "elsewhere").status == 0


@pytest.mark.parametrize("change", [{"command": "demo"}, {"command": "os"}, {"settings": {"colour": 1}}])
def test_only_an_analysis_with_its_own_settings_is_replayed(cli, ranked, change):
    edit_result(lambda document: document.update(change))
    assert cli("verify", "out").status == 2


def test_a_frame_is_given_again(tmp_path):
    evenhand.rank(scores(), resamples=50, rng=np.random.default_rng()).save(tmp_path)
    with pytest.raises(evenhand.InputError, match=r"scores=\.\.\."):
        evenhand.verify(tmp_path)
    assert evenhand.verify(tmp_path, scores=scores()).checks["holds"].all()
    assert not evenhand.verify(tmp_path, scores=scores(seed=1)).checks["holds"].all()


@pytest.fixture
def model_server():
    """A server on this machine that finds nothing in any report, and lists the requests that it gets."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(self.rfile.read(int(self.headers["Content-Length"])))
            schema = json.loads(requests[-1])["response_format"]["json_schema"]["schema"]
            message = {"content": json.dumps(dict.fromkeys(schema["required"]))}
            reply = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", requests
        server.shutdown()


@pytest.mark.parametrize("command", ["extract", "run"])
def test_reports_go_to_a_stored_endpoint_only_when_it_is_named_again(cli, model_server, command):
    endpoint, requests = model_server
    Path("reports.csv").write_text("case,text\n1,A 61-year-old woman. Liver lesion of 12 mm.\n")
    Path("study.yaml").write_text(f"extract:\n  reports: reports.csv\n  endpoint: {endpoint}\n  model: m\n")
    arguments = {"extract": ["reports.csv", "--endpoint", endpoint, "--model", "m"], "run": ["study.yaml"]}
    made = cli(command, *arguments[command], "--out", "out")
    assert made.status == 0, made.err
    requests.clear()
    outcome = cli("verify", "out")
    assert (outcome.status, requests) == (2, []) and "--endpoint" in outcome.err
    assert cli("verify", "out", "--endpoint", endpoint).status == 0
    assert b"61-year-old" in requests[0]


def test_a_result_of_an_earlier_method_is_checked_as_far_as_it_can_be(cli, tmp_path):
    cases = pl.DataFrame({"case": range(60), "sex": ["f", "m"] * 30})
    cases.write_csv(tmp_path / "cases.csv")
    cases.select("case", team=pl.lit("A"), dice=pl.col("case") / 60).write_csv(tmp_path / "scores.csv")
    assert cli("subgroups", "scores.csv", "--cases", "cases.csv", "--out", "out").status == 0
    path = tmp_path / "out" / "result.json"
    stored = json.loads(path.read_text())
    (part,) = stored["parts"]
    columns = {column["name"]: column["values"] for column in part["tables"]["groups"]}

    def verified():
        path.write_text(json.dumps(stored))
        return cli("verify", "out").status, " ".join(evenhand.verify(path.parent).answers)

    columns["low"][0] = 0.01
    assert verified()[0] == 1
    del part["facts"]["method"]
    status, summary = verified()
    assert (status, "The method of subgroups has changed" in summary) == (0, True)
    columns["estimate"][0] = 0.9
    assert verified()[0] == 1
