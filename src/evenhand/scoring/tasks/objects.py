"""Points and boxes against one case's. Each class is a region."""

from functools import partial

import numpy as np

from evenhand.core.arrays import Array
from evenhand.geometry.boxes import Boxes, BoxLayout
from evenhand.geometry.conventions import Convention
from evenhand.geometry.matching import Matcher
from evenhand.metrics import lesion_pair
from evenhand.metrics.lesion_pair import BoxPair
from evenhand.scoring.jobs import EVERY_LABEL, Recipe, ReferenceRecord, TaskKind, TeamRecord
from evenhand.scoring.pair_records import both_empty_scores, evidence_of, new_record, record_pair
from evenhand.scoring.read.arguments import Given
from evenhand.scoring.read.object_rows import (
    ANY_CLASS,
    CLASS,
    CONFIDENCE,
    EXCLUDED,
    LOW,
    OBJECT_SUFFIXES,
    ORDER,
    RADIUS,
)
from evenhand.scoring.read.submissions import WHOLE, Files, Submissions


class ReferenceObjects:
    def __init__(self, recipe: Recipe, files: Files, *, points: bool) -> None:
        rows, self._order = np.asarray(files[WHOLE]), int(np.asarray(files[ORDER])[0])
        self._recipe, self._points, self._none = recipe, points, _boxes(rows[:0])
        self._regions = {}
        for name in recipe.regions:
            own = self._of_region(rows, name)
            excluded = own[:, EXCLUDED] > 0
            self._regions[name] = (
                _boxes(own[~excluded]),
                _boxes(own[excluded]) if excluded.any() else self._none,
            )
        empty = self._pair("", self._none)
        self.record: ReferenceRecord = {
            "labels": [],
            "dimensions": self._none.low.shape[1],
            "volumes": {name: len(boxes) for name, (boxes, _) in self._regions.items()},
            "lesions": {name: self._sizes(boxes) for name, (boxes, _) in self._regions.items()},
            "both_empty": both_empty_scores(recipe, empty),
            "evidence": {"": evidence_of(recipe, "", empty)}
            | {
                name: evidence_of(recipe, name, self._pair(name, self._none))
                for name, (boxes, _) in self._regions.items()
                if len(boxes)
            },
        }

    def score(self, files: Files) -> TeamRecord:
        record, rows = new_record(), np.asarray(files[WHOLE])
        for name, (reference, _) in self._regions.items():
            if len(own := self._of_region(rows, name)) or len(reference):
                record_pair(record, self._recipe, name, self._pair(name, _boxes(own)))
        return record

    def _of_region(self, rows: Array, name: str) -> Array:
        members, classes = self._recipe.regions[name], self._recipe.classes
        if EVERY_LABEL in members:
            return rows
        inside = rows[:, CLASS] == ANY_CLASS
        for index in (classes.index(member) for member in members if member in classes):
            inside |= rows[:, CLASS] == index
        own: Array = rows[inside]
        return own

    def _pair(self, name: str, predicted: Boxes) -> BoxPair:
        recipe, (reference, excluded) = self._recipe, self._regions.get(name, (self._none, self._none))
        layout = BoxLayout(reference, predicted, recipe.tolerances.get(name, recipe.tolerance), excluded)
        return BoxPair(layout, recipe.matcher, recipe.convention, self._order, points=self._points)

    def _sizes(self, boxes: Boxes) -> list[tuple[float, float]]:
        """A point's diameter, if it has one, or a box's longest side. Only a box has a volume."""
        if self._points:
            return [(2 * radius, np.nan) for radius in boxes.radius.tolist()]
        return list(zip(boxes.sides.max(axis=1).tolist(), boxes.sizes.tolist(), strict=True))


def _boxes(rows: Array) -> Boxes:
    middle = (LOW + rows.shape[1]) // 2
    return Boxes(rows[:, LOW:middle], rows[:, middle:], rows[:, RADIUS], rows[:, CONFIDENCE])


def _read(given: Given, *, points: bool) -> Submissions:
    from evenhand.scoring.read.object_submissions import object_submissions  # it loads polars

    return object_submissions(given, points=points)


def _of_points(convention: Convention, submissions: Submissions) -> list[str]:
    graded = any((np.asarray(entry.files[WHOLE])[:, CONFIDENCE] != 1).any() for entry in submissions.entries)
    usual = ["lesion_sensitivity", "false_positives", "lesion_f1", "pooled_f1"]
    return [*usual, "froc", "froc_score"] if graded else usual


POINTS = TaskKind(
    "points",
    lesion_pair.POINTS,
    _of_points,
    partial(ReferenceObjects, points=True),
    OBJECT_SUFFIXES,
    read=partial(_read, points=True),
    matcher=lambda _: Matcher("distance", None, "confidence"),
    sole_region="lesion",
    objects="the points given",
    options=("cases", "excluded"),
)
BOXES = TaskKind(
    "boxes",
    lesion_pair.BOXES,
    lambda *_: ["mean_ap", "lesion_sensitivity", "false_positives"],
    partial(ReferenceObjects, points=False),
    OBJECT_SUFFIXES,
    read=partial(_read, points=False),
    matcher=lambda _: Matcher("iou", 0.5, "confidence"),
    sole_region="lesion",
    objects="the boxes given",
    options=("cases", "excluded"),
)
