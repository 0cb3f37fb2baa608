"""Runs the search over every team and measure of a study, into one table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from evenhand.subgrouping.candidates import list_candidates
from evenhand.subgrouping.search import Searched, findings, null_maxima, permutations_for
from evenhand.subgrouping.shrinkage import Shrinker
from evenhand.subgrouping.study import Study
from evenhand.subgrouping.terms import ALPHA, MIN_CASES

_SCHEMA = {
    **dict.fromkeys(("task", "team", "region", "metric", "group"), pl.String),
    "n": pl.Int64,
    **dict.fromkeys(("estimate", "shrunken", "overall", "p_adjusted"), pl.Float64),
    "attributes": pl.Int64,
}


def search_intersections(studies: Sequence[Study], seed: int) -> tuple[pl.DataFrame, dict[str, Any]]:
    """One family of tests holds all tasks, teams and measures, so any false finding has a chance of 5% at most."""
    jobs = [job for study in studies for job in _jobs(study)]
    searches = [searched for *_, searched in jobs]
    permutations = permutations_for(searches)
    maxima = null_maxima(searches, permutations, np.random.default_rng(seed))
    rows = []
    for study, attributes, columns, searched in jobs:
        candidates, shrinker = searched.candidates, Shrinker(searched.candidates)
        for column, (outcome, team) in enumerate(columns):
            found = findings(searched, column, maxima, ALPHA, study.hide_below)
            values, metric = outcome.values[team], outcome.metric
            shrunken = shrinker.estimates(
                values, [one.candidate for one in found], (values.min(), values.max())
            )
            for one, estimate in zip(found, shrunken, strict=True):
                terms = candidates.terms[one.candidate]
                group = " & ".join(f"{attributes[a].name}: {attributes[a].labels[g]}" for a, g in terms)
                own = values[candidates.members(terms)]
                keys = (study.name, study.teams[team], outcome.region, metric.name, group)
                rows.append(
                    (*keys, len(own), own.mean(), estimate, values.mean(), one.p_adjusted, len(terms))
                )
    table = pl.DataFrame(rows, _SCHEMA, orient="row").sort("p_adjusted", maintain_order=True)
    searched_count = sum(len(one.candidates.terms) * len(one.scores) for one in searches)
    return table, {"permutations": permutations, "comparisons": searched_count}


def _jobs(study: Study) -> list[tuple[Study, Any, Any, Searched]]:
    """Outcomes on the same cases share their candidates and their shuffles."""
    chosen = [at for at, one in enumerate(study.attributes) if one.name != study.cluster_name]
    attributes = [study.attributes[at] for at in chosen]
    alike: dict[bytes, list[int]] = {}
    for index, outcome in enumerate(study.outcomes):
        if outcome.is_mean and attributes:
            hidden = np.concatenate([study.hidden[at][index] for at in chosen])
            alike.setdefault(outcome.cases.tobytes() + hidden.tobytes(), []).append(index)
    jobs = []
    for indices in alike.values():
        cases = study.outcomes[indices[0]].cases
        candidates = list_candidates(
            np.array([one.codes[cases] for one in attributes]),
            [study.attributes[at].known & ~study.hidden[at][indices[0]] for at in chosen],
            max(MIN_CASES, study.hide_below),
            study.hide_below,
        )
        columns = [(study.outcomes[index], team) for index in indices for team in range(len(study.teams))]
        clusters = None if study.clusters is None else study.clusters[cases]
        if candidates.terms:
            scores = [outcome.values[team] for outcome, team in columns]
            signs = [outcome.metric.sign for outcome, _ in columns]
            jobs.append((study, attributes, columns, Searched(candidates, scores, signs, clusters)))
    return jobs
