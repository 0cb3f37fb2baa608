import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evenhand
from evenhand.files.csv_tables import csv_bytes

seeds = st.integers(0, 10_000)
few = settings(max_examples=8)


def written(result, *names):
    return {name: csv_bytes(table) for name, table in result.tables.items() if name in names or not names}


@few
@given(seeds)
def test_row_order_changes_no_byte(synthetic, seed):
    long = synthetic(seed)
    shuffled = long.sample(frac=1, random_state=seed)
    assert written(evenhand.rank(shuffled, resamples=50)) == written(evenhand.rank(long, resamples=50))


@few
@given(seeds)
def test_team_names_change_no_number(synthetic, seed):
    long = synthetic(seed)
    names = dict(
        zip(
            long["team"].unique(),
            np.random.default_rng(seed).permutation(list("VWXYZ")).tolist(),
            strict=True,
        )
    )
    first, second = (
        evenhand.rank(one, resamples=50) for one in (long, long.assign(team=long["team"].map(names)))
    )
    renamed = first.leaderboard.with_columns(pl.col("team").replace(names))
    assert csv_bytes(renamed.sort("team")) == csv_bytes(second.leaderboard.sort("team"))
    for column in ("p_permranker", "p_adjusted"):
        assert sorted(first.pairs[column]) == sorted(second.pairs[column])


@few
@given(seeds)
def test_a_monotone_rescaling_changes_nothing(synthetic, seed):
    long = synthetic(seed)
    bent = long.assign(value=np.where(long["metric"] == "dice", long["value"] ** 3, np.expm1(long["value"])))
    tables = ("leaderboard", "pairs", "stability", "decisive")
    assert written(evenhand.rank(bent, resamples=50), *tables) == written(
        evenhand.rank(long, resamples=50), *tables
    )


@few
@given(seeds)
@pytest.mark.parametrize("scheme", ["permranker", "rank-then-mean", "mean", "median"])
def test_a_missing_score_never_helps_its_team(synthetic, scheme, seed):
    long = synthetic(seed, cases=5, metrics=("dice",), lead=0)
    withheld = (long["team"] == "T02") & (np.random.default_rng(seed).random(len(long)) < 0.3)
    before, after = (
        evenhand.rank(one, scheme=scheme, resamples=0).leaderboard.filter(team="T02")["rank"][0]
        for one in (long, long.assign(value=long["value"].mask(withheld)))
    )
    assert after >= before
