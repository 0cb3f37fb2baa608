"""What a sentence's surroundings do to it: the line that heads its list, a table, another language."""

import re
from collections.abc import Iterator
from itertools import pairwise

from evenhand.extraction.claims import FOREIGN, TABULAR
from evenhand.extraction.rules.mentions import CLOSES, LEXICON, OPENS
from evenhand.extraction.rules.natures import GROWTHS
from evenhand.extraction.rules.sentences import LONGEST_SENTENCE, Sentence

_CUES = OPENS | CLOSES
_BULLET = re.compile(r"[-•*·]|o |\(?\w{1,2}[.)](?: |$)")
_TABLE = re.compile(r"(?m)^(?:.*(?:\|.*\||\S\t+\S.*\t\S|[☐☑☒✓✗]|\[[ xX]?\]).*|.{1,40}\|.*)$")
# "Kein Tumor" must not be read as a tumour.
_OTHER_LANGUAGE = frozenset(
    re.findall(
        r"\w+", "kein keine keinen ohne nicht und aucun aucune avec une pas una sin del senza geen een sem"
    )
)
_ENGLISH = re.compile(r"\b(?:the|of|with|and|or|on|to|for|there|are|is|has|was)\b")


def beyond_the_rules(report: str, sentences: list[Sentence]) -> tuple[str, str] | None:
    """A quotation and the reason, if the rules should not judge this report's tumours."""
    text = " ".join(sentence.text for sentence in sentences)[:500]
    is_unknown = 20 * len(_ENGLISH.findall(text)) <= text.count(" ") and (
        max(5 * sum(term.end - term.start for term in LEXICON.terms(text)), 15) < sum(map(str.isalpha, text))
    )
    if is_unknown or not all(_OTHER_LANGUAGE.isdisjoint(sentence.parts) for sentence in sentences):
        return sentences[0].quote, FOREIGN
    for row in _TABLE.findall(report) if any(mark in report for mark in "|\t☐☑☒✓✗[") else ():
        if any(term.kind in GROWTHS for term in LEXICON.terms(row.lower())):
            return row.strip()[:LONGEST_SENTENCE], TABULAR
    return None


def with_lists(report: str, sentences: list[Sentence]) -> Iterator[Sentence]:
    """An item takes the denial or doubt of the line that opens its list; under unknown words it is doubted."""
    lead, assertion, in_list = 0, "", False
    for before, sentence in pairwise([*sentences[:1], *sentences]):
        text = sentence.text
        is_item = bool(_BULLET.match(text) or (assertion and _BULLET.fullmatch(before.text)))
        if not is_item and ":" in text and not (opening := text.partition(":")[0])[-1:].isdigit():
            lead, assertion = sentence.start, _governs(opening, heads_a_list=text.endswith(":"))
        elif before.section != sentence.section or (not is_item and (in_list or before.text.endswith("."))):
            assertion = ""
        elif is_item and not (in_list or assertion or before.text.endswith((".", ":"))):
            assertion = "doubted" * bool(_governs(before.text, heads_a_list=False))
        in_list = is_item
        is_measured = assertion and re.search(r"\d ?[cm]m", text)
        if not assertion or (is_measured and not (is_item and assertion == "denied")):
            yield sentence
        elif assertion != "doubted" and (is_item or lead == sentence.start) and not is_measured:
            opening = report[max(lead, sentence.start - LONGEST_SENTENCE) : sentence.start]
            yield sentence._replace(governed=assertion, quote=opening + sentence.quote)
        else:
            yield sentence._replace(governed="doubted")


def _governs(opening: str, *, heads_a_list: bool) -> str:
    terms = LEXICON.terms(opening)
    cues = [_CUES[term.kind] for term in terms if term.kind in _CUES]
    if len(cues) == 1 and terms[-1].kind in _CUES:
        return cues[0]
    return "doubted" if cues or (heads_a_list and not terms) else ""
