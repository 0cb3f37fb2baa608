import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import evenhand

COUNT = 6000


@pytest.fixture(scope="module")
def tables():
    """Only tumours have a size. The young have fewer tumours, which no team knows; A is the best but at one site."""
    rng = np.random.default_rng(0)
    young, site = rng.random(COUNT) < 0.3, rng.choice(["North", "South", "East", "West"], COUNT)
    positive = rng.random(COUNT) < np.where(young, 0.08, 0.4)
    cases = pl.DataFrame(
        {
            "case": [f"c{index}" for index in range(COUNT)],
            "age": np.where(young, 30, 70),
            "site": site,
            "tumour_size_mm": np.where(positive, rng.choice([10, 30], COUNT), np.nan),
            "label": 1 * positive,
        }
    ).fill_nan(None)
    distances = {"A": np.where(site == "West", 1, 3.4), "B": 2}
    given = pl.concat(
        cases.select("case", team=pl.lit(team), probability=expit(rng.normal(distance * (positive - 0.5))))
        for team, distance in distances.items()
    )
    return given, cases


@pytest.fixture(scope="module")
def result(tables):
    metrics = ["sensitivity", "specificity", "f1", "precision", "auc", "calibration"]
    return evenhand.subgroups(*tables, by=["age", "site", "tumour_size_mm"], only=metrics, search=True)


def test_every_metric_is_searched_and_adjusted(result):
    every = set(result.groups["metric"])
    assert set(result.intersections["metric"]) == set(result.adjusted_gaps["metric"]) == every
    found = result.intersections.filter(pl.col("p_adjusted") <= 0.05, pl.col("metric") != "calibration")
    assert set(found["team", "group"].iter_rows()) == {("A", "site: West")}
    assert set(found["metric"]) == every - {"calibration"}


def test_reversals_are_tested_in_f1_and_precision(result):
    found = result.reversals.filter(pl.col("p_adjusted") <= 0.05, group="West", better="B")
    assert {"f1", "precision", "auc"} <= set(found["metric"])


def test_a_gap_in_f1_from_prevalence_goes_after_adjustment_even_without_covariates(tables):
    alone = evenhand.subgroups(*tables, by=["age"], only=["f1"])
    assert set(alone.adjusted_gaps["held_equal"]) == {"the share of positive cases"}
    assert alone.adjusted_gaps["raw_gap"].min() > 0.25
    assert alone.adjusted_gaps["adjusted_gap"].abs().max() < 0.05


def test_cases_without_a_tumour_are_not_a_weak_group_by_tumour_size(result):
    unknown = result.groups.filter(attribute="tumour_size_mm", group="no tumour")
    assert unknown["p_value"].null_count() == unknown["cases_needed"].null_count() == unknown.height > 0
    assert not result.intersections.filter(metric="calibration")["group"].str.contains("size").any()
    assert any('rarely have a "tumour_size_mm"' in note for note in result.notes)


def test_tumour_size_does_not_explain_miscalibration_by_giving_the_truth_away(result):
    gaps = result.adjusted_gaps.filter(metric="calibration", attribute="age")
    assert set(gaps["held_equal"]) == {"site"}
    assert gaps["adjusted_gap"].to_list() == pytest.approx(gaps["raw_gap"].to_list(), abs=0.01)


@pytest.mark.parametrize("metric", ["f1", "auc", "calibration", "accuracy"])
def test_no_intersection_rests_on_a_few_cases_of_one_class_when_hiding(metric):
    index = np.arange(1200)
    corner = (index % 2 == 0) & (index % 3 == 0)
    positive = np.where(corner, index < 48, index % 5 < 2)
    cases = pl.DataFrame(
        {
            "case": index.astype(str),
            "sex": np.where(index % 2, "f", "m"),
            "site": index % 3,
            "label": 1 * positive,
        }
    )
    given = cases.select("case", probability=np.where(positive != corner, 0.9, 0.1))

    def groups(least):
        found = evenhand.subgroups(
            given, cases, by=["sex", "site"], only=[metric], search=True, hide_below=least
        )
        return found.intersections["group"]

    assert "sex: m & site: 0" in groups(0)
    assert "sex: m & site: 0" not in groups(11)


