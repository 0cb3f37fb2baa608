"""One run of a command, in a folder of its own that holds the files as they were when it began."""

import io
import os
import shutil
import subprocess
import sys
import time
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from evenhand.app.dropped import OUT_FOLDER, STUDY_FILE
from evenhand.files.disk import visible_files


class Run:
    def __init__(
        self, folder: Path, inputs: Path, title: str, arguments: Sequence[str], study: str = ""
    ) -> None:
        """It is the very command that repeats the result, run from the folder so that paths stay short."""
        self.folder, self.title, self.study, self.began = folder, title, study, time.strftime("%H:%M")
        self.out, self._errors = folder / OUT_FOLDER, folder / ".errors"
        shutil.copytree(inputs, folder, copy_function=os.link)
        if study:
            (folder / STUDY_FILE).write_bytes(study.encode())
        # -P keeps a dropped file such as numpy.py from being imported.
        command = [sys.executable, "-P", "-X", "utf8", "-m", "evenhand", *arguments, "--out", OUT_FOLDER]
        with self._errors.open("wb") as errors:
            self._process = subprocess.Popen(
                command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors
            )

    @property
    def state(self) -> Literal["running", "done", "failed"]:
        if (status := self._process.poll()) is None:
            return "running"
        return "failed" if status else "done"

    @property
    def problem(self) -> str:
        return self._errors.read_text("utf-8", errors="replace").strip() or "The run was stopped."

    def wait(self) -> None:
        self._process.wait()

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait()

    def bundle(self) -> io.BytesIO:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in visible_files(self.folder):
                archive.write(path, path.relative_to(self.folder))
        buffer.seek(0)
        return buffer
