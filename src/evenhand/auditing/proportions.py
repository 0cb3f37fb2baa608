"""Exact tests of one share against a known share, and of two shares against each other."""

from typing import Any

import numpy as np


def binomial_p(count: int, total: int, share: float) -> float:
    """The exact two-sided test: the chance of a count no likelier than this one."""
    from scipy.special import xlog1py, xlogy

    counts = np.arange(total + 1)
    return _no_likelier(
        _log_choose(total, counts) + xlogy(counts, share) + xlog1py(total - counts, -share), count
    )


def fisher_p(first: int, first_total: int, second: int, second_total: int) -> float:
    both = first + second
    counts = np.arange(max(0, both - second_total), min(both, first_total) + 1)
    return _no_likelier(
        _log_choose(first_total, counts) + _log_choose(second_total, both - counts), first - int(counts[0])
    )


def _log_choose(total: int, counts: Any) -> Any:
    from scipy.special import gammaln

    return -gammaln(counts + 1) - gammaln(total - counts + 1)


def _no_likelier(log_weights: Any, observed: int) -> float:
    weights = np.exp(log_weights - log_weights.max())
    p_value = weights[log_weights <= log_weights[observed] + 1e-7].sum() / weights.sum()
    return float(np.clip(p_value, np.finfo(float).tiny, 1))
