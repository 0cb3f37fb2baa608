"""Gives each finding of a report its organ, place, size and number."""

import re
from dataclasses import dataclass, field

from evenhand.extraction.rules.anatomy import location, organ_of_place
from evenhand.extraction.rules.lexicon import Term
from evenhand.extraction.rules.mentions import FINDINGS, GROWTHS, Mention
from evenhand.extraction.rules.sentences import Sentence
from evenhand.extraction.rules.sizes import EARLIER, Size, find_sizes

_NUMBERS = {
    word: number
    for number, word in enumerate("one two three four five six seven eight nine ten".split(), 1)  # noqa: SIM905
} | {"single": 1, "solitary": 1, "pair": 2, "both": 2}
_COUNT = re.compile(
    rf"(?<![\d.,/])\b({'|'.join(_NUMBERS)}|\d\d?(?![\d.,/)%-]| ?(?:x|by|to|[cm]m|centi|milli|y|month|week|day)))\b"
    r"(?! (?:centi|milli|[cm]m|year|month|week|lobes|lungs|kidneys))"
)
_MANY = re.compile(
    r"\b(?:multiple|several|numerous|innumerable|many|few|scattered|multifocal|diffuse|at least|more than|bilateral)\b"
)
_PLURAL = re.compile(r"(?:masses|[^si]s|foci|ies|disease|tosis|secondaries|spread|involvement)$")
_ANOTHER = re.compile(
    r"\b(?:another|second|third|fourth|additional|further|separate|other|satellite)\b|^lesion ?#?\d"
)
_REFERS_BACK = re.compile(r"(?:this|that|the|these|said)(?: (?!new|second|other)[a-z-]+){0,2} $")
_NOT_ADJECTIVES = re.compile(
    r"\b(?:with|and(?! (?:cystic|solid|tail|body))|an?|the|in|is|are|of|at|which|previously)\b|[;:()]"
)
_SUBJECT = re.compile(r"(?:^|[,;]|\band|\bwhile) *(?:the )?(?:left |right )?$")
_PLACE_ENDS = re.compile(
    r"\b(?:with|and) (?:upstream|atroph|distal|associated|resultant|marked|mild)|\batrophy of|\bupstream\b"
)
_ITEM = re.compile(r";|,(?!\d)|\band\b(?! (?:tail|body))")


@dataclass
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
    guessed_organ: bool = False
    more: list[Sentence] = field(default_factory=list)

    @property
    def place(self) -> str:
        return location(self.organ, self.place_text)

    @property
    def secondary(self) -> bool:
        mention = self.mention
        kinds = [mention.noun.kind, *(term.kind for term, stance in mention.readings if stance == "affirmed")]
        return "metastasis" in kinds or ("metastatic" in mention.qualities and kinds[0] != "tumour")


def describe(mention: Mention, sentence: Sentence, terms: list[Term], topic: tuple[str, str]) -> Lesion:
    """`topic` is the organ that the text was last about, with the sentence that named it."""
    text = sentence.text
    own = [term for term in terms if mention.start <= term.start < mention.end]
    end = next((t.start for t in own if t.kind == "beside" and t.start > mention.noun.start), mention.end)
    if stop := _PLACE_ENDS.search(text, mention.noun.end, end):
        end = stop.start()
    lesion = Lesion(mention, sentence, organ_quote=sentence.quote, place_quote=sentence.quote)
    lesion.place_text = text[mention.start : end]
    lesion.organ = _organ(mention, text, own, end) or organ_of_place(lesion.place_text)
    earlier = [term for term in terms if term.kind == "organ" and term.start < mention.start]
    if not lesion.organ and earlier:
        lesion.organ = earlier[-1].value
    if not lesion.organ and topic[0]:
        lesion.organ, lesion.organ_quote = topic
        lesion.guessed_organ = True
    if earlier and earlier[0].value == lesion.organ and not re.search("left|right", lesion.place_text):
        lesion.place_text += " " + " ".join(re.findall(r"left|right", text[: earlier[0].end]))
    sizes = owned_sizes(mention, text, terms)
    if size := best_size(sizes):
        lesion.size, lesion.size_quote = size, sentence.quote
    lead = text[mention.start : mention.noun.start]
    lesion.count = counted_in(text, mention)
    lesion.another = bool(_ANOTHER.search(lead) or _ANOTHER.match(text, mention.noun.start))
    if size and lesion.count != 1:
        lesion.place_text = _item_around(lesion, text, size, mention.start, end)
    return lesion


def refers_back(lesion: Lesion) -> bool:
    """Whether the finding is one that came before: "The mass measures 2 cm"."""
    mention = lesion.mention
    return bool(_REFERS_BACK.fullmatch(lesion.sentence.text, 0, mention.noun.start)) and not lesion.another


def add_detail(lesion: Lesion, sentence: Sentence, terms: list[Term]) -> None:
    """Take a size or a place from a sentence that goes on about `lesion`."""
    text = sentence.text
    stand_in = Mention(Term("mass", "", 0, 0), "affirmed", 0, len(text))
    size = best_size(owned_sizes(stand_in, text, terms))
    end = next((term.start for term in terms if term.kind == "beside"), len(text))
    organs = [term.value for term in terms if term.kind == "organ" and term.start < end]
    if (not lesion.organ or lesion.guessed_organ) and (
        organ := organs[0] if organs else organ_of_place(text[:end])
    ):
        lesion.organ, lesion.organ_quote, lesion.guessed_organ = organ, sentence.quote, False
    larger = size is not None and (
        lesion.size is None or (size.when, -size.mm) < (lesion.size.when, -lesion.size.mm)
    )
    if larger:
        lesion.size, lesion.size_quote = size, sentence.quote
    place = _item_around(lesion, text, size, 0, end) if size and lesion.count != 1 else text[:end]
    if location(lesion.organ, place):
        if lesion.count != 1 and larger:
            lesion.place_text, lesion.place_quote = place, sentence.quote
        elif lesion.place in ("", "left", "right"):
            lesion.place_text, lesion.place_quote = f"{lesion.place} {place}", sentence.quote


