import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evenhand
from evenhand.inputs.scores import read_scores
from evenhand.ranking.composed import Composed
from evenhand.ranking.contest import Contest
from evenhand.ranking.schemes import find_scheme
from evenhand.ranking.settings import RankingSettings
from evenhand.ranking.steps import parse_chains

KEYS = ["team", "case", "site", "region", "metric"]
AXES = {"cases": "case", "site": "site", "regions": "region", "metrics": "metric"}
SCHEMES = [
    "rank, mean over cases, rank, mean over site and regions and metrics",
    "mean over regions, average rank, median over metrics, mean over cases",
    "median over cases and regions, rank, geometric mean over metrics",
    "only dice, mean over cases, median over site, geometric mean over regions",
    "only a or b, only hd95, geometric mean over cases, max rank, median over regions",
    "max rank, geometric mean over regions and metrics, median over cases, mean over site",
]


def scores(seed, teams=4, cases=12, gaps=True):
    """Coarse values, so that there are ties; and a region that some cases lack."""
    rng = np.random.default_rng(seed)
    rows = [
        (f"T{team}", f"c{case:02}", f"s{case % 5 % 3}", region, metric, rng.integers(1, 9) / 8)
        for team, case, region, metric in itertools.product(
            range(teams), range(cases), "abc", ["dice", "hd95"]
        )
        if not (gaps and region == "c" and case % 4 == 0)
    ]
    return pd.DataFrame(rows, columns=[*KEYS, "value"])


def by_pandas(frame, scheme):
    frame, keys = frame.assign(sign=np.where(frame["metric"] == "dice", -1, 1)), list(KEYS)
    if "site" not in scheme:
        keys.remove("site")
    for step in scheme.split(", "):
        if step.startswith("only"):
            names = step[5:].split(" or ")
            frame = frame[frame["region"].isin(names) | frame["metric"].isin(names)]
        elif step.endswith("rank"):
            oriented = (frame["value"] * frame["sign"]).round(10)
            ranks = oriented.groupby([frame[key] for key in keys[1:]]).rank(step[:-5] or "min")
            frame = frame.assign(value=ranks, sign=1)
        else:
            how, axes = step.split(" over ")
            keys = [key for key in keys if key not in map(AXES.get, axes.split(" and "))]
            average = stats.gmean if how == "geometric mean" else how
            frame = frame.groupby(keys, as_index=False).agg({"value": average, "sign": "first"})
    return frame.set_index("team")["value"].sort_index().to_numpy()


def contest(frame, scheme):
    task = read_scores(frame.drop(columns="site")).tasks[0]
    sites = frame.groupby("case")["site"].first()[list(task.cases)].tolist()
    return Contest(task, RankingSettings(scheme), sites=sites)


def ranked(frame, scheme, **options):
    cases = frame[["case", "site"]].drop_duplicates()
    return evenhand.rank(frame.drop(columns="site"), scheme=scheme, cases=cases, **{"resamples": 0} | options)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_scores_resamples_and_absent_teams_equal_the_steps_done_in_pandas(scheme):
    for seed in range(3):
        frame = scores(seed)
        given = contest(frame, scheme)
        criterion = Composed(given, parse_chains(scheme)[0])
        assert criterion.observed == pytest.approx(by_pandas(frame, scheme))
        picks = np.random.default_rng(seed).integers(12, size=12)
        drawn = pd.concat(
            frame[frame["case"] == f"c{pick:02}"].assign(case=at) for at, pick in enumerate(picks)
        )
        draws = np.bincount(picks, minlength=12)[None].astype(float)
        assert criterion.values(draws)[:, 0] == pytest.approx(by_pandas(drawn.reset_index(), scheme))
        if not find_scheme(scheme).ranks_within_cases:
            assert criterion.without(1) == pytest.approx(by_pandas(frame[frame["team"] != "T1"], scheme))


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("permranker", "average rank, mean over cases and regions and metrics"),
        ("mean", "mean over cases and regions, rank, mean over metrics"),
        ("region-mean", "mean over cases, mean over regions, rank, mean over metrics"),
        ("rank-then-median", "rank, median over cases and regions and metrics"),
        ("significance:holm", "wins:holm, rank, mean over regions and metrics"),
        ("metric-ranks-median", "mean over cases, rank, median over regions and metrics"),
    ],
)
def test_a_named_scheme_equals_its_steps_with_weights_clusters_and_missing_scores(name, steps):
    frame = scores(5, cases=40, gaps=False).sample(frac=0.97, random_state=0)
    frame["value"] *= 1 - frame["team"].str[1].astype(int) / 8
    options = {"weights": {"a": 2, "hd95": 0.5}, "resamples": 50}
    for more in ({}, {"cluster": "site"}):
        boards = [
            ranked(frame, scheme, **options, **more).leaderboard.sort("team") for scheme in (name, steps)
        ]
        for column in ("rank", "score", "score_low", "chance_first"):
            assert boards[1][column].to_list() == pytest.approx(boards[0][column].to_list())


