"""The folder of one study: the dropped files under their own names, the study file and the report."""

import io
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import IO, Any

import yaml

from evenhand.core.errors import InputError
from evenhand.core.words import shortened
from evenhand.files.disk import visible_files
from evenhand.files.folder import write_atomically

STUDY_FILE, OUT_FOLDER = "study.yaml", "evenhand-out"
_HEADING = f"# Keep this file beside the files that it names, and run: evenhand run {STUDY_FILE}\n"
_UNSAFE = re.compile(r'[\x00-\x1f<>:"|?*]' if sys.platform == "win32" else r"[\x00-\x1f]")


@dataclass(eq=False)
class Workspace:
    folder: Path
    inputs: dict[str, list[str]] = field(default_factory=dict)  # a study's field -> its files and folders
    form: Mapping[str, str] = field(default_factory=dict)  # what the user last confirmed
    lock: Lock = field(default_factory=Lock)

    @property
    def study(self) -> Path:
        return self.folder / STUDY_FILE

    @property
    def report(self) -> Path:
        return self.folder / OUT_FOLDER / "report.html"

    def paths(self, kind: str) -> list[Path]:
        return [self.folder / name for name in self.inputs.get(kind, ())]

    def add(self, kind: str, files: Iterable[tuple[str, IO[bytes]]]) -> None:
        for name, content in files:
            parts = [_UNSAFE.sub("_", part) for part in re.split(r"[/\\]", name) if part.strip(". ")]
            if not parts or any(part.startswith(".") for part in parts):
                continue
            if parts[0].lower() in (STUDY_FILE, OUT_FOLDER):
                raise InputError(f'The name "{parts[0]}" is kept for what this page writes. Rename yours.')
            self._store(self.folder.joinpath(*parts), content.read(), shortened("/".join(parts)))
            # A study reads a leading tilde as the home folder.
            top = f"./{parts[0]}" if parts[0].startswith("~") else parts[0]
            if top not in self.inputs.setdefault(kind, []):
                self.inputs[kind].append(top)

    def run(self, study: Mapping[str, Any]) -> None:
        """Run the very command that reproduces the report, from the study's folder so that paths stay short."""
        text = _HEADING + yaml.safe_dump(dict(study), sort_keys=False, allow_unicode=True)
        write_atomically(self.study, text.encode())
        # -P keeps a dropped file such as numpy.py from being imported.
        command = [
            sys.executable,
            "-P",
            "-X",
            "utf8",
            "-m",
            "evenhand",
            "run",
            STUDY_FILE,
            "--out",
            OUT_FOLDER,
        ]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, encoding="utf-8", errors="replace"
        )
        if done.returncode:
            self.report.unlink(missing_ok=True)
            raise InputError(done.stderr.strip() or "The analysis was stopped. Try again.")

    def bundle(self) -> io.BytesIO:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in visible_files(self.folder):
                archive.write(path, path.relative_to(self.folder))
        buffer.seek(0)
        return buffer

    def shown(self, message: str) -> str:
        """Name files as the user knows them."""
        return re.sub(re.escape(str(self.folder)) + r"[/\\]?", "", message)

    @staticmethod
    def _store(path: Path, data: bytes, name: str) -> None:
        try:
            if path.exists() and path.read_bytes() != data:
                raise InputError(
                    f'Two different files are named "{name}". Name each after its team, or drop in the folder '
                    "that holds the teams' folders."
                )
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        except OSError as error:
            raise InputError(f'"{name}" could not be kept: {error.strerror}.') from None
