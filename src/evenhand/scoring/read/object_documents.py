"""Points and boxes from JSON: COCO's annotations and results, and Grand Challenge's points and boxes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.errors import InputError
from evenhand.core.reading import record_reading
from evenhand.scoring.read.object_rows import ObjectFile

_OWN_KEYS = ("points", "boxes", "point", "corners")
_SEVERAL_CLASSES = re.compile(r"\d+( ?- ?\d+)+")


def document_objects(document: Any, source: str) -> ObjectFile:
    try:
        if isinstance(document, dict) and "categories_1" in document:
            found, way = _coco_with_class_sets(document), "COCO, with several sets of classes"
        elif isinstance(document, dict) and _has_class_sets(document.get("boxes")):
            found, way = (
                _boxes_with_class_sets(document["boxes"]),
                "boxes with several classes, and the image as z",
            )
        elif isinstance(document, dict) and "annotations" in document:
            found, way = (
                _coco(document["annotations"], document.get("images"), document.get("categories")),
                "COCO",
            )
        elif (
            isinstance(document, list)
            and document
            and isinstance(document[0], dict)
            and "bbox" in document[0]
        ):
            found, way = _coco(document, None, None), "COCO's results"
        elif isinstance(document, list) or any(key in document for key in _OWN_KEYS):
            found, way = _marks(_entries(document)), "Grand Challenge's points or boxes"
        else:
            by_case = {str(case): _entries(marks) for case, marks in document.items()}
            found, way = (
                _marks([mark for marks in by_case.values() for mark in marks]),
                "points or boxes by case",
            )
            cases = [case for case, marks in by_case.items() for _ in marks]
            found = replace(found, cases=cases, all_cases=sorted(by_case))
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except (KeyError, TypeError, ValueError, AttributeError, IndexError, OverflowError) as error:
        lack = f' An entry lacks "{error.args[0]}".' if isinstance(error, KeyError) else ""
        raise InputError(
            f"{source} is not COCO's JSON, nor Grand Challenge's points or boxes.{lack} Write it as one of these."
        ) from None
    record_reading(source, "format", way, "its keys")
    return found


def _coco(annotations: Sequence[Mapping[str, Any]], images: Any, categories: Any) -> ObjectFile:
    """A box is its low corner and its sides: four numbers, or six in 3D."""
    case_ids = _names(images, lambda image: _stem(image.get("file_name", image["id"])))
    class_ids = _names(categories, lambda category: str(category.get("name", category["id"])))
    low, sides = np.hsplit(_coordinates([entry["bbox"] for entry in annotations], (4, 6)), 2)
    cases, classes = (
        [ids.get(number := _id(entry[key]), number) for entry in annotations]
        for key, ids in (("image_id", case_ids), ("category_id", class_ids))
    )
    if case_ids and not set(cases) <= set(case_ids.values()):
        raise InputError('an annotation has an "image_id" that is not among the "images". Add the image.')
    return ObjectFile(
        low,
        sides,
        _optional(annotations, "score"),
        crowd=np.array([bool(entry.get("iscrowd")) for entry in annotations]),
        classes=classes,
        cases=cases,
        all_cases=list(case_ids.values()) or sorted(set(cases)),
        case_ids=case_ids,
        class_ids=class_ids,
        numbered_cases=not case_ids,
        numbered_classes=not class_ids,
    )


def _coco_with_class_sets(document: Mapping[str, Any]) -> ObjectFile:
    """A box counts once in each set, with the class SET/ID."""
    sets = [key.removeprefix("categories_") for key in document if key.startswith("categories_")]
    annotations = [
        {**entry, "category_id": f"{number}/{_id(entry[f'category_id_{number}'])}"}
        for entry in document["annotations"]
        for number in sets
    ]
    categories = [
        {"id": f"{number}/{_id(entry['id'])}"}
        for number in sets
        for entry in document[f"categories_{number}"]
    ]
    return _coco(annotations, document.get("images"), categories)


def _has_class_sets(boxes: Any) -> bool:
    names = (box.get("name") if isinstance(box, dict) else None for box in boxes or [None])
    return all(_SEVERAL_CLASSES.fullmatch(str(name)) for name in names)


def _boxes_with_class_sets(boxes: Sequence[Mapping[str, Any]]) -> ObjectFile:
    """Results for `_coco_with_class_sets`: a name such as 0-7-2 has an id from each set, and z is the image's."""
    flat = _marks([{**box, "corners": [corner[:2] for corner in box["corners"]]} for box in boxes])
    results = [
        {
            "image_id": box["corners"][0][2],
            "category_id": f"{number}/{int(id)}",
            "bbox": [*low, *sides],
            "score": box.get("probability"),
        }
        for box, low, sides in zip(boxes, flat.low, np.asarray(flat.sides), strict=True)
        for number, id in enumerate(box["name"].split("-"), 1)
    ]
    return _coco(results, None, None)


def _names(entries: Any, name: Any) -> dict[str, str]:
    """By id, in their order. Where two share a name, all go by their ids."""
    names = {_id(entry["id"]): name(entry) for entry in sorted(entries or (), key=lambda entry: entry["id"])}
    return (
        names if all(names.values()) and len(set(names.values())) == len(names) else {id: id for id in names}
    )


def _id(number: Any) -> str:
    """An array of floats writes the id 1 as 1.0."""
    return str(int(number) if isinstance(number, float) and number.is_integer() else number)


def _stem(name: Any) -> str:
    return PurePosixPath(str(name).removesuffix(".gz")).stem


def _entries(document: Any) -> list[Mapping[str, Any]]:
    if isinstance(document, dict):
        several = next((document[key] for key in _OWN_KEYS[:2] if key in document), None)
        document = [document] if several is None else several
    if not isinstance(document, list):
        raise TypeError
    return [entry if isinstance(entry, dict) else {"point": entry} for entry in document]


def _marks(entries: Sequence[Mapping[str, Any]]) -> ObjectFile:
    names = [str(entry.get("name", "")) for entry in entries]
    shared: dict[str, Any] = {
        "confidence": _optional(entries, "probability"),
        "names": names if any(names) else None,
    }
    if not entries or "corners" not in entries[0]:
        return ObjectFile(_coordinates([entry["point"] for entry in entries], (2, 3)), **shared)
    corners = _coordinates([corner for entry in entries for corner in entry["corners"]], (2, 3))
    if {len(entry["corners"]) for entry in entries} != {4} or np.ptp(corners[:, 2:], axis=0).any():
        raise InputError("give each box four corners, and all boxes of a file the same z.")
    corners = corners[:, :2].reshape(-1, 4, 2)
    low, high = corners.min(axis=1, keepdims=True), corners.max(axis=1, keepdims=True)
    if not (np.isclose(corners, low) | np.isclose(corners, high)).all():
        raise InputError("a box is turned or not finite. Give boxes whose sides lie along the axes.")
    return ObjectFile(low[:, 0], (high - low)[:, 0], **shared)


def _coordinates(lists: Sequence[Any], lengths: tuple[int, ...]) -> Floats:
    numbers = np.array(lists, float) if lists else np.empty((0, lengths[0]))
    if numbers.ndim != 2 or numbers.shape[1] not in lengths:
        raise ValueError
    return numbers


def _optional(entries: Sequence[Mapping[str, Any]], key: str) -> Floats | None:
    values = [entry.get(key) for entry in entries]
    return None if values.count(None) == len(values) else np.array(values, float).reshape(len(values))
