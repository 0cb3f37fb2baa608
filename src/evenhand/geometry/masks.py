"""Masks as runs of voxels, so that work grows with a structure's surface and not with the scan's volume.

Arrays are in C order, with the axis that a file stores fastest last. Positions are flat indices.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from evenhand.core.arrays import Array, Bools, Floats, Ints

Shape: TypeAlias = tuple[int, ...]

CHUNK_BYTES = 2**19  # stays in the processor's cache between inflating and scanning


@dataclass(frozen=True, eq=False)
class Mask:
    """Sorted runs that do not overlap, and of which none crosses the end of a row."""

    shape: Shape
    starts: Ints
    stops: Ints

    @cached_property
    def size(self) -> int:
        return int((self.stops - self.starts).sum())

    @cached_property
    def origins(self) -> tuple[Ints, Ints, Ints]:
        """The slice, row and column at which each run starts. A 2D mask has one slice."""
        rows = self.starts // self.shape[-1]
        slices = rows // self.shape[-2]
        return slices, rows - slices * self.shape[-2], self.starts - rows * self.shape[-1]

    @property
    def centre(self) -> Floats:
        """Of its mass, as a slice, a row and a column."""
        (z, y, x), lengths = self.origins, self.stops - self.starts
        centre: Floats = np.array([z, y, x + (lengths - 1) / 2]) @ lengths / self.size
        return centre

    def take(self, runs: Ints | Bools) -> "Mask":
        return Mask(self.shape, self.starts[runs], self.stops[runs])

    def dense(self) -> Bools:
        return Runs(self, np.ones(len(self.starts), bool)).dense()

    def split(self, groups: Array) -> Iterator[tuple[Any, "Mask"]]:
        """Yield each distinct value of `groups`, which has one for each run, with the mask of its runs."""
        order = np.argsort(groups, kind="stable")
        for runs in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1) if len(order) else ():
            yield groups[runs[0]].item(), self.take(runs)


@dataclass(frozen=True, eq=False)
class Runs:
    """An image without its zeros: `values` has one entry for each run of `mask`."""

    mask: Mask
    values: Array

    def inside(self, mask: Mask) -> "Runs":
        runs, others, shared = crossings(self.mask, mask)
        starts = np.maximum(self.mask.starts[runs], mask.starts[others])
        return Runs(Mask(mask.shape, starts, starts + shared), self.values[runs])

    def of(self, labels: Iterable[float]) -> Mask:
        kept = np.isin(self.values, list(labels))
        return fused(Mask(self.mask.shape, self.mask.starts[kept], self.mask.stops[kept]))

    def by_label(self) -> dict[int, Mask]:
        small = not len(self.values) or 0 <= self.values.min() <= self.values.max() < 2**16
        # numpy sorts 16-bit numbers by radix, which is quicker.
        return dict(self.mask.split(self.values.astype(np.uint16 if small else np.int64)))

    def dense(self) -> Array:
        edges = np.column_stack([self.mask.starts, self.mask.stops]).ravel()
        values = np.zeros(len(edges) + 1, self.values.dtype)
        values[1::2] = self.values
        lengths = np.diff(edges, prepend=0, append=math.prod(self.mask.shape))
        return np.repeat(values, lengths).reshape(self.mask.shape)


def changes(chunk: Array) -> tuple[Ints, Array]:
    """Where each run of equal values starts in a flat array, and its value."""
    bits = chunk.view(f"u{chunk.itemsize}")
    differs = np.empty(-(-len(bits) // 8) * 8, bool)
    differs[0], differs[len(bits) :] = True, False
    np.not_equal(bits[1:], bits[:-1], out=differs[1 : len(bits)])
    # Changes are rare, so look at eight flags at a time first.
    eights = differs.view(np.uint64)
    busy = (eights != 0).nonzero()[0]
    within = eights[busy].view(bool).nonzero()[0]
    starts = busy[within >> 3] * 8 + (within & 7)
    return starts, chunk[starts]


def join_changes(shape: Shape, pieces: Iterable[tuple[Ints, Array]]) -> Runs:
    """Join what `changes` found in successive chunks, with positions counted from the image's start."""
    starts, values = (np.concatenate(column) for column in zip(*pieces, strict=True))
    differs = np.append(True, values[1:] != values[:-1])
    starts, values = starts[differs], values[differs]
    stops = np.append(starts[1:], math.prod(shape))
    kept = np.flatnonzero(values)
    starts, stops, values = starts[kept], stops[kept], values[kept]
    width = shape[-1]
    first = starts // width
    spans = (stops - 1) // width - first + 1
    if (spans > 1).any():
        run, row = spread(first, spans)
        starts, stops = np.maximum(starts[run], row * width), np.minimum(stops[run], (row + 1) * width)
        values = values[run]
    return Runs(Mask(shape, starts, stops), values)


