"""What each source says the terms are, and what all of them add up to."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import combinations

from evenhand.auditing.card import Card, LicenceEntry
from evenhand.auditing.clauses import MAX_QUOTE, is_about_something_else, may_state_terms, sentences
from evenhand.auditing.fields import NOT_APPLICABLE, NOT_FOUND, is_inapplicable
from evenhand.auditing.licence_names import FILLER, distinct, identify, mentions
from evenhand.auditing.licences import (
    ATTRIBUTION,
    LIMITS,
    NON_COMMERCIAL,
    SHARE_ALIKE,
    Licence,
    clash,
    custom,
)
from evenhand.auditing.terms import ANY_PURPOSE, CHANGE, SHARE, licences_by_subject, mislinked, read_terms
from evenhand.core.words import listed, name_key, shortened

# These match a whole name, as `name_key` gives it.
_NO_LICENCE = re.compile(
    r"unlicen[cs]ed|missing|unspecified|noassertion|undefined|"
    r"(thereis)?(no|none|not(?=.)|without(?=.))(explicit|a)?(licen[cs]e[ds]?|terms)?(is|was)?"
    r"(yet|specified|stated|given|found|provided|mentioned|listed|named|available)?"
)
_SOME_CC = re.compile(r"(a?creativecommons|cc)(licen[cs]e)?")
_VAGUE = re.compile(
    r"(see|asin|ason|sameas)(the|our)?(website|licen[cs]e(file|txt|md)?|readme|paper|proposal|terms|above|below)|"
    r"unclear|an?(open|permissive)licen[cs]e|(open(access|source|data)?|permissive|public|free)(licen[cs]e)?|"
    + _SOME_CC.pattern
)
_CUSTOM = re.compile(r"(custom|other|own|bespoke|proprietary)(licen[cs]e|terms)?")
# What Zenodo and CKAN offer for terms that are not on their lists.
_OTHER_TERMS = {
    **dict.fromkeys(("othernc", "othernoncommercial"), (NON_COMMERCIAL,)),
    **dict.fromkeys(("otherat", "otherattribution"), (ATTRIBUTION,)),
    **dict.fromkeys(("otherclosed", "othernotopen", "otheropen"), ()),
}


@dataclass(frozen=True)
class Statement:
    """One source's licences, with the conditions that it adds."""

    source: str
    licences: tuple[Licence, ...]
    restrictions: Mapping[
        str, str
    ]  # each added term, with the sentence that states it, or "" if the card lists it
    grants: frozenset[str]
    choice: bool  # the user may pick one of the licences
    unrecognised: tuple[str, ...]  # names, or parts of names, that were not understood
    unread: tuple[str, ...] = ()  # sentences that bind the user in a way that was not understood
    mislinked: tuple[Licence, ...] = ()  # those to which the name of another licence links

    @cached_property
    def binding(self) -> tuple[Licence, ...]:
        """The licences that a user must meet: given a choice, the least demanding."""
        return (min(self.licences, key=_demands),) if self.choice else self.licences

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(self.restrictions).union(*(licence.terms for licence in self.binding))

    @property
    def is_custom(self) -> bool:
        return any(licence.kind == "custom" for licence in self.binding)

    @property
    def reserves_rights(self) -> bool:
        return any(licence.kind == "reserved" for licence in self.binding)

    @property
    def is_vague(self) -> bool:
        """Whether the source says that there is a licence, but not which: "see website", "Creative Commons"."""
        return (
            len(self.licences) == len(self.unrecognised) == 1
            and bool(_VAGUE.fullmatch(name_key(self.unrecognised[0])))
            and self.is_custom
            and not (self.restrictions or self.grants)
        )

    @cached_property
    def understood(self) -> bool:
        """Whether `terms` can be taken as complete."""
        if self.unread or (self.unrecognised and not self.is_custom):
            return False  # the words beside the name may take something back
        listed_in_card = any(term in LIMITS and not quote for term, quote in self.restrictions.items())
        spelt_out = listed_in_card or {SHARE, CHANGE} <= self.grants
        return all(licence.understood or (licence.kind == "custom" and spelt_out) for licence in self.binding)

    @cached_property
    def is_open(self) -> bool | None:
        """Custom terms count as restrictive unless they grant sharing and change for any purpose."""
        if self.is_vague:
            return None
        if self.terms & LIMITS or (self.is_custom and not {SHARE, CHANGE, ANY_PURPOSE} <= self.grants):
            return False
        known = all(
            licence.understood or licence.certified_open or licence.kind == "custom"
            for licence in self.binding
        )
        return True if known else None

    @cached_property
    def contradictions(self) -> Mapping[str, str]:
        """The restrictions that take back what a standard licence grants."""
        if not all(licence.understood for licence in self.binding) or self.reserves_rights:
            return {}
        granted = (LIMITS | {SHARE_ALIKE}).difference(*(licence.terms for licence in self.binding))
        return {term: quote for term, quote in self.restrictions.items() if term in granted}

    @property
    def additions(self) -> Mapping[str, str]:
        """The restrictions that the name alone does not tell of."""
        return self.restrictions if self.is_custom else self.contradictions

    @cached_property
    def incompatibility(self) -> str | None:
        return next(filter(None, (clash(*pair) for pair in combinations(self.binding, 2))), None)

    @property
    def name(self) -> str:
        return listed((licence.name for licence in self.licences), last="or" if self.choice else "and")

    @property
    def label(self) -> str:
        """The name, with any limits that it adds."""
        limits = [term for term in self.additions if term in LIMITS | {SHARE_ALIKE}]
        return f"{self.name} ({', '.join(limits)})" if limits else self.name

    def agrees_with(self, other: "Statement") -> bool:
        if self.is_custom and other.is_custom:
            limits = [statement.terms & LIMITS for statement in (self, other)]
            names = {name_key(statement.name) for statement in (self, other)} - {name_key(custom().name)}
            if not (limits[0] == limits[1] if all(limits) else len(names) < 2):
                return False
        return self._is_named_by(other) and other._is_named_by(self)

    def _is_named_by(self, other: "Statement") -> bool:
        named = (any(map(licence.matches, other.licences)) for licence in self.licences)
        return any(named) if self.choice else all(named)


