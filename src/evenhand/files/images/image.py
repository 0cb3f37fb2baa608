"""An opened image, and its voxels as labels or as numbers."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from evenhand.core.arrays import Array, Ints
from evenhand.core.problems import Problem
from evenhand.geometry.grids import Realignment, VoxelGrid
from evenhand.geometry.masks import Mask, Runs, chunks_of, encode, join_changes, positioned_changes

MAX_LABEL = 2**31 - 1
MAX_LABELS = 2000
MAX_CHANNELS = 4
SPACING_FLAG = "--spacing X,Y[,Z]"
COLOUR = 2**24  # as a label, a colour is this plus its 0xRRGGBB, and a grey is its shade
_ROUNDING = 1e-3  # how far a stored label may lie from a whole number

ReadAs: TypeAlias = Mapping[str, str]  # what the user settled, such as {"matrix": "qform"}


class Inference(NamedTuple):
    """A line of the reading, without its file."""

    item: str
    read_as: str
    why: str
    override: str = ""
    decisive: bool = False


@dataclass(frozen=True, eq=False)
class Image:
    grid: VoxelGrid
    chunks: Callable[[], Iterator[Array]]  # the stored values, one channel after another; read it once
    channels: int = 1
    slope: float = 1.0
    intercept: float = 0.0
    vectors: str = (
        ""  # for a field, where its header tells: "LPS", "RAS", "RAS-positions", or what else it is
    )
    notes: tuple[str, ...] = ()
    reading: tuple[Inference, ...] = ()
    white: int = 0  # in a picture of whole numbers, the brightest value that it can store
    palette: Ints | None = None  # for each stored value, the colour that it shows, as a label
    names: Mapping[int, str] = field(default_factory=dict)  # of segments, by number
    segments: Callable[[], dict[int, Mask]] | None = None  # by number, where they may overlap
    drawn_on: Callable[[VoxelGrid], "Image"] | None = None  # for a file with no voxels of its own
    is_contours: bool = False

    def labels(self, realignment: Realignment | None = None) -> Runs:
        """The stored values, which in a picture with a palette are its indices."""
        if self.white == 255 and self.channels == 3:
            colours = colour_labels(self.array())
            return Image(self.grid, lambda: chunks_of(colours)).labels(realignment)
        return self._runs(self._whole_numbers, realignment)

    def masks(self, realignment: Realignment) -> dict[int, Mask]:
        """By label or segment, those that are not empty."""
        if self.segments:
            return {
                number: realignment.of_mask(mask) for number, mask in self.segments().items() if mask.size
            }
        return masks_of(self.labels(realignment))

    def confidences(self, realignment: Realignment) -> Runs:
        return self.shown()._runs(self._not_negative, realignment)

    def shown(self) -> "Image":
        """With the palette's greys or colours in place of its indices."""
        if self.palette is None:
            return self
        indices = replace(self, palette=None).array()[0].astype(np.uint16)
        labels = self.palette[indices]
        shifts = (16, 8, 0) if labels.max() >= COLOUR else (0,)
        packed = np.where(self.palette < COLOUR, self.palette * 0x010101, self.palette)
        planes = np.stack([(packed >> shift).astype(np.uint8)[indices] for shift in shifts])
        return replace(self, chunks=lambda: chunks_of(planes), channels=len(planes), white=255, palette=None)

    def array(self) -> Array:
        """Channel x (slice x) row x column, all finite."""
        if self.palette is not None:
            return self.shown().array()
        flat, at = None, 0
        for chunk in map(self._scaled, self.chunks()):
            if not np.isfinite(chunk).all():
                raise Problem("invalid values", "It holds NaN or infinite values.")
            if flat is None:
                flat = np.empty(self.channels * math.prod(self.grid.shape), chunk.dtype.newbyteorder("="))
            flat[at : at + len(chunk)] = chunk
            at += len(chunk)
        assert flat is not None
        return flat.reshape(self.channels, *self.grid.shape)

    def _runs(self, checked: Callable[[Array], Array], realignment: Realignment | None) -> Runs:
        if self.channels > 1:
            raise Problem(
                "probabilities",
                f"It has {self.channels} values for each voxel, such as probabilities or colours. Save one label each.",
            )
        pieces: list[tuple[Ints, Array]] = [
            (starts, checked(self._scaled(values))) for starts, values in positioned_changes(self.chunks())
        ]
        runs = join_changes(self.grid.shape, pieces)
        if realignment and realignment.moves:
            small = runs.values.dtype.kind == "i" and np.abs(runs.values).max(initial=0) < 128
            return encode(
                realignment.apply(
                    Runs(runs.mask, runs.values.astype(np.int8) if small else runs.values).dense()
                )
            )
        return (
            Runs(Mask(realignment.shape, runs.mask.starts, runs.mask.stops), runs.values)
            if realignment
            else runs
        )

    def _scaled(self, values: Array) -> Array:
        return (
            values
            if (self.slope, self.intercept) == (1, 0)
            else values * np.float64(self.slope) + self.intercept
        )

    def _whole_numbers(self, values: Array) -> Array:
        if values.dtype.kind == "f":
            if not np.isfinite(values).all():
                raise Problem("invalid values", "It holds NaN or infinite values.")
            # Scaling into a small integer type moves a label by up to half a step.
            rounding = _ROUNDING + (min(abs(self.slope) / 2, 0.05) if self.slope != 1 else 0)
            whole = np.rint(values)
            if (off := np.abs(values - whole) > rounding).any():
                raise Problem(
                    "probabilities",
                    f"It holds fractions such as {values[off][0]:.3g}, where labels are whole numbers.",
                )
            values = whole
        if values.itemsize > 2 and max(-int(values.min()), int(values.max())) > MAX_LABEL:
            raise Problem("unknown labels", f"It holds labels beyond the limit of {MAX_LABEL:,}.")
        return values.astype(np.int32)

    @staticmethod
    def _not_negative(values: Array) -> Array:
        if not (np.isfinite(values) & (values >= 0)).all():
            raise Problem("invalid values", "It holds negative, NaN or infinite confidences.")
        return values.astype(np.float64)


def masks_of(runs: Runs) -> dict[int, Mask]:
    span = int(runs.values.max(initial=0)) - int(runs.values.min(initial=0))  # quicker than counting
    if span > MAX_LABELS and len(np.unique(runs.values)) > MAX_LABELS:
        raise Problem("unknown labels", f"It holds more than the limit of {MAX_LABELS:,} different values.")
    return runs.by_label()


def colour_labels(planes: Array) -> Array:
    """From the red, green and blue planes."""
    red, green, blue = planes.astype(np.int32)
    return np.asarray(np.where((red == green) & (green == blue), red, COLOUR | red << 16 | green << 8 | blue))


def of_segments(grid: VoxelGrid, segments: Callable[[], dict[int, Mask]], names: Mapping[int, str]) -> Image:
    def chunks() -> Iterator[Array]:
        labels = np.zeros(grid.shape, np.int32)
        for number, mask in segments().items():
            if labels[inside := mask.dense()].any():
                raise Problem(
                    "invalid values", "Its segments overlap, where this task takes one value a voxel."
                )
            labels[inside] = number
        return chunks_of(labels)

    if len(names) > MAX_LABELS:
        raise Problem("too large", f"It holds more than the limit of {MAX_LABELS:,} segments.")
    return Image(grid, chunks, names=names, segments=segments)
