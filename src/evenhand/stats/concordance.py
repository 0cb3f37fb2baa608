"""Shares of correctly ordered pairs, without forming the pairs. `weights` is rows x cases."""

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints, ratio


def weighted_auc(positive: Bools, score: Floats, weights: Floats) -> Floats:
    negatives = np.flatnonzero(~positive)
    negatives = negatives[np.argsort(score[negatives], kind="stable")]
    running = _running(weights[:, negatives])
    below = _weight_below(running, score[negatives], score[positive])
    of_positives = weights[:, positive]
    return ratio(np.einsum("ij,ij->i", of_positives, below), of_positives.sum(axis=1) * running[:, -1])


def weights_under(score: Floats, weights: Floats, values: Floats) -> Floats:
    """Rows x values: the weight of the cases that score under each value, with ties counting half."""
    order = np.argsort(score, kind="stable")
    return _weight_below(_running(weights[:, order]), score[order], values)


def moments(time: Floats, event: Bools) -> Ints:
    """The order of the times. A case censored at the time of an event outlived it."""
    return 2 * np.unique(time, return_inverse=True)[1] + ~event


def weighted_c_index(time: Floats, event: Bools, risk: Floats, weights: Floats) -> Floats:
    """Harrell's C. A missing risk loses all its pairs."""
    moment = moments(time, event)
    level = np.unique(risk, return_inverse=True)[1] + 1
    span = len(risk) + 2
    as_earlier, as_later = (np.where(np.isnan(risk), extreme, level) for extreme in (0, span - 1))
    right, pairs = np.zeros(len(weights)), np.zeros(len(weights))
    # Each pair is counted at the highest bit in which its two moments differ.
    for bit in range(int(moment.max(initial=0)).bit_length()):
        start = (moment >> (bit + 1)) * span
        is_later = ((moment >> bit) & 1).astype(bool)
        earlier, later = np.flatnonzero(event & ~is_later), np.flatnonzero(is_later)
        later = later[np.argsort((start + as_later)[later], kind="stable")]
        keys, running = (start + as_later)[later], _running(weights[:, later])
        before, through = (running[:, np.searchsorted(keys, start[earlier] + shift)] for shift in (0, span))
        below = _weight_below(running, keys, (start + as_earlier)[earlier])
        right += np.einsum("ij,ij->i", weights[:, earlier], below - before)
        pairs += np.einsum("ij,ij->i", weights[:, earlier], through - before)
    return ratio(right, pairs)


def _running(weights: Floats) -> Floats:
    running = np.zeros((len(weights), weights.shape[1] + 1))
    np.cumsum(weights, axis=1, out=running[:, 1:])
    return running


def _weight_below(running: Floats, ordered: Floats | Ints, values: Floats | Ints) -> Floats:
    """The weight of `ordered` under each of `values`, with ties counting half."""
    left, right = np.searchsorted(ordered, values, "left"), np.searchsorted(ordered, values, "right")
    below: Floats = running[:, left] if (left == right).all() else (running[:, left] + running[:, right]) / 2
    return below
