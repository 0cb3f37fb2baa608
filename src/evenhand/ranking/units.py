"""What is resampled and permuted as one: a case, or a cluster of cases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.core.arrays import Bools, Floats, Ints
from evenhand.stats.ranks import BLOCK


@dataclass(frozen=True, eq=False)
class Units:
    names: Sequence[str]
    of_case: Ints  # a case that does not count points to unit 0, and must be given no weight

    @classmethod
    def of(cls, cases: Sequence[str], clusters: Sequence[str] | None, counted: Bools) -> "Units":
        of_case = np.zeros(len(cases), np.intp)
        labels = np.array(cases if clusters is None else clusters, dtype=object)[counted].tolist()
        if clusters is None:
            of_case[counted] = np.arange(len(labels))
            return cls(labels, of_case)
        position = {name: index for index, name in enumerate(sorted(set(labels)))}
        of_case[counted] = [position[label] for label in labels]
        return cls(list(position), of_case)

    def __len__(self) -> int:
        return len(self.names)

    def total(self, per_case: Floats) -> Floats:
        return np.bincount(self.of_case, per_case, len(self)).astype(np.float64, copy=False)

    def equalised(self, weights: Floats) -> Floats:
        """Rescale case x measure weights, so that those of each unit sum to 1."""
        totals = self.total(weights.sum(axis=1))
        scaled: Floats = weights / np.where(totals > 0, totals, 1)[self.of_case, None]
        return scaled

    def resampled(self, resamples: int, seed: int) -> Iterator[Floats]:
        """Blocks of bootstrap draws, resample x unit: how often each unit was picked."""
        rng, units = np.random.default_rng(seed), len(self)
        rows = min(max(8 * BLOCK // units, 1), 250)
        for start in range(0, resamples, rows):
            draws = np.empty((min(rows, resamples - start), units))
            for row in draws:
                row[:] = np.bincount(rng.integers(units, size=units), minlength=units)
            yield draws
