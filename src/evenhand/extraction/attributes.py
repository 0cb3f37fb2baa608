"""The attributes that can be extracted, and the one spelling of each value."""

import math
import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from evenhand.core.attributes import UNKNOWN, age_years, length_in, standard_value
from evenhand.core.organs import ORGANS
from evenhand.core.words import name_key
from evenhand.extraction.claims import Value
from evenhand.extraction.rules.anatomy import location, organ_of_place
from evenhand.extraction.rules.mentions import LEXICON
from evenhand.extraction.rules.patient import OLDEST, RACES, race_of
from evenhand.extraction.rules.protocol import MULTIPHASE, PHASES, phases_in
from evenhand.extraction.rules.sentences import fold

MOST_ATTRIBUTES = 50
_TRUTH = {
    **dict.fromkeys(("true", "yes", "y", "1", "present"), True),
    **dict.fromkeys(("false", "no", "n", "0", "absent"), False),
}
_TYPES = {
    **{"bool": "boolean", "int": "integer", "float": "number", "string": "text", "str": "text"},
    **dict.fromkeys(("enum", "category", "categorical"), "choice"),
}


def _as_text(value: Any) -> Any:
    """YAML reads the choices yes, no and 1 as other things than text."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value) if isinstance(value, int | float) else value


class AttributeSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,63}$")
    type: Literal["boolean", "integer", "number", "choice", "text"]
    values: tuple[Annotated[str, BeforeValidator(_as_text), Field(min_length=1)], ...] = Field(
        default=(), max_length=200
    )
    description: str = Field(default="", max_length=1000)

    @model_validator(mode="before")
    @classmethod
    def _usual_spellings(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        fields = {
            "values" if name_key(str(key)) in ("allowedvalues", "allowed") else str(key).lower(): value
            for key, value in fields.items()
        }
        kind = str(fields.get("type", "")).lower()
        kind = _TYPES.get(kind, kind)
        return fields | {"type": "choice" if fields.get("values") and kind in ("", "text") else kind}

    @model_validator(mode="after")
    def _values_fit_the_type(self) -> Self:
        if (self.type == "choice") != bool(self.values):
            raise ValueError('give "values" with the type "choice", and only with it')
        return self


BUILT_IN = (
    AttributeSpec(name="age", type="number", description="the patient's age in years"),
    AttributeSpec(
        name="sex", type="choice", values=("female", "male", "other"), description="the patient's sex"
    ),
    AttributeSpec(
        name="race", type="choice", values=tuple(RACES), description="race or ethnicity, only if written"
    ),
    AttributeSpec(
        name="tumour_present",
        type="boolean",
        description=(
            "whether this scan shows a tumour, mass or metastasis, or a finding reported as probably one, such "
            "as LI-RADS or PI-RADS 4 or 5; cysts, lymph nodes and tumours of the past do not count; null if "
            "a finding is indeterminate"
        ),
    ),
    AttributeSpec(name="tumour_size_mm", type="number", description="its longest diameter today, in mm"),
    AttributeSpec(
        name="tumour_organ",
        type="choice",
        values=ORGANS,
        description="the organ of the largest primary tumour",
    ),
    AttributeSpec(
        name="tumour_location",
        type="text",
        description="its place in the organ, such as head, segment 7 or left upper pole",
    ),
    AttributeSpec(name="tumour_count", type="integer", description="the number of tumours in that organ"),
    AttributeSpec(name="phase", type="choice", values=PHASES, description="the contrast phase of this scan"),
    AttributeSpec(name="scanner", type="text", description="the scanner's maker and model"),
    AttributeSpec(name="slice_thickness_mm", type="number", description="the slice thickness in mm"),
)
BUILT_IN_NAMES = frozenset(attribute.name for attribute in BUILT_IN)
TUMOUR_DETAILS = ("tumour_organ", "tumour_size_mm", "tumour_location", "tumour_count")


class AttributeFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1] = 1
    attributes: list[AttributeSpec] = Field(min_length=1, max_length=MOST_ATTRIBUTES)

    @model_validator(mode="after")
    def _names_are_new(self) -> Self:
        taken = {name_key(name) for name in ("case", *BUILT_IN_NAMES)}
        for attribute in self.attributes:
            if name_key(attribute.name) in taken:
                raise ValueError(f'the name "{attribute.name}" is taken. Choose another')
            taken.add(name_key(attribute.name))
        return self


def is_unstated(text: str, choices: Sequence[str] = ()) -> bool:
    """Whether the text stands for a missing value, as "unknown" does unless it is one of the `choices`."""
    is_missing = name_key(text) in ("", "na", "nan", "null") or standard_value(None, text) == UNKNOWN
    return is_missing and text not in choices


def parse_value(attribute: AttributeSpec, text: str) -> Value | None:
    """Read a value as a person or a header writes it. None if it is no value of this attribute."""
    text = " ".join(text.split())
    if attribute.type == "boolean":
        return _TRUTH.get(text.lower().removesuffix(".0"))
    if attribute.type in ("number", "integer"):
        return _number(attribute, text)
    if attribute.type == "choice":
        return _choice(attribute, text)
    if attribute.name == "tumour_location":
        return standard_value("location", text) or (
            location("liver", fold(text)) if organ_of_place(fold(text)) == "liver" else text.lower()
        )
    return text


def same_value(value: Value | None, other: Value | None) -> bool:
    if isinstance(value, str) and isinstance(other, str):
        return value.casefold() == other.casefold()
    if value is None or other is None or isinstance(value, str) or isinstance(other, str):
        return value is other
    return math.isclose(value, other, rel_tol=1e-6)


def by_name(attributes: Sequence[AttributeSpec], name: str) -> AttributeSpec | None:
    return next((attribute for attribute in attributes if _key(attribute.name) == _key(name)), None)


def _key(name: str) -> str:
    return name_key(name).replace("tumor", "tumour")


def _number(attribute: AttributeSpec, text: str) -> float | int | None:
    if re.fullmatch(r"(?i)\d+(\.\d+)?e[-+]?\d\d?", text):
        text = f"{float(text):f}"
    if attribute.name == "age":
        years = age_years(text)
        return round(years, 2) if years is not None and years <= OLDEST else None
    if attribute.name in ("tumour_size_mm", "slice_thickness_mm"):
        return length_in("mm", text) or None
    if not re.fullmatch(r"[-+]?\d{1,15}(?:\.\d+|,\d{1,2})?", text):
        return None
    number = float(text.replace(",", "."))
    if attribute.type == "number":
        return number
    return int(number) if number.is_integer() and abs(number) < 1e15 else None


def _choice(attribute: AttributeSpec, text: str) -> str | None:
    if exact := next((value for value in attribute.values if value.casefold() == text.casefold()), None):
        return exact
    found: str | None = None
    if attribute.name == "sex":
        found = standard_value("sex", text)
    elif attribute.name == "race":
        found = race_of(re.sub(r" (?:race|\(.*\))$", "", fold(text)))
    elif attribute.name == "phase":
        named = phases_in(fold(text) + " phase")
        found = standard_value("phase", text) or (MULTIPHASE if len(named) > 1 else next(iter(named), None))
    elif attribute.name == "tumour_organ":
        found = next((term.value for term in LEXICON.terms(fold(text)) if term.kind == "organ"), None)
    return found if found in attribute.values else None
