"""The whole analysis of subgroups, to one `Part`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from evenhand.core.cases import Cases
from evenhand.core.errors import InputError, suggest
from evenhand.core.options import option
from evenhand.core.part import Part
from evenhand.core.predictions import PredictionTask
from evenhand.core.scores import Task
from evenhand.core.words import name_key, quoted
from evenhand.metrics.definitions import definitions
from evenhand.metrics.pooled import PooledMetric
from evenhand.runtime import progress
from evenhand.subgrouping.adjusted_gaps import AdjustedGaps
from evenhand.subgrouping.bootstrap import compare_resampled
from evenhand.subgrouping.comparisons import compare
from evenhand.subgrouping.coverage import coverage_rows
from evenhand.subgrouping.facts import (
    AttributeFacts,
    GroupedTaskFacts,
    OutcomeFacts,
    PopulationFacts,
    SubgroupFacts,
    SubgroupPart,
    SubgroupSettings,
)
from evenhand.subgrouping.grouped_task import GroupedTask
from evenhand.subgrouping.intersections import search_intersections
from evenhand.subgrouping.leaderboards import adjusted_reversals, by_worst_group, overall_rows, within_groups
from evenhand.subgrouping.outcomes import PooledOutcome
from evenhand.subgrouping.preparation import lacking_counts, prepare
from evenhand.subgrouping.reweighting import reweighted
from evenhand.subgrouping.smoothing import curve_rows
from evenhand.subgrouping.verdicts import default_margin, frame, gap_rows, group_rows, judged, with_adjusted_p

Rows = defaultdict[str, list[pl.DataFrame]]


def analyse(
    tasks: Sequence[Task | PredictionTask],
    metrics: Mapping[str, Sequence[PooledMetric]],
    cases: Cases,
    settings: SubgroupSettings,
    notes: list[str],
) -> SubgroupPart:
    """`metrics` gives, by task, those to compute from its predictions."""
    grouped = [prepare(task, metrics.get(task.name, ()), cases, settings, notes) for task in tasks]
    _check_margins(grouped, settings.margins, notes)
    rows: Rows = defaultdict(list)
    described, pairs_tested, search = [], 0, None
    for task in grouped:
        notes += _limitations(task)
        population = None
        if settings.population:
            table, population = reweighted(task, settings.population, notes)
            rows["reweighted"].append(table)
        described.append(_described(task, population))
    steps = sum(len(task.outcomes) * len(task.attributes) for task in grouped)
    with progress.track("Comparing groups", steps) as advance:
        for task in grouped:
            _compare_groups(task, settings.margins, rows, advance)
            pairs_tested += _rank_within_groups(task, rows)
            rows["coverage"].append(coverage_rows(task))

    gaps = with_adjusted_p(pl.concat(rows.pop("gaps")))
    tables = {"groups": judged(rows.pop("groups"), gaps), "gaps": gaps}
    if settings.search:
        tables["intersections"], search = search_intersections(grouped, settings.seed)
    if adjusted := rows.pop("adjusted_gaps", None):
        tables["adjusted_gaps"] = with_adjusted_p(pl.concat(adjusted))
    if reversals := rows.pop("reversals", None):
        tables["reversals"] = adjusted_reversals(reversals, pairs_tested)
    plotted = {name: pl.concat(rows.pop(name)) for name in ("overall", "curves") if name in rows}
    plotted["missing"] = pl.concat(
        frame(
            {
                "task": task.name,
                "team": task.teams,
                "missing": lacking_counts(task, metrics.get(task.name, ())),
            }
        )
        for task in tasks
    )
    tables |= {name: pl.concat(frames) for name, frames in rows.items() if frames}
    users = definitions(outcome.metric for task in grouped for outcome in task.outcomes)
    has_classes = any(task.classes is not None for task in grouped)
    facts = SubgroupFacts(described, pairs_tested, True, search, users, has_classes)
    return Part("subgroups", settings, facts, tables, plotted, tuple(dict.fromkeys(notes)))


def _limitations(task: GroupedTask) -> Iterator[str]:
    if names := [
        attribute.name
        for attribute in task.attributes
        if not all(task.suits(outcome, attribute) for outcome in task.outcomes)
    ]:
        yield (
            f"Cases of some class rarely have a {quoted(names, last='or')}, so read those groups by sensitivity "
            "or specificity. Metrics that span the classes are not searched or ranked by them."
        )
    if names := [outcome.metric.name for outcome in task.outcomes if outcome.estimator.resampled]:
        yield (
            f"Groups were compared on {quoted(names)} by the bootstrap. The search, adjusted gaps, curves and tests "
            "of reversals need a value for each case, so they leave that out."
        )


def _compare_groups(
    task: GroupedTask, margins: Mapping[str, float], rows: Rows, advance: progress.Advance
) -> None:
    given = {name_key(name): margin for name, margin in margins.items()}
    by_outcome: list[list[pl.DataFrame]] = [[] for _ in task.outcomes]
    outcome_margins = [
        given.get(name_key(outcome.metric.name)) or given.get("") or default_margin(outcome)
        for outcome in task.outcomes
    ]
    for attribute, hidden_by_outcome in zip(task.attributes, task.hidden, strict=True):
        adjusted_gaps = AdjustedGaps(task, attribute)
        for index, outcome in enumerate(task.outcomes):
            hidden, keys = hidden_by_outcome[index], task.keys(outcome)
            # A hidden group is in no other group's "rest" and in no test, just like the unknown one.
            known = attribute.known & ~hidden
            codes, clusters = attribute.codes[outcome.cases], task.clusters_of(outcome, attribute)
            only_known = not task.suits(outcome, attribute)
            if isinstance(outcome, PooledOutcome):
                found = compare_resampled(outcome, codes, known, clusters, only_known=only_known)
            else:
                found = compare(outcome, codes, known, clusters, only_known=only_known)
            by_outcome[index].append(
                group_rows(keys, outcome, attribute, found, outcome_margins[index], hidden)
            )
            rows["gaps"].append(gap_rows(keys, outcome, attribute, found, hidden))
            if (adjusted := adjusted_gaps.rows(outcome, found, known)) is not None:
                rows["adjusted_gaps"].append(adjusted)
            if (curve := curve_rows(task, outcome, attribute, bool(hidden.any()))) is not None:
                rows["curves"].append(curve)
            advance(1)
    for outcome, frames in zip(task.outcomes, by_outcome, strict=True):
        rows["groups"].append(pl.concat(frames))
        suited = [attribute.name for attribute in task.attributes if task.suits(outcome, attribute)]
        ranked = rows["groups"][-1].filter(pl.col("attribute").is_in(suited))
        rows["worst_groups"].append(by_worst_group(task, outcome, ranked))
        rows["overall"].append(overall_rows(task, outcome))


def _rank_within_groups(task: GroupedTask, rows: Rows) -> int:
    if len(task.teams) < 2:
        return 0
    ranked = [(-1, task.ranks)] if task.ranks else list(enumerate(task.outcomes))
    tested = 0
    for index, outcome in ranked:
        for attribute, hidden in zip(task.attributes, task.hidden, strict=True):
            if not task.suits(outcome, attribute):
                continue
            rankings, reversals, count = within_groups(task, outcome, attribute, hidden[index])
            rows["group_ranks"] += rankings
            rows["reversals"] += reversals
            tested += count
    return tested


def _described(task: GroupedTask, population: PopulationFacts | None) -> GroupedTaskFacts:
    attributes = [
        AttributeFacts(attribute.name, attribute.unit, () if attribute.numbers is None else attribute.labels)
        for attribute in task.attributes
    ]
    outcomes = [
        OutcomeFacts(outcome.region, outcome.metric.name, outcome.estimator.name, outcome.metric.direction)
        for outcome in task.outcomes
    ]
    clusters = None if task.clusters is None else int(task.clusters.max()) + 1
    return GroupedTaskFacts(
        task.name, len(task.attributes[0].codes), clusters, attributes, outcomes, population
    )


def _check_margins(grouped: Sequence[GroupedTask], margins: Mapping[str, float], notes: list[str]) -> None:
    tops = {outcome.metric.name: outcome.metric.high for task in grouped for outcome in task.outcomes}
    for name in margins:
        if name and name_key(name) not in map(name_key, tops):
            raise InputError(
                f'{option("margin")}: there is no metric "{name}". {suggest(name, sorted(tops))}'
            )
    unnamed = {name: top for name, top in tops.items() if name_key(name) not in map(name_key, margins)}
    if "" in margins and len(set(unnamed.values())) > 1:
        notes.append(
            f"The margin of {margins['']:g} applies to {quoted(unnamed)}, whose scales differ. "
            "Give each its own with --margin METRIC=VALUE."
        )
