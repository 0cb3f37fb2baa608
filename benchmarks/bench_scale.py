"""From files to the full report at BenchX's size.

`evenhand run` in a fresh process, on synthetic scores in one long CSV file (two regions by three metrics) and a
table of 8 attributes: ranking under every scheme, stability, subgroups and the search for intersections. Times
are CPU seconds, and memory is the process's peak. For growth, the base is 8,536 cases and 12 teams; 200 teams
make 17 times the scores and 302 times the pairs.
`EVENHAND_BENCH_LARGE=1` adds ten times BenchX's cases, from Parquet.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Figure

CASES, TEAMS = 85_355, 12


def write_study(folder, cases, teams, suffix="csv"):
    rng = np.random.default_rng(0)
    ids = pl.Series("case", [f"case_{index:07}" for index in range(cases)])
    size = rng.lognormal(3.1, 0.6, cases).round(1)
    attributes = {
        "age": rng.normal(60, 15, cases).clip(18, 95).round(),
        "sex": rng.choice(["female", "male"], cases),
        "race": rng.choice(["white", "black", "asian", "other", ""], cases, p=[0.6, 0.1, 0.15, 0.05, 0.1]),
        "tumour_size_mm": size,
        "tumour_location": rng.choice(["head", "body", "tail"], cases, p=[0.6, 0.25, 0.15]),
        "phase": rng.choice(["arterial", "portal venous", "non-contrast", "delayed"], cases),
        "manufacturer": rng.choice(["GE", "Siemens", "Philips", "Canon"], cases),
        "centre": rng.choice([f"centre {index}" for index in range(12)], cases),
    }
    pl.DataFrame({"case": ids, **attributes}).write_csv(folder / "cases.csv")
    difficulty = rng.normal(0, 0.6, cases) - 0.5 * (size < 20)
    blocks = []
    for team in range(teams):
        for region in ("pancreas", "tumour"):
            skill = 1.5 - 0.15 * team / teams + difficulty + rng.normal(0, 0.7, cases)
            overlaps = (1 / (1 + np.exp(-skill - rng.normal(0, 0.3, cases))) for _ in range(2))
            for metric, values in zip(("dice", "nsd", "hd95"), (*overlaps, np.exp(3 - skill)), strict=True):
                labels = {"team": f"team_{team}", "region": region, "metric": metric}
                block = pl.DataFrame({"case": ids, "value": values.round(6)})
                blocks.append(block.with_columns(pl.lit(text).alias(name) for name, text in labels.items()))
    getattr(pl.concat(blocks), f"write_{suffix}")(folder / f"scores.{suffix}")
    (folder / "study.yaml").write_text(
        f"scores: scores.{suffix}\ncases: cases.csv\nsubgroups: {{search: true}}\n"
    )


def measure(cases, teams, suffix="csv"):
    """Return CPU seconds and peak GiB."""
    with tempfile.TemporaryDirectory() as folder:
        # Elsewhere, since a child starts with its parent's peak memory.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_study, Path(folder), cases, teams, suffix).result()
        command = [sys.executable, "-m", "evenhand", "run", "study.yaml"]
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL).pid, 0)
        if status:
            raise RuntimeError(f"evenhand failed on {cases} cases and {teams} teams")
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (
            2**30 if sys.platform == "darwin" else 2**20
        )


def growth(what, larger, base, most):
    seconds, memory = (one / other for one, other in zip(larger, base, strict=True))
    measured = f"{seconds:.1f}x the time ({larger[0]:.0f} s), {memory:.1f}x the memory ({larger[1]:.1f} GiB)"
    return Figure(what, measured, f"at most {most}x", max(seconds, memory) <= most)


def run():
    base, full = measure(CASES // 10 + 1, TEAMS), measure(CASES, TEAMS)
    figures = [
        Figure("85,355 cases x 12 teams x 6 scores: time", f"{full[0]:.0f} s", "60 s", full[0] <= 60),
        Figure("The same: memory", f"{full[1]:.2f} GiB", "2 GiB", full[1] <= 2),
        growth("200 teams, against the base", measure(CASES // 10 + 1, 200), base, 17),
    ]
    if os.environ.get("EVENHAND_BENCH_LARGE"):
        large = measure(10 * CASES, TEAMS, "parquet")
        figures += [
            growth("853,550 cases, against 85,355", large, full, 11),
            Figure("The same: memory", f"{large[1]:.2f} GiB", "4 GiB", large[1] < 4),
        ]
    return figures
