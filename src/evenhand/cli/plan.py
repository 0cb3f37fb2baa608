"""`evenhand plan`."""

from pathlib import Path
from typing import Literal

from evenhand.terminal.options import DEFAULT_OUTPUT, DEFAULT_READING, Output, Reading, named_numbers


def plan(
    *scores: Path,
    team: list[str] | None = None,
    power: float = 0.8,
    missing: Literal["worst", "drop", "error"] = "worst",
    weight: list[str] | None = None,
    cases: list[Path] | None = None,
    cluster: str | None = None,
    equal_clusters: bool = False,
    alpha: float = 0.05,
    seed: int = 0,
    reading: Reading = DEFAULT_READING,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """How many cases does it take to tell two teams apart?

    Args:
        scores: Files or a folder of the pilot's per-case scores.
        team: Give it twice, for the two teams to separate. By default the first and the second.
        power: The wanted chance of finding the gap.
        missing: A missing score counts as the worst, is left out for every team, or stops the run.
        weight: NAME=NUMBER: the weight of a metric or a region. Repeat for several.
        cases: The table of cases that holds the cluster column.
        cluster: Cases that share this column's value, such as a patient, are collected together.
        equal_clusters: Let each cluster count equally, however many cases it has.
        alpha: The level of the test.
        seed: The seed of the simulated test sets.
    """
    from evenhand.ranking.plan_verb import plan as run

    output.deliver(
        lambda: run(
            list(scores),
            teams=team,
            power=power,
            missing=missing,
            weights=named_numbers("--weight", weight or []),
            cases=cases,
            cluster=cluster,
            equal_clusters=equal_clusters,
            alpha=alpha,
            rng=seed,
            **reading.options(),
        )
    )
