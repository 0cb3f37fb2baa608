"""One case's reference, and then each prediction, as a mask for each region."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from evenhand.core.problems import Problem
from evenhand.core.reading import NOT_USED
from evenhand.core.words import name_key, quoted, shortened
from evenhand.files.images.image import Inference
from evenhand.geometry.extents import Extent, PlacedMask, common_extent, joined
from evenhand.geometry.masks import Mask
from evenhand.scoring.jobs import EVERY_LABEL, Recipe, ReferenceRecord, TeamRecord
from evenhand.scoring.read.case_images import Record, infer, reference_grid
from evenhand.scoring.read.companions import without_companions
from evenhand.scoring.read.label_maps import (
    LabelMap,
    Regions,
    is_label,
    namesakes,
    numbers_hold,
    read_label_map,
    region_labels,
)
from evenhand.scoring.read.pixel_labels import label_text
from evenhand.scoring.read.submissions import WHOLE, Files, Source

_EITHER = "--read-as segments=names|numbers"
_JOIN = "--region NAME=SEGMENT,SEGMENT"


class Predicted(NamedTuple):
    regions: dict[str, PlacedMask]
    labels: LabelMap | None = None  # where its numbers mean what the reference's do


class CaseMasks:
    """`regions` holds those that were annotated."""

    def __init__(self, recipe: Recipe, files: Files, record: ReferenceRecord) -> None:
        self._recipe, self.grid = recipe, reference_grid(files, recipe, record)
        self.extent = Extent((0, 0, 0), self.grid.shape, self.grid.cropped)
        self.labels: LabelMap | None = None
        self._names = {number: name for name, number in recipe.legend.get("segments", {}).items() if number}
        files = without_companions(files)
        if WHOLE in files:
            self.labels = read_label_map(files[WHOLE], self.grid, recipe, record)
            self._names |= self.labels.names
            self.regions = self._of_label_map(self.labels, record)
        else:
            parts = {name: self.structure(name, path, record) for name, path in files.items()}
            regions = recipe.regions or {name: (name,) for name in parts}
            chosen = {name: _structures(name, members, parts) for name, members in regions.items()}
            # A structure that has no file was not annotated.
            self.regions = {
                name: joined([parts[part] for part in found], self.extent)
                for name, found in chosen.items()
                if found
            }
        self.extent = common_extent([self.extent, *(placed.extent for placed in self.regions.values())])

    def predicted(self, files: Files, record: TeamRecord) -> Predicted:
        if WHOLE not in files:
            return Predicted(self._from_structures(files, record))
        labels = read_label_map(
            files[WHOLE], self.grid, self._recipe, record, self.labels or LabelMap({}, self.extent)
        )
        labels, by_name = self._matched(labels, record) if labels.names else (labels, False)
        regions = {name: self._recipe.regions.get(name, (name,)) for name in self.regions}
        if self.labels and not self._recipe.regions:
            regions = self._default_regions(labels, regions)
        chosen = region_labels(labels, self._recipe.regions or regions, self._names)
        if by_name:
            self._account_for(labels, chosen, record)
        else:
            record["labels"] = list(labels.parts)
        if self._names and not labels.names:
            record["by_number"] = True
            infer(
                record, Inference("labels", "the reference's segment numbers", "it has no names", _JOIN, True)
            )
        masks = {}
        for name in regions:
            if name in chosen or by_name or self._recipe.legend.get("by_name"):
                masks[name] = labels.placed(chosen.get(name, []))
            else:
                record["problems"][name] = (
                    "missing",
                    "It is a label map, but this region is not given by labels.",
                )
        sides = [labels, self.labels or labels]
        comparable = self.labels and all(numbers_hold(side, self._recipe.regions) for side in sides)
        return Predicted(masks, labels if comparable else None)

    def structure(self, name: str, path: Source, record: Record) -> PlacedMask:
        try:
            labels = read_label_map(path, self.grid, self._recipe, record)
        except Problem as problem:
            raise Problem(problem.kind, f"{name}: {problem.detail}") from None
        if len(labels.parts) > 1:
            count = len(labels.parts)
            raise Problem(
                "unknown labels", f"{name}: it holds {count:,} labels, where a structure's file holds one."
            )
        return labels.placed(list(labels.parts))

    def places(self, files: Files) -> dict[str, Mask]:
        """A map that goes with the reference, by name or label, as far as it lies in the reference's extent."""
        if WHOLE not in files:
            places = {name: self.structure(name, files[name], TeamRecord()) for name in sorted(files)}
        else:
            labels = read_label_map(files[WHOLE], self.grid, replace(self._recipe, legend={}), TeamRecord())
            places = {labels.names.get(label, label): labels.placed([label]) for label in labels.parts}
        return {name: placed.clipped_to(self.extent) for name, placed in places.items()}

    def _of_label_map(self, labels: LabelMap, record: ReferenceRecord) -> dict[str, PlacedMask]:
        recipe = self._recipe
        regions = recipe.regions or self._default_regions(labels, {})
        chosen = region_labels(labels, regions, self._names)
        absent = recipe.read_as.get("absent", "unannotated" if labels.is_contours else "empty")
        record["segments"] = labels.names
        if labels.palette is not None:
            record["segments"] = {label: label_text(labels.palette[int(label)]) for label in labels.parts}
        if absent == "empty" or not (labels.names or (labels.is_contours and "segments" in recipe.legend)):
            record["labels"] = list(labels.parts)
            elsewhere = {name_key(name) for name in recipe.legend.get("segments", ())}
            for name, members in regions.items():
                if any(is_label(member) or name_key(member) in elsewhere for member in members):
                    chosen.setdefault(name, [])
        if labels.names:
            why = "you said so" if "absent" in recipe.read_as else "that is usual in this format"
            lacking = any(not chosen.get(name) for name in regions)
            infer(
                record,
                Inference(
                    "a segment that a file lacks", absent, why, "--read-as absent=empty|unannotated", lacking
                ),
            )
            if not numbers_hold(labels, regions):
                infer(
                    record,
                    Inference(
                        "segments", "the regions of their names", "their numbers differ", _EITHER, True
                    ),
                )
            self._leave_out(labels, chosen, record)
        return {name: labels.placed(chosen[name]) for name in regions if name in chosen}

    def _default_regions(self, labels: LabelMap, regions: Regions) -> dict[str, tuple[str, ...]]:
        """Each name is a region where segments go by name, and so is each label that has none."""
        if not self._recipe.legend.get("by_name"):
            return {**regions, **{label: (label,) for label in labels.parts if is_label(label)}}
        unnamed = [
            label for label in labels.parts if is_label(label) and label not in (labels.names or self._names)
        ]
        return {name: (name,) for name in (regions or self._recipe.legend["segments"])} | {
            one: (one,) for one in unnamed
        }

    def _matched(self, labels: LabelMap, record: TeamRecord) -> tuple[LabelMap, bool]:
        """A prediction with names, in the reference's numbers. And whether any of its names is known."""
        regions = self._recipe.regions or {name: (name,) for name in self.regions}
        wanted = [
            *self._recipe.legend.get("segments", ()),
            *(one for members in regions.values() for one in members),
        ]
        known = {name_key(name) for name in wanted if not is_label(name)}
        if namesakes(labels.names, regions) or known & set(map(name_key, labels.names.values())):
            infer(
                record,
                Inference(
                    "segments", "matched by name", "the references or regions have them", _EITHER, True
                ),
            )
            if self._names or self._recipe.legend.get("segments"):
                labels = labels.numbered_as(self._names)
                labels = replace(labels, names=self._names | labels.names)
            return labels, True
        names = quoted(sorted(labels.names.values()), most=4)
        if known - {""} and (labels.is_contours or not self.labels or "segments" in self._recipe.read_as):
            raise Problem(
                "unknown labels",
                f"No reference has a segment named {names}. Name it alike, or list both names in a region.",
            )
        record["notes"].append(
            f"no region or reference has the names {names}, so segments went by their numbers"
        )
        infer(record, Inference("segments", "matched by number", "nothing has their names", _JOIN, True))
        return replace(labels, names={}), False

    def _account_for(self, labels: LabelMap, chosen: Mapping[str, list[str]], record: TeamRecord) -> None:
        """What became of a prediction's segments whose names are not known."""
        lacking = [
            name
            for name, placed in self.regions.items()
            if placed.mask.size and not labels.placed(chosen.get(name, [])).mask.size
        ]
        if (unused := self._leave_out(labels, chosen, record)) and lacking:
            record["notes"].append(
                f"no segment stands for {quoted(lacking)}, and {quoted(unused)} matched no region"
            )
        named = namesakes(labels.names, self._recipe.regions).keys() | self._names.keys()
        for label in [label for label in labels.parts if label not in named]:
            if any(label in members for members in self._recipe.regions.values()):
                item = f'segment "{shortened(labels.names.get(label, label))}"'
                infer(
                    record,
                    Inference(
                        item, f"label {label}", "that is its number, and no region has its name", _JOIN, True
                    ),
                )

    def _leave_out(self, labels: LabelMap, chosen: Mapping[str, list[str]], record: Record) -> list[str]:
        used = {label for members in chosen.values() for label in members}
        unused = [labels.names.get(label, label) for label in labels.parts if label not in used]
        for name in unused:
            infer(
                record, Inference(f'segment "{shortened(name)}"', NOT_USED, "no region has it", _JOIN, True)
            )
        return unused

    def _from_structures(self, files: Files, record: TeamRecord) -> dict[str, PlacedMask]:
        masks, parts = {}, dict[str, PlacedMask]()
        for name in self.regions:
            try:
                if not (found := _structures(name, self._recipe.regions.get(name, (name,)), files)):
                    raise Problem("missing", "The case's folder has no file for this structure.")
                parts |= {
                    part: self.structure(part, files[part], record) for part in found if part not in parts
                }
                masks[name] = joined([parts[part] for part in found], self.extent)
            except Problem as problem:
                record["problems"][name] = (problem.kind, problem.detail)
        if len(parts) < len(files) and not record["problems"]:
            infer(record, Inference("files of other structures", NOT_USED, "no region has them", _JOIN))
        return masks


def _structures(name: str, members: tuple[str, ...], parts: Mapping[str, object]) -> list[str]:
    """The files that make up a region; none if it cannot be made from them."""
    if members == (EVERY_LABEL,):
        return list(parts)
    spelling = {name_key(part): part for part in parts} | {part: part for part in parts}
    for wanted in (members, (name,)):
        found = [spelling.get(member) or spelling.get(name_key(member)) for member in wanted]
        if all(found):
            return [part for part in found if part]
    return []
