"""Whether a report describes a tumour, and which one stands for the case."""

import re
from collections import defaultdict

from evenhand.extraction.claims import Claim
from evenhand.extraction.rules.lesions import Lesion
from evenhand.extraction.rules.natures import NAMED
from evenhand.extraction.rules.sentences import Sentence
from evenhand.extraction.rules.sizes import MAYBE_EARLIER
from evenhand.extraction.rules.survey import Denial, Survey

_INTRODUCES = re.compile(
    r"\b(?:\w*man|\w*male|patient|pt|old|y/o|yo|\d+ ?[mf]),? (?:with|w/) |\bknown |^(?:prior|previous"
    r"|past) |staging|follow-?up|surveillance"
)
_ON_ANOTHER_SCAN = re.compile(
    r"\b(?:on|at|by) (?:an? |the )?(?:earlier|outside|prior|previous|recent|ultrasound|sonography)|staging"
)
# "Kein Tumor" must not be read as a tumour.
_NOT_ENGLISH = frozenset(
    re.findall(
        r"\w+",
        "kein keine keinen ohne nicht und aucun aucune avec une ausencia observa una senza nessun geen een uma",
    )
)
_HEDGE = re.compile(
    r"\b(?:exclu|rul(?:e|ing)\b|doubt|question|uncertain|unclear (?:if|whether)|apparent|mimic|simulat|masquerad|would"
    r"|should|risk|years? (?:ago|after|earlier)|in (?:19|20)\d\d|obscur|missed|overlook|false|against|fear|query)"
)
_ASSERTS = re.compile(
    r"\b(?:there (?:is|are)|present|yes|positive|seen|identified|noted|found|in the|of the)\b|: *true"
)
_MOST_LESIONS = 200  # they are compared in pairs


def tumour_claims(sentences: list[Sentence]) -> list[Claim]:
    if foreign := next((one for one in sentences if not _NOT_ENGLISH.isdisjoint(one.parts)), None):
        return _left_open(foreign.quote, "the rules read only English")
    survey = Survey()
    for sentence in sentences:
        survey.read(sentence)
    found: defaultdict[str, list[Lesion]] = defaultdict(list)
    for lesion in survey.lesions:
        if lesion.seen_earlier and not lesion.size and lesion.nature == "tumour":
            survey.known_before = lesion.sentence.quote
        elif lesion.mention.stance != "past":
            found[_standing(lesion, survey.denials)].append(lesion)
    if max(map(len, found.values()), default=0) > _MOST_LESIONS:
        return _left_open(survey.lesions[0].sentence.quote, "too many findings for one report")
    named = [one for one in found["tumour"] if one.in_impression]
    verdicts = [one for one in found["benign"] + found["possible"] if one.in_impression]
    if tumours := [one for one in found["tumour"] if not _is_explained_away(one, verdicts, named)]:
        return _index_claims(tumours, found["vague"] + found["possible"] + found["hearsay"])
    if found["hearsay"] and not (survey.denials or survey.normal or found["benign"]):
        return _index_claims(found["hearsay"], found["vague"] + found["possible"])
    cleared = [one for one in verdicts if one.nature == "benign"]
    if possible := [one for one in found["possible"] if not _is_explained_away(one, cleared, [])]:
        return _left_open(possible[0].sentence.quote, "the report leaves a tumour open")
    if survey.denials:
        denial = max(
            survey.denials, key=lambda one: (one.sentence.section == "impression", one.kind != "lesion")
        )
        return [Claim("tumour_present", False, denial.sentence.quote)]
    if vague := [one for one in found["vague"] if not _is_explained_away(one, cleared, [])]:
        return _left_open(vague[0].sentence.quote, "a finding is not characterised")
    if known := survey.known_before or next((one.sentence.quote for one in found["hearsay"]), ""):
        return _left_open(known, "only the history names a tumour")
    quote = found["benign"][0].sentence.quote if found["benign"] else survey.normal
    return [Claim("tumour_present", False, quote)] if quote else []


def _left_open(quote: str, why: str) -> list[Claim]:
    return [Claim("tumour_present", None, quote, doubt=why)]


def _standing(lesion: Lesion, denials: list[Denial]) -> str:
    """A tumour that is not measured may be no more than a word, so it needs a sentence free of hedges."""
    if _is_hearsay(lesion):
        return "hearsay"
    nature, mention = lesion.nature, lesion.mention
    if nature != "tumour" or lesion.size:
        return nature
    text = lesion.sentence.text
    clause = text[max(mention.start, text.rfind(";", 0, mention.noun.start)) : mention.end]
    if _HEDGE.search(clause) or not (
        lesion.organ or mention.readings or lesion.secondary or _ASSERTS.search(clause)
    ):
        return "possible"
    denied = any(
        one.sentence.start > lesion.sentence.start
        and (not one.organs or lesion.organ in one.organs or not lesion.organ)
        for one in denials
    )
    return (
        "possible"
        if denied and not lesion.place and not lesion.in_impression and not lesion.secondary
        else nature
    )


