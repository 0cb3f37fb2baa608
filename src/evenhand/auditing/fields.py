"""The kinds of value in a card, each read as people type it.

Every kind keeps three states apart: a value, `None` (not reported) and `NOT_APPLICABLE`.
"""

import datetime
import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, Any, Final, Literal

from pydantic import BeforeValidator, WithJsonSchema

from evenhand.auditing.vocabulary import Vocabulary, usual_names
from evenhand.core.errors import suggest
from evenhand.core.words import name_key, shortened

NOT_APPLICABLE: Final = "not applicable"
NotApplicable = Literal["not applicable"]
NOT_FOUND: Final = "not found"  # by a draft; only a person can say "not reported"
MAX_COUNT = 10**12
MAX_TEXT = 2**20  # characters

_UNREPORTED = {
    *("", "notreported", "unreported", "unknown", "notknown", "notstated", "nr", "null"),
    *("tbd", "tba", "tbc", "todo", "pending", "undecided"),
    *(
        lead + verb
        for lead in ("tobe", "notyet")
        for verb in ("announced", "confirmed", "decided", "determined")
    ),
}
_INAPPLICABLE = {"notapplicable", "na", "doesnotapply"}
_YES, _NO = {"true", "yes", "y", "1"}, {"false", "no", "n", "0"}
_STATUS_WORDS = {
    **dict.fromkeys((*_YES, "reported", "full"), "reported"),
    **dict.fromkeys((*_NO, "missing"), "missing"),
    **dict.fromkeys(("partial", "partly", "partially"), "partial"),
}
# 06/10/2024 is not among them: it is June to some and October to others.
_DATE_FORMS = [
    (form.replace("MONTH", month), 10 if "%d" in form else 7)
    for form in ("%d.%m.%Y", "%d MONTH %Y", "MONTH %d %Y", "MONTH %Y")
    for month in ("%b", "%B")
]


def is_unreported(value: Any) -> bool:
    """Whether a value says no more than leaving the field out would."""
    if isinstance(value, float):
        return math.isnan(value)
    if isinstance(value, str):
        return name_key(value) in _UNREPORTED and not any(
            unicodedata.category(sign) == "Sc" for sign in value
        )
    return value is None


def is_inapplicable(value: Any) -> bool:
    return isinstance(value, str) and name_key(value) in _INAPPLICABLE


def items_of(value: Any) -> tuple[Any, ...]:
    """The items of a list field; none if it is not reported or not applicable."""
    return value if isinstance(value, tuple) else ()


def optional(read: Callable[[Any], Any]) -> BeforeValidator:
    """Read a value that may also be not reported or not applicable."""
    return BeforeValidator(
        lambda value: (
            None if is_unreported(value) else NOT_APPLICABLE if is_inapplicable(value) else read(value)
        )
    )


def schema(*shapes: Mapping[str, Any], inapplicable: bool = True) -> WithJsonSchema:
    words = ["not reported", NOT_APPLICABLE] if inapplicable else ["not reported"]
    return WithJsonSchema({"anyOf": [*shapes, {"enum": words}, {"type": "null"}]})


def read_text(value: Any) -> str:
    if isinstance(value, bool):
        raise ValueError("should be text, not yes or no")
    if not isinstance(value, str | int | float | datetime.date):
        raise ValueError("should be text. Put quotes around text that holds a colon")
    if len(str(value)) > MAX_TEXT:
        raise ValueError(f"is longer than the limit of {MAX_TEXT:,} characters")
    return re.sub(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f]", "", str(value)).strip()


def read_flag(value: Any) -> bool | None:
    if is_unreported(value):
        return None
    key = name_key(str(value))
    if isinstance(value, str | int) and key in _YES | _NO:
        return key in _YES
    raise ValueError(f'should be true or false, not "{shortened(str(value))}". Leave it out if unknown')


def read_number(value: Any) -> float:
    if isinstance(value, str):
        text = value.strip()
        if re.fullmatch(r"[1-9]\d{0,2}([,'\s]\d{3})+(\.\d+)?", text):
            value = float(re.sub(r"[,'\s]", "", text))
        elif re.fullmatch(r"\d+([.,]\d+)?", text):
            value = float(text.replace(",", "."))
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= MAX_COUNT:
        raise ValueError(f'should be a number from 0 to {MAX_COUNT:,}, not "{shortened(str(value))}"')
    return float(value)


