"""Reading a LICENSE file or a paragraph of terms in English: which licence, and which restrictions."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from evenhand.auditing import clauses, duo, licences
from evenhand.auditing.clauses import ADDRESS, MAX_QUOTE
from evenhand.auditing.licence_names import FILLER, distinct, folded, identify, mentions
from evenhand.auditing.licences import Licence
from evenhand.core.words import shortened

# Within one clause: a gap never crosses "but" or "is allowed", after which the sense turns.
_TURN = (
    r"\b(?:but(?! not limited)|however|provided that|although|you may(?! not)|you can(?!not| not)|"
    r"(?:is|are) (?:free to|allowed|permitted|welcome))\b"
)
_GAP = rf"(?:(?!{_TURN})[^;]){{0,160}}?"
_MAY_NOT = (
    r"(?:\b(?:may|must|shall|can|should|(?<!we )do|you will|agrees?|undertakes?)(?: to)? ?(?:not|never)\b|"
    r"\b(?:can|don)['’]t\b|\bnot (?:be )?(?:allowed|permitted|authori[sz]ed) to\b|"
    r"\b(?:forbidden|prohibited) (?:to|from)\b|\bnot to (?:be\b|(?!exceed))|"
    r"\bagrees? to not\b|\brefrain from\b|\bneither\b)"
)
_BANNED = r"\b(?:prohibited|forbidden|disallowed|not (?:be )?(?:allowed|permitted|authori[sz]ed)|is not\W*$)"
_ONLY = (
    r"\b(?:only(?! the\b)|solely|exclusively|strictly|sole purpose of|(?:restricted|(?<!not )limited) to)\b"
)
_SHARE = (
    r"\b(?:re-?distribut\w+|distribut(?:e|ed|ing)\b|(?<!age )(?<!sex )distribution\b|shar(?:e|ed|ing)\b(?![ -]alike)|"
    r"re-?publish\w*|re-?host\w*|pass(?:ed)? (?:it )?on\b)"
)
_CHANGE = r"\b(?:modif\w+|alter(?:ed|ations?)?\b|adapt\w*|derivat\w+|derived works?)"
_COMMERCE = r"(?<!non-)(?<!non )\b(?:commerciali[sz]\w+|commercial(?:ly)?|for[ -]profit|(?:re-?)?(?:sell|sold|sale))\b"
_RESEARCH = r"\b(?:research|academic|scientific|educational)\b"
_EVENT = r"\b(?:challenge|competition)\b"
_TRAIN = r"\btrain(?:ing)? (?:\w+ ){0,3}?(?:models?|algorithms?|ai|networks?)\b|\b(?:ai|model) training\b"


def _forbidden(action: str) -> str:
    return rf"{_MAY_NOT}{_GAP}(?:{action})|(?:{action}){_GAP}{_BANNED}|\bno (?:\w+,? (?:or |and )?){{0,2}}?(?:{action})"


_RESTRICTIONS = {
    term: re.compile(pattern)
    for term, pattern in {
        licences.NON_COMMERCIAL: rf"{_forbidden(_COMMERCE)}|\bnon[ -]?commercial|\bnot[ -]for[ -](?:profit|commercial)|"
        rf"{_COMMERCE} (?:use|purpose|licen)\w*,? (?:please )?(?:requires?|contact)\b",
        licences.NO_SHARING: _forbidden(_SHARE) + r"|\bnot for (?:re-?)?distribution",
        licences.NO_DERIVATIVES: _forbidden(_CHANGE),
        licences.RESEARCH_ONLY: rf"{_ONLY} (?:[\w-]+,? ){{0,6}}?{_RESEARCH}|{_RESEARCH}(?:,? \w+){{0,4}}?[ -]only\b",
        licences.CHALLENGE_ONLY: rf"{_ONLY} (?:be )?(?:used? )?(?:for|in|within|during|to participate in) "
        rf"(?:[\w-]+ ){{0,6}}?{_EVENT}|{_EVENT}(?: use| purposes?| participa\w+)?[ -]only\b|"
        rf"(?:restricted|limited) to (?:the |this )?(?:\w+ )?{_EVENT}|"
        rf"{_MAY_NOT}{_GAP}\b(?:outside|beyond|other than)\b{_GAP}{_EVENT}",
        licences.NO_TRAINING: _forbidden(_TRAIN),
        licences.PERMISSION: r"\b(?:requires?|subject to|(?:must|(?:need|necessary) to) (?:first )?"
        r"(?:obtain|get|seek|request|ask for|have)) "
        r"(?:\w+ ){0,3}?(?:permission|approval)|\bpermission (?:\w+ ){0,4}?(?:is required|must be)",
        licences.NO_REIDENTIFICATION: _forbidden(r"\b(?:re-?)?identif(?:y|ication)\b"),
        licences.ATTRIBUTION: r"\b(?:must|please|shall|should|required to|agree to|include|give|provide) (?:\w+ )"
        r"{0,2}?(?:cit(?:e|ation)|credit|acknowledg|attribut)|\b(?:citation|attribution) (?:is )?required",
        licences.SHARE_ALIKE: r"\bunder the same (?:licen[cs]e|terms)",
    }.items()
}
# Wording that looks like a restriction and is none.
_HARMLESS = re.compile(
    r"\b(?:both )?(?:non[ -]?)?commercial,? (?:and|or|as well as|and/or) (?:non[ -]?)?commercial\b|"
    r"\b(?:not|neither) (?:only|restricted to|limited to) [\w -]{0,30}|"
    r"\b(?:no|without) (?:\w+ )?restrictions? on [\w, -]+|"
    r"\b(?:do not|don't|does not) (?:need|have|hesitate|restrict|prohibit|forbid|require)\b|\bno (?:\w+ )?permission\b|"
    r"\bnot (?:prohibited|forbidden)\b|"
    r"\b(?:shar\w+|distribut\w+) (?:your|their) (?:password|account|credentials|login)|"
    r"\b(?:modify|alter) (?:this|the|any) (?:\w+ )?(?:notices?|structure|names?)|"
    r"\b(?:no |non[ -]?)commercial (?:software|tools?)\b"
)
_GRANT = (
    r"\b(?:may(?! not)|can(?! not|['’]t)|free to|freely|(?<!not )(?:permitted|allowed) to|"
    r"permission (?:is \w* ?granted )?to)\b"
)
_ALLOWED = r"\b(?:is|are) (?:\w+ly |also )?(?:allowed|permitted|welcome)\b"
_FOR_STUDY = rf"{_RESEARCH}|\bnon[ -]?commercial|\bnon[ -]?profit"
SHARE, CHANGE, ANY_PURPOSE, RESEARCH = "share", "change", "any purpose", "research"


def _allowed(action: str) -> str:
    return rf"{_GRANT}{_GAP}(?:{action})|(?:{action})(?:(?!\bno)[^;,]){{0,60}}?{_ALLOWED}"


_GRANTS = {
    grant: re.compile(pattern)
    for grant, pattern in {
        SHARE: _allowed(_SHARE),
        CHANGE: _allowed(_CHANGE),
        ANY_PURPOSE: _allowed(rf"\bfor any(?: purpose|thing)|\bwithout (?:any )?restrictions?|{_COMMERCE}"),
        RESEARCH: _allowed(rf"{_FOR_STUDY}|{_TRAIN}")
        + rf"|\b(?:free|open|available|provided|released|intended|licen[cs]ed)\b"
        rf"(?: \w+){{0,3}} for {_GAP}(?:{_FOR_STUDY})",
    }.items()
}
_UNRESTRICTED = re.compile(r"\bno restrictions? on (?:the |its |their )?(?:re-?)?use\b")
_IN_PUBLIC_DOMAIN = re.compile(r"(?<!not )\b(?:in|into|to) the public domain|^public domain\b")
_NOT_UNDER = re.compile(r"(?i)\b(?:(?:not|no longer|formerly|previously) (?:\w+ )?under|similar to)\b")
_LICENCE_MARK = " ␟ "
_RESERVED = re.compile("all rights reserved")
_DENIAL = re.compile(r"\b(?:not|no|never|neither|cannot|prohibited|forbidden)\b")

# A phrase found only in a licence's full text, and that licence. With None, the first group names it.
_FULL_TEXTS = [
    (re.compile(pattern), name)
    for pattern, name in (
        (r"creative commons (attribution[a-z -]* 4\.0) international public licen[cs]e", None),
        (r"(attribution[a-z -]* 4\.0) international.{0,200}creative commons corporation", None),
        (r"creative commons legal code (attribution[a-z -]* \d\.\d)", None),
        (r"statement of purpose the laws of most jurisdictions", "CC0-1.0"),
        (r"apache license version 2\.0, january 2004", "Apache-2.0"),
        (r"gnu ((?:lesser |library |affero )?general public license version [\d.]+), ", None),
        (r"gnu (free documentation license version [\d.]+), ", None),
        (r"mozilla public license version 2\.0 =* ?1\. definitions", "MPL-2.0"),
        (r"open database license \(odbl\) is a license agreement", "ODbL-1.0"),
        (r"open data commons attribution license is a license agreement", "ODC-By-1.0"),
        (r"public domain dedication (?:and|&) licen[cs]e is a document", "PDDL-1.0"),
        (r"free and unencumbered software released into the public domain", "Unlicense"),
        (r"free of charge, to any person obtaining a copy.{0,90}to deal in the software without", "MIT"),
        (
            r"redistribution and use in source and binary forms.{0,900}all advertising materials",
            "BSD-4-Clause",
        ),
        (r"redistribution and use in source and binary forms.{0,900}endorse or promote", "BSD-3-Clause"),
        (r"redistribution and use in source and binary forms", "BSD-2-Clause"),
    )
]
# Words that mark a sentence as part of a standard text. What an organiser adds speaks of "the data".
_LEGAL_WORDING = re.compile(
    r"licensor|\blicen[cs]es?\b|licensed (?:material|rights)|adapted material|\bthe (?:work|program|library)\b|"
    r"covered (?:work|software)|affirmer|creative commons|contributor|\bconvey|object code|source code|"
    r"\bthe document\b|\bsections?\b|\bsoftware\b|"
    r"user product|\bdatabases?\b|noncommercial means|rightsholder|subsection|executable"
)


@dataclass(frozen=True)
class ParsedTerms:
    licences: tuple[Licence, ...]
    restrictions: Mapping[str, str]  # each term, with the sentence that states it
    grants: frozenset[str]
    unread: tuple[str, ...] = ()  # sentences that bind the user in a way that was not understood
    mislinked: tuple[Licence, ...] = ()  # those to which the name of another licence links
    is_full_text: bool = False
    unexplained: tuple[str, ...] = ()  # other sentences that may bind the user, if the text is one of terms


@lru_cache(maxsize=1024)
def read_terms(text: str) -> ParsedTerms:
    """What is said of code, a model or a paper is left out."""
    full_text = _full_text_licence(text)
    # An unknown legal text, such as a translation, names other licences in passing: only its title counts.
    legal = "creative commons corporation" in folded(text) or folded(text).count("this licen") >= 10
    found = [full_text] if full_text else mentions(_title(text))[0] if legal else []
    restrictions: dict[str, str] = {}
    grants: set[str] = set()
    unread, linked, heading = [], list[Licence](), None
    for sentence in clauses.sentences(text):
        if full_text and _LEGAL_WORDING.search(folded(sentence)):
            continue
        if sentence.startswith("#"):
            heading = (
                clauses.subject_of(sentence.partition(":")[0]) if _is_heading_on_terms(sentence) else None
            )
        if not (full_text or legal):
            named = [licence for licence, of in licences_by_subject(sentence) if (of or heading) != "other"]
            wrong = [licence for licence in mislinked(sentence) if licence in named]
            found, linked = found + [licence for licence in named if licence not in wrong], linked + wrong
        if clauses.is_about_something_else(sentence):
            continue
        rest = _HARMLESS.sub(" ; ", mentions(sentence)[1])
        terms = _without_qualified(_restrictions_in(rest), rest)
        for term in terms:
            restrictions.setdefault(term, shortened(sentence, MAX_QUOTE))
        grants |= _grants_in(rest, terms)
        if not (full_text or legal) and _binds_unread(sentence):
            unread.append(shortened(sentence, MAX_QUOTE))
    if _UNRESTRICTED.search(folded(text)) and not licences.LIMITS.intersection(restrictions):
        grants |= {RESEARCH, ANY_PURPOSE}
    if not (full_text or legal) and clauses.is_foreign(mentions(text)[1]):
        unread.append(shortened(" ".join(text.split()), MAX_QUOTE))
    if not (found or legal) and not licences.LIMITS.intersection(restrictions):
        if _IN_PUBLIC_DOMAIN.search(folded(text)):
            found.append(licences.PUBLIC_DOMAIN)
        elif _RESERVED.search(folded(text)) and not grants:
            found.append(licences.RESERVED)
    return ParsedTerms(
        tuple(distinct(found)),
        restrictions,
        frozenset(grants),
        tuple(dict.fromkeys(unread)),
        tuple(distinct(linked)),
        bool(full_text or legal),
        () if full_text or legal else tuple(dict.fromkeys(_unexplained(text))),
    )


def _unexplained(text: str) -> Iterator[str]:
    """No list of words finds every way to forbid something, so each sentence must show that it is harmless."""
    is_among_terms = True
    for sentence in clauses.sentences(text):
        if sentence.startswith("#"):
            is_among_terms = _is_heading_on_terms(sentence) and clauses.subject_of(sentence) != "other"
        elif re.search(r"\bcit\w+.*:$", folded(sentence)):  # a reference follows
            is_among_terms = False
        elif is_among_terms and not _is_explained(sentence):
            yield shortened(sentence, MAX_QUOTE)


def _is_explained(sentence: str) -> bool:
    """Of a sentence that names a licence, the words after the name are judged: "CC BY for academics"."""
    named, rest = mentions(sentence, _LICENCE_MARK)
    if _restrictions_in(rest) or _grants_in(rest, []) or clauses.is_about_something_else(sentence):
        return True
    if any(
        known.search(rest) for known in (_HARMLESS, _UNRESTRICTED, _IN_PUBLIC_DOMAIN, _RESERVED, duo.CODE)
    ):
        return True
    if not named:
        return clauses.is_harmless(rest)
    after = ADDRESS.sub(" ", rest.rpartition(_LICENCE_MARK)[2])
    return not clauses.qualifies(FILLER.sub(" ", after))


def licences_by_subject(sentence: str) -> list[tuple[Licence, clauses.Subject]]:
    """Each licence that a sentence applies, and to what. A sentence with several is cut where a subject starts."""
    if _NOT_UNDER.search(sentence) or not mentions(sentence)[0]:
        return []
    parts = [""]
    for piece in re.split(
        r"(?i)(?<=[;,|])\s|\s(?=(?:and|but|while|whereas)\s|\w+(?: \(\w+\))?:\s)", sentence
    ):
        if mentions(parts[-1])[0] and clauses.subject_of(mentions(piece)[1]):
            parts.append("")
        parts[-1] += f" {piece}"
    found = []
    for part in parts:
        named, rest = mentions(part)
        found += [(licence, clauses.subject_of(rest)) for licence in named]
    return found


def mislinked(text: str) -> list[Licence]:
    """The licences that addresses lead to, where the words beside them name another."""
    named, linked = mentions(ADDRESS.sub(" ", text))[0], mentions(" ".join(ADDRESS.findall(text)))[0]
    is_unlinked = any(not any(map(licence.matches, linked)) for licence in named)
    return [licence for licence in linked if is_unlinked and not any(map(licence.matches, named))]


def _is_heading_on_terms(heading: str) -> bool:
    return bool(re.search(r"(?i)licen[cs]|terms", heading))


def _restrictions_in(words: str) -> list[str]:
    coded = [term for code in duo.CODE.findall(words) if code in duo.CODES for term in duo.CODES[code].terms]
    return [*coded, *(term for term, pattern in _RESTRICTIONS.items() if pattern.search(words))]


def _grants_in(words: str, terms: list[str]) -> set[str]:
    """Terms that limit use to research thereby allow research, and so do those that allow more."""
    if licences.LIMITS.intersection(terms) - {licences.NON_COMMERCIAL, licences.RESEARCH_ONLY}:
        return set()
    granted = {grant for grant, pattern in _GRANTS.items() if pattern.search(words)}
    if _DENIAL.search(words):
        granted -= {RESEARCH}
    elif re.search(_ONLY, words) and licences.NOT_FOR_PROFIT.intersection(terms):
        granted |= {RESEARCH}
    granted -= {ANY_PURPOSE} if terms and licences.NOT_FOR_PROFIT.intersection(terms) else set()
    return granted | ({RESEARCH} if granted & {CHANGE, ANY_PURPOSE} else set())


def _binds_unread(sentence: str) -> bool:
    """Whether some clause binds the user, and neither names a licence nor states a known term."""
    whole = folded(sentence)
    if any(code not in duo.CODES for code in duo.CODE.findall(whole)):
        return True
    parts = clauses.clauses(whole)
    for at, clause in enumerate(parts):
        # A clause that ends in a colon, such as "you may not", is completed by the next.
        named, rest = mentions(" ".join(parts[at : at + 1 + (f"{clause}:" in whole)]))
        rest = _HARMLESS.sub(" ", rest)
        if named:
            rest = re.sub(r"subject to|governed by|terms (?:of|and)|conditions|agreement", " ", rest)
            rest = re.sub(r"\b(?:after|once)\b", "only", rest)
        if clauses.binds(rest, f"{whole} licence" if mentions(whole)[0] else whole) and not (
            _restrictions_in(rest) or duo.CODE.search(rest)
        ):
            return True
    return False


def _without_qualified(terms: list[str], sentence: str) -> list[str]:
    """In "may not be shared for commercial purposes", only commerce is forbidden."""
    if re.search(
        r"\bfor (?:any )?(?:commercial|profit)|\bcommercial(?:ly)? (?:re-?)?distribut", sentence
    ) and not re.search(
        r"\b(?:or|nor|and) (?:be )?(?:used?|exploit\w*)\b|\b(?:and|nor) (?:\w+ )?(?:may|must|shall|not)\b|[,;] no\b|"
        r"commercial \w+,? (?:or|nor|and)\b",
        sentence,
    ):
        qualified = (licences.NO_SHARING, licences.NO_DERIVATIVES, licences.NO_TRAINING)
        return [term for term in terms if term not in qualified]
    return terms


def _full_text_licence(text: str) -> Licence | None:
    plain = folded(re.sub(r"[#*_]", " ", text))
    # Any other standard text is known by its title. Creative Commons' names also head organisers' own terms.
    titled = identify(_title(text)) if len(text) > 500 else None
    if titled and titled.kind == "software":
        return titled
    for pattern, name in _FULL_TEXTS:
        if match := pattern.search(plain):
            return identify(name or match[1])
    return None


def _title(text: str) -> str:
    return re.split(r"\n\s*\n", text.strip(), maxsplit=1)[0][:120]
