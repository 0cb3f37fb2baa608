"""`evenhand.rank`."""

from collections.abc import Mapping, Sequence
from typing import Unpack

from evenhand.errors import InputError
from evenhand.ranking.analysis import rank_predictions, rank_scores
from evenhand.ranking.ranks import Ties
from evenhand.ranking.settings import Settings, check_share
from evenhand.readers.cases import read_cases
from evenhand.readers.prediction_tables import PREDICTION_NAMES, prediction_roles
from evenhand.readers.predictions import holds_predictions, read_predictions
from evenhand.readers.scores import ReadOptions, ScoresLike, read_scores
from evenhand.readers.tabular import TableLike, peek
from evenhand.result import Result
from evenhand.stats.set_metrics import find_set_metric
from evenhand.tables.cases import Cases
from evenhand.tables.missing import Missing
from evenhand.tables.predictions import PredictionTask
from evenhand.tables.scores import Task
from evenhand.verbs.recording import Seed, as_seed, verb


@verb
def rank(
    scores: ScoresLike,
    *,
    scheme: str = "permranker",
    missing: Missing = "worst",
    ties: Ties | None = None,
    weights: Mapping[str, float] | None = None,
    cases: "TableLike | Sequence[TableLike] | None" = None,
    cluster: str | None = None,
    equal_clusters: bool = False,
    truth: "TableLike | None" = None,
    threshold: float = 0.5,
    positive: str | None = None,
    alpha: float = 0.05,
    resamples: int | None = None,
    rng: Seed = 0,
    **reading: Unpack[ReadOptions],
) -> Result:
    """Rank teams, test every gap, and show how firm the ranking is.

    Args:
        scores: Per-case scores or predictions: files, a folder, or a polars or pandas frame.
        scheme: "permranker", "mean", "median", "quantile:Q", "rank-then-mean", "rank-then-median",
            "rank-then-quantile:Q", "significance", "significance:holm", "metric-ranks-mean" or
            "metric-ranks-median".
        missing: A missing score counts as "worst", is left out for every team ("drop"), or is an "error".
        ties: The rank that tied teams share. By default "min", and "average" within PermRanker's cells.
        weights: The weight of a metric or a region, by name; 1 where not given.
        cases: The table of cases that holds the `cluster` column, or the truth.
        cluster: Cases that share a value in this column are resampled and permuted together.
        equal_clusters: Each cluster counts equally, however many cases it has.
        truth: The table of true labels, where `scores` holds predictions.
        threshold: The probability from which a prediction counts as positive.
        positive: The positive class, where its name does not make that plain.
        alpha: The level of the tests; intervals cover 1 - alpha.
        resamples: Bootstrap resamples: by default 1,000, or fewer where they would take long. 0 for none.
        rng: The seed of the resamples.
        reading: How to read the scores. With predictions, `metrics` or `only` names what to compute.
    """
    settings = Settings(
        scheme, missing, ties, dict(weights or {}), cluster, equal_clusters, alpha, resamples, as_seed(rng)
    )
    columns = reading.get("columns") or {}
    if (
        truth is None
        and not {"truth", "prediction", "probability"} & set(columns)
        and not holds_predictions(scores)
    ):
        read = read_scores(scores, **reading)
        return Result([rank_scores(read, cluster_table(cases, cluster, read.tasks), settings)])
    check_share("--threshold", threshold, -1e300, 1e300, "0.5")
    if truth is None and cases is not None and not _holds_truth(scores, columns):
        truth = cases[0] if isinstance(cases, list | tuple) and cases else cases
    predictions = read_predictions(scores, truth, threshold, positive, columns)
    table = cluster_table(truth if cases is None else cases, cluster, predictions.tasks)
    return Result([rank_predictions(predictions, _set_metrics(reading), table, settings)])


def cluster_table(
    cases: "TableLike | Sequence[TableLike] | None",
    cluster: str | None,
    tasks: Sequence[Task | PredictionTask],
) -> Cases | None:
    if cases is None or not cluster:
        return None
    return read_cases(cases, ids=[case for task in tasks for case in task.cases])


def _holds_truth(predictions: ScoresLike, columns: Mapping[str, str]) -> bool:
    first = predictions[0] if isinstance(predictions, list | tuple) and predictions else predictions
    grid = peek(first, {*PREDICTION_NAMES, *columns.values()})
    if grid is None:
        return False
    if "truth" in columns:
        return grid.find([columns["truth"]]) is not None
    return bool({"truth", "event"} & prediction_roles(grid, columns).keys())


def _set_metrics(reading: ReadOptions) -> list[str]:
    if unknown := reading.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    for option, flag in (("penalties", "--penalty"), ("regions", "--region")):
        if reading.get(option):
            raise InputError(f"These are predictions, not scores, so {flag} does not apply. Leave it out.")
    declared, only = reading.get("metrics") or {}, reading.get("only") or []
    for name, direction in declared.items():
        if (metric := find_set_metric(name)) and metric.direction != str(direction).strip().lower():
            raise InputError(f"A {metric.direction} {metric.name} is better. Write --metric {name}.")
    return [only] if isinstance(only, str) else list(only or declared)
