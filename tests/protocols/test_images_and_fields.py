"""SynthRAD and Learn2Reg, on synthetic files in their layouts."""

import json

import nibabel as nib
import numpy as np
import polars as pl
import pytest
import SimpleITK
from scipy import ndimage

import evenhand

SHAPE = (14, 12, 13)


def smooth(rng, *channels):
    values = ndimage.gaussian_filter(rng.normal(size=(*SHAPE, *channels)), 2, axes=(0, 1, 2))
    return values / values.std()


def placed(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_scans(folder):
    """Values pass both ends of the range. One team errs only outside the body, and one is shifted."""
    rng = np.random.default_rng(23)
    for case in ("1BA001", "1BA005", "1BB002"):
        real, body = 800 + 1200 * smooth(rng), smooth(rng) > -0.5
        images = {
            "references": real,
            "masks": body,
            "teams/noisy": real + rng.normal(0, 90, SHAPE),
            "teams/shifted": np.roll(real, 1, 0),
            "teams/careless": np.where(body, real + 20, 2500),
            "teams/blank": np.zeros(SHAPE),
        }
        for name, values in images.items():
            image = SimpleITK.GetImageFromArray(values.astype(np.int16))
            SimpleITK.WriteImage(image, placed(folder / name / f"{case}.mha"))


def write_fields(folder, methods=("tre", "dice", "hd95")):
    """One team does not move, one folds, and one image lacks a label."""
    rng, subjects = np.random.default_rng(2), ("0001", "0002", "0003")
    for subject in subjects:
        anatomy, points = smooth(rng), rng.uniform(1, 10, (6, 3))
        for shift, side in enumerate(("0000", "0001")):
            name, image = f"Tr/Task_{subject}_{side}", np.roll(anatomy, shift, 0)
            labels = np.digitize(image, [-0.5, 0.3, 1][: 2 if (subject, shift) == ("0002", 1) else 3])
            for kind, values in (("images", image), ("labels", labels), ("masks", image > -1)):
                made = nib.Nifti1Image(values.astype(np.float32), np.diag([1.5, 1.25, 2, 1]))
                nib.save(made, placed(folder / f"references/{kind}{name}.nii.gz"))
            moved = points + np.array([shift, 0, 0])
            np.savetxt(placed(folder / f"references/landmarks{name}.csv"), moved, delimiter=",")
        for team, step, noise in (("still", 0, 0), ("close", 1, 0.2), ("folding", 1, 4)):
            field = (np.array([step, 0, 0]) + noise * smooth(rng, 3)).astype(np.float32)
            nib.save(
                nib.Nifti1Image(field, np.eye(4)),
                placed(folder / f"teams/{team}/disp_{subject}_{subject}.nii.gz"),
            )
    known = {
        "sdlogj": {"name": "sdlogj"},
        "tre": {"name": "tre", "dest": "landmarks"},
        "dice": {"name": "warped_dice", "labels": [1, 2, 3]},
        "hd95": {"name": "warped_hd95", "labels": [1, 2, 3]},
    }
    config = {
        "task_name": "Task",
        "expected_shape": [*SHAPE, 3],
        "masked_evaluation": True,
        "evaluation_methods": [{"metric": method, **known[method]} for method in ("sdlogj", *methods)],
        "eval_pairs": [
            {"fixed": f"./imagesTr/Task_{n}_0000.nii.gz", "moving": f"./imagesTr/Task_{n}_0001.nii.gz"}
            for n in subjects
        ],
    }
    (folder / "references/evaluation_config.json").write_text(json.dumps(config))


def evaluated(protocol, folder, **options):
    return evenhand.evaluate(
        protocol=protocol,
        references=folder / "references",
        predictions=folder / "teams",
        workers=1,
        **options,
    )


def test_synthrad_equals_its_official_code_and_needs_its_masks(tmp_path, official):
    write_scans(tmp_path)
    result = evaluated("synthrad-2023", tmp_path, evaluation_masks=tmp_path / "masks")
    scores = result.scores.sort("team", "case", "metric")
    assert scores["value"].to_list() == pytest.approx(official("synthrad-2023")["scores"], abs=1e-6)
    assert result.leaderboard["team"][0] == "careless"
    with pytest.raises(evenhand.InputError, match=r"needs .*evaluation_masks"):
        evaluated("synthrad-2023", tmp_path)


@pytest.mark.parametrize(("methods", "lacking"), [(("tre", "dice", "hd95"), ""), (("dice", "hd95"), "tre")])
def test_learn2reg_equals_its_official_code_with_or_without_landmarks(tmp_path, official, methods, lacking):
    write_fields(tmp_path, methods)
    result, expected = evaluated("learn2reg", tmp_path), official("learn2reg")
    scores = result.scores.drop_nulls("value").sort("team", "case")
    assert {name: rows["value"].to_list() for (name,), rows in scores.group_by("metric")} == {
        name: pytest.approx(values, abs=1e-6)
        for name, values in expected["scores"].items()
        if name != lacking
    }
    assert {f"{team} {name}": value for team, name, value in result.official.rows()} == pytest.approx(
        {name: value for name, value in expected["figures"].items() if name.split()[1] != lacking}, abs=1e-6
    )


def fields_scores():
    """Synthetic. Two teams are one, and rounding ties many values."""
    rng = np.random.default_rng(8)
    values = (rng.normal(size=(6, 14, 2)) + rng.normal(size=(6, 1, 2)) + 9).round(1)
    values[5] = values[4]
    return values


def test_learn2reg_gives_the_points_of_its_ranking_functions(official):
    rows = [
        (f"team {team}", f"pair {case}", ("tre", "sdlogj")[metric], value)
        for (team, case, metric), value in np.ndenumerate(fields_scores())
    ]
    table = pl.DataFrame(rows, ["team", "case", "metric", "value"], orient="row")
    board = evenhand.rank(table, protocol="learn2reg", resamples=20).leaderboard
    assert board.sort("team")["score"].to_list() == pytest.approx(official("learn2reg")["points"], abs=1e-9)
    assert board["score"].is_sorted(descending=True)
