"""Masks from files that were cropped differently, brought into one box."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evenhand.core.problems import Problem
from evenhand.geometry.grids import VoxelGrid
from evenhand.geometry.masks import Mask, Shape, union


class Extent(NamedTuple):
    """The voxels that a file holds, counted along the reference's axes."""

    offset: tuple[int, ...]
    shape: Shape
    cropped: bool = False


class PlacedMask(NamedTuple):
    mask: Mask
    extent: Extent

    def within(self, extent: Extent) -> Mask:
        if (mask := self.clipped_to(extent)).size < self.mask.size:
            raise Problem("position", "A segment of one file reaches beyond the image of the other.")
        return mask

    def clipped_to(self, extent: Extent) -> Mask:
        if extent[:2] == self.extent[:2]:
            return self.mask
        slices, rows, lefts = (
            np.array(self.mask.origins) + np.subtract(self.extent.offset, extent.offset)[:, None]
        )
        depth, height, width = extent.shape
        lefts, rights = np.clip([lefts, lefts + self.mask.stops - self.mask.starts], 0, width)
        inside = (slices >= 0) & (slices < depth) & (rows >= 0) & (rows < height) & (lefts < rights)
        lines = (slices * height + rows) * width
        return Mask(extent.shape, lines + lefts, lines + rights).take(inside)


def common_extent(extents: Sequence[Extent]) -> Extent:
    """The first that is a whole image, or else the smallest that holds them all."""
    if whole := next((extent for extent in extents if not extent.cropped), None):
        return whole
    if len(set(extents)) == 1:
        return extents[0]
    low = np.min([extent.offset for extent in extents], axis=0)
    high = np.max([np.add(extent.offset, extent.shape) for extent in extents], axis=0)
    return Extent(tuple(low.tolist()), VoxelGrid(tuple((high - low).tolist())).shape, True)


def joined(masks: Sequence[PlacedMask], extent: Extent) -> PlacedMask:
    extent = common_extent([extent, *(mask.extent for mask in masks)])
    return PlacedMask(union(extent.shape, [mask.within(extent) for mask in masks]), extent)
