import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import evenhand
from evenhand.ranking.pairs import rank_intervals, tiers


def cumulative_ranks(long):
    merit = long["value"].where(long["metric"] == "dice", -long["value"])
    wide = long.assign(value=merit).pivot(index=["case", "region", "metric"], columns="team", values="value")
    return wide.dropna(how="all").rank(axis=1, ascending=False, na_option="bottom").groupby("case").sum()


@pytest.mark.parametrize("scheme", ["permranker", "median"])
@pytest.mark.parametrize("clustering", ["none", "clusters", "equal"])
def test_p_values_match_enumeration_and_statsmodels(synthetic, scheme, clustering):
    long = synthetic(cases=11 if clustering == "none" else 30, lead=1.5)
    totals, options = cumulative_ranks(long), {}
    if clustering != "none":
        centre = np.random.default_rng(0).integers(10, size=len(totals))
        cases = pd.DataFrame({"case": totals.index, "centre": centre})
        options = {"cases": cases, "cluster": "centre", "equal_clusters": clustering == "equal"}
        totals = totals.groupby(centre).sum()
        totals = totals.div(totals.sum(axis=1), axis=0) if clustering == "equal" else totals
    pairs = evenhand.rank(long, scheme=scheme, resamples=0, **options).pairs
    signs = np.array(list(itertools.product((-1, 1), repeat=len(totals))))
    for pair in pairs.to_dicts():
        leads = (totals[pair["worse"]] - totals[pair["better"]]).to_numpy()
        assert pair["p_permranker"] == pytest.approx(np.mean(signs @ leads >= leads.sum() - 1e-9))
        if scheme == "permranker":
            assert pair["p_value"] == pytest.approx(np.mean(np.abs(signs @ leads) >= abs(leads.sum()) - 1e-9))
    assert pairs["p_adjusted"].to_numpy() == pytest.approx(multipletests(pairs["p_value"], method="holm")[1])


def test_p_permranker_agrees_with_scipys_permutation_test(synthetic):
    long = synthetic(teams=3, cases=200, lead=0.15)
    totals = cumulative_ranks(long)
    for pair in evenhand.rank(long, resamples=0).pairs.to_dicts():
        leads = (totals[pair["worse"]] - totals[pair["better"]]).to_numpy()
        peer = stats.permutation_test(
            (leads,), np.sum, permutation_type="samples", n_resamples=10_000, alternative="greater", rng=0
        )
        assert pair["p_permranker"] == pytest.approx(peer.pvalue, abs=4 * np.sqrt(peer.pvalue / 10_000))


def test_tiers_and_intervals_by_hand():
    beats = np.zeros((5, 5), bool)
    beats[[0, 0, 1, 2], [2, 4, 4, 4]] = True
    assert tiers(beats).tolist() == [1, 1, 2, 1, 3]
    assert [side.tolist() for side in rank_intervals(beats)] == [[1, 1, 2, 1, 4], [3, 4, 4, 5, 5]]


def test_a_test_that_favours_the_lower_team_gives_no_winner():
    steady, mostly_better = np.full(40, 0.8), np.where(np.arange(40) < 4, 0, 0.81)
    long = pd.DataFrame(
        {"team": np.repeat(["A", "B"], 40), "case": [*range(40)] * 2, "dice": [*steady, *mostly_better]}
    )
    by_mean = evenhand.rank(long, scheme="mean").pairs.row(0, named=True)
    assert (by_mean["better"], by_mean["verdict"]) == ("A", "unresolved")
    assert by_mean["p_permranker"] > 0.999
    # Two narrow leads of A outvote a plain loss.
    noise = np.where(np.arange(40) % 2, 0.1, -0.099)
    long = long.assign(
        nsd=[*steady, *steady - noise], iou=[*steady, *steady - noise], dice=[*steady, *steady + 0.1]
    )
    result = evenhand.rank(long, scheme="metric-ranks-mean", weights={"nsd": 0.6, "iou": 0.6})
    assert result.leaderboard.select("team", "tier").rows() == [("A", 1), ("B", 1)]
    assert result.pairs.select("better", "verdict").rows() == [("A", "disputed")]
    assert "B does better than A on the gaps behind the score" in result.answers[0]


