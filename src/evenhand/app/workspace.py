"""One piece of work on the page: its files, the answers about them, and every run made of them."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from threading import RLock

from evenhand.app.answers import Answers
from evenhand.app.dropped import STUDY_FILE, DroppedFiles
from evenhand.app.preview import Preview, inspect
from evenhand.app.runs import Run
from evenhand.app.study import study_text
from evenhand.app.tables import DroppedTable, dropped_tables
from evenhand.core.errors import InputError


class Workspace:
    def __init__(self, root: Path) -> None:
        self.key = secrets.token_hex(16)  # other users of this computer cannot guess it
        self.folder = root / self.key
        self.files = DroppedFiles(self.folder / "study")
        self.answers = Answers()
        self.runs: dict[int, Run] = {}
        self.corrected_cards: dict[int, str] = {}  # by the run that drafted them
        self.notice = ""  # on the last thing that the user did, for the next page
        self.lock = RLock()

    @cached_property
    def tables(self) -> list[DroppedTable]:
        return dropped_tables(self.files)

    @contextmanager
    def changing_files(self) -> Iterator[DroppedFiles]:
        vars(self).pop("tables", None)
        yield self.files

    def preview(self) -> Preview:
        return inspect(self.files, self.tables, self.answers)

    def start_report(self) -> int:
        study = study_text(self.files, self.preview(), self.answers)
        return self._start(self.answers["title"] or "Report", ["run", STUDY_FILE], study)

    def start_draft(self) -> int:
        if not (documents := self.files.arguments("documents")):
            raise InputError("Drop in the documents to draft a card from.")
        return self._start("Draft of a card", ["draft", *documents, "--group", "one"])

    def _start(self, title: str, arguments: list[str], study: str = "") -> int:
        number = len(self.runs) + 1
        self.runs[number] = Run(self.folder / f"run-{number}", self.files.folder, title, arguments, study)
        return number
