"""Instances, detection maps, boxes and centre lines

All inputs are synthetic, and times are CPU seconds on one core, after a first call has loaded the code. Each peer
is called as its documentation shows, and must give the same value.

- Nuclei: a tile of 1,000 x 1,000 pixels with 700 nuclei, as in MoNuSeg. Lesions: a brain of 240 x 240 x 155 with 30.
  panoptica is asked for IoU alone, which is all that its panoptic quality needs.
- Detection maps: 40 scans of 20 x 384 x 384, a usual size in PI-CAI, from arrays, through `evenhand.score`.
- Boxes: 1,000 images with 4 classes, about 7 objects and 100 candidates each, from COCO's files to mAP, through
  `evenhand.score`. pycocotools also computes its figures by size of object, which evenhand does not.
- Vessels: a tree of tubes in 160 x 400 x 400. Metrics Reloaded is not on PyPI, so the peer is what its clDice
  does: scikit-image's `skeletonize` of both whole masks.
- Resamples: the loop is timed for 2 of the 20 teams, and multiplied by 10.
"""

import contextlib
import io
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import ndimage

import evenhand
from benchmarks.findings import detectors
from benchmarks.harness import Figure
from evenhand import metrics

PANOPTICA = """
import panoptica as p
matcher = p.NaiveThresholdMatching(matching_threshold=0.5 + 1e-9)
judge = p.Panoptica_Evaluator(
    p.InputType.UNMATCHED_INSTANCE, instance_matcher=matcher, instance_metrics=[p.Metric.IOU], global_metrics=[]
)
work = lambda: judge.evaluate(prediction, reference, verbose=False)["ungrouped"].pq
"""
PICAI = """
import picai_eval
work = lambda: picai_eval.evaluate(prediction, reference, num_parallel_calls=1).score
"""
PEER = """
import json, os, sys, time, numpy
reference, prediction = map(numpy.load, sys.argv[1:])
{}
start = sum(os.times()[:4])
value = float(work())
print(json.dumps([sum(os.times()[:4]) - start, value]))
"""


def timed(work, repeats=3):
    """The least CPU time, and the value."""
    times = []
    for _ in range(repeats):
        start, value = time.process_time(), work()
        times.append(time.process_time() - start)
    return min(times), value


def in_peers_python(script, *arrays):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{index}.npy") for index in range(len(arrays))]
        for path, array in zip(paths, arrays, strict=True):
            np.save(path, array)
        command = [os.environ["EVENHAND_PEERS_PYTHON"], "-c", PEER.format(script), *paths]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout.splitlines()[-1])


def compared(what, peer, ours, theirs, goal):
    assert np.isclose(ours[1], theirs[1], rtol=1e-6), (what, ours, theirs)
    ratio = theirs[0] / ours[0]
    measured = f"{ratio:,.1f}x ({ours[0]:.2g} s against {theirs[0]:.3g} s)"
    return Figure(f"{what}, against {peer}", measured, f"{goal}x", bool(ratio >= goal))


def balls(shape, centres, radii, values, dtype):
    image = np.zeros(shape, dtype)
    for centre, radius, value in zip(centres, radii, values, strict=True):
        box = tuple(
            slice(max(int(c - r), 0), min(int(c + r) + 2, n))
            for c, r, n in np.broadcast(centre, radius, shape)
        )
        steps = np.broadcast_to(radius, len(shape))
        inside = (
            sum(((axis - c) / r) ** 2 for axis, c, r in zip(np.ogrid[box], centre, steps, strict=True)) <= 1
        )
        image[box][inside] = value
    return image


def instances(rng, shape, count, sizes):
    centres, radii = rng.uniform(0.02, 0.98, (count, len(shape))) * shape, rng.uniform(*sizes, count)
    moved = centres + rng.normal(0, 1.5, centres.shape)
    return [balls(shape, at, radii, rng.permutation(count) + 1, np.uint16) for at in (centres, moved)]


def instance_figures(rng):
    for what, *design in (("Nuclei", (1000, 1000), 700, (6, 14)), ("Lesions", (155, 240, 240), 30, (3, 14))):
        images = instances(rng, *design)
        theirs = in_peers_python(PANOPTICA, *images)
        ours = timed(lambda images=images: metrics.panoptic_quality(*images))
        yield compared(f"{what}: panoptic quality on arrays", "panoptica", ours, theirs, 10)
        options = {"task": "instances", "metrics": ["panoptic_quality"], "workers": 1}
        ours = timed(
            lambda images=images, options=options: evenhand.score(*images, **options).means["value"].item()
        )
        yield compared(f"{what}: the same through `score`, with its tables", "panoptica", ours, theirs, 10)


