import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import evenhand
from evenhand.core.errors import InputError

COUNT = 400
IDS = [f"c{index:03}" for index in range(COUNT)]


def long_scores(values, metric="dice", ids=IDS, **more):
    return pl.concat(
        pl.DataFrame({"team": team, "case": ids, "metric": metric, "value": own, **more})
        for team, own in values.items()
    )


@pytest.fixture(scope="module")
def cases():
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "case": IDS,
            "sex": rng.choice(["f", "m"], COUNT),
            "size_mm": rng.lognormal(3.3, 0.6, COUNT).round(1),
            "centre": rng.permutation(["North"] * 250 + ["South"] * 120 + ["East"] * 27 + ["West"] * 3),
            "patient": np.arange(COUNT) // 2,
            "label": (rng.random(COUNT) < 0.4).astype(int),
        }
    )


@pytest.fixture(scope="module")
def scores(cases):
    """Every team is weak in the South. A is the best, but fails on small tumours."""
    rng = np.random.default_rng(1)
    south, small = (cases["centre"] == "South").to_numpy(), (cases["size_mm"] < 20).to_numpy()
    levels = {"A": 0.93 - 0.3 * small, "B": 0.8, "C": 0.7, "D": 0.6}
    return long_scores(
        {
            team: rng.beta(40 * (own - 0.12 * south), 40 * (1 - own + 0.12 * south))
            for team, own in levels.items()
        }
    )


@pytest.fixture(scope="module")
def predictions(cases):
    rng = np.random.default_rng(2)
    chances = {
        team: stats.norm.cdf(rng.normal(skill * (2 * cases["label"].to_numpy() - 1)))
        for team, skill in (("A", 1), ("B", 0.5))
    }
    return long_scores(chances).select("team", "case", probability="value")


@pytest.fixture(scope="module")
def result(scores, cases):
    return evenhand.subgroups(
        scores,
        cases,
        by=["sex", "size_mm:20", "centre"],
        search=True,
        population={"sex": {"female": 3, "male": 1}},
    )


def row(table, **keys):
    (found,) = table.filter(**keys).iter_rows(named=True)
    return found


def test_estimates_and_gaps_match_fairlearn(result, scores, cases):
    from fairlearn.metrics import MetricFrame, mean_prediction

    own = scores.filter(team="B")["value"].to_numpy()
    peer = MetricFrame(
        metrics=mean_prediction, y_true=own, y_pred=own, sensitive_features=cases["sex"].to_numpy()
    )
    assert result.groups.filter(team="B", attribute="sex")["estimate"].to_list() == pytest.approx(
        peer.by_group.to_list()
    )
    assert row(result.gaps, team="B", attribute="sex")["gap"] == pytest.approx(peer.difference())


def test_adjusted_p_values_match_scipy(result):
    assert result.gaps["p_adjusted"].to_list() == pytest.approx(
        stats.false_discovery_control(result.gaps["p_value"])
    )


def test_classification_metrics_match_scikit_learn(predictions, cases):
    from sklearn import metrics

    names = ["sensitivity", "specificity", "f1", "auc", "calibration", "precision", "accuracy", "brier"]
    groups = evenhand.subgroups(predictions, cases, by=["sex"], threshold=0.6, only=names).groups
    own = predictions.filter(team="B").join(cases, on="case").filter(sex="m")
    truth, chance = own["label"].to_numpy(), own["probability"].to_numpy()
    called = chance >= 0.6
    expected = [
        metrics.recall_score(truth, called),
        metrics.recall_score(truth, called, pos_label=0),
        metrics.f1_score(truth, called),
        metrics.roc_auc_score(truth, chance),
        chance.mean() - truth.mean(),
        metrics.precision_score(truth, called),
        metrics.accuracy_score(truth, called),
        metrics.brier_score_loss(truth, chance),
    ]
    found = groups.filter(team="B", group="m")
    assert dict(zip(found["metric"], found["estimate"], strict=True)) == pytest.approx(
        dict(zip(names, expected, strict=True))
    )
    assert ((found["low"] < found["estimate"]) & (found["estimate"] < found["high"])).all()


