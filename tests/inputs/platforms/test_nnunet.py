import json
from math import inf, nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand import InputError
from evenhand.core.missing import oriented_values
from evenhand.inputs.scores import read_scores


def version_2(cases):
    """`cases` maps a case to {label: (tp, fp, fn)}."""

    def metrics(tp, fp, fn):
        dice = 2 * tp / (2 * tp + fp + fn) if tp + fp + fn else nan
        return {"Dice": dice, "TP": tp, "FP": fp, "FN": fn, "TN": 900, "n_pred": tp + fp, "n_ref": tp + fn}

    return {
        "foreground_mean": {"Dice": 0.5},
        "mean": {"1": {"Dice": 0.5}},
        "metric_per_case": [
            {
                "metrics": {label: metrics(*counts) for label, counts in labels.items()},
                "prediction_file": f"C:\\out\\{case}.nii.gz",
                "reference_file": f"/data/gt/{case}.nii.gz",
            }
            for case, labels in cases.items()
        ],
    }


def version_1(dice, hd95, precision, predicted, present):
    scores = {"Dice": dice, "Hausdorff Distance 95": hd95, "Precision": precision, "Accuracy": 0.99}
    label = scores | {"Total Positives Test": predicted, "Total Positives Reference": present}
    case = {"0": label | {"Dice": 0.999}, "1": label, "reference": "gt/007.nii.gz", "test": "out/007.nii.gz"}
    return {"name": "", "results": {"all": [case], "mean": {"1": scores}}}


def test_cases_come_from_file_names_and_counts_are_not_ranked(write, cells, tmp_path):
    write(
        "a/summary.json", version_2({"001": {"1": (3, 1, 1), "(1, 2)": (1, 0, 0)}, "002": {"1": (1, 1, 1)}})
    )
    write("b/summary.json", version_2({"001": {"1": (1, 0, 2), "(1, 2)": (0, 0, 1)}}))
    write("b/plans.json", {"configurations": {"2d": {"batch_size": 2}, "3d_fullres": {"batch_size": 2}}})
    scores = read_scores(tmp_path)
    assert cells(scores) == {
        ("a", "001", "1", "Dice"): 0.75,
        ("a", "001", "(1, 2)", "Dice"): 1,
        ("a", "002", "1", "Dice"): 0.5,
        ("b", "001", "1", "Dice"): 0.5,
        ("b", "001", "(1, 2)", "Dice"): 0,
    }
    assert any('"TP"' in note and '"n_ref"' in note for note in scores.notes)


def test_a_count_is_ranked_on_request(write, cells):
    path = write("a/summary.json", version_2({"001": {"1": (3, 7, 1)}}))
    assert cells(read_scores(path, metrics={"FP": "lower"}, only=["FP"])) == {("a", "001", "1", "FP"): 7}


def test_rightly_drawing_nothing_beats_a_false_structure(write, cells, tmp_path):
    write("right.json", version_2({"1": {"1": (0, 0, 0)}, "2": {"1": (0, 0, 0)}}))
    write("wrong.json", version_2({"1": {"1": (0, 5, 0)}, "2": {"1": (0, 0, 0)}}))
    assert cells(read_scores(tmp_path)) == {("right", "1", "1", "Dice"): 1, ("wrong", "1", "1", "Dice"): 0}


@given(st.integers(0, 3), st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=4))
def test_a_flawless_team_is_never_behind(tmp_path_factory, size, others):
    folder = tmp_path_factory.mktemp("teams")
    for index, (found, false) in enumerate([(size, 0), *others]):
        counts = (min(found, size), false, size - min(found, size))
        (folder / f"t{index}.json").write_text(json.dumps(version_2({"x": {"1": counts, "2": (1, 0, 0)}})))
    merit = oriented_values(read_scores(folder).tasks[0], "worst")
    assert not np.any(merit[0] < merit[1:])


def test_version_1_drops_the_background_and_a_missed_structure_is_worst(write, cells, tmp_path):
    write("found/summary.json", version_1(0.8, 4.0, 0.9, 50, 60))
    write("missed/summary.json", version_1(0.0, nan, nan, 0, 60))
    assert cells(read_scores(tmp_path)) == {
        ("found", "007", "1", "Dice"): 0.8,
        ("found", "007", "1", "Hausdorff Distance 95"): 4,
        ("found", "007", "1", "Precision"): 0.9,
        ("missed", "007", "1", "Dice"): 0,
        ("missed", "007", "1", "Hausdorff Distance 95"): inf,
        ("missed", "007", "1", "Precision"): 0,
    }


def test_teams_of_both_versions_meet_on_the_metrics_that_both_compute(write, cells, tmp_path):
    write("old/summary.json", version_1(0.8, 4.0, 0.9, 50, 60))
    write("new/summary.json", version_2({"007": {"1": (1, 1, 1)}}))
    assert cells(read_scores(tmp_path)) == {
        ("old", "007", "1", "Dice"): 0.8,
        ("new", "007", "1", "Dice"): 0.5,
    }


def test_folds_of_a_cross_validation_are_pooled(write, tmp_path):
    for model in ("2d", "3d"):
        for fold in range(2):
            write(
                f"Dataset1/{model}/fold_{fold}/validation/summary.json", version_2({fold: {"1": (1, 1, 1)}})
            )
        for again in ("crossval_results_folds_0_1", "crossval_results_folds_0_1/postprocessed"):
            write(f"Dataset1/{model}/{again}/summary.json", version_2({0: {"1": (2, 1, 1)}}))
    (task,) = read_scores(tmp_path).tasks
    assert set(task.values.ravel()) == {0.5}
    assert (task.name, task.teams, task.cases) == ("", ("2d", "3d"), ("0", "1"))


@pytest.mark.parametrize("cases", [[3], [{"metrics": {}}], [{"reference_file": "a.nii", "metrics": 1}], []])
def test_a_damaged_file_is_named(write, cases):
    with pytest.raises(InputError, match=r"summary\.json"):
        read_scores(write("summary.json", {"metric_per_case": cases}))
