"""Scoring CT-sized masks

Dice, HD95 and NSD on label maps of 512 x 512 x 300, on one core, in CPU seconds, from arrays in memory. The
organs are the 13 largest structures of a real abdominal label map, enlarged; the tumour is synthetic. A good
prediction is warped by about 1 voxel, a poor one by about 6 and has stray islands. Each peer is called as its
documentation shows, once for each label. mikan-rs has no NSD, so it computes only Dice and HD95. A peer
that falls behind surface-distance is stopped there. seg-metrics is left out: on the one tumour it took 30 s.

The whole command scores 8 cases for 4 teams (2 good, 2 poor) from `.nii.gz` files to the report, with an empty
cache and compiled kernels. Reading is `nibabel` loading the same 40 files as arrays, in a process of its own.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import nibabel
import numpy as np

from benchmarks import volumes
from benchmarks.harness import Figure
from benchmarks.volumes import SPACING
from evenhand import metrics
from evenhand.geometry.conventions import CONVENTIONS
from evenhand.geometry.masks import encode
from evenhand.metrics.mask_metric import mask_scores
from evenhand.metrics.mask_pair import MaskPair, Measuring, Region

METRICS, TOLERANCE = (metrics.dice, metrics.hd95, metrics.nsd), 2.0
CASES = 8
READ = """
import pathlib, sys, nibabel, numpy
for path in pathlib.Path(sys.argv[1]).glob("[rp]*/**/*.nii.gz"):
    numpy.asarray(nibabel.load(path).dataobj)
"""
OTHER_PEERS = """
import json, sys, time, numpy
from panoptica import InputType, Metric, Panoptica_Evaluator
reference, prediction = (numpy.load(path) for path in sys.argv[1:3])
spacing = json.loads(sys.argv[3])
evaluator = Panoptica_Evaluator(
    InputType.MATCHED_INSTANCE, instance_metrics=[Metric.DSC, Metric.HD95, Metric.NSD], global_metrics=[]
)
start = time.process_time()
evaluator.evaluate(prediction, reference, voxelspacing=tuple(spacing))
print("seconds panoptica", time.process_time() - start)
"""


def by_evenhand(reference, prediction, convention="surface-distance"):
    real, marked = encode(reference).by_label(), encode(prediction).by_label()
    regions = {
        label: Region(mask, Measuring(SPACING, CONVENTIONS[convention], TOLERANCE))
        for label, mask in real.items()
    }
    return [
        list(mask_scores(MaskPair(region, marked[label]), METRICS).values())
        for label, region in regions.items()
    ]


def by_surface_distance(reference, prediction, labels):
    import surface_distance as peer

    scores = []
    for label in labels:
        masks = reference == label, prediction == label
        found = peer.compute_surface_distances(*masks, SPACING)
        distances = (
            peer.compute_robust_hausdorff(found, 95),
            peer.compute_surface_dice_at_tolerance(found, TOLERANCE),
        )
        scores.append([peer.compute_dice_coefficient(*masks), *distances])
    return scores


def by_monai(reference, prediction, labels):
    import torch
    from monai import metrics as peer

    scores, options = [], {"include_background": True, "spacing": list(SPACING)}
    for label in labels:
        masks = [torch.from_numpy(array == label)[None, None] for array in (prediction, reference)]
        hd95 = peer.compute_hausdorff_distance(*masks, percentile=95, **options)
        nsd = peer.compute_surface_dice(*masks, [TOLERANCE], **options)
        scores.append([value.item() for value in (peer.compute_dice(*masks), hd95, nsd)])
    return scores


def by_mikan(reference, prediction, labels):
    import mikan

    return (
        mikan.ArrayEvaluator(reference, prediction, SPACING[::-1])
        .labels(list(labels))
        .metrics(["dice", "hd95"])
    )


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


def other_peers(reference, prediction, folder):
    """Those that pin other versions of numpy, in the environment that EVENHAND_PEERS_PYTHON names."""
    if not (python := os.environ.get("EVENHAND_PEERS_PYTHON")):
        return {}
    paths = [folder / "reference.npy", folder / "prediction.npy"]
    for path, array in zip(paths, (reference, prediction), strict=True):
        np.save(path, array)
    out = subprocess.run(
        [python, "-c", OTHER_PEERS, *paths, str(list(SPACING))], capture_output=True, text=True, check=True
    )
    lines = [line.split() for line in out.stdout.splitlines() if line.startswith("seconds ")]
    return {name: float(seconds) for _, name, seconds in lines}


def by_label(peer, reference, prediction, patience=float("inf")):
    """A peer's seconds and scores. One that has run out of `patience` is stopped, and its time is a lower bound."""
    seconds, scores = 0.0, []
    for label in range(1, int(reference.max()) + 1):
        if seconds > patience:
            break
        spent, own = timed(peer, reference, prediction, [label])
        seconds += spent
        scores.append(own)
    return seconds, scores