def test_a_tie_break_orders_only_the_tied():
    values = {"A": (0.9, 3.0), "B": (0.8, 2.0), "C": (0.1, 9.0), "D": (0.2, 10.0)}
    frame = pd.DataFrame(
        [(team, case, *pair) for team, pair in values.items() for case in "xy"],
        columns=["team", "case", "dice", "hd95"],
    )
    first = "mean over cases, rank, mean over metrics"
    assert evenhand.rank(frame, scheme=first).leaderboard["rank"].to_list() == [1, 1, 3, 3]
    result = evenhand.rank(frame, scheme=f"{first}; only hd95, mean over cases")
    assert result.leaderboard.select("team", "rank").rows() == [("B", 1), ("A", 2), ("C", 3), ("D", 4)]
    assert "Remaining ties were broken by: only hd95, mean over cases." in result._html()


def test_the_test_of_a_mean_is_the_paired_permutation_test_of_means():
    rng = np.random.default_rng(0)
    first, second = rng.uniform(0.3, 1, 11), rng.uniform(0, 0.8, 11)
    frame = pd.DataFrame(
        {"team": ["A"] * 11 + ["B"] * 11, "case": [*range(11)] * 2, "dice": [*first, *second]}
    )
    exact = stats.permutation_test((first - second,), np.mean, permutation_type="samples", n_resamples=np.inf)
    assert evenhand.rank(frame, scheme="mean over cases").pairs["p_value"].item() == pytest.approx(
        exact.pvalue
    )


@pytest.mark.parametrize("scheme", [*SCHEMES, "wins, rank, geometric mean over regions and metrics"])
def test_swapping_two_teams_in_a_case_changes_only_the_sign_of_its_lead(scheme):
    """This is what makes the sign-flip test exact."""
    frame = scores(1)
    swapped = frame.copy()
    chosen = frame["case"].isin(["c01", "c04", "c07"])
    swapped.loc[chosen, "team"] = frame.loc[chosen, "team"].replace({"T0": "T2", "T2": "T0"})
    before, after = (
        Composed(contest(one, scheme), parse_chains(scheme)[0]).lead(0, 2) for one in (frame, swapped)
    )
    assert before.any()
    assert after == pytest.approx(before * np.where(np.isin(np.arange(12), [1, 4, 7]), -1, 1))


@pytest.mark.parametrize("scheme", [*SCHEMES, "wins, rank, geometric mean over regions and metrics"])
def test_a_clearly_better_team_is_the_sole_winner(scheme):
    frame = scores(2, teams=3, cases=40)
    best = frame["team"] == "T1"
    frame.loc[best, "value"] = np.where(frame["metric"] == "dice", frame["value"] ** 0.2, frame["value"] / 3)[
        best
    ]
    result = ranked(frame, scheme, resamples=20)
    assert result.leaderboard.filter(tier=1)["team"].to_list() == ["T1"]
    assert result.answers[0].startswith("T1 is the sole winner")


@pytest.mark.parametrize(
    ("scheme", "message"),
    [
        ("mean over cases, sum", 'the step "sum"'),
        ("rank, mean over regions", "never combines the cases"),
        ("mean over cases, wins", "combines the cases twice"),
        ("mean over cases", 'End it with "mean over regions and metrics"'),
        ("mean over cases and regions and metrics", "some are better when high"),
        ("mean over csaes", 'takes "csaes" for a column'),
        ("mean over cases, rank, mean over centre and regions and metrics", "centre"),
        ("only dcie, mean over cases and regions", 'Did you mean "dice"'),
        ("rank, only dice, mean over cases", "before the other steps"),
    ],
)
def test_a_scheme_that_cannot_be_followed_says_why(scheme, message):
    with pytest.raises(evenhand.InputError, match=message):
        ranked(scores(0), scheme)


def test_a_stand_in_that_decides_nothing_gets_no_warning_where_sites_are_combined():
    """A wins two small sites and B the large one. C is last everywhere, whatever its missing score counts as."""
    distances = {"A": [1, 1, 5, 5, 5, 5], "B": [2, 2, 1, 1, 1, 1], "C": [9, 9, 9, 9, 9, None]}
    frame = pd.DataFrame(
        [
            (team, f"c{case}", "xyzzzz"[case], value)
            for team, values in distances.items()
            for case, value in enumerate(values)
        ],
        columns=["team", "case", "site", "hd95"],
    )
    result = ranked(frame, "mean over cases, rank, mean over site")
    assert result.leaderboard["team"].to_list() == ["A", "B", "C"]
    assert result._parts[0].warnings == ()