@pytest.mark.parametrize("classes", [["normal", "tumour"], ["normal", "benign", "tumour"]])
def test_a_size_that_few_normal_cases_have_gives_no_finding_in_metrics_that_span_the_classes(classes):
    rng = np.random.default_rng(0)
    chances = rng.dirichlet([3, 1, 1][: len(classes)], COUNT)
    truth = (rng.random((COUNT, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    sized = rng.random(COUNT) < np.where(truth > 0, 0.7, 0.03)
    cases = pl.DataFrame(
        {
            "case": np.arange(COUNT).astype(str),
            "size_mm": np.where(sized, rng.choice([10, 30], COUNT), np.nan),
            "label": np.array(classes)[truth],
        }
    ).fill_nan(None)
    given = pl.concat(
        cases.select(
            "case", team=pl.lit(team), **{f"prob_{name}": own[:, at] for at, name in enumerate(classes)}
        )
        for team, own in (
            ("calibrated", chances),
            ("inflated", 0.6 * chances + 0.4 * np.eye(len(classes))[-1]),
        )
    )
    found = evenhand.subgroups(
        given,
        cases,
        by=["size_mm"],
        only=["calibration", "accuracy", "brier"],
        search=True,
        positive=None if len(classes) > 2 else "tumour",
    )
    assert "worse" not in found.groups["verdict"]
    assert found.intersections.is_empty()
    assert found.worst_groups.is_empty()
    assert "reversals" not in found.tables


def off_by_site(*offsets):
    index = np.arange(4000 * len(offsets))
    cases = pl.DataFrame({"case": index.astype(str), "site": index // 4000, "label": index % 2})
    given = cases.select("case", probability=0.5 + np.repeat(offsets, 4000))
    return evenhand.subgroups(given, cases, by=["site"], only=["calibration"])


def test_errors_of_the_rest_do_not_cancel_and_make_the_best_calibrated_group_worse():
    groups = off_by_site(0.1, 0.25, -0.25).groups
    assert groups["shortfall"].to_list() == pytest.approx([-0.15, 0.075, 0.075])
    assert groups["verdict"].to_list() == ["no gap larger than the margin", "worse", "worse"]


def test_groups_that_are_off_in_opposite_ways_are_not_cleared():
    summary = " ".join(off_by_site(0.16, -0.16).answers)
    assert "Some results differ by site" in summary
    assert "rule out" not in summary


def test_the_command_picks_calibration_with_the_metric_flag(cli, tables, tmp_path):
    for name, table in zip(("given", "cases"), tables, strict=True):
        table.write_csv(tmp_path / f"{name}.csv")
    done = cli(
        "subgroups",
        "given.csv",
        "--cases",
        "cases.csv",
        "--metric",
        "calibration",
        "--metric",
        "auc",
        "--out",
        "out",
    )
    assert done.status == 0
    assert set(pl.read_csv(tmp_path / "out" / "groups.csv")["metric"]) == {"calibration", "auc"}


def test_a_team_that_rarely_calls_positive_loses_its_precision_and_hides_nothing_else(tables):
    given, cases = tables
    timid = cases.select("case", team=pl.lit("timid"), probability=1.0 * (pl.int_range(pl.len()) < 3))
    found = evenhand.subgroups(
        pl.concat([given, timid]),
        cases,
        by=["site"],
        only=["sensitivity", "precision"],
        hide_below=11,
        search=True,
    )
    assert "hidden" not in found.groups["verdict"]
    assert found.groups.filter(team="timid", metric="precision")["estimate"].count() == 0
    assert found._parts[0].plotted["overall"].filter(team="timid", metric="precision")["overall"].count() == 0
