"""One task's scores, prepared once for every scheme."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.core.missing import counted_cells, filled_values, oriented_values
from evenhand.core.scores import Task
from evenhand.core.words import name_key
from evenhand.ranking.criteria import Criterion, summarised
from evenhand.ranking.settings import RankingSettings
from evenhand.ranking.units import Units
from evenhand.stats.ranks import Ties, doubled_ranks, rank_bounds


class Contest:
    """`clusters` and `sites` name that of each case. Give `bounds` and `units` where they are known already."""

    def __init__(
        self,
        task: Task,
        settings: RankingSettings,
        clusters: Sequence[str] | None = None,
        bounds: tuple[Ints, Ints] | None = None,
        units: Units | None = None,
        sites: Sequence[str] | None = None,
    ) -> None:
        self.task, self.settings, self.clusters, self.sites = task, settings, clusters, sites
        self.counted = counted_cells(task, settings.missing)
        self.units = units or Units.of(task.cases, clusters, np.asarray(self.counted.any(axis=1)))
        # The lowest and highest rank of each team's tie in each cell. The policy only says whether a cell counts.
        self.bounds = bounds or rank_bounds(oriented_values(task, "worst"))
        given = {name_key(name): float(weight) for name, weight in settings.weights.items()}
        self.metric_weights = np.array([given.get(name_key(m.metric.name), 1.0) for m in task.measures])
        self.weights = self.metric_weights * [given.get(name_key(m.region), 1.0) for m in task.measures]

    @cached_property
    def values(self) -> Floats:
        """Team x case x measure, with missing scores filled in, and 0 where a cell does not count."""
        values = filled_values(self.task, self.settings.missing)
        values[:, ~self.counted] = 0
        return values

    @cached_property
    def measures(self) -> list[int]:
        """The measures that have a cell that counts."""
        return [int(index) for index in np.flatnonzero(self.counted.any(axis=0))]

    @property
    def metrics(self) -> dict[str, list[int]]:
        grouped: dict[str, list[int]] = {}
        for index in self.measures:
            grouped.setdefault(self.task.measures[index].metric.name, []).append(index)
        return grouped

    def cell_weights(self, measures: list[int] | slice = slice(None)) -> Floats:
        weights: Floats = self.counted[:, measures] * self.weights[measures]
        return self.units.equalised(weights) if self.settings.equal_clusters else weights

    def ranks(self, team: int, ties: Ties) -> Floats:
        """Case x measure."""
        low, high = self.bounds
        return doubled_ranks(low[team], high[team], ties) / 2

    def summary(self, measures: list[int], quantile: float | None = None) -> Criterion:
        """The mean, or a quantile, of the values of some measures of one metric."""
        teams, sign = len(self.task.teams), self.task.measures[measures[0]].metric.sign
        weights = self.cell_weights(measures)
        return summarised(
            teams, self.units, sign, lambda team: self.values[team][:, measures], weights, quantile
        )

    def varied(
        self,
        *,
        task: Task | None = None,
        settings: RankingSettings | None = None,
        bounds: tuple[Ints, Ints] | None = None,
        units: Units | None = None,
    ) -> "Contest":
        """The same cases, in the same clusters and sites. The units are found again unless they are given."""
        return Contest(
            task or self.task,
            settings or self.settings,
            self.clusters,
            bounds or self.bounds,
            units,
            self.sites,
        )

    def without(self, team: int) -> "Contest":
        """The contest as it would have been had a team not entered."""
        low, high = (np.delete(bound, team, axis=0) for bound in self.bounds)
        gone = self.bounds[0][team]
        high -= gone <= low
        low -= gone < low
        task = replace(
            self.task,
            teams=self.task.teams[:team] + self.task.teams[team + 1 :],
            values=np.delete(self.task.values, team, axis=0),
        )
        # A unit that is left with no cell does no harm, but `drop` can bring new ones in.
        units = None if self.settings.missing == "drop" else self.units
        return self.varied(task=task, bounds=(low, high), units=units)

    def affecting_others(self) -> Bools:
        """The teams that decide whether some cell counts, or what another team's missing score is worth."""
        values = self.task.values
        absent = np.isnan(values)
        alone = absent if self.settings.missing == "drop" else ~absent
        affecting: Bools = (alone & (alone.sum(axis=0) == 1)).any(axis=(1, 2))
        for index in self.measures:
            layer = values[:, :, index]
            finite = np.isfinite(layer)
            unbounded = self.task.measures[index].metric.worst is None or np.isinf(layer).any()
            if unbounded and not finite[:, self.counted[:, index]].all():
                affecting[np.where(finite, layer, np.inf).min(axis=1).argmin()] = True
                affecting[np.where(finite, layer, -np.inf).max(axis=1).argmax()] = True
        return affecting
