import nibabel as nib
import numpy as np
import pytest
from scipy import ndimage

import evenhand

SHAPE, SPACING = (70, 26, 18), (0.45, 0.5, 0.7)


def write_inputs(folder):
    """Synthetic vessels that touch each other and the image's edge. Teams cut, miss, invent, swap and shift them."""
    rng = np.random.default_rng(24)
    for case in range(3):
        truth = np.zeros(SHAPE, np.uint8)
        for label in (1, 4, 6, 10, 15)[: 3 + case]:
            path = np.clip(
                rng.uniform(0, SHAPE) + rng.normal(0, (2, 0.7, 0.7), (150, 3)).cumsum(axis=0),
                0,
                np.array(SHAPE) - 1,
            )
            line = np.zeros(SHAPE, bool)
            line[tuple(path.astype(int).T)] = True
            truth[ndimage.binary_dilation(line, iterations=2)] = label
        cut, invented = truth.copy(), truth.copy()
        cut[:, ::9], invented[:4, :3, :3] = 0, 8
        teams = {
            "shifted": np.roll(truth, 2, 0),
            "cut": cut,
            "inventive": invented,
            "blind": truth * (truth != 4),
            "swapped": np.where(np.isin(truth, [4, 6]), 10 - truth, truth),
            "empty": 0 * truth,
        }
        for name, labels in {"references": truth, **{f"teams/{team}": teams[team] for team in teams}}.items():
            affine = np.diag([*SPACING, 1])
            affine[:3, 3] = 30 * (name == "teams/cut")
            (folder / name).mkdir(parents=True, exist_ok=True)
            nib.save(nib.Nifti1Image(labels.astype(np.uint8), affine), folder / name / f"mr_{case}.nii.gz")


def test_topcow_equals_its_official_code(tmp_path, official):
    write_inputs(tmp_path)
    result = evenhand.evaluate(
        protocol="topcow-2024", references=tmp_path / "references", predictions=tmp_path / "teams", workers=1
    )
    scores = result.scores.sort("team", "case", "metric")
    assert scores["value"].to_list() == pytest.approx(official("topcow-2024")["scores"], abs=1e-6)
    assert any("header differs" in note for note in result.notes)
