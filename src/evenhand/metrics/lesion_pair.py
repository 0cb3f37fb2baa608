"""What the metrics of detection need of a reference and a prediction, be they masks, points or boxes."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evenhand.core.arrays import Array, Floats
from evenhand.geometry.boxes import BoxLayout
from evenhand.geometry.conventions import Convention
from evenhand.geometry.matching import Matcher, Matching, ObjectLayout

POINTS, BOXES = "points", "boxes"


class Counts(NamedTuple):
    """Voxels, or lesions."""

    reference: int
    prediction: int
    shared: int


class LesionPair(ABC):
    order = 0  # of the case, where the references have one: COCO breaks ties in confidence by it
    # What the metrics will ask for. Distances that are found together share most of their work.
    region_measures: Collection[str] = ()
    lesion_measures: Collection[str] = ()

    @property
    @abstractmethod
    def convention(self) -> Convention: ...

    @property
    @abstractmethod
    def matcher(self) -> Matcher: ...

    @property
    @abstractmethod
    def filled(self) -> tuple[bool, bool]:
        """Whether the reference, and whether the prediction, holds anything."""

    @property
    @abstractmethod
    def layout(self) -> ObjectLayout: ...

    @property
    @abstractmethod
    def candidates(self) -> Floats:
        """The confidence of each."""

    @cached_property
    def matching(self) -> Matching:
        return self.matcher.match(self.layout, self.candidates)

    @cached_property
    def lesions(self) -> Counts:
        """Candidates that hit the same lesion count as one, and those that are ignored as none."""
        found = len(self.matching.found)
        return Counts(len(self.layout.sizes[0]), found + int(self.matching.false.sum()), found)

    @cached_property
    def findings(self) -> tuple[list[float], list[float]]:
        """The confidence with which each found lesion was hit, and that of each false candidate."""
        matching, best = self.matching, np.full(self.lesions.reference, -np.inf)
        np.maximum.at(
            best, matching.reference[matching.hit], self.candidates[matching.predicted[matching.hit]]
        )
        return best[matching.found].tolist(), self.candidates[matching.false].tolist()


class BoxPair(LesionPair):
    """One class of points or of boxes."""

    def __init__(
        self, layout: BoxLayout, matcher: Matcher, convention: Convention, order: int, *, points: bool
    ) -> None:
        self._layout, self._matcher, self._convention = layout, matcher, convention
        self.order, self._points = order, points

    @property
    def convention(self) -> Convention:
        return self._convention

    @property
    def matcher(self) -> Matcher:
        return self._matcher

    @property
    def layout(self) -> BoxLayout:
        return self._layout

    @property
    def filled(self) -> tuple[bool, bool]:
        return len(self._layout.reference) > 0, len(self._layout.predicted) > 0

    @property
    def candidates(self) -> Floats:
        return self._layout.predicted.confidence

    def as_arrays(self) -> tuple[Array, Array, dict[str, Any]]:
        """A row for each point, or for each box its low corner and then its high one."""
        reference, prediction = (
            np.hstack([boxes.low] if self._points else [boxes.low, boxes.high])
            for boxes in (self._layout.reference, self._layout.predicted)
        )
        return reference, prediction, {"confidence": self.candidates.copy()}
