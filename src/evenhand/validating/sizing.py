"""From a pilot's predictions: the cases that it takes to settle each question."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
import polars as pl

from evenhand.core.cases import Cases
from evenhand.core.errors import InputError, check_choice
from evenhand.core.options import option
from evenhand.core.part import Part
from evenhand.core.predictions import Predictions
from evenhand.validating.cohorts import whole_cohorts
from evenhand.validating.facts import (
    GOAL,
    PAIRED,
    SUPERIOR,
    SizingFacts,
    SizingPart,
    ValidationSettings,
    usual_name,
)
from evenhand.validating.performance import estimates
from evenhand.validating.questions import Hypothesis, Judged, claims, paired

_MOST_CASES = 10_000_000
_SCHEMA = (
    dict.fromkeys(("task", "team", "region", "question", "reference_team", "metric"), pl.String)
    | dict.fromkeys(("bound", "estimate", "low", "high", "power_now"), pl.Float64)
    | dict.fromkeys(
        ("cases", "cases_needed", "cases_needed_low", "cases_needed_high", "positives_needed"), pl.Int64
    )
)


@np.errstate(all="ignore")
def size_study(
    read: Predictions,
    cases: Cases | None,
    teams: Sequence[str],
    metrics: Sequence[str],
    settings: ValidationSettings,
    facts: SizingFacts,
) -> SizingPart:
    rows = []
    for cohort in whole_cohorts(read, cases, settings):
        for team in teams:
            check_choice("team", team, cohort.task.teams)
        for region, index in cohort.classes().items():
            prevalence = settings.prevalence_of(region or cohort.task.name)
            judged = {
                team: Judged(calls := cohort.calls(at, index), estimates(calls, prevalence))
                for at, team in enumerate(cohort.task.teams)
                if team in (teams or [team]) or team == settings.reference_team
            }
            positive = cohort.task.truth == index
            for team, reference, claim in _questions(judged, metrics, settings, prevalence):
                asked = (
                    claim.question,
                    None if claim.question == GOAL else reference,
                    claim.metric,
                    claim.bound,
                )
                sizes = _sizes(
                    claim, len(positive), float(positive.mean()), facts, tuned=bool(cohort.task.tuning)
                )
                rows.append(
                    (cohort.task.name, team, region, *asked, *map(float, claim.estimate.reported), *sizes)
                )
    tables = {"plan": pl.DataFrame(rows, _SCHEMA, orient="row").fill_nan(None)}
    return Part(
        "sizing", settings, facts, tables, notes=read.notes, doubts=read.doubts, warnings=read.warnings
    )


def _questions(
    judged: dict[str, Judged], metrics: Sequence[str], settings: ValidationSettings, prevalence: float | None
) -> Iterator[tuple[str, str | None, Hypothesis]]:
    """With none named: does the first team beat the second?"""
    reference = settings.reference_team
    if settings.goals or reference:
        for team, own in judged.items():
            for claim in (
                claims(own, judged.get(reference or ""), settings, prevalence) if team != reference else ()
            ):
                yield team, reference, claim
        return
    if len(judged) < 2:
        raise InputError(
            f"The pilot has one team. Say what it must show, as in {option('goal', {'auc': 0.8})}."
        )
    known = [name for name in PAIRED if all(name in own.estimates for own in judged.values())]
    for name in map(usual_name, metrics or ["auc" if "auc" in known else "accuracy"]):
        check_choice("metric to plan for", name, known)
        first, second = sorted(judged, key=lambda team: -judged[team].estimates[name].limits.value)[:2]
        yield first, second, Hypothesis(SUPERIOR, name, 0, paired(name, judged[first], judged[second]))


def _sizes(
    claim: Hypothesis, cases: int, share: float, facts: SizingFacts, *, tuned: bool
) -> tuple[Any, ...]:
    """The pilot's errors shrink with the root of the cases. The test uses the error at the bound.

    A tuning set stays as it is: its threshold does not vary, yet the interval keeps allowing for it.
    """
    estimate, normal = claim.estimate, NormalDist()
    value, *ends = estimate.reported
    at_bound, at_value, choice = estimate.error(claim.bound), estimate.error(value), estimate.error_of_choice
    lasting, shrinking = (choice, 0.0) if tuned else (0.0, choice)

    def power(truth: float, count: int) -> float:
        lead = claim.sign * np.float64(estimate.scale(truth) - estimate.scale(claim.bound))
        shrink = math.sqrt(cases / count)
        allowed = math.hypot(at_bound * shrink, shrinking * shrink, lasting)
        beyond = lead - normal.inv_cdf(1 - facts.alpha / 2) * allowed
        return normal.cdf(beyond / (math.hypot(at_value, shrinking) * shrink))

    def needed(truth: float) -> int | None:
        count = 1 + bisect_left(range(1, _MOST_CASES), True, key=lambda at: power(truth, at) >= facts.power)
        return count if count < _MOST_CASES and at_bound > 0 else None

    count = needed(value)
    return (
        power(value, cases),
        cases,
        count,
        *map(needed, ends[:: -claim.sign]),
        count and math.ceil(count * share),
    )
