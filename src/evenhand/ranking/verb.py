"""`evenhand.rank`."""

from collections.abc import Mapping, Sequence
from typing import Unpack

from evenhand.core.cases import Cases
from evenhand.core.missing import Missing
from evenhand.core.predictions import PredictionTask
from evenhand.core.scores import Scores, Task
from evenhand.files.tabular import TableLike
from evenhand.inputs.cases import read_cases
from evenhand.inputs.given import read_given
from evenhand.inputs.scores import ReadOptions, ScoresLike
from evenhand.ranking.analysis import rank_predictions, rank_scores
from evenhand.ranking.settings import Settings
from evenhand.results.recording import Seed, as_seed, verb
from evenhand.results.result import Result
from evenhand.stats.ranks import Ties


@verb
def rank(
    scores: ScoresLike,
    *,
    scheme: str = "permranker",
    missing: Missing = "worst",
    ties: Ties | None = None,
    weights: Mapping[str, float] | None = None,
    cases: TableLike | Sequence[TableLike] | None = None,
    cluster: str | None = None,
    equal_clusters: bool = False,
    truth: TableLike | None = None,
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
            "metric-ranks-median". "rank-then-mean:challenger" and "rank-then-median:challenger" rank a
            missing score as challengeR does.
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
    read = read_given(scores, cases, truth, threshold, positive, reading)
    if isinstance(read, Scores):
        return Result([rank_scores(read, cluster_table(cases, cluster, read.tasks), settings)])
    table = cluster_table(truth if cases is None else cases, cluster, read.predictions.tasks)
    return Result([rank_predictions(*read, threshold, table, settings)])


def cluster_table(
    cases: TableLike | Sequence[TableLike] | None,
    cluster: str | None,
    tasks: Sequence[Task | PredictionTask],
) -> Cases | None:
    if cases is None or not cluster:
        return None
    return read_cases(cases, ids=[case for task in tasks for case in task.cases])
