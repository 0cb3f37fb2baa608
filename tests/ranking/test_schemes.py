"""Every scheme against a plain pandas version of its definition."""

import ast
import re
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import evenhand
from evenhand.inputs.scores import read_scores
from evenhand.ranking import schemes
from evenhand.ranking.contest import Contest
from evenhand.ranking.schemes import SCHEMES, find_scheme
from evenhand.ranking.settings import RankingSettings
from evenhand.stats.ranks import kendall_tau, places

EVERY = [scheme.replace("Q", "0.2") for scheme in SCHEMES if "challenger" not in scheme]


def wilcoxon_wins(merits, holm):
    pairs = list(permutations(merits.columns, 2))
    differences = np.array([merits[a] - merits[b] for a, b in pairs])
    p = stats.wilcoxon(differences, alternative="greater", correction=True, method="approx", axis=1).pvalue
    p = multipletests(p, method="holm")[1] if holm else p
    return pd.Series(p < 0.05, [a for a, _ in pairs]).groupby(level=0).sum()


def by_pandas(long, scheme, ties=None, missing="worst"):
    wide = long.pivot(index=["metric", "region", "case"], columns="team", values="value")
    wide = wide.dropna(how="all" if missing == "worst" else "any")
    signs = pd.Series(np.where(wide.index.get_level_values("metric") == "hd95", -1, 1), wide.index)
    merits = wide.mul(signs, axis=0)
    share = 0.2 if "quantile" in scheme else 0.5
    summarise = (
        (lambda own: own.mean()) if scheme.endswith(("mean", "ranker")) else (lambda own: own.quantile(share))
    )
    if scheme == "permranker" or scheme.startswith("rank-then"):
        method = ties or ("average" if scheme == "permranker" else "min")
        return summarise(merits.rank(axis=1, method=method, ascending=False, na_option="bottom"))
    worst = merits.groupby(["metric", "region"]).transform("min").min(axis=1).where(signs < 0, 0)
    merits = merits.apply(lambda own: own.fillna(worst))
    if scheme.startswith("significance"):
        columns = [wilcoxon_wins(own, "holm" in scheme) for _, own in merits.groupby(["metric", "region"])]
    elif scheme.startswith("metric-ranks"):
        columns = [own.mean() for _, own in merits.groupby(["metric", "region"])]
    elif scheme == "region-mean":
        columns = [own.groupby("region").mean().mean() for _, own in merits.groupby("metric")]
    else:
        sign = {"dice": 1, "hd95": -1}
        columns = [sign[name] * summarise(sign[name] * own) for name, own in merits.groupby("metric")]
    if len(columns) == 1 and not scheme.startswith("metric-ranks"):
        return columns[0].abs()
    ranks = pd.DataFrame(columns).round(10).rank(axis=1, method=ties or "min", ascending=False)
    return ranks.median() if scheme == "metric-ranks-median" else ranks.mean()


def scorer_of(long, scheme, clusters=None, **settings):
    (task,) = read_scores(long).tasks
    contest = Contest(
        task, RankingSettings(scheme, **settings), clusters and [clusters[c] for c in task.cases]
    )
    return contest, find_scheme(scheme).scorer(contest)


@pytest.mark.parametrize("scheme", EVERY)
@pytest.mark.parametrize(("ties", "missing"), [(None, "worst"), ("average", "drop"), ("max", "worst")])
def test_scores_match_pandas(synthetic, scheme, ties, missing):
    for metrics, regions in ((("dice", "hd95"), ("liver", "tumour")), (("dice",), ("liver",))):
        long = synthetic(metrics=metrics, regions=regions, lead=1.5)
        _, scorer = scorer_of(long, scheme, ties=ties, missing=missing)
        assert scorer.observed == pytest.approx(by_pandas(long, scheme, ties, missing).to_numpy())


@pytest.mark.parametrize("scheme", EVERY)
def test_a_resample_scores_as_the_table_with_those_cases_repeated(synthetic, scheme):
    long = synthetic(cases=150, metrics=("dice",), lead=3)
    size = 1 if scheme.startswith("significance") else 2  # Wilcoxon would take each cluster's mean
    clusters = {case: f"p{int(case[1:]) // size}" for case in long["case"]}
    contest, scorer = scorer_of(long, scheme, clusters)
    draws = next(contest.units.resampled(3, seed=1))
    draws[0] = np.arange(len(contest.units)) % 25 == 0
    for row, scores in zip(draws, scorer.scores(draws).T, strict=True):
        times = long["case"].map(clusters).map(dict(zip(contest.units.names, row.astype(int), strict=True)))
        drawn = long.loc[long.index.repeat(times.fillna(0))]
        drawn = drawn.assign(case=drawn["case"] + drawn.groupby(level=0).cumcount().astype(str))
        if scheme.startswith("significance") and row.sum() < 10:
            continue  # no bootstrap draw is this small, and Wilcoxon's settled pairs rely on that
        assert scores == pytest.approx(by_pandas(drawn, scheme).to_numpy())


