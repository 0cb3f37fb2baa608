"""Label maps, folders of structures and detection maps against one reference."""

import math
from collections.abc import Mapping

import numpy as np

from evenhand.core.problems import Problem
from evenhand.core.words import name_key
from evenhand.files.images import open_image
from evenhand.files.images.image import Image
from evenhand.geometry.grids import Realignment, VoxelGrid, realignment
from evenhand.geometry.masks import Mask, fused, union
from evenhand.metrics.mask_metric import MaskMetric, mask_scores
from evenhand.metrics.mask_pair import MaskPair, Measuring, Region
from evenhand.metrics.pooled import PooledMetric
from evenhand.metrics.user_function import MetricFailure
from evenhand.scoring.jobs import EVERY_LABEL, Recipe, ReferenceRecord, TaskKind, TeamRecord
from evenhand.scoring.read.companions import companions, without_companions
from evenhand.scoring.read.submissions import WHOLE, Files, Source

MAX_LABELS = 2000


class ReferenceMasks:
    def __init__(self, recipe: Recipe, files: Files) -> None:
        self._recipe = recipe
        places, files = companions(files, "locations"), without_companions(files)
        self._metrics = [metric for metric in recipe.metrics if isinstance(metric, MaskMetric)]
        with open_image(next(iter(files.values()))) as image:
            self._grid: VoxelGrid = image.grid
            self._spacing, notes = _spacing(image.grid, recipe), list(image.notes)
        self.record: ReferenceRecord = {"dimensions": len(self._spacing), "notes": notes}
        self._label_map = WHOLE in files
        if self._label_map:
            parts = self._labels(files[WHOLE], notes)
            self.record["labels"] = [int(label) for label in parts]
        else:
            parts = {name: self._structure(name, path, notes) for name, path in files.items()}
        self._regions = {}
        for name, members in (recipe.regions or {name: (name,) for name in parts}).items():
            present = self._members(name, members, parts, label_map=self._label_map)
            if present is not None:  # a structure that has no file was not annotated
                self._regions[name] = self._prepared(name, *(parts[member] for member in present))
        self._describe(notes)
        if places:
            self._locate(places)

    def score(self, files: Files) -> TeamRecord:
        record = TeamRecord(
            scores={}, evidence={}, predicted=[], findings={}, problems={}, notes=[], detections={}
        )
        confidences = None
        if WHOLE not in files:
            masks = self._from_structures(files, record)
        elif self._recipe.task.confidence_map:
            with open_image(files[WHOLE]) as image:
                confidences = image.confidences(self._realignment(image, record["notes"]))
            masks = dict.fromkeys(self._regions, fused(confidences.mask))
        else:
            masks = self._from_label_map(files[WHOLE], record)
        for name, mask in masks.items():
            pair = MaskPair(self._regions.get(name) or self._prepared(name), mask, confidences)
            metrics = [m for m in self._metrics if self._recipe.holds_lesions(name) or not m.of_lesions]
            try:
                record["scores"][name] = mask_scores(pair, [m for m in metrics if not m.curve_with])
                record["evidence"][name] = self._evidence(pair)
            except MetricFailure as error:
                raise error.at(f'region "{name}"') from error.__cause__
            if mask.size:
                record["predicted"].append(name)
            if self._recipe.scores_lesions and self._recipe.holds_lesions(name):
                record["detections"][name] = (pair.found, int((~pair.hits).sum()))
            if any(metric.curve_with for metric in metrics):
                record["findings"][name] = pair.findings
        return record

    def _evidence(self, pair: MaskPair) -> dict[str, list[float]]:
        pooled = (metric for metric in self._recipe.metrics if isinstance(metric, PooledMetric))
        return {metric.name: metric.gather(pair) for metric in pooled if metric.gather}

    def _from_label_map(self, path: Source, record: TeamRecord) -> dict[str, Mask]:
        parts = self._labels(path, record["notes"])
        record["labels"] = [int(label) for label in parts]
        names = [*self._regions, *(parts if self._label_map and not self._recipe.regions else ())]
        masks = {}
        for name in dict.fromkeys(names):
            present = self._members(name, self._recipe.regions.get(name, (name,)), parts, label_map=True)
            if present is None:
                record["problems"][name] = (
                    "missing",
                    "It is a label map, but this region is not given by labels.",
                )
            else:
                masks[name] = union(self._grid.shape, [parts[label] for label in present])
        return masks

    def _from_structures(self, files: Files, record: TeamRecord) -> dict[str, Mask]:
        masks, parts = {}, dict[str, Mask]()
        for name in self._regions:
            try:
                present = self._members(name, self._recipe.regions.get(name, (name,)), files, label_map=False)
                if present is None:
                    raise Problem("missing", "The case's folder has no file for this structure.")
                parts |= {
                    member: self._structure(member, files[member], record["notes"])
                    for member in present
                    if member not in parts
                }
                masks[name] = union(self._grid.shape, [parts[member] for member in present])
            except Problem as problem:
                record["problems"][name] = (problem.kind, problem.detail)
        return masks

    @staticmethod
    def _members(
        name: str, members: tuple[str, ...], parts: Mapping[str, object], *, label_map: bool
    ) -> list[str] | None:
        """The labels or files that make up a region; None if it cannot be made from them."""
        if members == (EVERY_LABEL,):
            return list(parts)
        if label_map:
            labels = [member for member in members if member.removeprefix("-").isdecimal()]
            return [label for label in labels if label in parts] if labels else None
        spelling = {name_key(part): part for part in parts} | {part: part for part in parts}
        for wanted in (members, (name,)):
            found = [spelling.get(member) or spelling.get(name_key(member)) for member in wanted]
            if all(found):
                return [part for part in found if part]
        return None

    def _labels(self, path: Source, notes: list[str]) -> dict[str, Mask]:
        with open_image(path) as image:
            runs = image.labels(self._realignment(image, notes))
        span = int(runs.values.max(initial=0)) - int(runs.values.min(initial=0))  # quicker than counting
        if span > MAX_LABELS and len(np.unique(runs.values)) > MAX_LABELS:
            raise Problem(
                "unknown labels", f"It holds more than the limit of {MAX_LABELS:,} different values."
            )
        return {str(label): mask for label, mask in runs.by_label().items()}

    def _structure(self, name: str, path: Source, notes: list[str]) -> Mask:
        try:
            parts = self._labels(path, notes)
        except Problem as problem:
            raise Problem(problem.kind, f"{name}: {problem.detail}") from None
        if len(parts) > 1:
            raise Problem(
                "unknown labels",
                f"{name}: it holds {len(parts):,} labels, where a structure's file holds one.",
            )
        return union(self._grid.shape, list(parts.values()))

    def _realignment(self, image: Image, notes: list[str]) -> Realignment:
        moves = realignment(image.grid, self._grid)
        notes += moves.notes
        return moves

    def _prepared(self, name: str, *parts: Mask) -> Region:
        recipe = self._recipe
        tolerance = recipe.tolerances.get(name, recipe.tolerance)
        measuring = Measuring(self._spacing, recipe.convention, tolerance, recipe.min_lesion_volume)
        return Region(union(self._grid.shape, parts), measuring)

    def _locate(self, files: Files) -> None:
        """Of two places that a lesion overlaps equally, it takes the lower label or the first name."""
        try:
            if WHOLE in files:
                places = self._labels(files[WHOLE], [])
            else:
                places = {name: self._structure(name, files[name], []) for name in sorted(files)}
        except Problem as problem:
            raise Problem(problem.kind, f"Its map of locations does not fit. {problem.detail}") from None
        names, self.record["locations"] = [None, *places], {}
        for name in self.record["lesions"]:
            lesions = self._regions[name].lesions
            shared = [np.zeros(len(lesions.sizes)), *map(lesions.shared_with, places.values())]
            self.record["locations"][name] = [names[index] for index in np.argmax(shared, axis=0)]

    def _describe(self, notes: list[str]) -> None:
        from evenhand.geometry.components import longest_diameter  # the kernels, which only workers need

        voxel, empty = math.prod(self._spacing), self._prepared("")
        users = [metric for metric in self._metrics if metric.code]
        self.record["both_empty"] = mask_scores(MaskPair(empty, empty.mask), users)
        self.record["evidence"] = {
            name: self._evidence(MaskPair(region, empty.mask))
            for name, region in ({"": empty} | self._regions).items()
        }
        self.record["volumes"] = {name: region.mask.size * voxel for name, region in self._regions.items()}
        self.record["lesions"] = {
            name: [
                (longest_diameter(region.lesions.part(index), self._spacing), int(size) * voxel)
                for index, size in enumerate(region.lesions.sizes)
            ]
            for name, region in self._regions.items()
            if self._recipe.holds_lesions(name)
        }
        if not (self._grid.spacing or self._recipe.spacing):
            notes.append("the file states no spacing, so a pixel counts as 1 mm (see {spacing})")
        if self._grid.spacing and self._recipe.spacing:
            notes.append("the file states its own spacing, so {spacing} was not used")
        if len(self._spacing) == 3 and 1 in self._grid.shape:
            notes.append(
                "the volume is one voxel thick and was scored in 3D, where both faces count as surface"
            )


def _spacing(grid: VoxelGrid, recipe: Recipe) -> tuple[float, ...]:
    spacing = grid.spacing or recipe.spacing or (1.0,) * len(grid.shape)
    if len(spacing) != len(grid.shape):
        raise Problem(
            "spacing", f"It is {len(grid.shape)}D, but the spacing that was given has {len(spacing)} numbers."
        )
    return tuple(map(float, spacing))


SEGMENTATION = TaskKind(
    "segmentation",
    MaskPair.holds,
    lambda convention, _: ["dice", "hd95", "nsd", *convention.more_metrics],
    ReferenceMasks,
)
_OF_DETECTION = (
    "lesion_sensitivity",
    "false_positives",
    "patient_sensitivity",
    "patient_specificity",
    "froc",
)
DETECTION = TaskKind(
    "detection", MaskPair.holds, lambda *_: _OF_DETECTION, ReferenceMasks, confidence_map=True
)
