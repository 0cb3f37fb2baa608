"""Whether a report describes a tumour, and which one stands for the case."""

import re
from collections import defaultdict

from evenhand.extraction.claims import LEFT_OPEN, UNCHARACTERISED, Claim
from evenhand.extraction.rules.findings import Denial, ReportFindings
from evenhand.extraction.rules.lesions import Lesion
from evenhand.extraction.rules.mentions import LEXICON
from evenhand.extraction.rules.natures import NAMED
from evenhand.extraction.rules.sentences import Sentence
from evenhand.extraction.rules.sizes import MAYBE_EARLIER

_INTRODUCES = re.compile(
    r"\b(?:\w*man|\w*male|patient|pt|old|y/o|yo|\d+ ?[mf]),? (?:with|w/) |\bknown |^(?:prior|previous"
    r"|past) |staging|follow-?up|surveillance"
)
_ON_ANOTHER_SCAN = re.compile(
    r"\b(?:on|at|by) (?:an? |the )?(?:earlier|outside|prior|previous|recent|ultrasound|sonography)|staging"
)
_HEDGE = re.compile(
    r"\b(?:exclu|rul(?:e|ing)\b|doubt|question|uncertain|unclear (?:if|whether)|apparent|mimic|simulat|would"
    r"|cannot|should|risk|years? (?:ago|after|earlier)|in (?:19|20)\d\d|obscur|missed|overlook|false|against|query)"
)
_ASSERTS = re.compile(
    r"\b(?:there (?:is|are)|present|yes|positive|seen|identified|noted|found|in the|of the)\b|: *true"
)
_MOST_LESIONS = 200  # they are compared in pairs


def tumour_claims(sentences: list[Sentence]) -> list[Claim]:
    findings = ReportFindings()
    for sentence in sentences:
        findings.read(sentence)
    found: defaultdict[str, list[Lesion]] = defaultdict(list)
    for lesion in findings.lesions:
        if lesion.mention.assertion != "past":
            found[_category(lesion, findings.denials)].append(lesion)
    if max(map(len, found.values()), default=0) > _MOST_LESIONS:
        return _left_open(findings.lesions[0].sentence.quote, "too many findings for one report")
    named = [lesion for lesion in found["tumour"] if lesion.in_impression]
    verdicts = [
        lesion for lesion in found["benign"] + found["possible"] + found["other"] if lesion.in_impression
    ]
    tumours = [lesion for lesion in found["tumour"] if not _is_explained_away(lesion, verdicts, named)]
    if any(s.section == "impression" for s in sentences) and not any(
        t.size or t.in_impression for t in tumours
    ):
        tumours = []  # neither measured nor concluded
    unnamed = found["vague"] + found["possible"] + found["referral"]
    cleared = [verdict for verdict in verdicts if verdict.nature == "benign"]
    unsettled = [
        lesion
        for lesion in found["possible"] + found["tumour"] + found["vague"]
        if lesion not in tumours and not _is_explained_away(lesion, cleared, [])
    ]
    of_the_case = _index_claims(tumours, unnamed) if tumours else _without_tumour(findings, found, unsettled)
    by_organ = {organ: [Claim("tumour_present", False, quote)] for organ, quote in findings.cleared.items()}
    by_organ |= {lesion.organ: _left_open(lesion.sentence.quote, LEFT_OPEN) for lesion in unsettled}
    for organ in {lesion.organ for lesion in tumours}:
        by_organ[organ] = _index_claims([lesion for lesion in tumours if lesion.organ == organ], unnamed)
    return of_the_case + [
        claim._replace(organ=organ)
        for organ in sorted(by_organ.keys() - {""})
        for claim in by_organ[organ]
        if claim.attribute not in ("tumour_organ", "tumour_count")
    ]


def _without_tumour(
    findings: ReportFindings, found: dict[str, list[Lesion]], unsettled: list[Lesion]
) -> list[Claim]:
    """A denial clears its own organ. It clears the case only if nothing elsewhere is left open."""
    if unsettled and unsettled[0].nature != "vague":
        return _left_open(unsettled[0].sentence.quote, LEFT_OPEN)
    denials = sorted(findings.denials, key=lambda d: (d.sentence.section == "impression", d.kind != "lesion"))
    general = [denial for denial in denials if not denial.organs]
    is_final = any(denial.kind == "tumour" or denial.sentence.section == "impression" for denial in general)
    if not is_final and (quote := unsettled[0].sentence.quote if unsettled else findings.unexplained):
        return _left_open(quote, UNCHARACTERISED)
    known = findings.known_before or next((lesion.sentence.quote for lesion in found["referral"]), "")
    primary = {term.value for term in LEXICON.terms(known.lower())}
    if known and not general and not any(denial.organs & primary for denial in denials):
        return _left_open(known, "only the history names a tumour")
    benign = [lesion.sentence.quote for lesion in found["benign"]]
    quote = denials[-1].sentence.quote if denials else benign[0] if benign else findings.normal
    is_local = len(findings.cleared) < 2 and not (general or benign or findings.is_normal_study)
    if quote and is_local and findings.named - findings.cleared.keys():
        return _left_open(quote, "only one organ is cleared")
    return [Claim("tumour_present", False, quote)] if quote else []


def _left_open(quote: str, why: str) -> list[Claim]:
    return [Claim("tumour_present", None, quote, doubt=why)]


