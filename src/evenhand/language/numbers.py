"""Whether a number that a model gives agrees with its quotation, in any language that writes digits."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, TypeAlias

from evenhand.language.quotations import Quotation

# "only": it is the one such number in the sentence. "open": a reader must judge, as where the sentence has
# several, or spells the number out. "differs": the quotation says another number.
Agreement: TypeAlias = Literal["only", "open", "differs"]

_NUMBER = r"\d+(?:[.,٫·]\d+)*"
_GROUPED = re.compile(r"(?<![\d.,])\d{1,3}(?:[ ,.'’]\d{3})+(?!\d)")
_MM = r"mm|мм|مم|ملم|毫米|ミリ|mill?[ií]m[eè]t[^\W\d]*|миллиметр[^\W\d]*"
_CM = r"cms?|см|سم|厘米|公分|センチ|[cz]ent[ií]m[eè]t[^\W\d]*|сантиметр[^\W\d]*"
_UNIT = re.compile(rf"(?<![a-zа-я])(?:{_MM}|{_CM})(?![a-zа-я])")
_AXIS = r"(?:\([^\W\d]{1,12}\) *)?"  # "2.1 (AP) x 1.8 (TR) cm"
_SIDE = re.compile(rf"({_NUMBER})[ -]*{_AXIS}(?:(?:({_MM})|({_CM}))(?![a-wyzа-фц-я]))?")
_TIMES = re.compile(rf"\.?\s*{_AXIS}[x×✕х*]\s*")
_JOINED = re.compile(r"\s*(?:[-–~/]|[^\W\d]{1,3})\s*")  # a range, or "3 by 2 cm" in some language


def number_agrees(
    value: float, quotation: Quotation, *, divisors: Sequence[float] = (), is_count: bool = False
) -> Agreement:
    """`divisors` are conversions that only a reader can confirm, as 12 is from months to years.

    A count may be spelt out beside a length in digits, which then does not contradict it.
    """
    written = _numbers(quotation.sentence)
    quoted = _numbers(quotation.words)
    if any(math.isclose(abs(value), number) for number in quoted):
        return "only" if len(written) == 1 and value >= 0 else "open"
    converted = (number / divisor for number in quoted for divisor in divisors)
    if (
        not quoted
        or (is_count and _lengths(quotation.words)[0])
        or any(abs(value - number) <= 0.051 for number in converted)
    ):
        return "open"
    return "differs"


def length_agrees(mm: float, quotation: Quotation) -> Agreement:
    """Of "3.2 x 2.5 cm", only 32 mm agrees: a measurement counts by its longest side."""
    certain, possible = _lengths(quotation.sentence)
    if not any(math.isclose(mm, length) for length in (*certain, *possible)):
        is_spelt_out = (
            _UNIT.search(_normal(quotation.sentence)) and not certain and not _numbers(quotation.words)
        )
        return "open" if is_spelt_out else "differs"
    in_quotation = _lengths(quotation.words)
    if in_quotation[0] and not any(math.isclose(mm, length) for part in in_quotation for length in part):
        # It quotes another measurement, unless it stops short of a longer side.
        return "open" if len(certain) == 1 and math.isclose(mm, certain[0]) else "differs"
    return "only" if len(certain) == 1 and math.isclose(mm, certain[0]) else "open"


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text.replace("，", "， ")).casefold()


def _numbers(text: str) -> list[float]:
    """Every reading: "1,250" is 1250 in London and 1.25 in Paris, and "1,2,3" is a list."""
    text = _normal(text)
    found = [float(re.sub(r"\D", "", digits)) for digits in _GROUPED.findall(text)]
    for digits in re.findall(_NUMBER, text):
        parts = re.split(r"\D", digits)
        found += [float(".".join(parts))] if len(parts) <= 2 else map(float, parts)
    return found


def _lengths(text: str) -> tuple[list[float], list[float]]:
    """In mm: the longest side of each measurement with a unit, and what the numbers with none might be."""
    text = _normal(text)
    sides = list(_SIDE.finditer(text))
    certain: list[float] = []
    possible: list[float] = []
    scale, next_start = 0, len(text)
    for side in reversed(sides):  # a unit that is written once stands last
        number = float(".".join(re.split(r"\D", side[1])[-2:]))
        is_a_side = _TIMES.fullmatch(text, side.end(), next_start)
        is_joined = _JOINED.fullmatch(text, side.end(), next_start)
        scale = 1 if side[2] else 10 if side[3] else scale if is_a_side or is_joined else 0
        if scale and is_a_side and certain:
            certain[-1] = max(certain[-1], number * scale)
        elif scale and (side[2] or side[3]):
            certain.append(number * scale)
        else:
            possible += [number * scale] if scale else [number, number * 10]
        next_start = side.start()
    return certain, possible
