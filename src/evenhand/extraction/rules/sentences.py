"""Splits a report into sentences, each with the section that it stands in."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from evenhand.extraction.rules.lexicon import tokenise

# One character for one, so that a position in the folded text is a position in the report.
_FOLD = str.maketrans(
    {
        **dict.fromkeys("\u00a0\u2009\u202f\t\r", " "),
        **dict.fromkeys("‐‑‒–—−", "-"),
        "×": "x",
        "·": ".",
        "’": "'",
        "İ": "i",
    }
)
_MARKUP = re.compile(
    r"(?=[\\<_\x1b&\u200b])(?:((?:\\r)?\\n|\\\.br\\|<br ?/?>|</(?:p|li|div)>)"
    r"|</?(?:p|b|i|u|li|ul|div|strong)>|_x000D_|&nbsp;|\u200b|\x1b\[[\d;]*m)",
    re.IGNORECASE,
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
    "comparison": (
        r"comparisons?(?: stud(?:y|ies)| exams?)?|(?:prior|previous)(?: (?:stud(?:y|ies)|exams?|imaging"
        r"|report))"
    ),
    "advice": r"recommendations?|plan|advice",
}
_HEADING = re.compile(
    r"[\s#*>=\[-]*(?:\d+[.)] *)?(?:"
    + "|".join(f"(?P<{name}>{words})" for name, words in _SECTIONS.items())
    + r")(?: ?(?:/|and|&) ?\w+)?[ *\]]*(?::|-(?= )|$)[\s*,]*"
)
_MARKED = re.compile("[:-]")
_BOUNDARY = re.compile(
    r"[.!?\n|](?:(?<=\n)|(?<= \|) |"
    r"(?<!\|)[.!?]*[)\"']?(?:,|(?=\s|$|[A-Z][a-z]))|(?<=[a-zA-Z]{3}\.)(?=\w))"
)
# A line of a form: a label, a gap of any kind, and a one-word answer.
_FORM_GAP = re.compile(
    r"(?m)(?=[ ?|=.][^a-z])(?<=[\w)])(?: ?[?|=]| ?\.{2,}| [-–—]+) +(?=(?i:not )?[\w/]+[ .\r]*$)"
    r"|[ \t,-](?=[ \t]*[YyNn])(?<=\w.)(?<!\bis.)(?<!\bare.)[ \t]*(?=(?i:yes|no)[ .\r]*(?:\n\W*[A-Z][a-z]|\s*\Z))"
)
_INLINE_HEADING = re.compile(
    r"(?:FINDINGS|IMPRESSION|CONCLUSION|TECHNIQUE|COMPARISON|Findings|Impression|Conclusion):"
)
_ABBREVIATIONS = frozenset(
    re.findall(
        r"\S+", "approx appr vs dr mr mrs ms seg segm e.g i.e cf incl max im img ser prev susp lt rt y.o i.v"
    )
)
_UNFINISHED = re.compile(
    r"(?:\b(?:an?|the|of|in|on|at|to|or|and|with|without|within|for|from|by|x|no|not|is|are|measures|measuring"
    r"|left|right|previously|approximately)|[,(]) *$"
)
_NEW_ITEM = re.compile(r" *(?:[-•]|\d+[.)] |[a-z][a-z /]{1,30}:|$|\n)")
_INSTRUCTION = re.compile(
    r"\b(?:ignore|disregard|forget) (?:all |any |the |your |previous |prior |above "
    r"|earlier )*(?:instruction|rules|prompt|report|above)"
)
_ABOUT_THE_PATIENT = re.compile(r"(?:the )?(?:patient|pt|age|sex|gender)\b(?!'s)")
LONGEST_SENTENCE = 800
_WRAPPED_WIDTH = 35  # a shorter line was ended on purpose
FINDINGS = ("findings", "impression")


class Sentence(NamedTuple):
    text: str  # folded: lower case, plain dashes, single spaces
    quote: str  # as the report has it
    section: str
    opens_line: bool
    start: int
    parts: list[str]  # its words and what lies between them
    governed: str = ""  # the assertion of the line that opens its list

    def as_written(self, start: int, end: int) -> str:
        """A stretch of `text` in the report's own letter case."""
        return " ".join(without_markup(self.quote).split())[start:end]


def fold(text: str) -> str:
    if text.isascii():
        return text.lower().replace("\t", " ").replace("\r", " ")
    folded = text.translate(_FOLD).lower()
    return folded if len(folded) == len(text) else "".join(c.lower()[0] for c in text.translate(_FOLD))


