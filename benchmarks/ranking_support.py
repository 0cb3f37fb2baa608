"""Synthetic tasks for the ranking benchmarks, and challengeR where it is installed."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

import numpy as np

from evenhand.core.metric import Metric
from evenhand.core.scores import Measure, Task

DICE = Metric("dice", "higher", 0, 1)


def dice_scores(rng, skills, cases, measures, *, cluster_size=1, cluster_spread=0.0):
    """Team x case x measure. Cases differ in difficulty, and a team's scores in one case go together."""
    teams = len(skills)
    logits = rng.normal(0, 0.6, (teams, cases, measures))
    logits += rng.normal(1.5, 1, (cases, 1)) + rng.normal(0, 0.5, (teams, cases, 1))
    logits += np.asarray(skills)[:, None, None]
    if cluster_spread:
        logits += rng.normal(0, cluster_spread, (teams, cases // cluster_size, 1)).repeat(
            cluster_size, axis=1
        )
    return 1 / (1 + np.exp(-logits))


@cache
def names(prefix, count):
    return tuple(f"{prefix}{index:07d}" for index in range(count))


def as_task(values):
    teams, cases, measures = values.shape
    regions = tuple(Measure(region, DICE) for region in names("region", measures))
    return Task("", names("team", teams), names("case", cases), regions, values)


@cache
def challenger_version():
    """None where R or the package is not installed."""
    if not shutil.which("Rscript"):
        return None
    asked = subprocess.run(
        ["Rscript", "-e", 'cat(format(packageVersion("challengeR")))'], capture_output=True, text=True
    )
    return asked.stdout if asked.returncode == 0 else None


def challenger(*arguments):
    command = ["Rscript", Path(__file__).with_name("challenger.R"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout
