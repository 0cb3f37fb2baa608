import sys
from math import inf

import pandas as pd
import pytest

from evenhand import InputError
from evenhand.inputs.scores import read_scores

EXPECTED = {("a", "007", "liver", "dice"): 0.75, ("a", "010", "liver", "dice"): 0.5}


@pytest.mark.parametrize(
    "document",
    [
        {"results": [{"case_id": "007", "dice_liver": 0.75}, {"case_id": "010", "dice_liver": 0.5}]},
        {
            "results": [
                {"pk": 4, "mask": f"{c}.mha", "liver": {"dice": v}} for c, v in (("007", 0.75), ("010", 0.5))
            ]
        },
        {
            "results": [
                {"case": c, "metrics": {"dice": {"liver": v}}} for c, v in (("007", "0.75"), ("010", 0.5))
            ]
        },
        {
            "results": [
                {"case": c, "region": "liver", "dice": v}
                for c, v in (("007", 0.75), ("010", 0.5), ("mean", 1))
            ]
        },
        {"results": {"007": {"liver_dice": 0.75}, "010": {"liver_dice": 0.5}}},
        {"case": {"007.nii.gz": {"dice_liver": 0.75}, "010.nii.gz": {"dice_liver": 0.5}}},
        {"case": {"dice_liver": {"007": 0.75, "010": 0.5}}},
        {"case": {"dice_liver": [0.75, 0.5], "filename": ["007.mha", "010.mha"]}},
    ],
)
def test_the_shapes_that_challenges_write(write, cells, document):
    path = write(
        "a/output/metrics.json", document | {"aggregates": {"dice_liver": {"mean": 0.625, "25pc": 0.5}}}
    )
    assert cells(read_scores(path)) == EXPECTED


def test_evalutils_pairs_by_the_reference_and_an_undefined_distance_is_worst(write, cells):
    frame = pd.DataFrame(
        {
            "DiceCoefficient": [0.5, 0.0],
            "HausdorffDistance": [3.0, None],
            "FalseNegativeError": [0.25, sys.float_info.max],
            "VolumeSimilarity": [-0.1, 2.0],
            "pred_fname": ["out_b.mha", "out_a.mha"],
            "gt_fname": ["1.mha", "2.mha"],
        }
    )
    assert cells(read_scores(write("a.json", {"case": frame.to_dict(), "aggregates": {}}))) == {
        ("a", "1", "", "DiceCoefficient"): 0.5,
        ("a", "1", "", "HausdorffDistance"): 3,
        ("a", "1", "", "FalseNegativeError"): 0.25,
        ("a", "2", "", "DiceCoefficient"): 0,
        ("a", "2", "", "HausdorffDistance"): inf,
    }


def test_jobs_without_ids_are_not_paired_by_their_order(write, cells):
    path = write("a.json", {"results": [{"dice": 0.5, "who": "x"}, {"dice": 0.75, "who": "y"}]})
    with pytest.raises(InputError, match="name no case"):
        read_scores(path)
    assert cells(read_scores(path, columns={"case": "who"}))["a", "y", "", "dice"] == 0.75


def test_an_unknown_metric_asks_for_its_direction(write, cells):
    path = write("a.json", {"results": [{"case": "x", "wfss": 0.5, "dice": 1}]})
    with pytest.raises(InputError, match='"wfss": "higher"'):
        read_scores(path)
    assert cells(read_scores(path, metrics={"wfss": "higher"}))["a", "x", "", "wfss"] == 0.5
    assert list(cells(read_scores(path, ignore=["wfss"]))) == [("a", "x", "", "dice")]


@pytest.mark.parametrize(
    ("name", "message"),
    [("metrics.json", "aggregates alone"), ("", "aggregates alone"), ("predictions.json", "jobs")],
)
def test_the_real_files_without_scores_are_explained(shared_data, name, message):
    with pytest.raises(InputError, match=message):
        read_scores(shared_data / "platforms/grand-challenge" / name)


@pytest.mark.parametrize("layout", ["{}.json", "{}/metrics.json"])
def test_a_team_with_aggregates_alone_does_not_vanish(write, tmp_path, layout):
    write(layout.format("a"), {"results": [{"case": "x", "dice": 0.5}]})
    write(layout.format("b"), {"aggregates": {"dice": 0.9}})
    with pytest.raises(InputError, match=r"b(/metrics)?\.json holds aggregates alone"):
        read_scores(tmp_path)
