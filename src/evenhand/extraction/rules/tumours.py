"""Whether a report describes a tumour, and which one stands for the case."""

import re
from dataclasses import dataclass, field

from evenhand.extraction.claims import Claim
from evenhand.extraction.rules.lesions import Lesion, add_detail, describe, refers_back
from evenhand.extraction.rules.lexicon import Term
from evenhand.extraction.rules.mentions import FINDINGS, GROWTHS, LEXICON, Mention, find_mentions
from evenhand.extraction.rules.sentences import Sentence

_GOES_ON = re.compile(
    r"[-•* ]*(?:it|its|this|these|they|which|that|measur\w+|now|currently|today|size|dimensions?|diameter|location"
    r"|site|organ|located|(?:the )?(?:largest|larger|biggest|dominant|index|maxim\w+|longest|greatest|current))\b"
)
_EXPLAINS = re.compile(
    r"(?:(?:it|this|these|they|which|(?:the )?(?:imaging )?(?:findings?|appearances?|features))\b.{0,40}"
    r"|(?:most |very |highly )?(?:consi|sugg|susp|compat|likely|prob|poss|favo|in keep|concern).{0,30})$"
)
_ORGAN_HEADING = re.compile(r"[-•*\d.) ]*[a-z][a-z /,&]{1,40}[ *]*:")
_NORMAL_STUDY = re.compile(
    r"\b(?:normal|unremarkable|negative) (?:\w+ ){0,2}(?:study|exam\w*|scan|ct|mri?)\b|^(?:otherwise )?(?:normal|unremarkable)\W*$|nothing susp"
)
_NAMED_ONLY = re.compile(
    r"[-•* ]*(?:[a-z]+ ){0,2}(?:tumou?rs?|lesions?|mass(?:es)?|nodules?|metastases)[a-z ]{0,12}:"
)
_ANSWERS = re.compile(r": *(?:yes|present|positive|.*\d ?[cm]m)")


@dataclass
class _Survey:
    lesions: list[Lesion] = field(default_factory=list)  # all that are affirmed or doubted
    denial: str = ""
    normal: str = ""
    known_before: str = ""  # the history names a tumour


def tumour_claims(sentences: list[Sentence]) -> list[Claim]:
    survey = _survey(sentences)
    natures: dict[str, list[Lesion]] = {"tumour": [], "possible": [], "vague": [], "benign": [], "other": []}
    for lesion in survey.lesions:
        natures[_nature(lesion)].append(lesion)
    explained = [
        one for one in natures["benign"] + natures["possible"] if one.sentence.section == "impression"
    ]
    tumours = [one for one in natures["tumour"] if not _explained_away(one, explained, natures["tumour"])]
    if tumours:
        return _index_claims(tumours, natures["vague"] + natures["possible"])
    if natures["possible"]:
        quote = natures["possible"][0].sentence.quote
        return [Claim("tumour_present", None, quote, doubt="the report leaves a tumour open")]
    vague = [one for one in natures["vague"] if not _explained_away(one, explained, [])]
    if survey.denial:
        return [Claim("tumour_present", False, survey.denial)]
    if vague:
        return [
            Claim("tumour_present", None, vague[0].sentence.quote, doubt="a finding is not characterised")
        ]
    if survey.known_before:
        return [Claim("tumour_present", None, survey.known_before, doubt="only the history names a tumour")]
    quote = natures["benign"][0].sentence.quote if natures["benign"] else survey.normal
    return [Claim("tumour_present", False, quote)] if quote else []


def _survey(sentences: list[Sentence]) -> _Survey:
    survey = _Survey()
    topic, heading = ("", ""), False
    last: Lesion | None = None
    for sentence in sentences:
        text = sentence.text
        if sentence.section in ("family", "technique", "comparison", "advice"):
            last = None
            continue
        terms = LEXICON.terms(text)
        kinds = {term.kind for term in terms}
        mentions = find_mentions(sentence, terms) if not kinds.isdisjoint(FINDINGS) else []
        if sentence.section == "history":
            if any(one.noun.kind in GROWTHS[:3] and one.stance == "affirmed" for one in mentions):
                survey.known_before = survey.known_before or sentence.quote
            continue
        organs = [term for term in terms if term.kind == "organ"]
        if label := ":" in text and _ORGAN_HEADING.match(text):
            named = {term.value for term in organs if term.end <= label.end()}
            if not _GOES_ON.match(text) and not _NAMED_ONLY.match(text):
                topic, heading = ((named.pop(), sentence.quote) if len(named) == 1 else ("", "")), True
        elif sentence.opens_line and not heading:
            topic = ("", "")
        last = _read_sentence(survey, sentence, terms, mentions, topic, last)
        if "normal" in kinds and not survey.normal and (organs or _NORMAL_STUDY.search(text)):
            survey.normal = sentence.quote if "denies" not in kinds or not organs else ""
        if organs and not heading:
            alike = len({term.value for term in organs}) == 1 and "normal" not in kinds
            topic = (organs[0].value, sentence.quote) if alike else ("", "")
        if heading and sentence.section == "impression" and not label:
            topic, heading = ("", ""), False
    return survey


