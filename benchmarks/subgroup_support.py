"""Synthetic studies for the subgroup benchmarks and tests."""

import numpy as np
import polars as pl

from benchmarks.harness import SHARED_DATA
from evenhand.core.metric import Metric
from evenhand.core.predictions import PredictionTask
from evenhand.metrics.choosing import pooled_metrics, requested
from evenhand.subgrouping.comparisons import compare
from evenhand.subgrouping.estimates import estimate
from evenhand.subgrouping.estimators import ESTIMATORS
from evenhand.subgrouping.grouped_task import GroupedTask
from evenhand.subgrouping.groups import Grouping
from evenhand.subgrouping.intersections import search_intersections
from evenhand.subgrouping.outcomes import GroupOutcome, prediction_outcomes
from evenhand.subgrouping.verdicts import gap_rows, group_rows, judged, with_adjusted_p

DICE = Metric("dice", "higher", 0, 1)


def dice_like(a, b, failures=0.0):
    """A sampler of beta scores with a share of complete failures, and its mean."""
    return (lambda rng, shape: rng.beta(a, b, shape) * (rng.random(shape) >= failures)), a / (a + b) * (
        1 - failures
    )


def real_laws():
    """The Dice scores of each of Touchstone's teams in each organ, where that data is at hand."""
    for path in sorted((SHARED_DATA / "touchstone" / "results").glob("*/dsc.csv")):
        for column in pl.read_csv(path, infer_schema_length=None)[:, 1:]:
            yield column.cast(pl.Float64).drop_nulls().drop_nans().to_numpy()


def outcome_of(values, kind="score", metric=DICE, positive=None):
    return GroupOutcome("", metric, ESTIMATORS[kind], np.arange(values.shape[1]), values, positive)


def compared(values, codes, kind="score", clusters=None, **more):
    """Each row of `values` is a team of its own, and so one run of a simulation."""
    return compare(outcome_of(values, kind, **more), codes, np.ones(codes.max() + 1, bool), clusters)


@np.errstate(all="ignore")
def estimated(values, codes, kind="score", clusters=None, **more):
    """As `compared`, without the tests."""
    return estimate(outcome_of(values, kind, **more), codes, np.ones(codes.max() + 1, bool), clusters)


def verdicts(outcome, codes, clusters=None, margin=0.05):
    """Run x group: whether it is called worse, and whether it is cleared. Each run is adjusted on its own."""
    attribute = attribute_of("a", codes)
    found, shape = compare(outcome, codes, attribute.known, clusters), (len(outcome.values), -1)
    keys = GroupedTask("", tuple(map(str, range(shape[0]))), [outcome], [attribute]).keys(outcome)
    rows = group_rows(keys, outcome, attribute, found, margin, ~attribute.known)
    if len(attribute.labels) == 2:  # the two rows share a p-value, which adjustment leaves as it is
        worse = rows.select(pl.min_horizontal("p_behind", "p_fails").le(0.05).fill_null(False)).to_numpy()
        return worse.reshape(shape), rows["cleared"].to_numpy().reshape(shape) & ~worse.reshape(shape)
    gaps = gap_rows(keys, outcome, attribute, found, ~attribute.known).partition_by("team")
    runs = zip(rows.partition_by("team"), map(with_adjusted_p, gaps), strict=True)
    words = np.array([judged(*run)["verdict"] for run in runs])
    return words == "worse", words == "no gap larger than the margin"


def in_groups(*sizes):
    return np.repeat(np.arange(len(sizes)), sizes)


def coverage(found, mean):
    """Of the first group's interval."""
    return float(np.mean((found.low[:, 0] <= mean) & (mean <= found.high[:, 0])))


def clustered(rng, runs, clusters, size, kind="score", *, crossed=False):
    """Two groups with a mean of 0.8 and a correlation of 0.5 (scores) or 0.1 (proportions) within clusters."""
    cluster = in_groups(*rng.integers(1, 2 * size, clusters if crossed else 2 * clusters))
    codes = rng.integers(2, size=len(cluster)) if crossed else cluster % 2
    level = rng.beta(7.2, 1.8, (runs, cluster.max() + 1))[:, cluster]
    values = (
        rng.beta(8 * level, 8 * (1 - level)) if kind == "score" else 1.0 * (rng.random(level.shape) < level)
    )
    return values, codes, cluster


def attribute_of(name, codes, numbers=None):
    return Grouping(name, tuple(map(str, range(codes.max() + 1))), codes, numbers)


def classifier(positive, chance, *metrics):
    """The outcomes of teams that give each case these probabilities, at a threshold of 0.5."""
    teams, cases = (tuple(map(str, range(size))) for size in chance.shape)
    class_scores = np.stack([1 - chance, chance], axis=-1)
    task = PredictionTask(
        name="",
        kind="classification",
        teams=teams,
        cases=cases,
        truth=1.0 * positive,
        predicted=1.0 * (chance >= 0.5),
        classes=("0", "1"),
        class_scores=class_scores,
    )
    return prediction_outcomes(task, pooled_metrics(requested(metrics), task))


def searched(values, columns, clusters=None, seed=0):
    """The significant rows of intersections.csv, for attributes named a, b, c and so on.

    `values` is team x case, or a list of outcomes.
    """
    outcomes = values if isinstance(values, list) else [outcome_of(values)]
    attributes = [attribute_of(name, codes) for name, codes in zip("abcdefgh", columns, strict=False)]
    teams = tuple(f"team {index}" for index in range(len(outcomes[0].values)))
    table, _ = search_intersections([GroupedTask("", teams, outcomes, attributes, clusters=clusters)], seed)
    return table.filter(table["p_adjusted"] <= 0.05)