def test_per_patient_matches_a_table_joined_beforehand(predictions, cases):
    patients = (
        predictions.join(cases, on="case")
        .group_by("team", "patient")
        .agg(pl.max("probability", "label", "size_mm"))
    )
    patients = patients.rename({"patient": "case"})
    direct = evenhand.subgroups(
        patients.drop("size_mm"), patients.filter(team="A").select("case", "size_mm"), by=["size_mm:30"]
    )
    joined = evenhand.subgroups(predictions, cases, by=["size_mm:30"], per="patient")
    assert joined.groups["n"].to_list() == direct.groups["n"].to_list()
    assert joined.groups["estimate"].to_list() == pytest.approx(direct.groups["estimate"].to_list())


def test_verdicts_tell_a_shared_weakness_from_a_teams_own(result):
    groups = result.groups
    assert row(groups, team="A", group="<20")["hard_for"] == "this team"
    assert row(groups, team="C", group="South")["hard_for"] == "all teams"
    assert row(groups, team="B", group="f")["verdict"] == "no gap larger than the margin"
    tiny = row(groups, team="B", group="West")
    assert (tiny["n"], tiny["small"], tiny["verdict"]) == (3, True, "too few cases to tell")
    assert tiny["cases_needed"] > 10
    assert any(answer.startswith("A does worse on") for answer in result.answers)
    assert any(
        answer.startswith("All 4 teams do worse on cases from centre South") for answer in result.answers
    )


@pytest.mark.parametrize("shapes", [(4, 2), (40, 4)])
def test_the_number_of_cases_needed_settles_it_in_simulation(shapes):
    rng = np.random.default_rng(0)

    def verdicts(size):
        ids = [f"c{index}" for index in range(2 * size)]
        scores = long_scores({f"t{team}": rng.beta(*shapes, 2 * size) for team in range(100)}, ids=ids)
        return evenhand.subgroups(scores, pl.DataFrame({"case": ids, "sex": ["f", "m"] * size})).groups

    needed = int(verdicts(8)["cases_needed"].median())
    assert 0.65 < (verdicts(needed)["verdict"] == "no gap larger than the margin").mean() <= 0.97


def test_the_ranking_in_a_group_is_that_of_its_cases_alone(result, scores, cases):
    own = scores.filter(pl.col("case").is_in(cases.filter(pl.col("size_mm") < 20)["case"].implode()))
    alone = evenhand.rank(own, resamples=0).leaderboard
    found = result.group_ranks.filter(group="<20")
    assert found["team"].to_list() == alone["team"].to_list()
    assert found["score"].to_list() == pytest.approx(alone["score"].to_list())
    assert row(result.reversals, group="<20", better="B", worse="A")["p_adjusted"] < 1e-6
    assert result.worst_groups["team"][0] == "B"


def test_reweighting_matches_a_weighted_mean_and_kish(result, scores, cases):
    weights = np.where(cases["sex"] == "f", 3 / (cases["sex"] == "f").sum(), 1 / (cases["sex"] == "m").sum())
    found = row(result.reweighted, team="C", metric="dice")
    assert found["score"] == pytest.approx(np.average(scores.filter(team="C")["value"], weights=weights))
    assert found["effective_n"] == pytest.approx(weights.sum() ** 2 / (weights**2).sum())


def test_raking_meets_every_margin(cases):
    inside = {"f": cases["sex"] == "f", "small": cases["size_mm"] < 20}
    scores = long_scores({team: own.cast(pl.Float64) for team, own in inside.items()})
    population = {"sex": {"f": 0.7, "m": 0.3}, "size_mm": {"<20": 60, ">=20": 40}}
    table = evenhand.subgroups(
        scores, cases, by=["sex", "size_mm:10,20,40"], population=population
    ).reweighted
    assert table.filter(metric="dice")["score"].to_list() == pytest.approx([0.7, 0.6])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"population": {"centre": {"North": 0.5, "Mars": 0.5}}}, "no such group"),
        ({"population": {"centre": {"North": 0.5, "South": 0.2}}}, "add up to 0.7"),
        ({"population": {"sex": {"f": 1}}}, "Add by="),
        ({"margin": -1}, "above 0"),
        ({"margin": {"dise": 0.1}}, 'Did you mean "dice"'),
        ({"hide_below": 500}, "would hide all"),
    ],
)
def test_bad_settings_name_the_fix(scores, cases, options, message):
    with pytest.raises(InputError, match=message):
        evenhand.subgroups(scores, cases, by=["centre"], **options)


