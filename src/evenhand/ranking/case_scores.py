"""Everything about one task that has a score for each case."""

from contextlib import suppress
from dataclasses import replace
from itertools import compress

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.errors import InputError
from evenhand.core.missing import beyond_any_score, missing_counts, stand_in_warning
from evenhand.core.options import option
from evenhand.core.words import counted, quoted
from evenhand.ranking import spread
from evenhand.ranking.contest import Contest
from evenhand.ranking.facts import TaskFacts
from evenhand.ranking.pairs import PairTest, permranker_test, top_count
from evenhand.ranking.schemes import SCHEMES, Scheme, find_scheme, rank_totals
from evenhand.ranking.scorer import Placing, Scorer
from evenhand.ranking.standings import Standings, TaskResult
from evenhand.runtime import progress

_BUDGET = 1e9  # array elements that one of the side analyses may handle
_DOTS, _PODIUM_DOTS = 12_000, 4_000  # in the whole report


def rank_task(contest: Contest, tasks: int = 1) -> TaskResult[TaskFacts]:
    task, settings, scheme = contest.task, contest.settings, find_scheme(contest.settings.scheme)
    scorer, missing, totals = scheme.scorer(contest), missing_counts(task), rank_totals(contest)
    test = scheme.test(scorer, totals)
    standings = Standings(task.name, task.teams, scorer, test, settings, missing, -totals.observed)
    result = standings.result
    if scheme.has_own_test:
        result.facts.test_of = scheme.tested(pooled=len(scorer.criteria) > 1)
        standings.add_permranker(permranker_test(totals.sums))
    standings.add_schemes({scheme.name: scorer.outcome} | _compared(contest, result.notes))
    if missing.any():
        standings.add_other_policy(_other_policy(contest, scheme))
    _add_decisive(standings, contest, scheme, scorer)
    result.tables["team_metrics"] = spread.team_metrics(contest, standings.order)
    top = standings.order[: top_count(len(task.teams))]
    result.plotted |= {
        "boxes": spread.boxes(contest, top, _DOTS // tasks),
        "podium": spread.podium(contest, standings.order, _PODIUM_DOTS // tasks),
        "places": spread.place_shares(contest, top),
    }
    _describe_scores(result, contest, scheme)
    result.warnings += _deciding_stand_ins(contest, scheme, scorer) + _other_mean(contest, scheme, scorer)
    return result


def _describe_scores(result: TaskResult[TaskFacts], contest: Contest, scheme: Scheme) -> None:
    """Record which scores counted, and what took the place of those that are not finite numbers."""
    facts, measures = result.facts, [contest.task.measures[index] for index in contest.measures]
    facts.cases, facts.cells = int(contest.counted.any(axis=1).sum()), int(contest.counted.sum())
    facts.metrics = {metric.name: metric.direction for _, metric in measures}
    facts.regions = sorted({region for region, _ in measures} - {""})
    if caveat := scheme.caveat(contest):
        result.notes.append(caveat)
    for index, (_, metric) in zip(contest.measures, measures, strict=True):
        oriented = metric.sign * contest.task.values[:, contest.counted[:, index], index]
        if not (oriented > -np.inf).all():
            facts.stand_ins[metric.name] = metric.worst
        facts.infinitely_bad |= bool(np.isneginf(oriented).any())
        facts.infinitely_good |= bool(np.isposinf(oriented).any())
        if metric.worst is None and not (scheme.ranks_within_cases or np.isfinite(oriented).all()):
            result.notes.append(
                f"{metric.name} has no worst value, so a missing or infinite one counts as the worst seen, and a "
                f"team could gain by withholding its worst. Set one with --penalty {metric.name}=VALUE."
            )


def _deciding_stand_ins(contest: Contest, scheme: Scheme, scorer: Scorer) -> list[str]:
    """For each metric whose worst value seen stands in: would a harsher stand-in change a place?"""
    task, warnings = contest.task, []
    for measures in () if scheme.ranks_within_cases else contest.metrics.values():
        metric, values = task.measures[measures[0]].metric, task.values[:, :, measures]
        count = int((~(metric.sign * values > -np.inf) & contest.counted[:, measures]).sum())
        if metric.worst is None and count:
            harsh = replace(metric, penalty=beyond_any_score(values, metric))
            changed = tuple(
                measure._replace(metric=harsh) if index in measures else measure
                for index, measure in enumerate(task.measures)
            )
            other = contest.varied(task=replace(task, measures=changed), units=contest.units)
            if (scheme.scorer(other).outcome.places != scorer.outcome.places).any():
                warnings.append(stand_in_warning(metric, counted(count, "score"), decides=True))
    return warnings


def _other_mean(contest: Contest, scheme: Scheme, scorer: Scorer) -> list[str]:
    """Regions that differ in their cases make the two meanings of "the mean" differ."""
    if not scheme.counterpart or len(contest.measures) == len(contest.metrics):
        return []
    other = SCHEMES[scheme.counterpart]
    firsts = [
        placing.places == placing.places.min() for placing in (scorer.outcome, other.scorer(contest).outcome)
    ]
    if (firsts[0] & firsts[1]).any():
        return []
    return [
        f"The {other.label} would put {quoted(compress(contest.task.teams, firsts[1]))} first. "
        f"See {option('scheme', other.name)}."
    ]


def _compared(contest: Contest, notes: list[str]) -> dict[str, Placing]:
    """The ranking under each scheme that is shown beside the chosen one."""
    outcomes, measures = {}, len(contest.measures)
    others = [
        name
        for name, scheme in SCHEMES.items()
        if 0 < scheme.compared_from <= measures and name != contest.settings.scheme
    ]
    with progress.track("Comparing schemes", len(others)) as advance:
        for name in others:
            if SCHEMES[name].cost(contest) <= _BUDGET:
                outcomes[name] = SCHEMES[name].scorer(contest).outcome
            else:
                notes.append(f"Left {name} out of the comparison for its size. Run it with --scheme {name}.")
            advance(1)
    return outcomes


def _other_policy(contest: Contest, scheme: Scheme) -> tuple[Placing, PairTest] | None:
    with suppress(InputError):  # no cell is complete
        other = contest.varied(settings=contest.settings.other_policy)
        scorer = scheme.scorer(other)
        return scorer.outcome, scheme.test(scorer, rank_totals(other))
    return None


def _add_decisive(standings: Standings, contest: Contest, scheme: Scheme, scorer: Scorer) -> None:
    best = scorer.observed[standings.order[:2]]
    close = not np.ptp(best) > scheme.safe_lead * (1 + 1e-6)  # also where a score is NaN
    affecting = contest.affecting_others() | (scheme.ranks_within_cases and close)

    def without(team: int) -> Floats | None:
        if not affecting[team]:
            return scorer.without(team)
        smaller = contest.without(team)
        return scheme.scorer(smaller).observed if smaller.counted.any() else None

    costs = (affecting[standings.order[1:]] * scheme.cost(contest)).cumsum()
    standings.add_decisive(without, int((costs <= _BUDGET).sum()))
