"""What only all references together can tell: the names of their segments, and the labels of their pictures."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from evenhand.core.errors import check_choice
from evenhand.core.problems import Problem
from evenhand.core.words import name_key
from evenhand.files.images import open_image
from evenhand.files.images.itk import nrrd_header, segment_names
from evenhand.geometry.grids import Realignment
from evenhand.metrics.mask_pair import MaskPair
from evenhand.scoring.jobs import Legend, Recipe
from evenhand.scoring.read import pixel_labels
from evenhand.scoring.read.case_images import TEAMS_GRIDS
from evenhand.scoring.read.companions import without_companions
from evenhand.scoring.read.submissions import WHOLE, Files, Source, Submissions, Submitted

SAMPLE = 50  # references whose pixels are looked at before any is scored
_PICTURES, _OF_SEGMENTS = (".png", ".tif", ".tiff"), (".nrrd", ".dcm")


def surveyed(recipe: Recipe, submissions: Submissions) -> tuple[Legend, Submissions]:
    """A reference without voxels also gets the teams' files, to be drawn on. A bad one is left to its worker."""
    legend, references = Legend(), dict(submissions.references)
    if recipe.task.takes != MaskPair.holds:
        return legend, submissions
    numbers, spellings, owners = defaultdict(set), dict[str, str](), defaultdict(set)
    for case, files in submissions.references.items():
        if not _ends(first := next(iter(without_companions(files).values())), _OF_SEGMENTS):
            continue
        with suppress(Problem), open_image(first, recipe.read_as) as image:
            if image.drawn_on:
                references[case] = {**files, **_teams_files(recipe, submissions, case)}
            for number, name in image.names.items() if WHOLE in files else ():
                if key := name_key(name):
                    numbers[spellings.setdefault(key, name)].add(str(number))
                    owners[str(number)].add(key)
    if numbers and recipe.read_as.get("segments") != "numbers":
        legend["segments"] = {
            name: min(found) if len(found) == len(owners[min(found)]) == 1 else ""
            for name, found in numbers.items()
        }
        legend["by_name"] = not recipe.regions and _names_are_shared(recipe, submissions)
    is_numbered = recipe.task.sole_region and not recipe.task.confidence_map
    if not is_numbered and any(_ends(source, _PICTURES) for source in submissions.sources):
        legend |= _picture_labels(recipe, submissions)
    return legend, replace(submissions, references=references)


def _ends(source: Source | None, suffixes: tuple[str, ...]) -> bool:
    return isinstance(source, Path) and source.name.lower().endswith(suffixes)


def _teams_files(recipe: Recipe, submissions: Submissions, case: str) -> Files:
    if chosen := recipe.read_as.get("grid"):
        check_choice("team", chosen, submissions.teams)
    entries = [cases[case] for team, cases in submissions.teams.items() if chosen in (None, team)]
    firsts = [next(iter(entry.files.values())) for entry in entries if isinstance(entry, Submitted)]
    usable = [path for path in firsts if isinstance(path, Path) and path.is_file()]
    return {f"{TEAMS_GRIDS}/{index}": path for index, path in enumerate(usable)}


def _names_are_shared(recipe: Recipe, submissions: Submissions) -> bool:
    """Slicer's segments go by their numbers as long as no prediction has names."""
    sides = [*submissions.references.values(), *(entry.files for entry in submissions.entries)]
    if "segments" in recipe.read_as or any(
        WHOLE not in files or _ends(files[WHOLE], (".dcm",)) for files in sides
    ):
        return True
    return any(_has_names(entry.files[WHOLE]) for entry in submissions.entries)


def _has_names(source: Source) -> bool:
    if isinstance(source, Path) and _ends(source, (".nrrd",)) and source.is_file():
        with suppress(Problem, OSError, ValueError), source.open("rb") as file:
            return any(segment_names(nrrd_header(file)[1]).values())
    return False


def _picture_labels(recipe: Recipe, submissions: Submissions) -> Legend:
    samples = list(islice(filter(None, _labels_of_references(recipe, submissions)), SAMPLE))
    counts = Counter(label for labels in samples for label in labels)
    legend = Legend(labels=[pixel_labels.label_text(label) for label in sorted(counts)])
    whites = {str(white) for white in pixel_labels.WHITES}
    told_apart = (
        len({frozenset(whites & set(members)) for members in recipe.regions.values()} - {frozenset()}) > 1
    )
    two_tone = all(len(labels) == 1 for labels in samples) and (
        len(counts) == 1 or whites >= {*map(str, counts)}
    )
    if samples and two_tone and not told_apart and recipe.read_as.get("pixels") != "stored":
        legend["sole_label"] = counts.most_common(1)[0][0]
    return legend


def _labels_of_references(recipe: Recipe, submissions: Submissions) -> Iterator[set[int]]:
    """In an order that mixes the cases, whose names often start with their class."""
    for case in sorted(submissions.references, key=lambda case: zlib.crc32(case.encode(errors="replace"))):
        labels = set[int]()
        if WHOLE in (files := submissions.references[case]):
            with suppress(Problem), open_image(files[WHOLE], recipe.read_as) as image:
                masks = image.masks(Realignment(shape=image.grid.shape))
                used = pixel_labels.stored_values(masks, image.grid.shape)
                labels.update(pixel_labels.own_translation(image, used, recipe).labels.values())
        yield labels - {0}