def read_count(value: Any) -> int:
    if isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", value.strip()):
        raise ValueError(f'"{value}" could be a decimal or thousands. Write thousands with no separator')
    number = read_number(value)
    if not number.is_integer():
        raise ValueError(f"should be a whole number, not {number:g}. Write thousands with no separator")
    return int(number)


def _read_version(value: Any, newest: int) -> int:
    if (version := str(value).strip().removesuffix(".0")) not in map(str, range(1, newest + 1)):
        raise ValueError(
            f"is the version of the file format, and this evenhand reads {'up to ' * (newest > 1)}{newest}. "
            "Correct it, or upgrade evenhand"
        )
    return int(version)


def _read_year(value: Any) -> int:
    if not 1900 <= (year := read_count(value)) <= 2200:
        raise ValueError(f"should be a year such as 2024, not {year}")
    return year


def _read_date(value: Any) -> str:
    text = read_text(value)
    for form, length in _DATE_FORMS:
        with suppress(ValueError):
            return datetime.datetime.strptime(text.replace(",", ""), form).isoformat()[:length]
    match = re.fullmatch(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?)(?:[T ][\d:.+Z-]+)?)?)?", text)
    with suppress(ValueError):
        if match and not isinstance(value, float):  # 2021.10 would have become 2021.1
            date = datetime.date(*(int(part or 1) for part in match.groups()))
            return date.isoformat()[: 10 if match[3] else 7 if match[2] else 4]
    raise ValueError(f'should be a date such as 2024-10-06, 2024-10 or 2024, not "{shortened(text)}"')


def read_described(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(read_text(item) for item in value) or "missing"
    text = str(value) if isinstance(value, bool) else read_text(value)
    return _STATUS_WORDS.get(name_key(text), text)


def read_items(value: Any, separators: str = ";,") -> tuple[str, ...]:
    """Read a list, or one text that holds several items."""
    items = value if isinstance(value, list | tuple) else re.split(f"[{separators}\n]", read_text(value))
    return tuple(dict.fromkeys(read_text(item) for item in items if not is_unreported(item)))


def vocabulary(terms: Vocabulary, *, closed: bool = False) -> Callable[[Any], tuple[str, ...] | None]:
    """Read a list of terms, each under its usual name. An open vocabulary keeps other terms as written."""
    usual = usual_names(terms)

    def read(value: Any) -> tuple[str, ...] | None:
        items = read_items("none" if value is False else value)
        for item in items:
            if closed and name_key(item) not in usual:
                raise ValueError(f'"{shortened(item)}" is not known. {suggest(item, terms)}')
        return tuple(dict.fromkeys(usual.get(name_key(item), item) for item in items)) or None

    return read


STRING, STRINGS = {"type": "string"}, {"type": "array", "items": {"type": "string"}}
_WHOLE = {"type": "integer", "minimum": 0}

Version = Annotated[Literal[1], BeforeValidator(lambda value: _read_version(value, 1))]
CardVersion = Annotated[Literal[1, 2], BeforeValidator(lambda value: _read_version(value, 2))]
Flag = Annotated[bool | None, BeforeValidator(read_flag), schema({"type": "boolean"}, inapplicable=False)]
Answer = Annotated[bool | NotApplicable | None, optional(read_flag), schema({"type": "boolean"})]
Text = Annotated[str | None, optional(read_text), schema(STRING)]
Count = Annotated[int | NotApplicable | None, optional(read_count), schema(_WHOLE)]
Year = Annotated[int | NotApplicable | None, optional(_read_year), schema(_WHOLE)]
Number = Annotated[
    float | NotApplicable | None, optional(read_number), schema({"type": "number", "minimum": 0})
]
Date = Annotated[str | None, optional(_read_date), schema(STRING, {"type": "integer"})]
# The description itself, or one word for how fully it is given elsewhere.
Described = Annotated[
    str | None,
    optional(read_described),
    schema({"enum": ["reported", "partial", "missing"]}, STRING, STRINGS, {"type": "boolean"}),
]
Items = tuple[str, ...] | NotApplicable | None
# Split at semicolons alone, since "Korea, Republic of" is one name.
Names = Annotated[Items, optional(lambda value: read_items(value, ";") or None), schema(STRINGS, STRING)]
