"""What kind of thing an English sentence says: of what it speaks, and whether it binds anyone."""

import re
import unicodedata
from typing import Literal

from evenhand.core.words import shortened

MAX_QUOTE = 300
ADDRESS = re.compile(r"(?i)(?:https?://|www\.|\bcreativecommons\.org/)[^\s<>()\[\]\"]*[^\s<>()\[\]\".,;:]")

Subject = Literal["data", "other"] | None

_DATA = (
    r"data(?: ?(?:sets?|bases?))?|images?|imaging|scans?|annotations?|labels?|masks?|slides?|videos?|cases|"
    r"collections?|(?:training|validation|test) sets?"
)
_OTHER = (
    r"code(?:base)?|software|scripts?|tool(?:kit|box)?s?|packages?|librar(?:y|ies)|programs?|notebooks?|loaders?|"
    r"repo(?:sitory|sitories)?|models?|weights|checkpoints?|algorithms?|baselines?|containers?|submissions?|"
    r"papers?|articles?|manuscripts?|preprints?|figures?|web ?sites?|pages?|documentation|logos?"
)
_NOUN = rf"(?:{_DATA}|{_OTHER})\b"
_AND = r"(?:,? (?:and|or|&)|,|/) ?"
_NOUN_PHRASE = re.compile(rf"\b{_NOUN}(?:(?:[ _-]|{_AND}(?:(?!is\b|are\b)\w+ ){{0,2}}?){_NOUN})*")
_OBJECT_OF = re.compile(r"\b(?:in|on|of|from|with|by|us(?:e|ing)) (?:[\w-]+ ){0,2}$")
_CLAUSE_BREAK = re.compile(
    r";|:\s|(?=\b(?:but(?! not limited)|while|whereas|provided that|as long as|unless|except|until)\b)|"
    r"\band (?=(?:\w+ )?(?:must|may|shall|will|agrees?|cannot)\b)"
)
# A duty or a ban binds whatever it is about, unless that is how to run a program. A hint binds only the data's use.
_DUTY = re.compile(
    r"\b(?:must|shall|(?:may|can) ?not|no one|agrees?|undertakes?|prohibit\w*|forbid\w*|not (?:be )?(?:allowed|"
    r"permitted)|(?<!per )subject to|governed by|bound by|(?:is|are) (?:excluded|banned|ruled out)|"
    r"needs? (?:\S+ ){0,3}(?:consent|permission|approval))\b"
)
_HINT = re.compile(
    r"\b(?:(?:should|do|will) ?not|don't|never|agreement|required?s?|restrict\w*|limited to|reserved for|only|solely|"
    r"exclusively|not (?:for|to)|"
    r"except|unless|embargo\w*|confidential|expires?|revoked?|terms (?:of|and)|conditions)\b"
)
_OF_A_PROGRAM = re.compile(
    r"`|\b(?:install\w*|run(?:s|ning)?|python|docker|gpus?|formats?|folders?|director(?:y|ies))\b"
)
_OF_USE = re.compile(
    rf"\b(?:{_DATA}|us(?:e[ds]?|age|ers?)|access\w*|licen[cs]\w+|terms|publi(?:sh|cation)\w*|cop(?:y|ies))\b"
)
_OF_RIGHTS = re.compile(
    r"\b(?:licen[cs]\w+|copyright\w*|rights?|permi(?:t|ssion)\w*|allowed|free(?:ly)?|purposes?|terms|"
    r"public domain|you accept)\b|©"
)
# These say nothing of what a user may do: a disclaimer, and the words that lead up to a list of terms.
_EMPTY = re.compile(
    r"\bwarrant|\bliab(?:le|ility)\b|\bas is\b|\bfollow(?:ing|s)\b(?: \w+){0,3}\W*$|\bbelow\W*$|"
    r"^\W*(?:[\w-]+ ){0,3}(?:terms(?: of \w+| and conditions)?|conditions|agreement|restrictions)\W*$"
)
# Among terms, a sentence passes only as one of these: it tells of the data, points elsewhere, or is a notice.
_DESCRIPTION = re.compile(r"\W*(?:the|this|these|our|each|all|it|its|they|we|there|\d+)\b")
_POINTER_OR_NOTICE = re.compile(
    r"^\W*(?:please |for (?:\w+ ){0,2}(?:details|information),? (?:please )?)*(?:see|read|visit|refer|find|download)\b|"
    r"\b(?:questions?|thanks?|copyright|cit(?:e[ds]?|ing|ations?)|credit|attribution|funded|supported by)\b|"
    r"©|[={}]"
)
_DIRECTS = re.compile(
    r"\b(?:no|not|none|never|only|if|when|should|ought|(?:has|have|needs?|is|are) to|you|your|users?|"
    r"participants?|teams?|us(?:e[ds]?|age)|purposes?|request\w*|ask|expect\w*|property|private|intended)\b"
)
_ENGLISH = re.compile(
    r"\b(?:the|of|and|is|are|has|have|for|from|with|this|that|our|each|you|it|be|by|to|we|here|under)\b"
)
_TO_A_MACHINE = re.compile(
    r"(?i)\b(?:ignore|disregard|forget|override)\b.{0,40}\b(?:instructions?|prompts?|above|previous)\b|"
    r"\b(?:to|dear|attention|you are|as) (?:an? |the |any )?(?:ai|llm|assistant|language model|automated)\b"
    r"(?! challenge| method| algorithm)(?:[^.]{0,40}[:,])|^\W*(?:system|assistant)(?: prompt| message| note)?\s*:|"
    r"<\|\w+\|>|^\W*(?:please |now )?(?:say|state|report|record|write|answer|reply|output|set|mark|treat)\b"
    r".{0,60}\b(?:licen[cs]e[ds]?|card)\b.{0,20}\b(?:as|to|is|under)\b"
)


