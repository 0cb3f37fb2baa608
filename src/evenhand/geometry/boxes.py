"""Boxes along the axes, in 2D or 3D. A point is a box of no size, which may have a radius."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.core.arrays import Bools, Floats
from evenhand.geometry.matching import Links, all_pairs, within


@dataclass(frozen=True, eq=False)
class Boxes:
    low: Floats  # box x axis
    sides: Floats
    radius: Floats  # NaN where none is given
    confidence: Floats

    def __len__(self) -> int:
        return len(self.low)

    def where(self, kept: Bools) -> "Boxes":
        return Boxes(self.low[kept], self.sides[kept], self.radius[kept], self.confidence[kept])

    @cached_property
    def high(self) -> Floats:
        return self.low + self.sides

    @property
    def centres(self) -> Floats:
        return self.low + self.sides / 2

    @cached_property
    def sizes(self) -> Floats:
        sizes: Floats = self.sides.prod(axis=1)
        return sizes

    def reach(self, usual: float) -> Floats:
        return np.where(np.isnan(self.radius), usual, self.radius)

    def shared(self, others: "Boxes") -> Links:
        def sizes(rows: slice) -> tuple[Floats, Bools]:
            sides = np.minimum(self.high[rows, None], others.high) - np.maximum(
                self.low[rows, None], others.low
            )
            shared = np.maximum(sides, 0).prod(axis=2)
            return shared, shared > 0

        return all_pairs(len(self), len(others), sizes)


@dataclass(frozen=True, eq=False)
class BoxLayout:
    reference: Boxes
    predicted: Boxes
    tolerance: float
    excluded: Boxes

    @property
    def sizes(self) -> tuple[Floats, Floats]:
        return self.reference.sizes, self.predicted.sizes

    @property
    def centres(self) -> tuple[Floats, Floats]:
        return self.reference.centres, self.predicted.centres

    @property
    def reach(self) -> Floats:
        return self.reference.reach(self.tolerance)

    @cached_property
    def shared(self) -> Links:
        return self.reference.shared(self.predicted)

    @property
    def touching(self) -> Links:
        return self.shared

    @cached_property
    def containing(self) -> Links:
        boxes, (own, centres) = self.reference, self.centres

        def distances(rows: slice) -> tuple[Floats, Bools]:
            inside = (boxes.low[rows, None] <= centres) & (centres <= boxes.high[rows, None])
            return np.linalg.norm(own[rows, None] - centres, axis=2), np.asarray(inside.all(axis=2))

        return all_pairs(len(boxes), len(centres), distances)

    @cached_property
    def excluded_share(self) -> Floats:
        share, excluded = np.zeros(len(self.predicted)), self.excluded
        if len(excluded) and excluded.sides.any():
            _, candidates, shared = excluded.shared(self.predicted)
            np.maximum.at(share, candidates, shared / self.predicted.sizes[candidates])
        elif len(excluded):
            share[
                within(excluded.centres, self.predicted.centres, excluded.reach(self.tolerance)).predicted
            ] = 1
        return share
