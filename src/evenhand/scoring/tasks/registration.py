"""Moved landmarks or a displacement field against one case's landmarks and label maps."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.core.arrays import Array, Floats
from evenhand.core.problems import Problem
from evenhand.core.words import quoted
from evenhand.files.images.field_archive import ARCHIVE
from evenhand.files.images.image import Inference
from evenhand.geometry.conventions import Convention
from evenhand.geometry.fields import Field
from evenhand.geometry.grids import VoxelGrid
from evenhand.metrics.per_case import case_scores
from evenhand.metrics.registration import LabelMaps, LandmarkPair
from evenhand.scoring.jobs import Recipe, ReferenceRecord, TaskKind, TeamRecord, only_file
from evenhand.scoring.read.case_images import evaluation_mask, infer, opened, spacing_of
from evenhand.scoring.read.companions import EVALUATION_MASKS, companions, without_companions
from evenhand.scoring.read.fields import read_field
from evenhand.scoring.read.submissions import IMAGE_SUFFIXES, LANDMARK_SUFFIXES, Files, Source, Submissions

if TYPE_CHECKING:
    from evenhand.scoring.read.landmarks import Landmarks

_SIDES, _POINTS = ("fixed", "moving"), ("fixed_points", "moving_points")
_ROLES = {*_SIDES, *_POINTS, "fixed_image", "moving_image", "landmarks", "config"}
_SUFFIXES = (*LANDMARK_SUFFIXES, *IMAGE_SUFFIXES, ARCHIVE)


class Targets:
    """A table of landmarks in mm, or a folder whose files are named for what they are."""

    def __init__(self, recipe: Recipe, given: Files) -> None:
        self._recipe, files = recipe, without_companions(given)
        self.record: ReferenceRecord = {"notes": []}
        if len(files) == 1 and not _is_field(only_file(files)):
            files = {"landmarks": only_file(files)}
        if files.keys() - _ROLES:
            names = quoted(sorted(_ROLES - {"config"}), last="or")
            raise Problem(
                "landmarks", f"It must be a table of landmarks, or a folder of files named {names}."
            )
        self._landmarks = _read_landmarks(files["landmarks"]) if "landmarks" in files else None
        if self._landmarks:
            self.record["notes"] += self._landmarks.notes
            infer(self.record, *self._landmarks.reading)
        self._fixed, self._moving = (
            self._grid(files.get(f"{side}_image", files.get(side))) for side in _SIDES
        )
        self._labels = self._label_maps(files) if files.keys() & _SIDES else None
        self._points = self._voxel_points(files) if files.keys() & _POINTS else None
        masks = companions(given, EVALUATION_MASKS)
        self._fixed = self._fixed or self._grid(next(iter(masks.values()), None))
        self._mask = evaluation_mask(given, self._fixed, recipe) if self._fixed else None

    def score(self, files: Files) -> TeamRecord:
        source, record = only_file(files), TeamRecord(notes=[])
        if _is_field(source):
            field = read_field(source, self._recipe, record, self._fixed, self._moving)
            pair = LandmarkPair(*self._moved(field), field, self._labels, self._mask)
        elif self._landmarks:
            landmarks = _read_landmarks(source)
            pair = LandmarkPair(self._landmarks.moving, landmarks.in_order_of(self._landmarks))
            record["notes"] += landmarks.notes
            record["identical"] = np.array_equal(pair.moved, pair.targets)
            infer(record, *landmarks.reading)
        else:
            raise Problem("landmarks", "It is a table, where this reference takes a displacement field.")
        scores = case_scores(pair, self._recipe.metrics)
        why = (
            "the reference has nothing to measure it by" if pair.field else "it holds landmarks and no field"
        )
        record["notes"] += [f"{why}, so its {name} is missing" for name in scores if np.isnan(scores[name])]
        return record | {"scores": {"": scores}}

    def _moved(self, field: Field) -> tuple[Floats, Floats]:
        """The targets, and where the field puts their landmarks."""
        if self._points:
            fixed, moving, spacing = self._points
            return moving * spacing, field.moved_indices(fixed) * spacing
        if self._landmarks is None:
            return np.empty((0, len(field.steps))), np.empty((0, len(field.steps)))
        if self._landmarks.fixed is None:
            raise Problem(
                "landmarks", 'It is a field, but the reference has no "fixed_x" and "fixed_y" to move.'
            )
        if self._landmarks.fixed.shape != self._landmarks.moving.shape:
            raise Problem("landmarks", "The reference's fixed and moving landmarks differ in their axes.")
        return self._landmarks.moving, field.moved(self._landmarks.fixed)

    def _grid(self, source: Source | None) -> VoxelGrid | None:
        if source is None:
            return None
        with opened(source, self._recipe, self.record) as image:
            return image.grid

    def _label_maps(self, files: Files) -> LabelMaps:
        if not (self._fixed and self._moving and all(side in files for side in _SIDES)):
            raise Problem("missing", 'It needs both label maps, "fixed" and "moving".')
        if len(self._fixed.shape) != len(self._moving.shape):
            raise Problem("shape", "Its fixed and moving label maps differ in their number of axes.")
        regions = [
            [int(label) for label in members if label.isdecimal()]
            for members in self._recipe.regions.values()
        ]
        if not all(regions):
            raise Problem("unknown labels", "In registration, a region is made of label numbers.")
        why = "you said so" if regions else "no region was given"
        if not regions and isinstance(config := files.get("config"), Path):
            from evenhand.scoring.read.image_pairs import config_labels

            regions, why = [[label] for label in config_labels(config)], "the config lists them"
        read_as = f"{len(regions)} regions" if regions else "each label that both images have"
        infer(self.record, Inference("labels to warp", read_as, why, "--region NAME=LABEL,LABEL"))
        return LabelMaps(
            self._dense(files["fixed"], self._fixed), self._dense(files["moving"], self._moving), regions
        )

    def _dense(self, source: Source, grid: VoxelGrid) -> Array:
        with opened(source, self._recipe, self.record) as image:
            if image.grid.shape != grid.shape:
                raise Problem("shape", "A label map does not have the shape of its image.")
            return image.labels().dense()

    def _voxel_points(self, files: Files) -> tuple[Floats, Floats, Floats]:
        from evenhand.scoring.read.landmarks import read_voxel_points

        if not (self._fixed and self._moving and all(name in files for name in _POINTS)) or self._landmarks:
            raise Problem(
                "landmarks", "Points in voxels need both sides, both images' headers, and no other table."
            )
        fixed, moving = (read_voxel_points(files[name], len(self._fixed.shape)) for name in _POINTS)
        if fixed.shape != moving.shape or len(self._moving.shape) != len(self._fixed.shape):
            raise Problem("landmarks", "Its fixed and moving points differ in their number or their axes.")
        return fixed, moving, np.array(spacing_of(self._moving, self._recipe, self.record)[::-1])


def _defaults(convention: Convention, submissions: Submissions) -> list[str]:
    roles = {role for files in submissions.references.values() for role in files}
    if roles & {*_SIDES, "fixed_image"}:
        measured = {"tre": roles & {"landmarks", *_POINTS}, "warped_dice": roles & {*_SIDES}}
        return ["folding", "sdlogj", *(name for name, found in measured.items() if found)]
    sources = [source for entry in submissions.entries for source in entry.files.values()]
    return ["tre", "folding"] if sources and all(map(_is_field, sources)) else ["tre"]


def _is_field(source: Source) -> bool:
    return isinstance(source, Path) and source.suffix.lower() not in LANDMARK_SUFFIXES


def _read_landmarks(source: Source) -> "Landmarks":
    from evenhand.scoring.read.landmarks import read_landmarks  # only this task's workers need polars

    return read_landmarks(source)


def _read_layout(references: Any, predictions: Any, read_as: Mapping[str, str]) -> Submissions | None:
    from evenhand.scoring.read.image_pairs import pair_submissions, pairs_config

    config = pairs_config(references)
    return pair_submissions(config, predictions, _SUFFIXES, read_as) if config else None


REGISTRATION = TaskKind(
    "registration",
    LandmarkPair.holds,
    _defaults,
    Targets,
    _SUFFIXES,
    read_layout=_read_layout,
    options=(EVALUATION_MASKS,),
)
