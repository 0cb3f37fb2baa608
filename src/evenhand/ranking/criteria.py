"""A criterion gives each team one number, for the test set as it is and for any reweighting of its units."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from evenhand.core.arrays import Floats, Ints, ratio
from evenhand.ranking.units import Units

TeamValues = Callable[[int], Floats]  # team -> case x measure


class Criterion(ABC):
    has_influence = True

    def __init__(self, teams: int, units: Units, sign: int) -> None:
        self.teams, self.units = teams, units
        self.sign = sign  # makes higher mean better

    @abstractmethod
    def values(self, draws: Floats) -> Floats:
        """Team x resample, from draws of resample x unit. NaN where the draw leaves nothing to judge."""

    @abstractmethod
    def influence(self) -> Floats:
        """Team x unit: the difference of two rows says how much each unit favours the first team."""

    def lead(self, first: int, second: int) -> Floats:
        """Each unit's share of two teams' gap. Swapping its results changes its sign and nothing else."""
        raise NotImplementedError

    @cached_property
    def observed(self) -> Floats:
        return self.values(np.ones((1, len(self.units))))[:, 0]

    def without(self, team: int) -> Floats:
        return np.delete(self.observed, team)

    @property
    def cost(self) -> float:
        """Array elements handled for one resample, where that can be enough to matter."""
        return 0


class Mean(Criterion):
    def __init__(self, teams: int, units: Units, sign: int, values: TeamValues, weights: Floats) -> None:
        super().__init__(teams, units, sign)
        self.sizes = units.total(weights.sum(axis=1))
        self.sums = np.array(
            [units.total(np.einsum("cm,cm->c", values(team), weights)) for team in range(teams)]
        )

    def values(self, draws: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return (self.sums @ draws.T) / (draws @ self.sizes)

    def influence(self) -> Floats:
        return self.sign * self.sums

    def lead(self, first: int, second: int) -> Floats:
        return np.asarray(self.sign * (self.sums[first] - self.sums[second]) / self.sizes.sum())


class MeanOfCriteria(Criterion):
    """Such as the mean of region means. A draw that lacks a region is judged by the others."""

    def __init__(self, parts: Sequence[Mean], weights: Floats) -> None:
        super().__init__(parts[0].teams, parts[0].units, parts[0].sign)
        self._parts, self._weights = parts, weights

    def values(self, draws: Floats) -> Floats:
        values = np.stack([part.values(draws) for part in self._parts], axis=-1)
        return ratio(np.nan_to_num(values) @ self._weights, ~np.isnan(values) @ self._weights)

    def influence(self) -> Floats:
        return np.tensordot(self._weights, [part.influence() / part.sizes.sum() for part in self._parts], 1)

    def lead(self, first: int, second: int) -> Floats:
        return np.asarray(self._weights @ [part.lead(first, second) for part in self._parts])


class Quantile(Criterion):
    def __init__(
        self, teams: int, units: Units, sign: int, values: TeamValues, weights: Floats, share: float
    ) -> None:
        super().__init__(teams, units, sign)
        self._values, self._share, self._counted = values, share, weights > 0
        counted_weights = weights[self._counted]
        self._uniform = counted_weights.min() == counted_weights.max()
        self._weights = (
            np.ones(len(counted_weights)) if self._uniform else counted_weights / counted_weights.mean()
        )
        self._unit = np.broadcast_to(units.of_case[:, None], weights.shape)[self._counted]
        self._sizes = self._per_unit(slice(None))

    @cached_property
    def observed(self) -> Floats:
        if not self._uniform:
            return super().observed
        return np.array([np.quantile(self._cells(team), self._share) for team in range(self.teams)])

    def values(self, draws: Floats) -> Floats:
        total = draws @ self._sizes
        position = np.maximum(total - 1, 0) * self._share
        below, windows = self._windows
        result = np.empty((self.teams, len(draws)))
        for team, (before, (cells, values)) in enumerate(zip(below @ draws.T, windows, strict=True)):
            running = np.cumsum(draws[:, self._unit[cells]] * self._weights[cells], axis=1)
            result[team] = quantile_at(values, running, position - before)
            outside = (before > position) | (before + running[:, -1] < position + 1 - 1e-9)
            if outside.any():
                values = self._cells(team)
                cells = values.argsort()
                running = np.cumsum(draws[outside][:, self._unit[cells]] * self._weights[cells], axis=1)
                result[team, outside] = quantile_at(values[cells], running, position[outside])
        result[:, total == 0] = np.nan
        return result

    def influence(self) -> Floats:
        # A unit pulls the quantile towards the side that it lies on, however far out it lies.
        sides = [np.sign(self._cells(team) - self.observed[team]) for team in range(self.teams)]
        size = len(self.units)
        return self.sign * np.array([np.bincount(self._unit, side * self._weights, size) for side in sides])

    def lead(self, first: int, second: int) -> Floats:
        """In the share of the cells that lie above the two teams' joint quantile."""
        pair = np.array([self._cells(first), self._cells(second)])
        sides = np.sign(pair - np.quantile(pair, self._share))
        leads = np.bincount(self._unit, (sides[0] - sides[1]) * self._weights, len(self.units))
        return np.asarray(self.sign * leads / self._weights.sum())

    @property
    def cost(self) -> float:
        return sum(len(cells) for cells, _ in self._windows[1])

    @cached_property
    def _windows(self) -> tuple[Floats, list[tuple[Ints, Floats]]]:
        """Only cells near the observed quantile need their order; a total for each unit covers those below."""
        reach = 2.5 * np.sqrt(self._sizes @ self._sizes) + 2  # at least five standard deviations
        centre = (self._sizes.sum() - 1) * self._share
        below, windows = [], []
        for team in range(self.teams):
            values = self._cells(team)
            order = values.argsort()
            first, last = np.searchsorted(np.cumsum(self._weights[order]), [centre - reach, centre + reach])
            cells = order[first : last + 1].copy()
            below.append(self._per_unit(order[:first]))
            windows.append((cells, values[cells]))
        return np.array(below), windows

    def _cells(self, team: int) -> Floats:
        return self._values(team)[self._counted]

    def _per_unit(self, cells: Ints | slice) -> Floats:
        return np.bincount(self._unit[cells], self._weights[cells], len(self.units)).astype(np.float64)


def summarised(
    teams: int, units: Units, sign: int, values: TeamValues, weights: Floats, quantile: float | None
) -> Criterion:
    common = (teams, units, sign, values, weights)
    return Mean(*common) if quantile is None else Quantile(*common, quantile)


def quantile_at(ordered: Floats, running: Floats, position: Floats | float) -> Floats:
    """The mean of sorted values between the running weights `position` and `position + 1`, on the last axis.

    With whole weights this is the usual interpolated quantile (type 7) of the values, each repeated that often.
    """
    passed = np.clip(np.asarray(position)[..., None] + 1 - running[..., :-1], 0, 1)
    quantile: Floats = ordered[..., 0] + np.einsum("...i,...i->...", passed, np.diff(ordered))
    return quantile
