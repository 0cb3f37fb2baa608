"""What a stored result keeps of a run of `subgroups`, beside its tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from evenhand.core.metric import Direction
from evenhand.core.missing import Missing
from evenhand.core.part import Part
from evenhand.metrics.definitions import Definition


@dataclass(frozen=True)
class SubgroupSettings:
    by: Sequence[str] = ()
    adjust: Sequence[str] = ()
    cluster: str | None = None
    per: str | None = None
    search: bool = False
    missing: Missing = "worst"
    margins: Mapping[str, float] = field(default_factory=dict)  # by metric; "" for all
    population: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    hide_below: int = 0
    metrics: Sequence[str] = ()  # of predictions
    threshold: float | None = None  # None for scores
    seed: int = 0
    references: Mapping[str, str] = field(default_factory=dict)  # by attribute
    failures: Mapping[str, float] = field(default_factory=dict)  # thresholds, by metric
    own_thresholds: bool = False  # teams or labels had their own, in place of `threshold`
    organ: str | None = None


@dataclass(frozen=True)
class AttributeFacts:
    name: str
    unit: str
    bands: Sequence[str]


@dataclass(frozen=True)
class OutcomeFacts:
    region: str
    metric: str
    kind: str  # the name of its estimator
    direction: Direction


@dataclass(frozen=True)
class PopulationFacts:
    cases: int
    effective_cases: float | None  # Kish's; None where it would give a small group away


@dataclass(frozen=True)
class GroupedTaskFacts:
    task: str
    cases: int
    clusters: int | None
    attributes: Sequence[AttributeFacts]
    outcomes: Sequence[OutcomeFacts]
    population: PopulationFacts | None = None
    unit: str = "case"  # what `cases` counts; from detections, "lesion", "scan" or "patient"
    repeats: bool = False  # it holds a further organ of the cases of the task before


@dataclass(frozen=True)
class SearchFacts:
    permutations: int
    comparisons: int


@dataclass(frozen=True)
class SubgroupFacts:
    tasks: Sequence[GroupedTaskFacts]
    pairs_tested: int = 0
    unseen_failure: bool = (
        False  # in method 1: the intervals of scores allowed for a failure that no case showed
    )
    search: SearchFacts | None = None
    user_metrics: Sequence[Definition] = ()
    has_classes: bool = True  # where the input was predictions: they were of classes
    method: int = 1  # see `terms.METHOD`
    counts_patients: bool = False  # in hiding, which then also guards against subtraction across attributes
    from_masks: bool = False  # some metric pools evidence that was gathered from masks


SubgroupPart = Part[SubgroupSettings, SubgroupFacts]
