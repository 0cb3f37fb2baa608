"""Runs the search over every team and measure of every task, into one table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, count
from typing import Any

import numpy as np
import polars as pl

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.subgrouping.candidates import Terms, list_candidates
from evenhand.subgrouping.facts import SearchFacts
from evenhand.subgrouping.grouped_task import GroupedTask
from evenhand.subgrouping.groups import Grouping
from evenhand.subgrouping.hiding import layers, published_sets
from evenhand.subgrouping.outcomes import GroupOutcome
from evenhand.subgrouping.search import (
    MOST_FINDINGS,
    SearchInput,
    WorstIntersection,
    findings,
    null_maxima,
    permutations_for,
)
from evenhand.subgrouping.search_scores import SearchScores
from evenhand.subgrouping.shrinkage import Shrinker
from evenhand.subgrouping.subtraction import PublishedSets
from evenhand.subgrouping.terms import ALPHA, MIN_CASES

_SCHEMA = {
    **dict.fromkeys(("task", "team", "region", "metric", "group"), pl.String),
    "n": pl.Int64,
    **dict.fromkeys(("estimate", "shrunken", "overall", "p_adjusted"), pl.Float64),
    "attributes": pl.Int64,
}


@dataclass(frozen=True, eq=False)
class _SearchJob:
    """Outcomes on the same cases, which share their candidates and their shuffles."""

    task: GroupedTask
    attributes: Sequence[Grouping]
    # By team's name. Each of their signs is a column of `searched`.
    by_team: Sequence[tuple[str, SearchScores]]
    searched: SearchInput


def search_intersections(grouped: Sequence[GroupedTask], seed: int) -> tuple[pl.DataFrame, SearchFacts]:
    """One family of tests holds all tasks, teams and measures, so any false finding has a chance of 5% at most."""
    jobs = [job for task in grouped for job in _jobs(task)]
    searches = [job.searched for job in jobs]
    permutations = permutations_for(searches)
    maxima = null_maxima(searches, permutations, np.random.default_rng(seed))
    guards = {id(task): _Guard(task) for task in grouped}
    rows = [row for job in jobs for row in _rows(job, maxima, guards[id(job.task)])]
    table = pl.DataFrame(rows, _SCHEMA, orient="row").sort("p_adjusted", maintain_order=True)
    searched_count = sum(len(job.searched.candidates.terms) * len(job.by_team) for job in jobs)
    return table, SearchFacts(permutations, searched_count)


class _Guard:
    """Keeps back an intersection that, with all else that is shown of a team, would single out a few patients."""

    def __init__(self, task: GroupedTask) -> None:
        self._task, self._of_team = task, dict[tuple[str, bytes], PublishedSets]()
        if task.hide_below:
            self._groups = published_sets(task.attributes, task.outcomes, task.classes, task.hide_below)[1]

    def admits(self, team: str, outcome: GroupOutcome, inside: Bools) -> bool:
        if not self._task.hide_below:
            return True
        members = np.zeros(len(self._task.attributes[0].codes), bool)
        members[outcome.cases[inside]] = True
        shown = [
            (self._of_team.setdefault((team, key), self._groups[key].copy()), members[None, cases])
            for cases in layers(outcome.cases, self._task.classes)
            for key in [cases.tobytes()]
        ]
        if admitted := all(sets.admits(family) for sets, family in shown):
            for sets, family in shown:
                sets.families.append(family)
        return admitted


def _rows(job: _SearchJob, maxima: Floats, guard: _Guard) -> Iterator[tuple[Any, ...]]:
    candidates, columns = job.searched.candidates, count()
    shrinker = Shrinker(candidates)
    for team, scored in job.by_team:
        found = _found(job, scored, [next(columns) for _ in scored.signs], maxima)
        scores = scored.scores
        shrunken = shrinker.estimates(
            scores, [intersection.candidate for intersection in found], (scores.min(), scores.max())
        )
        for intersection, score in zip(found, shrunken, strict=True):
            terms = candidates.terms[intersection.candidate]
            group = " & ".join(f"{job.attributes[a].name}: {job.attributes[a].labels[g]}" for a, g in terms)
            if not guard.admits(team, scored.outcome, inside := candidates.members(terms)):
                continue
            keys = (job.task.name, team, scored.outcome.region, scored.outcome.metric.name, group)
            figures = (
                scored.estimate(inside),
                scored.shrunken(inside, score),
                scored.overall,
                intersection.p_adjusted,
            )
            yield (*keys, int(scored.counted[inside].sum()), *figures, len(terms))


def _found(
    job: _SearchJob, scored: SearchScores, columns: Sequence[int], maxima: Floats
) -> list[WorstIntersection]:
    def confirmed(terms: Terms, inside: Bools, strata: Ints, z: float) -> float:
        if job.task.hide_below and _shows_few(job, scored, terms, inside, strata):
            return -np.inf
        return scored.confirmed(inside, z)

    eligible = scored.eligible(job.searched.candidates)
    found = [
        intersection
        for column in columns
        for intersection in findings(
            job.searched, column, maxima, ALPHA, eligible=eligible, confirmed=confirmed
        )
    ]
    found.sort(key=lambda intersection: intersection.p_adjusted)
    return [intersection for intersection in found if intersection.p_adjusted <= ALPHA][
        :MOST_FINDINGS
    ] or found[:1]


def _shows_few(job: _SearchJob, scored: SearchScores, terms: Terms, inside: Bools, strata: Ints) -> bool:
    """Whether the group splits a few cases off an earlier finding, or a few of one class off a parent."""
    kinds = 1 * scored.counted
    if job.task.classes is not None:
        kinds = kinds + 2 * job.task.classes[scored.outcome.cases]
    members = job.searched.candidates.members
    left = [~inside & (members(parent) if parent else True) for parent in combinations(terms, len(terms) - 1)]
    cells = [2 * strata + inside, *(kinds[cases] for cases in (inside, *left))]
    return any(0 < size < job.task.hide_below for cell_codes in cells for size in np.bincount(cell_codes))


def _jobs(task: GroupedTask) -> Iterator[_SearchJob]:
    chosen = [at for at, attribute in enumerate(task.attributes) if attribute.name != task.cluster_name]
    attributes = [task.attributes[at] for at in chosen]
    alike: dict[bytes, tuple[list[Bools], list[GroupOutcome]]] = {}
    for index, outcome in enumerate(task.outcomes if attributes else ()):
        has_its_classes = outcome.positive is None or 0 < outcome.positive.sum() < len(outcome.cases)
        if has_its_classes and not outcome.estimator.resampled:
            allowed = [
                attribute.known & ~task.hidden[at][index] & task.suits(outcome, attribute)
                for at, attribute in zip(chosen, attributes, strict=True)
            ]
            key = outcome.layout + np.concatenate(allowed).tobytes()
            alike.setdefault(key, (allowed, []))[1].append(outcome)
    for allowed, outcomes in alike.values():
        first = outcomes[0]
        candidates = list_candidates(
            np.array([attribute.codes[first.cases] for attribute in attributes]),
            allowed,
            max(MIN_CASES, task.hide_below),
            task.hide_below,
        )
        if not candidates.terms:
            continue
        clusters = None if task.clusters is None else task.clusters[first.cases]
        by_team = [
            (name, SearchScores.of(outcome, team, clusters))
            for outcome in outcomes
            for team, name in enumerate(task.teams)
        ]
        scores, signs = zip(
            *((scored.scores, sign) for _, scored in by_team for sign in scored.signs), strict=True
        )
        classes = None if first.positive is None else first.positive.astype(np.int64)
        yield _SearchJob(task, attributes, by_team, SearchInput(candidates, scores, signs, clusters, classes))
