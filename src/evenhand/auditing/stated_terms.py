"""Finds, in a document that is mostly about other things, the sentences that state the data's terms."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from evenhand.auditing import clauses
from evenhand.auditing.licence_names import mentions
from evenhand.auditing.licences import LIMITS, Licence
from evenhand.auditing.terms import licences_by_subject, read_terms

if TYPE_CHECKING:
    from evenhand.files.prose import Passage

_ON_TERMS = re.compile(
    r"(?i)licen[cs]|\b(?:terms|conditions) (?:of|for) (?:us|access|service)|\bterms (?:and|&)|^\W*(?:terms|dua)\b|"
    r"\b(?:use|usage|access) (?:agreement|terms|conditions|polic|notes|rights)|^\W*agreement"
)
_LABEL = re.compile(r"(?i)^[\w ]{0,20}\blicen[cs]e\s*[:|]")
# Data that the challenge only builds on, compares with or allows.
_ELSEWHERE = re.compile(
    r"(?i)\b(?:derived|based|adapted|taken|built) (?:from|on|upon)\b|\b(?:external|third[- ]party|other|additional|"
    r"any|previous|original|upstream|source) (?:\w+ )?(?:data|images|collections?|editions?)|"
    r"(?<!our )(?<!this )(?<!the )\b(?:data ?sets?|data|collections?),? (?:which|that) (?:is|are|was|were)\b"
)
_AS_AN_EXAMPLE = re.compile(r"(?i)\b(?:such as|e\.g\.|unlike|if)\s")
_THE_DATA = re.compile(r"(?i)\b(?:the|this|our) (?:\w+ )?data(?: ?(?:sets?|base))?\b")
_ON_USE = re.compile(r"(?i)\b(?:(?:re-?)?us(?:e[ds]?|age)|purposes?|(?:re-?)?distribution)\b")
_BANS = re.compile(r"(?i)\b(?:only|(?:can)?not(?![ -]for[ -]profit)|never|prohibited|forbidden)\b")
# What the organisers hold back is no limit on what they give out.
_WITHHELD = re.compile(r"(?i)\bwe (?:can|may|will|do) ?not\b|^(?:the )?(?:hidden |private )?test\b")
_LONGEST_SENTENCE = 2000


@dataclass(frozen=True)
class StatedTerm:
    text: str  # a sentence, followed by the licences' addresses that it links to
    place: str
    licences: tuple[Licence, ...] = ()
    is_doubtful: bool = False  # it stands among terms, and may or may not be one
    is_loose: bool = False  # it stands apart, and counts only in a document that states the data's terms


def stated_terms(passages: Sequence["Passage"], name: str, *, of_data: bool = False) -> list[StatedTerm]:
    """A sentence counts if it speaks of the data, or stands among terms and speaks of nothing else.

    A licence for software is the data's only where that is said, or in a document that is `of_data` alone.
    """
    found: list[StatedTerm] = []
    lead_in = ""
    for passage in passages:
        if passage.is_item and lead_in:
            passage = replace(passage, text=f"{lead_in} {passage.text}")
        elif not passage.is_item:
            lead_in = clauses.sentences(passage.text)[-1] if passage.text.endswith(":") else ""
        context = [
            part for part in (re.sub(r"[_.-]", " ", name), *passage.headings) if _ON_TERMS.search(part)
        ]
        topic = next(filter(None, map(clauses.subject_of, reversed(context))), None)
        if passage.headings and not topic and (context or len(passage.headings[-1].split()) < 3):
            topic = clauses.subject_of(passage.headings[-1])
        topic = topic or ("data" if of_data else None)
        # What follows a licence in its paragraph stands among terms. A PDF's page shows no paragraphs.
        beside, reach = 0, 1 if passage.place.startswith("page") else 3
        for sentence in _sentences(passage):
            if lead_in and sentence == lead_in and not mentions(sentence)[0]:
                continue
            is_beside = beside > 0 and _may_go_on(sentence)
            term = _term(sentence, passage.place, topic, bool(context) or is_beside)
            found += [term] if term else []
            beside = reach if term and term.licences else beside - 1
    # Beside a licence that it gives to something else, a document's loose words on terms are of that thing.
    firm = [term for term in found if not term.is_loose]
    certain = [term for term in firm if not term.is_doubtful or clauses.may_state_terms(term.text)]
    says_data = any(term.licences or clauses.mentions_data(term.text) for term in certain)
    is_kept = of_data or says_data or (certain and not _names_a_licence(passages))
    return list(dict.fromkeys(found)) if is_kept else []


def terms_among(text: str) -> list[str]:
    """The same for a text with no headings, such as a record's description."""
    return [sentence for sentence in clauses.sentences(text) if _term(sentence, "", None, False)]


