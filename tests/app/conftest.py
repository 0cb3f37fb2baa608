import io
import os
import re
import subprocess
import sys

import psutil
import pytest

from evenhand.app.pages import create_app, stop_runs


@pytest.fixture(scope="session")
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
def client(tmp_path):
    (tmp_path / "root").mkdir()
    app = create_app(tmp_path / "root")
    yield app.test_client()
    stop_runs(app)


class Visitor:
    """Uses the page's own forms for one study."""

    def __init__(self, client, **kinds):
        self.client = client
        self.address = self._send("/study", kinds).location.removesuffix("/files")
        self.workspace = client.application.config["WORKSPACES"][self.address.rpartition("/")[2]]

    def files(self, **fields):
        return self.client.get(self._send(f"{self.address}/files", fields).location).text

    def answer(self, fields=None):
        return self.client.post(f"{self.address}/answers", data=fields, follow_redirects=True).text

    def _send(self, address, fields):
        def sent(files):
            return [
                (io.BytesIO(data if isinstance(data, bytes) else data.encode()), name)
                for name, data in files.items()
            ]

        data = {name: sent(value) if isinstance(value, dict) else value for name, value in fields.items()}
        return self.client.post(address, data=data)


@pytest.fixture
def visit(client):
    return lambda **kinds: Visitor(client, **kinds)
