"""The value of a field in the short answer beside its label. An answer that could mean two things gives none."""

import re
from collections.abc import Callable
from typing import Any

from evenhand.auditing import vocabulary
from evenhand.auditing.clauses import ADDRESS
from evenhand.auditing.cohort import split_name
from evenhand.auditing.countries import find_country
from evenhand.auditing.fields import is_inapplicable, is_unreported, read_count
from evenhand.core.words import name_key

Values = dict[str, Any]  # by dotted field
Parser = Callable[[str], Values]

INEXACT = re.compile(r"\b(?:about|around|approx\w*|nearly|over|least|up to|than)\b|[~<>]", re.IGNORECASE)
_SHORT = 160  # characters; a longer answer is prose, in which a term may be named for any reason
_NUMBER = r"(?<![\w.,-])(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?![\w%]|[.,-]\d| ?%)"
_SPLIT_OR_NUMBER = re.compile(rf"(?i)\b(?:train(?:ing)?|val(?:idation)?|test(?:ing)?|total)\b|{_NUMBER}")
_CONTINENT = re.compile(r"\b(?:Europe|Asia|(?<!South )Africa|(?:North|South|Latin) America|Oceania)\b")
_DENIAL = re.compile(r"(?i)\b(?:no|not|without|except|instead)\b")


def is_blank(answer: str) -> bool:
    """Forms print N/A where nothing was typed."""
    return is_unreported(answer) or is_inapplicable(answer)


def as_text(field: str) -> Parser:
    """A bare "no" or "none" describes nothing."""
    return lambda answer: {} if name_key(answer) in ("no", "none") else {field: " ".join(answer.split())}


def as_short_text(field: str) -> Parser:
    """The card's own reading of the field then takes a count or a date, or refuses it."""
    return lambda answer: {field: " ".join(answer.split()).rstrip(".")} if len(answer) <= _SHORT else {}


def as_address(field: str) -> Parser:
    return lambda answer: (
        {field: found[0]} if len(found := list(dict.fromkeys(ADDRESS.findall(answer)))) == 1 else {}
    )


def as_terms(field: str, terms: vocabulary.Vocabulary) -> Parser:
    """The known terms in it, or failing those its items that are short enough to be terms."""

    def parse(answer: str) -> Values:
        if len(answer) > _SHORT or _DENIAL.search(answer):
            return {}
        items = [item.strip(" .") for item in re.split(r"[,;/\n]|\s(?:and|&|\+)\s", answer)]
        found = terms_in(answer, terms) or [
            item for item in items if 0 < len(item.split()) <= 2 and item != "etc"
        ]
        return {field: list(dict.fromkeys(found))} if found else {}

    return parse


def terms_in(item: str, terms: vocabulary.Vocabulary) -> list[str]:
    """Longer spellings first, so that cone-beam CT is not also CT."""
    words, found = re.findall(r"[\w&]+", item), dict[int, str]()
    usual = vocabulary.usual_names(terms)
    for size in (4, 3, 2, 1):
        for at in range(len(words) - size + 1):
            if (
                all(run := words[at : at + size])
                and run != ["us"]
                and (term := usual.get(name_key("".join(run))))
            ):
                found[at], words[at : at + size] = term, [""] * size
    return [found[at] for at in sorted(found)]


def as_countries(answer: str) -> Values:
    """Only a name that stands alone between commas or brackets, as it does in an address."""
    parts = (part.strip() for part in re.split(r"[,;()\n]|\.(?:\s|$)|\s(?:and|in)\s", answer))
    if _CONTINENT.search(answer):  # the countries named are then not all
        return {}
    # Two letters are more often a state, three an institution, and Georgia is both a state and a country.
    named = [part for part in parts if part in ("UK", "USA") or (len(part) > 3 and part != "Georgia")]
    countries = [country.name for country in map(find_country, named) if country]
    return {"data.countries": list(dict.fromkeys(countries))} if countries else {}


def as_split_sizes(answer: str) -> Values:
    """Only where numbers and the splits' names take turns, each name once: "Training: 120, test: 60"."""
    tokens = list(_SPLIT_OR_NUMBER.finditer(answer))
    pairs = [(first[0], second[0]) for first, second in zip(tokens[::2], tokens[1::2], strict=False)]
    number_first = {(first[0].isdigit(), second[0].isdigit()) for first, second in pairs}
    if len(tokens) % 2 or number_first not in ({(True, False)}, {(False, True)}) or len(answer) > 2 * _SHORT:
        return {}
    if INEXACT.search(answer) or re.search(r"(?i)\b(?:each|per)\b|\+", answer):
        return {}
    sizes = {split_name(name): read_count(number) for number, name in map(sorted, pairs)}
    if len(sizes) < len(pairs):
        return {}
    return {f"splits.{name}": size for name, size in sizes.items() if name != "total"}
