"""The whole analysis of subgroups, to one `Part`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import polars as pl

from evenhand.core.cases import Cases
from evenhand.core.errors import InputError, suggest
from evenhand.core.part import Part
from evenhand.core.predictions import PredictionTask
from evenhand.core.scores import Task
from evenhand.core.words import name_key, quoted
from evenhand.runtime import progress
from evenhand.subgrouping.adjusted_gaps import AdjustedGaps
from evenhand.subgrouping.comparisons import compare
from evenhand.subgrouping.coverage import coverage_rows
from evenhand.subgrouping.intersections import search_intersections
from evenhand.subgrouping.leaderboards import adjusted_reversals, by_worst_group, overall_rows, within_groups
from evenhand.subgrouping.preparation import Settings, lacking_counts, prepare
from evenhand.subgrouping.reweighting import reweighted
from evenhand.subgrouping.smoothing import curve_rows
from evenhand.subgrouping.study import Study
from evenhand.subgrouping.verdicts import default_margin, frame, gap_rows, group_rows, judged, with_adjusted_p

Rows = defaultdict[str, list[pl.DataFrame]]


def analyse(
    tasks: Sequence[Task | PredictionTask], cases: Cases, settings: Settings, notes: list[str]
) -> Part:
    studies = prepare(tasks, cases, settings, notes)
    _check_margins(studies, settings.margins, notes)
    rows: Rows = defaultdict(list)
    facts: dict[str, Any] = {
        "tasks": [_described(study) for study in studies],
        "pairs_tested": 0,
        "unseen_failure": True,
    }
    for study, described in zip(studies, facts["tasks"], strict=True):
        names = [
            one.name for one in study.attributes if not all(study.suits(own, one) for own in study.outcomes)
        ]
        if names:
            notes.append(
                f"Cases of some class rarely have a {quoted(names, last='or')}, so read those groups by sensitivity "
                "or specificity. Metrics that span the classes are not searched or ranked by them."
            )
        if settings.population:
            table, described["population"] = reweighted(study, settings.population, notes)
            rows["reweighted"].append(table)
    steps = sum(len(study.outcomes) * len(study.attributes) for study in studies)
    with progress.track("Comparing groups", steps) as advance:
        for study in studies:
            _compare_groups(study, settings.margins, rows, advance)
            facts["pairs_tested"] += _rank_within_groups(study, rows)
            rows["coverage"].append(coverage_rows(study))

    gaps = with_adjusted_p(pl.concat(rows.pop("gaps")))
    tables = {"groups": judged(rows.pop("groups"), gaps), "gaps": gaps}
    if settings.search:
        tables["intersections"], facts["search"] = search_intersections(studies, settings.seed)
    if adjusted := rows.pop("adjusted_gaps", None):
        tables["adjusted_gaps"] = with_adjusted_p(pl.concat(adjusted))
    if reversals := rows.pop("reversals", None):
        tables["reversals"] = adjusted_reversals(reversals, facts["pairs_tested"])
    plotted = {name: pl.concat(rows.pop(name)) for name in ("overall", "curves") if name in rows}
    plotted["missing"] = pl.concat(
        [
            frame({"task": task.name, "team": task.teams, "missing": lacking_counts(task, settings.metrics)})
            for task in tasks
        ]
    )
    tables |= {name: pl.concat(own) for name, own in rows.items() if own}
    return Part("subgroups", asdict(settings), facts, tables, plotted, tuple(dict.fromkeys(notes)))


def _compare_groups(
    study: Study, margins: Mapping[str, float], rows: Rows, advance: progress.Advance
) -> None:
    given = {name_key(name): margin for name, margin in margins.items()}
    own_groups: list[list[pl.DataFrame]] = [[] for _ in study.outcomes]
    own_margins = [
        given.get(name_key(o.metric.name)) or given.get("") or default_margin(o) for o in study.outcomes
    ]
    for attribute, hidden_by_outcome in zip(study.attributes, study.hidden, strict=True):
        adjusted_gaps = AdjustedGaps(study, attribute)
        for index, outcome in enumerate(study.outcomes):
            hidden, keys = hidden_by_outcome[index], study.keys(outcome)
            # A hidden group is in no other group's "rest" and in no test, just like the unknown one.
            known = attribute.known & ~hidden
            found = compare(
                outcome,
                attribute.codes[outcome.cases],
                known,
                study.clusters_of(outcome, attribute),
                only_known=not study.suits(outcome, attribute),
            )
            own_groups[index].append(group_rows(keys, outcome, attribute, found, own_margins[index], hidden))
            rows["gaps"].append(gap_rows(keys, outcome, attribute, found, hidden))
            if (adjusted := adjusted_gaps.rows(outcome, found, known)) is not None:
                rows["adjusted_gaps"].append(adjusted)
            if (curve := curve_rows(study, outcome, attribute, bool(hidden.any()))) is not None:
                rows["curves"].append(curve)
            advance(1)
    for outcome, own in zip(study.outcomes, own_groups, strict=True):
        rows["groups"].append(pl.concat(own))
        suited = [one.name for one in study.attributes if study.suits(outcome, one)]
        ranked = rows["groups"][-1].filter(pl.col("attribute").is_in(suited))
        rows["worst_groups"].append(by_worst_group(study, outcome, ranked))
        rows["overall"].append(overall_rows(study, outcome))


def _rank_within_groups(study: Study, rows: Rows) -> int:
    if len(study.teams) < 2:
        return 0
    ranked = [(-1, study.ranks)] if study.ranks else list(enumerate(study.outcomes))
    tested = 0
    for index, outcome in ranked:
        for attribute, hidden in zip(study.attributes, study.hidden, strict=True):
            if not study.suits(outcome, attribute):
                continue
            rankings, reversals, count = within_groups(study, outcome, attribute, hidden[index])
            rows["group_ranks"] += rankings
            rows["reversals"] += reversals
            tested += count
    return tested


def _described(study: Study) -> dict[str, Any]:
    return {
        "task": study.name,
        "cases": len(study.attributes[0].codes),
        "clusters": None if study.clusters is None else int(study.clusters.max()) + 1,
        "attributes": [
            {"name": one.name, "unit": one.unit, "bands": one.labels if one.numbers is not None else ()}
            for one in study.attributes
        ],
        "outcomes": [
            {
                "region": one.region,
                "metric": one.metric.name,
                "kind": one.kind,
                "direction": one.metric.direction,
            }
            for one in study.outcomes
        ],
    }


def _check_margins(studies: Sequence[Study], margins: Mapping[str, float], notes: list[str]) -> None:
    names = sorted({outcome.metric.name for study in studies for outcome in study.outcomes})
    for name in margins:
        if name and name_key(name) not in map(name_key, names):
            raise InputError(f'--margin: there is no metric "{name}". {suggest(name, names)}')
    unnamed = {
        one.metric.name: one.metric.high
        for study in studies
        for one in study.outcomes
        if name_key(one.metric.name) not in map(name_key, margins)
    }
    if "" in margins and len(set(unnamed.values())) > 1:
        notes.append(
            f"The margin of {margins['']:g} applies to {quoted(unnamed)}, whose scales differ. "
            "Give each its own with --margin METRIC=VALUE."
        )
