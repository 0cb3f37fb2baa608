"""Synthesis as SynthRAD scores it and registration as Learn2Reg does, on synthetic files in their layouts.

The expected values are what their own code gave for these files: SynthRAD2023/metrics at 3200007
(`ImageMetrics`), and MDL-UzL/L2R at 8847509 (`evaluate_L2R`).
"""

import json

import nibabel
import numpy as np
import pytest
import SimpleITK
from scipy import ndimage

from evenhand import InputError, metrics, score
from evenhand.metrics import similarity

pytestmark = pytest.mark.usefixtures("in_process")
SYNTHRAD = {"psnr": 25.98146585312104, "ssim": 0.982649377982723, "mae": 200.39590183933723}
LEARN2REG = {
    "sdlogj": [7.703661071944836, 0.06889174379882075],
    "warped_dice": [0.22600250460636867, 0.388350571151664],
    "tre": [27.52034557180975, 27.51757970176408],
    "keypoints": [26.36037401237064, 20.09307088107179],
}
SPACING = (1.5, 1.25, 2.0)


def synthetic_ct():
    rng = np.random.default_rng(0)
    real = ndimage.gaussian_filter(rng.normal(0, 20_000, (16, 18, 70)), 1.5)
    body = ndimage.gaussian_filter(rng.normal(size=real.shape), 3) > 0
    body[..., :35] = False
    return real, real + rng.normal(30, 250, real.shape), body


def write_learn2reg(root):
    rng, shape = np.random.default_rng(0), (20, 18, 37)

    def smooth(*channels):
        return ndimage.gaussian_filter(rng.normal(size=(*shape, *channels)), 2, axes=(0, 1, 2))

    def write(name, array, spacing=SPACING):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".csv"):
            np.savetxt(root / name, array, delimiter=",")
        else:
            nibabel.save(nibabel.Nifti1Image(array, np.diag([*spacing, 1])), root / name)

    for subject in ("0001", "0002"):
        anatomy = smooth()
        for side, last in (("0000", 4), ("0001", 3 if subject == "0001" else 4)):
            name, image = f"Tr/Task_{subject}_{side}", anatomy + 0.3 * smooth()
            write(f"ref/images{name}.nii.gz", image, SPACING if side == "0000" else (1, 2, 3))
            write(f"ref/labels{name}.nii.gz", np.digitize(image, [-0.03, 0, 0.03, 0.06][:last]).astype("u1"))
            write(f"ref/masks{name}.nii.gz", (image > 0).astype("u1"))
            for kind in ("landmarks", "keypoints"):
                write(f"ref/{kind}{name}.csv", rng.uniform(0, 17, (8, 3)))
    write("teams/A/disp_0001_0001.nii.gz", (smooth(3) * 60).astype("f4"), (1, 1, 1))
    np.savez_compressed(root / "teams/A/disp_0002_0000_0002_0001.npz", (smooth(3) * 10).astype("f2"))
    config = {
        "task_name": "Task", "expected_shape": [*shape, 3], "masked_evaluation": True,
        "evaluation_methods": [
            {"name": "sdlogj", "metric": "sdlogj"}, {"name": "warped_dice", "metric": "dice", "labels": [2, 3, 4]},
            {"name": "keypoints", "metric": "tre", "dest": "keypoints"},
            {"name": "tre", "metric": "tre", "dest": "landmarks"},
        ],
        "eval_pairs": [
            {"fixed": f"./imagesTr/Task_{n}_0000.nii.gz", "moving": f"./imagesTr/Task_{n}_0001.nii.gz"}
            for n in ("0001", "0002")
        ],
    }  # fmt: skip
    (root / "ref/Task_evaluation_config.json").write_text(json.dumps(config))


def values(result, metric):
    return result.scores.filter(metric=metric)["value"].to_list()