def _category(lesion: Lesion, denials: list[Denial]) -> str:
    """The lesion's nature, or "referral". A tumour that is not measured counts only if nothing hedges it."""
    if _is_from_the_referral(lesion):
        return "referral"
    nature, mention = lesion.nature, lesion.mention
    if nature != "tumour" or lesion.size:
        return nature
    text = lesion.sentence.text
    clause = text[max(mention.start, text.rfind(";", 0, mention.noun.start)) : mention.end]
    if _HEDGE.search(clause) or not (
        lesion.organ or mention.diagnoses or lesion.secondary or _ASSERTS.search(clause)
    ):
        return "possible"
    denied = any(
        denial.sentence.start > lesion.sentence.start
        and (not denial.organs or lesion.organ in denial.organs or not lesion.organ)
        for denial in denials
    )
    well_attested = lesion.place or lesion.in_impression or lesion.secondary
    return "possible" if denied and not well_attested else nature


def _is_from_the_referral(lesion: Lesion) -> bool:
    """A diagnosis repeated from elsewhere, which a denial outweighs: "Man with colon cancer"."""
    noun, text = lesion.mention.noun, lesion.sentence.text
    if lesion.size or lesion.nature != "tumour" or lesion.in_impression or noun.kind == "metastasis":
        return False
    introduces = noun.kind == "tumour" and _INTRODUCES.search(text, 0, noun.start)
    elsewhere = _ON_ANOTHER_SCAN.search(text, noun.end) and not re.search(
        "again|stable|unchanged|redemon", text
    )
    return bool(introduces or elsewhere or lesion.seen_earlier)


def _is_explained_away(lesion: Lesion, verdicts: list[Lesion], named: list[Lesion]) -> bool:
    """A lesion of the findings that the impression calls benign or leaves open."""
    mention = lesion.mention
    is_named = mention.noun.kind in NAMED or mention.diagnoses or any(map(lesion.may_be, named))
    if lesion.in_impression or is_named:
        return False
    return any(
        verdict.organ == lesion.organ
        and lesion.may_be(verdict)
        and (mention.noun.kind != "mass" or verdict.size)
        for verdict in verdicts
    )


def _index_claims(tumours: list[Lesion], unnamed: list[Lesion]) -> list[Claim]:
    index = _index_lesion(tumours)
    in_organ = [lesion for lesion in tumours if lesion.organ in ("", index.organ)]
    nearby = [lesion for lesion in unnamed if index.organ and lesion.organ == index.organ]
    # The findings often measure a "nodule" that only the impression calls a tumour.
    measured = [lesion for lesion in nearby if lesion.in_impression != index.in_impression]
    same_lesion = list(filter(index.may_be, in_organ + measured))

    doubt = "only called a lesion" * all(lesion.mention.is_bare for lesion in tumours)
    claims = [Claim("tumour_present", True, index.sentence.quote, doubt=doubt)]
    if index.organ:
        claims.append(Claim("tumour_organ", index.organ, index.organ_quote))
    sized = index if index.size else max(same_lesion, key=lambda lesion: lesion.size.mm if lesion.size else 0)
    if sized.size:
        doubt = "may be an earlier size" * (sized.size.when == MAYBE_EARLIER)
        claims.append(Claim("tumour_size_mm", sized.size.mm, sized.size_quote, doubt=doubt))
    alike = [lesion for lesion in same_lesion if lesion.count == 1 and sized.may_be(lesion)]
    # One of several, none of them measured, need not be the largest.
    placed = max([sized, *alike * bool(sized.size or sized.count == 1)], key=lambda lesion: len(lesion.place))
    if placed.place and (sized.size or not any(lesion.size for lesion in nearby)):
        claims.append(Claim("tumour_location", placed.place, placed.place_quote))
    uncounted = any(lesion.another or lesion.count != 1 for lesion in nearby)
    return claims + ([] if uncounted else _count_claims(in_organ))


def _index_lesion(tumours: list[Lesion]) -> Lesion:
    """The largest primary tumour, or the largest metastasis if there is no primary."""
    primary_organs = {
        lesion.organ for lesion in tumours if not lesion.secondary and lesion.mention.noun.kind == "tumour"
    }
    secondary_organs = {lesion.organ for lesion in tumours if lesion.secondary} - primary_organs
    named_organs = {lesion.organ for lesion in tumours if not lesion.mention.is_bare}
    return max(
        tumours,
        key=lambda lesion: (
            bool(lesion.organ or lesion.size),
            not lesion.secondary and lesion.organ not in secondary_organs,
            lesion.organ in named_organs,
            (lesion.size.when != MAYBE_EARLIER, lesion.size.mm) if lesion.size else (False, 0),
            bool(lesion.place),
        ),
    )


def _count_claims(in_organ: list[Lesion]) -> list[Claim]:
    in_organ = [lesion for lesion in in_organ if lesion.size or lesion.organ] or in_organ
    if any(lesion.count is None for lesion in in_organ):
        return []
    # The impression repeats the findings, in whole or in part.
    distinct: list[Lesion] = []
    for lesion in sorted(in_organ, key=lambda lesion: (lesion.in_impression, lesion.size is None)):
        is_new = lesion.another and lesion.in_impression == in_organ[0].in_impression
        if is_new or not any(map(lesion.may_be, distinct)):
            distinct.append(lesion)
    if len(distinct) > 1 and any(lesion.count != 1 for lesion in distinct):
        return []  # the others may be among those that were counted
    return [Claim("tumour_count", sum(lesion.count or 0 for lesion in distinct), distinct[-1].sentence.quote)]
