"""Matching by confidence at many thresholds of IoU at once, as COCO's evaluation does."""

import numpy as np

from evenhand.core.arrays import Array, Floats
from evenhand.geometry.compiled import kernel
from evenhand.geometry.matching import ObjectLayout, iou_links


def outcomes_by_threshold(layout: ObjectLayout, kept: Array, thresholds: Floats) -> Array:
    """For the `kept` candidates, which take their turns in that order: a digit in base 3 for each threshold.

    The digit is 0 for a false candidate, 1 for a hit and 2 for one that is ignored.
    """
    links, (objects, candidates) = iou_links(layout), map(len, layout.sizes)
    # Of two objects that fit a candidate equally, it takes the later.
    links = links.where(np.lexsort((-links.reference, -links.value, links.predicted)))
    firsts = np.searchsorted(links.predicted, np.arange(candidates + 1))
    codes, taken = np.zeros(len(kept), np.int64), np.full(objects, -1)
    _take_turns(kept, firsts, links.reference, links.value, layout.excluded_share, thresholds, taken, codes)
    return codes


@kernel
def _take_turns(
    kept: Array, firsts: Array, objects: Array, iou: Array, excluded: Array, thresholds: Array, taken: Array,
    codes: Array,
) -> None:  # fmt: skip
    digit = 1
    for level in range(len(thresholds)):
        for turn in range(len(kept)):
            candidate = kept[turn]
            outcome = 2 if excluded[candidate] >= thresholds[level] else 0
            for link in range(firsts[candidate], firsts[candidate + 1]):
                if iou[link] >= thresholds[level] and taken[objects[link]] != level:
                    taken[objects[link]], outcome = level, 1
                    break
            codes[turn] += outcome * digit
        digit *= 3
