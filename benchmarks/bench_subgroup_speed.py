"""Subgroups: intervals beside fairlearn.

85,355 synthetic cases of one team, grouped by an attribute with four values. fairlearn's `MetricFrame` is timed
with 20 resamples and scaled to 1,000. evenhand's intervals need no resamples. Times are CPU seconds. Its first time
runs from the column of labels to every group's interval and test; the second is the whole verb, which also checks
the tables, gives verdicts and draws up the other tables.
"""

import subprocess
import sys
import tempfile

import numpy as np
import polars as pl

import evenhand
from benchmarks.harness import SHARED_DATA, Figure, best_seconds, cpu_clock
from benchmarks.subgroup_support import dice_like, outcome_of
from evenhand.core.cases import Cases
from evenhand.subgrouping.comparisons import compare
from evenhand.subgrouping.groups import attribute

CASES, RESAMPLES = 85_355, 20


def cpu_seconds(work, repeats=3):
    return best_seconds(work, repeats, cpu_clock)


def run():
    from fairlearn.metrics import MetricFrame, mean_prediction
    from sklearn.metrics import recall_score

    rng = np.random.default_rng(0)
    phase = rng.choice(["arterial", "delayed", "non-contrast", "portal venous"], CASES)
    table = pl.DataFrame({"case": [f"case{index:05}" for index in range(CASES)], "phase": phase})
    figures = []
    for name, kind, metric, values in (
        ("sensitivity", "proportion", recall_score, 1.0 * (rng.random(CASES) < 0.85)),
        ("dice", "score", mean_prediction, dice_like(12, 2, 0.1)[0](rng, CASES)),
    ):

        def peer(metric=metric, values=values):
            data = {"y_true": np.ones(CASES), "y_pred": values, "sensitive_features": phase}
            return MetricFrame(
                metrics=metric, **data, n_boot=RESAMPLES, ci_quantiles=[0.025, 0.975], random_state=0
            )

        def intervals(kind=kind, values=values):
            groups = attribute(Cases("cases", table, table.select("case")), "phase", None, [])
            return compare(outcome_of(values[None], kind), groups.codes, groups.known)

        scores = table.select("case", team=pl.lit("A"), metric=pl.lit(name), value=values)
        theirs = cpu_seconds(peer, repeats=1) * 1000 / RESAMPLES
        for what, work in (
            ("intervals", intervals),
            ("the whole verb", lambda own=scores: evenhand.subgroups(own, table, by=["phase"])),
        ):
            ours = cpu_seconds(work)
            goal = ("1,000×", theirs / ours >= 1000) if what == "intervals" else ()
            figures.append(
                Figure(
                    f"{name.capitalize()}, {what}",
                    f"{theirs / ours:,.0f}× ({ours:.3f} s against {theirs:.0f} s)",
                    *goal,
                )
            )
    return figures + touchstone()


def touchstone():
    folder = SHARED_DATA / "touchstone"
    if not folder.is_dir():
        return []
    figures = []
    with tempfile.TemporaryDirectory() as out:
        command = [
            sys.executable,
            "-m",
            "evenhand",
            "subgroups",
            folder / "results",
            "--cases",
            folder / "metaTotalSeg.csv",
            "--out",
            out,
        ]
        for flags in ([], ["--search"]):
            seconds = cpu_seconds(
                lambda flags=flags: subprocess.run([*command, *flags], check=True, capture_output=True), 1
            )
            what = (
                f"The whole command on Touchstone's 19 teams, 18 measures and 6 attributes {' '.join(flags)}"
            )
            figures.append(Figure(what.strip(), f"{seconds:.1f} s", "10 s", seconds < 10))
    return figures
