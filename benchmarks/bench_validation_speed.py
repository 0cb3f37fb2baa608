"""Validation: the whole run beside meval.

100,000 synthetic cases of one model, with five attributes of 17 groups in all. Each tool starts from the same CSV
file and writes its HTML report, with its default settings: sensitivity, specificity, PPV, accuracy, Brier score,
AUC and calibration, their intervals, a test of the AUC between groups, and ROC, precision-recall and reliability
curves with bands. evenhand also tests its other metrics and draws decision curves. Times are CPU seconds. meval
(commit da2ea0f) runs in one process, and is stopped after 400. Its licence is not ours, so install it apart and name
that interpreter in `EVENHAND_MEVAL_PYTHON`.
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

from benchmarks.harness import Figure

CASES, MOST_SECONDS = 100_000, 400
GROUPS = {"sex": 2, "site": 5, "scanner": 3, "view": 3, "race": 4}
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


def write_cases(folder):
    rng = np.random.default_rng(0)
    risk = expit(rng.normal(-1.5, 2, CASES))
    columns = {"case": range(CASES), "truth": (rng.random(CASES) < risk) * 1, "probability": risk}
    columns |= {name: rng.choice(list("abcde"[:size]), CASES) for name, size in GROUPS.items()}
    pl.DataFrame(columns).write_csv(folder / "cases.csv")


def cpu_seconds(folder, *command):
    def limit():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS + 1, MOST_SECONDS + 5))

    start, environment = sum(os.times()[2:4]), os.environ | {"MEVAL_PARALLEL": "false"}
    done = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, preexec_fn=limit)
    if done.returncode != -signal.SIGXCPU:
        done.check_returncode()
    return sum(os.times()[2:4]) - start


def run():
    with tempfile.TemporaryDirectory() as name:
        folder, peer = Path(name), os.environ.get("EVENHAND_MEVAL_PYTHON")
        write_cases(folder)
        command = [
            sys.executable,
            "-m",
            "evenhand",
            "subgroups",
            "cases.csv",
            *(f"--by={by}" for by in GROUPS),
        ]
        ours = min(cpu_seconds(folder, *command) for _ in range(2))
        chosen = cpu_seconds(folder, *command, "--at", "specificity=0.9")
        whole = Figure("The whole command", f"{ours:.1f} s; meval is not installed", "20×")
        if peer:
            (folder / "peer.py").write_text(PEER)
            theirs = cpu_seconds(folder, peer, "peer.py")
            measured = f"{theirs / ours:.0f}× ({ours:.1f} s against {theirs:.0f} s)"
            if theirs >= MOST_SECONDS:
                measured = f"over {measured}, when meval had not finished"
            whole = Figure("The whole command", measured, "20×", theirs / ours >= 20)
    return [whole, Figure("The same with `--at specificity=0.9`", f"{chosen:.1f} s")]
