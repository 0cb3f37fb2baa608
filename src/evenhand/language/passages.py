"""Cuts text of any language into sentences, and into pieces that fit a model's context."""

import json
import re
from typing import Any

_SENTENCE_END = re.compile(r"[.!?؟।](?=\s)|[。！？]|\n")
_CHAT_MARKERS = ("<|", "<｜", "</", "<s>", "<start_", "<end_", "<think", "[INST]", "[/INST]")
_LONGEST_SENTENCE = 400  # characters on either side of a quotation


def sentence_around(text: str, start: int, end: int) -> tuple[int, int]:
    """The span of the whole sentences that a span touches."""
    earliest, latest = max(start - _LONGEST_SENTENCE, 0), min(end + _LONGEST_SENTENCE, len(text))
    before = [match.end() for match in _SENTENCE_END.finditer(text, earliest, start)]
    after = _SENTENCE_END.search(text, end - 1, latest)
    return before[-1] if before else earliest, after.end() if after else latest


def pieces(text: str, most_bytes: int) -> list[str]:
    """Split between sentences where that is possible. Together the pieces are the whole text."""
    if len(text.encode()) <= most_bytes or len(text) < 2:
        return [text]
    return [piece for half in halves(text) for piece in pieces(half, most_bytes)]


def halves(text: str) -> tuple[str, str]:
    middle = len(text) // 2
    reach = min(int(0.3 * len(text)), 2000)
    for boundary in (re.compile(r"\n\s*\n"), _SENTENCE_END, re.compile(r"\s")):
        if cuts := [match.end() for match in boundary.finditer(text, middle - reach, middle + reach)]:
            middle = min(cuts, key=lambda cut: abs(cut - middle))
            break
    return text[:middle], text[middle:]


def as_data(value: Any) -> str:
    """JSON in which no chat template's own markers, such as <|im_end|> or [INST], survive."""
    text = json.dumps(value, ensure_ascii=False)
    for marker in _CHAT_MARKERS:
        text = text.replace(marker, f"\\u{ord(marker[0]):04x}{marker[1:]}")
    return text
