from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.power import TTestPower

import evenhand
from evenhand.ranking.power import Pilot


def sign_test_power(cases, chance, alpha=0.05):
    wins = np.arange(cases + 1)
    return stats.binom.pmf(wins, cases, chance)[2 * stats.binom.sf(wins - 1, cases, 0.5) <= alpha].sum()


def duel(wins, losses):
    first = np.array([0.9] * wins + [0.7] * losses)
    cases = [*range(len(first))] * 2
    return pd.DataFrame(
        {"team": np.repeat(["A", "B"], len(first)), "case": cases, "dice": [*first, *1.6 - first]}
    )


@pytest.mark.parametrize("alpha", [0.05, 0.0005])
@pytest.mark.parametrize(("cases", "wins"), [(5, 99), (9, 90), (20, 85), (45, 75), (300, 60)])
def test_power_matches_the_binomial(cases, wins, alpha):
    pilot = Pilot(np.where(np.arange(100) < wins, 1.0, -1.0), seed=0)
    assert pilot.power(cases, alpha) == pytest.approx(sign_test_power(cases, wins / 100, alpha), abs=0.03)


def test_plan_reaches_the_power_of_the_sign_test(cli):
    duel(60, 40).to_csv("pilot.csv", index=False)
    assert cli("plan", "pilot.csv", "--team", "B", "--team", "A", "--power", 0.9).status == 0
    plan = pd.read_csv("evenhand-out/plan.csv").iloc[0]
    assert (plan["better"], plan["gap"]) == ("A", pytest.approx(0.2))
    assert sign_test_power(plan["cases_needed"], 0.6) == pytest.approx(0.9, abs=0.03)
    assert sign_test_power(100, (1 + plan["smallest_gap"]) / 2) == pytest.approx(0.9, abs=0.03)


def test_gap_in_the_metrics_units_matches_statsmodels():
    found = evenhand.plan(duel(60, 40)).detectable.row(0, named=True)
    spread = np.std([0.2] * 60 + [-0.2] * 40, ddof=1)
    assert found["smallest_gap"] == pytest.approx(
        spread * TTestPower().solve_power(None, 100, 0.05, 0.8), rel=0.01
    )


def test_copies_in_one_cluster_multiply_the_cases_needed():
    pilot = duel(30, 10)
    copies = pd.concat([pilot.assign(case=pilot["case"] + shift) for shift in (0, 40)])
    cases = pd.DataFrame({"case": range(80), "patient": [f"p{case % 40}" for case in range(80)]})
    clustered = evenhand.plan(copies, cases=cases, cluster="patient").plan
    assert clustered["cases_needed"][0] == 2 * evenhand.plan(pilot).plan["cases_needed"][0]


def test_no_gap_needs_no_number(tmp_path):
    result = evenhand.plan(duel(10, 10))
    assert result.plan["cases_needed"][0] is None
    assert "no gap" in result.answers[0]
    assert result.save(tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("pilot", "options", "message"),
    [
        (duel(1, 0), {}, "one case"),
        (duel(5, 1).head(6), {}, "two teams"),
        (duel(5, 1), {"teams": ["A", "Z"]}, 'no team "Z"'),
        (duel(5, 1), {"teams": ["A"]}, "two different teams"),
        (duel(5, 1), {"power": 80}, "such as 0.8"),
    ],
)
def test_what_cannot_be_planned_says_why(pilot, options, message):
    with pytest.raises(evenhand.InputError, match=message):
        evenhand.plan(pilot, **options)


def test_a_plan_says_when_missing_scores_make_the_gap(cli):
    pilot = duel(20, 20)
    pilot.loc[75:, "dice"] = np.nan
    assert "includes 5 missing scores" in " ".join(evenhand.plan(pilot).notes)
    assert "includes" not in " ".join(evenhand.plan(pilot, missing="drop").notes)
    evenhand.plan(pilot, missing="drop", weights={"dice": 2}).save("out")
    assert cli("report", "out", "--methods").status == 0
    methods = Path("out/methods.md").read_text("utf-8")
    assert "left out for all teams" in methods and "Weights were 2 for dice" in methods
