from math import inf, nan

import numpy as np
import pytest

from evenhand import InputError
from evenhand.inputs.scores import read_scores

reports = pytest.importorskip("monai.handlers.utils").write_metrics_reports
pytestmark = pytest.mark.filterwarnings(
    "ignore::RuntimeWarning", "ignore::UserWarning", "ignore::FutureWarning"
)


def save(folder, images, **details):
    arrays = {name: np.array(values, np.float32) for name, values in details.items()}
    reports(folder, images, dict.fromkeys(details, 0.5), arrays, "*")


def test_reports_that_monai_writes_from_masks(tmp_path, cells):
    import torch
    from monai.metrics import compute_dice, compute_hausdorff_distance, compute_surface_dice

    truth = torch.zeros(2, 1, 12, 12)
    truth[0, 0, 2:6, 2:6] = 1  # the second image has no structure
    careless = torch.zeros_like(truth)
    careless[1, 0, 8:10, 8:10] = 1
    for team, masks in {"careful": truth.roll(1, 2), "careless": careless}.items():
        save(
            tmp_path / team,
            [f"/runs/{team}/case_{index}.nii.gz" for index in range(2)],
            val_mean_dice=compute_dice(masks, truth).tolist(),
            hd95=compute_hausdorff_distance(masks, truth, include_background=True, percentile=95).tolist(),
            surface_dice=compute_surface_dice(masks, truth, [1.0], include_background=True).tolist(),
        )
    found = {
        (team, case, metric): value for (team, case, _, metric), value in cells(read_scores(tmp_path)).items()
    }
    assert found == {
        ("careful", "case_0", "val_mean_dice"): 0.75,
        ("careful", "case_0", "hd95"): 1,
        ("careful", "case_0", "surface_dice"): 1,
        ("careful", "case_1", "hd95"): 0,
        ("careful", "case_1", "surface_dice"): 1,
        ("careless", "case_0", "val_mean_dice"): 0,
        ("careless", "case_0", "hd95"): inf,
        ("careless", "case_0", "surface_dice"): 0,
        ("careless", "case_1", "hd95"): inf,
        ("careless", "case_1", "surface_dice"): 0,
    }


def test_a_blank_distance_beside_no_overlap_is_a_miss(tmp_path, cells):
    save(tmp_path / "a", ["x/image.nii", "y/image.nii"], dice=[[0.0], [0.5]], hd95=[[nan], [2.0]])
    assert cells(read_scores(tmp_path))["a", "x", "class0", "hd95"] == inf


def test_a_blank_where_another_team_overlaps_is_missing(tmp_path, cells):
    save(tmp_path / "a", ["x.nii", "y.nii"], dice=[[nan, 0.5], [0.5, 0.5]])
    save(tmp_path / "b", ["x.nii", "y.nii"], dice=[[0.0, 0.5], [0.5, 0.5]])
    found = cells(read_scores(tmp_path))
    assert ("a", "x", "class0", "dice") not in found
    assert {region for _, _, region, _ in found} == {"class0", "class1"}


def test_the_team_may_stand_in_the_file_name(tmp_path):
    save(tmp_path, ["x.nii"], unet_val_dice=[[0.5]], swin_val_dice=[[0.75]])
    assert read_scores(tmp_path).tasks[0].teams == ("swin", "unet")


def test_cases_without_names_must_be_as_many_for_every_team(tmp_path):
    save(tmp_path / "a", None, dice=[[0.5], [0.5]])
    save(tmp_path / "b", None, dice=[[0.5]])
    with pytest.raises(InputError, match="no ids to pair"):
        read_scores(tmp_path)


@pytest.mark.parametrize("name", ["metrics.csv", "dice_summary.csv"])
def test_summaries_alone_are_explained(tmp_path, name):
    save(tmp_path, ["x.nii"], dice=[[0.5, 0.75]], hd95=[[1, 2]])
    with pytest.raises(InputError, match="aggregates alone"):
        read_scores(tmp_path / name)


def test_a_team_with_its_own_name_for_the_metric_is_not_counted_as_missing(tmp_path):
    save(tmp_path / "a", ["x.nii"], val_dice=[[0.5]])
    save(tmp_path / "b", ["x.nii"], mean_dice=[[0.5]])
    with pytest.raises(InputError, match="Name them alike"):
        read_scores(tmp_path)
