"""A file's labels or named segments, and which of them make up a region."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from evenhand.core.arrays import Ints
from evenhand.core.words import name_key
from evenhand.files.images.image import Inference
from evenhand.geometry.extents import Extent, PlacedMask
from evenhand.geometry.grids import VoxelGrid
from evenhand.geometry.masks import Mask, union
from evenhand.scoring.jobs import EVERY_LABEL, Recipe
from evenhand.scoring.read import pixel_labels
from evenhand.scoring.read.case_images import Record, infer, opened_on
from evenhand.scoring.read.submissions import Source

Regions = Mapping[str, tuple[str, ...]]
_LABEL = re.compile(r"-?\d+|#[0-9a-f]{6}")


@dataclass(frozen=True, eq=False)
class LabelMap:
    parts: dict[str, Mask]  # by label or segment number; none is empty
    extent: Extent
    names: dict[str, str] = field(default_factory=dict)  # of the segments that have one, also the empty ones
    palette: Ints | None = None  # where its indices are the labels
    is_picture: bool = False
    is_contours: bool = False

    def placed(self, labels: list[str]) -> PlacedMask:
        masks = [self.parts[label] for label in labels if label in self.parts]
        return PlacedMask(union(self.extent.shape, masks), self.extent)

    def numbered_as(self, names: Mapping[str, str]) -> "LabelMap":
        """Each segment takes the number of its namesake. The rest take none that is a label."""
        numbers = {name_key(name): number for number, name in reversed(list(names.items()))}
        renumbered, old = {}, defaultdict(list)
        for label in self.parts | self.names:
            name = self.names.get(label, f"segment {label}")
            number = numbers.get(name_key(name), f"/{name}")
            renumbered[number] = name
            old[number].append(label)
        parts = {number: mask for number in old if (mask := self.placed(old[number]).mask).size}
        return replace(self, parts=parts, names=renumbered)


def read_label_map(
    source: Source, grid: VoxelGrid, recipe: Recipe, record: Record, reference: LabelMap | None = None
) -> LabelMap:
    with opened_on(grid, source, recipe, record, crops=True) as (image, moves):
        masks = image.masks(moves)
    palette, is_picture = None, bool(image.white)
    if is_picture or (reference and reference.is_picture):
        used = pixel_labels.stored_values(masks, moves.shape)
        if reference:
            translation = pixel_labels.translation_for(
                image, used, recipe, reference.palette, set(reference.parts)
            )
        else:
            translation = pixel_labels.own_translation(image, used, recipe)
        translation = pixel_labels.with_sole_label(translation, recipe)
        palette = image.palette if translation.read_as == pixel_labels.INDICES else None
        masks = pixel_labels.translated(masks, translation, moves.shape)
        infer(record, translation.line)
    elif not image.segments:
        infer(record, Inference("values", "labels, with 0 as the background", "they are whole numbers"))
    named = {} if recipe.read_as.get("segments") == "numbers" else image.names
    return LabelMap(
        {pixel_labels.label_text(label, is_picture=is_picture): mask for label, mask in masks.items()},
        Extent(moves.offset, moves.shape, image.grid.cropped),
        {str(number): name for number, name in named.items() if name_key(name)},
        palette,
        is_picture,
        image.is_contours,
    )


def is_label(member: str) -> bool:
    return bool(_LABEL.fullmatch(member))


def namesakes(names: Mapping[str, str], regions: Regions) -> dict[str, str]:
    """By segment, the region that it is named after, unless that region names its own segments."""
    present = {name_key(name) for name in names.values()}
    free = {
        name_key(name): name
        for name, members in regions.items()
        if present.isdisjoint(map(name_key, members))
    }
    return {number: free[name_key(name)] for number, name in names.items() if name_key(name) in free}


def numbers_hold(labels: LabelMap, regions: Regions) -> bool:
    """Whether the numbers in `regions` are this file's. Those of a structure set are only a last resort."""
    found = namesakes(labels.names, regions)
    return not (found and labels.is_contours) and all(
        number in regions[name] for number, name in found.items()
    )


def region_labels(labels: LabelMap, regions: Regions, borrowed: Mapping[str, str]) -> dict[str, list[str]]:
    """By region, for those that the file can give. A file with no names borrows them, by number."""
    found, by_number, result = namesakes(labels.names, regions), numbers_hold(labels, regions), {}
    by_name = defaultdict(list)
    for number, name in (labels.names or borrowed).items():
        by_name[name_key(name)].append(number)
    for region, members in regions.items():
        numbers = list(filter(is_label, members))
        named = [number for member in members if not is_label(member) for number in by_name[name_key(member)]]
        if members == (EVERY_LABEL,):
            result[region] = list(labels.parts)
        elif numbers and by_number and not (labels.names and named):
            result[region] = numbers
        elif named := named + [
            number for number, name in found.items() if set(regions[name]) <= set(members)
        ]:
            result[region] = named
    return result
