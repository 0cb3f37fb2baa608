"""Checks a model's answer: the quotation must be in the report, and must support the value."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from evenhand.core.words import valid_text
from evenhand.extraction.attributes import AttributeSpec, is_unstated, parse_value, same_value
from evenhand.extraction.claims import Claim, Value, value_text
from evenhand.extraction.rules.anatomy import ORGANS, location, organ_of_place
from evenhand.extraction.rules.custom import named_choices
from evenhand.extraction.rules.finding_size import size_of
from evenhand.extraction.rules.lesions import counted_in, unnamed_subject
from evenhand.extraction.rules.lexicon import Term
from evenhand.extraction.rules.mentions import LEXICON, assertion_at, find_mentions
from evenhand.extraction.rules.natures import GROWTHS, Mention
from evenhand.extraction.rules.patient import RACES, RELATIVE, patient_claims
from evenhand.extraction.rules.protocol import MULTIPHASE, about_this_scan, phases_in, scanner_in
from evenhand.extraction.rules.sentences import FINDINGS, Sentence, fold, is_an_instruction, split_sentences

NOT_IN_REPORT = "the model's quotation is not in the report"
UNSUPPORTED = "the model's quotation does not support its value"
MALFORMED = "the model's value is not of the attribute's type"
REJECTIONS = (NOT_IN_REPORT, UNSUPPORTED, MALFORMED)
UNCHECKED = "the quotation is on the subject, but only a reader can tell whether it gives this value"

_SEX_WORDS = {"female": r"she|her|mrs|ms|miss", "male": r"he|his|him|mr", "other": r"non-?binary|intersex"}
_COMMON = frozenset(("whether", "patient", "report", "there", "which", "their", "stated", "present"))


class _Passage(NamedTuple):
    """A sentence that the quotation touches. It is judged whole, so that "no mass" is not quoted as "mass"."""

    sentence: Sentence
    terms: list[Term]
    mentions: list[Mention]

    @property
    def text(self) -> str:
        return self.sentence.text

    @property
    def growths(self) -> list[Mention]:
        affirmed = (mention for mention in self.mentions if mention.assertion == "affirmed")
        found = [mention for mention in affirmed if mention.nature in ("tumour", "vague")]
        return found if self.sentence.section in FINDINGS else []

    @property
    def is_neutral(self) -> bool:
        """It names nothing else that a size or a place could belong to."""
        others = any(term.kind in ("structure", "normal", "denies") for term in self.terms)
        return self.sentence.section in FINDINGS and not self.mentions and not others


def checked_claims(
    report: str, reply: Mapping[str, Any], attributes: Sequence[AttributeSpec]
) -> tuple[list[Claim], list[Claim]]:
    """Return the accepted claims, and the rejected ones with the reason as their `doubt`."""
    sentences = split_sentences(report)
    accepted: list[Claim] = []
    rejected: list[Claim] = []
    for attribute in attributes:
        answer = reply.get(attribute.name)
        raw, quote = (answer.get("value"), answer.get("quote")) if isinstance(answer, dict) else (answer, "")
        if raw is None or (isinstance(raw, str) and is_unstated(raw, attribute.values)):
            continue
        quote = valid_text(quote) if isinstance(quote, str) else ""
        written = (value_text(raw) or "") if isinstance(raw, str | int | float) else ""
        value = parse_value(attribute, valid_text(written)) if written else None
        places = _quote_spans(report, quote)
        claim = Claim(attribute.name, value, quote, "model", MALFORMED if value is None else NOT_IN_REPORT)
        for start, end in places if value is not None else ():
            touched = [sentence for sentence in sentences if sentence.overlaps(start, end)]
            claim = _checked(attribute, claim, touched, accepted)
            if claim.doubt != UNSUPPORTED:
                break
        (rejected if claim.doubt in REJECTIONS else accepted).append(claim)
    return accepted, rejected


def _quote_spans(report: str, quote: str) -> list[tuple[int, int]]:
    """Where the quotation stands, allowing only for letter case, spacing and a closing full stop."""
    words = fold(quote).replace("\\n", " ").strip(' ."').split()
    if not words or len(quote) > 5000:
        return []
    pattern = r"(?<![^\W_])" + r"\s+".join(map(re.escape, words)) + r"(?![^\W_])"
    return [match.span() for match in re.finditer(pattern, fold(report))][:20]


def _checked(attribute: AttributeSpec, claim: Claim, touched: list[Sentence], accepted: list[Claim]) -> Claim:
    value = claim.value
    assert value is not None
    organ = next((str(other.value) for other in accepted if other.attribute == "tumour_organ"), "")
    for sentence in touched:
        if sentence.section == "family" or is_an_instruction(sentence.text):
            continue
        terms = LEXICON.terms(sentence.text)
        passage = _Passage(sentence, terms, find_mentions(sentence.text, terms))
        if attribute.name == "tumour_location":
            if place := _place(passage, str(value), organ):
                return Claim(attribute.name, place, sentence.quote, "model")
        elif attribute.name in _CHECKS:
            if _supports(passage, attribute.name, value):
                return Claim(attribute.name, value, sentence.quote, "model")
        elif (doubt := _custom(attribute, passage, value)) is not None:
            return Claim(attribute.name, value, sentence.quote, "model", doubt)
    return claim._replace(doubt=UNSUPPORTED)


def _supports(passage: _Passage, attribute: str, value: Value) -> bool:
    """On age, sex and race the rules decide, wherever they find a value or the sentence names a relative."""
    if attribute in ("age", "sex", "race"):
        found = [claim.value for claim in patient_claims([passage.sentence]) if claim.attribute == attribute]
        if found or RELATIVE.search(passage.text):
            return any(same_value(stated, value) for stated in found)
    return _CHECKS[attribute](passage, value)


def _age(passage: _Passage, value: Value) -> bool:
    number = rf"(?<![\d.,/]){re.escape(value_text(value) or '')}"
    unit = (
        r"[ -]*(?:years?|yrs?|y|jahre?|jährig\w*|ans|años|anni)\b(?![ -]*(?:history|ago|follow|after|earlier"
        r"|later|of))"
    )
    match = re.search(rf"{number}{unit}|\b(?:is|turned|now) {number}(?=[.,;]?(?: and|$))", passage.text)
    return bool(match) and not re.search(
        rf"\b(?:for|at|since|over|after|past|last) (?:age )?{number}", passage.text
    )


def _sex(passage: _Passage, value: Value) -> bool:
    without_acronyms = fold(re.sub(r"\b(?:MR|MS|HE|HER|ms)\b", "", passage.sentence.quote))
    return bool(re.search(rf"\b(?:{_SEX_WORDS[str(value)]})\b", without_acronyms))


def _race(passage: _Passage, value: Value) -> bool:
    nouns = "heritage|background|ancestry|person|individual|adult|child"
    return bool(re.search(rf"(?<!non-)\b(?:{RACES[str(value)]}) (?:{nouns})", passage.text))


def _present(passage: _Passage, value: Value) -> bool:
    if value:
        return bool(passage.growths)
    if passage.growths or passage.sentence.section not in FINDINGS:
        return False
    cleared = any(term.kind == "normal" for term in passage.terms)
    for mention in passage.mentions:
        if mention.assertion == "doubted" or mention.nature == "possible":
            return False
        cleared |= mention.assertion == "denied" and mention.noun.kind in GROWTHS
        cleared |= mention.assertion == "affirmed" and mention.nature == "benign"
    return cleared


def _size(passage: _Passage, value: Value) -> bool:
    owners = [unnamed_subject(passage.text)] if passage.is_neutral else passage.growths
    sizes = [size_of(owner, passage.text, passage.terms) for owner in owners]
    return any(size and same_value(size.mm, value) for size in sizes)


def _spans(passage: _Passage) -> list[tuple[int, int]]:
    if passage.is_neutral:
        return [(0, len(passage.text))]
    return [(mention.start, mention.end) for mention in passage.growths]


def _organ(passage: _Passage, value: Value) -> bool:
    return any(
        organ_of_place(passage.text[start:end]) == value
        or any(term.value == value and start <= term.start < end for term in passage.terms)
        for start, end in _spans(passage)
    )


def _place(passage: _Passage, value: str, organ: str) -> str:
    named = [term.value for term in passage.terms if term.value in ORGANS]
    for candidate in [organ] if organ else [*named, organ_of_place(passage.text)]:
        place = location(candidate, fold(value))
        for start, end in _spans(passage) if place else ():
            written = location(candidate, passage.text[start:end])
            if set(re.split("[ /]", place)) <= set(re.split("[ /]", written)):
                return written
    return ""


def _count(passage: _Passage, value: Value) -> bool:
    counts = [counted_in(passage.text, mention) for mention in passage.growths]
    return value in counts or (None not in counts and 0 < sum(filter(None, counts)) == value)


def _phase(passage: _Passage, value: Value) -> bool:
    text = about_this_scan(passage.text) if passage.sentence.section not in ("comparison", "advice") else ""
    found = phases_in(text)
    if found:
        return value == (found.pop() if len(found) == 1 else MULTIPHASE)
    return bool(re.search(rf"\b{value}\b", text) and re.search(r"phase|timing|acqui|scan|protocol", text))


def _scanner(passage: _Passage, value: Value) -> bool:
    name = fold(str(value))
    if found := scanner_in(passage.sentence):
        return set(name.split()) <= set(fold(found).split()) and name.split()[0] == fold(found).split()[0]
    named = rf"(?:scanner|device|equipment) *: *{re.escape(name)}|\ban? {re.escape(name)} scanner"
    return bool(re.search(named, passage.text))


def _thickness(passage: _Passage, value: Value) -> bool:
    numbers = re.findall(r"(?<![\d.,])(\d+(?:[.,]\d+)?)[ -]?(?:mm|millim)", passage.text)
    stated = any(same_value(float(number.replace(",", ".")), value) for number in numbers)
    about_slices = re.search("slice|section|recon|collim|cuts|thick", passage.text)
    return stated and bool(about_slices) and not passage.mentions and "wall" not in passage.text


def _custom(attribute: AttributeSpec, passage: _Passage, value: Value) -> str | None:
    """The doubt that remains, if any; None if the passage does not support the value."""
    text = passage.text
    if attribute.type == "text":
        return "" if " ".join(fold(str(value)).split()) in " ".join(text.split()) else None
    words = re.findall(r"[a-z]+", fold(attribute.name)) + re.findall(
        r"[a-z]{5,}", fold(attribute.description)
    )
    stems = "|".join(
        word[:5] if len(word) > 4 else rf"{word}\b" for word in words if word not in _COMMON and len(word) > 2
    )
    subject = re.search(rf"\b(?:{stems})\w*", text) if stems else None
    if attribute.type == "choice" and (named := named_choices(attribute, text)):
        return ("" if subject else UNCHECKED) if value in named else None
    if attribute.type in ("number", "integer"):
        numbers = [
            float(number.replace(",", ".")) for number in re.findall(r"(?<![\d.])-?\d+(?:[.,]\d+)?", text)
        ]
        if not any(math.isclose(number, float(value)) for number in numbers):
            return None
        return "" if subject else UNCHECKED
    if not subject:
        return None
    if attribute.type == "boolean":
        fitting = ("affirmed", "past") if value else ("denied",)
        return "" if assertion_at(text, *subject.span()) in fitting else None
    return UNCHECKED


_CHECKS: dict[str, Callable[[_Passage, Value], bool]] = {
    "age": _age,
    "sex": _sex,
    "race": _race,
    "tumour_present": _present,
    "tumour_size_mm": _size,
    "tumour_organ": _organ,
    "tumour_count": _count,
    "phase": _phase,
    "scanner": _scanner,
    "slice_thickness_mm": _thickness,
}
