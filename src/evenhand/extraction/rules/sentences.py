"""Splits a report into sentences, each with the section that it stands in."""

import re
from typing import NamedTuple

# One character for one, so that a position in the folded text is a position in the report.
_FOLD = str.maketrans(
    {
        **dict.fromkeys("\u00a0\u2009\u202f\t\r", " "),
        **dict.fromkeys("‐‑‒–—−", "-"),
        "×": "x",
        "’": "'",
        "İ": "i",
    }
)
_SECTIONS = {
    "findings": r"(?:(?:imaging|ct|mri?|key|other|additional|incidental) )?findings?|(?:full )?results?|report"
    r"|description|observations?|radiologist'?s? notes?",
    "impression": r"(?:final |overall )?(?:impressions?|conclusions?|summary|opinion|assessment|interpretation)",
    "family": r"family(?: medical)? (?:history|hx)|fhx?",
    "history": r"(?:(?:clinical|past|medical|surgical|relevant|patient|oncologic(?:al)?) )*(?:history|hx|indications?)"
    r"|clinical(?: (?:information|info|details|data|question|context|notes?|diagnosis|statement))?|pmhx?"
    r"|reason(?: for (?:the )?\w+)?|referral|question|background|request|(?:admitting|referring) diagnosis",
    "technique": r"technique|protocol|procedure|exam(?:ination)?|study",
    "comparison": r"comparisons?(?: stud(?:y|ies)| exams?)?|(?:prior|previous)(?: (?:stud(?:y|ies)|exams?|imaging|report))",
    "advice": r"recommendations?|plan|advice",
}
_HEADING = re.compile(
    r"[\s#*>=\[-]*(?:\d+[.)] *)?(?:"
    + "|".join(f"(?P<{name}>{words})" for name, words in _SECTIONS.items())
    + r")(?: ?(?:/|and|&) ?\w+)?[ *\]]*(?::|-(?= )|$)[\s*]*"
)
_BOUNDARY = re.compile(r"[.!?]+[)\"']?(?=\s|$|[A-Z][a-z])|\n| \| ")
_INLINE_HEADING = re.compile(
    r"(?<=[a-z,;\d] )(?:FINDINGS|IMPRESSION|CONCLUSION|TECHNIQUE|COMPARISON|Findings|Impression|Conclusion):"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:approx|appr|vs|dr|mrs?|ms|seg|segm|e\.g|i\.e|ca|cf|incl|max|im|img|ser|pt|prev|susp|lt|rt|st|y\.o|i\.v))$"
)
_UNFINISHED = re.compile(
    r"(?:\b(?:an?|the|of|in|on|at|to|or|and|with|without|within|for|from|by|x|no|not|is|are|measures|measuring"
    r"|left|right|previously|approximately)|[,(]) *$"
)
_NEW_ITEM = re.compile(r" *(?:[-•]|\d+[.)] |[a-z][a-z /]{1,30}:|$|\n)")
_INSTRUCTION = re.compile(
    r"\b(?:ignore|disregard|forget) (?:all |any |the |your |previous |prior |above |earlier )*(?:instruction|rules|prompt|report|above)"
)
_WRAPPED_WIDTH = 35  # a shorter line was ended on purpose
FINDINGS = ("findings", "impression")


class Sentence(NamedTuple):
    text: str  # folded: lower case, plain dashes, on one line
    quote: str  # as the report has it
    section: str
    opens_line: bool
    start: int


def fold(text: str) -> str:
    folded = text.translate(_FOLD).lower()
    return folded if len(folded) == len(text) else "".join(c.lower()[0] for c in text.translate(_FOLD))


def is_an_instruction(text: str) -> bool:
    """Whether a sentence speaks to a program rather than about the patient."""
    return ("ignore" in text or "disregard" in text or "forget" in text) and bool(_INSTRUCTION.search(text))


def split_sentences(report: str) -> list[Sentence]:
    folded = fold(report)
    pieces: list[tuple[str | None, int, int, bool]] = []
    for start, end in sentence_spans(report, folded):
        opens_line = start == 0 or folded[start - 1] == "\n"
        while heading := _HEADING.match(folded, start, end):
            pieces.append((heading.lastgroup, start, start, opens_line))
            start = heading.end()
        pieces.append((None, start, end, opens_line))
    last_findings = max((at for at, piece in enumerate(pieces) if piece[0] == "findings"), default=-1)
    sentences, section = [], "findings"
    for at, (opened, start, end, opens_line) in enumerate(pieces):
        if opened:
            section = opened
        elif text := folded[start:end].strip():
            start = folded.index(text[0], start)
            quote = report[start : start + len(text)]
            sentences.append(Sentence(text.replace("\n", " "), quote, section, opens_line, start))
            # With no heading to end it, a preamble is taken to be one sentence long.
            if section not in FINDINGS and at > last_findings:
                section = "findings"
    return sentences


def sentence_spans(report: str, folded: str) -> list[tuple[int, int]]:
    cuts = [0]
    for boundary in _BOUNDARY.finditer(report):
        at, start = boundary.start(), cuts[-1]
        if boundary[0] == "\n":
            if _is_wrapped(report, folded, start, at):
                continue
        elif boundary[0] == ".":
            if _ABBREVIATION.search(folded, max(start, at - 7), at):
                continue
        elif boundary[0] == "?" and not report[at - 1 : at].isalpha():
            continue
        elif boundary[0] == "?" and folded[at + 1 : at + 6].strip(" .\n") in ("no", "yes", "none"):
            continue
        cuts.append(boundary.end())
    if ":" in report:
        cuts = sorted({*cuts, *(heading.start() for heading in _INLINE_HEADING.finditer(report))})
    return list(zip(cuts, [*cuts[1:], len(report)], strict=True))


def _is_wrapped(report: str, folded: str, start: int, at: int) -> bool:
    """Whether a line break falls inside a sentence."""
    line = folded[max(start, at - 80) : at].rstrip()
    if not line or _NEW_ITEM.match(folded, at + 1):
        return False
    if line.endswith(":"):
        return not _HEADING.fullmatch(line)
    if _UNFINISHED.search(line, max(len(line) - 14, 0)):
        return not line.endswith((": no", ":no"))
    following = report[at + 1 : at + 12].lstrip()[:1]
    width = at - folded.rfind("\n", max(at - 80, 0), at) if at > 80 or "\n" in folded[:at] else at
    return width >= _WRAPPED_WIDTH and (following.islower() or following == "(")