def test_masks_and_a_fixed_range_give_synthrads_values(cli, tmp_path, save, monkeypatch):
    monkeypatch.setattr(similarity, "_SLAB_VOXELS", 1)
    real, made, body = synthetic_ct()
    options = {"mask": body, "data_range": (-1024, 3000)}
    assert metrics.psnr(real, made, **options) == pytest.approx(SYNTHRAD["psnr"], rel=1e-10)
    assert metrics.ssim(real, made, **options) == pytest.approx(SYNTHRAD["ssim"], rel=1e-10)
    for folder, array in (("ref", real), ("teams/A", made), ("masks", body.astype("u1"))):
        save(tmp_path / folder / "a.nii.gz", array)
    flags = ["--metric", "mae,psnr,ssim", "--evaluation-masks", "masks", "--data-range", "-1024,3000"]
    assert cli("score", "--references", "ref", "--predictions", "teams", *flags, "--out", "out").status == 0
    rows = [line.split(",") for line in (tmp_path / "out/scores.csv").read_text().splitlines()[1:]]
    assert {row[-2]: float(row[-1]) for row in rows} == pytest.approx(SYNTHRAD, rel=1e-10)
    assert "-1024 to 3000" in (tmp_path / "out/report.html").read_text()
    assert cli("verify", "out").status == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data_range": (3, 1)}, "lowest and then"),
        ({"data_range": 255}, "lowest and then"),
        ({"evaluation_masks": np.zeros((8, 8))}, "mask does not fit. It is empty"),
        ({"evaluation_masks": np.ones((8, 9))}, "mask does not fit"),
        ({"data_range": (0, 1), "metrics": ["dice"]}, "does not apply to segmentation"),
    ],
)
def test_bad_masks_and_ranges_name_the_fix(options, message):
    with pytest.raises(InputError, match=message):
        score(np.eye(8), np.eye(8), **{"metrics": ["mae"]} | options)


def test_learn2regs_files_give_its_values(tmp_path):
    write_learn2reg(tmp_path)
    (tmp_path / "teams/B").mkdir()
    np.savez(tmp_path / "teams/B/disp_0001_0001.npz", np.zeros((20, 18, 36, 3)))
    np.savez(tmp_path / "teams/B/disp_0002_0002.npz", np.full((20, 18, 37, 3), None))
    result = score(tmp_path / "ref", tmp_path / "teams", task="registration")
    for metric in ("sdlogj", "warped_dice", "tre"):
        assert values(result, metric)[:2] == pytest.approx(LEARN2REG[metric], rel=1e-6)
    assert result.problems["problem"].to_list() == ["shape", "invalid values"]
    result = score(tmp_path / "ref", tmp_path / "teams", metrics=["tre"], read_as={"points": "keypoints"})
    assert values(result, "tre")[:2] == pytest.approx(LEARN2REG["keypoints"], rel=1e-6)


def test_a_field_in_mm_warps_labels_on_another_grid_as_itk_does(tmp_path, place):
    rng = np.random.default_rng(1)

    def image(array, spacing, origin, **options):
        made = SimpleITK.GetImageFromArray(array, **options)
        made.SetSpacing(spacing), made.SetOrigin(origin)
        return made

    moving = image(np.pad(rng.integers(0, 4, (18, 12, 14), "u1"), 1), (1.1, 1.4, 0.9), (-2, -1, 3))
    field = image(rng.normal(0, 2, (19, 10, 12, 3)), (1.0, 1.5, 1.2), (0, 0, 0), isVector=True)
    transform = SimpleITK.DisplacementFieldTransform(SimpleITK.Image(field))
    fixed = SimpleITK.Resample(moving, field, transform, SimpleITK.sitkNearestNeighbor)
    for side, name, made in (
        ("ref", "a/fixed.mha", fixed),
        ("ref", "a/moving.mha", moving),
        ("A", "a.mha", field),
    ):
        SimpleITK.WriteImage(made, place(side, name))
    assert values(score(tmp_path / "ref", tmp_path / "teams", task="registration"), "warped_dice") == [1]
