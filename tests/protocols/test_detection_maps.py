import numpy as np
import pytest
import SimpleITK as sitk

import evenhand


def write_inputs(folder):
    """Synthetic scans with up to four lesions. Candidates lie on them, in pieces, beside them and far away."""
    rng = np.random.default_rng(3)
    for case in range(14):
        sites = rng.random(4) < 0.4 * (case % 3 > 0)
        truth = np.zeros((3, 3, 48), np.uint8)
        truth[..., np.repeat(sites, 12) & (np.arange(48) % 12 < 8)] = 1
        images = {f"references/1{case:04}_100{case:04}": truth}
        for team, skill in (("A", 2.5), ("B", 0)):
            found = np.zeros(truth.shape, np.float32)
            for site in np.flatnonzero(rng.random(4) < 0.2 + 0.7 * sites):
                for start in rng.choice([0, 4, 8], rng.integers(1, 3), replace=False):
                    sure = max(round(1 / (1 + np.exp(-rng.normal(skill * sites[site] - 1))), 1), 0.1)
                    found[:2, :, 12 * site + start :][..., : rng.integers(1, 4)] = sure
            images[f"predictions/{team}/1{case:04}_100{case:04}_detection_map"] = found
        for name, values in images.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            sitk.WriteImage(sitk.GetImageFromArray(values), folder / f"{name}.nii.gz")


def test_pi_cai_equals_its_official_code(tmp_path, official):
    write_inputs(tmp_path)
    result = evenhand.evaluate(
        protocol="pi-cai", references=tmp_path / "references", predictions=tmp_path / "predictions", workers=1
    )
    expected = official("pi-cai")["figures"]
    assert {f"{team} {name}": value for team, name, value in result.official.rows()} == pytest.approx(
        expected
    )
    assert result.leaderboard["score"].to_list() == pytest.approx([expected["A score"], expected["B score"]])
    assert evenhand.evaluate(protocol="pi-cai", predictions=tmp_path / "predictions/A").problems.is_empty()