def test_the_curve_follows_a_known_line(cases):
    scores = long_scores({"A": cases["size_mm"] / 1000})
    curve = evenhand.subgroups(scores, cases, by=["size_mm"])._parts[0].plotted["curves"]
    assert curve.height > 10
    assert curve["estimate"].to_list() == pytest.approx((curve["value"] / 1000).to_list())


def test_hiding_leaves_no_small_count_and_no_way_to_subtract(scores, cases, tmp_path):
    """The East has a tumour in 4 cases only, and the West has 3 cases in all."""
    east = cases.filter(centre="East")["case"][4:]
    tumour = scores.filter(~pl.col("case").is_in(east.implode()))
    both = pl.concat(
        [scores.with_columns(region=pl.lit("liver")), tumour.with_columns(region=pl.lit("tumour"))]
    )
    result = evenhand.subgroups(both, cases, by=["centre", "sex", "size_mm"], hide_below=11, search=True)
    result.save(tmp_path)
    (part,) = json.loads((tmp_path / "result.json").read_text())["parts"]
    for table in (*part["tables"].values(), *part["plotted"].values()):
        for column in table:
            assert column["name"] != "n" or all(n is None or n >= 11 for n in column["values"])
    centres = result.groups.filter(team="A", attribute="centre")
    assert centres.filter(region="liver")["group", "n"].rows() == [
        ("East or others", 30),
        ("North", 250),
        ("South", 120),
    ]
    assert "all regions" not in centres["region"]
    for region in ("tumour",):
        hidden = centres.filter(region=region, verdict="hidden")
        assert hidden["group"].to_list() == ["East or others", "South"]
        assert (
            hidden.select(pl.selectors.numeric()).null_count().row(0)
            == (2,) * hidden.select(pl.selectors.numeric()).width
        )
    assert "South" not in result.group_ranks["group"]
    assert (
        not result.intersections.filter(pl.col("region") != "liver")["group"].str.contains("South|East").any()
    )


def test_row_order_changes_no_byte(scores, cases, tmp_path):
    for seed in (1, 2):
        shuffled = (table.sample(fraction=1, shuffle=True, seed=seed) for table in (scores, cases))
        evenhand.subgroups(*shuffled, cluster="patient", search=True).save(tmp_path / str(seed))
    tables = list((tmp_path / "1").glob("*.csv"))
    assert len(tables) == 9  # with reading.csv
    assert all(path.read_bytes() == (tmp_path / "2" / path.name).read_bytes() for path in tables)


def test_a_lower_is_better_metric_mirrors_a_higher_one(scores, cases):
    mirrored = scores.with_columns(metric=pl.lit("fnr"), value=1 - pl.col("value"))
    first, second = (evenhand.subgroups(own, cases, by=["centre", "sex"]) for own in (scores, mirrored))
    assert first.gaps["worst_group"].equals(second.gaps["worst_group"])
    assert first.groups["verdict"].equals(second.groups["verdict"])
    assert first.groups["shortfall_low"].to_list() == pytest.approx(second.groups["shortfall_low"].to_list())
    assert first.adjusted_gaps["adjusted_gap"].to_list() == pytest.approx(
        second.adjusted_gaps["adjusted_gap"].to_list()
    )


