"""How the parts of two masks lie to each other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.geometry.components import Components
from evenhand.geometry.masks import Mask, crossings
from evenhand.geometry.matching import Links


@dataclass(frozen=True, eq=False)
class MaskLayout:
    reference: Components
    predicted: Components
    spacing: tuple[float, ...]
    tolerance: float
    excluded: Mask | None = None

    @cached_property
    def sizes(self) -> tuple[Floats, Floats]:
        return self.reference.sizes.astype(np.float64), self.predicted.sizes.astype(np.float64)

    @cached_property
    def centres(self) -> tuple[Floats, Floats]:
        steps = np.array((1.0, *self.spacing)[-3:])
        return self.reference.centres * steps, self.predicted.centres * steps

    @property
    def reach(self) -> Floats:
        return np.full(len(self.reference.sizes), self.tolerance)

    @cached_property
    def shared(self) -> Links:
        return shared_voxels(self.reference, self.predicted)

    @cached_property
    def touching(self) -> Links:
        if self.reference.grown is None:
            return self.shared
        links, count = shared_voxels(self.reference.grown, self.predicted), len(self.predicted.sizes)
        keys, inner = (side.reference * count + side.predicted for side in (links, self.shared))
        shared = np.zeros(len(keys))
        shared[np.searchsorted(keys, inner)] = self.shared.value
        return links._replace(value=shared)

    @cached_property
    def containing(self) -> Links:
        outer = self.reference.grown or self.reference
        voxels = np.floor(self.predicted.centres + 0.5).astype(np.int64)
        at = np.ravel_multi_index(tuple(voxels.T), (1, *outer.mask.shape)[-3:])
        runs = np.searchsorted(outer.mask.stops, at, side="right")
        inside = np.flatnonzero(np.append(outer.mask.starts, np.inf)[runs] <= at)
        lesions, centres = outer.of_run[runs[inside]], self.centres
        return Links(lesions, inside, np.linalg.norm(centres[0][lesions] - centres[1][inside], axis=1))

    @cached_property
    def excluded_share(self) -> Floats:
        sizes = self.sizes[1]
        return 0 * sizes if self.excluded is None else self.predicted.shared_with(self.excluded) / sizes


def shared_voxels(reference: Components, predicted: Components) -> Links:
    runs, others, shared = crossings(reference.mask, predicted.mask)
    count = max(len(predicted.sizes), 1)
    pairs, pair = np.unique(reference.of_run[runs] * count + predicted.of_run[others], return_inverse=True)
    return Links(*np.divmod(pairs, count), np.bincount(pair, shared).astype(np.float64))
