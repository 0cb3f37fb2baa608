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
    unknown = result.groups.filter(attribute="tumour_size_mm", group="unknown")
    assert unknown["p_value"].null_count() == unknown["cases_needed"].null_count() == unknown.height > 0
    assert not result.intersections.filter(metric="calibration")["group"].str.contains("size").any()
    assert any('Only cases of one class have a "tumour_size_mm"' in note for note in result.notes)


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
