"""Survey: speed and growth.

`evenhand survey` runs as a command on a synthetic field in which every task has two cards of about 50 fields,
and writes all its files. Times are CPU seconds, the best of two runs. No other program does this job, so the
yardstick is the time that PyYAML's `safe_load` takes merely to parse the same cards.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from benchmarks.harness import Figure, best_seconds, cpu_clock
from evenhand.study.synthetic.field import write_field

TASKS = 458


def seconds(folder, tasks):
    write_field(folder / "cards", tasks=tasks, seed=0)
    command = [sys.executable, "-m", "evenhand", "survey", "cards", "--out", "out"]
    return best_seconds(
        lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True), 2, cpu_clock
    )


def run():
    with tempfile.TemporaryDirectory() as scratch:
        small, large = seconds(Path(scratch, "small"), TASKS), seconds(Path(scratch, "large"), 10 * TASKS)
        cards = list(Path(scratch, "small", "cards").iterdir())
        parsing = best_seconds(lambda: [yaml.safe_load(path.read_text()) for path in cards], 1, cpu_clock)
        page = Path(scratch, "large", "out", "report.html").stat().st_size / 1e6
    return [
        Figure(f"{TASKS} tasks, {2 * TASKS} cards", f"{small:.1f} s", "under 10 s", small < 10),
        Figure("The same, against only parsing the cards", f"{small / parsing:.1f} times as long"),
        Figure(
            "Ten times the cards",
            f"{large:.1f} s, {large / small:.1f} times as long",
            "at most 11 times",
            large <= 11 * small,
        ),
        Figure("Its report", f"{page:.1f} MB", "under 5 MB", page < 5),
    ]
