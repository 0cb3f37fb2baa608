"""Which of a sentence's measurements is that of a finding, and not of a duct, a node or an organ."""

import re

from evenhand.extraction.rules.lexicon import Term
from evenhand.extraction.rules.natures import FINDINGS, GROWTHS, Mention
from evenhand.extraction.rules.sizes import EARLIER, Size, find_sizes

NOT_ADJECTIVES = re.compile(
    r"\b(?:with|and(?! (?:cystic|solid|tail|body))|an?|the|in|is|are|of|at|no|which|previously)\b|[;:()]"
)
_ASIDE = re.compile(r"\([^()]*\)|in (?:size|diameter)|^\)")
_PREDICATE = re.compile(r"(?:measur\w+|up to|\bis|\bof|\bto)(?: approximately| about)? $")
_RESUMES = re.compile(r"(?:, (?:now )?measuring|\bnow\b|\bit measures)\D*$")
_RESUMES_AT_ONCE = re.compile(r", (?:and )?(?:now )?measur|\band measures")
_SUBJECT = re.compile(r"(?:^|[,;]|\band|\bwhile) *(?:the )?(?:left |right )?$")
_A_LENGTH = re.compile(r"length|long|segment|\bover\b|extend|\dx|\d x")


def size_of(mention: Mention, text: str, terms: list[Term]) -> Size | None:
    """The finding's present size; of several, the largest."""
    sizes = [size for size in find_sizes(text) if size.when != EARLIER and _is_near(size, mention)]
    if not sizes or (text.endswith("thickening", 0, mention.noun.end) and not _A_LENGTH.search(text)):
        return None
    diagnoses = {term.start for term, _ in mention.diagnoses}
    rivals = [
        term
        for term in terms
        if (term.kind in FINDINGS or term.kind in ("structure", "organ"))
        and mention.start - 200 < term.start < mention.end + 250
        and not (mention.noun.start <= term.start < mention.noun.end or term.start in diagnoses)
    ]
    owned = [size for size in sizes if _is_size_of(mention, size, text, terms, rivals)]
    return min(owned, key=lambda size: (size.when, -size.mm), default=None)


def _is_near(size: Size, mention: Mention) -> bool:
    return mention.start - 80 < size.end and size.start < mention.end + 150


def _is_size_of(mention: Mention, size: Size, text: str, terms: list[Term], rivals: list[Term]) -> bool:
    noun = mention.noun
    following = min(
        (term for term in (noun, *rivals) if term.start >= size.end and term.kind != "organ"),
        key=lambda term: term.start,
        default=None,
    )
    if following and _stands_before(size, following, text):
        return following is noun
    if size.start < noun.start:
        return following is noun and not any(term.start < size.start for term in rivals)
    if size.start >= mention.end and not _RESUMES.search(text, 0, size.start):
        return False
    return not any(
        noun.end <= term.start < size.start and _is_measured(term, size, text, terms) for term in rivals
    )


def _stands_before(size: Size, noun: Term, text: str) -> bool:
    """As in "a 2 cm hypodense mass"."""
    between = _ASIDE.sub("", text[size.end : noun.start])
    if len(between) > 70 or NOT_ADJECTIVES.search(between):
        return False
    if "," in between and _PREDICATE.search(text, 0, size.start):
        return False
    return noun.kind in GROWTHS or not between.lstrip().startswith(",")


def _is_measured(term: Term, size: Size, text: str, terms: list[Term]) -> bool:
    """Whether a noun between a finding and a size is what the size is about."""
    between = text[term.end : size.start]
    if term.kind == "organ":
        return bool(
            _SUBJECT.search(text, 0, term.start) and re.match(r" (?:\w+ )?(?:measures|is|spans)\b", between)
        )
    if re.search("dilat|disten|which", text[term.start : size.start]):
        return not (_RESUMES_AT_ONCE.search(between) and "x" in text[size.start : size.end])
    cues = ("beside", "denies", ",", ";", "(")
    lead = [earlier.kind for earlier in terms if earlier.start < term.start and earlier.kind in cues]
    if lead and lead[-1] in ("beside", "denies") and not (term.kind == "node" and lead[-1] == "beside"):
        return False
    return term.kind == "node" or not _RESUMES_AT_ONCE.search(between)
