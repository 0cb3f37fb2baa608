from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import evenhand
from evenhand.inputs.scores import read_scores
from evenhand.ranking.contest import Contest
from evenhand.ranking.schemes import find_scheme
from evenhand.ranking.settings import RankingSettings


def leaders(long, scheme="permranker", **settings):
    (task,) = read_scores(long).tasks
    place = find_scheme(scheme).scorer(Contest(task, RankingSettings(scheme, **settings))).outcome.places
    return {team for team, own in zip(task.teams, place, strict=True) if own == place.min()}


def test_chance_of_first_place_matches_the_binomial():
    # A wins 3 cases of 5, and comes first when a resample holds at least 3 of them.
    long = pd.DataFrame(
        {"team": [*"AAAAABBBBB"], "case": [*range(5)] * 2, "dice": [1, 1, 1, 0, 0, 0, 0, 0, 1, 1]}
    )
    board = evenhand.rank(long, resamples=20_000).leaderboard
    assert board["chance_first"].to_list() == pytest.approx([0.68256, 0.31744], abs=0.01)


def test_copies_of_a_case_in_one_cluster_add_no_certainty(synthetic):
    long = synthetic(gaps=0)
    copies = pd.concat([long.assign(case=long["case"] + suffix) for suffix in "abc"])
    cases = pd.DataFrame({"case": copies["case"].unique()}).assign(patient=lambda own: own["case"].str[:-1])
    alone, together = evenhand.rank(long), evenhand.rank(copies, cases=cases, cluster="patient")
    assert together.stability.equals(alone.stability)
    assert together.pairs["p_value"].equals(alone.pairs["p_value"])


@pytest.mark.parametrize("seed", range(6))
def test_decisive_cases_are_the_fewest_by_brute_force(synthetic, seed):
    long = synthetic(seed, teams=4, cases=8, metrics=("dice",), gaps=0)
    totals = (
        long.pivot(index=["case", "region"], columns="team", values="value")
        .rank(axis=1)
        .groupby("case")
        .sum()
    )
    merit = totals.to_numpy()
    winner = merit.sum(axis=0).argmax()
    upsets = [
        size
        for size in range(1, 8)
        for gone in combinations(range(8), size)
        if (left := np.delete(merit, gone, axis=0).sum(axis=0)).max() > left[winner]
    ]
    sole = (merit.sum(axis=0) == merit.sum(axis=0).max()).sum() == 1
    found = evenhand.rank(long, resamples=0).decisive.filter(removed="case")
    assert found.height == (min(upsets, default=0) if sole else 0)


@pytest.mark.parametrize("scheme", ["permranker", "mean", "median", "rank-then-median", "significance:holm"])
@pytest.mark.parametrize("missing", ["worst", "drop"])
def test_removals_do_what_a_rerun_does(synthetic, scheme, missing):
    for seed in range(3):
        long = synthetic(seed, lead=0.8 if "significance" in scheme else 0.1)
        result = evenhand.rank(long, scheme=scheme, missing=missing, resamples=0)
        winner, *tied = leaders(long, scheme, missing=missing)
        upsets = {
            team
            for team in set(long["team"]) - {winner}
            if not tied and winner not in leaders(long[long["team"] != team], scheme, missing=missing)
        }
        assert set(result.decisive.filter(removed="team")["removed_team"]) == upsets
        if (cases := result.decisive.filter(removed="case")).height:
            after = leaders(long[~long["case"].isin(cases["name"].to_list())], scheme, missing=missing)
            assert winner not in after and cases["first_team"][0] in after


def test_a_spoiler_is_named():
    # B beats A in 3 cases of 5, but C comes between them in the other two.
    values = {"A": [0.8, 0.8, 0.8, 0.9, 0.9], "B": [0.9, 0.9, 0.9, 0.1, 0.1], "C": [0.1, 0.1, 0.1, 0.5, 0.5]}
    long = (
        pd.DataFrame(values)
        .rename_axis("case")
        .reset_index()
        .melt("case", var_name="team", value_name="dice")
    )
    assert "had C not entered, B would lead" in evenhand.rank(long).answers[-1]


@pytest.mark.parametrize("scheme", ["permranker", "rank-then-mean", "rank-then-quantile:0.3"])
@pytest.mark.parametrize("ties", ["min", "average", "max"])
def test_no_gap_changes_by_more_than_the_safe_lead_when_a_team_leaves(synthetic, scheme, ties):
    found = find_scheme(scheme)
    for seed in range(3):
        long = synthetic(seed, cases=4).round(1)
        (task,) = read_scores(long).tasks
        contest = Contest(task, RankingSettings(scheme, ties=ties))
        whole = found.scorer(contest).observed
        for team in np.flatnonzero(~contest.affecting_others()):
            moved = found.scorer(contest.without(team)).observed - np.delete(whole, team)
            assert np.ptp(moved) <= found.safe_lead + 1e-12
