"""Measurements in a sentence: how long, and whether they describe today's scan."""

import re
from functools import lru_cache
from typing import NamedTuple

NOW, PLAIN, MAYBE_EARLIER, EARLIER = range(4)

_NUMBER = r"(?:\d{1,4}(?:[.,]\d{1,3})?|\.\d{1,2})"
_UNIT = r"(?:[cm]ms?|(?:centi|milli)met(?:er|re)s?)(?![a-wyz²³]|[23]\b|\^|/| ?hg)"
_AXIS = r"(?: ?\(?(?:ap|tr|trv|cc|tv|si|ml|transverse|craniocaudal|anteroposterior)\b\)?)"
_SIZE = re.compile(
    rf"(?=[\d.])(?<![\d./a-z])(?:{_NUMBER}(?:[ -]*{_UNIT})?{_AXIS}? *(?:x|\*|by|to|-|and"
    rf"|,(?= )) *){{0,5}}{_NUMBER}{_AXIS}?[ -]*{_UNIT}"
)
_PIECE = re.compile(rf"({_NUMBER})(?:[ -]*([cm])[mei])?")
_APART = re.compile(r" *to *(?=[\d.])|(?<=m)(?:,| and) +")
_JOINED = re.compile(r" *(?:,|and|-(?= *\d))")
_OPENS_A_LIST = re.compile(r"(?:measur\w+|of|sized?|between|lesions|masses|metastases|tumou?rs|[(:,]|and) *$")
_NUMBERED = re.compile(
    r"\b(?:seg(?:ments?)?\.?|images?|series|im|slice|lesion|rads|lr|bosniak|grade|type|station)[ #:-]*$|\d/$"
)
_NOT_A_DIAMETER_AFTER = re.compile(
    r" *(?:from (?!\d|prior|previous|the (?:prior|previous|last))|away|above|below|beyond|proximal to|distal to"
    r"|(?:superior|inferior|anterior|posterior|medial|lateral|cranial|caudal|deep) to|(?:of )?(?:\w+ )?midline"
    r"|(?:thick )?(?:slices?|sections?|margins?|reconstructions?|collimation)\b|(?:increase|decrease|growth)\b"
    r"|(?:larger|smaller|bigger)(?: than|[.,]|$)|or (?:less|smaller|more|larger))"
)
_NOT_A_DIAMETER_BEFORE = re.compile(
    r"(?:\b(?:by|within|under|below|(?:less|smaller|greater|larger|more) than|thickness(?: of)?|distance(?: of)?"
    r"|depth of|(?:increase|decrease|growth) of|contact (?:of|over))|[<>≤≥])[ :]*(?:about |approximately )?$"
)
_FILLER = (
    r"(?:[ :(~]|\b(?:it|this|was|were|had|as|at|to|up|of|about|approximately|approx\.?|around|only|measur\w+|size"
    r"|diameter|reported|study|exam\w*|scan|ct|mri?|on|in|the)\b|\d+[/.-]\d+[/.-]\d+)*$"
)
_NOW_BEFORE = re.compile(rf"\b(?:now|today|currently|current|presently){_FILLER}")
_NOW_AFTER = re.compile(
    r" *(?:today|now\b(?! measur| \d| is)|currently\b(?! measur| \d)|on (?:the current|today's|this))"
)
_EARLIER_BEFORE = re.compile(
    rf"\b(?:previously|formerly|originally|initially|earlier|prev\.?|baseline){_FILLER}"
    r"|(?:\bfrom|\((?:prior|previous|was|before)|\bprior:) *:? *(?:about |approximately )?$"
)
_MAYBE_BEFORE = re.compile(
    rf"\b(?:prior|previous|last|was|were|measured|versus|vs\.?|compared (?:to|with)|before){_FILLER}"
    r"|\bpreviously \w+ $"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_EARLIER_AFTER = re.compile(
    r" *(?:(?:previously|before|earlier) *(?:[.,;)]|$|and|to)|(?:on|in|at) (?:the )?(?:prior|previous"
    r"|last|earlier|baseline)"
    r"|(?:\w+ ){1,2}(?:days?|weeks?|months?|years?) (?:ago|earlier)|last (?:year|month)"
    r"|at (?:diagnosis|presentation))"
)
_DATED_AFTER = re.compile(rf" *\(?(?:on|in) (?:{_MONTH}\b|\d+[/.-]\d|(?:19|20)\d\d)")
_TIME_WORD = re.compile(
    rf"\b(?=[a-z])(?:now|today|current|present|prev|former|original|initial|earlier|baseline|from|prior"
    rf"|was|were|before|last"
    rf"|measured|versus|vs|compared|ago|this|diagnosis|(?:on|in) (?:\d|{_MONTH}))"
)
_CHANGED = re.compile(r"\b(?:increas|decreas|enlarg|grown|grew|shrunk|shrank|smaller|larger|reduc|regress)")
_LARGEST_MM = 500


class Size(NamedTuple):
    mm: float  # the longest of its dimensions
    start: int
    end: int
    when: int


@lru_cache(maxsize=1)  # asked once for each finding in a sentence
def find_sizes(text: str) -> list[Size]:
    if "mm" not in text and "cm" not in text and "met" not in text:
        return []
    sizes = []
    for start, end in _spans(text):
        before = text[max(start - 60, 0) : start]
        if _NOT_A_DIAMETER_AFTER.match(text, end) or _NOT_A_DIAMETER_BEFORE.search(before[-32:]):
            continue
        if 0 < (longest := max(millimetres(text[start:end]))) <= _LARGEST_MM:
            sizes.append(Size(longest, start, end, _when(text, before, end)))
    return sizes


def millimetres(measurement: str) -> list[float]:
    """Each number of "2.3 x 1.8 cm"; one with no unit takes the next that is given."""
    lengths, scale = [], 1
    for number, unit in reversed(_PIECE.findall(re.sub(_AXIS, "", measurement))):
        scale = {"c": 10, "m": 1}.get(unit, scale)
        lengths.append(round(float(number.replace(",", ".")) * scale, 4))
    return lengths


def _spans(text: str) -> list[tuple[int, int]]:
    spans, at = [], 0
    while match := _SIZE.search(text, at):
        start, at = match.span()
        first = _PIECE.match(text, start)
        if first and not first[2] and _is_another_number(text, start, first.end()):
            at = first.end()
        elif apart := _APART.search(text, start, at):
            # The first of "from 4 to 3 cm" has no unit and is never the one wanted.
            spans += [(start, apart.start())] * ("m" in text[start : apart.start()])
            at = apart.end()
        else:
            spans.append((start, at))
    return spans


def _is_another_number(text: str, start: int, end: int) -> bool:
    """Whether a number with no unit only happens to stand before a size: "segment 8 and 15 mm"."""
    if not _JOINED.match(text, end):
        return False
    before = text[max(start - 20, 0) : start]
    return not _OPENS_A_LIST.search(before) or bool(_NUMBERED.search(before))


def _when(text: str, before: str, end: int) -> int:
    if not _TIME_WORD.search(text):
        return PLAIN
    if _NOW_BEFORE.search(before) or _NOW_AFTER.match(text, end):
        return NOW
    steady = "unchanged" in text or "stable" in text
    if _EARLIER_BEFORE.search(before) or _EARLIER_AFTER.match(text, end):
        return MAYBE_EARLIER if steady else EARLIER
    if _MAYBE_BEFORE.search(before) or _DATED_AFTER.match(text, end):
        return EARLIER if "previous" in before[-25:] and _CHANGED.search(text, end) else MAYBE_EARLIER
    return PLAIN
