"""Gives each finding of a report its organ, place, size and number."""

import re
from dataclasses import dataclass

from evenhand.extraction.rules.anatomy import location, organ_of_place
from evenhand.extraction.rules.finding_size import NOT_ADJECTIVES, size_of
from evenhand.extraction.rules.lexicon import Term
from evenhand.extraction.rules.natures import Mention, Nature
from evenhand.extraction.rules.sentences import Sentence
from evenhand.extraction.rules.sizes import NOW, Size

_SPELT = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBERS = {word: number for number, word in enumerate(_SPELT, 2)} | {"pair": 2}
_COUNT = re.compile(
    rf"(?<![\d.,/])\b({'|'.join(_NUMBERS)}|\d\d?(?![\d.,/)%-]| ?(?:x|by|to|and|y)))\b"
    r"(?![ -]?(?:centi|milli|[cm]m|year|month|week|day|lobes))"
)
_MANY = re.compile(
    r"\b(?:multiple|several|numerous|innumerable|many|few|scattered|multifocal|diffuse|at least|more than)\b"
)
_PLURAL = re.compile(r"(?:masses|[^siu]s|foci|ies|disease|tosis|spread|involvement)$")
_ANOTHER = re.compile(
    r"\b(?:another|second|third|fourth|additional|further|separate|other|satellite)\b|^lesion ?#?\d"
)
_PLACE_ENDS = re.compile(
    r"\b(?:with|and) (?:upstream|atroph|distal|associated|resultant|marked|mild)|\batrophy of|\bupstream\b|;"
    r"|(?:,| and| while| but) the (?:\w+ ){1,3}(?:is|are|measures|appears?)\b"
)
_EARLIER_SCAN = re.compile(
    r"\b(?:prior|previous|earlier|outside|last|baseline) (?:\w+ ){1,4}(?:showed|demonstrated|revealed"
    r"|reported|described)\b"
    r"|^(?:on|in|at) (?:the )?(?:prior|previous|earlier|outside|last)\b.*\b(?:was|were)\b|^previously,? there w"
)
_ORIGIN = re.compile(r"\b(?:aris\w+|originat\w+|cent(?:e?red)) (?:from|in|on|within)\b")
_ITEM = re.compile(r";|,(?!\d)|\band\b(?! (?:tail|body))")
_SIDE = re.compile(r"\b(?:left|right)\b")
_SIDES = {"left", "right", "bilateral"}
_CYSTS_MAY_BE_TUMOURS = ("pancreas", "ovary", "brain")


@dataclass(eq=False)
class Lesion:
    mention: Mention
    sentence: Sentence
    organ: str = ""
    organ_quote: str = ""
    place_text: str = ""
    place_quote: str = ""
    size: Size | None = None
    size_quote: str = ""
    count: int | None = 1  # None for "several"
    another: bool = False  # said to be one more
    guessed_organ: bool = False  # from the sentences before
    seen_earlier: bool = False  # "The prior CT showed ..."

    @property
    def place(self) -> str:
        return location(self.organ, self.place_text)

    @property
    def in_impression(self) -> bool:
        return self.sentence.section == "impression"

    @property
    def secondary(self) -> bool:
        mention = self.mention
        kinds = [
            mention.noun.kind,
            *(term.kind for term, assertion in mention.diagnoses if assertion == "affirmed"),
        ]
        return "metastasis" in kinds or ("metastatic" in mention.qualities and kinds[0] != "tumour")

    @property
    def nature(self) -> Nature:
        """The mention's nature, adjusted for the lesion's organ and size."""
        mention, nature = self.mention, self.mention.nature
        solid = "solid" in mention.qualities and "indeterminate" not in mention.qualities
        if nature == "tumour" and mention.is_bare and not self.size and not solid:
            return "possible"
        if nature == "benign" and mention.is_bare and "benign" not in mention.qualities:
            return (
                "vague" if "cystic" in mention.qualities and self.organ in _CYSTS_MAY_BE_TUMOURS else nature
            )
        return nature

    def is_elsewhere(self, other: "Lesion") -> bool:
        organ = self.organ or other.organ
        words, others = (
            set(re.split("[ /]", location(organ, lesion.place_text))) - {""} for lesion in (self, other)
        )
        if "segment" in words ^ others:  # a segment against a lobe
            return False
        return any(
            not (a <= b or b <= a)
            for a, b in ((words & _SIDES, others & _SIDES), (words - _SIDES, others - _SIDES))
        )

    def may_be(self, other: "Lesion") -> bool:
        """Whether two mentions can be of one lesion."""
        if self.organ and other.organ and self.organ != other.organ:
            return False
        if self.size and other.size and abs(self.size.mm - other.size.mm) > 0.1 * self.size.mm:
            return False
        return not self.is_elsewhere(other)


