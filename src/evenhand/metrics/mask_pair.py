"""One region of a reference and of a prediction, and what metrics measure on them.

The compiled kernels take half a second to load, so each is imported where it is first needed.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from evenhand.core.arrays import Array, Bools
from evenhand.core.errors import InputError, check_choice
from evenhand.geometry.conventions import CONVENTIONS, Convention
from evenhand.geometry.masks import CHUNK_BYTES, Mask, Runs, crossings, encode, fused

if TYPE_CHECKING:
    from evenhand.geometry.components import Components
    from evenhand.geometry.matching import Matching
    from evenhand.geometry.surfaces import Surface

DEFAULT_TOLERANCE = 2.0  # mm
MIN_LESION_VOLUME = 20.0  # mm³
_VOXEL_TOLERANCE = 0.5


class Counts(NamedTuple):
    """Voxels, or lesions."""

    reference: int
    prediction: int
    shared: int


@dataclass(frozen=True)
class Measuring:
    """How a region is measured."""

    spacing: tuple[float, ...]
    convention: Convention
    tolerance: float = DEFAULT_TOLERANCE
    min_lesion_volume: float = MIN_LESION_VOLUME

    def between(self, first: "Surface", second: "Surface", measures: Collection[str]) -> dict[str, float]:
        from evenhand.geometry.distances import surface_scores

        return surface_scores(first, second, self.spacing, measures, self.tolerance, self.convention)


@dataclass(frozen=True, eq=False)
class Region:
    """A mask with its surface and its lesions. Those of a reference are found once for all teams."""

    mask: Mask
    measuring: Measuring
    _lesion_surfaces: dict[int, "Surface"] = field(default_factory=dict)

    @cached_property
    def surface(self) -> "Surface":
        from evenhand.geometry.surfaces import find_surface

        return find_surface(self.mask, self.measuring.spacing, self.measuring.convention.surface)

    @cached_property
    def lesions(self) -> "Components":
        from evenhand.geometry.components import find_components

        return find_components(self.mask)

    def lesion_surface(self, index: int) -> "Surface":
        if index not in self._lesion_surfaces:
            self._lesion_surfaces[index] = Region(self.lesions.part(index), self.measuring).surface
        return self._lesion_surfaces[index]


class MaskPair:
    holds: ClassVar[str] = "masks"

    def __init__(self, reference: Region, prediction: Mask, confidences: Runs | None = None) -> None:
        self.measuring, self.confidences = reference.measuring, confidences
        self.reference, self.prediction = reference, Region(prediction, reference.measuring)

    @classmethod
    def of_arrays(
        cls,
        reference: Array,
        prediction: Array,
        *,
        spacing: Sequence[float] | None = None,
        convention: str = "surface-distance",
        tolerance: float = DEFAULT_TOLERANCE,
        min_lesion_volume: float = MIN_LESION_VOLUME,
    ) -> "MaskPair":
        check_choice("convention", convention, CONVENTIONS)
        if not 0 <= tolerance < math.inf:
            raise InputError(f"`tolerance` is {tolerance!r}. Give a finite number that is not negative.")
        shape, steps = grid_of(reference.shape, spacing)
        arrays = [array.reshape(shape) for array in (reference, prediction)]
        if reference.flags.f_contiguous and not reference.flags.c_contiguous and len(shape) == 3:
            # nibabel loads arrays in Fortran order. Reversing the axes changes no metric, and saves a slow copy.
            arrays, steps = [array.T for array in arrays], steps[::-1]
        measuring = Measuring(steps, CONVENTIONS[convention], tolerance, min_lesion_volume)
        return _ArrayPair(arrays[0], arrays[1], measuring)

    def as_arrays(self) -> tuple[Bools, Bools, dict[str, Any]]:
        return self.reference.mask.dense(), self.prediction.mask.dense(), {"spacing": self.measuring.spacing}

    # What the metrics will ask for. Distances that are found together share most of their work.
    region_measures: Collection[str] = ()
    lesion_measures: Collection[str] = ()

    @cached_property
    def voxels(self) -> Counts:
        masks = self.reference.mask, self.prediction.mask
        return Counts(masks[0].size, masks[1].size, int(crossings(*masks)[2].sum()))

    @cached_property
    def distances(self) -> dict[str, float]:
        """The `region_measures` between the two surfaces. Empty where the convention does not measure them."""
        measuring = self.measuring
        if measuring.convention.voxel_units:
            if not self.voxels.shared:
                return {}
            measuring = replace(
                measuring, spacing=(1.0,) * len(measuring.spacing), tolerance=_VOXEL_TOLERANCE
            )
        return measuring.between(self.reference.surface, self.prediction.surface, self.region_measures)

    @cached_property
    def matching(self) -> "Matching":
        from evenhand.geometry.matching import match_lesions

        return match_lesions(self.reference.lesions, self.prediction.lesions)

    @cached_property
    def hits(self) -> Bools:
        """Which predicted lesions found one of the reference's."""
        return self.matching.hits(self.prediction.lesions, self.measuring.convention.hit_dice)

    @property
    def found(self) -> list[int]:
        """The reference's lesions that were found."""
        found: list[int] = self.matching.reference[self.hits[self.matching.predicted]].tolist()
        return found

    @property
    def lesions(self) -> Counts:
        return Counts(len(self.reference.lesions.sizes), len(self.hits), int(self.hits.sum()))

    @property
    def findings(self) -> tuple[list[float], list[float]]:
        """The confidences of the true and of the false predicted lesions. With no map of them, their volumes."""
        lesions = self.prediction.lesions
        volumes = lesions.sizes * math.prod(self.measuring.spacing)
        confidences = volumes if self.confidences is None else lesions.highest(self.confidences)
        return confidences[self.hits].tolist(), confidences[~self.hits].tolist()

    @cached_property
    def counted_lesions(self) -> Bools:
        """Which of the reference's lesions are large enough for lesion-wise scores."""
        volumes = self.reference.lesions.sizes * math.prod(self.measuring.spacing)
        return volumes >= self.measuring.min_lesion_volume

    @cached_property
    def matched_scores(self) -> list[dict[str, float]]:
        """For each counted lesion that was matched, its "dice" and the other `lesion_measures`."""
        measuring, matching, scores = self.measuring, self.matching, []
        if measuring.convention.voxel_units:
            measuring = replace(measuring, spacing=measuring.spacing[::-1], tolerance=min(measuring.spacing))
        for lesion, match, dice in zip(matching.reference, matching.predicted, matching.dice, strict=True):
            if self.counted_lesions[lesion]:
                scores.append({"dice": float(dice)})
                if measures := set(self.lesion_measures) - {"dice"}:
                    surfaces = self.reference.lesion_surface(lesion), self.prediction.lesion_surface(match)
                    scores[-1] |= measuring.between(*surfaces, measures)
        return scores


