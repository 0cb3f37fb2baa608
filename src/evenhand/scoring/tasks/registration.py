"""Moved landmarks or a displacement field against one case's landmarks."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from evenhand.core.problems import Problem
from evenhand.files.images import open_image
from evenhand.geometry.conventions import Convention
from evenhand.geometry.fields import Field
from evenhand.metrics.per_case import case_scores
from evenhand.metrics.registration import LandmarkPair
from evenhand.scoring.jobs import Recipe, ReferenceRecord, TaskKind, TeamRecord, only_file
from evenhand.scoring.read.submissions import IMAGE_SUFFIXES, LANDMARK_SUFFIXES, Files, Source, Submissions

if TYPE_CHECKING:
    from evenhand.scoring.read.landmarks import Landmarks


class TargetLandmarks:
    def __init__(self, recipe: Recipe, files: Files) -> None:
        self._metrics, self._landmarks = recipe.metrics, _read_landmarks(only_file(files))
        self.record: ReferenceRecord = {"notes": list(self._landmarks.notes)}

    def score(self, files: Files) -> TeamRecord:
        source, targets, notes = only_file(files), self._landmarks.moving, list[str]()
        if not _is_field(source):
            landmarks = _read_landmarks(source)
            pair = LandmarkPair(targets, landmarks.in_order_of(self._landmarks))
            notes += landmarks.notes
        elif self._landmarks.fixed is None:
            raise Problem(
                "landmarks", 'It is a field, but the reference has no "fixed_x" and "fixed_y" to move.'
            )
        else:
            field = _read_field(source, notes)
            pair = LandmarkPair(targets, field.moved(self._landmarks.fixed), field)
            if pair.moved.shape != targets.shape:
                raise Problem("landmarks", "The reference's fixed and moving landmarks differ in their axes.")
        scores = case_scores(pair, self._metrics)
        notes += [
            f"it holds landmarks and no field, so its {name} is missing"
            for name in scores
            if np.isnan(scores[name])
        ]
        return {"scores": {"": scores}, "notes": notes}


def _defaults(convention: Convention, submissions: Submissions) -> list[str]:
    sources = [source for entry in submissions.entries for source in entry.files.values()]
    return ["tre", "folding"] if sources and all(map(_is_field, sources)) else ["tre"]


def _is_field(source: Source) -> bool:
    return isinstance(source, Path) and source.suffix.lower() not in LANDMARK_SUFFIXES


def _read_landmarks(source: Source) -> "Landmarks":
    from evenhand.scoring.read.landmarks import read_landmarks  # only this task's workers need polars

    return read_landmarks(source)


def _read_field(path: Source, notes: list[str]) -> Field:
    with open_image(path) as image:
        grid, rank = image.grid, image.channels
        sides = grid.shape[1:] if rank == 2 and grid.shape[0] == 1 else grid.shape
        if len(sides) != rank or min(sides) < 2:
            raise Problem(
                "shape", "It is not a displacement field, with one component for each axis at each voxel."
            )
        if grid.affine is None:
            raise Problem("orientation", "It states no orientation. Save it with the fixed image's header.")
        steps = image.array().reshape(rank, *sides)
    kept = [*range(rank), 3]
    affine = grid.affine[np.ix_(kept, kept)]
    if not image.vectors:
        notes.append("the field is a 4D NIfTI file, so its steps were read as voxels")
        return Field(steps, np.eye(rank), affine)
    if np.linalg.matrix_rank(affine) <= rank:
        raise Problem("orientation", "A 2D field must lie in the plane of x and y.")
    to_ras = np.diag([-1.0, -1.0, 1.0][:rank]) if image.vectors == "LPS" else np.eye(rank)
    return Field(steps, np.linalg.solve(affine[:-1, :-1], to_ras).astype(np.float64), affine)


REGISTRATION = TaskKind(
    "registration", LandmarkPair.holds, _defaults, TargetLandmarks, (*LANDMARK_SUFFIXES, *IMAGE_SUFFIXES)
)
