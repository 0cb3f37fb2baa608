"""Images in which each label is one object, against one reference. With a map of classes, each class is a region."""

from collections.abc import Iterable

import numpy as np

from evenhand.core.arrays import Array
from evenhand.core.problems import Problem
from evenhand.files.images import open_image
from evenhand.geometry.conventions import Convention
from evenhand.geometry.extents import Extent, PlacedMask
from evenhand.geometry.masks import Mask, Runs, fused, union
from evenhand.geometry.matching import Matcher, above
from evenhand.metrics.mask_pair import MaskPair
from evenhand.scoring.jobs import EVERY_LABEL, Recipe, ReferenceRecord, TaskKind, TeamRecord
from evenhand.scoring.read.arguments import Given
from evenhand.scoring.read.case_images import Record, opened_on, reference_grid
from evenhand.scoring.read.case_masks import CaseMasks, Predicted
from evenhand.scoring.read.companions import without_companions
from evenhand.scoring.read.submissions import WHOLE, WITH_CLASSES, Files, Source, Submissions
from evenhand.scoring.tasks.masks import OF_LESIONS, ReferenceMasks

MAX_INSTANCES = 1_000_000


class _InstanceMasks(CaseMasks):
    numbered: Runs  # of the image that was read last

    def __init__(self, recipe: Recipe, files: Files, record: ReferenceRecord) -> None:
        source, classes = _numbers_and_classes(files)
        self._recipe, self.grid = recipe, reference_grid({WHOLE: source}, recipe, record)
        self.extent, self.labels = Extent((0, 0, 0), self.grid.shape), None
        self.regions = self._regions(source, classes, record, ())

    def predicted(self, files: Files, record: TeamRecord) -> Predicted:
        return Predicted(self._regions(*_numbers_and_classes(files), record, self.regions))

    def _regions(
        self, source: Source, classes: Array | None, record: Record, due: Iterable[str]
    ) -> dict[str, PlacedMask]:
        with opened_on(self.grid, source, self._recipe, record) as (image, moves):
            if image.segments:
                raise Problem(
                    "unknown labels", "It holds named segments, where this task takes a label image."
                )
            self.numbered = runs = image.labels(moves)
        if len(runs.values) > MAX_INSTANCES and len(np.unique(runs.values)) > MAX_INSTANCES:
            raise Problem("too large", f"It holds more than the limit of {MAX_INSTANCES:,} instances.")
        parts = {"1": fused(runs.mask)}
        if classes is not None:
            with open_image(classes) as image:
                parts = {str(label): mask for label, mask in image.masks(moves).items()}
            if sum(part.size for part in parts.values()) < runs.mask.size:
                record["notes"].append("some pixels of an instance have no class, and were left out")
        record["labels"] = list(parts)
        return {
            name: PlacedMask(
                union(
                    self.grid.shape, [parts[label] for label in parts if {label, EVERY_LABEL} & {*members}]
                ),
                self.extent,
            )
            for name, members in (self._recipe.regions or {name: (name,) for name in (*due, *parts)}).items()
        }


class ReferenceInstances(ReferenceMasks):
    _masks: _InstanceMasks

    def _read(self, files: Files) -> CaseMasks:
        return _InstanceMasks(self._recipe, files, self.record)

    def _instances_in(self, mask: Mask) -> Runs:
        numbered = self._masks.numbered
        return numbered if mask.size == numbered.mask.size else numbered.inside(mask)

    def _compare(self, pairs: dict[str, tuple[Mask, Mask]], predicted: Predicted, record: TeamRecord) -> None:
        """The same foreground is no sign of a copy here, and other numbers are no mistake."""


def _numbers_and_classes(files: Files) -> tuple[Source, Array | None]:
    if WITH_CLASSES in files:
        numbers, classes = np.moveaxis(np.asarray(files[WITH_CLASSES]), -1, 0)
        return np.ascontiguousarray(numbers), classes * (numbers != 0)
    if list(without_companions(files)) != [WHOLE]:
        raise Problem("duplicate", "It is a folder of structures, where this task takes one image.")
    return files[WHOLE], None


def _read(given: Given) -> Submissions:
    from evenhand.scoring.read.stacks import instance_submissions  # no worker needs what it loads

    return instance_submissions(given)


def _defaults(convention: Convention, submissions: Submissions) -> list[str]:
    return ["lesion_f1", "panoptic_quality", *(["pooled_pq"] if submissions.classified else [])]


INSTANCES = TaskKind(
    "instances",
    MaskPair.holds,
    _defaults,
    ReferenceInstances,
    read=_read,
    options=OF_LESIONS,
    matcher=lambda _: Matcher("iou", above(0.5), "optimal"),
    sole_region="instance",
    objects="the labels of each image",
)
