"""Many teams, many attributes, and a small job.

Each job is a whole command in a fresh process, from synthetic CSV files of Dice scores to the report, in CPU seconds.
The yardstick for teams and attributes is a smaller job under release 0.1.0, which is taken from the git history and
timed in the same run. The attributes have two to four values each. A small job is the best of three runs.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Figure, command_seconds

RELEASE = "23c3b61"
CHECKOUT = Path(__file__).resolve().parents[1]


def seconds(teams, cases, attributes=0, source=CHECKOUT / "src"):
    rng = np.random.default_rng(0)
    skill = np.linspace(2, 1, teams)[:, None] + rng.normal(0, 0.6, cases) + rng.normal(0, 0.7, (teams, cases))
    ids = [f"case_{case}" for case in range(cases)]
    scores = {
        "team": np.repeat([f"team_{team}" for team in range(teams)], cases),
        "case": ids * teams,
        "dice": (1 / (1 + np.exp(-skill.ravel()))).round(6),
    }
    columns = {f"trait_{at}": rng.choice(list("abcd")[: 2 + at % 3], cases) for at in range(attributes)}
    job = ["subgroups", "--cases=cases.csv", "--search", *(f"--by={name}" for name in columns)]
    with tempfile.TemporaryDirectory() as folder:
        pl.DataFrame(scores).write_csv(Path(folder, "scores.csv"))
        pl.DataFrame({"case": ids, **columns}).write_csv(Path(folder, "cases.csv"))
        command = [sys.executable, "-m", "evenhand", *(job if attributes else ["rank"]), "scores.csv"]
        return command_seconds(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(source)})


def ratio(what, ours, yardstick, most):
    measured = f"{ours / yardstick:.1f}x ({ours:.1f} s against {yardstick:.1f} s)"
    return Figure(what, measured, f"at most {most}x", ours <= most * yardstick)


def run():
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=CHECKOUT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        released = Path(folder, "src")
        for source in (released, CHECKOUT / "src"):  # compiles the modules and the kernels
            seconds(10, 100, source=source), seconds(3, 100, 3, source)
        teams, search = seconds(300, 50, source=released), seconds(10, 2000, 12, released)
    importing = [sys.executable, "-c", "import numpy, polars, scipy.stats"]
    return [
        ratio("5,000 teams x 1,000 cases, against 300 x 50", seconds(5000, 1000), teams, 3),
        Figure("A tenth of the teams", f"{seconds(500, 1000):.1f} s"),
        Figure("1,000 teams x 50 cases", f"{seconds(1000, 50):.1f} s"),
        ratio(
            "`--search` in 40 attributes, 10 teams x 2,000 cases, against 12",
            seconds(10, 2000, 40),
            search,
            10,
        ),
        Figure("A tenth of the attributes", f"{seconds(10, 2000, 4):.1f} s"),
        Figure("A tenth of the cases", f"{seconds(10, 200, 40):.1f} s"),
        ratio(
            "10 teams x 100 cases, against importing numpy, polars and scipy.stats",
            min(seconds(10, 100) for _ in range(3)),
            min(command_seconds(importing) for _ in range(3)),
            1.5,
        ),
        Figure("A tenth of the cases", f"{min(seconds(10, 10) for _ in range(3)):.1f} s"),
    ]
