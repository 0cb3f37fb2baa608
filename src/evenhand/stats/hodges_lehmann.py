"""Hodges and Lehmann's shift between two samples, with Newson's 95% interval."""

import math

import numpy as np
from scipy.special import stdtrit

from evenhand.core.arrays import Floats
from evenhand.stats.brunner_munzel import Clusters, relative_effect

EXACT_PAIRS = 250_000
# Larger samples are thinned to this many quantiles. The two share no factor, so like samples' quantiles interleave.
_QUANTILES = 251, 257


def hodges_lehmann(first: Floats, second: Floats, clusters: Clusters = None) -> tuple[float, float, float]:
    """The median of all differences, second less first, and its limits. The samples are in rising order.

    The limits are the differences whose ranks lie as far from the middle as the relative effect could stray once
    the shift is taken out. So the samples may differ in spread.
    """
    sizes, thinned = (len(first), len(second)), (first, second)
    if math.prod(sizes) > EXACT_PAIRS:
        thinned = _thinned(first, _QUANTILES[0]), _thinned(second, _QUANTILES[1])
    differences = (thinned[1] - thinned[0][:, None]).ravel()
    count = len(differences)
    differences.partition(count // 2)
    lower, upper = differences[: (count + 1) // 2], differences[count // 2 :]
    shift = float(lower.max() + upper[0]) / 2
    own, other = thinned if clusters is None else (first, second)
    _, variance, freedom = relative_effect(own + shift, other, clusters, sizes)
    if np.isnan(freedom):
        return shift, np.nan, np.nan
    outside = max(math.ceil(count * (0.5 - stdtrit(freedom, 0.975) * math.sqrt(variance))) - 1, 0)
    return (
        shift,
        float(np.partition(lower, outside)[outside]),
        float(np.partition(upper, -1 - outside)[-1 - outside]),
    )


def _thinned(ordered: Floats, count: int) -> Floats:
    if len(ordered) <= count:
        return ordered
    return ordered[(2 * np.arange(count) + 1) * len(ordered) // (2 * count)]