def detection_figure(rng):
    shape, references, maps = (20, 384, 384), [], []
    for _ in range(40):
        centres, lesions = rng.uniform(0.3, 0.7, (5, 3)) * shape, rng.choice(3, p=[0.6, 0.3, 0.1])
        radii = rng.uniform(1, 3, (5, 1)) * [1, 6, 6]
        references.append(balls(shape, centres[:lesions], radii[:lesions], [1] * lesions, np.uint8))
        maps.append(
            balls(shape, centres + rng.normal(0, 1, (5, 3)), radii, rng.uniform(0.1, 1, 5), np.float32)
        )
        parts, count = ndimage.label(maps[-1], np.ones((3, 3, 3)))
        maps[-1] = np.append(0, ndimage.maximum(maps[-1], parts, range(1, count + 1))).astype(np.float32)[
            parts
        ]
    rule = {"criterion": "iou", "threshold": 0.1, "assignment": "optimal", "repeats": "ignored"}
    options = {"task": "detection", "metrics": ["(ap + auroc) / 2"], "matching": rule, "workers": 1}
    given = dict(enumerate(references)), {"A": dict(enumerate(maps))}
    ours = timed(lambda: evenhand.score(*given, **options).means["value"].item())
    return compared(
        "Detection maps: (AP + AUROC) / 2", "picai_eval", ours, in_peers_python(PICAI, references, maps), 10
    )


def coco_files(rng, folder):
    annotations, results = [], []
    for image in range(1000):
        boxes = np.hstack([rng.uniform(0, 900, (100, 2)), rng.uniform(20, 200, (100, 2))])
        classes, count = rng.integers(4, size=100).tolist(), 1 + rng.poisson(6)
        for box, category in zip(boxes[:count].round(1).tolist(), classes, strict=False):
            entry = {
                "image_id": image,
                "category_id": category,
                "bbox": box,
                "area": box[2] * box[3],
                "iscrowd": 0,
            }
            annotations.append({"id": len(annotations) + 1, **entry})
        scores = rng.beta(1 + 4 * (np.arange(100) < count), 4).round(4).tolist()
        moved = np.abs(boxes + rng.normal(0, 5, boxes.shape)).round(1).tolist()
        results += [
            {"image_id": image, "category_id": category, "bbox": box, "score": score}
            for box, category, score in zip(moved, classes, scores, strict=True)
        ]
    images, categories = ([{"id": index} for index in range(count)] for count in (1000, 4))
    reference = {"info": {}, "images": images, "categories": categories, "annotations": annotations}
    for name, document in (("truth", reference), ("team", results)):
        Path(folder, f"{name}.json").write_text(json.dumps(document))
    return f"{folder}/truth.json", f"{folder}/team.json"


def box_figure(rng):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    def by_peer():
        with contextlib.redirect_stdout(io.StringIO()):
            truth = COCO(files[0])
            peer = COCOeval(truth, truth.loadRes(files[1]), "bbox")
            peer.evaluate(), peer.accumulate(), peer.summarize()
        return peer.stats[0]

    with tempfile.TemporaryDirectory() as folder:
        files, options = coco_files(rng, folder), {"task": "boxes", "metrics": ["mAP"], "workers": 1}
        ours = timed(lambda: evenhand.score(*files, **options).overall["mean_of_regions"].item(), 2)
        return compared("Boxes: mAP", "pycocotools", ours, timed(by_peer, 1), 5)


def vessel_figure(rng):
    from skimage.morphology import skeletonize

    shape, centres, radii = (160, 400, 400), [], []
    branches = [(np.array(shape) / 2, rng.normal(size=3), 4.0) for _ in range(4)]
    for at, heading, radius in branches:
        for _ in range(45):
            heading = heading / np.linalg.norm(heading) + rng.normal(0, 0.1, 3)
            at = np.clip(at + heading, 6, np.array(shape) - 7)
            centres.append(at), radii.append(radius)
        branches += [(at, heading + rng.normal(0, 0.6, 3), radius * 0.75) for _ in range(2 * (radius > 1.7))]
    masks = [balls(shape, np.add(centres, shift), radii, [1] * len(radii), bool) for shift in (0, 1.1)]

    def by_peer():
        shares = [
            (line & other).sum() / line.sum()
            for line, other in zip(map(skeletonize, masks), masks[::-1], strict=True)
        ]
        return 2 * np.prod(shares) / np.sum(shares)

    return compared(
        "Vessels: clDice",
        "Metrics Reloaded's way",
        timed(lambda: metrics.cldice(*masks)),
        timed(by_peer, 1),
        3,
    )


def resampling_figure(rng):
    from sklearn.metrics import average_precision_score

    task = detectors(rng, np.linspace(1, 2, 20), 1000)
    weights = rng.multinomial(1000, np.full(1000, 1e-3), 1000).astype(float)

    def by_peer(team):
        rows = task.evidence["<findings>"][team, :, 0]
        case = np.repeat(np.arange(1000), [len(row) - 4 for row in rows])
        hit = np.concatenate([np.arange(len(row) - 4) < row[1] for row in rows])
        confidence, lesions = np.concatenate([row[4:] for row in rows]), np.array([row[0] for row in rows])
        return [
            average_precision_score(hit, confidence, sample_weight=row[case])
            * row[case[hit]].sum()
            / (row @ lesions)
            for row in weights
        ]

    ours = timed(lambda: metrics.lesion_ap.values(task, weights)[:, :2].mean())
    seconds, value = timed(lambda: np.mean([by_peer(0), by_peer(1)]), 1)
    what = "1,000 resamples of AP for 20 teams and 1,000 scans"
    return compared(what, "a loop over scikit-learn", ours, (10 * seconds, value), 10)


def run():
    rng = np.random.default_rng(0)
    others = (detection_figure, box_figure, vessel_figure, resampling_figure)
    return [*instance_figures(rng), *(figure(rng) for figure in others)]