def _may_go_on(sentence: str) -> bool:
    """Whether it can be more on the licence before it. Only its own words can give the data a second one."""
    is_of_another = clauses.subject_of(sentence) == "other" and not re.search(
        r"(?i)trained|derived", sentence
    )
    return not (
        is_of_another or mentions(sentence)[0] or _ELSEWHERE.search(sentence) or _WITHHELD.search(sentence)
    )


def _names_a_licence(passages: Sequence["Passage"]) -> bool:
    return any(mentions(passage.text)[0] for passage in passages)


def _sentences(passage: "Passage") -> Iterator[str]:
    """A line that opens with a label starts a sentence. A link goes to the first sentence that names a licence."""
    links = [link for link in passage.links if mentions(link)[0] and link not in passage.text]
    text = re.sub(r"\n(?=[^\n:.]{1,30}:\s)", "\n\n", passage.text)
    text = re.sub(r"(?m)^.*\n(?=[A-Z])", _ended_after_a_licence, text)
    found = [sentence for sentence in clauses.sentences(text) if len(sentence) <= _LONGEST_SENTENCE]
    for link in links if found else ():
        naming = [at for at, sentence in enumerate(found) if mentions(sentence)[0]]
        agreeing = [at for at in naming if any(map(mentions(link)[0][0].matches, mentions(found[at])[0]))]
        on_terms = [at for at, sentence in enumerate(found) if _ON_TERMS.search(sentence)]
        at = (agreeing or naming or on_terms or [0])[0]
        found[at] = f"{found[at].rstrip('.')} ({link})."
    yield from found


def _ended_after_a_licence(line: re.Match[str]) -> str:
    """A badge has no full stop, and the next line may speak of something else."""
    return line[0] + "\n" * bool(_LABEL.match(line[0]) and len(line[0].split()) < 7)


def _term(sentence: str, place: str, topic: clauses.Subject, is_on_terms: bool) -> StatedTerm | None:
    is_on_terms = is_on_terms or bool(_LABEL.match(sentence) and not place.startswith("page"))
    if named := licences_by_subject(sentence):
        own = tuple(one for one, subject in named if _is_of_the_data(one, subject, topic, is_on_terms))
        # A paper's own notice speaks of its images and data, and a wide table compares data sets.
        is_elsewhere = any(words.search(_lead(sentence)) for words in (_ELSEWHERE, _AS_AN_EXAMPLE))
        is_elsewhere |= bool(re.search(r"(?i)this article|\|.*\|", sentence))
        is_stated = is_on_terms or re.search(r"(?i)\b(?:under|licen[cs]ed?|is|are)\s|^[\w ]+[:|]", sentence)
        return StatedTerm(sentence, place, own) if own and is_stated and not is_elsewhere else None
    if clauses.is_about_something_else(sentence) or (
        topic == "other" and not clauses.mentions_data(sentence)
    ):
        return None
    parsed = read_terms(sentence)
    limits = LIMITS.intersection(parsed.restrictions)
    if is_on_terms:
        is_unread = parsed.unread and (sentence[-1] in ".!。" or not clauses.is_foreign(sentence))
        if limits or parsed.grants or is_unread:
            return StatedTerm(sentence, place)
        is_sentence = sentence[-1] in ".!。"
        return StatedTerm(sentence, place, is_doubtful=True) if parsed.unexplained and is_sentence else None
    if _ELSEWHERE.search(sentence) or _WITHHELD.search(sentence):
        return None
    if _THE_DATA.search(sentence):
        is_binding = limits or (parsed.unread and clauses.imposes(sentence))
        return StatedTerm(sentence, place, is_loose=not limits) if is_binding else None
    subject = clauses.subject_of(sentence)
    is_on_use = (subject != "other" and _ON_USE.search(sentence)) or (
        subject == "data" and _BANS.search(sentence)
    )
    return StatedTerm(sentence, place, is_loose=True) if limits and is_on_use else None


def _is_of_the_data(
    licence: Licence, subject: clauses.Subject, topic: clauses.Subject, is_on_terms: bool
) -> bool:
    if subject or topic == "other":
        return subject == "data"
    return (is_on_terms and topic == "data") or (
        licence.kind != "software" and (is_on_terms or topic == "data")
    )


def _lead(sentence: str) -> str:
    """The words before the first licence, which say what it is the licence of."""
    return re.split(r"(?i)\bunder\b|licen[cs]|\bcc\b|creative commons", sentence)[0]
