"""What a stored result keeps of a run of `score`, beside its tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from evenhand.core.part import Part
from evenhand.geometry.matching import Matcher
from evenhand.metrics.definitions import Definition


@dataclass(frozen=True)
class ScoringSettings:
    task: str
    metrics: Sequence[str]
    threshold: float | None = None  # for tables
    # For masks.
    convention: str | None = None
    tolerance: float = 0
    tolerances: Mapping[str, float] = field(default_factory=dict)
    regions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    lesions: Sequence[str] = ()
    min_lesion_volume: float = 0
    matcher: Matcher | None = None  # None in results that were stored when there was only the convention's
    penalties: Mapping[str, float] = field(default_factory=dict)
    both_empty: Mapping[str, float] = field(default_factory=dict)
    # For images and fields.
    data_range: Sequence[float] | None = None
    masked: bool = False


@dataclass(frozen=True)
class ScoringFacts:
    teams: Sequence[str]
    cases: int
    regions: Sequence[str]
    user_metrics: Sequence[Definition] = ()


ScoringPart = Part[ScoringSettings, ScoringFacts]
