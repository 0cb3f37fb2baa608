"""Moved landmarks or a displacement field against one case's landmarks."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from evenhand.core.problems import Problem
from evenhand.geometry.conventions import Convention
from evenhand.metrics.per_case import case_scores
from evenhand.metrics.registration import LandmarkPair
from evenhand.scoring.jobs import Recipe, ReferenceRecord, TaskKind, TeamRecord, only_file
from evenhand.scoring.read.fields import read_field
from evenhand.scoring.read.submissions import IMAGE_SUFFIXES, LANDMARK_SUFFIXES, Files, Source, Submissions

if TYPE_CHECKING:
    from evenhand.scoring.read.landmarks import Landmarks


class TargetLandmarks:
    def __init__(self, recipe: Recipe, files: Files) -> None:
        self._recipe, self._landmarks = recipe, _read_landmarks(only_file(files))
        self.record: ReferenceRecord = {
            "notes": list(self._landmarks.notes),
            "reading": list(self._landmarks.reading),
        }

    def score(self, files: Files) -> TeamRecord:
        source, targets, notes = only_file(files), self._landmarks.moving, list[str]()
        record = TeamRecord(notes=notes)
        if not _is_field(source):
            landmarks = _read_landmarks(source)
            pair = LandmarkPair(targets, landmarks.in_order_of(self._landmarks))
            notes += landmarks.notes
            record |= {"reading": list(landmarks.reading), "identical": np.array_equal(pair.moved, targets)}
        elif self._landmarks.fixed is None:
            raise Problem(
                "landmarks", 'It is a field, but the reference has no "fixed_x" and "fixed_y" to move.'
            )
        else:
            field = read_field(source, self._recipe, record)
            pair = LandmarkPair(targets, field.moved(self._landmarks.fixed), field)
            if pair.moved.shape != targets.shape:
                raise Problem("landmarks", "The reference's fixed and moving landmarks differ in their axes.")
        scores = case_scores(pair, self._recipe.metrics)
        notes += [
            f"it holds landmarks and no field, so its {name} is missing"
            for name in scores
            if np.isnan(scores[name])
        ]
        return record | {"scores": {"": scores}}


def _defaults(convention: Convention, submissions: Submissions) -> list[str]:
    sources = [source for entry in submissions.entries for source in entry.files.values()]
    return ["tre", "folding"] if sources and all(map(_is_field, sources)) else ["tre"]


def _is_field(source: Source) -> bool:
    return isinstance(source, Path) and source.suffix.lower() not in LANDMARK_SUFFIXES


def _read_landmarks(source: Source) -> "Landmarks":
    from evenhand.scoring.read.landmarks import read_landmarks  # only this task's workers need polars

    return read_landmarks(source)


REGISTRATION = TaskKind(
    "registration", LandmarkPair.holds, _defaults, TargetLandmarks, (*LANDMARK_SUFFIXES, *IMAGE_SUFFIXES)
)
