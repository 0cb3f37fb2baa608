"""Audit: speed.

Synthetic cards with mixed licences and access are audited from YAML files to the saved report, each with its
Croissant file and datasheet. Then one card is held against a synthetic table of 85,355 cases with 8 attributes.
No other tool makes this audit, so there is no peer. Times are CPU seconds, the best of two runs.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Figure, best_seconds, cpu_clock
from evenhand.auditing.verb import audit

LICENCES = ["CC BY 4.0", "cc-by-nc-sa", "CC BY-NC-ND 4.0", "MIT", "custom", "For research use only"]
FLAGS = ("available", "registration", "approval", "context_limited", "agreement")
CASES = 85_355


def write_cards(folder, count, rng):
    folder.mkdir()
    for number in range(count):
        card = {
            "access": {flag: bool(rng.integers(2)) for flag in FLAGS},
            "licences": rng.choice(LICENCES, 2).tolist(),
            "data": {"countries": rng.choice(["US", "China", "Germany", "Kenya"], 2).tolist()},
        }
        (folder / f"{number}.yaml").write_text(json.dumps(card))
    return folder


def cases_table(rng):
    columns = {"case": np.arange(CASES), "patient": rng.integers(CASES // 2, size=CASES)}
    columns |= {"age": rng.integers(18, 95, CASES), "size": rng.gamma(2, 12, CASES).round(1)}
    choices = {"split": ["train", "test"], "sex": "FM", "centre": "ABCDEFGH", "phase": "apd", "race": "vwxyz"}
    return pl.DataFrame(columns | {name: rng.choice(list(values), CASES) for name, values in choices.items()})


def run():
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cards = write_cards(folder / "cards", 458, rng)
        cases_table(rng).write_csv(folder / "cases.csv")
        many = best_seconds(lambda: audit(cards).save(folder / "many"), 2, cpu_clock)
        large = best_seconds(
            lambda: audit(cards / "0.yaml", cases=folder / "cases.csv").save(folder / "large"), 2, cpu_clock
        )
        size = (folder / "many" / "report.html").stat().st_size / 1e6
    return [
        Figure("458 cards", f"{many:.1f} s", "under 10 s", many < 10),
        Figure("Their report", f"{size:.1f} MB", "under 5 MB", size < 5),
        Figure(f"One card against {CASES:,} cases", f"{large:.1f} s", "under 10 s", large < 10),
    ]
