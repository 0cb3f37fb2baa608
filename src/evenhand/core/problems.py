"""What can be wrong with one file."""

from typing import Literal

Kind = Literal[
    "missing", "duplicate", "unreadable", "truncated", "too large", "shape", "spacing", "orientation",
    "position", "unknown labels", "probabilities", "invalid values", "landmarks", "out of memory", "crashed",
]  # fmt: skip


class Problem(Exception):
    """In a submission this counts as a missing score; in a reference it stops the run.

    The detail names no path, because it is cached under the file's content.
    """

    def __init__(self, kind: Kind, detail: str) -> None:
        super().__init__(kind, detail)
        self.kind, self.detail = kind, detail
