"""From pilot scores: the cases needed to tell two teams apart, and the smallest gap that the pilot can see."""

import math
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats
from evenhand.core.cases import Cases
from evenhand.core.errors import InputError, suggest
from evenhand.core.missing import missing_counts
from evenhand.core.part import Part
from evenhand.core.scores import Scores
from evenhand.core.words import counted, quoted
from evenhand.ranking.analysis import contests, stacked, user_metrics
from evenhand.ranking.contest import Contest
from evenhand.ranking.criteria import Mean
from evenhand.ranking.facts import PilotFacts, PlanFacts
from evenhand.ranking.pairs import rank_differences
from evenhand.ranking.power import DRAWS, Pilot
from evenhand.ranking.schemes import rank_totals
from evenhand.ranking.settings import PlanSettings, RankingSettings
from evenhand.ranking.standings import TaskResult
from evenhand.runtime import progress
from evenhand.stats.ranks import places

_SMALL_PILOT = 20
_PLAN = {
    "better": pl.String, "worse": pl.String, "cases": pl.Int64, "gap": pl.Float64, "power_now": pl.Float64,
    "cases_needed": pl.Int64, "cases_needed_low": pl.Int64, "cases_needed_high": pl.Int64,
    "cases_needed_adjusted": pl.Int64, "clusters": pl.Int64, "clusters_needed": pl.Int64,
    "smallest_gap": pl.Float64, "smallest_gap_adjusted": pl.Float64,
}  # fmt: skip
_DETECTABLE = {
    "region": pl.String,
    "metric": pl.String,
    "n": pl.Int64,
    "gap": pl.Float64,
    "smallest_gap": pl.Float64,
}


def plan_cases(
    scores: Scores, cases: Cases | None, teams: Sequence[str], power: float, settings: RankingSettings
) -> Part[PlanSettings, PlanFacts]:
    notes, results, refusals = list(scores.notes), [], []
    with progress.track("Simulating test sets", len(scores.tasks)) as advance:
        for contest in contests(scores, cases, settings, notes):
            if refusal := _refusal(contest, teams):
                refusals.append(f'Task "{contest.task.name}": {refusal}' if contest.task.name else refusal)
            else:
                results.append(_plan_task(contest, teams, power))
            advance(1)
    if not results:
        raise InputError(refusals[0])
    notes += [*refusals, *(note for result in results for note in result.notes)]
    chosen = PlanSettings(
        power, settings.alpha, settings.missing, settings.cluster, settings.equal_clusters, settings.weights
    )
    facts = PlanFacts(DRAWS, [result.facts for result in results], user_metrics(scores))
    return Part("planning", chosen, facts, *stacked(results), tuple(dict.fromkeys(notes)))


def _refusal(contest: Contest, teams: Sequence[str]) -> str:
    entered = contest.task.teams
    if absent := [team for team in teams if team not in entered]:
        return f'The scores have no team "{absent[0]}". {suggest(absent[0], entered)}'
    if len(entered) < 2:
        return f"Planning compares two teams, but the pilot has only {quoted(entered)}. Add another's scores."
    if len(contest.units) < 2:
        return (
            f"The pilot has one {contest.settings.unit}, which shows nothing of how results vary. Add more."
        )
    return ""


def _plan_task(contest: Contest, teams: Sequence[str], power: float) -> TaskResult[PilotFacts]:
    task, settings, totals = contest.task, contest.settings, rank_totals(contest)
    order = np.argsort(places(-totals.observed), kind="stable").tolist()
    better, worse = [team for team in order if not teams or task.teams[team] in teams][:2]
    differences = rank_differences(totals.sums, better, worse)
    pilot, units = Pilot(differences, settings.seed), len(differences)
    cases = int(contest.counted.any(axis=1).sum())
    pairs = math.comb(len(task.teams), 2)
    levels = (settings.alpha, settings.alpha / pairs)
    needed, needed_adjusted = (pilot.units_needed(power, level) for level in levels)
    smallest = [pilot.smallest_gap(units, power, level) for level in levels]
    cells = float(totals.sizes.mean())

    def in_cases(count: int | None) -> int | None:
        return count and -(-count * cases // units)

    row = (
        task.teams[better], task.teams[worse], cases, float(differences.mean()) / cells,
        pilot.power(units, settings.alpha),
        *map(in_cases, (needed, *_needed_range(differences, needed, settings.alpha), needed_adjusted)),
        *((units, needed) if settings.cluster else (None, None)),
        *(gap and gap / cells for gap in smallest),
    )  # fmt: skip
    lacking = missing_counts(task)
    result = TaskResult(task.name, PilotFacts(task.name, pairs, int(lacking.sum())))
    if settings.missing == "worst" and (lacked := int(lacking[[better, worse]].sum())):
        result.notes.append(
            f"The gap between {task.teams[better]} and {task.teams[worse]} includes "
            f"{counted(lacked, 'missing score')}, counted as the worst. Compare the plan with --missing drop."
        )
    result.tables["plan"] = pl.DataFrame([row], _PLAN, orient="row")
    result.tables["detectable"] = _detectable(contest, better, worse, power)
    if needed:
        fewest, most = max(2, min(needed // 8, units)), max(2 * (needed_adjusted or needed), units)
        sizes = np.unique(np.geomspace(fewest, most, 16).round())
        curve = [
            (in_cases(int(size)), bool(adjusted), pilot.power(int(size), level))
            for adjusted, level in enumerate(dict.fromkeys(levels))
            for size in sizes
        ]
        result.plotted["curve"] = pl.DataFrame(curve, ["cases", "adjusted", "power"], orient="row")
    if units < _SMALL_PILOT:
        result.notes.append(f"A pilot of {counted(units, contest.settings.unit)} gives only a rough plan.")
    return result


def _needed_range(differences: Floats, needed: int | None, alpha: float) -> tuple[int | None, int | None]:
    """The units needed at each end of the gap's confidence interval; no upper end where that includes 0."""
    from scipy.special import stdtrit

    if needed is None:
        return None, None
    units, gap = len(differences), float(differences.mean())
    margin = float(stdtrit(units - 1, 1 - alpha / 2) * differences.std(ddof=1)) / math.sqrt(units)
    low = max(math.ceil(needed * (gap / (gap + margin)) ** 2), math.ceil(1 - math.log2(alpha)))
    return low, math.ceil(needed * min(gap / (gap - margin), 1e5) ** 2) if gap > margin else None


def _detectable(contest: Contest, better: int, worse: int, power: float) -> pl.DataFrame:
    """In each metric's own units: the smallest gap in the means that a paired t-test would see."""
    from scipy.special import stdtrit

    rows: list[tuple[Any, ...]] = []
    for index in contest.measures:
        region, metric = contest.task.measures[index]
        mean = cast(Mean, contest.summary([index]))
        sums, sizes = metric.sign * (mean.sums[better] - mean.sums[worse]), mean.sizes
        gap, units = float(sums.sum() / sizes.sum()), int(np.count_nonzero(sizes))
        smallest = None
        if units > 1:
            error = math.sqrt(((sums - gap * sizes) ** 2).sum() * units / (units - 1)) / sizes.sum()
            smallest = (
                float(stdtrit(units - 1, [1 - contest.settings.alpha / 2, power]).sum() * error) or None
            )
        rows.append((region, metric.name, int(contest.counted[:, index].sum()), gap, smallest))
    return pl.DataFrame(rows, _DETECTABLE, orient="row")
