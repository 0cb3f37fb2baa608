"""Moved landmarks or a displacement field against one case's landmarks."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from evenhand.core.problems import Problem
from evenhand.files.images import open_image
from evenhand.geometry.fields import Field, landmark_error
from evenhand.scoring.jobs import Facts, Outcome, Plan, only_file
from evenhand.scoring.read.landmarks import read_landmarks
from evenhand.scoring.read.submissions import LANDMARK_SUFFIXES


class RegistrationJudge:
    def __init__(self, plan: Plan, files: Mapping[str, Path]) -> None:
        self._metrics = plan.metrics
        self._landmarks = read_landmarks(only_file(files))
        self.facts: Facts = {"notes": list(self._landmarks.notes)}

    def score(self, files: Mapping[str, Path]) -> Outcome:
        path, scores, notes = only_file(files), {}, list[str]()
        if path.suffix.lower() in LANDMARK_SUFFIXES:
            landmarks = read_landmarks(path)
            moved = landmarks.in_order_of(self._landmarks)
            notes += landmarks.notes
            if "folding" in self._metrics:
                notes.append("it holds landmarks and no field, so its folding is missing")
        elif self._landmarks.fixed is None:
            raise Problem(
                "landmarks", 'It is a field, but the reference has no "fixed_x" and "fixed_y" to move.'
            )
        else:
            field = _read_field(path, notes)
            moved = field.moved(self._landmarks.fixed)
            if moved.shape != self._landmarks.moving.shape:
                raise Problem("landmarks", "The reference's fixed and moving landmarks differ in their axes.")
            if "folding" in self._metrics:
                scores["folding"] = field.folding()
        if "tre" in self._metrics:
            scores["tre"] = landmark_error(self._landmarks.moving, moved)
        return {"scores": {"": scores}, "notes": notes}


def _read_field(path: Path, notes: list[str]) -> Field:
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
