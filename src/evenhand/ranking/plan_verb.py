"""`evenhand.plan`."""

from collections.abc import Mapping, Sequence
from typing import Unpack

from evenhand.core.errors import InputError
from evenhand.core.missing import Missing
from evenhand.files.tabular import TableLike
from evenhand.inputs.given import given_scores
from evenhand.inputs.predictions import holds_predictions
from evenhand.inputs.scores import ReadOptions, ScoresLike
from evenhand.ranking.planning import plan_cases
from evenhand.ranking.settings import Settings, check_share
from evenhand.ranking.verb import cluster_table
from evenhand.results.recording import Seed, as_seed, verb
from evenhand.results.result import Result


@verb
def plan(
    scores: ScoresLike,
    *,
    teams: Sequence[str] | None = None,
    power: float = 0.8,
    missing: Missing = "worst",
    weights: Mapping[str, float] | None = None,
    cases: TableLike | Sequence[TableLike] | None = None,
    cluster: str | None = None,
    equal_clusters: bool = False,
    alpha: float = 0.05,
    rng: Seed = 0,
    **reading: Unpack[ReadOptions],
) -> Result:
    """From pilot scores, find the cases needed to tell two teams apart, and the smallest gap in sight.

    Args:
        scores: The pilot's per-case scores.
        teams: The two teams to separate; by default the first and the second.
        power: The wanted chance of finding the gap.
        missing, weights, cases, cluster, equal_clusters, alpha, reading: As for `rank`.
        rng: The seed of the simulated test sets.
    """
    settings = Settings(
        "permranker", missing, None, dict(weights or {}), cluster, equal_clusters, alpha, seed=as_seed(rng)
    )
    check_share("--power", power, 0.5, 0.99, "0.8")
    if teams and (isinstance(teams, str) or len(set(teams)) != 2):
        raise InputError("Name two different teams, as in --team A --team B, or none for the first two.")
    if holds_predictions(scores):
        raise InputError(
            "These are predictions, and planning needs a score for each case.\n"
            'Give one, such as a metric "correct" that is 1 for a right answer and 0 for a wrong one.'
        )
    read = given_scores(scores, reading)
    return Result([plan_cases(read, cluster_table(cases, cluster, read.tasks), teams or (), power, settings)])
