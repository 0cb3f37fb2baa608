"""What goes to a worker, and what comes back. Results are plain JSON values, so that they can be cached."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, TypeAlias, TypedDict

from evenhand.core.metric import Metric
from evenhand.core.problems import Problem
from evenhand.geometry.conventions import Convention
from evenhand.geometry.matching import Matcher
from evenhand.metrics.gathered import GatheredMetric, froc_score, stored_name
from evenhand.metrics.mask_metric import MaskMetric
from evenhand.metrics.pooled import PooledMetric
from evenhand.runtime.parcel import Parcel
from evenhand.scoring.read.arguments import Given
from evenhand.scoring.read.submissions import IMAGE_SUFFIXES, Files, Source, Submissions

EVERY_LABEL = "*"
Line: TypeAlias = tuple[
    str, str, str, str, bool
]  # of the reading: the fields of `ReadingLine` after its file


class Legend(TypedDict, total=False):
    """What the references tell together, before any case is scored."""

    segments: dict[str, str]  # each name, with its number if all references agree on it
    by_name: bool  # the names are the regions
    labels: list[str]  # for pictures: those of a sample of the references
    sole_label: int  # where they have no other


class ReferenceRecord(TypedDict, total=False):
    """What a reference holds."""

    labels: list[str]  # absent where only the structures in `volumes` were annotated
    segments: dict[str, str]  # by label: its name, or its colour in a palette
    volumes: dict[str, float]  # by region, mm³ or mm²
    lesions: dict[str, list[tuple[float, float]]]  # by region: each one's diameter and volume
    locations: dict[str, list[str | None]]  # the same: where each lies
    dimensions: int
    both_empty: dict[str, float]  # by user's metric: its value for two empty masks of this size
    evidence: dict[
        str, dict[str, list[float]]
    ]  # for an empty prediction; under "" the reference is empty too
    notes: list[str]
    problem: tuple[str, str]
    reading: list[Line]
    undecided: bool  # the reference's two matrices would pair different voxels


class TeamRecord(TypedDict, total=False):
    """How one team did on one case."""

    scores: dict[str, dict[str, float]]  # by region and metric; absent for a region that neither mask has
    evidence: dict[str, dict[str, list[float]]]  # the same, for pooled metrics
    predicted: list[str]  # the regions that are not empty in the prediction
    labels: list[str]
    findings: dict[str, tuple[list[float], list[float]]]  # by region: confidences of true and false ones
    detections: dict[str, tuple[list[int], int]]  # by region: the lesions found, and the false positives
    problems: dict[str, tuple[str, str]]  # by region, or "" for the whole case: the kind and the detail
    notes: list[str]
    reading: list[Line]
    undecided: bool
    by_number: bool  # it has only numbers, where the reference has names
    identical: bool  # to the reference; absent where both are empty
    found_under: dict[str, str]  # by the reference's label: the prediction's that overlaps it well, or ""


class Reference(Protocol):
    """One case's reference, prepared once for all teams. A file that cannot be scored raises `Problem`."""

    record: ReferenceRecord

    def score(self, files: Files) -> TeamRecord: ...


@dataclass(frozen=True)
class TaskKind:
    name: str
    takes: str  # its metrics are those that take this
    defaults: Callable[[Convention, Submissions], Sequence[str]] = lambda *_: ()  # where no metric is named
    prepare: Callable[["Recipe", Files], Reference] | None = None  # None where the input is tables
    suffixes: tuple[str, ...] = IMAGE_SUFFIXES
    method: str = ""  # for a paper, with {fields} as in a metric's
    confidence_map: bool = False  # a prediction is one map of confidences, for one kind of lesion
    read: Callable[[Given], Submissions] | None = None  # where one file may hold all cases
    # For tasks with regions.
    matcher: Callable[[Convention], Matcher] | None = None
    sole_region: str = ""  # where labels are not regions: the name of the one that there is without classes
    objects: str = "connected components"  # ends "Lesions were"
    # For a challenge's own layout, from references, predictions and `read_as`. None if they are not in it.
    read_layout: Callable[[Any, Any, Mapping[str, str]], Submissions | None] = lambda *_: None
    options: tuple[str, ...] = ()  # those of `score` that most tasks refuse


