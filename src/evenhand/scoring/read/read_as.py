"""What a user may settle about the reading of files."""

from collections.abc import Mapping

from evenhand.core.errors import InputError, check_choice
from evenhand.core.options import option
from evenhand.files.images.units import MM_PER_UNIT

# An item with no choices takes a name: a team's, or that of a folder of points.
CHOICES: Mapping[str, tuple[str, ...]] = {
    "teams": ("one", "folders"),
    "names": ("exact", "loose"),
    "unit": tuple(MM_PER_UNIT),
    "matrix": ("sform", "qform"),
    "place": ("header", "indices"),
    "pixels": ("stored", "shown"),
    "segments": ("names", "numbers"),
    "absent": ("empty", "unannotated"),
    "grid": (),
    "doubts": ("checked",),
    "points": (),
    "field": ("voxels", "LPS", "RAS", "LPS-positions", "RAS-positions"),
}


def checked_read_as(read_as: Mapping[str, str] | None) -> dict[str, str]:
    if not isinstance(read_as, Mapping | None):
        raise InputError(f"Give {option('read_as')} by item, as in {option('read_as', {'matrix': 'qform'})}.")
    for item, value in (read_as or {}).items():
        check_choice(f"item of {option('read_as')}", item, CHOICES)
        check_choice(item, value, CHOICES[item] or [value])
    return dict(read_as or {})
