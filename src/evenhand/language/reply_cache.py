"""A language model's replies, one file each, so that a stopped run resumes."""

import json
from pathlib import Path
from typing import Any

from evenhand.files.folder import sha256, write_atomically, writing_to


class ReplyCache:
    """Keyed by the whole request: text, prompt, schema and model. A damaged entry counts as absent."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def get(self, request: bytes) -> Any:
        if self._folder is None:
            return None
        try:
            check, _, data = _path(self._folder, request).read_bytes().partition(b"\n")
        except OSError:
            return None
        return json.loads(data) if check == sha256(request + data).encode() else None

    def put(self, request: bytes, reply: Any) -> None:
        if self._folder is not None:
            data = json.dumps(reply).encode()
            with writing_to(self._folder):
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # replies quote the reports
                write_atomically(_path(self._folder, request), sha256(request + data).encode() + b"\n" + data)


def _path(folder: Path, request: bytes) -> Path:
    key = sha256(request)
    return folder / key[:2] / key
