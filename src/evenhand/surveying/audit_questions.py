"""What the survey asks of the audit: access, licences, stars, the 15 cases and the documentation."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from evenhand.auditing import checklist, statements
from evenhand.auditing import field_figures as review
from evenhand.auditing.access_rules import review_cases
from evenhand.auditing.card import Card, value_at
from evenhand.auditing.fields import NOT_APPLICABLE, NOT_FOUND
from evenhand.auditing.rules import CATEGORY_SHARES, REVIEW_RULES, category_title
from evenhand.auditing.stars import grade
from evenhand.surveying.form import FIELDS
from evenhand.surveying.measures import AmountQuestion, ChoiceQuestion, SummaryItem, YesNoQuestions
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


def choices() -> list[ChoiceQuestion]:
    return [
        _licence_choice("licence-group", statements.licence_group, review.LICENCE_GROUPS),
        _licence_choice("licence", statements.licence_family, review.LICENCE_FAMILIES),
        ChoiceQuestion("stars", TERMS, _star_label, order=tuple(f"{half / 2:g}" for half in range(11))),
    ]


def amounts() -> list[AmountQuestion]:
    return [AmountQuestion("stars", "Reusability stars", TERMS, _stars, published=review.MEDIAN_STARS)]


def yes_no_questions() -> list[YesNoQuestions]:
    cases = [
        SummaryItem("any-case", "Any licence or access problem", "category", 1 - review.FREE_OF_PROBLEMS),
        *(
            SummaryItem(name, category_title(name).capitalize(), "category", share)
            for name, share in CATEGORY_SHARES.items()
        ),
        *(SummaryItem(rule.id, rule.title, "case", rule.share) for rule in REVIEW_RULES),
    ]
    promise = SummaryItem("promise-kept", "Uses the licence promised at review", "terms", review.PROMISE_KEPT)
    low = SummaryItem("low-stars", f"{review.LOW_STARS:g} stars or fewer", "terms", review.LOW_STARS_SHARE)
    return [
        YesNoQuestions(cases, TERMS, _cases),
        *map(_access, _ACCESS),
        YesNoQuestions([promise], ("licences", "promised_licence"), lambda card: [_promise(card)]),
        YesNoQuestions([low], TERMS, lambda card: [_has_few_stars(card)]),
        *map(_documentation, checklist.ITEMS),
    ]


def _licence_choice(
    name: str, classify: Callable[[Card], str], published: Mapping[str, float]
) -> ChoiceQuestion:
    def read(card: Card) -> tuple[str] | None:
        return None if (label := classify(card)) == NOT_REPORTED else (label,)

    return ChoiceQuestion(name, ("licences",), read, published=published)


def _stars(card: Card) -> float | None:
    """A range of grades counts as not reported: its lower end would reflect the screener's gaps."""
    stars = grade(card)
    return stars.low if stars.low == stars.high else None


def _star_label(card: Card) -> tuple[str] | None:
    return None if (stars := _stars(card)) is None else (f"{stars:g}",)


def _has_few_stars(card: Card) -> bool | None:
    stars = grade(card)
    if stars.high <= review.LOW_STARS:
        return True
    return False if stars.low > review.LOW_STARS else None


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


def _access(name: str) -> YesNoQuestions:
    field = f"access.{name}"
    item = SummaryItem(f"access:{name.replace('_', '-')}", _ACCESS[name], "access", review.ACCESS.get(name))
    return YesNoQuestions([item], (field,), lambda card: [value_at(card, field)])


def _documentation(item: checklist.Item) -> YesNoQuestions:
    def read(card: Card) -> list[Any]:
        status = item.status(card)
        # The review counts the prize only "where there is money".
        no_prize_known = item.id == "prize" and status == "missing" and card.challenge.awards is None
        if status == NOT_FOUND or (no_prize_known and "challenge.awards" in card.not_found):
            return [None, None]
        if status == NOT_APPLICABLE or no_prize_known:
            return [NOT_APPLICABLE, NOT_APPLICABLE]
        return [status != "reported", status == "partial"]

    label = f"{item.label}, where there is money" if item.id == "prize" else item.label
    partial = review.AGE_PARTIAL if item.id == "age" else None
    gap = SummaryItem(f"undocumented:{item.id}", label, "undocumented", item.share_missing)
    partly = SummaryItem(f"partly-documented:{item.id}", label, "partly-documented", partial)
    return YesNoQuestions([gap, partly], item.fields, read)