class _ArrayPair(MaskPair):
    """Counting the voxels of boolean arrays is quicker than finding their runs, so that waits until needed."""

    def __init__(self, reference: Array, prediction: Array, measuring: Measuring) -> None:
        self._arrays, self.measuring, self.confidences = (reference, prediction), measuring, None

    @cached_property
    def reference(self) -> Region:  # type: ignore[override]
        return Region(_mask(self._arrays[0], "reference"), self.measuring)

    @cached_property
    def prediction(self) -> Region:  # type: ignore[override]
        return Region(_mask(self._arrays[1], "prediction"), self.measuring)

    @cached_property
    def voxels(self) -> Counts:
        if self.region_measures or self.lesion_measures:
            return super().voxels
        totals, labels = [0, 0, 0], (set[float](), set[float]())
        flat = [array.reshape(-1) for array in self._arrays]
        step = CHUNK_BYTES // max(array.itemsize for array in flat)
        for at in range(0, len(flat[0]), step):
            first, in_first = _inside(flat[0][at : at + step], labels[0])
            second, in_second = _inside(flat[1][at : at + step], labels[1])
            in_both = int(np.count_nonzero(first & second)) if in_first and in_second else 0
            totals = [totals[0] + in_first, totals[1] + in_second, totals[2] + in_both]
        for seen, what in zip(labels, ("reference", "prediction"), strict=True):
            _check_one_label(seen, what)
        return Counts(*totals)


def grid_of(
    shape: tuple[int, ...], spacing: Sequence[float] | None
) -> tuple[tuple[int, ...], tuple[float, ...]]:
    """An array's shape in 2D or 3D, without a batch or a channel of size one, and its spacing."""
    try:
        steps = () if spacing is None else tuple(map(float, spacing))
    except (TypeError, ValueError):
        steps = (math.nan,)
    sides = shape if len(shape) > 1 or steps else (1, *shape)
    while len(sides) > max(len(steps), 2) and sides[0] == 1:
        sides = sides[1:]
    if len(sides) not in (2, 3):
        raise InputError(f"An array has the shape {shape}. Give one 2D or 3D image, and loop over a batch.")
    if steps and not (len(steps) == len(sides) and all(1e-9 < step < 1e9 for step in steps)):
        raise InputError(
            f"`spacing` is {spacing!r}. Give {len(sides)} numbers above 0: the mm along each axis."
        )
    return sides, steps or (1.0,) * len(sides)


def _inside(chunk: Array, labels: set[float]) -> tuple[Bools, int]:
    """Where the chunk is not 0, and how often. Up to two of the values there go into `labels`."""
    inside = chunk if chunk.dtype == bool else chunk != 0
    count = int(np.count_nonzero(inside)) if inside[first := inside.argmax()] else 0
    if count and inside is not chunk:
        labels.add(chunk[first].item())
        if np.count_nonzero(same := chunk == chunk[first]) != count:
            labels.add(chunk[(inside & ~same).argmax()].item())
    return inside, count


def _mask(array: Array, what: str) -> Mask:
    runs = encode(array)
    _check_one_label(set(np.unique(runs.values).tolist()), what)
    return fused(runs.mask)


def _check_one_label(labels: set[float], what: str) -> None:
    if odd := [label for label in labels if not float(label).is_integer()]:
        raise InputError(
            f"The {what} holds {odd[0]:.3g}, so it is not a mask. Threshold it: `{what} >= 0.5`."
        )
    if len(labels) > 1:
        raise InputError(f"The {what} holds several labels. Give one structure's mask, as in `{what} == 1`.")
