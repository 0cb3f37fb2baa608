"""What `score` doubted about the files, which its table of scores cannot show."""

import os
from collections.abc import Collection
from contextlib import suppress
from contextvars import Context
from pathlib import Path

from evenhand.core.errors import InputError
from evenhand.core.words import quoted
from evenhand.files.folder import file_sha256
from evenhand.results.result_json import read_stored


def doubts_beside(source: object, teams: Collection[str]) -> list[str]:
    """About these teams, from the result that lists this very table among its files."""
    if not isinstance(source, str | os.PathLike):
        return []
    table = Path(source) / "scores.csv" if Path(source).is_dir() else Path(source)
    # A later command in the same folder renames the result.
    for path in (table.with_name(name) for name in ("result.json", "score_result.json") if table.is_file()):
        with suppress(InputError, OSError):
            stored = Context().run(read_stored, path)  # it is no input: the next command may replace it
            doubts = [doubt for part in stored.parts if part.kind == "scoring" for doubt in part.doubts]
            if doubts and file_sha256(table) == stored.files.get("scores.csv"):
                return [doubt for doubt in doubts if any(quoted([team]) in doubt for team in teams)]
            if "scores.csv" in stored.files:
                break
    return []