@settings(max_examples=25)
@given(st.integers(0, 2**32))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_small_study_gives_a_report_or_a_message(seed):
    rng = np.random.default_rng(seed)
    count, teams = int(rng.choice([1, 2, 5, 25, 90])), "ABC"[: rng.integers(1, 4)]
    ids = IDS[:count]
    cases = pl.DataFrame(
        {
            "case": ids,
            "sex": [["f", "m", None][at] for at in rng.integers(rng.integers(1, 4), size=count)],
            "age": pl.Series(
                np.where(rng.random(count) < rng.choice([0, 0.2, 1]), np.nan, rng.integers(95, size=count))
            ),
            "site": rng.integers(rng.choice([2, 30]), size=count),
            "label": (rng.random(count) < rng.choice([0.05, 0.5, 1])).astype(int),
        }
    )
    values = rng.random((len(teams), count)).round(rng.choice([0, 1, 6])) * (rng.random() > 0.15)
    values[rng.random(values.shape) < rng.choice([0, 0.2])] = np.nan
    data = long_scores(dict(zip(teams, values, strict=True)), str(rng.choice(["dice", "hd95", "psnr"])), ids)
    if rng.random() < 0.4:
        data = data.select("team", "case", probability="value")
    choices = {
        "cluster": "site",
        "per": "site",
        "hide_below": 5,
        "search": True,
        "missing": "drop",
        "by": ["sex", "age", "site"],
    }
    options = {
        name: value
        for name, value in (choices | {"population": {"sex": {"f": 1, "m": 1}}}).items()
        if rng.random() < 0.35
    }
    try:
        result = evenhand.subgroups(data, cases, **options)
    except InputError:
        return
    assert result.answers[0] in result._html().replace("&#39;", "'")
    assert result.groups.filter(
        (pl.col("low") > pl.col("estimate") + 1e-9) | (pl.col("high") < pl.col("estimate") - 1e-9)
    ).is_empty()


def test_touchstone_matches_its_reference_values(cli, shared_data, tmp_path):
    folder = shared_data / "touchstone"
    outcome = cli(
        "subgroups",
        folder / "results",
        "--cases",
        folder / "metaTotalSeg.csv",
        "--by",
        "gender",
        "--region",
        "pancreas",
        "--out",
        "out",
    )
    assert outcome.status == 0
    groups = pl.read_csv(tmp_path / "out" / "groups.csv").filter(team="nnU-Net_MedNeXt", metric="dsc")
    assert groups["group", "n"].rows() == [("f", 146), ("m", 148), ("unknown", 1)]
    assert groups["estimate"][:2].to_list() == pytest.approx([0.693349, 0.736839], abs=1e-6)


@pytest.mark.parametrize(
    ("name", "text"),
    [("p.csv", "Attribute;Group;Share\nsex;F;75,0%\nSex;M;25,0%\n"), ("p.yaml", "sex: {f: 0.75, m: 0.25}\n")],
)
def test_the_command_reads_a_population_file(cli, result, scores, cases, tmp_path, name, text):
    scores.write_csv(tmp_path / "scores.csv")
    cases.write_csv(tmp_path / "cases.csv")
    (tmp_path / name).write_text(text)
    flags = ("--by", "sex", "--population", name, "--margin", "0.1", "--out", "out")
    assert cli("subgroups", "scores.csv", "--cases", "cases.csv", *flags).status == 0
    assert pl.read_csv(tmp_path / "out" / "reweighted.csv")["score"].to_list() == pytest.approx(
        result.reweighted["score"].to_list()
    )
    assert set(pl.read_csv(tmp_path / "out" / "groups.csv")["margin"]) == {0.1}


def test_calibration_is_worse_on_either_side_of_zero():
    ids, rng = [f"c{index}" for index in range(6000)], np.random.default_rng(0)
    site = np.arange(6000) % 20
    cases = pl.DataFrame(
        {
            "case": ids,
            "site": np.select([site == 0, site == 1], ["over", "under"], "right"),
            "label": rng.integers(2, size=6000),
        }
    )
    given = pl.DataFrame(
        {"team": "A", "case": ids, "probability": 0.5 + 0.25 * (site == 0) - 0.25 * (site == 1)}
    )
    groups = evenhand.subgroups(given, cases, only=["calibration"]).groups
    assert groups.filter(verdict="worse")["group"].to_list() == ["over", "under"]
    assert groups["shortfall"].is_between(groups["shortfall_low"], groups["shortfall_high"]).all()


def test_every_chart_is_valid_vega_lite(result):
    assert all(chart.to_dict()["layer"] for chart in result.charts.values())


def detector(*blocks):
    """Each block is a size, a truth, a number of cases and how many of them are called right."""
    rows = [
        (size, truth, truth if at < right else 1 - truth)
        for size, truth, count, right in blocks
        for at in range(count)
    ]
    table = pl.DataFrame(rows, ["tumour_size_mm", "label", "prediction"], orient="row")
    table = table.with_columns(case=pl.Series(IDS[: len(rows)]))
    return table.select("case", "prediction"), table.drop("prediction")


