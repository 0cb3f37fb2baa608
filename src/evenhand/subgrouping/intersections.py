"""Runs the search over every team and measure of a study, into one table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, count
from typing import Any

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.subgrouping.candidates import Terms, list_candidates
from evenhand.subgrouping.groups import Attribute
from evenhand.subgrouping.leads import Lead
from evenhand.subgrouping.outcomes import Outcome
from evenhand.subgrouping.search import (
    MOST_FINDINGS,
    Finding,
    Searched,
    findings,
    null_maxima,
    permutations_for,
)
from evenhand.subgrouping.shrinkage import Shrinker
from evenhand.subgrouping.study import Study
from evenhand.subgrouping.terms import ALPHA, MIN_CASES

_SCHEMA = {
    **dict.fromkeys(("task", "team", "region", "metric", "group"), pl.String),
    "n": pl.Int64,
    **dict.fromkeys(("estimate", "shrunken", "overall", "p_adjusted"), pl.Float64),
    "attributes": pl.Int64,
}


@dataclass(frozen=True, eq=False)
class _Job:
    """Outcomes on the same cases, which share their candidates and their shuffles."""

    study: Study
    attributes: Sequence[Attribute]
    # Each with its team's name. Each of a lead's signs is a column of `searched`.
    leads: Sequence[tuple[str, Lead]]
    searched: Searched


def search_intersections(studies: Sequence[Study], seed: int) -> tuple[pl.DataFrame, dict[str, Any]]:
    """One family of tests holds all tasks, teams and measures, so any false finding has a chance of 5% at most."""
    jobs = [job for study in studies for job in _jobs(study)]
    searches = [job.searched for job in jobs]
    permutations = permutations_for(searches)
    maxima = null_maxima(searches, permutations, np.random.default_rng(seed))
    rows = [row for job in jobs for row in _rows(job, maxima)]
    table = pl.DataFrame(rows, _SCHEMA, orient="row").sort("p_adjusted", maintain_order=True)
    searched_count = sum(len(job.searched.candidates.terms) * len(job.leads) for job in jobs)
    return table, {"permutations": permutations, "comparisons": searched_count}


def _rows(job: _Job, maxima: Floats) -> Iterator[tuple[Any, ...]]:
    candidates, columns = job.searched.candidates, count()
    shrinker = Shrinker(candidates)
    for team, lead in job.leads:
        found = _found(job, lead, [next(columns) for _ in lead.signs], maxima)
        scores = lead.scores
        shrunken = shrinker.estimates(scores, [one.candidate for one in found], (scores.min(), scores.max()))
        for one, score in zip(found, shrunken, strict=True):
            terms = candidates.terms[one.candidate]
            group = " & ".join(f"{job.attributes[a].name}: {job.attributes[a].labels[g]}" for a, g in terms)
            inside = candidates.members(terms)
            keys = (job.study.name, team, lead.outcome.region, lead.outcome.metric.name, group)
            figures = (lead.estimate(inside), lead.shrunken(inside, score), lead.overall, one.p_adjusted)
            yield (*keys, int(lead.counted[inside].sum()), *figures, len(terms))


def _found(job: _Job, lead: Lead, columns: Sequence[int], maxima: Floats) -> list[Finding]:
    def confirmed(terms: Terms, inside: Bools, strata: Ints, z: float) -> float:
        if job.study.hide_below and _shows_few(job, lead, terms, inside, strata):
            return -np.inf
        return lead.confirmed(inside, z)

    eligible = lead.eligible(job.searched.candidates)
    found = [
        one
        for column in columns
        for one in findings(job.searched, column, maxima, ALPHA, eligible=eligible, confirmed=confirmed)
    ]
    found.sort(key=lambda one: one.p_adjusted)
    return [one for one in found if one.p_adjusted <= ALPHA][:MOST_FINDINGS] or found[:1]


def _shows_few(job: _Job, lead: Lead, terms: Terms, inside: Bools, strata: Ints) -> bool:
    """Whether the group splits a few cases off an earlier finding, or a few of one class off a parent."""
    kinds = 1 * lead.counted
    if job.study.classes is not None:
        kinds = kinds + 2 * job.study.classes[lead.outcome.cases]
    members = job.searched.candidates.members
    left = [~inside & (members(parent) if parent else True) for parent in combinations(terms, len(terms) - 1)]
    cells = [2 * strata + inside, *(kinds[cases] for cases in (inside, *left))]
    return any(0 < size < job.study.hide_below for own in cells for size in np.bincount(own))


def _jobs(study: Study) -> Iterator[_Job]:
    chosen = [at for at, one in enumerate(study.attributes) if one.name != study.cluster_name]
    attributes = [study.attributes[at] for at in chosen]
    alike: dict[bytes, tuple[list[Bools], list[Outcome]]] = {}
    for index, outcome in enumerate(study.outcomes if attributes else ()):
        if outcome.positive is None or 0 < outcome.positive.sum() < len(outcome.cases):
            allowed = [
                one.known & ~study.hidden[at][index] & study.suits(outcome, one)
                for at, one in zip(chosen, attributes, strict=True)
            ]
            key = outcome.layout + np.concatenate(allowed).tobytes()
            alike.setdefault(key, (allowed, []))[1].append(outcome)
    for allowed, outcomes in alike.values():
        first = outcomes[0]
        candidates = list_candidates(
            np.array([one.codes[first.cases] for one in attributes]),
            allowed,
            max(MIN_CASES, study.hide_below),
            study.hide_below,
        )
        if not candidates.terms:
            continue
        clusters = None if study.clusters is None else study.clusters[first.cases]
        leads = [
            (name, Lead.of(outcome, team, clusters))
            for outcome in outcomes
            for team, name in enumerate(study.teams)
        ]
        scores, signs = zip(*((lead.scores, sign) for _, lead in leads for sign in lead.signs), strict=True)
        classes = None if first.positive is None else first.positive.astype(np.int64)
        yield _Job(study, attributes, leads, Searched(candidates, scores, signs, clusters, classes))
