"""Ranks from scores. Teams lie along the first axis, a higher score is better, and rank 1 is the best."""

from typing import Literal

import numpy as np

from evenhand.core.arrays import Floats, Ints

Ties = Literal["min", "average", "max"]

BLOCK = 1 << 20  # elements handled at a time, so that temporary arrays stay small
_ROUNDING = 1e-12
_SORTING_PAYS = 700  # teams, from which it beats comparing every pair


def rank_bounds(scores: Floats, tolerance: float = 0.0) -> tuple[Ints, Ints]:
    """The lowest and the highest rank of each team's tie. Scores within a relative `tolerance` are tied."""
    teams = len(scores)
    flat = scores.reshape(teams, -1)
    dtype = np.int16 if teams < 2**14 else np.int32
    low, high = np.empty(flat.shape, dtype), np.empty(flat.shape, dtype)
    position = np.arange(1, teams + 1, dtype=dtype)
    step = max(1, BLOCK // teams)
    for start in range(0, flat.shape[1], step):
        block = np.negative(flat[:, start : start + step].T, order="C")
        block[np.isnan(block)] = np.inf
        order = block.argsort(axis=1)
        ordered = np.take_along_axis(block, order, axis=1)
        ahead = ordered[:, :-1]
        if tolerance:
            ahead = ahead + tolerance * np.abs(np.where(np.isfinite(ahead), ahead, 0))
        edge = np.ones((len(block), teams + 1), bool)
        edge[:, 1:-1] = ordered[:, 1:] > ahead
        first = np.maximum.accumulate(np.where(edge[:, :-1], position, 0), axis=1)
        last = np.minimum.accumulate(np.where(edge[:, 1:], position, teams)[:, ::-1], axis=1)[:, ::-1]
        np.put_along_axis(low[:, start : start + step].T, order, first, axis=1)
        np.put_along_axis(high[:, start : start + step].T, order, last, axis=1)
    return low.reshape(scores.shape), high.reshape(scores.shape)


def doubled_ranks(low: Ints, high: Ints, ties: Ties) -> Ints:
    """Twice the rank, which is a whole number under every tie rule."""
    doubled: Ints = low + high if ties == "average" else 2 * (low if ties == "min" else high)
    return doubled


def places(scores: Floats, ties: Ties = "min") -> Floats:
    """Rank computed scores, which tie when they differ by rounding alone. NaN comes last."""
    return doubled_ranks(*rank_bounds(scores, _ROUNDING), ties) / 2


def cell_ranks(scores: Floats) -> Floats:
    """PermRanker's rank in every cell of `oriented_values`: ties share the mean, and NaN stays NaN."""
    low, high = rank_bounds(scores)
    return np.where(np.isnan(scores), np.nan, (low + high) / 2)


def kendall_tau(ranks: Floats, others: Floats) -> Floats:
    """Tau-b between one ranking and each column of `others`; NaN where either ties every team."""
    if len(ranks) > _SORTING_PAYS:
        from scipy.stats import kendalltau

        return np.array([kendalltau(ranks, other).statistic for other in others.T])
    agreement, untied = np.zeros(others.shape[1]), np.zeros(others.shape[1])
    untied_in_ranks = 0
    for team in range(1, len(ranks)):
        signs, other_signs = np.sign(ranks[:team] - ranks[team]), np.sign(others[:team] - others[team])
        agreement += signs @ other_signs
        untied += np.count_nonzero(other_signs, axis=0)
        untied_in_ranks += int(np.count_nonzero(signs))
    with np.errstate(invalid="ignore"):
        return agreement / np.sqrt(untied * untied_in_ranks)
