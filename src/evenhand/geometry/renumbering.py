"""Whether a label that a prediction missed lies in it under another number."""

import math
from collections.abc import Mapping

import numpy as np

from evenhand.geometry.masks import Mask, crossings, union

BACKGROUND = "0"
_MISSED, _NEAR_PERFECT = 0.5, 0.9  # Dice
_STRIDE = 32
_PROBES = (np.arange(9) + 0.5) / 9


def found_under(reference: Mapping[str, Mask], prediction: Mapping[str, Mask]) -> dict[str, str]:
    """By the reference's label: itself if it was found, another that matches it nearly perfectly, or nothing."""
    found = {
        label: label if label in prediction and _overlaps(mask, prediction[label]) else ""
        for label, mask in reference.items()
        if mask.size
    }
    if not (missed := [label for label in found if not found[label]]):
        return found
    # A few voxels of each missed label tell which of the others are worth comparing.
    probes = np.array([_probes(reference[label]) for label in missed])
    for other, mask in prediction.items():
        if mask.size:
            run = np.searchsorted(mask.starts, probes, side="right") - 1
            for index in np.flatnonzero(((run >= 0) & (probes < mask.stops[run])).mean(axis=1) > 0.5):
                if _dice(reference[missed[index]], mask) >= _NEAR_PERFECT:
                    found[missed[index]] = other
    if len(found) == 1 and not found[missed[0]]:
        mask = reference[missed[0]]
        found[missed[0]] = BACKGROUND * _is_inverted(mask, union(mask.shape, list(prediction.values())))
    return found


def _overlaps(mask: Mask, other: Mask) -> bool:
    """For a large mask that was plainly found, a sample of its runs saves comparing all."""
    if not other.size:
        return False
    run = (
        np.searchsorted(other.starts, middles := (mask.starts + mask.stops)[::_STRIDE] // 2, side="right") - 1
    )
    hits = ((run >= 0) & (middles < other.stops[run])).mean()
    is_alike = _NEAR_PERFECT < other.size / mask.size < 1 / _NEAR_PERFECT
    return bool(is_alike and len(middles) > _STRIDE and hits > _NEAR_PERFECT) or _dice(mask, other) >= _MISSED


def _probes(mask: Mask) -> np.ndarray:
    ends, wanted = np.cumsum(mask.stops - mask.starts), (_PROBES * mask.size).astype(np.int64)
    run = np.searchsorted(ends, wanted, side="right")
    return np.asarray(mask.stops[run] - ends[run] + wanted)


def _dice(mask: Mask, other: Mask) -> float:
    return 2 * int(crossings(mask, other)[2].sum()) / (mask.size + other.size)


def _is_inverted(mask: Mask, marked: Mask) -> bool:
    """Each side's marks must be the other's background."""
    total, shared = math.prod(mask.shape), int(crossings(mask, marked)[2].sum())
    sizes = (mask.size, marked.size), (marked.size, mask.size)
    return all(own and 2 * (own - shared) >= _NEAR_PERFECT * (own + total - other) for own, other in sizes)
