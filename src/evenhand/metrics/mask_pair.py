"""One region of a reference and of a prediction, and what metrics measure on them.

The compiled kernels take half a second to load, so each is imported where it is first needed.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from evenhand.core.arrays import Array, Bools, Floats
from evenhand.core.errors import InputError, check_choice
from evenhand.core.words import listed
from evenhand.geometry.conventions import CONVENTIONS, Convention
from evenhand.geometry.masks import CHUNK_BYTES, Mask, Runs, crossings, encode, fused, union, window
from evenhand.geometry.matching import CONNECTIVITIES, Matcher
from evenhand.metrics.lesion_pair import Counts, LesionPair

if TYPE_CHECKING:
    from evenhand.geometry.components import Components
    from evenhand.geometry.mask_layout import MaskLayout
    from evenhand.geometry.surfaces import Surface

DEFAULT_TOLERANCE = 2.0  # mm
MIN_LESION_VOLUME = 20.0  # mm³
_VOXEL_TOLERANCE = 0.5


@dataclass(frozen=True)
class Measuring:
    """How a region is measured."""

    spacing: tuple[float, ...]
    convention: Convention
    tolerance: float = DEFAULT_TOLERANCE
    min_lesion_volume: float = MIN_LESION_VOLUME
    matcher: Matcher | None = None  # by default, the convention's
    reversed_axes: bool = False  # a volume is held in the reverse of its own order, which thinning depends on

    def __post_init__(self) -> None:
        rank, connectivity = len(self.spacing), self.matcher and self.matcher.connectivity
        if connectivity and connectivity not in CONNECTIVITIES[rank]:
            choices = listed(map(str, CONNECTIVITIES[rank]), last="or")
            raise InputError(
                f"The masks are {rank}D, so the connectivity is {choices}, and not {connectivity}."
            )

    def between(
        self, first: "Surface", second: "Surface", measures: Collection[str], share: float = 0.95
    ) -> dict[str, float]:
        from evenhand.geometry.distances import surface_scores

        return surface_scores(first, second, self.spacing, measures, self.tolerance, self.convention, share)


def usual_matcher(convention: Convention) -> Matcher:
    return Matcher(threshold=convention.hit_dice)


@dataclass(frozen=True, eq=False)
class Region:
    """A mask with its surface and its lesions. Those of a reference are found once for all teams."""

    mask: Mask
    measuring: Measuring
    instances: Runs | None = None  # where labels tell the lesions apart, and not their connection
    excluded: Mask | None = None  # of a reference: the findings to ignore
    is_prediction: bool = False
    labels: Mapping[str, Mask] | None = None  # those that make it up, where a metric tells them apart
    _betti_numbers: dict[int, int] = field(default_factory=dict)
    _lesion_surfaces: dict[tuple[int, ...], "Surface"] = field(default_factory=dict)

    @cached_property
    def surface(self) -> "Surface":
        from evenhand.geometry.surfaces import find_surface

        return find_surface(self.mask, self.measuring.spacing, self.measuring.convention.surface)

    @cached_property
    def lesions(self) -> "Components":
        from evenhand.geometry.components import find_components, labelled_components

        if self.instances is not None:
            return labelled_components(self.instances)
        matcher = self.measuring.matcher or Matcher()
        axes = CONNECTIVITIES[len(self.mask.shape)].get(matcher.connectivity or 0)
        return find_components(self.mask, axes, 0 if self.is_prediction else matcher.dilation)

    @cached_property
    def skeleton(self) -> Mask:
        """Thinning can take a whole blob away. The mask then stands for its own centre line."""
        from evenhand.geometry.skeletons import skeleton

        voxels = (box := window(self.mask)).cut(self.mask)
        thinned = skeleton(voxels.T).T if self.measuring.reversed_axes else skeleton(voxels)
        return box.pasted(thinned) if thinned.any() else self.mask

    @cached_property
    def parts(self) -> dict[str, "Region"]:
        """By label."""
        masks = self.labels or ({"": self.mask} if self.mask.size else {})
        if self.labels is None and (runs := self.instances) is not None:
            masks = {str(label): mask for label, mask in runs.by_label().items()}
        return {label: Region(mask, self.measuring) for label, mask in masks.items()}

    def betti_number(self, dimension: int) -> int:
        from evenhand.geometry.topology import betti_number

        if dimension not in self._betti_numbers:
            self._betti_numbers[dimension] = betti_number(self.mask, dimension)
        return self._betti_numbers[dimension]

    def lesion_surface(self, *indices: int) -> "Surface":
        """Of these lesions together."""
        if indices not in self._lesion_surfaces:
            mask = union(self.mask.shape, [self.lesions.part(index) for index in indices])
            self._lesion_surfaces[indices] = Region(mask, self.measuring).surface
        return self._lesion_surfaces[indices]


class MaskPair(LesionPair):
    holds: ClassVar[str] = "masks"

    def __init__(
        self,
        reference: Region,
        prediction: Mask,
        confidences: Runs | None = None,
        instances: Runs | None = None,
        labels: Mapping[str, Mask] | None = None,
    ) -> None:
        self.measuring, self.confidences, self.reference = reference.measuring, confidences, reference
        self.prediction = Region(
            prediction, reference.measuring, instances, is_prediction=True, labels=labels
        )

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
        matching: Mapping[str, Any] | None = None,
        holding: Literal["masks", "instances", "confidences"] = "masks",
    ) -> "MaskPair":
        check_choice("convention", convention, CONVENTIONS)
        if not 0 <= tolerance < math.inf:
            raise InputError(f"`tolerance` is {tolerance!r}. Give a finite number that is not negative.")
        shape, steps = grid_of(reference.shape, spacing)
        arrays = [array.reshape(shape) for array in (reference, prediction)]
        if turned := reference.flags.f_contiguous and not reference.flags.c_contiguous and len(shape) == 3:
            # nibabel loads arrays in Fortran order. Reversing the axes saves a slow copy.
            arrays, steps = [array.T for array in arrays], steps[::-1]
        matcher = usual_matcher(CONVENTIONS[convention])
        if holding == "confidences":
            matcher = replace(matcher, assignment="confidence")
        measuring = Measuring(
            steps, CONVENTIONS[convention], tolerance, min_lesion_volume, matcher.changed(matching), turned
        )
        if holding == "masks":
            return _ArrayPair(arrays[0], arrays[1], measuring)
        first, second = map(encode, arrays)
        if holding == "instances":
            return MaskPair(Region(fused(first.mask), measuring, first), fused(second.mask), instances=second)
        if not (np.isfinite(second.values) & (second.values > 0)).all():
            raise InputError("The prediction holds negative, NaN or infinite confidences.")
        return MaskPair(Region(_mask(arrays[0], "reference"), measuring), fused(second.mask), second)

    def as_arrays(self) -> tuple[Array, Array, dict[str, Any]]:
        offered: dict[str, Any] = {"spacing": self.measuring.spacing}
        if self.confidences is not None:
            offered["confidence"] = self.confidences.dense()
        reference, prediction = (
            (side.mask if side.instances is None else side.instances).dense()
            for side in (self.reference, self.prediction)
        )
        return reference, prediction, offered

    @property
    def convention(self) -> Convention:
        return self.measuring.convention

    @property
    def matcher(self) -> Matcher:
        return self.measuring.matcher or usual_matcher(self.convention)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.reference.mask.shape

    @property
    def filled(self) -> tuple[bool, bool]:
        return self.voxels.reference > 0, self.voxels.prediction > 0

    @cached_property
    def voxels(self) -> Counts:
        masks = self.reference.mask, self.prediction.mask
        return Counts(masks[0].size, masks[1].size, int(crossings(*masks)[2].sum()))

    @cached_property
    def by_label(self) -> list["MaskPair"]:
        """For each label that either side holds."""
        wanted, given = self.reference.parts, self.prediction.parts
        empty = Region(union(self.shape, []), self.measuring)
        return [MaskPair(wanted.get(label, empty), given.get(label, empty).mask) for label in wanted | given]

    def millilitres(self, voxels: float) -> float:
        return voxels * math.prod(self.measuring.spacing) / 1000

    @cached_property
    def distances(self) -> dict[str, float]:
        return self.between_surfaces(self.region_measures)

    def between_surfaces(self, measures: Collection[str], share: float = 0.95) -> dict[str, float]:
        """Empty where the convention does not measure them."""
        measuring = self.measuring
        if measuring.convention.voxel_units:
            if not self.voxels.shared:
                return {}
            measuring = replace(
                measuring, spacing=(1.0,) * len(measuring.spacing), tolerance=_VOXEL_TOLERANCE
            )
        return measuring.between(self.reference.surface, self.prediction.surface, measures, share)

    @cached_property
    def layout(self) -> "MaskLayout":
        from evenhand.geometry.mask_layout import MaskLayout

        sides, measuring = (self.reference.lesions, self.prediction.lesions), self.measuring
        return MaskLayout(*sides, measuring.spacing, measuring.tolerance, self.reference.excluded)

    @cached_property
    def candidates(self) -> Floats:
        """With no map of confidences, their volumes."""
        lesions = self.prediction.lesions
        if self.confidences is None:
            return self.layout.sizes[1] * math.prod(self.measuring.spacing)
        return lesions.highest(self.confidences)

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
        partners: dict[int, list[int]] = {}
        for lesion, match in zip(matching.reference.tolist(), matching.predicted.tolist(), strict=True):
            partners.setdefault(lesion, []).append(match)
        links, sizes = self.layout.shared, self.layout.sizes
        shared = dict(zip(zip(*(side.tolist() for side in links[:2]), strict=True), links.value, strict=True))
        for lesion, matches in partners.items():
            if self.counted_lesions[lesion]:
                common = sum(shared.get((lesion, match), 0) for match in matches)
                scores.append({"dice": float(2 * common / (sizes[0][lesion] + sizes[1][matches].sum()))})
                if measures := set(self.lesion_measures) - {"dice"}:
                    surfaces = self.reference.lesion_surface(lesion), self.prediction.lesion_surface(*matches)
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
        return Region(_mask(self._arrays[1], "prediction"), self.measuring, is_prediction=True)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._arrays[0].shape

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
