"""The model's path: faults against a mock on this machine, and the real thing against llama.cpp."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import polars as pl
import pytest

from benchmarks.llama_server import installed, llama_server
from evenhand import InputError, extract
from evenhand.extraction import prompt
from evenhand.extraction.attributes import BUILT_IN
from evenhand.language import model_server
from tests.conftest import unavailable

TEXT = "She turned 67. A 2 cm mass in the pancreatic head. A 3 cm liver mass."
ANSWER = {
    "age": {"quote": "turned 67", "value": 67},
    "race": {"quote": "a White woman", "value": "White"},
    "tumour_present": {"quote": "A 2 cm mass", "value": True},
    "tumour_organ": {"quote": "pancreatic head", "value": "pancreas"},
    "phase": None,
}


def reports(count=1, text=TEXT):
    return pl.DataFrame(
        {"case": [f"c{n}" for n in range(count)], "text": [f"{text} Number {n}." for n in range(count)]}
    )


def completion(content=ANSWER, finish="stop", **usage):
    text = content if isinstance(content, str) else json.dumps(content)
    return 200, {"choices": [{"message": {"content": text}, "finish_reason": finish}], "usage": usage}, {}


@contextmanager
def mock_server(respond):
    """`respond(report, number)` returns the status, the body and the headers, or None to hang up."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            report = json.loads(request["messages"][-1]["content"])
            seen.append(
                {
                    **request,
                    "report": report,
                    "headers": self.headers,
                    "path": self.path,
                    "at": time.monotonic(),
                }
            )
            if reply := respond(report, len(seen)):
                self.send_response(reply[0])
                for name, value in reply[2].items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(json.dumps(reply[1]).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(model_server, "FIRST_PAUSE_SECONDS", 0.001)


def test_values_are_checked_merged_and_listed(cli, monkeypatch):
    monkeypatch.setenv("EVENHAND_API_KEY", "sesame")
    reports().write_csv("reports.csv")
    with mock_server(lambda *_: completion()) as (url, seen):
        assert cli("extract", "reports.csv", "--endpoint", url, "--model", "m", "--out", "out").status == 0
        preferred = extract(reports(), endpoint=url, model="m", prefer="model")
    assert (seen[0]["path"], seen[0]["headers"]["Authorization"]) == ("/v1/chat/completions", "Bearer sesame")
    assert seen[0]["response_format"]["json_schema"]["schema"] == prompt.reply_schema(BUILT_IN)
    assert pl.read_csv("out/cases.csv").select("age", "race", "tumour_organ").row(0) == (67, None, "liver")
    assert preferred.cases.select("tumour_organ", "tumour_size_mm").row(0) == ("pancreas", None)
    reasons = dict(pl.read_csv("out/review.csv").select("attribute", "reason").rows())
    assert "disagree" in reasons["tumour_organ"] and "not in the report" in reasons["race"]
    assert pl.read_csv("out/coverage.csv")["rejected"].sum() == 1
    assert not any(b"sesame" in path.read_bytes() for path in Path("out").rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "fault", [(429, {}, {}), (500, {}, {}), (503, {"error": "Loading model"}, {}), None, "slow"]
)
def test_a_passing_fault_is_retried(fault):
    def respond(_, number):
        if number > 2:
            return completion()
        return time.sleep(1.5) if fault == "slow" else fault

    with mock_server(respond) as (url, seen):
        result = extract(reports(), endpoint=url, model="m", timeout=0.5 if fault == "slow" else 60)
    assert result.cases["age"][0] == 67 and len(seen) >= 3


def test_retry_after_is_obeyed():
    with mock_server(lambda _, n: completion() if n > 1 else (429, {}, {"Retry-After": "1"})) as (url, seen):
        extract(reports(), endpoint=url, model="m")
    assert seen[1]["at"] - seen[0]["at"] >= 1


def test_requests_run_at_once():
    together = threading.Barrier(3, timeout=30)
    with mock_server(lambda *_: (together.wait(), completion())[1]) as (url, seen):
        extract(reports(6), endpoint=url, model="m", workers=3)
    assert len(seen) == 6


def test_a_cache_that_cannot_be_written_is_noted(tmp_path):
    (tmp_path / "file").touch()
    with mock_server(lambda *_: completion()) as (url, _):
        result = extract(reports(2), endpoint=url, model="m", cache=tmp_path / "file")
    assert any("The cache could not be written" in note for note in result.notes)
    assert result.cases["age"].to_list() == [67, 67]


def test_a_stopped_run_resumes_and_a_damaged_cache_mends(tmp_path):
    def run(respond, model="m"):
        with mock_server(respond) as (url, seen):
            return extract(reports(12), endpoint=url, model=model, workers=1, cache=tmp_path).evidence, len(
                seen
            )

    with pytest.raises(InputError, match="keeps failing: status 500"):
        run(lambda _, number: completion() if number <= 3 else (500, {}, {}))
    whole, asked = run(lambda *_: completion())
    assert asked == 9
    first, second = sorted(tmp_path.glob("*/*"))
    first.write_bytes(first.read_bytes()[:-5])
    second.write_bytes(second.read_bytes().replace(b"67}", b"76}", 1))
    mended, asked = run(lambda *_: completion())
    assert asked == 2 and mended.equals(whole)
    assert run(lambda *_: completion(), model="other")[1] == 12


@pytest.mark.parametrize(
    "refusal",
    [
        (400, {"error": {"type": "exceed_context_size_error"}}, {}),
        (500, {"error": {"message": "Context size has been exceeded."}}, {}),
        (400, {"message": "This model's maximum context length is 2048 tokens."}, {}),
        completion({"age": None}, prompt_tokens=2048),
        completion('{"age": {"qu', "length", completion_tokens=5),
    ],
    ids=["llama.cpp", "llama.cpp, shared context", "vLLM", "Ollama", "no room to answer"],
)
def test_a_long_report_is_split_and_read_whole(refusal):
    table = reports(text="The bowel is of normal calibre. " * 400 + TEXT)

    def respond(piece, _):
        return refusal if len(piece) > 1500 else completion(ANSWER if "turned 67" in piece else {"age": None})

    with mock_server(respond) as (url, seen):
        result = extract(table, endpoint=url, model="m")
    assert "".join(one["report"] for one in seen if len(one["report"]) <= 1500) == table["text"][0]
    assert result.cases["age"][0] == 67 and "1 long report in pieces" in result.notes[0]


@pytest.mark.parametrize(
    "bad", [completion("I cannot help."), completion({"other": 1}), (200, [], {}), (400, {}, {})]
)
def test_one_unusable_reply_is_counted_and_the_rules_stand(bad):
    with mock_server(lambda report, _: bad if "Number 0" in report else completion()) as (url, _):
        result = extract(reports(2), endpoint=url, model="m")
    assert result.cases.select("age", "tumour_size_mm").rows() == [(None, 30), (67, 30)]
    assert "Only the rules read 1 report" in result.notes[0]


@pytest.mark.parametrize(
    ("status", "advice"), [(401, "EVENHAND_API_KEY"), (404, "model's name"), (400, "JSON Schema")]
)
def test_a_refusal_is_explained_without_the_words_that_the_server_echoes(status, advice):
    with (
        mock_server(lambda report, _: (status, {"error": report}, {})) as (url, _),
        pytest.raises(InputError, match=advice) as error,
    ):
        extract(reports(), endpoint=url, model="m")
    assert "pancreatic" not in str(error.value)


def test_neither_a_proxy_nor_a_redirect_diverts_the_text(monkeypatch):
    with mock_server(lambda *_: completion()) as (other, diverted):
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        with (
            mock_server(lambda *_: (307, {}, {"Location": other})) as (url, seen),
            pytest.raises(InputError, match="Redirects"),
        ):
            extract(reports(), endpoint=url, model="m")
    assert (len(seen), diverted) == (1, [])


def test_a_server_that_is_not_running_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="start the server"):
            extract(reports(), endpoint=f"http://127.0.0.1:{unused.getsockname()[1]}", model="m")


