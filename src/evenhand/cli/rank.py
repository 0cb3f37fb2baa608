"""`evenhand rank`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from evenhand.cli.options import DEFAULT_OUTPUT, DEFAULT_READING, Output, Reading, named_numbers


def rank(
    *scores: Path,
    scheme: str = "permranker",
    missing: Literal["worst", "drop", "error"] = "worst",
    ties: Literal["min", "average", "max"] | None = None,
    weight: list[str] | None = None,
    cases: list[Path] | None = None,
    cluster: str | None = None,
    equal_clusters: bool = False,
    truth: Annotated[Path | None, Parameter(group="Predictions")] = None,
    threshold: Annotated[float, Parameter(group="Predictions")] = 0.5,
    positive: Annotated[str | None, Parameter(group="Predictions")] = None,
    alpha: float = 0.05,
    resamples: int | None = None,
    seed: int = 0,
    reading: Reading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Who really won? Rank teams case by case and test every gap.

    Args:
        scores: Files or a folder of per-case scores, or of predictions.
        scheme: permranker, mean, median, quantile:Q, rank-then-mean, rank-then-median, rank-then-quantile:Q,
            significance, significance:holm, metric-ranks-mean or metric-ranks-median. Add :challenger to
            rank-then-mean or rank-then-median to rank a missing score as challengeR does.
        missing: A missing score counts as the worst, is left out for every team, or stops the run.
        ties: The rank that tied teams share. By default min, and average within PermRanker's cells.
        weight: NAME=NUMBER: the weight of a metric or a region. Repeat for several.
        cases: The table of cases that holds the cluster column, or the truth.
        cluster: Resample and permute together the cases that share this column's value, such as a patient.
        equal_clusters: Let each cluster count equally, however many cases it has.
        truth: The table of true labels. Choose what to compute with --metric, such as auc or f1.
        threshold: The probability from which a prediction counts as positive.
        positive: The positive class, where its name does not make that plain.
        alpha: The level of the tests.
        resamples: Bootstrap resamples: by default 1,000, or fewer where they would take long. 0 for none.
        seed: The seed of the resamples.
    """
    from evenhand.verbs.rank import rank as run

    output.deliver(
        lambda: run(
            list(scores),
            scheme=scheme,
            missing=missing,
            ties=ties,
            weights=named_numbers("--weight", weight or []),
            cases=cases,
            cluster=cluster,
            equal_clusters=equal_clusters,
            truth=truth,
            threshold=threshold,
            positive=positive,
            alpha=alpha,
            resamples=resamples,
            rng=seed,
            **reading.options(),
        )
    )