def best_size(sizes: list[Size]) -> Size | None:
    return min((size for size in sizes if size.when != EARLIER), key=lambda s: (s.when, -s.mm), default=None)


def owned_sizes(mention: Mention, text: str, terms: list[Term]) -> list[Size]:
    readings = {term.start for term, _ in mention.readings}
    nouns = [
        term
        for term in terms
        if (term.kind in FINDINGS or term.kind in ("structure", "organ"))
        and not (mention.noun.start <= term.start < mention.noun.end or term.start in readings)
    ]
    return [size for size in find_sizes(text) if _owns(mention, size, text, terms, nouns)]


def _owns(mention: Mention, size: Size, text: str, terms: list[Term], nouns: list[Term]) -> bool:
    noun = mention.noun
    # A size that stands before a noun belongs to it: "a 2 cm hypodense mass".
    following = min(
        (term for term in [noun, *nouns] if term.start >= size.end and term.kind != "organ"),
        key=lambda term: term.start,
        default=None,
    )
    if following:
        between = text[size.end : following.start]
        measured = re.search(
            r"(?:measur\w+|up to|is|\bof|\bto)(?: approximately| about)? $", text[: size.start]
        )
        bare = re.sub(r"\([^()]*\)|in (?:size|diameter)|^\)", "", between)
        if len(bare) < 70 and not _NOT_ADJECTIVES.search(bare) and not (measured and "," in bare):
            if not (bare.lstrip().startswith(",") and following.kind not in GROWTHS):
                return following is noun
    if size.start < noun.start:
        rivals = any(term.start < size.start for term in nouns if term.kind != "organ" or "measures" in text)
        return following is noun and not rivals
    if size.start >= mention.end and not re.search(
        r"(?:, (?:now )?measuring|\bnow\b|\bit measures)\D*$", text[: size.start]
    ):
        return False
    for term in nouns:
        if noun.end <= term.start < size.start and _is_measured(term, size, text, terms):
            return False
    return True


def _is_measured(term: Term, size: Size, text: str, terms: list[Term]) -> bool:
    """Whether a noun between a finding and a size is what the size is about."""
    between = text[term.end : size.start]
    if term.kind == "organ":
        return bool(
            _SUBJECT.search(text[: term.start]) and re.match(r" (?:\w+ )?(?:measures|is|spans)\b", between)
        )
    if re.search(r"dilat|disten|which", text[term.start : size.start]):
        return (
            not re.search(r", (?:and )?measur(?:es|ing) (?:\w+ )?$", between)
            or "x" not in text[size.start : size.end]
        )
    lead = [one for one in terms if one.start < term.start and one.kind in ("beside", "denies", "mark")]
    if lead and lead[-1].kind != "mark":
        return False
    return not (term.kind != "node" and re.search(r", (?:and )?(?:now )?measur|\band measures", between))


def _organ(mention: Mention, text: str, own: list[Term], end: int) -> str:
    noun = mention.noun
    organs = [term for term in own if term.kind == "organ" and term.start < end]
    before = [term for term in organs if term.end <= noun.start]
    first_reading = min((term.start for term, _ in mention.readings), default=end)
    after = [term for term in organs if term.start >= noun.end]
    if mention.noun.kind == "metastasis":
        after = [term for term in after if "from" not in text[noun.end : term.start]]
    if before and not _NOT_ADJECTIVES.search(text, before[-1].end, noun.start):
        placed = after and re.fullmatch(r" (?:to|in) (?:the )?", text[noun.end : after[0].start])
        return (after[0] if placed else before[-1]).value
    direct = [term for term in after if term.end < first_reading - 1]
    if noun.value and not direct:
        return noun.value
    for candidates in (direct, before[-1:], after):
        if candidates:
            return candidates[0].value
    return next((term.value for term, stance in mention.readings if stance == "affirmed" and term.value), "")


def counted_in(text: str, mention: Mention) -> int | None:
    lead = text[mention.start : mention.noun.start]
    if not _PLURAL.search(text[mention.noun.start : mention.noun.end]):
        return None if re.search(r"multifocal|multiple|diffuse", lead) else 1
    lead = re.sub(r"\b(?:segments?|seg|image|series) [\d/ and]+", "", lead)
    if _MANY.search(lead) or not (numbers := _COUNT.findall(lead)):
        return None
    count = _NUMBERS.get(numbers[-1]) or int(numbers[-1])
    return count if count > 1 else None


def _item_around(lesion: Lesion, text: str, size: Size, start: int, end: int) -> str:
    """Of several lesions in a list, the words about the one that has `size`."""
    cuts = [start, *(match.end() for match in _ITEM.finditer(text, start, end)), end]
    at = max(index for index, cut in enumerate(cuts[:-1]) if cut <= size.start or not index)
    side = " ".join(set(re.findall(r"left|right", text[start:end])))
    for first in (at, max(at - 1, 0)):
        item = text[cuts[first] : cuts[at + 1]]
        if location(lesion.organ, item):
            return item if " " in side or lesion.organ == "liver" else f"{item} {side}"
    return text[start:end]
