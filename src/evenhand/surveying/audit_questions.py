"""What the survey asks of the audit: access, licences, stars, the 15 cases and the documentation."""

from collections.abc import Iterable
from typing import Any

from evenhand.auditing import checklist, field_figures, statements
from evenhand.auditing.access_rules import review_cases
from evenhand.auditing.card import Card, value_at
from evenhand.auditing.fields import NOT_APPLICABLE
from evenhand.auditing.rules import CATEGORY_SHARES, REVIEW_RULES, category_title
from evenhand.auditing.stars import grade
from evenhand.surveying.form import FIELDS
from evenhand.surveying.measures import Amount, Check, Checks, Choice
from evenhand.surveying.tallies import NOT_REPORTED

_FLAGS = tuple(name for name, field in FIELDS.items() if name.startswith("access.") and field.kind == "flag")
TERMS = (*_FLAGS, "licences", "derived_from")  # all that the cases and the stars depend on
_ACCESS = {
    "available": "The data can be had",
    "registration": "Registration is needed",
    "approval": "Approval is needed",
    "context_limited": "Limited by country, time or event",
    "agreement": "An agreement must be accepted",
}


def choices() -> list[Choice]:
    family, group = statements.licence_family, statements.licence_group
    return [
        Choice(
            "licence-group",
            ("licences",),
            lambda card: _label(group(card)),
            published=field_figures.LICENCE_GROUPS,
        ),
        Choice(
            "licence",
            ("licences",),
            lambda card: _label(family(card)),
            published=field_figures.LICENCE_FAMILIES,
        ),
        Choice("stars", TERMS, _star_label, order=tuple(f"{half / 2:g}" for half in range(11))),
    ]


def amounts() -> list[Amount]:
    return [Amount("stars", "Reusability stars", TERMS, _stars, published=field_figures.MEDIAN_STARS)]


def checks() -> list[Checks]:
    cases = [
        Check("any-case", "Any licence or access problem", "category", 1 - field_figures.FREE_OF_PROBLEMS),
        *(
            Check(name, category_title(name).capitalize(), "category", share)
            for name, share in CATEGORY_SHARES.items()
        ),
        *(Check(rule.id, rule.title, "case", rule.share) for rule in REVIEW_RULES),
    ]
    promise = Check(
        "promise-kept", "Uses the licence promised at review", "terms", field_figures.PROMISE_KEPT
    )
    low = Check(
        "low-stars", f"{field_figures.LOW_STARS:g} stars or fewer", "terms", field_figures.LOW_STARS_SHARE
    )
    return [
        Checks(cases, TERMS, _cases),
        *map(_access, _ACCESS),
        Checks([promise], ("licences", "promised_licence"), lambda card: [_promise(card)]),
        Checks([low], TERMS, lambda card: [_has_few_stars(card)]),
        *map(_documentation, checklist.ITEMS),
    ]


def _label(text: str) -> tuple[str] | None:
    return None if text == NOT_REPORTED else (text,)


def _stars(card: Card) -> float | None:
    """Where the card leaves a range, the grade is not reported: its lower end would punish a silent screener."""
    stars = grade(card)
    return stars.low if stars.low == stars.high else None


def _star_label(card: Card) -> tuple[str] | None:
    return None if (stars := _stars(card)) is None else (f"{stars:g}",)


def _has_few_stars(card: Card) -> bool | None:
    stars = grade(card)
    return (
        True
        if stars.high <= field_figures.LOW_STARS
        else False
        if stars.low > field_figures.LOW_STARS
        else None
    )


def _promise(card: Card) -> Any:
    return NOT_APPLICABLE if card.promised_licence == NOT_APPLICABLE else statements.promise_kept(card)


def _cases(card: Card) -> list[bool | None]:
    fired = review_cases(card)
    categories = (
        _any(fired[rule.id] for rule in REVIEW_RULES if rule.category == name) for name in CATEGORY_SHARES
    )
    return [_any(fired.values()), *categories, *(fired[rule.id] for rule in REVIEW_RULES)]


def _any(outcomes: Iterable[bool | None]) -> bool | None:
    found = set(outcomes)
    return True if True in found else None if None in found else False


def _access(name: str) -> Checks:
    field = f"access.{name}"
    check = Check(f"access:{name.replace('_', '-')}", _ACCESS[name], "access", field_figures.ACCESS.get(name))
    return Checks([check], (field,), lambda card: [value_at(card, field)])


def _documentation(item: checklist.Item) -> Checks:
    def read(card: Card) -> list[Any]:
        status = item.status(card)
        # The review counts the prize only "where there is money".
        no_prize_known = item.id == "prize" and status == "missing" and card.challenge.awards is None
        if status == NOT_APPLICABLE or no_prize_known:
            return [NOT_APPLICABLE, NOT_APPLICABLE]
        return [status != "reported", status == "partial"]

    label = f"{item.label}, where there is money" if item.id == "prize" else item.label
    partial = field_figures.AGE_PARTIAL if item.id == "age" else None
    gap = Check(f"undocumented:{item.id}", label, "undocumented", item.share_missing)
    return Checks(
        [gap, Check(f"partly-documented:{item.id}", label, "partly-documented", partial)], item.fields, read
    )
