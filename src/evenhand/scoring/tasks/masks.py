"""Label maps, folders of structures and detection maps against one reference."""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from evenhand.core.problems import Problem
from evenhand.geometry.extents import Extent, PlacedMask, common_extent
from evenhand.geometry.masks import Mask, Runs, crossings, fused, union
from evenhand.geometry.renumbering import found_under
from evenhand.metrics.mask_metric import MaskMetric
from evenhand.metrics.mask_pair import MaskPair, Measuring, Region, usual_matcher
from evenhand.scoring.jobs import Recipe, ReferenceRecord, TaskKind, TeamRecord
from evenhand.scoring.pair_records import both_empty_scores, evidence_of, new_record, record_pair
from evenhand.scoring.read.case_images import opened_on, spacing_of
from evenhand.scoring.read.case_masks import CaseMasks, Predicted
from evenhand.scoring.read.companions import companions
from evenhand.scoring.read.label_maps import LabelMap
from evenhand.scoring.read.submissions import WHOLE, Files


class ReferenceMasks:
    def __init__(self, recipe: Recipe, files: Files) -> None:
        self._recipe = recipe
        self.record: ReferenceRecord = {"notes": []}
        self._masks = self._read(files)
        self._grid, self._spacing = self._masks.grid, spacing_of(self._masks.grid, recipe, self.record)
        if len(self._spacing) != (rank := len(self._grid.shape)):
            raise Problem(
                "spacing", f"It is {rank}D, but the spacing that was given has {len(self._spacing)} numbers."
            )
        self.record["dimensions"] = rank
        self._reversed = rank == 3 and any(isinstance(source, Path) for source in files.values())
        excluded = self._companion(companions(files, "excluded"), "excluded findings").values()
        self._excluded = PlacedMask(union(self._masks.extent.shape, list(excluded)), self._masks.extent)
        self._in_extents: dict[tuple[str, Extent], Region] = {}
        self._regions = {name: self._prepared(name, self._masks.extent) for name in self._masks.regions}
        self._describe(self.record["notes"])
        if places := companions(files, "locations"):
            self._locate(places)

    def score(self, files: Files) -> TeamRecord:
        record = new_record()
        confidences, pairs = None, {}
        if WHOLE in files and self._recipe.task.confidence_map:
            with opened_on(self._grid, files[WHOLE], self._recipe, record, crops=True) as (image, moves):
                confidences, extent = (
                    image.confidences(moves),
                    Extent(moves.offset, moves.shape, image.grid.cropped),
                )
            predicted = Predicted(dict.fromkeys(self._regions, PlacedMask(fused(confidences.mask), extent)))
        else:
            predicted = self._masks.predicted(files, record)
        for name, placed in predicted.regions.items():
            try:
                pair = self._pair(name, placed, confidences, predicted.labels)
            except Problem as problem:
                record["problems"][name] = (problem.kind, problem.detail)
                continue
            pairs[name] = pair.reference.mask, pair.prediction.mask
            record_pair(record, self._recipe, name, pair)
        self._compare(pairs, predicted, record)
        return record

    def _pair(
        self, name: str, placed: PlacedMask, confidences: Runs | None, labels: LabelMap | None
    ) -> MaskPair:
        extent = common_extent([self._masks.extent, placed.extent])
        if confidences:
            confidences = Runs(PlacedMask(confidences.mask, placed.extent).within(extent), confidences.values)
        mask = placed.within(extent)
        parts = self._labels_in(mask, labels, extent)
        return MaskPair(self._prepared(name, extent), mask, confidences, self._instances_in(mask), parts)

    def _labels_in(self, mask: Mask, labels: LabelMap | None, extent: Extent) -> dict[str, Mask] | None:
        """None where no metric tells them apart."""
        metrics = [
            metric for metric in self._recipe.metrics if isinstance(metric, MaskMetric) and metric.of_labels
        ]
        if not (metrics and mask.size) or self._instances_in(mask) is not None:
            return None
        if labels is None:
            raise Problem(
                "unknown labels", f"{metrics[0].name} needs one label map on each side, numbered alike."
            )
        parts = {label: labels.placed([label]).clipped_to(extent) for label in labels.parts}
        return {
            label: part for label, part in parts.items() if crossings(part, mask)[2].sum() == part.size > 0
        }

    def _compare(self, pairs: dict[str, tuple[Mask, Mask]], predicted: Predicted, record: TeamRecord) -> None:
        """What the doubts about a team rest on."""
        if any(mask.size for pair in pairs.values() for mask in pair):
            record["identical"] = all(
                np.array_equal(wanted.starts, given.starts) and np.array_equal(wanted.stops, given.stops)
                for wanted, given in pairs.values()
            )
        sides = [{name: pair[side] for name, pair in pairs.items()} for side in (0, 1)]
        if record["problems"] or self._recipe.task.confidence_map:
            return
        if self._masks.labels and predicted.labels:
            maps = self._masks.labels, predicted.labels
            extent = common_extent([one.extent for one in maps])
            with suppress(Problem):  # a segment that no region has may lie outside
                sides = [{label: one.placed([label]).within(extent) for label in one.parts} for one in maps]
        if len({mask.shape for side in sides for mask in side.values()}) == 1:
            record["found_under"] = found_under(*sides)

    def _read(self, files: Files) -> CaseMasks:
        return CaseMasks(self._recipe, files, self.record)

    def _instances_in(self, mask: Mask) -> Runs | None:
        """None where lesions are the connected parts."""
        return None

    def _prepared(self, name: str, extent: Extent) -> Region:
        """Once for all teams whose files have this extent."""
        if (name, extent) not in self._in_extents:
            recipe, placed = self._recipe, self._masks.regions.get(name)
            tolerance = recipe.tolerances.get(name, recipe.tolerance)
            measuring = Measuring(
                self._spacing,
                recipe.convention,
                tolerance,
                recipe.min_lesion_volume,
                recipe.matcher,
                self._reversed,
            )
            mask = placed.within(extent) if placed else union(extent.shape, [])
            excluded = self._excluded.clipped_to(extent) if self._excluded.mask.size else None
            parts = self._labels_in(mask, self._masks.labels, extent)
            self._in_extents[name, extent] = Region(
                mask, measuring, self._instances_in(mask), excluded, labels=parts
            )
        return self._in_extents[name, extent]

    def _companion(self, files: Files, what: str) -> dict[str, Mask]:
        try:
            return self._masks.places(files)
        except Problem as problem:
            raise Problem(problem.kind, f"Its map of {what} does not fit. {problem.detail}") from None

    def _locate(self, files: Files) -> None:
        """Of two places that a lesion overlaps equally, it takes the lower label or the first name."""
        places = self._companion(files, "locations")
        names, self.record["locations"] = [None, *places], {}
        for name in self.record["lesions"]:
            lesions = self._regions[name].lesions
            shared = [np.zeros(len(lesions.sizes)), *map(lesions.shared_with, places.values())]
            self.record["locations"][name] = [names[index] for index in np.argmax(shared, axis=0)]

    def _describe(self, notes: list[str]) -> None:
        from evenhand.geometry.components import longest_diameters  # the kernels, which only workers need

        voxel, empty = math.prod(self._spacing), self._prepared("", self._masks.extent)
        self.record["both_empty"] = both_empty_scores(self._recipe, MaskPair(empty, empty.mask))
        self.record["evidence"] = {
            name: evidence_of(self._recipe, name, MaskPair(region, empty.mask))
            for name, region in ({"": empty} | self._regions).items()
        }
        self.record["volumes"] = {name: region.mask.size * voxel for name, region in self._regions.items()}
        self.record["lesions"] = {
            name: list(
                zip(
                    longest_diameters(region.lesions, self._spacing),
                    (region.lesions.sizes * voxel).tolist(),
                    strict=True,
                )
            )
            for name, region in self._regions.items()
            if self._recipe.holds_lesions(name)
        }
        if not (self._grid.spacing or self._recipe.spacing):
            notes.append("the file states no spacing, so a pixel counts as 1 mm (see {spacing})")
        if self._grid.spacing and self._recipe.spacing and self._grid.basis != "contours":
            notes.append("the file states its own spacing, so {spacing} was not used")
        if len(self._spacing) == 3 and 1 in self._grid.shape and not self._grid.cropped:
            notes.append(
                "the volume is one voxel thick and was scored in 3D, where both faces count as surface"
            )


OF_LESIONS = ("locations", "excluded")
SEGMENTATION = TaskKind(
    "segmentation",
    MaskPair.holds,
    lambda convention, _: ["dice", "hd95", "nsd", *convention.more_metrics],
    ReferenceMasks,
    matcher=usual_matcher,
    options=OF_LESIONS,
)
_OF_DETECTION = (
    "lesion_sensitivity",
    "false_positives",
    "patient_sensitivity",
    "patient_specificity",
    "froc",
)
DETECTION = TaskKind(
    "detection",
    MaskPair.holds,
    lambda *_: _OF_DETECTION,
    ReferenceMasks,
    confidence_map=True,
    matcher=lambda convention: replace(usual_matcher(convention), assignment="confidence"),
    sole_region="lesion",
    options=OF_LESIONS,
)
