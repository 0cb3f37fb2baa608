"""A card and its audit as a datasheet in Markdown."""

from typing import Any

from evenhand.auditing.assessment import Assessment
from evenhand.auditing.card import Card
from evenhand.auditing.consistency import is_shares
from evenhand.auditing.fields import NOT_FOUND
from evenhand.auditing.rules import category_title
from evenhand.auditing.stars import stars_text
from evenhand.auditing.statements import licence_label, statements
from evenhand.pages.markdown import markdown_text

NOT_LEGAL_ADVICE = "This is a reading of the card, not legal advice."

_SECTIONS = {
    "challenge": "The challenge",
    "task": "The task",
    "data": "Origin of the data",
    "splits": "Splits",
    "cohort": "Who is in it",
    "annotation": "Annotation",
    "ethics": "Ethics",
    "design": "Design",
    "access": "Access",
}
_LABELS = {"url": "Address", "age_sd": "Age, standard deviation", "deidentification": "De-identification"}


def datasheet(assessment: Assessment) -> str:
    card = assessment.loaded.card
    chapters = {title: _fields(card, name) for name, title in _SECTIONS.items()}
    chapters["Licence"] = [
        *_licences(card),
        ("Reusability", f"{stars_text(assessment.stars.low, assessment.stars.high)} of 5 stars"),
    ]
    chapters["What you may do"] = [
        (answer.question, f"{answer.verdict.capitalize()}. {answer.why}") for answer in assessment.answers
    ]
    chapters["Known problems and limits"] = [
        (
            f"{found.rule.title} ({category_title(found.rule.category)})",
            found.message + (f" Waived: {found.waiver}" if found.waiver else ""),
        )
        for found in assessment.findings
        if found.rule.category not in ("documentation", "waiver")
    ]
    paragraphs = [f"# Datasheet: {markdown_text(card.name)}", markdown_text(card.description or "")]
    for title, facts in chapters.items():
        lines = [
            f"- **{markdown_text(label)}{'' if label.endswith('?') else ':'}** {markdown_text(text)}"
            for label, text in facts
        ]
        paragraphs += [f"## {title}", "\n".join(lines) or "The audit found none."]
    return "\n\n".join(filter(None, [*paragraphs, NOT_LEGAL_ADVICE])) + "\n"


def _fields(card: Card, section: str) -> list[tuple[str, str]]:
    facts = []
    for name, value in getattr(card, section):
        if f"{section}.{name}" in card.not_found:
            value = NOT_FOUND
        if name == "attributes":
            facts += [(attribute, _value(amounts)) for attribute, amounts in value.items()]
        else:
            label = _LABELS.get(name, name.replace("_", " ").capitalize())
            facts.append((label, str(value) if name == "year" and value else _value(value)))
    return facts


def _licences(card: Card) -> list[tuple[str, str]]:
    facts = [(f"Stated by {statement.source}", statement.label) for statement in statements(card)]
    facts = facts or [("Stated", licence_label(card))]
    facts.append(
        (
            "Promised at review",
            NOT_FOUND if "promised_licence" in card.not_found else _value(card.promised_licence),
        )
    )
    for upstream in card.derived_from or ():
        name, licence, credited = map(_value, (upstream.name, upstream.licence or None, upstream.attributed))
        facts.append(("Reuses", f"{name}; licence: {licence}; credited: {credited}"))
    if "derived_from" in card.not_found:
        facts.append(("Reuses", NOT_FOUND))
    elif not card.derived_from:
        facts.append(("Reuses", "not reported" if card.derived_from is None else "no earlier data"))
    return facts


def _value(value: Any) -> str:
    match value:
        case None | "missing":
            return "not reported"
        case "reported" | "partial":
            return "described elsewhere" + (", in part" if value == "partial" else "")
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return f"{value:,.10g}"
        case tuple():
            return ", ".join(value)
        case dict():
            scale, unit = (100, "%") if is_shares(value) else (1, "")
            return "; ".join(f"{group}: {amount * scale:,.10g}{unit}" for group, amount in value.items())
    return str(value)
