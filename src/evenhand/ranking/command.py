"""`evenhand rank`."""

from pathlib import Path
from typing import Literal

from evenhand.terminal.options import (
    DEFAULT_JUDGING,
    DEFAULT_OUTPUT,
    DEFAULT_READING,
    Judging,
    Output,
    Reading,
    named_numbers,
)


def rank(
    *scores: Path,
    scheme: str = "permranker",
    missing: Literal["worst", "drop", "error"] = "worst",
    ties: Literal["min", "average", "max"] | None = None,
    weight: list[str] | None = None,
    cases: list[Path] | None = None,
    cluster: str | None = None,
    equal_clusters: bool = False,
    judging: Judging = DEFAULT_JUDGING,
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
        alpha: The level of the tests.
        resamples: Bootstrap resamples: by default 1,000, or fewer where they would take long. 0 for none.
        seed: The seed of the resamples.
    """
    from evenhand.ranking.verb import rank as run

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
            truth=judging.truth,
            threshold=judging.threshold,
            positive=judging.positive,
            alpha=alpha,
            resamples=resamples,
            rng=seed,
            **reading.options(),
        )
    )
