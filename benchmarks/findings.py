"""Synthetic evidence of detectors and of segmenters, as the rows that `score` would gather."""

import numpy as np

from benchmarks.ranking_support import names
from evenhand.core.predictions import PredictionTask


def as_task(key, lists, truth):
    """`lists` is team x case."""
    evidence = np.fromiter((np.array(row, float) for team in lists for row in team), object)
    shape = len(lists), len(truth)
    ids = names("team", shape[0]), names("case", shape[1])
    evidence = {key: evidence.reshape(*shape, 1)}
    return PredictionTask("", "evidence", *ids, 1.0 * truth, np.zeros(shape), evidence=evidence)


def detectors(rng, skills, scans):
    """40% of scans have lesions. Teams share each lesion's difficulty and each scan's lures."""
    lesions = (rng.random(scans) < 0.4) * (1 + rng.poisson(0.5, scans))
    ease, lures = rng.normal(0, 0.7, lesions.sum()), rng.poisson(1.5, scans)
    lure_ease, lists = rng.normal(0, 0.7, lures.sum()), []
    for skill in skills:
        hits = np.split(skill + ease + rng.normal(0, 0.7, len(ease)), lesions.cumsum()[:-1])
        false = np.split(lure_ease + rng.normal(0, 0.7, len(lure_ease)), lures.cumsum()[:-1])
        kept = [[side[side > 0] for side in sides] for sides in zip(hits, false, strict=True)]
        lists.append(
            [
                [count, len(found), len(wrong), 0, *found, *wrong]
                for count, (found, wrong) in zip(lesions, kept, strict=True)
            ]
        )
    return as_task("<findings>", lists, lesions > 0)


def segmenters(rng, skills, cases):
    """Volumes are log-normal, so a few cases carry most of the weight."""
    volume, hard = rng.lognormal(0, 1, cases), rng.normal(0, 0.7, cases)
    dice = [1 / (1 + np.exp(-1 - skill - hard - rng.normal(0, 0.7, cases))) for skill in skills]
    return as_task("<voxels>", [np.column_stack([volume, volume, own * volume]) for own in dice], volume > 0)
