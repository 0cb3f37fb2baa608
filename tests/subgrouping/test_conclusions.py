"""Verdicts and the summary, from the verb. All data are synthetic."""

import numpy as np
import polars as pl
import pytest

import evenhand

N = 240
CASES = pl.DataFrame({"case": range(N), "sex": ["f", "m", "m", "m"] * (N // 4), "site": np.arange(N) // 80})
FEMALE = np.arange(N) % 4 == 0


def scores(teams, metric="dice"):
    return pl.concat(CASES.select("case", team=pl.lit(team), **{metric: own}) for team, own in teams.items())


def usual(seed=0):
    return np.random.default_rng(seed).beta(40, 4, N)


def women(result, team="A"):
    return result.groups.filter(team=team, group="f").row(0, named=True)


def test_a_clear_planted_gap_in_the_typical_score_is_found_and_cited(tmp_path):
    result = evenhand.subgroups(scores({"A": usual() - 0.07 * FEMALE}), CASES, by=["sex", "site"])
    assert result.groups.filter(verdict="worse")["group", "worse_by"].rows() == [("f", "typical score")]
    assert women(result)["shift_low"] < 0.07 < women(result)["shift_high"]
    assert result.answers[0].startswith("A does worse on female patients: its median Dice is")
    page = result.save(tmp_path).read_text()
    assert all(author in page for author in ("Brunner E", "Hodges JL", "Lancaster HO", "Newcombe RG"))


def test_failures_are_found_though_the_typical_score_is_better_and_the_threshold_can_be_set():
    given = scores({"A": np.where(np.arange(N) % 20 == 0, 0.6, np.minimum(usual() + 0.02 * FEMALE, 1))})
    assert women(evenhand.subgroups(given, CASES, by=["sex"]))["failure_rate"] == 0
    result = evenhand.subgroups(given, CASES, by=["sex"], failure={"dice": 0.7})
    assert (women(result)["worse_by"], women(result)["failure_rate"]) == ("failure rate", 0.2)
    assert "Dice is under 0.7 in 20% of these 60 cases and in 0% of the others" in result.answers[0]


def test_missing_scores_are_failures_and_are_counted_beside_the_figures():
    distances = np.random.default_rng(0).lognormal(size=N)
    given = scores({"A": np.where(np.arange(N) % 12 == 0, np.nan, distances), "B": distances}, "hd95")
    result = evenhand.subgroups(given, CASES, by=["sex"], failure={"hd95": 1000})
    assert (women(result)["missing"], women(result)["failure_rate"]) == (20, pytest.approx(1 / 3))
    assert "missing scores count as the worst: 20 here and 0 in the others" in result.answers[0]


def races(**options):
    sizes, right = {"White": 300, "Black": 300, "Asian": 1500}, {"White": 258, "Black": 225, "Asian": 1125}
    rows = [(race, float(at < right[race])) for race, size in sizes.items() for at in range(size)]
    table = pl.DataFrame(rows, ["race", "specificity"], orient="row").with_row_index("case")
    return evenhand.subgroups(table.drop("race"), table.drop("specificity"), **options)


@pytest.mark.parametrize("options", [{}, {"reference": {"Race": "caucasian"}}])
def test_two_disadvantaged_groups_do_not_hide_each_other(options):
    result = races(**options)
    worse = result.groups.filter(verdict="worse")
    assert worse["group", "compared_with"].rows() == [("Asian", "White"), ("Black", "White")]
    assert worse["shift"].to_list() == pytest.approx([0.11, 0.11])
    assert worse["rest"][1] == pytest.approx(1383 / 1800)
    assert all(race in " ".join(result.answers) for race in ("Asian", "Black"))


def test_the_reference_itself_is_compared_with_the_rest():
    groups = races(reference={"race": "Black"}).groups
    assert groups["compared_with"].to_list() == ["Black", "the rest", "Black"]
    assert "worse" not in groups["verdict"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": {"age": "old"}}, 'not grouped by "age"'),
        ({"reference": {"sex": "x"}}, 'has no group "x"'),
        ({"reference": "m"}, "Name the attribute too"),
        ({"failure": {"dise": 0.5}}, 'Did you mean "dice"'),
        ({"failure": {"dice": 70}}, "runs from 0 to 1"),
        ({"failure": 0.7}, "Give a metric and a number"),
    ],
)
def test_a_bad_reference_or_threshold_names_the_fix(options, message):
    with pytest.raises(evenhand.InputError, match=message):
        evenhand.subgroups(scores({"A": usual()}), CASES, by=["sex"], **options)


def test_the_command_takes_a_band_as_the_reference(cli, tmp_path):
    scores({"A": usual()}).write_csv(tmp_path / "scores.csv")
    CASES.with_columns(age=20 + np.arange(N) // 4).write_csv(tmp_path / "cases.csv")
    flags = ("--by", "age:40,65", "--reference", "age=>=65", "--failure", "dice=0.8", "--out", "out")
    assert cli("subgroups", "scores.csv", "--cases", "cases.csv", *flags).status == 0
    groups = pl.read_csv(tmp_path / "out" / "groups.csv")
    assert groups["compared_with", "failure_threshold"].row(0) == (">=65", 0.8)


def test_the_summary_leads_with_the_group_that_most_teams_fail_and_names_every_other():
    sites = pl.Series("site", np.arange(N) // 40)
    teams = {team: usual(seed) - 0.07 * FEMALE * (team < "D") for seed, team in enumerate("ABCDEFG")}
    for site, team in enumerate("DEFG"):
        teams[team] -= 0.5 * (sites == site).to_numpy()
    answers = evenhand.subgroups(scores(teams), CASES.with_columns(sites), by=["site", "sex"]).answers
    assert answers[0].startswith("3 of 7 teams do worse on female patients. For ")
    assert "the middle one of those 3" in answers[0]
    assert all(f"cases from site {site}" in " ".join(answers) for site in range(4))


def test_when_hiding_no_median_gives_a_cases_score_and_no_hidden_group_is_a_reference():
    values = usual() - 0.1 * FEMALE
    given = scores({"A": np.where(np.arange(N) == 0, np.nan, values), "B": values})
    given = given.with_columns(region=pl.lit("liver"))
    rare = given.filter(pl.col("case") > 75).with_columns(region=pl.lit("tumour"))
    options = {"by": ["sex", "site"], "hide_below": 11, "reference": {"site": "0"}}
    groups = evenhand.subgroups(pl.concat([given, rare]), CASES, **options).groups
    assert groups["missing"].count() == 0
    assert groups["typical"].equals(groups["typical"].round(2))
    assert "0" not in groups.filter(region="tumour")["compared_with"]
    assert groups.filter(verdict="hidden")[:, "worse_by":].count().sum_horizontal().item() == 0