def test_a_quantile_far_outside_its_window_is_still_right():
    long = pd.DataFrame({"team": "A", "case": [f"{i:03}" for i in range(900)], "dice": np.arange(900) / 900})
    draws = np.array([np.arange(900) < 11, np.arange(900) >= 890], float)
    assert scorer_of(long, "median")[1].scores(draws)[0] == pytest.approx([5 / 900, 894.5 / 900])


@pytest.mark.parametrize(
    "scheme", ["permranker", "mean", "rank-then-mean", "significance", "metric-ranks-mean"]
)
def test_a_weight_of_two_is_a_region_given_twice(synthetic, scheme):
    long = synthetic(lead=1.5)
    twice = pd.concat([long, long[long["region"] == "liver"].assign(region="again")])
    weighted = evenhand.rank(long, scheme=scheme, weights={"Liver": 2}, resamples=0)
    repeated = evenhand.rank(twice, scheme=scheme, resamples=0)
    assert weighted.leaderboard["score"].to_list() == pytest.approx(repeated.leaderboard["score"].to_list())
    assert weighted.pairs["p_value"].to_list() == pytest.approx(repeated.pairs["p_value"].to_list())


def test_equal_clusters_average_each_centre_first(synthetic):
    long = synthetic(metrics=("dice",), gaps=0)
    centres = {case: "big" if case < "c018" else case for case in long["case"]}
    _, scorer = scorer_of(long, "mean", centres, cluster="centre", equal_clusters=True)
    expected = long.groupby(["team", long["case"].map(centres)])["value"].mean().groupby("team").mean()
    assert scorer.observed == pytest.approx(expected.to_numpy())


@pytest.mark.parametrize(("ties", "expected"), [("min", [1, 1.5, 2, 2.5]), ("average", [1.5, 2, 2.75, 3.25])])
def test_the_challenger_variant_gives_what_challenger_printed(ties, expected):
    values = [0.9, 0.5, np.nan, np.nan, 0.7, 0.7, 0.7, np.nan]
    long = pd.DataFrame({"team": [*"ABCD"] * 2, "case": [*"11112222"], "dice": values})
    assert scorer_of(long, "rank-then-mean:challenger", ties=ties)[1].observed.tolist() == expected


def test_scores_that_differ_by_rounding_alone_share_a_place():
    assert places(np.array([0.1 + 0.2, 0.3, 0.2, np.nan])).tolist() == [1, 1, 3, 4]


def test_tau_matches_scipy():
    rankings = np.random.default_rng(0).integers(1, 6, (9, 20)).astype(float)
    expected = [stats.kendalltau(rankings[:, 0], other).statistic for other in rankings.T]
    assert kendall_tau(rankings[:, 0], rankings) == pytest.approx(expected)


def test_the_names_that_a_type_checker_knows_are_those_of_the_registry():
    source = Path(schemes.__file__).read_text()
    typed = ast.literal_eval(re.search(r"SchemeName: TypeAlias = Literal(\[.*?\])", source, re.DOTALL)[1])
    assert {re.sub(r":[\d.]+$", ":Q", name) for name in typed} == set(SCHEMES)
    assert [find_scheme(name).name for name in typed] == typed
    assert find_scheme("quantile:0.123").quantile == 0.123
    assert all(name in evenhand.rank.__doc__ for name in SCHEMES)


def test_every_table_is_a_typed_attribute(synthetic, tmp_path):
    scores = pd.concat([synthetic(seed).assign(task=f"task {seed}") for seed in (0, 1)])
    (tmp_path / "plain.yaml").write_text("version: 1\ntitle: Plain\n")
    ranking = evenhand.rank(scores, protocol=tmp_path / "plain.yaml", resamples=10)
    for result in (ranking, evenhand.plan(synthetic())):
        typed = {name for name in vars(type(result)) if not name.startswith("_")}
        assert set(result.tables) == typed - {"label_metrics"} | {"reading"}
