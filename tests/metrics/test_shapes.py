"""Metrics of two masks against Metrics Reloaded, scikit-image and direct computation."""

import json
from pathlib import Path

import nibabel
import numpy as np
import pytest
from scipy import ndimage
from skimage.morphology import skeletonize

import evenhand
from evenhand import metrics
from evenhand.geometry.skeletons import skeleton
from tests.metrics.reloaded_masks import pair

RELOADED = json.loads((Path(__file__).parent / "reloaded_masks.json").read_text())["by_seed"]


@pytest.mark.parametrize("seed", range(len(RELOADED)))
def test_every_metric_of_masks_matches_metrics_reloaded(seed):
    reference, prediction, spacing = pair(seed)
    options = {"spacing": spacing, "convention": "monai", "regions": {"tumour": 1}}
    result = evenhand.score(reference, prediction, metrics=list(RELOADED[seed]), **options)
    assert dict(result.scores.select("metric", "value").rows()) == pytest.approx(RELOADED[seed], rel=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_thinning_matches_scikit_image(seed):
    rng = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(rng.normal(size=rng.integers(4, 24, 3)), seed % 4)
    voxels = np.pad(field > np.quantile(field, rng.choice([0.3, 0.6, 0.9])), 1)
    assert (skeleton(voxels) == skeletonize(voxels)).all()


def test_cldice_thins_a_file_in_its_own_axis_order(tmp_path):
    reference, prediction, _ = pair(0)
    files = tmp_path / "reference.nii", tmp_path / "prediction.nii"
    for file, mask in zip(files, (reference, prediction), strict=True):
        nibabel.save(nibabel.Nifti1Image(mask.astype(np.uint8), np.eye(4)), file)
    assert evenhand.score(*files, metrics=["cldice"]).scores["value"].item() == pytest.approx(
        RELOADED[0]["cldice"]
    )
    assert metrics.cldice(*map(np.asfortranarray, (reference, prediction))) == pytest.approx(
        RELOADED[0]["cldice"]
    )


def test_betti_numbers_of_a_ball_a_ring_and_a_shell():
    z, y, x = np.mgrid[-9:10, -9:10, -9:10]
    radius, empty = np.sqrt(x**2 + y**2 + z**2), 0 * x
    shapes = {
        (1, 0, 0): radius < 8,
        (1, 1, 0): np.hypot(np.hypot(x, y) - 6, z) < 2.5,
        (2, 0, 1): ((radius > 5) & (radius < 12)) | (radius < 2),
        (2, 1, 0): ((radius > 5) & (radius < 8) | (radius < 2))[9],
    }
    for numbers, mask in shapes.items():
        blank = empty if mask.ndim == 3 else empty[0]
        assert tuple(metrics.betti_error(mask, blank, dimension=n) for n in range(3)) == numbers


@pytest.mark.parametrize("connectivity", [6, 18, 26])
def test_volumes_of_false_and_missed_lesions_match_scipy(connectivity):
    rng = np.random.default_rng(connectivity)
    masks = rng.random((2, 12, 12, 12)) < 0.08
    structure = ndimage.generate_binary_structure(3, [6, 18, 26].index(connectivity) + 1)
    labels, counts = zip(*(ndimage.label(mask, structure) for mask in masks), strict=True)
    options = {"spacing": (1, 2, 4), "matching": {"connectivity": connectivity}}
    for metric, own, other in ((metrics.false_negative_volume, 0, 1), (metrics.false_positive_volume, 1, 0)):
        alone = masks[own] & ~np.isin(labels[own], labels[own][masks[other]])
        assert metric(*masks, **options) == pytest.approx(alone.sum() * 0.008)
    assert metrics.lesion_count_difference(*masks, **options) == abs(counts[0] - counts[1])


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("percentile", [1, 50, 95, 99.5, 100])
def test_any_percentile_matches_surface_distance(percentile):
    import surface_distance

    reference, prediction, spacing = pair(2)
    distances = surface_distance.compute_surface_distances(reference, prediction, spacing)
    expected = surface_distance.compute_robust_hausdorff(distances, percentile)
    assert metrics.hd_percentile(
        reference, prediction, spacing=spacing, percentile=percentile
    ) == pytest.approx(expected)
