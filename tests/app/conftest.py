import io

import pytest

from evenhand.app.pages import create_app, stop_runs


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

    def run(self):
        """The address of the finished run."""
        address = self.client.post(f"{self.address}/answers", data={"action": "run"}).location
        self.workspace.runs[int(address.rpartition("/")[2])].wait()
        return address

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