def _read_sentence(
    survey: _Survey,
    sentence: Sentence,
    terms: list[Term],
    mentions: list[Mention],
    topic: tuple[str, str],
    last: Lesion | None,
) -> Lesion | None:
    """Add the sentence's findings to the survey, and return the one that the next sentence may go on about."""
    text = sentence.text
    if last and (not mentions or mentions[0].explains or mentions[0].noun.kind in ("other", "node")):
        if mentions and mentions[0].explains and _EXPLAINS.match(text, 0, mentions[0].noun.start):
            first = mentions.pop(0)
            last.mention.readings += [(first.noun, first.stance), *first.readings]
            last.mention.qualities |= first.qualities - {"solid"}
            add_detail(last, sentence, [term for term in terms if term.start != first.noun.start])
        elif _GOES_ON.match(text) or (not mentions and _EXPLAINS.match(text[:30])):
            if not any(term.kind in ("denies", "doubts") for term in terms):
                last.mention.qualities |= {term.value for term in terms if term.kind == "quality"}
            add_detail(last, sentence, terms)
        elif not mentions and any(term.kind == "organ" for term in terms):
            last = None
    for mention in mentions:
        if mention.stance == "denied":
            if mention.noun.kind in ("tumour", "mass", "lesion") and not mention.partial:
                survey.denial = survey.denial or sentence.quote
        elif mention.stance == "past" or mention.noun.kind == "node":
            last = None
        elif mention.noun.kind == "other" and not mention.readings:
            last = last if last and (last.sentence is sentence or _GOES_ON.match(text)) else None
        elif (
            mention.noun.kind in GROWTHS
            and _NAMED_ONLY.match(text)
            and mention.noun.end < text.index(":") + 1
            and not _ANSWERS.search(text)
            and not mention.readings
        ):
            if last and re.search("location|site|size", text[: text.index(":")]):
                add_detail(last, sentence, [term for term in terms if term.start != mention.noun.start])
        else:
            lesion = describe(mention, sentence, terms, topic)
            same_organ = last is not None and (lesion.guessed_organ or lesion.organ in ("", last.organ))
            if (
                last
                and same_organ
                and refers_back(lesion)
                and mention.noun.kind in GROWTHS
                and last.sentence is not sentence
                and lesion.place in ("", last.place)
            ):
                last.mention.readings += mention.readings
                last.mention.qualities |= mention.qualities
                if mention.noun.kind in GROWTHS[:3] and last.mention.noun.kind != "benign":
                    last.mention.readings += (
                        [(mention.noun, mention.stance)]
                        if mention.noun.kind != "mass" or last.mention.noun.kind != "mass"
                        else []
                    )
                add_detail(last, sentence, [term for term in terms if term.start != mention.noun.start])
            else:
                survey.lesions.append(lesion)
                if not (last and last.sentence is sentence and _nature(last) == "tumour"):
                    last = lesion
    return last


def _nature(lesion: Lesion) -> str:
    mention = lesion.mention
    nature = mention.nature
    if mention.stance == "doubted":
        return "possible" if nature == "tumour" else nature
    noun = lesion.sentence.text[mention.noun.start : mention.noun.end]
    if nature == "vague" and "solid" in mention.qualities and lesion.size and "nodule" in noun:
        return "tumour" if lesion.organ != "lung" or "spiculated" in lesion.sentence.text else nature
    if nature == "tumour" and _is_bare(lesion) and not lesion.size and "solid" not in mention.qualities:
        return "possible"
    return nature


def _is_bare(lesion: Lesion) -> bool:
    """A "lesion" that the sentence does not name further."""
    mention = lesion.mention
    named = any(stance == "affirmed" for _, stance in mention.readings)
    return mention.noun.kind == "lesion" and not named and not mention.qualities & {"malignant", "metastatic"}


