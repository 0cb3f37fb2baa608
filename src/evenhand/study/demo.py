"""`evenhand.demo`: a synthetic challenge, from masks to report."""

import os
import tempfile
from importlib.resources import files
from pathlib import Path

from evenhand.files.csv_tables import csv_bytes
from evenhand.files.disk import visible_files
from evenhand.files.folder import write_files
from evenhand.study.result import Report
from evenhand.study.run import run

_SURVEYED_TASKS = 30


def demo(folder: str | os.PathLike[str] = "evenhand-out/inputs") -> Report:
    """Make a synthetic challenge and run its study. The inputs are kept, as examples to copy.

    Args:
        folder: Where the inputs are written.

    Returns:
        A `Report` of every part, from the scores of masks to a survey.

    Examples:
        >>> evenhand.demo("inputs").save("demo").name  # doctest: +SKIP
        'report.html'
    """
    # Only the demo needs these, and they take half a second to load.
    from evenhand.study.synthetic.challenge import challenge_files
    from evenhand.study.synthetic.field import write_field

    inputs = challenge_files()
    inputs |= {
        name: (files("evenhand.study.synthetic") / name).read_bytes() for name in ("study.yaml", "card.yaml")
    }
    with tempfile.TemporaryDirectory() as scratch:
        write_field(Path(scratch), tasks=_SURVEYED_TASKS, seed=0)
        for path in visible_files(Path(scratch)):
            inputs[f"survey/{path.relative_to(scratch).as_posix()}"] = path.read_bytes()
    write_files(Path(folder), inputs, command="demo")
    result = run(Path(folder, "study.yaml"))
    # The scores too, so that each command can be tried on its own.
    write_files(Path(folder), {"scores.csv": csv_bytes(result.scores, exact=True)}, command="demo scores")
    return result
