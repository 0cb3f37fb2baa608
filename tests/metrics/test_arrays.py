import re
import subprocess
import sys

import nibabel
import numpy as np
import pytest
from scipy import ndimage

from evenhand import InputError, metrics, score

pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning"
)  # surface-distance uses old names of scipy

SPACING = (0.7, 1.3, 2.9)
NOISE = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(2, 14, 20, 70)), (0, 2, 2, 2))
MASKS = NOISE[0] > 0.02, NOISE[0] + NOISE[1] / 2 > 0.02


def four(reference, prediction, **options):
    functions = metrics.dice, metrics.hd95, metrics.nsd, metrics.assd
    return [function(reference, prediction, **{"spacing": SPACING} | options) for function in functions]


def by_surface_distance(reference, prediction, spacing=SPACING):
    import surface_distance as peer

    distances = peer.compute_surface_distances(reference, prediction, spacing)
    return [
        peer.compute_dice_coefficient(reference, prediction),
        peer.compute_robust_hausdorff(distances, 95),
        peer.compute_surface_dice_at_tolerance(distances, 2),
        np.mean(peer.compute_average_surface_distance(distances)),
    ]


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", ">i2", "u8", "f2", "f4", ">f8", "g"])
def test_any_type_order_and_stride_matches_surface_distance(dtype):
    expected = pytest.approx(by_surface_distance(*MASKS))
    reference, prediction = (mask.astype(dtype) for mask in MASKS)
    layouts = [
        np.array,
        np.asfortranarray,
        lambda a: a.repeat(2, 2)[..., ::2],
        lambda a: a[::-1].copy()[::-1],
    ]
    for layout in layouts:
        assert four(layout(reference), layout(prediction)) == expected
        assert four(layout(reference), MASKS[1]) == expected


def test_tensors_match_monai():
    import torch
    from monai import metrics as peer
    from monai.data import MetaTensor

    tensors = [torch.from_numpy(mask)[None, None].float() for mask in MASKS]
    expected = [
        peer.compute_dice(*tensors),
        peer.compute_hausdorff_distance(*tensors, True, percentile=95, spacing=SPACING),
        peer.compute_surface_dice(*tensors, [2], True, spacing=SPACING),
        peer.compute_average_surface_distance(*tensors, True, True, spacing=SPACING),
    ]
    for form in (
        lambda t: t.clone().requires_grad_(),
        torch.Tensor.bfloat16,
        MetaTensor,
        lambda t: t[0].long(),
    ):
        found = four(*map(form, tensors), convention="monai", spacing=torch.tensor(SPACING))
        assert found == pytest.approx([value.item() for value in expected], abs=1e-5)
    with pytest.raises(InputError, match="on the CPU"):
        metrics.dice(tensors[0], tensors[1].to("meta"))


def test_real_masks_as_nibabel_loads_them_match_surface_distance(shared_data):
    folder = shared_data / "masks/organs"
    images = [nibabel.load(folder / side / "example.nii.gz") for side in ("references", "predictions/fast")]
    spacing = tuple(map(float, images[0].header.get_zooms()))
    for label in (1, 2, 5):
        masks = [np.asarray(image.dataobj) == label for image in images]
        assert four(*masks, spacing=spacing) == pytest.approx(by_surface_distance(*masks, spacing))


@pytest.mark.parametrize("metric", [metrics.dice, metrics.hd95])
@pytest.mark.parametrize(
    ("prediction", "options", "message"),
    [
        ([[0.9, 0.2]], {}, "Threshold it"),
        ([[np.nan, 1]], {}, "not a mask"),
        ([[np.inf, 0]], {}, "not a mask"),
        ([[1, 2]], {}, "several labels"),
        ([["a", "b"]], {}, "array of numbers"),
        (np.ones((2, 1, 3, 3)), {}, "loop over a batch"),
        ([[1, 0]], {"spacing": (1, 1, 1)}, "Give 2 numbers"),
        ([[1, 0]], {"spacing": (1, 0)}, "above 0"),
        ([[1, 0]], {"spacing": 2}, "`spacing` is 2"),
        ([[1, 0]], {"convention": "monay"}, '"monai"'),
    ],
)
def test_what_is_not_a_mask_is_refused(metric, prediction, options, message):
    for reference in (np.ones, np.zeros):
        with pytest.raises(InputError, match=message):
            metric(reference(np.shape(prediction)), prediction, **options)


def test_score_takes_arrays_files_and_mappings_of_either(tmp_path, monkeypatch):
    from evenhand.runtime.executor import threads

    monkeypatch.setattr("evenhand.scoring.verb.processes", lambda *_: threads(1))
    files = tmp_path / "truth.nii", tmp_path / "guess.nii"
    for file, mask in zip(files, MASKS, strict=True):
        nibabel.save(nibabel.Nifti1Image(mask.astype("u1"), np.diag([*SPACING, 1])), file)
    for reference, prediction in (MASKS, files):
        for given in (
            (reference, prediction),
            (reference, {"A": prediction}),
            ({"c": reference}, {"c": prediction}),
            ({"c": reference}, {"A": {"c": prediction}}),
            ({"c": {"liver": reference}}, {"c": {"liver": prediction}}),
            ({"c": {"liver": reference}}, {"A": {"c": {"liver": prediction}}}),
        ):
            scores = score(*given, spacing=SPACING).scores
            assert scores["value"].to_list() == pytest.approx(four(*MASKS)[:3])
    with pytest.raises(InputError, match="mix files and arrays"):
        score(files[0], MASKS[1])


def test_the_functions_and_the_workers_load_no_report_code():
    script = """
import sys, evenhand.metrics
evenhand.metrics.dice([[1]], [[1]])
print(*sys.modules)
import evenhand.runtime.worker, evenhand.scoring.work, evenhand.scoring.tasks, evenhand.metrics.user
print(*sys.modules)
"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not re.findall(r"\b(?:polars|jinja2|numba|evenhand\.pages|evenhand\.\w+\.report)\b", loaded)


def test_the_command_lists_every_function(cli):
    listing = cli("metrics").out
    assert all(f"  {name} " in listing for name in metrics.__all__[1:])
