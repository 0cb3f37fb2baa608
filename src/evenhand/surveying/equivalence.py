"""When two screeners have said the same thing in other words."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any

from pydantic import BaseModel

from evenhand.auditing import checklist, statements
from evenhand.auditing.card import LicenceEntry
from evenhand.auditing.countries import card_countries
from evenhand.auditing.fields import NOT_APPLICABLE
from evenhand.surveying.form import BLANK, FormField, with_values
from evenhand.surveying.screenings import folded

_STATUSES = ("reported", "partial", "missing", NOT_APPLICABLE)
_CHECKLIST = {item.field: item for item in checklist.ITEMS}


def comparison_key(field: FormField, value: Any) -> Hashable:
    """Equal for answers that agree. Order, letter case and the spelling of a licence or country do not count."""
    if value is None or field.name == "description":
        return None
    if isinstance(value, dict):
        return _plain(value)
    return _cached_key(field.name, field.kind == "described", value)


def merged_value(field: FormField, values: Sequence[Any]) -> Any:
    """The value to keep of answers that agree. Everyone's wording of a description is kept."""
    texts = [value for value in values if isinstance(value, str) and value not in _STATUSES]
    if texts and (field.kind == "described" or field.name == "description"):
        return " / ".join(dict.fromkeys(texts))
    return next((value for value in values if value is not None), None)


@lru_cache(maxsize=2**14, typed=True)
def _cached_key(name: str, described: bool, value: Any) -> Hashable:
    if value == NOT_APPLICABLE:
        return NOT_APPLICABLE
    if described:
        # Two people never word a description alike; they are compared on how fully it is given.
        card = with_values(BLANK, {name: value})
        status = _CHECKLIST[name].status(card) if name in _CHECKLIST else checklist.field_status(card, name)
        return None if status == "missing" else status
    if name == "data.countries":
        found, unknown = card_countries(with_values(BLANK, {name: value}))
        return frozenset((*(country.code for country in found), *map(folded, unknown)))
    if name == "licences":
        stated = statements.statements(with_values(BLANK, {name: value}))
        entries = frozenset(map(statements.comparison_key, value)) - {None}
        return entries, statements.openness(stated), statements.conflicts(stated)
    return _licence(value) if name == "promised_licence" else _plain(value)


def _plain(value: Any) -> Hashable:
    if isinstance(value, str):
        return value if value == NOT_APPLICABLE else folded(value)
    if isinstance(value, tuple):
        return frozenset(map(_plain, value))
    if isinstance(value, dict):
        return frozenset((folded(key), _plain(item)) for key, item in value.items()) or None
    if isinstance(value, BaseModel):
        return tuple(_licence(item) if name == "licence" else _plain(item) for name, item in value)
    return value  # type: ignore[no-any-return]


def _licence(names: str | Sequence[str]) -> Hashable:
    return statements.comparison_key(LicenceEntry.model_validate({"licence": names}))
