"""Metrics on arrays

One call of each function, on one core, in CPU time. The organ is the largest structure of a real abdominal label
map, enlarged to 512 x 512 x 300, against a synthetic prediction that is warped by about 1 voxel. The slice is the
organ's largest, at 256 x 256. Each library gets the same boolean numpy arrays, or float32 tensors with a batch and a
channel. MONAI gets views of the arrays as tensors, and surface-distance the tensors as boolean arrays; the time
includes that. A ratio is to the faster peer. The kernels are compiled and loaded beforehand.

Dice must read both volumes whole, so the speed of memory limits it, and its ratio varies from run to run.
"""

import time
import warnings
from functools import partial

import numpy as np

from benchmarks import volumes
from benchmarks.harness import Figure
from evenhand import metrics

TOLERANCE = 2.0


def by_evenhand(name, reference, prediction, spacing, convention="surface-distance"):
    return getattr(metrics, name)(reference, prediction, spacing=spacing, convention=convention)


def by_surface_distance(name, reference, prediction, spacing):
    import surface_distance as peer

    masks = [
        m if isinstance(m, np.ndarray) else m[0, 0].numpy().astype(bool) for m in (reference, prediction)
    ]
    if name == "dice":
        return peer.compute_dice_coefficient(*masks)
    distances = peer.compute_surface_distances(*masks, spacing)
    if name == "hd95":
        return peer.compute_robust_hausdorff(distances, 95)
    if name == "nsd":
        return peer.compute_surface_dice_at_tolerance(distances, TOLERANCE)
    return np.mean(peer.compute_average_surface_distance(distances))


def by_monai(name, reference, prediction, spacing):
    import torch
    from monai import metrics as peer

    masks = [
        torch.from_numpy(m)[None, None] if isinstance(m, np.ndarray) else m for m in (prediction, reference)
    ]
    options = {"include_background": True, "spacing": list(spacing)}
    return {
        "dice": peer.compute_dice,
        "hd95": partial(peer.compute_hausdorff_distance, percentile=95, **options),
        "nsd": partial(peer.compute_surface_dice, class_thresholds=[TOLERANCE], **options),
        "assd": partial(peer.compute_average_surface_distance, symmetric=True, **options),
    }[name](*masks).item()


def timed(function, *arguments):
    """The least CPU seconds of the calls that fit in half a second, and the value."""
    times = []
    while sum(times) < 0.5 and len(times) < 200:
        start = time.process_time()
        value = function(*arguments)
        times.append(time.process_time() - start)
    return min(times), value


def compare(what, masks, spacing, goal):
    import torch

    tensors = [torch.from_numpy(mask)[None, None].float() for mask in masks]
    differences = []
    for form, arrays in (("boolean arrays", masks), ("float32 tensors", tensors)):
        for name in ("dice", "hd95", "nsd", "assd"):
            arguments, peers = (name, *arrays, spacing), {}
            for peer, function in (("surface-distance", by_surface_distance), ("MONAI", by_monai)):
                peers[peer], value = timed(function, *arguments)
                differences.append(abs(value - by_evenhand(*arguments, peer.lower())))
            seconds = timed(by_evenhand, *arguments)[0]
            ratio = min(peers.values()) / seconds
            times = ", ".join(f"{peer} {1000 * spent:,.2f} ms" for peer, spent in peers.items())
            measured = f"{ratio:.1f}x: {1000 * seconds:,.2f} ms; {times}"
            yield Figure(f"{what}, {form}: `{name}`", measured, f"{goal}x", ratio >= goal)
    worst = max(differences)
    yield Figure(f"{what}: largest difference from the peers", f"{worst:.0e}", "1e-5", bool(worst <= 1e-5))


def run():
    import torch

    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    organ = volumes.organs() == 1
    masks = [organ, volumes.predicted(organ, "good", seed=1)]
    largest = organ.sum(axis=(1, 2)).argmax()
    slices = [mask[largest, ::2, ::2].copy() for mask in masks]
    return [
        *compare("CT organ", masks, volumes.SPACING, 5),
        *compare("Slice", slices, tuple(2 * step for step in volumes.SPACING[1:]), 1),
    ]
