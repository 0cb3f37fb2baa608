"""Named questions: does a team meet a goal, and is it non-inferior to another?"""

from collections.abc import Iterator, Mapping
from math import nan
from typing import NamedTuple

import numpy as np
import polars as pl

from evenhand.stats.shares import Limits
from evenhand.validating.cohorts import Calls
from evenhand.validating.facts import (
    AT_PREVALENCE,
    GOAL,
    MET,
    NON_INFERIOR,
    NOT_MET,
    NOT_SHOWN,
    PAIRED,
    ValidationSettings,
)
from evenhand.validating.performance import Estimate, difference

_UNDEFINED = Estimate(0, Limits(nan, nan, nan), lambda: np.zeros(0))


class Judged(NamedTuple):
    """One team on one set of cases."""

    calls: Calls
    estimates: Mapping[str, Estimate]


class Hypothesis(NamedTuple):
    """That a figure, or its difference from the reference's, lies beyond a bound."""

    question: str
    metric: str
    bound: float
    estimate: Estimate

    @property
    def sign(self) -> int:
        return -1 if self.metric == "brier" else 1

    @property
    def verdict(self) -> str:
        worst, best = self.estimate.reported[1:][:: self.sign]
        if self.sign * (worst - self.bound) > 0:
            return MET
        return NOT_MET if self.sign * (best - self.bound) < 0 else NOT_SHOWN


def claims(
    own: Judged, reference: Judged | None, settings: ValidationSettings, prevalence: float | None
) -> Iterator[Hypothesis]:
    """With a prevalence, a goal for a predictive value is judged at it."""
    for name, level in settings.goals.items():
        name += AT_PREVALENCE * bool(prevalence and name in ("precision", "npv"))
        yield Hypothesis(GOAL, name, level, own.estimates.get(name, _UNDEFINED))
    if reference is None:
        return
    both_score = own.calls.score is not None and reference.calls.score is not None
    usual = PAIRED[not both_score : 3] if "" in settings.margins else ()
    for name in PAIRED:
        if name in usual or name in settings.margins:
            margin = settings.margins.get(name) or settings.margins[""]
            yield Hypothesis(NON_INFERIOR, name, -margin, paired(name, own, reference))


def paired(name: str, own: Judged, other: Judged) -> Estimate:
    if not all(name in one.estimates and one.estimates[name].n for one in (own, other)):
        return _UNDEFINED
    return difference(name, own.calls, other.calls, own.estimates[name], other.estimates[name])


def passes(questions: pl.DataFrame, gate: str) -> bool:
    if gate == "not-met":
        return NOT_MET not in questions["verdict"]
    counted = questions if gate == "not-shown" else questions.filter(attribute="")
    return bool((counted["verdict"] == MET).all())