@dataclass(frozen=True)
class Recipe:
    """All that decides a case's scores, beside its files."""

    task: TaskKind
    metrics: tuple[Metric, ...]
    convention: Convention
    tolerance: float
    tolerances: Mapping[str, float]  # by region
    regions: Mapping[str, tuple[str, ...]]  # labels or structures; none means that each is a region
    lesions: tuple[str, ...]  # none means that any region may hold lesions
    min_lesion_volume: float
    spacing: tuple[float, ...] | None  # in the arrays' order, for files that state none
    both_empty: Mapping[str, float] = field(default_factory=dict)  # by metric; penalties are the metrics' own
    only_if_present: tuple[str, ...] = ()  # metrics
    read_as: Mapping[str, str] = field(default_factory=dict)
    data_range: tuple[float, float] | None = None
    legend: Legend = field(default_factory=lambda: Legend())
    matcher: Matcher = field(default_factory=Matcher)
    classes: tuple[str, ...] = ()  # of points or boxes

    def holds_lesions(self, region: str) -> bool:
        return not self.lesions or region in self.lesions

    @property
    def penalties(self) -> dict[str, float]:
        return {metric.name: metric.penalty for metric in self.metrics if metric.penalty is not None}

    @property
    def has_fixed_rules(self) -> bool:
        """No score then depends on another team."""
        return bool(self.both_empty or self.penalties)

    @property
    def scores_lesions(self) -> bool:
        by_case = any(isinstance(metric, MaskMetric) and metric.of_lesions for metric in self.metrics)
        return by_case or any(map(_is_of_lesions, self.gatherers.values()))

    @cached_property
    def gatherers(self) -> dict[str, PooledMetric]:
        """A metric for each kind of evidence that is needed, by that evidence's name in pooled.csv."""
        pooled = [metric for metric in self.metrics if isinstance(metric, PooledMetric)]
        pooled += [
            froc_score for metric in self.metrics if isinstance(metric, MaskMetric) and metric.curve_with
        ]
        first: dict[str, tuple[str, PooledMetric]] = {}
        for metric in pooled:
            for part in metric.leaves:
                first.setdefault(part.evidence_key, (stored_name(part, metric.name), part))
        return dict(first.values())

    def gatherers_in(self, region: str) -> dict[str, PooledMetric]:
        if not region or self.holds_lesions(region):
            return self.gatherers
        return {name: part for name, part in self.gatherers.items() if not _is_of_lesions(part)}

    def packed(self) -> Parcel["Recipe"]:
        return Parcel(self, [file for metric in self.metrics for file in metric.files])


@dataclass(frozen=True)
class Job:
    recipe: Parcel[Recipe]
    case: str
    reference: Files
    predictions: Mapping[str, Files]  # by team

    def place(self, team: str = "") -> str:
        return f'case "{self.case}" of team "{team}"' if team else f'case "{self.case}"'


@dataclass(frozen=True)
class ScoredCase:
    reference: ReferenceRecord
    teams: dict[str, TeamRecord]


def _is_of_lesions(metric: PooledMetric) -> bool:
    return isinstance(metric, GatheredMetric) and metric.kind.of_lesions


def only_file(files: Files) -> Source:
    if len(files) > 1:
        raise Problem("duplicate", f"Its folder holds {len(files)} files, where this task takes one.")
    return next(iter(files.values()))


def has_failed(record: TeamRecord, region: str) -> bool:
    return bool(record.get("problems", {}).keys() & {"", region})


def failed(problem: Problem) -> TeamRecord:
    return {"problems": {"": (problem.kind, problem.detail)}}
