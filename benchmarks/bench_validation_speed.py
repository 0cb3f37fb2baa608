"""Validation: the whole run beside meval.

Synthetic cases of one model, with five attributes of 17 groups in all. Each tool starts from the same CSV
file and writes its HTML report, with its default settings: sensitivity, specificity, PPV, accuracy, Brier score,
AUC and calibration, their intervals, and ROC, precision-recall and reliability curves with bands. evenhand also draws
decision curves and tests the groups, which meval's defaults skip for so many. Times are CPU seconds. meval
(commit da2ea0f, with plotly 6.3) runs in one process, and is stopped after 240. It resamples where evenhand has
formulas. Its licence is not ours, so install it apart and name that interpreter in `EVENHAND_MEVAL_PYTHON`.
"""

import os
import resource
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

from benchmarks.harness import Figure, cpu_clock

MOST_SECONDS = 240
GROUPS = {"sex": 2, "site": 5, "scanner": 3, "view": 3, "race": 4}
COMMAND = [sys.executable, "-m", "evenhand", "subgroups", "cases.csv", *(f"--by={by}" for by in GROUPS)]
PEER = f"""
import pandas as pd
from meval import compare_groups
from meval.metrics import AUPRG, AUROC, DRMSCE, Accuracy, BrierScore, Precision, Recall, Specificity

if __name__ == "__main__":
    table = pd.read_csv("cases.csv").rename(columns={{"truth": "y_true", "probability": "y_pred_prob"}})
    metrics = [kind(threshold=0.5) for kind in (Recall, Specificity, Precision, Accuracy)]
    metrics += [BrierScore(balanced=False), AUROC(test=True), AUPRG(rec_gain_min=0.8), DRMSCE()]
    compare_groups(
        table.astype({{"y_true": bool}}), metrics, group_by={list(GROUPS)}, report_file="peer.html", threshold=0.5
    )
"""


def write_cases(folder, count):
    rng = np.random.default_rng(0)
    risk = expit(rng.normal(-1.5, 2, count))
    columns = {"case": range(count), "truth": (rng.random(count) < risk) * 1, "probability": risk}
    columns |= {name: rng.choice(list("abcde"[:size]), count) for name, size in GROUPS.items()}
    pl.DataFrame(columns).write_csv(folder / "cases.csv")


def cpu_seconds(folder, *command):
    def limit():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS + 5))

    start, environment = cpu_clock(), os.environ | {"MEVAL_PARALLEL": "false"}
    done = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, preexec_fn=limit)
    if done.returncode == -signal.SIGXCPU:
        return MOST_SECONDS
    done.check_returncode()
    return cpu_clock() - start


def beside_peer(folder, count, goal=None):
    write_cases(folder, count)
    what, ours = f"The whole command, {count:,} cases", min(cpu_seconds(folder, *COMMAND) for _ in range(2))
    wanted = f"{goal}×" if goal else ""
    if not (peer := os.environ.get("EVENHAND_MEVAL_PYTHON")):
        return Figure(what, f"{ours:.1f} s; meval is not installed", wanted)
    (folder / "peer.py").write_text(PEER)
    theirs = cpu_seconds(folder, peer, "peer.py")
    measured = f"{theirs / ours:.0f}× ({ours:.1f} s against {theirs:.0f} s)"
    if theirs >= MOST_SECONDS:
        measured = f"over {measured}, when meval had not finished"
    return Figure(what, measured, wanted, goal and theirs / ours >= goal)


def run():
    with tempfile.TemporaryDirectory() as name:
        found = [beside_peer(Path(name), 2000), beside_peer(Path(name), 100_000, goal=20)]
        chosen = cpu_seconds(Path(name), *COMMAND, "--at", "specificity=0.9")
    return [*found, Figure("The same with `--at specificity=0.9`", f"{chosen:.1f} s")]
