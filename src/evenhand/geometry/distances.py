"""Hausdorff, HD95, ASSD and NSD, each exact, from no more distances than it needs.

NSD needs only which side of the tolerance a point is on, and HD95 only the largest distances. A sample gives a
floor a little under the percentile; a point is set aside as soon as any neighbour is found nearer than that.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenhand.core.arrays import Bools, Floats
from evenhand.geometry.conventions import Convention
from evenhand.geometry.nearby import mark_nearby, small_ball
from evenhand.geometry.nearest import tighten
from evenhand.geometry.surfaces import Surface

_SHARE = 0.95
_SAMPLE, _FLOOR_SHARE = 1000, 0.92
_FEW_POINTS = 4000  # short cuts cost more than they save
_SLACK = 1e-6  # wider than the rounding of single precision


@dataclass(frozen=True, eq=False)
class _Direction:
    source: Surface
    target: Surface
    spacing: tuple[float, ...]
    squares: Floats  # squared distances; those under a floor are not exact

    def tighten(self, enough: float, reach: float = np.inf) -> None:
        tighten(self.squares, self.source.tree, self.target.tree, self.spacing, enough, reach)

    def sample(self, step: int) -> "_Sample":
        points = self.source.tree.points[::step].copy()
        squares, cells = np.full(len(points), np.inf), np.arange(len(points) + 1)
        some = replace(self.source.tree, points=points, firsts=cells, order=cells[:-1])
        tighten(squares, some, self.target.tree, self.spacing, 0)
        return squares, None if self.source.areas is None else self.source.areas[::step]

    def find_from(self, floor: float) -> None:
        """Make exact all that are not under the squared distance `floor`."""
        reached = small_ball(self.spacing, floor**0.5, lambda squares: squares <= floor)
        below = small_ball(self.spacing, floor**0.5, lambda squares: squares < floor)
        self.squares[:] = np.inf
        if reached and below:
            # Distances on a grid tie often, so those at the floor itself are set aside too.
            mark_nearby(self.squares, floor, self.source, self.target, reached)
            mark_nearby(self.squares, 0, self.source, self.target, below)
        self.tighten(floor if reached else float(np.nextafter(floor, 0)))

    def within(self, tolerance: float, convention: Convention, *, exact: bool) -> Floats | Bools:
        """For each point, 1 if it is within the tolerance. Unless the squares are `exact`, this uses them up."""

        def inside(squares: Floats) -> Bools:
            return _roots(squares, convention) <= tolerance

        if not exact:
            if ball := small_ball(self.spacing, tolerance, inside):
                self.squares[:] = 0
                mark_nearby(self.squares, 1, self.source, self.target, ball)
                return self.squares
            self.squares[:] = np.inf
            self.tighten(tolerance**2 * (1 - _SLACK), tolerance**2 * (1 + _SLACK))
        return inside(self.squares)


_Sample = tuple[Floats, Floats | None]  # squared distances and their areas


def surface_scores(
    reference: Surface,
    prediction: Surface,
    spacing: tuple[float, ...],
    metrics: Collection[str],
    tolerance: float,
    convention: Convention,
    share: float = _SHARE,
) -> dict[str, float]:
    """With another `share`, "hd95" is that percentile."""
    both = [
        _Direction(source, target, spacing, np.full(len(source.tree.points), np.inf))
        for source, target in ((reference, prediction), (prediction, reference))
    ]
    scores = {}
    means = "assd" in metrics or "masd" in metrics
    exact = means or share != _SHARE or max(len(direction.squares) for direction in both) < _FEW_POINTS
    for direction in both if exact else ():
        direction.tighten(0)
    if means:
        distances = [_roots(direction.squares, convention) for direction in both]
        scores["assd"] = _mean(both, distances, pooled=convention.pooled_mean)
        scores["masd"] = _mean(both, distances, pooled=False)
    if "hd95" in metrics or "hd" in metrics:
        floor = 0.0 if exact else _floor(both, convention)
        for lowest in (floor, 0.0):
            for direction in () if exact else both:
                direction.find_from(lowest)
            samples = [(direction.squares, direction.source.areas) for direction in both]
            low, high = _percentile_bounds(samples, share, lowest, convention)
            if low == high:
                break
        scores["hd95"] = high
        scores["hd"] = float(
            _roots(np.array([direction.squares.max() for direction in both]), convention).max()
        )
    if "nsd" in metrics:
        within = [direction.within(tolerance, convention, exact=exact) for direction in both]
        scores["nsd"] = _mean(both, within, pooled=convention.pooled_share)
    return {name: value for name, value in scores.items() if name in metrics}


def _roots(squares: Floats, convention: Convention) -> Floats:
    return np.sqrt(squares).astype(np.float32 if convention.single_precision else np.float64, copy=False)


def _mean(both: Sequence[_Direction], values: Sequence[np.ndarray], *, pooled: bool) -> float:
    sums, totals = np.zeros(2), np.zeros(2)
    for index, (direction, measured) in enumerate(zip(both, values, strict=True)):
        areas = direction.source.areas
        sums[index] = measured.sum(dtype=np.float64) if areas is None else (measured * areas).sum()
        totals[index] = len(measured) if areas is None else areas.sum()
    return float(sums.sum() / totals.sum() if pooled else (sums / totals).mean())


def _floor(both: Sequence[_Direction], convention: Convention) -> float:
    """A squared distance that is very likely a little under the percentile."""
    step = max(len(direction.squares) for direction in both) // _SAMPLE + 1
    samples = [direction.sample(step) for direction in both]
    guess = _percentile_bounds(samples, _FLOOR_SHARE, 0.0, convention)[1] ** 2 * (1 + _SLACK)
    return max(float(squares[squares <= guess].max(initial=0)) for squares, _ in samples)


def _percentile_bounds(
    samples: Sequence[_Sample], share: float, floor: float, convention: Convention
) -> tuple[float, float]:
    """The least and the most that the percentile can be, when only the squares from `floor` up are exact."""
    if convention.pooled_percentile:
        samples = [(np.concatenate([squares for squares, _ in samples]), None)]
    bounds = [
        _interpolated(squares, share, floor, convention)
        if areas is None
        else _by_area(squares, areas, share, floor)
        for squares, areas in samples
    ]
    return max(low for low, _ in bounds), max(high for _, high in bounds)


def _interpolated(squares: Floats, share: float, floor: float, convention: Convention) -> tuple[float, float]:
    tail = np.sort(squares[squares >= floor])
    number = np.float32 if convention.single_precision else np.float64
    rank = number(share) * number(len(squares) - 1)
    weight, at = (
        rank - np.floor(rank),
        np.array([np.floor(rank), np.ceil(rank)], int) - (len(squares) - len(tail)),
    )
    at = np.minimum(at, len(tail) - 1) if len(tail) else at
    low, high = (
        _roots(np.array([tail[index] if index >= 0 else unknown for index in at]), convention)
        for unknown in (0.0, floor)
    )
    return float(low[0] + weight * (low[1] - low[0])), float(high[0] + weight * (high[1] - high[0]))


def _by_area(squares: Floats, areas: Floats, share: float, floor: float) -> tuple[float, float]:
    """The first distance at which the area covered reaches `share`."""
    tail = np.flatnonzero(squares >= floor)
    tail = tail[np.argsort(squares[tail])]
    passed = np.append(0, np.cumsum(areas[tail]))
    covered = 1 - (passed[-1] - passed) / areas.sum()
    first, last = np.searchsorted(covered, [share - 1e-10, share + 1e-10]) - 1
    if first < 0 or squares[tail[first]] != squares[tail[last]]:
        if floor:
            return 0.0, float(np.sqrt(squares[tail[last]] if last >= 0 else floor))
        # The share is met exactly, so rounding decides. Add up in the order in which surface-distance does.
        tail = np.lexsort((areas, np.sqrt(squares)))
        first = np.searchsorted(np.cumsum(areas[tail]) / areas[tail].sum(), share)
    distance = float(np.sqrt(squares[tail[first]]))
    return distance, distance
