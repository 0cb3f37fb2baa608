"""Units of length, as headers spell them."""

import re
from dataclasses import replace

from evenhand.core.words import name_key, shortened
from evenhand.files.images.image import Inference, ReadAs
from evenhand.geometry.grids import VoxelGrid

MM_PER_UNIT = {"nm": 1e-6, "um": 1e-3, "mm": 1.0, "cm": 10.0, "dm": 100.0, "m": 1000.0, "inch": 25.4}
_PREFIXES = {"nano": "n", "micro": "u", "milli": "m", "centi": "c", "deci": "d", None: ""}
_SPELLINGS = {"μm": "um", "u00b5m": "um", "micron": "um", "microns": "um", "in": "inch", "inches": "inch"}
_IN_FULL = re.compile(r"(nano|micro|milli|centi|deci)?met(?:er|re)s?")


def unit_named(text: str) -> str | None:
    """Its key in `MM_PER_UNIT`; None if it is no length."""
    key = name_key(text)
    key = f"{_PREFIXES[match[1]]}m" if (match := _IN_FULL.fullmatch(key)) else _SPELLINGS.get(key, key)
    return key if key in MM_PER_UNIT else None


def with_unit(grid: VoxelGrid, stated: str | None, read_as: ReadAs, reading: list[Inference]) -> VoxelGrid:
    """A grid with the header's own numbers, in mm."""
    unit = read_as.get("unit") or (stated and unit_named(stated))
    why = "the header says so" if unit else "the header states none"
    why = f'the header\'s "{shortened(stated)}" is no unit of length' if stated and not unit else why
    line = Inference("unit", unit or "mm", "you said so" if "unit" in read_as else why, "--read-as unit=UNIT")
    reading.append(line._replace(decisive=bool(unit or stated) and unit != "mm"))
    if not unit:
        return grid
    return replace(grid, unit=1.0) if unit == "mm" else grid.in_unit(MM_PER_UNIT[unit])
