"""Each convention against the tool that it is named after."""

import math

import nibabel
import numpy as np
import pytest

from evenhand.geometry import distances
from evenhand.geometry.areas import element_areas

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(autouse=True)
def old_numpy_names(monkeypatch):
    """surface-distance uses these for empty masks."""
    monkeypatch.setattr(np, "Inf", np.inf, raising=False)
    monkeypatch.setattr(np, "NaN", np.nan, raising=False)


def by_surface_distance(reference, prediction, spacing, tolerance=2.0):
    import surface_distance as peer

    found = peer.compute_surface_distances(reference, prediction, spacing)
    scores = {
        "dice": peer.compute_dice_coefficient(reference, prediction),
        "hd": peer.compute_robust_hausdorff(found, 100),
        "hd95": peer.compute_robust_hausdorff(found, 95),
        "nsd": peer.compute_surface_dice_at_tolerance(found, tolerance),
    }
    return scores | {"assd": np.nanmean(peer.compute_average_surface_distance(found))}


def by_monai(reference, prediction, spacing, tolerance=2.0):
    import torch
    from monai import metrics as peer

    pair = [torch.from_numpy(np.ascontiguousarray(mask))[None, None] for mask in (prediction, reference)]
    options = {"include_background": True, "spacing": list(spacing)}
    counts = peer.get_confusion_matrix(*(mask.float() for mask in pair))
    scores = {
        "dice": peer.compute_dice(*pair),
        "iou": peer.compute_iou(*pair),
        "precision": peer.compute_confusion_matrix_metric("precision", counts),
        "recall": peer.compute_confusion_matrix_metric("recall", counts),
        "hd": peer.compute_hausdorff_distance(*pair, **options),
        "hd95": peer.compute_hausdorff_distance(*pair, percentile=95, **options),
        "assd": peer.compute_average_surface_distance(*pair, symmetric=True, **options),
        "nsd": peer.compute_surface_dice(*pair, [tolerance], **options),
    }
    return {name: value.item() for name, value in scores.items()}


def by_medpy(reference, prediction, spacing, tolerance=None):
    from medpy.metric import binary as peer

    overlaps = {"dice": peer.dc, "iou": peer.jc, "precision": peer.precision, "recall": peer.recall}
    scores = {name: function(prediction, reference) for name, function in overlaps.items()}
    if reference.any():
        scores["volume_error"] = abs(peer.ravd(prediction, reference))
    if reference.any() and prediction.any():  # otherwise it raises an error
        scores |= {
            name: getattr(peer, name)(prediction, reference, spacing) for name in ("hd", "hd95", "assd")
        }
    return scores


PEERS = {"surface-distance": by_surface_distance, "monai": by_monai, "medpy": by_medpy}


@pytest.fixture
def agree(ours, monkeypatch):
    monkeypatch.setattr(distances, "_FEW_POINTS", 0)

    def check(reference, prediction, spacing, convention, tolerance=2.0):
        expected = PEERS[convention](reference, prediction, spacing, tolerance)
        # ASSD needs every distance. Without it, the others take their short cuts.
        for metrics in (list(expected), expected.keys() - {"assd"}, expected.keys() & {"nsd"}):
            found = ours(reference, prediction, spacing, convention, metrics, tolerance)
            assert found == pytest.approx(
                {name: expected[name] for name in metrics}, abs=1e-5, rel=0, nan_ok=True
            )

    return check


@pytest.mark.parametrize("convention", PEERS)
@pytest.mark.parametrize("seed", range(24))
def test_random_shapes_match_the_peer(shapes, agree, convention, seed):
    agree(*shapes(seed), convention, tolerance=(0.0, 1.0, 2.0, 3.7, 15.0)[seed % 5])


@pytest.mark.parametrize("convention", PEERS)
@pytest.mark.parametrize("empty", [(0,), (1,), (0, 1)])
def test_empty_masks_match_the_peer(shapes, agree, convention, empty):
    *masks, spacing = shapes(1)
    for index in empty:
        masks[index][:] = False
    agree(*masks, spacing, convention)


