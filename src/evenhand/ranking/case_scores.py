"""Everything about one task that has a score for each case."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.errors import InputError
from evenhand.core.missing import missing_counts
from evenhand.ranking import spread
from evenhand.ranking.contest import Contest
from evenhand.ranking.pairs import PairTest, permranker_test
from evenhand.ranking.schemes import build_scorer, rank_totals, ranks_first
from evenhand.ranking.scorer import Outcome, Scorer
from evenhand.ranking.standings import Standings, TaskResult
from evenhand.runtime import progress

COMPARED = (
    "permranker", "mean", "median", "rank-then-mean", "rank-then-median", "significance",
    "metric-ranks-mean", "metric-ranks-median",
)  # fmt: skip
_BUDGET = 1e9  # array elements that one of the side analyses may handle
_DOTS, _PODIUM_DOTS = 12_000, 4_000  # in the whole report


def rank_task(contest: Contest, tasks: int = 1) -> TaskResult:
    task, settings = contest.task, contest.settings
    scorer, missing = build_scorer(contest, settings.scheme), missing_counts(task)
    totals = rank_totals(contest)
    test = permranker_test(totals.sums)
    standings = Standings(task.name, task.teams, scorer, test, settings, missing, -totals.observed)
    result = standings.result
    standings.add_schemes(_compared(contest, scorer, result.notes))
    if missing.any():
        standings.add_other_policy(_other_policy(contest))
    _add_decisive(standings, contest, scorer)
    result.tables["team_metrics"] = spread.team_metrics(contest, standings.order)
    result.plotted |= {
        "boxes": spread.boxes(contest, standings.order, _DOTS // tasks),
        "podium": spread.podium(contest, standings.order, _PODIUM_DOTS // tasks),
        "places": spread.place_shares(contest, standings.order),
    }
    measures = [task.measures[index] for index in contest.measures]
    result.facts |= {
        "cases": int(contest.counted.any(axis=1).sum()),
        "cells": int(contest.counted.sum()),
        "metrics": {measure.metric.name: measure.metric.direction for measure in measures},
        "regions": sorted({measure.region for measure in measures} - {""}),
        **_stand_ins(contest),
    }
    result.notes += _caveats(contest)
    return result


def _stand_ins(contest: Contest) -> dict[str, object]:
    """What takes the place of a score that is not a finite number; None is the worst seen."""
    worst, infinite, perfect = {}, False, False
    for index in contest.measures:
        metric = contest.task.measures[index].metric
        merit = metric.sign * contest.task.values[:, contest.counted[:, index], index]
        if not (merit > -np.inf).all():
            worst[metric.name] = metric.worst
        infinite |= bool(np.isneginf(merit).any())
        perfect |= bool(np.isposinf(merit).any())
    return {"stand_ins": worst, "infinitely_bad": infinite, "infinitely_good": perfect}


def _caveats(contest: Contest) -> Iterator[str]:
    scheme, task = contest.settings.scheme, contest.task
    metrics = [task.measures[index].metric for index in contest.measures]
    if scheme.startswith("quantile") and len({metric.direction for metric in metrics}) > 1:
        yield (
            f"{scheme} takes that quantile of the values as they are, which is the good end of some of these "
            "metrics and the bad end of others. Rank them apart with --only."
        )
    for index, metric in zip(contest.measures, metrics, strict=True) if not ranks_first(scheme) else ():
        if metric.worst is None and not np.isfinite(task.values[:, contest.counted[:, index], index]).all():
            yield (
                f"{metric.name} has no worst value, so a missing or infinite one counts as the worst seen, and a "
                f"team could gain by withholding its worst. Set one with --penalty {metric.name}=VALUE."
            )


def _cost(contest: Contest, scheme: str) -> float:
    size = contest.task.values.size
    return size * len(contest.task.teams) / 2 if scheme.startswith("significance") else size


def _compared(contest: Contest, chosen: Scorer, notes: list[str]) -> dict[str, Outcome]:
    """Every scheme, the chosen one first. With one measure, the ranks of metrics would repeat `mean`."""
    scorers = {contest.settings.scheme: chosen.outcome}
    several = len(contest.measures) > 1
    others = [name for name in COMPARED if name not in scorers and (several or "metric-ranks" not in name)]
    with progress.track("Comparing schemes", len(others)) as advance:
        for scheme in others:
            if _cost(contest, scheme) <= _BUDGET:
                scorers[scheme] = build_scorer(contest, scheme).outcome
            else:
                notes.append(
                    f"Left {scheme} out of the comparison for its size. Run it with --scheme {scheme}."
                )
            advance(1)
    return scorers


def _other_policy(contest: Contest) -> tuple[Outcome, PairTest] | None:
    settings = contest.settings
    with suppress(InputError):  # no cell is complete
        other = contest.under(settings.other_policy)
        return build_scorer(other, settings.scheme).outcome, permranker_test(rank_totals(other).sums)
    return None


def _add_decisive(standings: Standings, contest: Contest, scorer: Scorer) -> None:
    scheme = contest.settings.scheme
    shaping = contest.shaping_teams() | ranks_first(scheme)

    def without(team: int) -> Floats | None:
        if not shaping[team]:
            return scorer.without(team)
        smaller = contest.without(team)
        return build_scorer(smaller, scheme).observed if smaller.counted.any() else None

    costs = (shaping[standings.order[1:]] * _cost(contest, scheme)).cumsum()
    standings.add_decisive(without, int((costs <= _BUDGET).sum()))
