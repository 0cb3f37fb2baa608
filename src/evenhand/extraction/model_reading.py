"""The model reads each report. A value needs a true quotation, and then the rules' or a second answer's support."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evenhand.core.words import valid_text
from evenhand.extraction import prompt
from evenhand.extraction.attributes import TUMOUR_DETAILS, AttributeSpec, is_unstated, parse_value, same_value
from evenhand.extraction.claims import Claim, value_text
from evenhand.extraction.merging import DISAGREEMENT
from evenhand.extraction.rules.anatomy import location
from evenhand.extraction.rules.sentences import fold, is_an_instruction
from evenhand.language.numbers import Agreement, length_agrees, number_agrees
from evenhand.language.quotations import QuotableText, Quotation
from evenhand.language.reader import Question, Reader

MALFORMED = "the model's value is not of the attribute's type"
NOT_IN_REPORT = "the model's quotation is not in the report"
OTHER_NUMBER = "the model's quotation holds another number"
UNSUPPORTED = "the model's quotation does not support its value"
UNCONFIRMED = "the model did not answer the second question on this value"

_PER_YEAR = (12, 52, 365)
_MM_PER_UNIT = {"_mm": 1, "_cm": 10}
_MOST_PASSAGES = 3  # where a short quotation stands in several places


@dataclass
class ModelReading:
    """What the model made of one report."""

    accepted: list[list[Claim]] = field(default_factory=list)  # for each piece that it was read in
    rejected: list[Claim] = field(default_factory=list)  # with the reason as their `doubt`
    unanswered: bool = False


class _Candidate(NamedTuple):
    claim: Claim
    refusal: str = ""
    questions: Mapping[Question, str] = {}  # any one "yes" will do; each with the sentence that it is about
    needs_answer: bool = False  # its number cannot stand without one


def read_by_model(
    by_rules: Mapping[str, list[Claim]], attributes: Sequence[AttributeSpec], reader: Reader, *, decides: bool
) -> dict[str, ModelReading]:
    """`by_rules` holds each report with the rules' claims. A model that `decides` may also overrule those."""
    named = {attribute.name: attribute for attribute in attributes}
    replies = reader.read(by_rules, prompt.report_form(attributes))
    candidates = {}
    for report, reply in replies.items():
        check = _ReportCheck(report, by_rules[report], named)
        own = [check.of_the_model(answer) for answer in reply.answers]
        candidates[report] = own, check.of_the_rules_alone(own) if decides and own else []
    verdicts = reader.confirm(
        question
        for own, others in candidates.values()
        for piece in (*own, others)
        for candidate in piece
        for question in candidate.questions
    )
    readings = {}
    for report, (own, others) in candidates.items():
        readings[report] = reading = ModelReading(unanswered=not own)
        for piece in own:
            judged = [_judged(candidate, verdicts) for candidate in piece]
            reading.accepted.append([claim for claim, is_kept in judged if is_kept])
            reading.rejected += [claim for claim, is_kept in judged if not is_kept]
        for candidate in others:
            if not _judged(candidate, verdicts)[1]:
                overruled = candidate.claim._replace(value=None, quote="", method="model", doubt=DISAGREEMENT)
                reading.accepted[0].append(overruled)
    return readings


def _judged(candidate: _Candidate, verdicts: Mapping[Question, bool | None]) -> tuple[Claim, bool]:
    """The claim with any doubt that remains, and whether it is kept."""
    claim, answers = candidate.claim, {verdicts[question]: at for question, at in candidate.questions.items()}
    if candidate.refusal:
        return claim._replace(doubt=candidate.refusal), False
    if not answers or True in answers:
        return claim._replace(quote=answers.get(True, claim.quote)), True
    if False in answers:
        return claim._replace(doubt=UNSUPPORTED), False
    return claim._replace(doubt=UNCONFIRMED), not candidate.needs_answer


