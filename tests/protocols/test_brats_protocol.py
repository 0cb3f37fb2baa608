import nibabel as nib
import numpy as np
import pytest
from scipy import ndimage

import evenhand


def write_inputs(folder):
    """Synthetic metastases. One case is empty and one has no cavity; teams shift, split, miss and skip them."""
    rng = np.random.default_rng(25)
    for case in range(4):
        field = ndimage.gaussian_filter(rng.normal(size=(22, 20, 18)), 1.8)
        truth = np.array([4 * (case > 1), 0, 2, 3, 1], np.uint8)[
            np.digitize(field / field.std(), [-2, 1.2, 1.5, 2.2])
        ]
        truth *= case > 0
        split, invented = truth.copy(), truth.copy()
        split[:, :, 9], invented[:2, :2, :2] = 0, 3
        masks = {
            "references": truth,
            "teams/shifted": np.roll(truth, 1, 0),
            "teams/split": split,
            "teams/inventive": invented,
            "teams/blind": np.where(truth == 3, 0, truth),
        } | ({"teams/skipping": np.roll(truth, 1, 1)} if case != 3 else {})
        for name, labels in masks.items():
            (folder / name).mkdir(parents=True, exist_ok=True)
            nib.save(nib.Nifti1Image(labels, np.eye(4)), folder / name / f"BraTS-MET-{case:05}-000.nii.gz")


def test_brats_equals_its_official_code(tmp_path, official):
    write_inputs(tmp_path)
    result = evenhand.evaluate(
        protocol="brats", references=tmp_path / "references", predictions=tmp_path / "teams", workers=1
    )
    expected = official("brats")
    scores = result.scores.drop_nulls("value").drop_nans("value").sort("team", "case", "region", "metric")
    assert scores["value"].to_list() == pytest.approx(expected["scores"], abs=1e-6)
    figures = {f"{team} {name}": value for team, name, value in result.official.rows()}
    assert figures == pytest.approx(expected["figures"], abs=1e-6)
