"""A validation as a user runs it. All data are synthetic."""

import re
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score, roc_curve

import evenhand
from evenhand import InputError


def cases(count=600, seed=0):
    """Birch is Aster with shifted scores. Site c has five cases."""
    rng = np.random.default_rng(seed)
    odds = rng.normal(-0.5, 2, count)
    return pl.DataFrame(
        {
            "case": [f"{seed}-{at}" for at in range(count)],
            "truth": (rng.random(count) < expit(odds)) * 1,
            "Aster": expit(odds),
            "Birch": expit(odds + 1),
            "reader": (odds + rng.normal(0, 1.5, count) > 0) * 1,
            "site": ["c"] * 5 + list(rng.choice(["a", "b", "d"], count - 5)),
        }
    )


ALL = cases()
VENDORS, ONE = ALL.drop("reader", "site"), ALL.select("case", "truth", "site", probability="Aster")


def test_a_shifted_copy_wins_only_by_its_threshold():
    shared = evenhand.rank(VENDORS, metrics=["sensitivity"], resamples=0)
    assert "may come from its threshold alone" in shared.answers[-1]
    for points in ({"threshold": {"Birch": float(expit(1))}}, {"at": "specificity=0.9"}):
        result = evenhand.rank(VENDORS, metrics=["sensitivity"], resamples=0, **points)
        assert result.leaderboard["tier"].to_list() == [1, 1]
        assert result.leaderboard["score"].n_unique() == 1


def test_flags_set_thresholds_by_team_on_scales_that_differ(cli):
    VENDORS.with_columns(pl.col("Birch") * 100).write_csv("in.csv")
    flags = "--references", "in.csv", "--predictions", "in.csv", "--role", "Birch=team", "--threshold", 0.3
    assert "no one threshold fits" in cli("score", *flags).err
    assert cli("score", *flags, "--threshold", "Birch=60").status == 0
    assert pl.read_csv("evenhand-out/thresholds.csv")["team", "threshold"].rows() == [
        ("Aster", 0.3),
        ("Birch", 60),
    ]
    means = pl.read_csv("evenhand-out/means.csv").filter(team="Birch", metric="sensitivity")
    assert means["value"].item() == pytest.approx((ALL.filter(truth=1)["Birch"] >= 0.6).mean())


def test_a_tuning_set_gives_the_threshold_and_the_choice_widens_the_interval():
    tuning = cases(200, seed=1).select("case", "truth", probability="Aster")
    false, _, at = roc_curve(tuning["truth"], tuning["probability"], drop_intermediate=False)
    tuned = evenhand.subgroups(ONE, by=["site"], at={"specificity": 0.9}, tuning=tuning)
    assert tuned.thresholds["threshold"].item() == at[false <= 0.1][-1]
    fixed = evenhand.subgroups(ONE, by=["site"], threshold=tuned.thresholds["threshold"].item())
    for table in ("performance", "groups"):
        wide, narrow = (one.tables[table].filter(metric="sensitivity", group="a") for one in (tuned, fixed))
        assert wide["estimate"].item() == narrow["estimate"].item()
        assert wide["low"].item() < narrow["low"].item()


def test_overconfident_risks_are_not_cleared_though_right_on_average():
    rng = np.random.default_rng(0)
    odds, centre = rng.normal(0, 1, 4000), np.repeat(["a", "b"], 2000)
    columns = {"case": range(4000), "truth": (rng.random(4000) < expit(odds)) * 1, "centre": centre}
    result = evenhand.subgroups(
        pl.DataFrame(columns | {"probability": expit(odds * np.where(centre == "b", 6, 1))})
    )
    a, b = result.calibration.filter(attribute="centre").to_dicts()
    assert (a["verdict"], b["fault"], b["slope_low"] < 1 / 6 < b["slope_high"]) == (
        "calibrated",
        "overconfident",
        True,
    )
    assert result.groups.filter(metric="calibration", group="b")["verdict"].item() == "miscalibrated"
    assert "miscalibrated for centre b (slope 0.1" in result.answers[-1]


def test_gates(cli):
    ALL.drop("Birch").write_csv("in.csv")
    flags = "subgroups", "in.csv", "--by", "site", "--non-inferior-to", "reader", "--margin", 0.1, "--fail-on"
    assert cli(*flags, "not-shown-overall").status == 0
    assert cli(*flags, "not-shown").status == 1
    verdicts = pl.read_csv("evenhand-out/questions.csv").filter(metric="specificity")
    assert dict(verdicts["group", "verdict"].rows())["c"] == "not shown"
    assert cli(*flags, "not-met", "--goal", "sensitivity=0.95").status == 1


