"""Points and boxes as they were read, and the rows of numbers that stand for them from then on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from evenhand.core.arrays import Bools, Floats

OBJECT_SUFFIXES = (".json", ".csv", ".tsv", ".xlsx", ".parquet")
# A row's columns. From LOW on it has the low corner, and then the sides.
CLASS, CONFIDENCE, RADIUS, EXCLUDED, LOW = range(5)
ANY_CLASS, OTHER_CLASS = -1, -2
ORDER = "order/"  # a companion of each reference: its place among the cases


@dataclass(frozen=True, eq=False)
class ObjectFile:
    low: Floats  # object x axis
    sides: Floats | None = None  # None for points
    confidence: Floats | None = None
    radius: Floats | None = None
    crowd: Bools | None = None
    classes: Sequence[str] | None = None
    names: Sequence[str] | None = None  # Grand Challenge's, which may be classes or mere captions
    cases: Sequence[str] | None = None  # of each object; None where the file is one case
    all_cases: Sequence[str] = ()  # in order, with those that have no object
    # COCO's numbers, which a team's file uses in place of names.
    case_ids: Mapping[str, str] = field(default_factory=dict)
    class_ids: Mapping[str, str] = field(default_factory=dict)
    numbered_cases: bool = False  # the file says that it uses these
    numbered_classes: bool = False

    def rows(self, classes: Floats | int) -> Floats:
        count = len(self.low)
        given = ((classes, 0), (self.confidence, 1), (self.radius, np.nan), (self.crowd, 0))
        head = [np.broadcast_to(usual if column is None else column, count) for column, usual in given]
        return np.column_stack(
            [*head, self.low, np.zeros_like(self.low) if self.sides is None else self.sides]
        ).astype(np.float64)
