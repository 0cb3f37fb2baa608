"""Each team's threshold: cutting the scores at it, choosing it, and choosing it again in a resample."""

from dataclasses import replace

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.predictions import PredictionTask
from evenhand.metrics.pooled import PooledMetric
from evenhand.stats.thresholds import chosen_thresholds


def cut_at(task: PredictionTask, thresholds: Floats) -> PredictionTask:
    """A team whose threshold is NaN keeps its answers."""
    assert task.positive_scores is not None and task.thresholds is not None
    scores, kept = task.positive_scores, np.isnan(thresholds)
    called = np.where(np.isnan(scores), np.nan, scores >= thresholds[:, None])
    return replace(
        task,
        predicted=np.where(kept[:, None], task.predicted, called),
        thresholds=np.where(kept, task.thresholds, thresholds),
    )


def with_rule_applied(task: PredictionTask) -> PredictionTask:
    """Choose the thresholds on the cases that the task has now, or on its tuning set."""
    if task.labels and has_rule(task):
        return task.of_labels([with_rule_applied(label) for label, _ in task.labels])
    if task.rule is None:
        return task
    return cut_at(task, _chosen(task, np.ones((1, len((task.tuning or task).cases))))[0])


def has_rule(task: PredictionTask) -> bool:
    return any(one.rule for one in (task, *(label for label, _ in task.labels)))


def resampled_thresholds(task: PredictionTask, weights: Floats, rng: np.random.Generator) -> Floats:
    """Row x team. Each row of weights is a resample of the cases; a tuning set gets resamples of its own."""
    if task.tuning is None:
        return _chosen(task, weights)
    size = len(task.tuning.cases)
    draws = [np.bincount(rng.integers(size, size=size), minlength=size) for _ in weights]
    return _chosen(task, np.array(draws, float))


def resampled_values(
    metric: PooledMetric, task: PredictionTask, weights: Floats, rng: np.random.Generator
) -> Floats:
    """As `metric.values`, where each resample has the thresholds that the rule gives it."""
    if task.labels:
        labels = [resampled_values(metric, label, weights[:, own], rng) for label, own in task.labels]
        return np.asarray(np.mean(labels, axis=0))
    rows = zip(weights, resampled_thresholds(task, weights, rng), strict=True)
    return np.concatenate([metric.values(cut_at(task, thresholds), row[None]) for row, thresholds in rows])


def _chosen(task: PredictionTask, weights: Floats) -> Floats:
    """A missing score counts as wrong at every threshold."""
    source = task.tuning or task
    assert task.rule and source.positive_scores is not None
    positive, thresholds = source.truth == 1, np.full((len(weights), len(task.teams)), np.nan)
    for team in np.flatnonzero(source.gave_scores):
        given = source.positive_scores[team]
        scores = np.where(np.isnan(given), np.where(positive, -np.inf, np.inf), given)
        thresholds[:, team] = chosen_thresholds(task.rule, positive, scores, weights)
    return thresholds
