"""Fisher's test of two proportions, with Lancaster's mid-p."""

import numpy as np

from evenhand.core.arrays import Floats

_REACH = 20  # standard deviations; a table further out has the tail of the last one


def fisher_mid_p(hits: int, count: int, other_hits: int, other_count: int) -> float:
    """Twice the smaller tail, in which the observed table counts half."""
    first, _, p_values = _null_distribution(count, other_count, hits + other_hits)
    return float(p_values[min(max(hits - first, 0), len(p_values) - 1)])


def chance_of_mid_p(level: float, count: int, other_count: int, all_hits: int) -> float:
    """How often equal proportions give a mid-p of at most `level`: never, where hits are too rare."""
    _, chances, p_values = _null_distribution(count, other_count, all_hits)
    return float(chances[p_values <= level].sum())


def _null_distribution(count: int, other_count: int, all_hits: int) -> tuple[int, Floats, Floats]:
    """The fewest hits considered, and from there on each number's hypergeometric chance and mid-p."""
    total = count + other_count
    mean = count * all_hits / total
    reach = _REACH * (np.sqrt(mean * (1 - all_hits / total) * other_count / total) + 1)
    first = max(all_hits - other_count, int(mean - reach), 0)
    hits = np.arange(first, min(count, all_hits, int(mean + reach)), dtype=float)
    steps = (count - hits) * (all_hits - hits) / ((hits + 1) * (other_count - all_hits + hits + 1))
    logs = np.concatenate([[0], np.log(steps).cumsum()])
    chances = np.exp(logs - logs.max())
    chances /= chances.sum()
    return first, chances, 2 * np.minimum(chances.cumsum(), chances[::-1].cumsum()[::-1]) - chances