@pytest.mark.parametrize("convention", PEERS)
def test_full_thin_and_single_voxel_masks_match_the_peer(agree, convention):
    for shape in ((5, 6, 64), (1, 9, 128), (7, 1, 1), (4, 63)):
        full, corner = np.ones(shape, bool), np.zeros(shape, bool)
        corner.flat[-1] = True
        for pair in ((full, full), (full, corner), (corner, np.flip(corner))):
            agree(*pair, (0.5, 1.25, 2.0)[: len(shape)], convention)


def test_boxes_whose_area_meets_the_percentile_exactly_match_surface_distance(agree):
    rng = np.random.default_rng(0)
    for _ in range(150):
        masks = np.zeros((2, 40, 40), bool)
        for mask in masks:
            for top, left in rng.integers(0, 37, (rng.choice([5, 10, 20]), 2)):
                mask[top, left] = True
        agree(*masks, (1.0, 1.0), "surface-distance")


def real_pairs(shared_data):
    for folder, team, name in (
        ("organs", "fast", "example"),
        ("kidney-tumour", "second-annotator", "case_00003"),
    ):
        images = [
            nibabel.load(shared_data / "masks" / folder / side / f"{name}.nii.gz")
            for side in ("references", f"predictions/{team}")
        ]
        labels = [np.asarray(image.dataobj).astype(np.uint8) for image in images]
        for label in range(1, labels[0].max() + 1):
            masks = [array == label for array in labels]
            if masks[0].any():
                box = tuple(slice(axis.min(), axis.max() + 1) for axis in np.nonzero(masks[0] | masks[1]))
                yield (
                    folder,
                    str(label),
                    masks[0][box],
                    masks[1][box],
                    tuple(map(float, images[0].header.get_zooms())),
                )


def test_real_masks_match_every_peer_from_the_files(shared_data, in_process):
    from evenhand import score

    pairs = list(real_pairs(shared_data))
    assert len(pairs) == 42
    metrics = ["dice", "iou", "precision", "recall", "volume_error", "hd", "hd95", "assd", "nsd"]
    for convention, peer in PEERS.items():
        found = {}
        for folder in ("organs", "kidney-tumour"):
            root = shared_data / "masks" / folder
            result = score(root / "references", root / "predictions", metrics=metrics, convention=convention)
            found |= {(folder, region, metric): value for *_, region, metric, value in result.scores.rows()}
        for folder, region, *pair in pairs:
            for metric, value in peer(*pair).items():
                expected = 0 if metric == "precision" and math.isnan(value) else value
                assert found[folder, region, metric] == pytest.approx(expected, abs=1e-5, rel=0)


def test_a_floor_that_is_too_high_is_noticed(shapes, agree, monkeypatch):
    for floor in (1.0, 9.0, 1e9):
        monkeypatch.setattr(distances, "_floor", lambda *_, floor=floor: floor)
        for convention in PEERS:
            agree(*shapes(2), convention)


def test_element_areas_match_surface_distances_table():
    from surface_distance import lookup_tables as peer

    spacing = (0.7, 1.3, 2.9)
    assert element_areas(spacing) == pytest.approx(peer.create_table_neighbour_code_to_surface_area(spacing))
    lengths = peer.create_table_neighbour_code_to_contour_length(spacing[:2])
    assert element_areas(spacing[:2])[:16] == pytest.approx(lengths)


@pytest.mark.parametrize("seed", range(30))
def test_distant_islands_in_wide_images_match_medpy_and_surface_distance(agree, seed):
    rng = np.random.default_rng(seed)
    masks = np.zeros((2, 9, 14, 260), bool)
    for mask in masks:
        for _ in range(3):  # near the ends of the bitmaps' words
            z, y, x = rng.integers(9), rng.integers(14), max(64 * rng.integers(5) + rng.integers(-4, 4), 0)
            mask[z : z + rng.integers(1, 5), y : y + rng.integers(1, 9), x : x + rng.integers(1, 4)] = True
    for convention in ("medpy", "surface-distance"):
        agree(*masks, (2.0, 1.5, rng.choice([0.125, 1.0])), convention, tolerance=7.0)