def _same(one: Lesion, other: Lesion) -> bool:
    """Whether two mentions can be of one lesion."""
    if one.organ and other.organ and one.organ != other.organ:
        return False
    if one.size and other.size and abs(one.size.mm - other.size.mm) > 0.1 * one.size.mm:
        return False
    words = [set(re.split(r"[ /]", lesion.place)) - {""} for lesion in (one, other)]
    return words[0] <= words[1] or words[1] <= words[0]


def _explained_away(lesion: Lesion, impression: list[Lesion], tumours: list[Lesion]) -> bool:
    """A lesion of the findings that the impression calls benign or leaves open."""
    if lesion.sentence.section == "impression" or lesion.mention.noun.kind in ("tumour", "metastasis"):
        return False
    if lesion.mention.readings or any(
        one.sentence.section == "impression" and _same(lesion, one) for one in tumours
    ):
        return False
    return any(
        one.organ == lesion.organ
        and _same(lesion, one)
        and (lesion.mention.noun.kind != "mass" or (one.size and _nature(one) == "benign"))
        for one in impression
    )


def _index_claims(tumours: list[Lesion], unexplained: list[Lesion]) -> list[Claim]:
    """Describe the largest primary tumour, or the largest metastasis if there is no primary."""
    secondary_organs = {one.organ for one in tumours if one.secondary} - {
        one.organ for one in tumours if not one.secondary and one.mention.noun.kind == "tumour"
    }
    index = max(
        tumours,
        key=lambda one: (
            bool(one.organ or one.size),
            not one.secondary and one.organ not in secondary_organs,
            not _is_bare(one) or any(not _is_bare(other) for other in tumours if other.organ == one.organ),
            one.size is not None,
            -one.size.when // 2 if one.size and one.size.when > 1 else 0,
            one.size.mm if one.size else 0,
            bool(one.place),
        ),
    )
    if not index.organ and len(organs := {one.organ: one for one in tumours if one.organ}) == 1:
        (named,) = organs.values()
        index.organ, index.organ_quote = named.organ, named.organ_quote
    peers = [one for one in tumours if one.organ in ("", index.organ)]
    # The findings often measure a "nodule" that only the impression calls a tumour.
    twins = [one for one in peers if _same(index, one)]
    twins += [
        one
        for one in unexplained
        if one.organ == index.organ != ""
        and one.sentence.section != index.sentence.section
        and _same(index, one)
    ]
    claims = [
        Claim(
            "tumour_present",
            True,
            index.sentence.quote,
            doubt="only called a lesion" if all(map(_is_bare, tumours)) else "",
        )
    ]
    if index.organ:
        several = len({one.organ for one in tumours if one.organ and not one.secondary}) > 1
        claims.append(
            Claim(
                "tumour_organ",
                index.organ,
                index.organ_quote,
                doubt="tumours in several organs" if several else "",
            )
        )
    placed = max(
        (one for one in [index, *twins] if one.count == 1 or one is index), key=lambda one: len(one.place)
    )
    if placed.place:
        claims.append(Claim("tumour_location", placed.place, placed.place_quote))
    sized = index if index.size else max(twins, key=lambda one: one.size.mm if one.size else 0)
    if sized.size:
        doubt = "may be an earlier size" if sized.size.when > 1 else ""
        claims.append(Claim("tumour_size_mm", sized.size.mm, sized.size_quote, doubt=doubt))
    return claims + _count_claim(peers)


def _count_claim(peers: list[Lesion]) -> list[Claim]:
    measured = [one for one in peers if one.size or one.organ] or peers
    totals = [one for one in measured if one.count and one.count > 1 and not one.another]
    if totals:
        most = max(totals, key=lambda one: one.count or 0)
        return (
            []
            if any(one.another for one in measured)
            else [Claim("tumour_count", most.count, most.sentence.quote)]
        )
    if any(one.count is None for one in measured):
        return []
    distinct: list[Lesion] = []
    for lesion in sorted(measured, key=lambda one: one.size is None):
        fresh = lesion.another and lesion.sentence.section == measured[0].sentence.section
        if fresh or not any(_same(lesion, one) for one in distinct):
            distinct.append(lesion)
    return [Claim("tumour_count", sum(one.count or 0 for one in distinct), distinct[-1].sentence.quote)]
