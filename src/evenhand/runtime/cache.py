"""Results kept under a key, so that a stopped run resumes.

Each run appends to a file of its own, so two at once cannot clash. Each line carries a checksum, so damage costs
only the lines that it touches. Only the user may read the files, since a model's replies quote the reports.
"""

import hashlib
import json
import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any


def content_key(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class Cache:
    """Safe to use from several threads. With no folder nothing is kept.

    If the folder cannot be written the work goes on, and `failure` says why, for the caller to tell the user.
    """

    def __init__(self, folder: Path | None) -> None:
        self.failure = ""
        self._lock = threading.Lock()
        self._log = folder and folder / f"{os.urandom(8).hex()}.log"
        self._entries: dict[bytes, bytes] = {}
        for log in sorted(folder.glob("*.log")) if folder else ():
            with suppress(OSError), log.open("rb") as lines:
                for line in lines:
                    checksum, _, entry = line.rstrip(b"\n").partition(b" ")
                    if checksum == _checksum(entry):
                        key, _, value = entry.partition(b" ")
                        self._entries[key] = value

    def get(self, key: str) -> Any:
        return json.loads(self._entries.get(key.encode(), b"null"))

    def put(self, values: dict[str, Any]) -> None:
        if self._log is None or not values:
            return
        entries = {
            key.encode(): json.dumps(value, separators=(",", ":")).encode() for key, value in values.items()
        }
        lines = b"".join(b"%s %s\n" % (_checksum(entry), entry) for entry in map(b" ".join, entries.items()))
        with self._lock:
            self._entries |= entries
            if self.failure:
                return
            try:
                self._log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._log.touch(mode=0o600)
                with self._log.open("ab") as file:
                    file.write(lines)
            except OSError as error:
                self.failure = error.strerror or str(error)


def _checksum(entry: bytes) -> bytes:
    return hashlib.sha256(entry).hexdigest()[:16].encode()