@pytest.mark.parametrize("host", ["models.invalid", "localhost.invalid", "127.0.0.1.invalid", "192.0.2.1"])
def test_another_machine_needs_the_flag(host):
    """Only the address is judged here; nothing is contacted."""
    with pytest.raises(InputError, match="allow_remote=True"):
        model_server.chat_address(f"https://{host}/v1", allow_remote=False)
    assert (
        model_server.chat_address(f"https://{host}/v1/", allow_remote=True)
        == f"https://{host}/v1/chat/completions"
    )


@pytest.mark.parametrize(
    "endpoint", ["http://me:sesame@localhost/v1", "http://localhost/v1?key=sesame", "localhost:80"]
)
def test_an_endpoint_holds_no_secret(endpoint):
    with pytest.raises(InputError) as error:
        model_server.chat_address(endpoint, allow_remote=True)
    assert "sesame" not in str(error.value)


@pytest.fixture(scope="module")
def llama():
    if not installed():
        unavailable("no language model: source .ci/language-model")
    with llama_server(context=2048) as endpoint:
        yield endpoint


def test_llama_cpp_keeps_to_the_schema_and_a_real_value_passes(llama, tmp_path):
    table = reports(
        text="61-year-old man. Arterial phase. A 2.4 cm mass lies in the lower pole of the left kidney."
    )
    result = extract(table, endpoint=llama, model="small", prefer="model", timeout=3000, cache=tmp_path)
    (entry,) = tmp_path.glob("*/*")
    assert list(json.loads(entry.read_text().split(" ", 2)[2])) == [one.name for one in BUILT_IN]
    assert "model" in result.evidence["method"]
    assert result.cases.equals(extract(table).cases)  # nothing that it got wrong came through


def test_llama_cpp_s_refusal_of_a_long_report_is_understood(llama):
    server = model_server.ModelServer(
        model_server.chat_address(llama, allow_remote=False), "small", timeout=300
    )
    request = server.request(prompt.messages(BUILT_IN, TEXT * 200), prompt.reply_schema(BUILT_IN), 10)
    with pytest.raises(model_server.TooLongError):
        server.answer(request, 10)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_does_not_wait_for_the_server(tmp_path):
    reports().write_csv(tmp_path / "r.csv")
    asked, released = threading.Event(), threading.Event()
    with mock_server(lambda *_: (asked.set(), released.wait(120), None)[2]) as (url, _):
        # A shell starts background jobs with Ctrl-C ignored, which a child would inherit.
        start = (
            "import signal, evenhand.cli.main as m; signal.signal(2, signal.default_int_handler); m.main()"
        )
        command = [sys.executable, "-c", start, "extract", "r.csv", "--endpoint", url, "--model", "m"]
        with subprocess.Popen(command, cwd=tmp_path) as process:
            try:
                assert asked.wait(90)
                process.send_signal(signal.SIGINT)
                assert process.wait(30) == 130
            finally:
                process.kill()
                released.set()
