"""Results per lesion and per scan. All data are synthetic."""

import numpy as np
import polars as pl
import pytest

import evenhand

CASES = pl.DataFrame(
    {
        "case": [f"c{at:02}" for at in range(60)],
        "patient": np.arange(60) // 2,
        "phase": ["arterial", "delayed"] * 30,
    }
)


@pytest.fixture(scope="module")
def scored():
    """40 scans have a large lesion and 20 of them a small one, which B misses. B marks half of the other 20."""
    references, predictions = {}, {"A": {}, "B": {}}
    for at, case in enumerate(CASES["case"]):
        large, small, false = np.zeros((3, 40, 40), np.uint8)
        large[2:20, 2:20], small[30:36, 30:36], false[30:36, 2:8] = at < 40, at < 20, at >= 50
        references[case] = large | small
        predictions["A"][case] = np.roll(references[case], 1)
        predictions["B"][case] = large | false
    options = {"regions": {"tumour": [1]}, "metrics": ["dice", "lesion_sensitivity"], "spacing": (1.5, 1.5)}
    return evenhand.score(references, predictions, workers=1, **options)


def figures(result, **keys):
    return result.groups.filter(team="B", **keys)["group", "n", "estimate"].rows()


def test_detections_give_sensitivity_per_lesion_and_patient_with_specificity(scored, tmp_path):
    scored.save(tmp_path)
    result = evenhand.subgroups(tmp_path / "detections.csv", CASES, by=["size_mm:20", "phase"])
    assert figures(result, attribute="size_mm") == [
        ("<20", 20, 0),
        (">=20", 40, 1),
        (">=20", 40, 1),
        ("no tumour", 20, 0.5),
        (">=20", 40, 0),
        ("no tumour", 20, 0.5),
    ]
    assert figures(result, attribute="phase", metric="patient_specificity")[0] == ("arterial", 10, 0.5)
    assert result.answers[0].startswith("B does worse on lesions under 20 mm")
    assert "(0 of 20 found) and 100% in the others (40 of 40)" in result.answers[0]
    assert [task.clusters for task in result._parts[0].facts.tasks] == [20, 30]
    assert "Lesions and scans, group by group" in result._html()


def test_the_result_of_score_adds_them_unasked_with_each_lesions_own_size(scored):
    result = evenhand.subgroups(scored, [CASES, scored], by=["tumour_size_mm:20"])
    assert figures(result, task="per lesion") == [("<20", 20, 0), (">=20", 40, 1)]
    assert "lesions under 20 mm" in result.answers[0]
    assert set(evenhand.subgroups(scored, only=["dice"], cases=CASES).groups["task"]) == {""}


def test_per_patient_joins_the_scans_and_not_the_lesions(scored):
    result = evenhand.subgroups(scored.detections, CASES, by=["size_mm:20"], per="patient")
    assert figures(result, metric="lesion_sensitivity") == [("<20", 20, 0), (">=20", 40, 1)]
    assert figures(result, metric="patient_specificity") == [("no tumour", 10, 0.5)]


def test_location_comes_from_the_map_and_else_from_the_cases(scored):
    cases = CASES.with_columns(tumour_location=pl.lit("head"))
    mapped = scored.detections.with_columns(
        location=pl.col("lesion").replace_strict({1: "body", 2: "tail"}, default=None)
    )
    for table, expected in (
        (mapped, [("body", 40, 1), ("tail", 20, 0)]),
        (scored.detections, [("head", 60, 2 / 3)]),
    ):
        assert (
            figures(evenhand.subgroups(table, cases, by=["tumour_location"]), task="per lesion") == expected
        )


def test_scans_with_no_tumour_are_not_of_unknown_size(scored):
    for cases in (scored.cases, scored.cases.select("case", "tumour_size_mm")):
        result = evenhand.subgroups(scored.scores, cases, by=["tumour_size_mm:20"])
        assert set(result.groups["group"]) == {">=20", "no tumour"}
        assert "unknown" not in " ".join(result.answers)


def test_a_scan_that_could_not_be_scored_follows_the_policy_for_missing_scores(scored):
    failed = (pl.col("team") == "B") & pl.col("case").is_in(["c30", "c40"])
    table = scored.detections.with_columns(
        pl.when(~failed).then("false_positives"), detected=pl.col("detected") * ~failed
    )
    for policy, found, cleared in (("worst", (40, 39 / 40), (20, 9 / 20)), ("drop", (39, 1), (19, 9 / 19))):
        result = evenhand.subgroups(table, by=["size_mm:20"], missing=policy)
        assert figures(result, metric="lesion_sensitivity")[1][1:] == found
        assert figures(result, metric="patient_specificity")[0][1:] == cleared


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: pl.concat([table, table.head(1)]), "repeats"),
        (lambda table: table.with_columns(pl.col("detected") * 2), "neither 0 nor 1"),
        (lambda table: table.with_columns(pl.col("size_mm") + pl.int_range(pl.len())), "another size"),
        (lambda table: table.with_columns(false_positives=-1), "under 0"),
    ],
)
def test_bad_detections_name_the_row_and_the_fix(scored, change, message):
    with pytest.raises(evenhand.InputError, match=f"row .*{message}"):
        evenhand.subgroups(change(scored.detections))
