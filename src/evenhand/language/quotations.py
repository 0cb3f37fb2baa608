"""Finds a model's quotation in the text that it read. Nothing here depends on the text's language."""

import unicodedata
from bisect import bisect_left, bisect_right
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from evenhand.language.passages import sentence_around

_LONGEST_QUOTATION = 5000
_MOST_PLACES = 20
_BEFORE, _AFTER = 300, 150  # a heading or a denial that governs a list stands before it
_ALIKE = str.maketrans("×✕*。、", "xxx.,", "\"'`‘’‚“”„«»")


class Quotation(NamedTuple):
    """A place in the source. Its texts are the source's own, not the model's copy."""

    start: int
    end: int
    words: str
    sentence: str  # the whole sentences that it touches
    passage: str  # enough around it to judge what it means


class QuotableText:
    """A text in which quotations are found, allowing for case, spacing, dashes and quotation marks."""

    def __init__(self, text: str) -> None:
        self.text = text
        letters = list(map(_plain, text))
        self._plain, self._ends = "".join(letters), list(accumulate(map(len, letters)))

    def find(self, quote: str) -> list[Quotation]:
        """Where the quotation stands; nowhere if it was invented, or starts or ends inside a number."""
        wanted = "".join(map(_plain, quote.replace("\\n", " "))).strip(".,;")
        if not any(map(str.isalnum, wanted)) or len(quote) > _LONGEST_QUOTATION:
            return []
        found: list[Quotation] = []
        at = self._plain.find(wanted)
        while at >= 0 and len(found) < _MOST_PLACES:
            start, end = bisect_right(self._ends, at), bisect_left(self._ends, at + len(wanted)) + 1
            if not self._splits_a_number(start) and not self._splits_a_number(end):
                found.append(self._quotation(start, end))
            at = self._plain.find(wanted, at + 1)
        return found

    def _splits_a_number(self, at: int) -> bool:
        before, after = self.text[max(at - 2, 0) : at], self.text[at : at + 2]
        sides = before[-1:] + after[:1], before[:1] + after[:1], before[-1:] + after[1:]
        joined = True, before[-1:] in (".", ","), after[:1] in (".", ",")
        return any(
            is_joined and len(pair) == 2 and pair.isdecimal()
            for pair, is_joined in zip(sides, joined, strict=True)
        )

    def _quotation(self, start: int, end: int) -> Quotation:
        text = self.text
        first, last = sentence_around(text, start, end)
        earlier, later = max(start - _BEFORE, 0), min(end + _AFTER, len(text))
        opening, closing = sentence_around(text, earlier, later)
        return Quotation(start, end, text[start:end], text[first:last].strip(), text[opening:closing].strip())


@cache
def _plain(character: str) -> str:
    letters = unicodedata.normalize("NFKD", character).casefold().translate(_ALIKE)
    return "".join(
        letter
        for letter in letters
        if not letter.isspace() and unicodedata.category(letter) not in ("Pd", "Cf")
    )
