"""Counts: who is in the cohort, who was left out and why, and how the calls fell."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from evenhand.core.predictions import Predictions
from evenhand.validating.cohorts import TaskCohort
from evenhand.validating.facts import ValidationSettings

_NO_ANSWER = "no answer"
_MOST_CLASSES_IN_FULL = 20  # past this, empty cells are left out


def cohort_table(cohorts: Sequence[TaskCohort], least: int) -> pl.DataFrame:
    """`positives` counts the cases of the positive class, with an event, or with a lesion."""

    def rows(cohort: TaskCohort) -> Iterator[tuple[Any, ...]]:
        task = cohort.task
        positive = task.truth == 1 if task.event is None else task.event
        # Small groups are pooled by their classes, but not by their events.
        counted = len(task.classes) == 2 or not (task.classes or least)
        for group in cohort.groups:
            size, count = len(group.cases), int(positive[group.cases].sum()) if counted else None
            units = None if cohort.clusters is None else len(np.unique(cohort.clusters[group.cases]))
            figures = (size, size / len(positive), units, count, None if count is None else count / size)
            yield task.name, group.attribute, group.name, *((None,) * 5 if group.hidden else figures)

    schema = dict.fromkeys(("task", "attribute", "group"), pl.String) | {
        "cases": pl.Int64, "share": pl.Float64, "clusters": pl.Int64, "positives": pl.Int64, "prevalence": pl.Float64,
    }  # fmt: skip
    return pl.DataFrame([row for cohort in cohorts for row in rows(cohort)], schema, orient="row")


def confusion_table(cohorts: Sequence[TaskCohort], least: int) -> pl.DataFrame:
    """Where small counts are hidden, a row of the matrix that holds one is blank."""
    rows = []
    for cohort in (cohort for cohort in cohorts if cohort.task.classes):
        task = cohort.task
        size, names = len(task.classes), (*task.classes, _NO_ANSWER)
        for team, answers in zip(task.teams, task.predicted, strict=True):
            if least and size == 2:  # a few missing answers would blank the whole matrix
                answers = np.where(np.isnan(answers), 1 - task.truth, answers)
            cells = (task.truth * (size + 1) + np.nan_to_num(answers, nan=size)).astype(int)
            counts = np.bincount(cells, minlength=size * (size + 1)).reshape(size, -1)
            small = {
                cell // (size + 1)
                for cell in (np.unique(cells) if least else ())
                if cohort.patients_among(cells == cell) < least
            }
            shown = (counts > 0) | (counts.any(axis=0) | (np.arange(size + 1) < size)) & (
                size <= _MOST_CLASSES_IN_FULL
            )
            rows += [
                (
                    task.name,
                    team,
                    names[truth],
                    names[answer],
                    None if truth in small else int(counts[truth, answer]),
                )
                for truth, answer in np.argwhere(shown)
            ]
    schema = dict.fromkeys(("task", "team", "truth", "predicted"), pl.String) | {"cases": pl.Int64}
    return pl.DataFrame(rows, schema, orient="row")


def threshold_table(cohorts: Sequence[TaskCohort], least: int) -> pl.DataFrame:
    rows = []
    for cohort in cohorts:
        task, draws = cohort.task, cohort.thresholds
        for team, threshold in enumerate(() if task.thresholds is None else task.thresholds):
            ends = [np.nan] * 2 if draws is None else np.quantile(draws[:, team], [0.025, 0.975])
            if task.gave_scores[team] and not np.isnan(threshold):
                rows.append((task.name, task.teams[team], *map(float, (threshold, *ends))))
    figures = dict.fromkeys(("threshold", "low", "high"), pl.Float64)
    table = pl.DataFrame(rows, {"task": pl.String, "team": pl.String, **figures}, orient="row").fill_nan(None)
    # A threshold that a rule chose is some case's own score.
    blur = least and any(cohort.task.rule for cohort in cohorts)
    return table.with_columns(pl.col(*figures).round_sig_figs(2)) if blur else table


def left_out_tables(read: Predictions, settings: ValidationSettings) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The counts, and each case."""
    fate = "left out for every team" if settings.missing == "drop" else "counted as the worst"
    rows = [(task, "", reason, "left out", case) for task, case, reason in read.left_out]
    rows += [
        (task.name, task.teams[team], "no prediction", fate, task.cases[case])
        for task in read.tasks
        for team, case in np.argwhere(np.isnan(task.predicted))
    ]
    keys = ("task", "team", "reason", "handling")
    cases = pl.DataFrame(rows, dict.fromkeys((*keys, "case"), pl.String), orient="row")
    count = pl.len().cast(pl.Int64)
    counts = cases.group_by(keys, maintain_order=True).agg(
        cases=pl.when(count >= settings.hide_below).then(count)
    )
    return counts, cases