def _demands(licence: Licence) -> tuple[bool, int, int]:
    return not licence.understood, len(licence.terms & LIMITS), len(licence.terms)


def statements(card: Card) -> tuple[Statement, ...]:
    """The sources that state any terms."""
    return _statements(card.licences or ())


def licence_unreported(card: Card) -> bool:
    """Whether the card leaves the licence out, which differs from saying that no source states one."""
    return not statements(card) and (
        card.licences is None or any(not entry.licence and not entry.terms for entry in card.licences)
    )


def conflicts(stated: Sequence[Statement]) -> bool:
    return any(not first.agrees_with(second) for first, second in combinations(stated, 2))


def any_vague(stated: Sequence[Statement]) -> bool:
    return any(statement.is_vague for statement in stated)


def all_terms(stated: Sequence[Statement]) -> frozenset[str]:
    """Where sources differ, a careful user meets the strictest."""
    return frozenset[str]().union(*(statement.terms for statement in stated))


def openness(stated: Sequence[Statement]) -> bool | None:
    verdicts = {statement.is_open for statement in stated}
    return False if False in verdicts else True if verdicts == {True} else None


def licence_label(card: Card) -> str:
    stated = statements(card)
    versioned = {
        statement.licences[0].family
        for statement in stated
        if statement.label == statement.licences[0].name and statement.licences[0].version
    }
    labels = dict.fromkeys(statement.label for statement in stated if statement.label not in versioned)
    if "licences" in card.not_found:
        return NOT_FOUND
    return "; ".join(labels) or ("not reported" if licence_unreported(card) else "none")


def licence_family(card: Card) -> str:
    """Such as "CC BY-NC" or "MIT"; else "custom", "modified or combined", "none" or "not reported"."""
    stated = statements(card)
    if not stated:
        return "not reported" if licence_unreported(card) else "none"
    if all(statement.is_vague for statement in stated):
        return "not reported"
    families = {licence.family for statement in stated for licence in statement.licences}
    if len(families) > 1 or any(statement.contradictions for statement in stated):
        return "modified or combined"
    return families.pop().replace("CC-", "CC ")


def licence_group(card: Card) -> str:
    """The review's classes: as `licence_family`, with "Creative Commons" and "other standard" pooled."""
    family = licence_family(card)
    if family in ("modified or combined", "none", "not reported"):
        return family
    licence = statements(card)[0].licences[0]
    if licence.kind == "creative commons":
        return "Creative Commons"
    return "other standard" if licence.kind in ("content", "software") else "custom"


def promise_kept(card: Card) -> bool | None:
    """Whether every source states the licence promised at review, with no limit added."""
    promised = named_statement(card.promised_licence or "", "the promise")
    stated = statements(card)
    if not promised or promised.is_vague or licence_unreported(card) or any_vague(stated):
        return None
    return bool(stated) and all(
        statement.agrees_with(promised) and promised.terms.issuperset(statement.contradictions)
        for statement in stated
    )


def comparison_key(entry: LicenceEntry) -> Hashable:
    """What an entry states, so that two spellings of the same terms compare equal."""
    stated = read_statement(entry, "")
    if stated is None:
        return None
    names = frozenset(
        licence.family if licence.kind == "custom" else licence.name for licence in stated.licences
    )
    readable = stated.is_custom or stated.understood
    names |= {f"link to {licence.name}" for licence in stated.mislinked}
    return names, stated.terms, stated.choice, stated.is_vague, readable, entry.covers_all is False


