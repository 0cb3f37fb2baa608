"""The whole analysis of subgroups, to one `Part`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from evenhand.core.errors import InputError, suggest
from evenhand.core.options import option
from evenhand.core.part import Part
from evenhand.core.predictions import PredictionTask
from evenhand.core.words import name_key, quoted
from evenhand.metrics.definitions import definitions
from evenhand.runtime import progress
from evenhand.subgrouping.adjusted_gaps import AdjustedGaps
from evenhand.subgrouping.comparisons import compare
from evenhand.subgrouping.coverage import coverage_rows
from evenhand.subgrouping.drift import drift_rows, judged_drift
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
from evenhand.subgrouping.hiding import without_rare_values
from evenhand.subgrouping.intersections import search_intersections
from evenhand.subgrouping.leaderboards import adjusted_reversals, by_worst_group, overall_rows, within_groups
from evenhand.subgrouping.preparation import TaskInput, lacking_counts
from evenhand.subgrouping.reweighting import reweighted
from evenhand.subgrouping.smoothing import curve_rows
from evenhand.subgrouping.terms import METHOD, THE_REST
from evenhand.subgrouping.verdicts import (
    blurred,
    default_margin,
    frame,
    gap_rows,
    group_rows,
    judged,
    with_adjusted_p,
)

Rows = defaultdict[str, list[pl.DataFrame]]


def analyse(inputs: Sequence[TaskInput], settings: SubgroupSettings, notes: list[str]) -> SubgroupPart:
    rows: Rows = defaultdict(list)
    grouped, described, pairs_tested, search = [], [], 0, None
    for given in inputs:
        try:
            (task, remarks), population = given.prepared, None
            notes += remarks
            if settings.population:
                table, population = reweighted(task, settings.population, notes)
                rows["reweighted"].append(table)
        except InputError as error:
            if not given.unasked:
                raise
            notes.append(f"Left out the results {given.task.name}. {str(error).splitlines()[0]}")
            continue
        notes += _limitations(task)
        grouped.append(task)
        described.append(replace(_described(task, population), repeats=given.repeats))
        lacking = lacking_counts(given.task, given.metrics)
        rows["missing"].append(frame({"task": task.name, "team": task.teams, "missing": lacking}))
    _check_margins(grouped, settings.margins, notes)
    _check_failures(grouped, settings.failures)
    steps = sum(len(task.outcomes) * len(task.attributes) for task in grouped)
    with progress.track("Comparing groups", steps) as advance:
        for task in grouped:
            _compare_groups(task, settings.margins, rows, advance)
            pairs_tested += _rank_within_groups(task, rows)
            rows["coverage"].append(coverage_rows(task))

    gaps = with_adjusted_p(pl.concat(rows.pop("gaps")))
    groups = judged(pl.concat(rows.pop("groups"), rechunk=True), gaps)
    tables = {"groups": blurred(groups) if settings.hide_below else groups, "gaps": gaps}
    notes += _unused_references(grouped, groups)
    if settings.search:
        tables["intersections"], search = search_intersections(grouped, settings.seed)
    if adjusted := rows.pop("adjusted_gaps", None):
        tables["adjusted_gaps"] = with_adjusted_p(pl.concat(adjusted))
    if drift := rows.pop("drift", None):
        tables["drift"] = judged_drift(pl.concat(drift))
    if reversals := rows.pop("reversals", None):
        tables["reversals"] = adjusted_reversals(reversals, pairs_tested)
    plotted = {name: pl.concat(rows.pop(name)) for name in ("overall", "curves", "missing") if name in rows}
    tables |= {name: pl.concat(frames) for name, frames in rows.items() if frames}
    users = definitions(outcome.metric for task in grouped for outcome in task.outcomes)
    has_classes = any(task.classes is not None for task in grouped)
    from_masks = any(isinstance(given.task, PredictionTask) and given.task.evidence for given in inputs)
    facts = SubgroupFacts(
        described, pairs_tested, False, search, users, has_classes, METHOD, True, from_masks
    )
    if settings.hide_below:
        notes = without_rare_values(notes, [given.cases for given in inputs], settings.hide_below)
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
            reference = (
                None if attribute.reference is None or hidden[attribute.reference] else attribute.reference
            )
            excluded = ~attribute.applies if task.suits(outcome, attribute) else ~known
            found = compare(outcome, codes, known, clusters, excluded=excluded, reference=reference)
            by_outcome[index].append(
                group_rows(keys, outcome, attribute, found, outcome_margins[index], hidden)
            )
            rows["gaps"].append(gap_rows(keys, outcome, attribute, found, hidden))
            if (adjusted := adjusted_gaps.rows(outcome, found, known)) is not None:
                rows["adjusted_gaps"].append(adjusted)
            if (curve := curve_rows(task, outcome, attribute, bool(hidden.any()))) is not None:
                rows["curves"].append(curve)
            if attribute.years is not None:
                rows["drift"].append(drift_rows(keys, outcome, attribute, found.estimates, known))
            advance(1)
    for outcome, frames in zip(task.outcomes, by_outcome, strict=True):
        rows["groups"].append(pl.concat(frames))
        suited = [attribute.name for attribute in task.attributes if task.suits(outcome, attribute)]
        ranked = rows["groups"][-1].filter(pl.col("attribute").is_in(suited), to_one=False)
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
        task.name, len(task.attributes[0].codes), clusters, attributes, outcomes, population, task.unit
    )


def _unused_references(grouped: Sequence[GroupedTask], groups: pl.DataFrame) -> Iterator[str]:
    for task in grouped:
        for attribute in task.attributes:
            if attribute.reference is None:
                continue
            label = attribute.labels[attribute.reference]
            rows = groups.filter(pl.col("group") != label, task=task.name, attribute=attribute.name)
            if THE_REST in rows.drop_nulls("p_value")["compared_with"]:
                yield (
                    f'Where the reference "{label}" has too few cases, groups by "{attribute.name}" were compared '
                    "with the rest."
                )


def _check_failures(grouped: Sequence[GroupedTask], failures: Mapping[str, float]) -> None:
    outcomes = [outcome for task in grouped for outcome in task.outcomes]
    for name, threshold in failures.items():
        named = [outcome for outcome in outcomes if name_key(outcome.metric.name) == name_key(name)]
        if not named:
            names = sorted({outcome.metric.name for outcome in outcomes})
            raise InputError(f'{option("failure")}: there is no metric "{name}". {suggest(name, names)}')
        if not any(outcome.estimator.is_score for outcome in named):
            raise InputError(
                f'{option("failure")}: "{name}" has no graded score for each case. Leave it out.'
            )
        if not (metric := named[0].metric).low <= threshold <= metric.high:
            raise InputError(
                f"{option('failure')}: {metric.name} runs from {metric.low:g} to {metric.high:g}, "
                f"so {threshold:g} cannot be its threshold. Give one in that range."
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
