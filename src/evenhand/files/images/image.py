"""An opened image, and its voxels as labels or as numbers."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Array, Ints
from evenhand.core.problems import Problem
from evenhand.geometry.grids import Realignment, VoxelGrid
from evenhand.geometry.masks import Mask, Runs, encode, join_changes, positioned_changes

MAX_LABEL = 2**31 - 1
_ROUNDING = 1e-3  # how far a stored label may lie from a whole number


@dataclass(frozen=True, eq=False)
class Image:
    grid: VoxelGrid
    chunks: Callable[[], Iterator[Array]]  # the stored values, one channel after another; read it once
    channels: int = 1
    slope: float = 1.0
    intercept: float = 0.0
    vectors: str = ""  # for a displacement field in mm: "LPS" or "RAS"
    notes: tuple[str, ...] = ()

    def labels(self, realignment: Realignment | None = None) -> Runs:
        return self._runs(self._whole_numbers, realignment)

    def confidences(self, realignment: Realignment) -> Runs:
        return self._runs(self._not_negative, realignment)

    def array(self) -> Array:
        """Channel x (slice x) row x column, all finite."""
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