def describe(mention: Mention, sentence: Sentence, terms: list[Term], topic: tuple[str, str]) -> Lesion:
    """`topic` is the organ that the text was last about, with the sentence that named it."""
    text = sentence.text
    start, end = _place_span(mention, text, terms)
    lesion = Lesion(mention, sentence, "", sentence.quote, text[start:end], sentence.quote)
    organs = [term for term in terms if term.kind == "organ" and start <= term.start < end]
    lesion.organ = _organ(mention, text, organs) or organ_of_place(lesion.place_text)
    others = (term.value != topic[0] for term in terms if term.kind == "organ" and term.start < start)
    if not lesion.organ and topic[0] and not any(others):
        lesion.organ, lesion.organ_quote, lesion.guessed_organ = *topic, True
    if mention.noun.kind == "benign" and not mention.diagnoses and not lesion.in_impression:
        return lesion  # nothing more about a cyst is used
    lesion.seen_earlier = bool(_EARLIER_SCAN.search(text, 0, mention.noun.start))
    if (size := size_of(mention, text, terms)) and (size.when == NOW or not lesion.seen_earlier):
        lesion.size, lesion.size_quote = size, sentence.quote
    lesion.count = counted_in(text, mention)
    lesion.another = bool(
        _ANOTHER.search(text, mention.start, mention.noun.start) or _ANOTHER.match(text, mention.noun.start)
    )
    if size and lesion.count != 1:
        lesion.place_text = _item_around(lesion.organ, text, size, start, end)
    return lesion


def add_detail(lesion: Lesion, sentence: Sentence, terms: list[Term], mention: Mention | None = None) -> None:
    """Take a size or a place from a sentence that goes on about `lesion`, which it may `mention` again."""
    text = sentence.text
    mention = mention or Mention(Term("mass", "", 0, 0), "affirmed", 0, len(text))  # the sentence's "it"
    size = size_of(mention, text, terms)
    start, end = _place_span(mention, text, terms)
    organs = [term.value for term in terms if term.kind == "organ" and start <= term.start < end]
    organ = organs[0] if organs else organ_of_place(text[start:end])
    if organ and (not lesion.organ or lesion.guessed_organ):
        lesion.organ, lesion.organ_quote, lesion.guessed_organ = organ, sentence.quote, False
    if organ not in ("", lesion.organ):
        return
    old = lesion.size
    if size and (old is None or (size.when, -size.mm) < (old.when, -old.mm)):
        lesion.size, lesion.size_quote = size, sentence.quote
    place = text[start:end]
    if size and lesion.count != 1:
        place = _item_around(lesion.organ, text, size, start, end)
    if location(lesion.organ, place) and lesion.place in ("", "left", "right"):
        lesion.place_text, lesion.place_quote = f"{lesion.place} {place}", sentence.quote


def counted_in(text: str, mention: Mention) -> int | None:
    lead = re.sub(r"\b(?:segments?|seg|image|series) [\d/]+", "", text[mention.start : mention.noun.start])
    if _MANY.search(lead):
        return None
    if not _PLURAL.search(text[mention.noun.start : mention.noun.end]):
        # "Suggesting metastasis" says nothing of how many.
        return None if mention.noun.kind == "metastasis" and mention.explains else 1
    numbers = _COUNT.findall(lead)
    count = (_NUMBERS.get(numbers[-1]) or int(numbers[-1])) if numbers else 0
    return count if count > 1 else None


def _place_span(mention: Mention, text: str, terms: list[Term]) -> tuple[int, int]:
    """The words that say where a finding is, less those about its neighbours."""
    ends = [
        term.start
        for term in terms
        if term.kind == "beside" and mention.noun.start < term.start < mention.end
    ]
    if ends and (origin := _ORIGIN.search(text, ends[0], mention.end)):
        return origin.start(), next((end for end in ends if end > origin.end()), mention.end)
    end = ends[0] if ends else mention.end
    stop = _PLACE_ENDS.search(text, mention.noun.end, end)
    start = max(mention.start, text.rfind(";", 0, mention.noun.start) + 1)
    return start, stop.start() if stop else end


def _organ(mention: Mention, text: str, organs: list[Term]) -> str:
    noun = mention.noun
    before = [term for term in organs if term.end <= noun.start]
    after = [term for term in organs if term.start >= noun.end]
    if noun.kind == "metastasis":
        after = [
            term
            for term in after
            if not re.search(r"\b(?:from|of)\b", text[noun.end : term.start])
            or " in " in text[noun.end : term.start]
        ]
    if before and not NOT_ADJECTIVES.search(text, before[-1].end, noun.start):
        placed = after and re.fullmatch(r" (?:to|in) (?:the )?", text[noun.end : after[0].start])
        return (after[0] if placed else before[-1]).value
    first_diagnosis = min((term.start for term, _ in mention.diagnoses), default=len(text))
    direct = [term for term in after if term.end < first_diagnosis - 1]
    if noun.value and not direct:
        return noun.value
    if named := direct or before[-1:] or after:
        return named[0].value
    return next(
        (term.value for term, assertion in mention.diagnoses if assertion == "affirmed" and term.value), ""
    )


def _item_around(organ: str, text: str, size: Size, start: int, end: int) -> str:
    """Of several lesions in a list, the words about the one that has `size`."""
    cuts = [start, *(match.end() for match in _ITEM.finditer(text, start, end)), end]
    at = max(index for index, cut in enumerate(cuts[:-1]) if cut <= size.start or not index)
    sides = set(_SIDE.findall(text, start, end))
    for first in (at, max(at - 1, 0)):
        item = text[cuts[first] : cuts[at + 1]]
        if location(organ, item):
            return f"{item} {sides.pop()}" if len(sides) == 1 else item
    return text[start:end]
