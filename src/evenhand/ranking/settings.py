"""What the user chose, checked once."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from evenhand.core.errors import InputError, check_choice
from evenhand.core.missing import Missing
from evenhand.stats.ranks import Ties

SCHEMES = (
    "permranker", "mean", "median", "quantile:Q", "rank-then-mean", "rank-then-median", "rank-then-quantile:Q",
    "significance", "significance:holm", "metric-ranks-mean", "metric-ranks-median",
    "rank-then-mean:challenger", "rank-then-median:challenger",
)  # fmt: skip
MAX_TEAMS = 1000
MAX_RESAMPLES = 100_000


@dataclass(frozen=True)
class Settings:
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
        scheme_quantile(self.scheme)
        check_choice("policy for missing scores", self.missing, get_args(Missing))
        if self.ties is not None:
            check_choice("tie rule", self.ties, get_args(Ties))
        for name, weight in self.weights.items():
            if not (isinstance(weight, int | float) and 1e-6 <= weight <= 1e6):
                raise InputError(
                    f'The weight of "{name}" is {weight}. Give a number from 0.000001 to 1000000, or leave '
                    f'it out with --ignore "{name}".'
                )
        if self.equal_clusters and not self.cluster:
            raise InputError("--equal-clusters needs clusters. Name their column with --cases and --cluster.")
        check_share("--alpha", self.alpha, 1e-6, 0.5, "0.05")
        if self.resamples is not None and not (
            isinstance(self.resamples, int) and 0 <= self.resamples <= MAX_RESAMPLES
        ):
            raise InputError(
                f"--resamples is {self.resamples}. Give a whole number from 0 to {MAX_RESAMPLES}."
            )

    @property
    def other_policy(self) -> "Settings":
        return replace(self, missing="worst" if self.missing == "drop" else "drop")

    @property
    def place_ties(self) -> Ties:
        return self.ties or "min"

    @property
    def test_ties(self) -> Ties:
        """The rule within a cell for PermRanker's score, and so for the tests."""
        return self.ties if self.ties and self.scheme == "permranker" else "average"


def check_share(flag: str, value: Any, low: float, high: float, example: str) -> None:
    if not (isinstance(value, int | float) and low <= value <= high):
        raise InputError(f"{flag} is {value}. Give a number from {low:g} to {high:g}, such as {example}.")


def scheme_quantile(scheme: str) -> float | None:
    """Check a scheme's name, and return the quantile that it takes over cases, if it takes one."""
    name, _, share = str(scheme).partition(":")
    if f"{name}:Q" not in SCHEMES:
        check_choice("scheme", scheme, SCHEMES)
        return 0.5 if name in ("median", "rank-then-median") else None
    try:
        quantile = float(share)
    except ValueError:
        quantile = math.nan
    if not 0 <= quantile <= 1:
        raise InputError(f'The scheme "{scheme}" needs a quantile from 0 to 1, as in {name}:0.05.')
    return quantile


def check_team_count(teams: int) -> None:
    if teams > MAX_TEAMS:
        raise InputError(
            f"Found {teams:,} teams in one task; at most {MAX_TEAMS:,} can be ranked. If the wrong column was "
            "taken for the team, name the right one with --column team=NAME."
        )
