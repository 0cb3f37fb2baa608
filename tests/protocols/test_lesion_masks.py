import nibabel as nib
import numpy as np
import pytest

import evenhand
from evenhand.protocols.protocol import find_protocol

SHAPE, SPACING = (30, 26, 16), (1.0, 1.25, 2.0)
LABELS = {"isles-2022": 1, "autopet-2022": 1, "brats-2023-gli": 3, "brats-2023-met": 3}


def blobs(rng, count, labels):
    mask, grid = np.zeros(SHAPE, np.uint8), np.moveaxis(np.indices(SHAPE), 0, -1)
    for _ in range(count):
        distance = np.linalg.norm((grid - rng.uniform(2, np.array(SHAPE) - 2)) * SPACING, axis=-1)
        radius = rng.uniform(1.2, 5)
        for label in range(labels):
            mask[distance < radius * (1 - label / 4)] = (2, 1, 3)[label] if labels > 1 else 1
    return mask


def write_inputs(folder, labels):
    """Synthetic lesions: none, one too small to count, two that touch at a corner or an edge, and random ones."""
    rng = np.random.default_rng(7)
    truths = [blobs(rng, count, labels) for count in (0, 0, 0, 2, 4, 7)]
    truths[1][4, 4, 4] = labels
    truths[2][2:6, 2:7, 2] = truths[2][6:11, 7:12, 3:6] = truths[2][11:15, 12:16, 3:6] = labels
    for case, truth in enumerate(truths):
        split, speck = truth.copy(), truth.copy()
        split[:, ::6] = 0
        speck[-2:, -2:, -1] = labels
        teams = {
            "empty": 0 * truth,
            "shifted": np.roll(truth, 2, 0),
            "twin": np.roll(truth, 2, 0),
            "grown": np.maximum.reduce([np.roll(truth, step, 1) for step in range(-3, 4)]),
            "split": split,
            "speck": speck,
            "random": np.maximum(blobs(rng, 3, labels), truth * (np.arange(30) < 7)[:, None, None]),
        }
        for name, mask in {
            "references": truth,
            **{f"predictions/{team}": teams[team] for team in teams},
        }.items():
            (folder / name).mkdir(parents=True, exist_ok=True)
            image = nib.Nifti1Image(mask.astype(np.uint8), np.diag([*SPACING, 1]))
            nib.save(image, folder / name / f"case{case}.nii.gz")


@pytest.mark.parametrize("name", LABELS)
def test_each_score_equals_the_official_code(name, tmp_path, official):
    write_inputs(tmp_path, LABELS[name])
    result = evenhand.evaluate(
        protocol=name, references=tmp_path / "references", predictions=tmp_path / "predictions", workers=1
    )
    scores = {
        " ".join(key): value
        for *key, value in result.scores["team", "case", "region", "metric", "value"].rows()
    }
    needs_lesions = find_protocol(name).rules.score.get("only_if_present", ())
    expected = {
        key: value
        for key, value in official(name)["scores"].items()
        if not ("case0" in key and key.split()[-1] in needs_lesions)
    }
    assert {key: value for key, value in scores.items() if value is not None} == pytest.approx(
        expected, abs=1e-6
    )