SMALL_ONES_MISSED = [(10, 1, 36, 6), (30, 1, 60, 58), (50, 1, 66, 64), (None, 1, 6, 5), (None, 0, 72, 70)]


def test_a_few_tumours_of_unknown_size_do_not_hide_the_failure_on_small_ones():
    result = evenhand.subgroups(*detector(*SMALL_ONES_MISSED), hide_below=11)
    found = result.groups.filter(metric="sensitivity")
    assert found["group", "n"].rows() == [("<20 or unknown", 42), ("20 to <40", 60), (">=40", 66)]
    assert found["estimate"][0] == pytest.approx(11 / 42)
    assert "tumours under 20 mm (pooled with cases of unknown tumour size)" in result.answers[0]
    assert "sensitivity is 26%" in result.answers[0]


@settings(max_examples=25)
@given(st.lists(st.integers(0, 30), min_size=8, max_size=8))
def test_pools_leave_no_few_cases_of_either_class(counts):
    cells = [(size, truth) for size in (10, 30, 50, None) for truth in (0, 1)]
    blocks = [(*cell, count, count // 2) for cell, count in zip(cells, counts, strict=True)]
    tables = detector((30, 0, 11, 9), (50, 1, 11, 9), *blocks)
    groups = evenhand.subgroups(*tables, by=["tumour_size_mm:20,40"], hide_below=11).groups
    assert groups["n"].null_count() == 0
    assert groups["n"].min() >= 11
    assert groups.filter(metric="sensitivity")["n"].sum() == 11 + sum(counts[1::2])


def test_a_finding_says_which_cases_it_counts():
    answer = evenhand.subgroups(*detector(*SMALL_ONES_MISSED), only=["sensitivity"]).answers[0]
    assert "17% in these 36 positive cases and 97% in the others of known tumour size" in answer


def test_an_f1_that_falls_with_prevalence_alone_says_so():
    alike = detector((10, 1, 20, 16), (10, 0, 180, 144), (30, 1, 180, 144), (30, 0, 20, 16))
    answer = evenhand.subgroups(*alike, by=["tumour_size_mm:20"]).answers[0]
    assert "F1 also depends on the share of positive cases" in answer


def test_groups_that_were_not_compared_are_not_called_free_of_gaps(scores, cases):
    women = cases.filter(sex="f")["case"][4:]
    few = scores.filter(~pl.col("case").is_in(women.implode()))
    both = pl.concat(own.with_columns(region=pl.lit(name)) for name, own in (("a", scores), ("b", few)))
    assert (
        evenhand.subgroups(both, cases, by=["sex"], hide_below=11)
        .answers[0]
        .startswith("Some groups by sex are hidden")
    )
    assert evenhand.subgroups(few, cases, by=["sex"]).answers[0].startswith("There are no two groups by sex")


def test_pooling_does_not_change_the_population_in_silence(scores, cases):
    def reweighted(shares):
        return evenhand.subgroups(scores, cases, by=["centre"], population={"centre": shares}, hide_below=11)

    apart = reweighted({"North": 1, "South": 1, "East": 1, "West": 1})
    assert apart.reweighted["score"].count() == 0
    assert any('separate shares within "East or others"' in note for note in apart.notes)
    assert reweighted({"North": 1, "South": 1, "East or others": 2}).reweighted["score"].null_count() == 0


def test_a_distance_of_zeros_and_ones_is_no_proportion(cases):
    far = 1.0 * ((cases["sex"] == "f").to_numpy() & (np.arange(COUNT) % 4 > 0))
    assert "%" not in evenhand.subgroups(long_scores({"A": far}, "hd95"), cases, by=["sex"]).answers[0]


def test_one_margin_for_metrics_of_different_scales_gets_a_note(scores, cases):
    both = pl.concat([scores, scores.with_columns(metric=pl.lit("hd95"))])
    for margin, noted in ((0.03, True), ({"": 0.03, "hd95": 2}, False)):
        notes = evenhand.subgroups(both, cases, by=["sex"], margin=margin).notes
        assert any("scales differ" in note for note in notes) == noted
