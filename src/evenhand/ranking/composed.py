"""The score that a chain of steps gives, for any reweighting of the cases, and the paired test that follows it.

Arrays are team x (case or resample) x site x region x metric, with NaN where a cell does not exist.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evenhand.core.arrays import Floats, Ints, ratio
from evenhand.core.errors import InputError, suggest
from evenhand.core.words import name_key
from evenhand.ranking.contest import Contest
from evenhand.ranking.criteria import Criterion, quantile_at, summarised
from evenhand.ranking.scorer import standardised
from evenhand.ranking.steps import (
    CASES,
    METRICS,
    REGIONS,
    SITES,
    Aggregate,
    Average,
    Chain,
    Only,
    Rank,
    Step,
    Wins,
    case_step,
)
from evenhand.ranking.units import Units
from evenhand.ranking.wilcoxon import RankSumLosses, WilcoxonWins
from evenhand.stats.ranks import BLOCK, Ties, doubled_ranks, places

_AXIS = {CASES: 1, SITES: 2, REGIONS: 3, METRICS: 4}


@dataclass(frozen=True, eq=False)
class _Cells:
    values: Floats
    signs: Floats  # by metric
    weights: dict[str, Floats]  # of the regions and the metrics, until they are combined
    noun: str  # what the values are

    def after(self, step: Step, ties: Ties) -> "_Cells":
        if isinstance(step, Rank):
            ranks = places(self.signs * self.values, step.ties or ties)
            ranked = self.ranked(np.where(np.isnan(self.values), np.nan, ranks))
            return ranked.scaled(*step.scale) if step.scale else ranked
        assert isinstance(step, Aggregate)
        return self.combined(step, _average(self.values, self.weights_over(step), step.axes, step.how))

    def ranked(self, ranks: Floats) -> "_Cells":
        return _Cells(ranks, -np.ones_like(self.signs), self.weights, "rank")

    def scaled(self, last: float, first: float) -> "_Cells":
        """Ranks as points, in even steps."""
        behind = (self.values - 1) / max(len(self.values) - 1, 1)
        return _Cells(first + (last - first) * behind, -self.signs, self.weights, "points")

    def combined(self, step: Aggregate | Wins, values: Floats) -> "_Cells":
        weights = {axis: given for axis, given in self.weights.items() if axis not in step.axes}
        if isinstance(step, Wins):
            return _Cells(values, np.full_like(self.signs, -1 if step.unpaired else 1), weights, step.noun)
        if METRICS in step.axes and len(set(self.signs)) > 1:
            raise InputError(
                "The scheme averages metrics of which some are better when high and others when low. "
                'Put "rank" before that step, or "only METRIC" first.'
            )
        noun = self.noun.removeprefix("geometric ").removeprefix("mean ").removeprefix("median ")
        return _Cells(values, self.signs[: values.shape[-1]], weights, f"{step.how} {noun}")

    def weights_over(self, step: Aggregate | Wins) -> Floats:
        given = [self.weights[axis] if axis in step.axes else np.ones(1) for axis in (REGIONS, METRICS)]
        return np.outer(*given)


class _Summary:
    """The cases of one site as one number for each team. `values` is team x case x cell."""

    def __init__(
        self,
        contest: Contest,
        step: Aggregate | Wins,
        cases: Ints,
        values: Floats,
        weights: Floats,
        sign: int,
    ) -> None:
        self.positions, of_case = np.unique(contest.units.of_case[cases], return_inverse=True)
        self._units = units = Units([contest.units.names[unit] for unit in self.positions], of_case)
        self._weights = units.equalised(weights) if contest.settings.equal_clusters else weights
        self._how, self._sign = step.how if isinstance(step, Aggregate) else "wins", sign
        if self._how == "geometric mean":
            if (values[:, weights > 0] <= 0).any():
                raise InputError("A geometric mean over cases needs values above 0. Rank them first.")
            values = np.log(values)
        self._values = np.nan_to_num(values)
        self.criterion: Criterion
        if isinstance(step, Wins):
            counting = RankSumLosses if step.unpaired else WilcoxonWins
            self.criterion = counting(self._unit_means, units, contest.settings.alpha, step.holm)
        else:
            share = 0.5 if step.how == "median" else None
            self.criterion = summarised(
                len(values), units, sign, self._values.__getitem__, self._weights, share
            )

    def restored(self, values: Floats) -> Floats:
        return np.exp(values) if self._how == "geometric mean" else values

    @cached_property
    def _unit_means(self) -> Floats:
        sizes = self._units.total(self._weights.sum(axis=1))
        sums = [self._units.total((team * self._weights).sum(axis=1)) for team in self._values]
        return self._sign * np.array(sums) / sizes


class Composed(Criterion):
    def __init__(self, contest: Contest, chain: Chain) -> None:
        middle = case_step(chain)
        cells, step = _case_cells(contest, chain[:middle]), chain[middle]
        assert isinstance(step, Aggregate | Wins)
        self._later, self._ties = chain[middle + 1 :], contest.settings.place_ties
        by_site = any(isinstance(later, Aggregate) and later.column for later in self._later)
        sites = contest.sites if by_site and contest.sites else [""] * len(contest.task.cases)
        site_of = np.unique(sites, return_inverse=True)[1]
        sizes = [1 if axis in step.axes else cells.values.shape[_AXIS[axis]] for axis in (REGIONS, METRICS)]
        self._shape = (int(site_of.max()) + 1, *sizes)
        self._start = cells.combined(step, np.empty(self._shape))
        self._summaries = dict(_summaries(contest, cells, step, site_of, self._shape))
        end = self._finished([summary.criterion.observed[:, None] for summary in self._summaries.values()])
        if left := [axis for axis in (REGIONS, METRICS) if end.values.shape[_AXIS[axis]] > 1]:
            raise InputError(
                f'The scheme leaves a value for each {left[0][:-1]}. End it with "mean over {" and ".join(left)}".'
            )
        super().__init__(len(contest.task.teams), contest.units, int(end.signs[0]))
        self.meaning, self.observed = end.noun, end.values[:, 0, 0, 0, 0]

    def values(self, draws: Floats) -> Floats:
        blocks = min(1 + len(draws) * self.teams * int(np.prod(self._shape)) // BLOCK, len(draws))
        return np.hstack([self._resampled(block) for block in np.array_split(draws, blocks)])

    def without(self, team: int) -> Floats:
        values = [summary.criterion.without(team)[:, None] for summary in self._summaries.values()]
        return self._finished(values).values[:, 0, 0, 0, 0]

    def influence(self) -> Floats:
        first = int((self.sign * self.observed).argmax())
        return np.array([self.lead(team, first) for team in range(self.teams)])

    @property
    def cost(self) -> float:
        return sum(summary.criterion.cost for summary in self._summaries.values())

    def lead(self, first: int, second: int) -> Floats:
        """Each unit's share of the gap, carried through the steps that follow the cases.

        A rank keeps too little of a gap to test it. In its place each gap is put on the scale of its own noise,
        so that the gaps are summed as in O'Brien's (1984) global test.
        """
        leads = np.full((1, len(self.units), *self._shape), np.nan)
        for (site, region, metric), summary in self._summaries.items():
            leads[0, :, site, region, metric] = 0
            leads[0, summary.positions, site, region, metric] = summary.criterion.lead(first, second)
        cells = replace(self._start, values=leads, signs=np.ones_like(self._start.signs))
        for step in self._later:
            if isinstance(step, Aggregate):
                cells = cells.after(replace(step, how="mean"), self._ties)
            else:
                cells = replace(cells, values=standardised(cells.values))
        return cells.values[0, :, 0, 0, 0]

    def _resampled(self, draws: Floats) -> Floats:
        values = []
        for summary in self._summaries.values():
            own = draws[:, summary.positions]
            values.append(np.where(own.any(axis=1), summary.criterion.values(own), np.nan))
        return self._finished(values).values[:, :, 0, 0, 0]

    def _finished(self, summaries: Sequence[Floats]) -> _Cells:
        values = np.full((*summaries[0].shape, *self._shape), np.nan)
        for ((site, region, metric), summary), given in zip(self._summaries.items(), summaries, strict=True):
            values[..., site, region, metric] = summary.restored(given)
        cells = replace(self._start, values=values)
        for step in self._later:
            cells = cells.after(step, self._ties)
        return cells


class TieBroken(Criterion):
    """The place under the first criterion, with its ties ordered by the next, and so on."""

    def __init__(self, criteria: Sequence[Composed], ties: Ties) -> None:
        super().__init__(criteria[0].teams, criteria[0].units, -1)
        self._criteria, self._ties = criteria, ties
        self.observed = self._places([criterion.observed for criterion in criteria])

    def values(self, draws: Floats) -> Floats:
        return self._places([criterion.values(draws) for criterion in self._criteria])

    def without(self, team: int) -> Floats:
        return self._places([criterion.without(team) for criterion in self._criteria])

    def influence(self) -> Floats:
        return self._criteria[0].influence()

    def lead(self, first: int, second: int) -> Floats:
        return self._criteria[0].lead(first, second)

    @property
    def cost(self) -> float:
        return sum(criterion.cost for criterion in self._criteria)

    def _places(self, scores: Sequence[Floats]) -> Floats:
        place = np.zeros(scores[0].shape)
        for criterion, values in zip(self._criteria, scores, strict=True):
            place = places(-(2 * self.teams * place + places(criterion.sign * values)), self._ties)
        return np.where(np.isnan(scores[0]), np.nan, place)


def _case_cells(contest: Contest, steps: Chain) -> _Cells:
    """The chosen scores, after the steps that work within a case."""
    task, ties = contest.task, contest.settings.place_ties
    chosen = _chosen(contest, [step for step in steps if isinstance(step, Only)])
    measures = [task.measures[index] for index in chosen]
    regions = list(dict.fromkeys(region for region, _ in measures))
    signs = {metric.name: float(metric.sign) for _, metric in measures}

    def laid_out(values: Floats) -> Floats:
        grid = np.full((*values.shape[:2], 1, len(regions), len(signs)), np.nan)
        for index, (region, metric) in zip(chosen, measures, strict=True):
            layer = np.where(contest.counted[:, index], values[:, :, index], np.nan)
            grid[:, :, 0, regions.index(region), list(signs).index(metric.name)] = layer
        return grid

    given = {name_key(name): float(weight) for name, weight in contest.settings.weights.items()}
    weights = {
        axis: np.array([given.get(name_key(name), 1.0) for name in names])
        for axis, names in ((REGIONS, regions), (METRICS, list(signs)))
    }
    noun = next(iter(signs)) if len(signs) == 1 else "score"
    cells = _Cells(laid_out(contest.values), np.array(list(signs.values())), weights, noun)
    for index, step in enumerate(step for step in steps if not isinstance(step, Only)):
        if index == 0 and isinstance(step, Rank):  # a missing score comes last, even after the worst value
            cells = cells.ranked(laid_out(doubled_ranks(*contest.bounds, step.ties or ties) / 2))
            cells = cells.scaled(*step.scale) if step.scale else cells
        else:
            cells = cells.after(step, ties)
    return cells


def _chosen(contest: Contest, filters: Sequence[Only]) -> list[int]:
    chosen, measures = contest.measures, contest.task.measures
    for only in filters:
        names = {
            name_key(name): name
            for i in chosen
            for name in (measures[i].region, measures[i].metric.name)
            if name
        }
        wanted = [only.names] if name_key(only.names) in names else only.names.split(" or ")
        for name in wanted:
            if name_key(name) not in names:
                raise InputError(
                    f'The scheme names "{name}", and there is no such metric or region. {suggest(name, names.values())}'
                )
        keys = set(map(name_key, wanted))
        chosen = [
            i for i in chosen if keys & {name_key(measures[i].region), name_key(measures[i].metric.name)}
        ]
    return chosen


def _summaries(
    contest: Contest, cells: _Cells, step: Aggregate | Wins, site_of: Ints, shape: tuple[int, ...]
) -> Iterator[tuple[tuple[int, ...], _Summary]]:
    for site, region, metric in np.ndindex(shape):
        regions, metrics = (
            slice(None) if axis in step.axes else slice(index, index + 1)
            for axis, index in ((REGIONS, region), (METRICS, metric))
        )
        values = cells.values[:, :, 0, regions, metrics].reshape(*cells.values.shape[:2], -1)
        weights = ~np.isnan(values[0]) * cells.weights_over(step).ravel()
        if len(cases := np.flatnonzero((site_of == site) & weights.any(axis=1))):
            sign = int(cells.signs[metric])
            yield (
                (site, region, metric),
                _Summary(contest, step, cases, values[:, cases], weights[cases], sign),
            )


def _average(values: Floats, weights: Floats, axes: frozenset[str], how: Average) -> Floats:
    """Over the cells that exist."""
    over = sorted(_AXIS[axis] for axis in axes)
    shape = [1 if axis in over else size for axis, size in enumerate(values.shape)]
    rows, weighed = (
        np.moveaxis(array, over, range(-len(over), 0)).reshape(int(np.prod(shape)), -1)
        for array in (values, weights * ~np.isnan(values))
    )
    total, exists = weighed.sum(axis=1), weighed > 0
    if how == "median":
        order, count = rows.argsort(axis=1), exists.sum(axis=1)
        running = np.cumsum(np.take_along_axis(weighed, order, axis=1), axis=1) * ratio(count, total)[:, None]
        ordered = np.nan_to_num(np.take_along_axis(rows, order, axis=1))
        return np.where(total > 0, quantile_at(ordered, running, (count - 1) / 2), np.nan).reshape(shape)
    if how == "mean":
        return ratio((np.where(exists, rows, 0) * weighed).sum(axis=1), total).reshape(shape)
    if (rows < 0).any():
        raise InputError("A geometric mean needs values from 0 up. Rank them first.")
    with np.errstate(divide="ignore"):
        logs = np.log(np.where(exists, rows, 1))
    return np.exp(ratio((logs * weighed).sum(axis=1), total)).reshape(shape)