def test_one_model_needs_no_attributes_and_accounts_for_every_case():
    row = pl.int_range(pl.len())
    table = ONE.drop("site").with_columns(
        truth=pl.when(row == 0).then(-1).when(row > 2).then("truth"),
        probability=pl.when(row != 9).then("probability"),
    )
    result = evenhand.subgroups(table, ignore_labels=["-1"], missing="drop")
    assert dict(result.exclusions["reason", "cases"].rows()) == {
        "a label that was left out": 1, "no truth": 2, "no prediction": 1,
    }  # fmt: skip
    assert result.left_out["case"].to_list() == ["0-0", "0-1", "0-2", "0-9"]
    assert result.cohort["cases"].item() == result.confusion["cases"].sum() == 596


def test_labels_have_their_own_thresholds_and_a_mean():
    other = cases(seed=1)
    table = ONE.rename({"truth": "label_edema", "probability": "pred_edema"}).with_columns(
        label_mass=other["truth"], pred_mass=other["Birch"]
    )
    result = evenhand.subgroups(table, threshold={"mass": 0.7}, prevalence={"mass": 0.02})
    assert any(text.startswith("model, mass: At a prevalence of 2%, PPV is") for text in result.answers)
    assert result.thresholds["task", "threshold"].rows() == [("edema", 0.5), ("mass", 0.7)]
    rows = table.filter(site="a")
    expected = roc_auc_score(rows["label_edema", "label_mass"], rows["pred_edema", "pred_mass"])
    mean = result.performance.filter(task="(mean of the labels)", group="a", metric="auc")
    assert mean["estimate"].item() == pytest.approx(expected)


