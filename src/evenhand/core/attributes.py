"""Clinical attributes: what a column's name says, the spellings of one value, and the usual bands."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from evenhand.core.words import name_key

UNKNOWN = "unknown"

_COLUMNS = {
    "sex": r"(patients?|subject|biological)?(sex|gender)(atbirth)?",
    "age": r"(patients?|subject)?age(at(scan|exam|study|diagnosis|imaging))?(in)?(y|yrs?|years?)?",
    "size": r"(tumou?r|lesion|nodule|mass)?(size|diameter)(in)?(mm|cm)?",
    "location": r"(tumou?r|lesion|nodule)?(location|locali[sz]ation)",
    "phase": r"(contrast|ct|scan|imaging)?phase",
    "thickness": r"(slice)?thickness(in)?(mm)?",
    "manufacturer": r"(scanner|device)?(manufacturer|vendor|make)",
    "race": r"race|ethnicity|raceethnicity",
    "centre": r"(cent(re|er)|site|hospital|institut(e|ion))(id|name|code)?",
}

# A value's standard name, and a pattern for the whole of its `name_key`.
_SPELLINGS = {
    "sex": {
        "female": r"f|fem|females?|wom[ae]n|w|girl|weiblich|femme|féminin|femenino|mujer|女性?",
        "male": r"m|males?|m[ae]n|boy|männlich|homme|masculino?|hombre|男性?",
        "other": r"o|other",
        UNKNOWN: r"u",
    },
    "phase": {
        "non-contrast": r"(non?|pre|without)contrast(enhanced)?|(un|non)enhanced|native?|plain|nc|ncct|none",
        "arterial": r"arterial|art|ap?",
        "portal venous": r"portal(venous|vein)?|(porto)?venous|pvp?",
        "delayed": r"delay(ed)?|equilibrium",
    },
    "manufacturer": {
        "Siemens": r"siemens.*",
        "GE": r"ge(medical.*|health.*|hc|ms)?|generalelectric.*",
        "Philips": r"phill?ips.*",
        "Canon": r"canon.*",
        "Toshiba": r"toshiba.*",
        "Hitachi": r"hitachi.*",
        "United Imaging": r"unitedimaging.*|uih",
    },
    "location": {
        "left": r"l|lt|left(side)?",
        "right": r"r|rt|right(side)?",
        "head": r"(pancrea(s|tic))?head|headof(the)?pancreas",
        "body": r"(pancrea(s|tic))?body|bodyof(the)?pancreas",
        "tail": r"(pancrea(s|tic))?tail|tailof(the)?pancreas",
        "left lobe": r"left(hepatic|liver)?lobe",
        "right lobe": r"right(hepatic|liver)?lobe",
        **{
            f"segment {number}": rf"(hepatic|liver)?(s|seg|segment)({number}|{roman})"
            for number, roman in enumerate(("i", "ii", "iii", "iv", "v", "vi", "vii", "viii"), 1)
        },
    },
    "race": {
        "Black": r"black|(blackor|black)?africanamerican",
        "White": r"white|(white)?caucasian",
    },
}
_NOT_KNOWN = r"unknown|unk|not(known|reported|recorded|stated|specified|available)|unspecified"

# A band holds its lower edge. Ages are in years, lengths in millimetres.
PRESET_EDGES: dict[str, tuple[float, ...]] = {
    "age": (18, 40, 60, 80),
    "size": (20, 40),
    "thickness": (1.5, 3, 5),
}

_QUANTITY = re.compile(r"(\d+(?:\.\d+|,\d{1,2})?)\s*([a-z+./ -]*)")
_YEARS = {
    r"\+?|y|yo|y/o|y\.o\.|-?(yrs?|years?)([ -]old)?": 1.0,
    r"m|mo|months?": 1 / 12,
    r"w|wks?|weeks?": 7 / 365.25,
    r"d|days?": 1 / 365.25,
}


def attribute_kind(column: str) -> str | None:
    """One of sex, age, size, location, phase, thickness, manufacturer, race and centre, or None."""
    key = name_key(column)
    return next((kind for kind, pattern in _COLUMNS.items() if re.fullmatch(pattern, key)), None)


def standard_value(kind: str | None, text: str) -> str | None:
    """The standard name of a known spelling: `F` is "female". Codes such as 1 are not guessed."""
    key = name_key(text)
    if kind == "phase":
        key = key.removesuffix("phase")
    if re.fullmatch(_NOT_KNOWN, key):
        return UNKNOWN
    spellings = _SPELLINGS.get(kind or "", {})
    return next((name for name, pattern in spellings.items() if re.fullmatch(pattern, key)), None)


def spelling_key(kind: str | None, text: str) -> str:
    """Equal for two spellings of one value. Signs and numbers' punctuation count: `ER+` is not `ER-`."""
    if standard := standard_value(kind, text):
        return standard
    return re.sub(r"(?<=[^\W\d])[\s_-]+(?=[^\W\d])|[\s_]+", " ", text.casefold()).strip()


def age_years(text: str) -> float | None:
    """Read `45`, `45 years`, DICOM's `045Y` or `018M`, and a de-identified `>89`; None for anything else."""
    if re.fullmatch(r"(> ?89|(>=?|≥) ?90)", text.strip()):
        return 90.0
    if found := _QUANTITY.fullmatch(text.strip().casefold()):
        for unit, years in _YEARS.items():
            if re.fullmatch(unit, found[2].strip()):
                return float(found[1].replace(",", ".")) * years
    return None


def length_in(unit: str, text: str) -> float | None:
    """Read `12`, `12 mm` or `1.2 cm` in `unit`, which is "mm" or "cm" and is that of a bare number."""
    millimetres = {"mm": 1, "cm": 10}
    found = _QUANTITY.fullmatch(text.strip().casefold())
    if not found or (stated := found[2].strip() or unit) not in millimetres:
        return None
    return round(float(found[1].replace(",", ".")) * millimetres[stated] / millimetres[unit], 9)


def band_labels(edges: Sequence[float]) -> list[str]:
    """Name the bands that `numpy.searchsorted(edges, values, side="right")` numbers."""
    names = [f"{edge:.10g}" for edge in edges]
    return [f"<{names[0]}", *(f"{low} to <{high}" for low, high in pairwise(names)), f">={names[-1]}"]


def band_limits(label: str) -> tuple[float, float] | None:
    """The inverse of `band_labels`, for one label."""
    number = r"(-?\d[\d.e+-]*)"
    found = re.fullmatch(rf"(?:{number} to )?<{number}|>={number}", label)
    try:
        return (float(found[1] or found[3] or -math.inf), float(found[2] or math.inf)) if found else None
    except ValueError:
        return None
