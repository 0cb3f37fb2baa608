import nibabel as nib
import numpy as np
import pytest

import evenhand

SPACING = (0.8, 0.7, 2.5)


def save(path, labels):
    path.parent.mkdir(parents=True, exist_ok=True)
    affine = np.diag([*SPACING, 1])
    nib.save(nib.Nifti1Image(labels.astype(np.uint8), affine), path)


def write_inputs(folder):
    """Synthetic kidneys. One has no tumour, one no mass at all; teams shift, miss, split and invent them."""
    rng, grid = np.random.default_rng(23), np.indices((36, 32, 14)).T
    for case in range(6):
        truth = np.zeros((36, 32, 14), np.uint8)
        for label, radius in [(1, 10), (3, 3), (2, 4)][: 3 if case > 1 else case + 1]:
            centre = rng.uniform([13, 13, 5], [23, 19, 9])
            truth[(np.linalg.norm((grid - centre) * SPACING, axis=-1) < radius).T] = label
        name = f"case_{case:05}"
        save(folder / "references" / name / "segmentation.nii.gz", truth)
        invented, split = truth.copy(), truth.copy()
        invented[:3, :3, :2] = 2
        split[:, :, 7] = 0
        teams = {
            "shifted": np.roll(truth, 1, 0),
            "far": np.roll(truth, 3, 1),
            "twin": np.roll(truth, 3, 1),
            "blind": np.where(truth == 2, 1, truth),
            "inventive": invented,
            "split": split,
            "noisy": np.where(rng.random(truth.shape) < 0.1, 0, truth),
        }
        for team, labels in teams.items():
            save(folder / "predictions" / team / f"{name}.nii.gz", labels)


def test_kits23_equals_its_official_code(tmp_path, official):
    write_inputs(tmp_path)
    result = evenhand.evaluate(
        protocol="kits23", references=tmp_path / "references", predictions=tmp_path / "predictions", workers=1
    )
    expected = official("kits23")
    scores = result.scores.sort("team", "case", "region", "metric")
    assert scores["value"].to_list() == pytest.approx(expected["scores"], abs=1e-6)
    assert dict(result.leaderboard.select("team", "rank").rows()) == expected["places"]
    figures = {f"{team} {name}": value for team, name, value in result.official.rows()}
    assert figures == pytest.approx(expected["figures"], abs=1e-6)
    assert figures["shifted mean_rank"] == figures["noisy mean_rank"]  # so the tie-break was needed
