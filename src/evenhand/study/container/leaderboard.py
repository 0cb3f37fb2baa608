"""The means that a platform's leaderboard shows.

A submission is scored with no other beside it, so a missing score cannot take the worst that any team had. It
takes a fixed value, and no real score counts as worse than that.
"""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean

import numpy as np
import polars as pl

from evenhand.core.errors import InputError
from evenhand.core.missing import with_stand_ins
from evenhand.core.words import counted
from evenhand.metrics.definitions import described
from evenhand.study.container.settings import ForParticipants

_PERFECT_PSNR = 100.0  # dB, in place of the infinity of identical images
_LONGEST_KEY = 36  # Codabench's limit


def leaderboard_means(
    means: pl.DataFrame, scores: pl.DataFrame, penalties: Mapping[str, float]
) -> dict[str, float]:
    """From one team's tables of `evenhand.score`: each metric's mean over the regions, then in each region."""
    by_region: dict[str, dict[str, float]] = defaultdict(dict)
    values = scores.partition_by("region", "metric", as_dict=True)
    for row in means.iter_rows(named=True):
        region, name = row["region"], row["metric"]
        own = values.get((region, name))
        if own is not None:
            by_region[name][region] = _mean(name, own["value"], row["cases"], penalties.get(name))
        elif row["missing"]:  # a metric of the whole set, such as AUC
            raise _incomplete(name, row["missing"])
        elif math.isfinite(row["value"]):
            by_region[name][region] = row["value"]
    board = {name: fmean(regions.values()) for name, regions in by_region.items()}
    for name, regions in by_region.items():
        for region, mean in regions.items():
            if region:
                board[_key(f"{name}_{region}", board)] = mean
    return board


def _mean(name: str, values: pl.Series, due: int, penalty: float | None) -> float:
    metric, given = replace(described(name), penalty=penalty), values.drop_nulls().to_numpy()
    oriented = metric.sign * with_stand_ins(
        np.append(given, np.full(due - len(given), np.nan)), metric, np.empty(0)
    )
    if lacking := int(np.isneginf(oriented).sum()):
        raise _incomplete(name, lacking)
    if metric.worst is not None:
        oriented = np.maximum(oriented, metric.worst * metric.sign)
    return float(np.where(np.isposinf(oriented), _PERFECT_PSNR, oriented).mean() * metric.sign + 0.0)


def _incomplete(metric: str, count: int) -> InputError:
    return ForParticipants(
        f"The submission has no usable prediction for {counted(count, 'case')}, and {metric} needs them all. "
        "Submit every case."
    )


def _key(name: str, taken: Mapping[str, float]) -> str:
    """grand-challenge reads a dot as a step into the document."""
    key = stem = re.sub(r"\W+", "_", name)[:_LONGEST_KEY]
    number = 1
    while key in taken:
        number += 1
        key = f"{stem[: _LONGEST_KEY - 4]}_{number}"
    return key
