"""The challenges whose teams submit a table, on synthetic tables in their layouts."""

import numpy as np
import polars as pl
import pytest

import evenhand

NOISE = {"sharp": 0.5, "fair": 1.0, "coarse": 1.2, "poor": 3.0}
DIAGNOSES = ["MEL", "NV", "BCC", "AKIEC", "BKL", "DF", "VASC"]


def write(folder, truth, teams):
    (folder / "teams").mkdir(parents=True)
    pl.DataFrame(truth).write_csv(folder / "truth.csv")
    for team, table in (teams | {"twin": teams["fair"]}).items():
        pl.DataFrame(table).write_csv(folder / "teams" / f"{team}.csv")


def write_survival(folder):
    """Times and risks tie. One team leaves out patients, and one leaves cells blank."""
    rng, ids = np.random.default_rng(21), [f"CHUV{n:03}" for n in range(60)]
    risk = rng.normal(size=60)
    days = 100 * np.ceil(rng.exponential(6 * np.exp(-risk))).astype(int)
    teams = {
        team: pl.DataFrame({"PatientID": ids, "Prediction": (risk + rng.normal(0, noise, 60)).round(1)})
        for team, noise in NOISE.items()
    }
    teams["skipping"] = teams["sharp"][8:].reverse()
    teams["blank"] = teams["fair"].with_columns(Prediction=teams["fair"]["Prediction"].scatter([3, 9], None))
    teams["reversed"] = teams["sharp"].with_columns(-pl.col("Prediction"))
    truth = {"PatientID": ids, "Progression": rng.binomial(1, 0.6, 60), "Progression free survival": days}
    write(folder, truth, teams)


def write_diagnoses(folder):
    """One team's coarse probabilities often tie for the top, and another's always do."""
    rng, ids = np.random.default_rng(18), [f"ISIC_{n:07}" for n in range(70)]
    truth = np.eye(7)[np.append(np.arange(7), rng.integers(0, 7, 63))]
    given = {
        team: 1 / (1 + np.exp(1 - 2 * truth - rng.normal(0, sd, truth.shape))) for team, sd in NOISE.items()
    }
    given |= {"coarse": (given["sharp"] * 2).round() / 2, "flat": np.full(truth.shape, 0.5)}

    def table(values):
        return {"image": ids, **dict(zip(DIAGNOSES, values.T, strict=True))}

    write(folder, table(truth), {team: table(values) for team, values in given.items()})


def write_fundus(folder):
    """Likelihoods tie, and the scores of ungradability are no probabilities."""
    rng, ids = np.random.default_rng(22), [f"TEST{n:04}" for n in range(150)]
    truth, teams = rng.permutation(np.repeat(["NRG", "RG", "U"], [100, 30, 20])), {}
    for team, noise in NOISE.items():
        glaucoma, ungradable = (2 * (truth == label) - 1 + rng.normal(0, noise, 150) for label in ("RG", "U"))
        teams[team] = {
            "challenge_id": ids,
            "multiple-referable-glaucoma-likelihoods": (1 / (1 + np.exp(-glaucoma))).round(
                1 + (team != "coarse")
            ),
            "multiple-referable-glaucoma-binary-decisions": glaucoma > 0,
            "multiple-referable-ungradability-scores": (5 * ungradable).round(),
            "multiple-referable-ungradability-binary-decisions": ungradable > -0.3,
        }
    write(folder, {"challenge_id": ids, "class": truth}, teams)


@pytest.mark.parametrize(
    ("protocol", "write_inputs"),
    [
        ("hecktor-survival", write_survival),
        ("isic-2018", write_diagnoses),
        ("airogs", write_fundus),
        ("airogs-ungradability", write_fundus),
    ],
)
def test_figures_equal_those_of_the_official_code(tmp_path, official, protocol, write_inputs):
    write_inputs(tmp_path)
    result = evenhand.evaluate(
        protocol=protocol, references=tmp_path / "truth.csv", predictions=tmp_path / "teams"
    )
    expected = official(protocol)
    figures = {f"{team} {name}": value for team, name, value in result.official.rows()}
    assert figures == pytest.approx(expected["figures"], abs=1e-6)
    assert dict(result.leaderboard.select("team", "rank").rows()) == expected["places"]
    assert evenhand.evaluate(protocol=protocol, predictions=tmp_path / "teams/fair.csv").problems.is_empty()


def test_the_report_says_that_missing_risks_counted_as_ties(tmp_path):
    write_survival(tmp_path)
    ranked = evenhand.rank(
        tmp_path / "teams", truth=tmp_path / "truth.csv", protocol="hecktor-survival", resamples=0
    )
    assert "count as tied with every case" in " ".join(str(ranked).split())