def in_memory(what, reference, prediction, goal, folder):
    ours = min(timed(by_evenhand, reference, prediction)[0] for _ in range(3))
    runs = {"surface-distance": by_label(by_surface_distance, reference, prediction)}
    patience = runs["surface-distance"][0]
    runs["MONAI"] = by_label(by_monai, reference, prediction, patience)
    error = max(
        np.abs(np.concatenate(scores) - by_evenhand(reference, prediction, name.lower())[: len(scores)]).max()
        for name, (_, scores) in runs.items()
    )
    others = {"mikan-rs": by_label(by_mikan, reference, prediction, patience)}
    others |= {name: (seconds, None) for name, seconds in other_peers(reference, prediction, folder).items()}
    for against, peers, least in (("surface-distance and MONAI", runs, goal), ("other peers", others, 1)):
        ratio = min(seconds for seconds, _ in peers.values()) / ours
        times = ", ".join(
            f"{name} {'over ' * (scores is not None and len(scores) < int(reference.max()))}{seconds:.1f} s"
            for name, (seconds, scores) in peers.items()
        )
        wanted = f"{least}x" if least > 1 else "ahead"
        yield Figure(
            f"{what}: against {against}", f"{ratio:.1f}x: {ours:.2f} s; {times}", wanted, ratio >= least
        )
    yield Figure(
        f"{what}: largest difference from the first two", f"{error:.0e}", "1e-5", bool(error <= 1e-5)
    )


def write_challenge(folder, reference, predictions):
    """The cases differ only in gzip's time stamp, which is enough to keep them apart in the cache."""
    arrays = {"references": reference} | {f"predictions/{name}": array for name, array in predictions.items()}
    for place, array in arrays.items():
        (folder / place).mkdir(parents=True)
        image = nibabel.Nifti1Image(array.T, np.diag([*SPACING[::-1], 1]))
        nibabel.save(image, folder / "image.nii.gz")
        data = bytearray((folder / "image.nii.gz").read_bytes())
        for case in range(CASES):
            data[4] = case
            (folder / place / f"case_{case}.nii.gz").write_bytes(data)


def whole_command(what, folder, cores):
    def wall(command, on):
        pin = (lambda: os.sched_setaffinity(0, on)) if on else None
        start = time.perf_counter()
        subprocess.run([sys.executable, *command], check=True, capture_output=True, preexec_fn=pin)
        return time.perf_counter() - start

    command = [
        "-m",
        "evenhand",
        "score",
        "--references",
        folder / "references",
        "--predictions",
        folder / "predictions",
    ]
    reading = wall(["-c", READ, folder], cores[:1])
    for name, on in (("one core", cores[:1]), ("all cores", cores)):
        seconds = wall([*command, "--out", folder / name], on)
        ratio = seconds / reading
        yield Figure(
            f"{what}: whole command on {name}, against reading",
            f"{ratio:.2f}x: {seconds:.1f} s; reading {reading:.1f} s",
            "2x at most",
            ratio <= 2,
        )


def run():
    import torch

    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    os.environ |= dict.fromkeys(
        ("RAYON_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS", "OMP_NUM_THREADS"), "1"
    )
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    figures = []
    for what, reference, goal in (("13 organs", volumes.organs(), 10), ("One tumour", volumes.tumour(), 3)):
        teams = {
            f"{quality}{seed}": volumes.predicted(reference, quality, seed)
            for quality in ("good", "poor")
            for seed in (1, 2)
        }
        with tempfile.TemporaryDirectory() as name:
            for quality in ("good", "poor"):
                figures += in_memory(f"{what}, {quality}", reference, teams[f"{quality}1"], goal, Path(name))
            write_challenge(Path(name), reference, teams)
            figures += whole_command(what, Path(name), cores)
    return figures