def named_statement(names: str | Sequence[str], source: str) -> Statement | None:
    return read_statement(LicenceEntry.model_validate({"licence": names}), source)


@lru_cache(maxsize=4096)
def _statements(entries: tuple[LicenceEntry, ...]) -> tuple[Statement, ...]:
    read = (
        read_statement(entry, entry.source or (f"source {number}" if len(entries) > 1 else "the card"))
        for number, entry in enumerate(entries, 1)
    )
    stated = tuple(one for statement in read if statement for one in _with_its_link(statement))
    kinds = {licence.kind for statement in stated if not statement.is_vague for licence in statement.licences}
    if not kinds:
        return stated[:1]
    # A vague source is ignored if another names a licence, unless "Creative Commons" conflicts with that one.
    return tuple(
        statement
        for statement in stated
        if not statement.is_vague
        or ("creative commons" not in kinds and _SOME_CC.fullmatch(name_key(statement.name)))
    )


def _with_its_link(stated: Statement) -> list[Statement]:
    """A link that leads to another licence than its words name is a source of its own."""
    linked = replace(stated, source=f"the link in {stated.source}", licences=stated.mislinked, choice=False)
    return [stated, replace(linked, unrecognised=(), unread=())] if stated.mislinked else [stated]


@lru_cache(maxsize=4096)
def read_statement(entry: LicenceEntry, source: str) -> Statement | None:
    names = [
        name for name in entry.licence if not (_NO_LICENCE.fullmatch(name_key(name)) or is_inapplicable(name))
    ]
    found: list[Licence] = []
    texts, unrecognised, added = [], [], list(entry.extra_terms)
    for name in names:
        parts = [identify(name)]
        if not parts[0]:  # an SPDX expression, or a name with its abbreviation in brackets
            expression = re.sub(r"\sWITH\s+[\w.-]+", "", name)
            pieces = re.split(r"(?i)\s(?:and|or(?! later)|/|\+|&)\s|[;,()]", expression)
            parts = [identify(piece) for piece in pieces if name_key(FILLER.sub("", piece.lower()))]
        if name_key(name) in _OTHER_TERMS:
            found.append(custom())
            added += _OTHER_TERMS[name_key(name)]
        elif parts and all(parts):
            found += filter(None, parts)
        elif _CUSTOM.fullmatch(name_key(name)):
            found.append(custom())
        else:
            parsed = read_terms(name)
            found += parsed.licences or [custom(f'"{shortened(" ".join(name.split()))}"')]
            texts.append(name)
            if not parsed.restrictions and not parsed.grants and _says_more(name):
                unrecognised.append(name)
    if entry.terms and entry.terms != NOT_APPLICABLE:
        texts.append(entry.terms)
        if in_text := read_terms(entry.terms).licences:
            # "other" on a platform often stands for a standard licence that its file then gives.
            found = [licence for licence in found if licence != custom()] + list(in_text)
    parsed_texts = [read_terms(text) for text in texts]
    restrictions = {term: quote for parsed in parsed_texts for term, quote in parsed.restrictions.items()}
    restrictions |= dict.fromkeys(added, "")
    grants = frozenset[str]().union(*(parsed.grants for parsed in parsed_texts))
    unread = [one for text in texts if text not in unrecognised for one in read_terms(text).unread]
    if not found:
        only_asks_credit = bool(restrictions) and not LIMITS.intersection(restrictions)
        if not (grants or unread) and (only_asks_credit or not (restrictions or any(map(_may_bind, texts)))):
            return None
        found = [custom()]
    unread += [one for one in read_terms(entry.terms or "").unexplained if one not in unread]
    linked = [*mislinked(" ".join(names)), *(one for parsed in parsed_texts for one in parsed.mislinked)]
    licences = tuple(distinct([licence for licence in found if licence not in linked] or found))
    if texts and licences == (custom(),) and not (restrictions or grants or unread):
        unread = [shortened(" ".join(texts[-1].split()), MAX_QUOTE)]
    either = len(names) == 1 and re.search(r"(?i)\sor\s(?!later)", names[0]) and " AND " not in names[0]
    choice = bool(either) and len(licences) > 1
    doubts = tuple(unrecognised), tuple(unread), tuple(distinct(linked))
    return Statement(source, licences, restrictions, grants, choice, *doubts)


def _may_bind(text: str) -> bool:
    """False for a page that states no terms, or only those of its code."""
    on_the_data = (part for part in sentences(text) if not licences_by_subject(part) and part[0] != "#")
    rest = " ".join(part for part in on_the_data if not is_about_something_else(part))
    return bool(rest) and may_state_terms(rest)


def _says_more(name: str) -> bool:
    """Whether a name holds more than licences and the words that join them."""
    named, rest = mentions(name)
    return not named or bool(name_key(FILLER.sub("", rest)))