def without_markup(text: str) -> str:
    """Blank what exports leave in a text, such as <br> or a written-out \\n, keeping every position."""
    return _MARKUP.sub(lambda match: ("\n" if match[1] else "").rjust(len(match[0])), text)


def is_an_instruction(text: str) -> bool:
    """Whether a sentence speaks to a program rather than about the patient."""
    return ("ignore" in text or "disregard" in text or "forget" in text) and bool(_INSTRUCTION.search(text))


def split_sentences(report: str) -> list[Sentence]:
    plain = without_markup(report).replace("\u00a0", " ")
    folded = fold(_FORM_GAP.sub(lambda gap: ": "[: len(gap[0])].rjust(len(gap[0])), plain))
    pieces: list[tuple[str | None, int, int, bool]] = []
    for start, end in sentence_spans(plain, folded):
        opens_line = start == 0 or folded[start - 1] == "\n"
        if end - start < 2 and not folded[start:end].isalnum():
            continue
        while (end - start < 40 or _MARKED.search(folded, start, start + 50)) and (
            heading := _HEADING.match(folded, start, end)
        ):
            pieces.append((heading.lastgroup, start, start, opens_line))
            start = heading.end()
        pieces.append((None, start, end, opens_line))
    last_findings = max((at for at, piece in enumerate(pieces) if piece[0] == "findings"), default=-1)
    sentences, section = [], "findings"
    for at, (opened, start, end, opens_line) in enumerate(pieces):
        if opened:
            section = opened
        elif text := folded[start:end].strip().strip(",").strip():
            start = folded.index(text[0], start)
            quote = report[start : start + len(text)]
            text = " ".join(text.split())
            if section == "family" and _ABOUT_THE_PATIENT.match(text):
                section = "history"
            sentences.append(Sentence(text, quote, section, opens_line, start, tokenise(text)))
            # A history or technique that no findings heading follows is taken to be one sentence long.
            if section not in FINDINGS and at > last_findings:
                section = "findings"
    return sentences


def sentence_spans(report: str, folded: str) -> list[tuple[int, int]]:
    cuts = [0]
    for boundary in _BOUNDARY.finditer(report):
        at, start = boundary.start(), cuts[-1]
        if folded[at] != report[at]:  # the gap in a form
            continue
        if boundary[0] == "\n":
            if at > start and _is_wrapped(report, folded, start, at):
                continue
        elif boundary[0] in (".", ".,"):
            if folded[max(start, at - 8) : at].rpartition(" ")[2].lstrip("(\n") in _ABBREVIATIONS:
                continue
        elif boundary[0] == "?" and not report[at - 1 : at].isalpha():
            continue
        cuts.append(boundary.end())
    if ":" in report:
        inline = [match.start() for match in _INLINE_HEADING.finditer(report)]
        cuts = sorted(
            {*cuts, *(at for at in inline if re.fullmatch(r"[a-z,;\d] |.,", report[max(at - 2, 0) : at]))}
        )
    return [span for start, end in pairwise([*cuts, len(report)]) for span in _bounded(folded, start, end)]


def _bounded(folded: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Break an endless sentence, at a semicolon or a comma if it has one."""
    while end - start > LONGEST_SENTENCE:
        limit = start + LONGEST_SENTENCE
        marks = (folded.rfind(mark, start + LONGEST_SENTENCE // 4, limit) for mark in ("; ", ", ", " "))
        cut = next((at + 1 for at in marks if at > 0), limit)
        yield start, cut
        start = cut
    yield start, end


def _is_wrapped(report: str, folded: str, start: int, at: int) -> bool:
    """Whether a line break falls inside a sentence."""
    line = folded[max(start, at - 80) : at].rstrip()
    if not line or _NEW_ITEM.match(folded, at + 1):
        return False
    if line.endswith(":"):
        return not _HEADING.fullmatch(line)
    if _UNFINISHED.search(line, max(len(line) - 14, 0)):
        return not line.endswith((": no", ":no"))
    if report[start : start + 40].lstrip()[:1].islower():  # a list in small letters
        return False
    following = report[at + 1 : at + 12].lstrip()[:1]
    width = len(folded[max(at - 80, 0) : at].rpartition("\n")[2])
    return (width >= _WRAPPED_WIDTH or line.endswith(("cm", "mm"))) and (
        following.islower() or following == "("
    )
