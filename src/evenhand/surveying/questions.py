"""What the survey asks about the events and their data, beside the review's figures."""

from collections.abc import Mapping, Sequence
from typing import Any

from evenhand.auditing import field_figures, vocabulary
from evenhand.auditing.card import Card, value_at
from evenhand.auditing.countries import all_countries, card_countries, continent_shares
from evenhand.auditing.fields import NOT_APPLICABLE
from evenhand.surveying.measures import AmountQuestion, ChoiceQuestion, Level
from evenhand.surveying.screenings import if_applicable

_PAPER = ("challenge.published", "challenge.publication", "challenge.publication_date")
_DELAY = (*_PAPER, "challenge.date", "challenge.year")
_PRIZE = ("challenge.awards", "challenge.prize_amount", "challenge.prize_currency")
_AMOUNTS = {
    "participants": ("Participating teams", "challenge.participants"),
    "training-cases": ("Training cases", "splits.training"),
    "validation-cases": ("Validation cases", "splits.validation"),
    "test-cases": ("Test cases", "splits.test"),
    "patients": ("Patients", "data.patients"),
    "centres": ("Centres", "data.centres"),
    "devices": ("Devices", "data.devices"),
    "annotators": ("Annotators", "annotation.annotators"),
    "annotators-per-case": ("Annotators per case", "annotation.annotators_per_case"),
}


def choices() -> list[ChoiceQuestion]:
    countries = {all_countries()[code].name: share for code, share in field_figures.COUNTRIES.items()}
    return [
        _stated("year", "challenge.year", "challenge", numeric=True),
        _stated("venue", "challenge.venue", "challenge", usual=()),
        _stated("edition", "challenge.edition", "challenge", numeric=True),
        ChoiceQuestion(
            "publication", _PAPER, _publication, "challenge", order=("published", "not published")
        ),
        ChoiceQuestion("publication-delay-years", _DELAY, _delay_years, "challenge", numeric=True),
        _term("submission-type", "challenge.submission_types", vocabulary.SUBMISSION_TYPES, {}),
        _term("award", "challenge.awards", vocabulary.AWARDS, {}),
        _term("problem", "task.problems", vocabulary.PROBLEMS, field_figures.PROBLEMS),
        _term("modality", "task.modalities", vocabulary.MODALITIES, field_figures.MODALITIES),
        _term("body-region", "task.body_regions", vocabulary.BODY_REGIONS, field_figures.BODY_REGIONS),
        ChoiceQuestion(
            "country", ("data.countries",), lambda card: _origin(card, "name"), published=countries
        ),
        ChoiceQuestion(
            "continent",
            ("data.countries",),
            lambda card: _origin(card, "continent"),
            published=field_figures.CONTINENTS,
            order=tuple(continent_shares()),
        ),
    ]


def amounts(currencies: Sequence[str]) -> list[AmountQuestion]:
    return [
        *(_number(name, *rest) for name, rest in _AMOUNTS.items()),
        AmountQuestion(
            "publication-delay-months", "Months from results to paper", _DELAY, _delay_months, "challenge"
        ),
        *map(_prize, currencies),
    ]


def currency_of(text: str | None) -> str:
    """An ISO code. Amounts in different currencies are never pooled, so other text gives ""."""
    import pycountry

    code = {"€": "EUR", "EURO": "EUR", "£": "GBP", "US$": "USD"}.get(upper := (text or "").upper(), upper)
    return code if len(code) == 3 and pycountry.currencies.get(alpha_3=code) else ""


def _stated(name: str, field: str, level: Level = "task", **options: Any) -> ChoiceQuestion:
    def read(card: Card) -> Any:
        value = value_at(card, field)
        if value is None or value == NOT_APPLICABLE:
            return value
        return tuple(sorted(value)) if isinstance(value, tuple) else (str(value),)

    return ChoiceQuestion(name, (field,), read, level, **options)


def _term(
    name: str, field: str, terms: vocabulary.Vocabulary, published: Mapping[str, float]
) -> ChoiceQuestion:
    return _stated(name, field, published=published, usual=tuple(terms))


def _number(name: str, label: str, field: str) -> AmountQuestion:
    published = field_figures.MEDIANS.get(field)
    return AmountQuestion(name, label, (field,), lambda card: value_at(card, field), published=published)


def _prize(currency: str) -> AmountQuestion:
    def read(card: Card) -> Any:
        challenge = card.challenge
        if isinstance(challenge.prize_amount, float):
            stated = currency_of(challenge.prize_currency)
            return None if not stated else challenge.prize_amount if stated == currency else NOT_APPLICABLE
        no_money = challenge.awards is not None and "money" not in challenge.awards
        return NOT_APPLICABLE if no_money else challenge.prize_amount

    return AmountQuestion(f"prize:{currency}", f"Prize money in {currency}", _PRIZE, read, "challenge")


def _origin(card: Card, attribute: str) -> Any:
    if card.data.countries == NOT_APPLICABLE:
        return NOT_APPLICABLE
    return tuple(sorted({getattr(country, attribute) for country in card_countries(card)[0]})) or None


def _publication(card: Card) -> Any:
    challenge = card.challenge
    if isinstance(challenge.published, bool):
        return ("published",) if challenge.published else ("not published",)
    has_paper = if_applicable(challenge.publication) or if_applicable(challenge.publication_date)
    return ("published",) if has_paper else challenge.published


def _dates(card: Card) -> tuple[list[int], list[int]] | str:
    """The year, month and day of the results and of the paper, as far as they are known."""
    challenge = card.challenge
    if _publication(card) in (("not published",), NOT_APPLICABLE):
        return NOT_APPLICABLE
    held = if_applicable(challenge.date) or (str(challenge.year) if isinstance(challenge.year, int) else None)
    start, end = (
        [int(part) for part in date.split("-")] if date else []
        for date in (held, if_applicable(challenge.publication_date))
    )
    return start, end


def _delay_years(card: Card) -> Any:
    if isinstance(dates := _dates(card), str):
        return dates
    start, end = dates
    return (str(end[0] - start[0]),) if start and end else None


def _delay_months(card: Card) -> Any:
    if isinstance(dates := _dates(card), str):
        return dates
    start, end = dates
    return 12 * (end[0] - start[0]) + end[1] - start[1] if len(start) > 1 and len(end) > 1 else None
