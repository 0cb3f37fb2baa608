"""One region of a reference and of a prediction, and what metrics measure on them.

The compiled kernels take half a second to load, so each is imported where it is first needed.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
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
            # As nibabel loads them. No metric depends on the axes' order, and a copy would take longer than it.
            arrays, steps = [array.T for array in arrays], steps[::-1]
        return _ArrayPair(
            arrays[0], arrays[1], Measuring(steps, CONVENTIONS[convention], tolerance, min_lesion_volume)
        )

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
        from evenhand.geometry.distances import surface_scores

        spacing, tolerance, convention = (
            self.measuring.spacing,
            self.measuring.tolerance,
            self.measuring.convention,
        )
        if convention.voxel_units:
            if not self.voxels.shared:
                return {}
            spacing, tolerance = (1.0,) * len(spacing), _VOXEL_TOLERANCE
        surfaces = self.reference.surface, self.prediction.surface
        return surface_scores(*surfaces, spacing, self.region_measures, tolerance, convention)

    @cached_property
    def matching(self) -> "Matching":
        from evenhand.geometry.matching import match_lesions

        return match_lesions(self.reference.lesions, self.prediction.lesions)

    @cached_property
    def hits(self) -> Bools:
        """Which predicted lesions found one of the reference's."""
        return self.matching.hits(self.prediction.lesions, self.measuring.convention.hit_dice)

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
        return (
            self.reference.lesions.sizes * math.prod(self.measuring.spacing)
            >= self.measuring.min_lesion_volume
        )

    @cached_property
    def matched_scores(self) -> list[dict[str, float]]:
        """For each counted lesion that was matched, its "dice" and the other `lesion_measures`."""
        from evenhand.geometry.distances import surface_scores

        spacing, tolerance, convention = (
            self.measuring.spacing,
            self.measuring.tolerance,
            self.measuring.convention,
        )
        if convention.voxel_units:
            spacing, tolerance = spacing[::-1], min(spacing)
        scores = []
        for real, marked, dice in zip(
            self.matching.real, self.matching.marked, self.matching.dice, strict=True
        ):
            if self.counted_lesions[real]:
                scores.append({"dice": float(dice)})
                if measures := set(self.lesion_measures) - {"dice"}:
                    surfaces = self.reference.lesion_surface(real), self.prediction.lesion_surface(marked)
                    scores[-1] |= surface_scores(*surfaces, spacing, measures, tolerance, convention)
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
        flat = [array.reshape(-1) for array in self._arrays]
        totals, labels = [0, 0, 0], (set[float](), set[float]())
        step = CHUNK_BYTES // max(array.itemsize for array in flat)
        for at in range(0, len(flat[0]), step):
            inside = [_inside(array[at : at + step], seen) for array, seen in zip(flat, labels, strict=True)]
            if inside[0] is not None and inside[1] is not None:
                inside.append(inside[0] & inside[1])
            for index, chunk in enumerate(inside):
                totals[index] += 0 if chunk is None else int(np.count_nonzero(chunk))
        for seen, what in zip(labels, ("reference", "prediction"), strict=True):
            _check_one_label(np.array(list(seen)), what)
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
    while len(sides) > (len(steps) or 2) and sides[0] == 1:
        sides = sides[1:]
    if len(sides) not in (2, 3):
        raise InputError(f"An array has the shape {shape}. Give one 2D or 3D image, and loop over a batch.")
    if steps and not (len(steps) == len(sides) and all(1e-9 < step < 1e9 for step in steps)):
        raise InputError(
            f"`spacing` is {spacing!r}. Give {len(sides)} numbers above 0: the mm along each axis."
        )
    return sides, steps or (1.0,) * len(sides)


def _inside(chunk: Array, labels: set[float]) -> Bools | None:
    """None for a chunk of zeros. What else it holds goes into `labels`."""
    inside = chunk.astype(bool, copy=False)
    if not inside.any():
        return None
    if chunk.dtype != bool:
        label = chunk[inside.argmax()]
        others = chunk[:0] if np.count_nonzero(chunk == label) == np.count_nonzero(inside) else chunk[inside]
        labels.update([label.item(), *others[others != label][:1].tolist()])
    return inside


def _mask(array: Array, what: str) -> Mask:
    runs = encode(array)
    _check_one_label(runs.values, what)
    return fused(runs.mask)


def _check_one_label(values: Array, what: str) -> None:
    values = values.astype(np.float64)
    if len(odd := values[values != np.rint(values)]):
        raise InputError(
            f"The {what} holds {odd[0]:.3g}, so it is not a mask. Threshold it, as in `{what} >= 0.5`."
        )
    if len(values) and values.min() != values.max():
        raise InputError(f"The {what} holds several labels. Give one structure's mask, as in `{what} == 1`.")