def chunks_of(array: Array) -> Iterator[Array]:
    flat, step = array.reshape(-1), CHUNK_BYTES // array.itemsize
    return (flat[at : at + step] for at in range(0, len(flat), step))


def positioned_changes(chunks: Iterable[Array]) -> Iterator[tuple[Ints, Array]]:
    offset = 0
    for chunk in chunks:
        starts, values = changes(chunk)
        yield starts + offset, values
        offset += len(chunk)


def encode(array: Array) -> Runs:
    return join_changes(array.shape, positioned_changes(chunks_of(array)))


def union(shape: Shape, masks: Sequence[Mask]) -> Mask:
    masks = [mask for mask in masks if mask.size]
    if len(masks) < 2:
        return masks[0] if masks else Mask(shape, np.empty(0, np.int64), np.empty(0, np.int64))
    starts = np.concatenate([mask.starts for mask in masks])
    order = np.argsort(starts, kind="stable")
    return fused(Mask(shape, starts[order], np.concatenate([mask.stops for mask in masks])[order]))


def fused(mask: Mask) -> Mask:
    """Join the runs that touch or overlap in a row."""
    if not len(mask.starts):
        return mask
    starts, reach = mask.starts, np.maximum.accumulate(mask.stops)
    opens = np.append(True, starts[1:] + (starts[1:] % mask.shape[-1] == 0) > reach[:-1])
    return Mask(mask.shape, starts[opens], reach[np.append(opens[1:], True)])


def crossings(mask: Mask, other: Mask) -> tuple[Ints, Ints, Ints]:
    """Every pair of runs that overlap: the index in each mask, and the number of voxels in both."""
    first = np.searchsorted(other.stops, mask.starts, side="right")
    runs, others = spread(first, np.searchsorted(other.starts, mask.stops) - first)
    shared = np.minimum(mask.stops[runs], other.stops[others]) - np.maximum(
        mask.starts[runs], other.starts[others]
    )
    return runs, others, shared


def spread(first: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Expand ranges: for each member, the index of its range and its own value."""
    owner = np.repeat(np.arange(len(first)), counts)
    return owner, np.arange(len(owner)) + (first - np.cumsum(counts) + counts)[owner]


def dilated(mask: Mask, steps: int) -> Mask:
    """Each step adds the voxels that share a face or an edge, and in 2D the pixels that share an edge or a corner."""
    depth, height, width = (1, *mask.shape)[-3:]
    for _ in range(steps):
        (z, y, x), shifted = mask.origins, []
        for dz, dy in itertools.product((-1, 0, 1), repeat=2):
            kept = (z + dz >= 0) & (z + dz < depth) & (y + dy >= 0) & (y + dy < height)
            row, wider = mask.starts - x + (dz * height + dy) * width, int(not (dz and dy))
            ends = np.maximum(x - wider, 0), np.minimum(x + mask.stops - mask.starts + wider, width)
            shifted.append(Mask(mask.shape, row + ends[0], row + ends[1]).take(kept))
        mask = fused(union(mask.shape, shifted))
    return mask


@dataclass(frozen=True, eq=False)
class Window:
    """A box in an image, with an empty layer around it."""

    image: Shape
    corner: Ints  # slice, row and column; the layer may lie outside the image
    sides: Shape

    def cut(self, mask: Mask) -> Bools:
        at = [axis - first for axis, first in zip(mask.origins, self.corner, strict=True)]
        starts = np.ravel_multi_index(at, (1, *self.sides)[-3:])
        return Mask(self.sides, starts, starts + mask.stops - mask.starts).dense()

    def pasted(self, voxels: Bools) -> Mask:
        inner = encode(voxels).mask
        at = [axis + first for axis, first in zip(inner.origins, self.corner, strict=True)]
        starts = np.ravel_multi_index(at, (1, *self.image)[-3:])
        return Mask(self.image, starts, starts + inner.stops - inner.starts)


def window(*masks: Mask) -> Window:
    """The smallest that holds the masks, of which none is empty."""
    z, y, x = np.hstack([mask.origins for mask in masks])
    last = x + np.concatenate([mask.stops - mask.starts for mask in masks]) - 1
    rank = len(masks[0].shape)
    corner = np.array([z.min() - (rank == 3), y.min() - 1, x.min() - 1])
    sides = np.array([z.max(), y.max(), last.max()]) + 2 - corner
    return Window(masks[0].shape, corner, tuple(sides[-rank:].tolist()))