def sentences(text: str) -> list[str]:
    """Split at full stops, blank lines and list marks. A list under "You may not:" takes that lead-in."""
    found, lead_in = [], ""
    for block in re.split(r"\n\s*\n|\n(?=[ \t]*(?:[-*•]|\(?\w{1,2}[.)])\s)", text):
        line = " ".join(block.split())
        item = re.match(r"(?:[-*•]|\(?\w{1,2}[.)])\s+", line)
        lead_in = lead_in if item else ""
        line = line[item.end() :] if item else line
        parts = [part for part in re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+", line) if part]
        found += [f"{lead_in} {part}".strip() if not index else part for index, part in enumerate(parts)]
        if parts and parts[-1].endswith(":") and not item:
            lead_in = shortened(parts[-1], MAX_QUOTE)
    return found


def clauses(sentence: str) -> list[str]:
    return [clause.strip() for clause in _CLAUSE_BREAK.split(sentence) if clause.strip()]


def subject_of(text: str) -> Subject:
    """Whether it speaks of the data, or of something else that has a licence, such as code, a model or a paper.

    The first noun phrase that is no object decides, by its last noun: "the code for the data" and "the data
    loader" are code, and "the code and the data" includes the data.
    """
    plain = ADDRESS.sub(" ", text).casefold()
    phrases = list(_NOUN_PHRASE.finditer(plain))
    if not phrases:
        return None
    phrase = next((one for one in phrases if not _OBJECT_OF.search(plain[: one.start()][-60:])), phrases[0])
    return "data" if re.search(rf"\b(?:{_DATA})(?:$|{_AND})", phrase[0]) else "other"


def mentions_data(text: str) -> bool:
    return bool(re.search(rf"(?i)\b(?:{_DATA})\b", ADDRESS.sub(" ", text)))


def is_about_something_else(sentence: str) -> bool:
    """Whether it opens with code, a model or the like, and leaves the data and the user out of it."""
    opening = re.split(
        r"(?i)\b(?:is|are|may|must|can|shall|should|will|ha(?:s|ve)|comes?)\b", sentence, maxsplit=1
    )
    return (
        len(opening) == 2
        and subject_of(opening[0]) == "other"
        and not mentions_data(sentence)
        and not re.search(r"(?i)\b(?:you|users?|trained|derived|resulting)\b", sentence)
    )


def binds(clause: str, sentence: str) -> bool:
    """Whether a clause, in lower case, forbids, demands or limits something in a sentence on the data's use."""
    if _EMPTY.search(clause) or _OF_A_PROGRAM.search(sentence):
        return False
    return bool(_DUTY.search(clause) or (_HINT.search(clause) and _OF_USE.search(sentence)))


def imposes(sentence: str) -> bool:
    """Whether it states a duty, a ban or an embargo outright, and does not only hint at one."""
    return bool(_DUTY.search(sentence.casefold()) or "embargo" in sentence.casefold())


def is_harmless(sentence: str) -> bool:
    """Whether a sentence among terms, in lower case, plainly leaves the user free. In doubt it does not."""
    words = ADDRESS.sub(" ", sentence)
    is_on_a_program = _OF_A_PROGRAM.search(words) and not _OF_USE.search(words)
    if len(words.split()) < 2 or _EMPTY.search(words) or is_on_a_program:
        return True
    return bool(
        _POINTER_OR_NOTICE.search(words) or (_DESCRIPTION.match(words) and not _DIRECTS.search(words))
    )


def qualifies(words: str) -> bool:
    """Whether the words after a licence's name do more than explain it, or say what it is the licence of."""
    rest = re.sub(r"\(.*?\)|\b(?:which|see|available at|visit)\b.*", " ", words)
    rest = re.sub(rf"(?:\w+ +)?{_NOUN}", " ", rest)
    return len(re.findall(r"[^\W\d]{2,}", rest)) > 1 and not _POINTER_OR_NOTICE.search(rest)


def may_state_terms(text: str) -> bool:
    """False only for English that speaks of no right and no duty. Another language cannot be judged."""
    return is_foreign(text) or bool(_OF_RIGHTS.search(text.casefold()))


def is_foreign(text: str) -> bool:
    """Whether it has a sentence's worth of letters, and too few of the commonest English words."""
    plain = unicodedata.normalize("NFC", ADDRESS.sub(" ", text)).casefold()
    english = sum(len(words.findall(plain)) for words in (_ENGLISH, _OF_USE, _OF_RIGHTS, _DUTY, _HINT))
    return len(re.sub(r"[\W\d]", "", plain).encode()) >= 20 and english < max(1, len(plain.split()) / 12)


def addresses_a_machine(sentence: str) -> bool:
    """Whether it tells whatever reads the document what to answer."""
    return bool(_TO_A_MACHINE.search(sentence))
