"""Ranking: agreement with challengeR.

Each organ and metric of the Touchstone results is one task: 18 tasks of 19 teams. Both programs rank them
under each scheme, with tied teams given the lowest and (except for Wilcoxon wins) the mean rank; the consensus
of the tasks is compared too. Two teams lack some scores. Schemes that need a value count them as 0. The
rank-then schemes put them last. challengeR puts them one step behind the last rank given, which beats a real
last place when the others tie; `:challenger` follows it in that. Without challengeR on the `PATH`, the peer is
pandas with scipy's `wilcoxon`.
"""

import tempfile
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy import stats

import evenhand
from benchmarks.harness import SHARED_DATA, Figure
from benchmarks.ranking_support import challenger, challenger_version

RESULTS = SHARED_DATA / "touchstone" / "results"


def touchstone():
    frames = []
    for path in sorted(RESULTS.glob("*/*.csv")):
        wide = pd.read_csv(path)
        long = wide.rename(columns={wide.columns[0]: "case"}).melt("case", var_name="organ")
        frames.append(long.assign(team=path.parent.name, task=long["organ"] + " " + path.stem))
    wide = pd.concat(frames).pivot(index=["task", "case"], columns="team", values="value")
    return wide.dropna(how="all")


def as_long(wide):
    return wide.reset_index().melt(["task", "case"])[["task", "team", "case", "value"]]


def challenger_ranks(wide):
    with tempfile.TemporaryDirectory() as folder:
        scores, ranks = Path(folder, "scores.csv"), Path(folder, "ranks.csv")
        as_long(wide).to_csv(scores, index=False)
        challenger("ranks", scores, ranks)
        return pl.read_csv(ranks, schema_overrides={"peer": pl.Float64})


def pandas_ranks(wide):
    rows = []
    for task, own in wide.groupby("task"):
        filled, cells = own.fillna(0), own.rank(axis=1, method="min", ascending=False, na_option="bottom")
        wins = pd.Series(0, index=own.columns)
        for a, b in permutations(own.columns, 2):
            test = stats.wilcoxon(
                filled[a], filled[b], alternative="greater", correction=True, method="approx"
            )
            wins[a] += test.pvalue < 0.05
        merits = {
            "mean": filled.mean(),
            "median": filled.median(),
            "quantile:0.05": filled.quantile(0.05),
            "rank-then-mean": -cells.mean(),
            "rank-then-median": -cells.median(),
            "significance": wins,
        }
        for scheme, merit in merits.items():
            rows += [
                (scheme, "min", task, *pair) for pair in merit.rank(method="min", ascending=False).items()
            ]
    return pl.DataFrame(rows, ["scheme", "ties", "task", "team", "peer"], orient="row")


def agreement(wide, peer, scheme, variant=""):
    scores, equal = as_long(wide).assign(metric="dice"), []
    for (ties,), own in peer.filter(scheme=scheme).partition_by("ties", as_dict=True).items():
        result = evenhand.rank(scores, scheme=scheme + variant, ties=ties, resamples=0)
        ours = pl.concat(
            [
                result.leaderboard.select("task", "team", pl.col("rank").cast(pl.Float64)),
                result.consensus.select(task=pl.lit("consensus"), team="team", rank="score"),
            ]
        )
        both = own.join(ours, on=["task", "team"], how="left")
        equal += np.isclose(both["rank"], both["peer"]).tolist()
    return f"{sum(equal)} of {len(equal)} equal", all(equal)


def run():
    if not RESULTS.is_dir():
        return [Figure("Ranks on Touchstone", "not run: the results are not in ../shared/data")]
    version, wide = challenger_version(), touchstone()
    name = f"challengeR {version}" if version else "pandas and scipy (challengeR is not installed)"
    figures = [Figure("Peer", name)]
    peer = challenger_ranks(wide) if version else pandas_ranks(wide)
    for scheme in peer["scheme"].unique(maintain_order=True):
        variant = ":challenger" if version and scheme.startswith("rank-then") else ""
        measured, met = agreement(wide, peer, scheme, variant)
        figures.append(Figure(f"`{scheme}{variant}`", measured, "all equal", met))
        if variant:
            figures.append(Figure(f"`{scheme}`, with missing scores last", agreement(wide, peer, scheme)[0]))
    return figures