def _is_hearsay(lesion: Lesion) -> bool:
    """A diagnosis that the report takes over, and that a denial outweighs: "Man with colon cancer"."""
    noun, text = lesion.mention.noun, lesion.sentence.text
    if lesion.size or lesion.nature != "tumour" or lesion.in_impression or noun.kind == "metastasis":
        return False
    introduces = noun.kind == "tumour" and _INTRODUCES.search(text, 0, noun.start)
    elsewhere = _ON_ANOTHER_SCAN.search(text, noun.end) and not re.search(
        "again|stable|unchanged|redemon", text
    )
    return bool(introduces or elsewhere)


def _is_explained_away(lesion: Lesion, verdicts: list[Lesion], named: list[Lesion]) -> bool:
    """A lesion of the findings that the impression calls benign or leaves open."""
    mention = lesion.mention
    if (
        lesion.in_impression
        or mention.noun.kind in NAMED
        or mention.readings
        or any(map(lesion.may_be, named))
    ):
        return False
    return any(
        one.organ == lesion.organ
        and lesion.may_be(one)
        and (mention.noun.kind != "mass" or (one.size and one.nature == "benign"))
        for one in verdicts
    )


def _index_claims(tumours: list[Lesion], unnamed: list[Lesion]) -> list[Claim]:
    index = _index(tumours)
    repeats = {one.organ: one for one in tumours if one.organ and one.in_impression != index.in_impression}
    if not index.organ and len(repeats) == 1:
        (named,) = repeats.values()
        index.organ, index.organ_quote = named.organ, named.organ_quote
    peers = [one for one in tumours if one.organ in ("", index.organ)]
    nearby = [one for one in unnamed if index.organ and one.organ == index.organ]
    # The findings often measure a "nodule" that only the impression calls a tumour.
    twins = [
        one
        for one in peers + [one for one in nearby if one.in_impression != index.in_impression]
        if index.may_be(one)
    ]

    only_a_lesion = all(one.mention.is_bare for one in tumours)
    claims = [
        Claim("tumour_present", True, index.sentence.quote, doubt="only called a lesion" * only_a_lesion)
    ]
    if index.organ:
        several = len({one.organ for one in tumours if one.organ and not one.secondary}) > 1
        claims.append(
            Claim("tumour_organ", index.organ, index.organ_quote, doubt="tumours in several organs" * several)
        )
    sized = index if index.size else max(twins, key=lambda one: one.size.mm if one.size else 0)
    if sized.size:
        doubt = "may be an earlier size" * (sized.size.when == MAYBE_EARLIER)
        claims.append(Claim("tumour_size_mm", sized.size.mm, sized.size_quote, doubt=doubt))
    alike = [one for one in twins if one.count == 1 and sized.may_be(one)]
    placed = max([sized, *alike], key=lambda one: len(one.place))
    if placed.place:
        claims.append(Claim("tumour_location", placed.place, placed.place_quote))
    uncounted = any(one.another or one.count != 1 for one in nearby)
    return claims + ([] if uncounted else _count_claims(peers))


def _index(tumours: list[Lesion]) -> Lesion:
    """The largest primary tumour, or the largest metastasis if there is no primary."""
    primary_organs = {one.organ for one in tumours if not one.secondary and one.mention.noun.kind == "tumour"}
    secondary_organs = {one.organ for one in tumours if one.secondary} - primary_organs
    named_organs = {one.organ for one in tumours if not one.mention.is_bare}
    return max(
        tumours,
        key=lambda one: (
            bool(one.organ or one.size),
            not one.secondary and one.organ not in secondary_organs,
            one.organ in named_organs,
            (one.size.when != MAYBE_EARLIER, one.size.mm) if one.size else (False, 0),
            bool(one.place),
        ),
    )


def _count_claims(peers: list[Lesion]) -> list[Claim]:
    peers = [one for one in peers if one.size or one.organ] or peers
    if totals := [one for one in peers if one.count and one.count > 1 and not one.another]:
        most = max(totals, key=lambda one: one.count or 0)
        extra = any(one.another for one in peers) and sum(one.count == 1 for one in peers) != most.count
        return [] if extra else [Claim("tumour_count", most.count, most.sentence.quote)]
    if any(one.count is None for one in peers):
        return []
    # The impression repeats the findings, in whole or in part.
    distinct: list[Lesion] = []
    for lesion in sorted(peers, key=lambda one: (one.in_impression, one.size is None)):
        is_new = lesion.another and lesion.in_impression == peers[0].in_impression
        if is_new or not any(map(lesion.may_be, distinct)):
            distinct.append(lesion)
    return [Claim("tumour_count", sum(one.count or 0 for one in distinct), distinct[-1].sentence.quote)]
