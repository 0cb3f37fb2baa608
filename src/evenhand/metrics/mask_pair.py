"""A region of a reference, and the overlap and distances of a prediction to the whole of it."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from evenhand.geometry.components import Components, find_components
from evenhand.geometry.conventions import Convention
from evenhand.geometry.distances import surface_scores
from evenhand.geometry.masks import Mask, crossings
from evenhand.geometry.surfaces import Surface, find_surface
from evenhand.scoring.catalogue import DISTANCES, OVERLAPS

_BRATS_TOLERANCE = 0.5  # voxels


@dataclass(frozen=True, eq=False)
class ReferenceRegion:
    """A region of a reference, with what is prepared once for all teams."""

    mask: Mask
    spacing: tuple[float, ...]
    convention: Convention
    tolerance: float
    _lesion_surfaces: dict[int, Surface] = field(default_factory=dict)

    @cached_property
    def surface(self) -> Surface:
        return self.surface_of(self.mask)

    @cached_property
    def lesions(self) -> Components:
        return find_components(self.mask)

    def lesion_surface(self, index: int) -> Surface:
        if index not in self._lesion_surfaces:
            self._lesion_surfaces[index] = self.surface_of(self.lesions.part(index))
        return self._lesion_surfaces[index]

    def surface_of(self, mask: Mask) -> Surface:
        return find_surface(mask, self.spacing, self.convention.surface)


def region_scores(reference: ReferenceRegion, prediction: Mask, metrics: Collection[str]) -> dict[str, float]:
    """The convention's own values, also where a mask is empty."""
    convention, real, marked = reference.convention, reference.mask.size, prediction.size
    metrics = [name for name in (*OVERLAPS, *DISTANCES) if name in metrics]
    if not (real and marked):
        return {name: convention.when_empty(name).pick(real, marked) for name in metrics}
    shared = int(crossings(reference.mask, prediction)[2].sum())
    scores = {
        "dice": 2 * shared / (real + marked),
        "iou": shared / (real + marked - shared),
        "precision": shared / marked,
        "recall": shared / real,
        "volume_error": abs(marked - real) / real,
    }
    if distances := [name for name in metrics if name in DISTANCES]:
        spacing, tolerance = reference.spacing, reference.tolerance
        if convention.brats_units:
            spacing, tolerance = (1.0,) * len(spacing), _BRATS_TOLERANCE
        if convention.brats_units and not shared:
            scores |= {name: 0.0 if name == "nsd" else math.inf for name in distances}
        else:
            scores |= surface_scores(
                reference.surface, reference.surface_of(prediction), spacing, distances, tolerance, convention
            )
    return {name: scores[name] for name in metrics}
