"""Label maps, folders of structures and detection maps against one reference."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from evenhand.core.problems import Problem
from evenhand.core.words import name_key
from evenhand.files.images import open_image
from evenhand.files.images.image import Image
from evenhand.geometry.components import Components, find_components, longest_diameter
from evenhand.geometry.conventions import CONVENTIONS
from evenhand.geometry.grids import Realignment, VoxelGrid, realignment
from evenhand.geometry.masks import Mask, Runs, fused, union
from evenhand.metrics.lesions import lesion_scores, match_lesions
from evenhand.metrics.mask_pair import ReferenceRegion, region_scores
from evenhand.scoring.catalogue import OF_LESIONS
from evenhand.scoring.jobs import EVERY_LABEL, Facts, Outcome, Plan
from evenhand.scoring.read.submissions import WHOLE

MAX_LABELS = 2000


class SegmentationJudge:
    def __init__(self, plan: Plan, files: Mapping[str, Path]) -> None:
        self._plan = plan
        with open_image(next(iter(files.values()))) as image:
            self._grid: VoxelGrid = image.grid
            self._spacing, notes = _spacing(image.grid, plan), list(image.notes)
        self.facts: Facts = {"dimensions": len(self._spacing), "notes": notes}
        self._label_map = WHOLE in files
        if self._label_map:
            parts = self._labels(files[WHOLE], notes)
            self.facts["labels"] = [int(label) for label in parts]
        else:
            parts = {name: self._structure(name, path, notes) for name, path in files.items()}
        self._regions = {}
        for name, members in (plan.regions or {name: (name,) for name in parts}).items():
            own = self._members(name, members, parts, label_map=self._label_map)
            if own is not None:  # a structure that has no file was not annotated
                self._regions[name] = self._prepared(name, union(self._grid.shape, [parts[m] for m in own]))
        self._describe(notes)

    def score(self, files: Mapping[str, Path]) -> Outcome:
        outcome: Outcome = {"scores": {}, "marked": [], "findings": {}, "problems": {}, "notes": []}
        confidences = None
        if WHOLE not in files:
            masks = self._from_structures(files, outcome)
        elif self._plan.task == "detection":
            with open_image(files[WHOLE]) as image:
                confidences = image.confidences(self._turn(image, outcome["notes"]))
            masks = dict.fromkeys(self._regions, fused(confidences.mask))
        else:
            masks = self._from_label_map(files[WHOLE], outcome)
        for name, mask in masks.items():
            reference = self._regions.get(name) or self._prepared(name, union(self._grid.shape, []))
            outcome["scores"][name] = region_scores(reference, mask, self._plan.metrics)
            if mask.size:
                outcome["marked"].append(name)
            if self._plan.holds_lesions(name) and {*OF_LESIONS, "froc"} & set(self._plan.metrics):
                self._score_lesions(name, reference, find_components(mask), confidences, outcome)
        return outcome

    def _from_label_map(self, path: Path, outcome: Outcome) -> dict[str, Mask]:
        parts = self._labels(path, outcome["notes"])
        outcome["labels"] = [int(label) for label in parts]
        names = [*self._regions, *(parts if self._label_map and not self._plan.regions else ())]
        masks = {}
        for name in dict.fromkeys(names):
            own = self._members(name, self._plan.regions.get(name, (name,)), parts, label_map=True)
            if own is None:
                outcome["problems"][name] = (
                    "missing",
                    "It is a label map, but this region is not given by labels.",
                )
            else:
                masks[name] = union(self._grid.shape, [parts[label] for label in own])
        return masks

    def _from_structures(self, files: Mapping[str, Path], outcome: Outcome) -> dict[str, Mask]:
        masks, parts = {}, dict[str, Mask]()
        for name in self._regions:
            try:
                own = self._members(name, self._plan.regions.get(name, (name,)), files, label_map=False)
                if own is None:
                    raise Problem("missing", "The case's folder has no file for this structure.")
                parts |= {
                    one: self._structure(one, files[one], outcome["notes"]) for one in own if one not in parts
                }
                masks[name] = union(self._grid.shape, [parts[one] for one in own])
            except Problem as problem:
                outcome["problems"][name] = (problem.kind, problem.detail)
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
            found = [spelling.get(one) or spelling.get(name_key(one)) for one in wanted]
            if all(found):
                return [part for part in found if part]
        return None

    def _labels(self, path: Path, notes: list[str]) -> dict[str, Mask]:
        with open_image(path) as image:
            runs = image.labels(self._turn(image, notes))
        if (
            runs.values.size
            and np.ptp(runs.values.astype(np.int64)) > MAX_LABELS
            and len(np.unique(runs.values)) > MAX_LABELS
        ):
            raise Problem(
                "unknown labels", f"It holds more than the limit of {MAX_LABELS:,} different values."
            )
        return {str(label): mask for label, mask in runs.by_label().items()}

    def _structure(self, name: str, path: Path, notes: list[str]) -> Mask:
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

    def _turn(self, image: Image, notes: list[str]) -> Realignment:
        turn = realignment(image.grid, self._grid)
        notes += turn.notes
        return turn

    def _prepared(self, name: str, mask: Mask) -> ReferenceRegion:
        tolerance = self._plan.tolerances.get(name, self._plan.tolerance)
        return ReferenceRegion(mask, self._spacing, CONVENTIONS[self._plan.convention], tolerance)

    def _describe(self, notes: list[str]) -> None:
        voxel = math.prod(self._spacing)
        self.facts["volumes"] = {name: region.mask.size * voxel for name, region in self._regions.items()}
        self.facts["lesions"] = {
            name: [
                (longest_diameter(region.lesions.part(index), self._spacing), int(size) * voxel)
                for index, size in enumerate(region.lesions.sizes)
            ]
            for name, region in self._regions.items()
            if self._plan.holds_lesions(name)
        }
        if not (self._grid.spacing or self._plan.spacing):
            notes.append("the file states no spacing, so a pixel counts as 1 mm (see --spacing)")
        if self._grid.spacing and self._plan.spacing:
            notes.append("the file states its own spacing, so --spacing was not used")
        if len(self._spacing) == 3 and 1 in self._grid.shape:
            notes.append(
                "the volume is one voxel thick and was scored in 3D, where both faces count as surface"
            )

    def _score_lesions(
        self,
        name: str,
        reference: ReferenceRegion,
        predicted: Components,
        confidences: Runs | None,
        outcome: Outcome,
    ) -> None:
        plan, matching = self._plan, match_lesions(reference.lesions, predicted)
        outcome["scores"][name] |= lesion_scores(
            reference, predicted, matching, plan.metrics, plan.min_lesion_volume
        )
        if "froc" in plan.metrics:
            certainty = (
                predicted.sizes * math.prod(self._spacing)
                if confidences is None
                else predicted.highest(confidences)
            )
            hits = matching.hits(predicted, reference.convention.hit_dice)
            outcome["findings"][name] = (certainty[hits].tolist(), certainty[~hits].tolist())


def _spacing(grid: VoxelGrid, plan: Plan) -> tuple[float, ...]:
    spacing = grid.spacing or plan.spacing or (1.0,) * len(grid.shape)
    if len(spacing) != len(grid.shape):
        raise Problem("spacing", f"It is {len(grid.shape)}D, but --spacing has {len(spacing)} numbers.")
    return tuple(map(float, spacing))
