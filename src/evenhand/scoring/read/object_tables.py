"""Points and boxes from a table, with a row for each."""

from collections.abc import Iterable
from itertools import compress

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.errors import InputError
from evenhand.core.reading import NOT_USED, record_reading
from evenhand.core.words import quoted
from evenhand.files.columns import without_summary_rows
from evenhand.files.grid import Grid
from evenhand.scoring.read.object_rows import ObjectFile

CASE_COLUMNS = (
    "case", "case_id", "seriesuid", "series_uid", "image_id", "image", "image_name", "file_name", "scan", "scan_id",
    "patient_id", "patient", "subject",
)  # fmt: skip
_CONFIDENCES = ("confidence", "probability", "score", "prob", "conf")
_CLASSES = ("class", "class_name", "category", "category_id", "class_id", "label")
_CENTRES = ("coord{}", "center_{}", "centre_{}", "{}_center", "{}_centre", "c{}", "world_{}")
_PLAIN = ("{}", "{}_mm")
_CORNERS = (("{}_min", "{}_max"), ("min_{}", "max_{}"), ("{}1", "{}2"), ("{}0", "{}1"))
_SIDES = (("width", "w"), ("height", "h"), ("depth", "d"))
_UNKNOWN_DIAMETER = 10.0  # mm: what a negative one stands for
EXPECTED = (
    *CASE_COLUMNS,
    *(form.format(axis) for form in (*_CENTRES, *_PLAIN, *sum(_CORNERS, ())) for axis in "xyz"),
)


def geometry_columns(grid: Grid) -> tuple[str, list[str], list[str]] | None:
    """How the table places its objects, the columns of the place, and those of a box's other corner or sides."""
    for low, high in _CORNERS:
        if (first := _axes(grid, [low])) and (second := _axes(grid, [high])):
            return "two corners", first, second
    sides = [column for names in _SIDES if (column := grid.find(names))]
    for way, forms in (("centre", _CENTRES), ("low corner", _PLAIN)):
        if first := _axes(grid, forms):
            return (f"{way} and sides", first, sides) if len(sides) > 1 else ("points", first, [])
    return None


def table_objects(grid: Grid) -> ObjectFile:
    """A row with no coordinate at all names a case that has no object."""
    if not (geometry := geometry_columns(grid)) or len(geometry[2]) not in (0, len(geometry[1])):
        raise InputError(
            f"{grid.source} has the columns {quoted(grid.columns)}. Give x and y for points, or x_min, y_min, x_max "
            "and y_max for boxes, and in 3D the same for z."
        )
    way, first, second = geometry
    roles = {
        "case": grid.find(CASE_COLUMNS),
        "confidence": grid.find(_CONFIDENCES),
        "class": grid.find(_CLASSES),
        "diameter": None if second else grid.find(["diameter", "diameter_mm"]),
        "radius": None if second else grid.find(["radius", "radius_mm"]),
    }
    if roles["case"]:
        whole, grid = grid, without_summary_rows(grid, roles["case"])
        if len(grid.rows) < len(whole.rows):
            record_reading(grid.source, "rows such as a total", NOT_USED, "they are no case", decisive=True)
    place = ", ".join([*first, *second])
    record_reading(grid.source, f"columns {place}", way, "their headings", decisive=way.endswith("sides"))
    for column in (column for column in grid.columns if column not in (*first, *second)):
        role = next((role for role, found in roles.items() if found == column), NOT_USED)
        record_reading(grid.source, f'column "{column}"', role, "its heading")
    numbers = np.column_stack([grid.numbers(column) for column in (*first, *second)])
    used = np.asarray(~np.isnan(numbers).all(axis=1))
    low, sides = np.hsplit(numbers[used], [len(first)])
    if way == "two corners":
        sides = sides - low
    elif way == "centre and sides":
        low = low - sides / 2

    def numeric(role: str) -> Floats | None:
        return grid.numbers(column)[used] if (column := roles[role]) else None

    radius, diameter = numeric("radius"), numeric("diameter")
    if radius is None and diameter is not None:
        radius = np.where(diameter < 0, _UNKNOWN_DIAMETER, diameter) / 2
    cases = grid.required(roles["case"], "case").to_list() if roles["case"] else None
    return ObjectFile(
        low,
        sides if second else None,
        numeric("confidence"),
        radius,
        classes=grid.text(roles["class"]).fill_null("").filter(used).to_list() if roles["class"] else None,
        cases=cases and list(compress(cases, used)),
        all_cases=sorted(set(cases or ())),
        numbered_cases=roles["case"] == grid.find(["image_id"]),
        numbered_classes=roles["class"] == grid.find(["category_id"]),
    )


def _axes(grid: Grid, forms: Iterable[str]) -> list[str]:
    for form in forms:
        x, y, z = (grid.find([form.format(axis)]) for axis in "xyz")
        if x and y:
            return [x, y, z] if z else [x, y]
    return []
