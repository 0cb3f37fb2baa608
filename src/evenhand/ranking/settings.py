"""What the user chose, checked once."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from evenhand.core.errors import InputError, check_choice
from evenhand.core.missing import Missing
from evenhand.core.options import option
from evenhand.stats.ranks import Ties

MAX_RESAMPLES = 100_000


@dataclass(frozen=True)
class RankingSettings:
    scheme: str = "permranker"
    missing: Missing = "worst"
    ties: Ties | None = None
    weights: Mapping[str, float] = field(default_factory=dict)
    cluster: str | None = None
    equal_clusters: bool = False
    alpha: float = 0.05
    resamples: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("policy for missing scores", self.missing, get_args(Missing))
        if self.ties is not None:
            check_choice("tie rule", self.ties, get_args(Ties))
        for name, weight in self.weights.items():
            if not (isinstance(weight, int | float) and 1e-6 <= weight <= 1e6):
                raise InputError(
                    f'The weight of "{name}" is {weight}. Give a number from 0.000001 to 1000000, or leave '
                    f"it out with {option('ignore', [name])}."
                )
        if self.equal_clusters and not self.cluster:
            raise InputError(
                f"{option('equal_clusters')} needs clusters. "
                f"Name their column with {option('cases')} and {option('cluster')}."
            )
        check_share("alpha", self.alpha, 1e-6, 0.5, "0.05")
        if self.resamples is not None and not (
            isinstance(self.resamples, int) and 0 <= self.resamples <= MAX_RESAMPLES
        ):
            raise InputError(
                f"{option('resamples')} is {self.resamples}. Give a whole number from 0 to {MAX_RESAMPLES}."
            )

    @property
    def other_policy(self) -> "RankingSettings":
        return replace(self, missing="worst" if self.missing == "drop" else "drop")

    @property
    def unit(self) -> str:
        return "cluster" if self.cluster else "case"

    @property
    def place_ties(self) -> Ties:
        return self.ties or "min"


@dataclass(frozen=True)
class PlanSettings:
    power: float
    alpha: float
    missing: Missing
    cluster: str | None
    equal_clusters: bool
    weights: Mapping[str, float]


def check_share(name: str, value: Any, low: float, high: float, example: str) -> None:
    if not (isinstance(value, int | float) and low <= value <= high):
        raise InputError(
            f"{option(name)} is {value}. Give a number from {low:g} to {high:g}, such as {example}."
        )