def test_dates_are_cut_into_periods_and_a_trend_is_measured():
    days = np.arange(730)
    dates = [date(2022, 1, 1) + timedelta(int(day)) for day in days]
    table = pl.DataFrame({"case": days, "team": "A", "dice": 0.9 - 0.1 * days / 365.25, "study_date": dates})
    for by, first, count in (
        ("study_date", "2022-Q1", 8), ("study_date:month", "2022-01", 24), ("study_date:year", "2022", 2),
        ("study_date:2022-07-01", "before 2022-07-01", 2),
    ):  # fmt: skip
        result = evenhand.subgroups(table, by=[by])
        assert (result.groups["group"][0], result.groups.height) == (first, count)
        assert result.drift["change_per_year", "verdict"].row(0) == (pytest.approx(-0.1), "falls")
    assert result.groups["n"][0] == 181
    assert "Results drift over time" in " ".join(result.answers)
    dicom = table.with_columns(pl.col("study_date").dt.strftime("%Y%m%d").cast(int))
    assert evenhand.subgroups(dicom, by=["study_date"]).groups.height == 8
    expected = evenhand.subgroups(table, by=["study_date"]).groups
    for form in ("%d/%m/%Y", "%-m/%-d/%Y 08:30", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%B %-d, %Y"):
        typed = table.with_columns(pl.col("study_date").dt.strftime(form))
        assert evenhand.subgroups(typed, by=["study_date"]).groups.equals(expected), form


@pytest.mark.parametrize(
    ("dates", "words"),
    [
        (["01/02/2024", "03/04/2024"], "whether the day or the month"),
        (["13/02/2024", "02/13/2024"], "whether the day or the month"),
        (["13/02/2024", "14/02/2024", "02/13/2024"], 'holds "02/13/2024"'),
        (["13/02/24", "14/02/24"], "cannot be cut"),
    ],
)
def test_dates_that_fit_no_one_order_are_refused(dates, words):
    table = pl.DataFrame({"team": "A", "dice": 0.9, "study_date": dates * 10}).with_row_index("case")
    with pytest.raises(InputError, match=f"(?s){words}.*year first"):
        evenhand.subgroups(table, by=["study_date:month"])


def test_small_groups_and_single_cases_stay_hidden():
    result = evenhand.subgroups(ONE, by=["site"], hide_below=11, goal={"auc": 0.7})
    for name in ("performance", "calibration", "questions", "curves", "cohort"):
        assert set(result.tables[name]["group"]) == {"all cases", *result.groups["group"]} - {"c"}
    for group, size, positives in result.cohort["group", "cases", "positives"].rows():
        roc = result.curves.filter(curve="roc", group=group)
        steps = np.diff(roc["x", "y"].to_numpy() * [size - positives, positives], axis=0).round()
        assert steps[steps > 0].min() >= 11
        assert roc["threshold"].is_null().all()


def test_a_hidden_curve_steps_by_patients_and_keeps_its_corners():
    """The 60 highest scores are one patient's, and two scores are missing."""
    row = pl.int_range(pl.len())
    table = ONE.drop("site").sort("probability", descending=True)
    table = table.with_columns(pl.when(row % 300 != 99).then("probability"), patient=row.clip(59))
    roc = evenhand.subgroups(table, hide_below=11).curves.filter(curve="roc")
    assert (roc["x", "y"].row(0), roc["x", "y"].row(-1), roc.height > 6) == ((0, 0), (1, 1), True)
    for truth, axis in ((1, "y"), (0, "x")):
        patients = table.filter(truth=truth).sort("probability", descending=True, nulls_last=bool(truth))[
            "patient"
        ]
        for start, end in pairwise((roc[axis] * len(patients)).round().cast(int)):
            assert start == end or patients[start:end].n_unique() >= 11


def test_survival_and_lesions_get_their_curves():
    rng = np.random.default_rng(0)
    risk = rng.normal(size=90)
    columns = {
        "case": range(90),
        "time": rng.exponential(np.exp(-2 * risk)),
        "event": (rng.random(90) < 0.8) * 1,
    }
    curves = evenhand.subgroups(pl.DataFrame(columns | {"risk": risk})).curves
    halfway = dict(curves.filter(pl.col("y") > 0.5).group_by("line").agg(pl.max("x")).rows())
    assert halfway["high risk"] < halfway["middle risk"] < halfway["low risk"]

    references = {f"c{at}": [[1, 0, 0]] for at in range(16)}
    found = {name: [[(at + 1) / 20, 0, 0.425]] for at, name in enumerate(references)}
    scored = evenhand.score(references, {"A": found}, task="detection", metrics=["froc_score"])
    froc = evenhand.subgroups(scored).curves
    assert froc["y"].to_list() == [0.5 if rate < 1 else 1 for rate in froc["x"]]
    assert froc["low"][0] < 0.5 < froc["high"][0]


def test_plan_gives_the_binomial_size_for_a_goal():
    row = evenhand.plan(ONE, goal={"sensitivity": 0.6}).plan.row(0, named=True)
    rate = row["estimate"]
    positives = (1.96 * 0.24**0.5 + 0.8416 * (rate * (1 - rate)) ** 0.5) ** 2 / (rate - 0.6) ** 2
    assert row["positives_needed"] == pytest.approx(positives, abs=2)
    assert evenhand.plan(ONE, goal={"sensitivity": 0.95}).plan["cases_needed"].item() is None


def test_plan_sizes_an_auc_on_the_scale_of_its_interval():
    row = evenhand.plan(ONE, goal={"auc": 0.8}).plan.row(0, named=True)
    error = (logit(row["high"]) - logit(row["low"])) / (2 * 1.96)
    ratio = (1.96 + 0.8416) * error / (logit(row["estimate"]) - logit(0.8))
    assert row["cases_needed"] == pytest.approx(len(ONE) * ratio**2, abs=1)


def test_a_perfect_pilot_needs_the_cases_that_wilsons_interval_does():
    plan = evenhand.plan(ONE.with_columns(probability=0.1 + 0.8 * pl.col("truth")), goal={"auc": 0.9}).plan
    assert plan["positives_needed"].item() == pytest.approx(1.96**2 * 0.9 / 0.1, abs=1.5)


def test_one_of_three_classes_gets_an_operating_point():
    risk, other = (
        pl.col("probability"),
        pl.when(pl.col("site") == "a").then(pl.lit("nv")).otherwise(pl.lit("bcc")),
    )
    three = ONE.select(
        "case", truth=pl.when(truth=1).then(pl.lit("mel")).otherwise(other),
        prob_bcc=(1 - risk) * 0.7, prob_mel=risk, prob_nv=(1 - risk) * 0.3,
    )  # fmt: skip
    found = evenhand.subgroups(three, positive="mel", at="sensitivity=0.95")
    assert found.performance.equals(evenhand.subgroups(ONE.drop("site"), at="sensitivity=0.95").performance)


def test_a_brier_score_is_not_asked_of_logits():
    with pytest.raises(InputError, match="not probabilities"):
        evenhand.subgroups(
            ONE.with_columns(pl.col("probability").log()), goal={"brier": 0.2}, fail_on="not-met"
        )


def test_no_test_set_makes_up_for_a_small_tuning_set():
    options = {
        "at": "specificity=0.9",
        "tuning": cases(60, seed=1).select("case", "truth", probability="Aster"),
    }
    row = evenhand.plan(ONE, goal={"sensitivity": 0.1}, **options).plan.row(0, named=True)
    assert row["cases_needed"] < len(ONE)
    near = {"sensitivity": row["estimate"] - 0.05}
    assert evenhand.plan(ONE, goal=near, **options).plan["cases_needed"].item() is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": {"Astor": 0.3}}, 'Did you mean "Aster"'),
        ({"at": "specificity=90"}, "Give one rule"),
        ({"at": "youden", "threshold": 0.3}, "chooses the thresholds"),
        ({"tuning": VENDORS}, "needs a rule"),
        ({"at": "youden", "tuning": VENDORS.drop("Birch")}, "has no scores of"),
        ({"goal": {"sensitivity": 90}}, "between 0 and 1"),
        ({"goal": {"kappa": 0.5}}, "cannot be judged"),
        ({"non_inferior_to": "Cedar"}, "no team"),
        ({"fail_on": "not-met"}, "needs a question"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        evenhand.subgroups(VENDORS.head(40), **options)


@pytest.mark.parametrize("options", [{"at": "youden"}, {"goal": {"sensitivity": 0.9}}])
def test_scores_take_no_option_of_classifiers(options):
    with pytest.raises(InputError, match="classifier"):
        evenhand.subgroups(
            pl.DataFrame({"case": [1, 2], "team": "A", "dice": 0.5, "sex": ["f", "m"]}), **options
        )


def test_a_readers_answers_are_not_scores_whatever_their_heading():
    long = ALL.drop("Birch").unpivot(
        index=["case", "truth", "site"], variable_name="team", value_name="probability"
    )
    result = evenhand.subgroups(long, by=["site"], at="sensitivity=0.99")
    own = result.performance.filter(team="reader", attribute="")
    assert own.filter(metric="sensitivity")["estimate"].item() == pytest.approx(
        ALL.filter(truth=1)["reader"].mean()
    )
    assert "auc" not in own["metric"]
    for name in ("thresholds", "calibration", "curves"):
        assert set(result.tables[name]["team"]) == {"Aster"}
    with pytest.raises(InputError, match="gave no scores"):
        evenhand.subgroups(long, goal={"auc": 0.7})


def test_a_tuning_set_needs_no_reader_attribute_or_uncertain_label():
    table = ALL.drop("Birch").with_columns(truth=pl.when(pl.col("case") == "0-9").then(-1).otherwise("truth"))
    tuning = cases(200, seed=1).select("case", "truth", "Aster")
    plan = evenhand.plan(
        table,
        at="youden",
        tuning=tuning,
        non_inferior_to="reader",
        ignore_labels=["-1"],
        roles={"site": "attribute"},
    ).plan
    assert plan["team", "metric", "cases"].rows() == [
        ("Aster", name, 599) for name in ("sensitivity", "specificity")
    ]
    assert evenhand.plan(VENDORS, teams=["Birch"], goal={"auc": 0.7}).plan["team"].to_list() == ["Birch"]


def test_a_public_copy_names_no_case_team_or_rare_site(tmp_path):
    table = ALL.with_columns(
        ("case-" + pl.col("case")).alias("case"),
        pl.col("site").replace("c", "Rarevillage"),
        pl.when(pl.col("case") != "0-9").then("Aster"),
    )
    asked = {"threshold": {"Birch": 0.7}, "non_inferior_to": "Birch", "prevalence": 0.1}
    evenhand.subgroups(table.drop("reader"), by=["site"], hide_below=11, **asked).save(tmp_path / "run")
    public = evenhand.report(tmp_path / "run", public=True, pseudonyms=True)
    public.save(tmp_path / "public")
    written = "".join(path.read_text("utf-8") for path in (tmp_path / "public").glob("[!.]*.*"))
    assert not re.findall(r"Aster\b|Birch|Rarevillage|case-0-\d", written)
    assert public.confusion["cases"].sum() == 2 * len(ALL)
    assert public.exclusions["cases"].to_list() == [None]
    assert set(public.curves["attribute"]) == {""}
