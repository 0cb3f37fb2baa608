"""What goes to a worker, and what comes back. Results are plain JSON values, so that they can be cached."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from evenhand.core.problems import Problem

EVERY_LABEL = "*"


@dataclass(frozen=True)
class Plan:
    """All that decides a case's scores, beside its files."""

    task: str
    metrics: tuple[str, ...]
    convention: str
    tolerance: float
    tolerances: Mapping[str, float]  # by region
    regions: Mapping[str, tuple[str, ...]]  # labels or structures; none means that each is a region
    lesions: tuple[str, ...]  # none means that any region may hold lesions
    min_lesion_volume: float
    spacing: tuple[float, ...] | None  # in the arrays' order, for files that state none

    def holds_lesions(self, region: str) -> bool:
        return not self.lesions or region in self.lesions


@dataclass(frozen=True)
class Job:
    plan: Plan
    case: str
    reference: Mapping[str, Path]
    predictions: Mapping[str, Mapping[str, Path]]  # by team


class Facts(TypedDict, total=False):
    """What a reference holds."""

    labels: list[int]  # absent where the case is a folder of structures
    volumes: dict[str, float]  # by region, mm³ or mm²
    lesions: dict[str, list[tuple[float, float]]]  # by region: each one's diameter and volume
    dimensions: int
    notes: list[str]
    problem: tuple[str, str]


class Outcome(TypedDict, total=False):
    """How one team did on one case."""

    scores: dict[str, dict[str, float]]  # by region and metric; absent for a region that neither mask has
    marked: list[str]  # the regions that are not empty in the prediction
    labels: list[int]
    findings: dict[
        str, tuple[list[float], list[float]]
    ]  # by region: the confidences of the true and the false
    problems: dict[str, tuple[str, str]]  # by region, or "" for the whole case: the kind and the detail
    notes: list[str]


@dataclass(frozen=True)
class Done:
    facts: Facts
    outcomes: dict[str, Outcome]  # by team


def only_file(files: Mapping[str, Path]) -> Path:
    if len(files) > 1:
        raise Problem("duplicate", f"Its folder holds {len(files)} files, where this task takes one.")
    return next(iter(files.values()))


def failed(problem: Problem) -> Outcome:
    return {"problems": {"": (problem.kind, problem.detail)}}
