"""One card's page of what to fix, to send back to its authors. It names no other card."""

import html
from collections.abc import Sequence

from evenhand.auditing.assessment import Assessment
from evenhand.auditing.card import Design
from evenhand.auditing.report.datasheet import NOT_LEGAL_ADVICE
from evenhand.auditing.rules import Finding
from evenhand.auditing.stars import stars_text
from evenhand.auditing.statements import licence_label

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title>
<style>body {{ font: 1rem/1.5 system-ui, sans-serif; max-width: 46rem; margin: 2rem auto; padding: 0 1rem }}
li {{ margin: .5rem 0; overflow-wrap: anywhere }}</style>
<main><h1>{title}</h1>
{body}
</main></html>
"""
_BY_LEVEL = {"error": "Must be fixed", "warning": "Should be fixed", "note": "To consider"}
_TO_ANSWER, _TO_ADD = "Facts that the audit needs", "To add to the description"
_NOT_FOUND = "Not found in your documents: add each, or say where it is"
_CHAPTERS = (_BY_LEVEL["error"], _BY_LEVEL["warning"], _TO_ANSWER, _TO_ADD, _NOT_FOUND, _BY_LEVEL["note"])


def fixes_page(assessment: Assessment) -> bytes:
    card, stars = assessment.loaded.card, assessment.stars
    chapters: dict[str, list[str]] = {title: [] for title in _CHAPTERS}
    for found in assessment.findings:
        if found.waiver is None:
            chapters[_chapter(found)].append(_item(found))
    for field, part in Design.model_fields.items():
        if not (assessment.loaded.review or getattr(card.design, field)):
            chapter = _NOT_FOUND if f"design.{field}" in card.not_found else _TO_ADD
            chapters[chapter].append(
                f'{part.description} <i>State it under "design.{field}", or name a "protocol".</i>'
            )
    opening = f"Licence: {licence_label(card)}. Reusability: {stars_text(stars.low, stars.high)} of 5 stars."
    if card.not_found:
        opening += " A program read your documents, and may have missed what they report."
    lists = [_list(title, items) for title, items in chapters.items() if items]
    body = [
        f"<p>{html.escape(opening)}</p>",
        *(lists or ["<p>Nothing to fix.</p>"]),
        f"<p>{NOT_LEGAL_ADVICE}</p>",
    ]
    return _page(card.name, body)


def unreadable_page(name: str, problem: str) -> bytes:
    return _page(name, [_list("It could not be read", list(map(html.escape, problem.splitlines())))])


def _chapter(found: Finding) -> str:
    if found.rule.id == "documentation-not-found":
        return _NOT_FOUND
    by_category = {"unreported": _TO_ANSWER, "documentation": _TO_ADD}
    return by_category.get(found.rule.category, _BY_LEVEL[found.severity.level])


def _item(found: Finding) -> str:
    """Authors need the question, and not the ids of the rules that wait for its answer."""
    title, message, fix = map(html.escape, (found.rule.title, found.message, found.fix))
    if found.rule.id == "terms-unreported" and found.fix.startswith("Fill in"):
        return fix
    return f"<b>{title}.</b> " * (found.rule.category != "documentation") + f"{message} <i>{fix}</i>"


def _list(title: str, items: Sequence[str]) -> str:
    return f"<h2>{title}</h2>\n<ol>\n" + "".join(f"<li>{item}</li>\n" for item in items) + "</ol>"


def _page(name: str, body: Sequence[str]) -> bytes:
    return _PAGE.format(title=html.escape(f"What to fix: {name}"), body="\n".join(body)).encode(
        errors="replace"
    )
