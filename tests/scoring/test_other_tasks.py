import nibabel
import numpy as np
import polars as pl
import pytest
import SimpleITK
from scipy import ndimage
from skimage import metrics as skimage
from sklearn import metrics as sklearn

from evenhand import rank, score
from evenhand.metrics import similarity as synthesis

pytestmark = pytest.mark.usefixtures("in_process")


def means(result):
    return {
        (team, metric): value for team, metric, value in result.means.select("team", "metric", "value").rows()
    }


@pytest.mark.parametrize("shape", [(12, 14, 75), (40, 64)])
def test_synthesis_in_slabs_matches_scikit_image_on_the_whole(tmp_path, save, monkeypatch, shape):
    monkeypatch.setattr(synthesis, "_SLAB_VOXELS", 1)
    rng = np.random.default_rng(0)
    real = rng.integers(-1000, 1000, shape).astype(np.int16)
    made = real + rng.normal(0, 300, shape)
    for place, array in (
        ("ref", real),
        ("teams/noisy", made),
        ("teams/same", real),
        ("teams/nan", made * np.nan),
    ):
        save(tmp_path / place / "a.nii.gz", array)
    result = score(tmp_path / "ref", tmp_path / "teams", metrics=["psnr", "ssim", "mse"])
    found, span = means(result), np.ptp(real)
    assert found["noisy", "mse"] == pytest.approx(skimage.mean_squared_error(real, made))
    assert found["noisy", "psnr"] == pytest.approx(
        skimage.peak_signal_noise_ratio(real * 1.0, made, data_range=span)
    )
    assert found["noisy", "ssim"] == pytest.approx(
        skimage.structural_similarity(real * 1.0, made, data_range=span)
    )
    assert rank(result.scores).leaderboard["team"].to_list() == ["same", "noisy", "nan"]


def test_landmark_error_and_folding_match_itk(tmp_path):
    rng = np.random.default_rng(0)
    steps = ndimage.gaussian_filter(rng.normal(0, 25, (40, 14, 12, 3)), (1.5, 1.5, 1.5, 0))
    field = SimpleITK.GetImageFromArray(steps, isVector=True)
    field.SetSpacing((1.0, 1.5, 2.0))
    field.SetOrigin((5.0, -7.0, 3.0))
    fixed = np.array([field.TransformContinuousIndexToPhysicalPoint(i) for i in rng.uniform(0, 11, (9, 3))])
    transform = SimpleITK.DisplacementFieldTransform(SimpleITK.Image(field))
    to_ras = np.array([-1, -1, 1])
    moved = np.array([transform.TransformPoint(point) for point in fixed]) * to_ras
    for place in ("ref", "teams/nifti", "teams/mha", "teams/voxels", "teams/points", "teams/short"):
        (tmp_path / place).mkdir(parents=True)
    names = pl.Series("landmark", list("abcdefghi"))
    columns = [f"{image}_{axis}" for image in ("fixed", "moving") for axis in "xyz"]
    truth = pl.DataFrame(np.hstack([fixed * to_ras, moved + np.array([3, 0, 4])]), columns)
    truth.with_columns(names).write_csv(tmp_path / "ref/a.csv")
    points = pl.DataFrame(moved, list("xyz")).with_columns(names)
    points.reverse().write_csv(tmp_path / "teams/points/a.csv")
    with (tmp_path / "teams/points/a.csv").open("a") as file:
        file.write("1,2,3,Mean\n")
    points.head(3).write_csv(tmp_path / "teams/short/a.csv")
    SimpleITK.WriteImage(field, tmp_path / "teams/nifti/a.nii.gz")
    SimpleITK.WriteImage(field, tmp_path / "teams/mha/a.mha")
    in_voxels = (steps / field.GetSpacing()).transpose(2, 1, 0, 3)
    affine = nibabel.load(tmp_path / "teams/nifti/a.nii.gz").affine
    nibabel.save(nibabel.Nifti1Image(in_voxels, affine), tmp_path / "teams/voxels/a.nii")
    result = score(tmp_path / "ref", tmp_path / "teams", metrics=["tre", "folding"])
    assert result.problems.select("team", "problem").rows() == [("short", "landmarks")]
    found = means(result)
    assert [found[team, "tre"] for team in ("nifti", "mha", "voxels", "points")] == pytest.approx([5] * 4)
    # ITK repeats the edge voxels. Extending the field linearly first makes that a one-sided difference.
    padded = SimpleITK.GetImageFromArray(
        np.pad(steps, [(1, 1)] * 3 + [(0, 0)], "reflect", reflect_type="odd"), True
    )
    padded.SetSpacing(field.GetSpacing())
    jacobians = SimpleITK.GetArrayFromImage(SimpleITK.DisplacementFieldJacobianDeterminant(padded))
    folded = (jacobians[1:-1, 1:-1, 1:-1] <= 0).mean()
    assert folded > 0.01
    assert [found[team, "folding"] for team in ("nifti", "mha", "voxels")] == pytest.approx([folded] * 3)


def test_classification_and_regression_match_scikit_learn():
    rng = np.random.default_rng(0)
    cases, truth, guess = [f"c{index}" for index in range(50)], rng.integers(0, 2, 50), rng.uniform(size=50)
    answers = pl.DataFrame({"team": "a", "case": cases, "probability": guess})
    both = pl.concat([answers, answers.head(49).with_columns(team=pl.lit("b"))])
    result = score(pl.DataFrame({"case": cases, "label": truth}), both)
    assert means(result)["a", "auc"] == pytest.approx(sklearn.roc_auc_score(truth, guess))
    assert result.scores.filter(team="a")["value"].mean() == pytest.approx(
        sklearn.accuracy_score(truth, guess >= 0.5)
    )
    assert result.problems.select("team", "case", "problem").rows() == [("b", "c49", "missing")]
    assert "AUC" in result.answers[0]

    ages = rng.uniform(20, 90, 50)
    answers = pl.DataFrame({"team": "a", "case": cases, "prediction": ages + guess})
    result = score(pl.DataFrame({"case": cases, "truth": ages}), answers, metrics=["rmse"])
    assert means(result)["a", "rmse"] == pytest.approx(sklearn.root_mean_squared_error(ages, ages + guess))
    assert result.scores["value"].mean() == pytest.approx(sklearn.mean_squared_error(ages, ages + guess))
