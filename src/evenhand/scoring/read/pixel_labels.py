"""How the pixels of a picture become labels, so that every encoding of one picture gives the same ones."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from evenhand.core.arrays import Ints
from evenhand.files.images.image import COLOUR, Image, Inference
from evenhand.files.images.pictures import EITHER_PIXELS
from evenhand.geometry.masks import Mask, Shape, encode, union
from evenhand.scoring.jobs import Recipe

WHITES = (1, 2**8 - 1, 2**16 - 1)
INDICES, SHOWN = "the palette's indices", "the greys or colours shown"


class Translation(NamedTuple):
    labels: Mapping[int, int]  # for each stored value in use
    read_as: str
    why: str

    @property
    def line(self) -> Inference:
        changes = any(stored != label for stored, label in self.labels.items())
        return Inference("labels", self.read_as, self.why, EITHER_PIXELS, changes or self.read_as == INDICES)


def label_text(label: int, *, is_picture: bool = True) -> str:
    return f"#{label - COLOUR:06x}" if is_picture and COLOUR <= label < 2 * COLOUR else str(label)


def stored_values(masks: Mapping[int, Mask], shape: Shape) -> list[int]:
    return [0] * (sum(mask.size for mask in masks.values()) < math.prod(shape)) + list(masks)


def own_translation(image: Image, used: list[int], recipe: Recipe) -> Translation:
    """Where there is no reference to go by. A palette only colours the labels, unless it was made from a picture."""
    stored, chosen = {value: value for value in used}, recipe.read_as.get("pixels")
    if image.palette is None:
        return Translation(stored, "the stored values", "you said so" if chosen else "there is no palette")
    shown = {value: int(image.palette[value]) for value in used}
    if chosen:
        return Translation(shown, SHOWN, "you said so")
    colours = list(shown.values())
    if image.palette[0] and len(set(colours)) == len(colours) and (0 in colours or max(colours) < COLOUR):
        return Translation(shown, SHOWN, "the palette does not start with black, so it is no list of labels")
    return Translation(stored, INDICES, "index 0 is the background")


def translation_for(
    image: Image, used: list[int], recipe: Recipe, palette: Ints | None, labels: set[str]
) -> Translation:
    """The reading that gives the references' labels. `palette` is the reference's, if its indices are those."""
    own, known = own_translation(image, used, recipe), {"0", *labels, *recipe.legend.get("labels", ())}
    known |= {member for members in recipe.regions.values() for member in members}
    if recipe.read_as.get("pixels") == "stored" or (image.palette is None and palette is None):
        return own
    shown = {value: value if image.palette is None else int(image.palette[value]) for value in used}
    readings = [own] if image.palette is None else []
    if len(set(shown.values())) == len(shown) or image.palette is None:
        if palette is not None and np.isin(list(shown.values()), palette).all():
            alike = {value: _index_of(colour, palette, value) for value, colour in shown.items()}
            readings.append(
                Translation(alike, "the reference's index of each colour", "its palette has them all")
            )
        readings.append(Translation(shown, SHOWN, "they are the references' labels"))
    readings.append(Translation({value: value for value in used}, INDICES, "they are the references' labels"))
    # Only some references were looked at, so a rare label may lie among those that were seen.
    highest = max((int(label) for label in known if label.isdecimal() and int(label) < 2**7), default=0)

    def fits(reading: Translation) -> bool:
        labels = with_sole_label(reading, recipe).labels.values()
        return all(label <= highest or label_text(label) in known for label in labels)

    return next(filter(fits, readings), own)


def with_sole_label(translation: Translation, recipe: Recipe) -> Translation:
    """White is 1, 255 or 65535, by the depth of the file. Where the references have one label, it is that."""
    sole, marks = recipe.legend.get("sole_label"), set(translation.labels.values()) - {0}
    if not sole or len(marks) != 1 or sole in marks:
        return translation
    if not (max(marks) in WHITES or (max(marks) >= COLOUR and sole in WHITES)):
        return translation
    labels = {value: sole if label else 0 for value, label in translation.labels.items()}
    why = "the picture is two-tone, and the references have that one label"
    return Translation(labels, f"black as the background, the rest as {label_text(sole)}", why)


def translated(masks: Mapping[int, Mask], translation: Translation, shape: Shape) -> dict[int, Mask]:
    parts = defaultdict(list)
    for value, label in translation.labels.items():
        if label:
            parts[label].append(
                masks[value] if value else encode(~union(shape, [*masks.values()]).dense()).mask
            )
    return {label: union(shape, parts[label]) for label in sorted(parts)}


def _index_of(colour: int, palette: Ints, own: int) -> int:
    return own if own < len(palette) and palette[own] == colour else int(np.argmax(palette == colour))