STATISTICS = {
    "mean": lambda own, both: own.mean(),
    "region-mean": lambda own, both: own.mean(),
    "median": lambda own, both: np.sign(own - np.median(both)).sum(),
    "quantile:0.25": lambda own, both: np.sign(own - np.quantile(both, 0.25)).sum(),
    "significance": lambda own, both: np.sign(2 * own - both.sum(0)) @ stats.rankdata(np.ptp(both, axis=0)),
}


@pytest.mark.parametrize("scheme", STATISTICS)
def test_a_named_scheme_is_tested_on_its_own_gap_as_scipy_enumerates_it(scheme):
    both = np.random.default_rng(4).beta([[5], [3]], 2, (2, 9))
    long = pd.DataFrame({"team": np.repeat(["A", "B"], 9), "case": [*range(9)] * 2, "dice": both.ravel()})

    def gap(first, second):
        return STATISTICS[scheme](first, both) - STATISTICS[scheme](second, both)

    peer = stats.permutation_test(both, gap, permutation_type="samples", vectorized=False)
    assert evenhand.rank(long, scheme=scheme, resamples=0).pairs["p_value"][0] == pytest.approx(peer.pvalue)


@pytest.mark.parametrize("scheme", ["permranker", "median", "significance", "quantile:0.1"])
def test_the_leaderboard_never_contradicts_its_pairs(synthetic, scheme):
    result = evenhand.rank(synthetic(teams=9, cases=60, lead=2), scheme=scheme, resamples=0)
    board = {row["team"]: row for row in result.leaderboard.to_dicts()}
    assert all(row["rank_low"] <= row["rank"] <= row["rank_high"] for row in board.values())
    assert all(board[a]["rank"] <= board[b]["rank"] for a, b in result.pairs.select("better", "worse").rows())
    won = result.pairs.filter(pl.col("verdict") == "better").select("better", "worse").rows()
    assert won and all(board[a]["tier"] < board[b]["tier"] for a, b in won)


def test_a_large_field_is_tested_at_the_top_and_never_claims_more_than_all_pairs_would(
    synthetic, monkeypatch
):
    long = synthetic(teams=14, cases=40, lead=0.4)
    whole = evenhand.rank(long, resamples=20)
    monkeypatch.setattr("evenhand.ranking.pairs.ALL_PAIRS_UP_TO", 10)
    monkeypatch.setattr("evenhand.ranking.pairs.TOP_TEAMS", 5)
    monkeypatch.setattr("evenhand.stats.ranks._SORTING_PAYS", 10)
    part, teams = evenhand.rank(long, resamples=20), whole.leaderboard["team"].to_list()
    tested = [*itertools.combinations(teams[:5], 2), *((teams[0], team) for team in teams[5:])]
    assert sorted(part.pairs.select("better", "worse").rows()) == sorted(tested)
    untested = np.ones(whole.pairs.height - len(tested))
    peer = multipletests([*part.pairs["p_value"], *untested], method="holm")[1]
    assert part.pairs["p_adjusted"].to_list() == pytest.approx(peer[: len(tested)])
    assert (part.leaderboard["rank_low"] <= whole.leaderboard["rank_low"]).all()
    assert (part.leaderboard["rank_high"] >= whole.leaderboard["rank_high"]).all()
    beaten = part.pairs.filter(better=teams[0], verdict="better")["worse"]
    assert (
        set(part.leaderboard.filter(pl.col("tier").is_null())["team"])
        == set(beaten) - set(teams[:5])
        != set()
    )
    assert part._parts[0].facts.tasks[0].tau == pytest.approx(whole._parts[0].facts.tasks[0].tau)
    assert "Each pair of the first 5 teams" in part._html()