class _ReportCheck:
    def __init__(self, report: str, by_rules: Sequence[Claim], named: Mapping[str, AttributeSpec]) -> None:
        self._source, self._named = QuotableText(report), named
        self._by_rules = [claim for claim in by_rules if claim.value is not None]

    def of_the_model(self, answer: Mapping[str, Any]) -> list[_Candidate]:
        claims = list(dict.fromkeys(_claims(answer, self._named)))
        organ = _tumour_organ(claims)
        candidates = [self._checked(claim, _organ_of(claim, organ)) for claim in claims]
        # What is said again of the main tumour's organ adds nothing.
        return [candidate for candidate in candidates if not organ or candidate.claim.organ != organ]

    def of_the_rules_alone(self, own: Sequence[Sequence[_Candidate]]) -> list[_Candidate]:
        """The model passed these over. Unless it then confirms them, they are not kept."""
        given = [candidate.claim for piece in own for candidate in piece if not candidate.refusal]
        covered = {(claim.attribute, claim.organ) for claim in given}
        covered |= {(claim.attribute, _tumour_organ(given)) for claim in given if not claim.organ}
        organ = _tumour_organ(self._by_rules)
        return [
            _Candidate(
                claim, "", self._questions(claim, _organ_of(claim, organ), self._source.find(claim.quote))
            )
            for claim in self._by_rules
            if (claim.attribute, claim.organ) not in covered
            and not (claim.organ and (claim.value is False or claim.organ == organ))
        ]

    def _checked(self, claim: Claim, organ: str) -> _Candidate:
        if claim.value is None:
            return _Candidate(claim, MALFORMED)
        if not (places := self._source.find(claim.quote)):
            return _Candidate(claim, NOT_IN_REPORT)
        if not (places := [place for place in places if not is_an_instruction(fold(place.sentence))]):
            return _Candidate(claim, UNSUPPORTED)
        agreements = {place: _agreement(self._named[claim.attribute], claim, place) for place in places}
        if not (places := [place for place in places if agreements[place] != "differs"]):
            return _Candidate(claim, OTHER_NUMBER)
        if claim.attribute == "tumour_location":
            claim = claim._replace(value=location(organ, fold(str(claim.value))) or claim.value)
        claim = claim._replace(quote=places[0].sentence)
        if seconded := self._seconded(claim, organ):
            return _Candidate(claim._replace(quote=seconded))
        return _Candidate(claim, "", self._questions(claim, organ, places), agreements[places[0]] == "open")

    def _seconded(self, claim: Claim, organ: str) -> str:
        """The sentence in which the rules found the same, if they did and had no doubt."""
        for other in self._by_rules:
            is_alike = (other.attribute, other.organ) == (claim.attribute, organ)
            if is_alike and same_value(other.value, claim.value) and not other.doubt:
                return other.quote
        return ""

    def _questions(self, claim: Claim, organ: str, places: Sequence[Quotation]) -> dict[Question, str]:
        statement = prompt.statement(self._named[claim.attribute], claim, organ)
        return {Question(statement, place.passage): place.sentence for place in places[:_MOST_PASSAGES][::-1]}


def _claims(answer: Mapping[str, Any], named: Mapping[str, AttributeSpec]) -> Iterator[Claim]:
    """A claim whose value is not of its attribute's type has None."""
    entries = [(name, "", answer.get(name)) for name in named]
    for key, present in ((prompt.CLEAR_ORGANS, False), (prompt.OTHER_TUMOURS, True)):
        listed = answer.get(key)
        for entry in listed if isinstance(listed, list) else ():
            if isinstance(entry, dict) and (
                organ := parse_value(named["tumour_organ"], str(entry.get("organ")))
            ):
                entries.append(
                    ("tumour_present", str(organ), {"quote": entry.get("quote"), "value": present})
                )
                entries += [
                    (f"tumour_{name}", str(organ), entry.get(name)) for name in ("size_mm", "location")
                ]
    for name, organ, given in entries:
        raw, quote = (given.get("value"), given.get("quote")) if isinstance(given, dict) else (given, "")
        if raw is None or (isinstance(raw, str) and is_unstated(raw, named[name].values)):
            continue
        written = value_text(raw) if isinstance(raw, str | int | float) else None
        value = parse_value(named[name], valid_text(written)) if written else None
        yield Claim(name, value, valid_text(quote) if isinstance(quote, str) else "", "model", organ=organ)


def _tumour_organ(claims: Sequence[Claim]) -> str:
    return next((str(claim.value or "") for claim in claims if claim.attribute == "tumour_organ"), "")


def _organ_of(claim: Claim, tumour_organ: str) -> str:
    is_detail = claim.attribute in TUMOUR_DETAILS and claim.attribute != "tumour_organ"
    return claim.organ or (tumour_organ if is_detail else "")


def _agreement(attribute: AttributeSpec, claim: Claim, place: Quotation) -> Agreement | None:
    """None for a value that is no number."""
    if isinstance(claim.value, bool | str | None):
        return None
    if scale := _MM_PER_UNIT.get(attribute.name[-3:]):
        return length_agrees(claim.value * scale, place)
    if attribute.name == "tumour_count":
        return None  # "a mass in segment 7" counts one
    divisors = _PER_YEAR if attribute.name == "age" else ()
    return number_agrees(claim.value, place, divisors=divisors, is_count=attribute.type == "integer")
