"""What a stored result keeps of a ranking or a plan, beside its tables. Facts name no team."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from evenhand.core.metric import Direction
from evenhand.metrics.definitions import Definition


@dataclass
class TaskFacts:
    task: str
    meaning: str  # what the leaderboard's score is
    direction: Direction
    units: int  # cases or clusters
    resamples: int
    cases: int = 0
    cells: int = 0
    metrics: Mapping[str, Direction] = field(default_factory=dict)
    regions: Sequence[str] = ()
    tau: Sequence[float] = ()  # its quartiles over the resamples
    removals_tried: int = 0  # units that were left out in search of another winner
    rivals_tried: int = 0  # teams, likewise
    top_tested: int = 0  # in a large field, the teams of which every pair was tested
    # For scores. A stand-in is what a metric's missing score counted as; None is the worst value seen.
    stand_ins: dict[str, float | None] = field(default_factory=dict)
    test_of: str = ""  # what the pairwise test compares, unless it is PermRanker's
    infinitely_bad: bool = False
    infinitely_good: bool = False
    # For predictions.
    tested_metric: str = ""
    regression: bool = False
    labels: int = 0  # over which each metric was averaged
    positive: str | None = None
    probabilities: bool = False
    extreme_risks: bool = False  # a user's metric of survival got these in place of missing ones
    from_masks: bool = False  # the metric pools evidence that was gathered from masks


@dataclass(frozen=True)
class RankingFacts:
    source: Literal["scores", "predictions"]
    tasks: Sequence[TaskFacts]
    threshold: float | None = None
    user_metrics: Sequence[Definition] = ()


@dataclass(frozen=True)
class PilotFacts:
    task: str
    pairs: int
    missing: int


@dataclass(frozen=True)
class PlanFacts:
    draws: int  # simulated test sets of each size
    tasks: Sequence[PilotFacts]
    user_metrics: Sequence[Definition] = ()
