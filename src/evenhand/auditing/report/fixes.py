"""One card's page of what to fix, to send back to its authors. It names no other card."""

import html
from collections.abc import Sequence

from evenhand.auditing.assessment import Assessment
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


def fixes_page(assessment: Assessment) -> bytes:
    card, stars = assessment.loaded.card, assessment.stars
    chapters: dict[str, list[str]] = {title: [] for title in _CHAPTERS}
    for found in assessment.findings:
        if found.waiver is None:
            title = (
                "" if found.rule.category == "documentation" else f"<b>{html.escape(found.rule.title)}.</b> "
            )
            chapters[_chapter(found)].append(
                f"{title}{html.escape(found.message)} <i>{html.escape(found.fix)}</i>"
            )
    opening = f"Licence: {licence_label(card)}. Reusability: {stars_text(stars.low, stars.high)} of 5 stars."
    if card.not_found:
        opening += (
            " A program read your documents. Where it did not find an item that they report, say where it is."
        )
    lists = [_list(title, items) for title, items in chapters.items() if items]
    body = [
        f"<p>{html.escape(opening)}</p>",
        *(lists or ["<p>Nothing to fix.</p>"]),
        f"<p>{NOT_LEGAL_ADVICE}</p>",
    ]
    return _page(card.name, body)


def unreadable_page(name: str, problem: str) -> bytes:
    return _page(name, [_list("It could not be read", list(map(html.escape, problem.splitlines())))])


_CHAPTERS = (
    "Must be fixed",
    "Should be fixed",
    "Facts that the audit needs",
    "To add to the description",
    "To consider",
)


def _chapter(found: Finding) -> str:
    by_category = {"unreported": _CHAPTERS[2], "documentation": _CHAPTERS[3]}
    by_level = {"error": _CHAPTERS[0], "warning": _CHAPTERS[1], "note": _CHAPTERS[4]}
    return by_category.get(found.rule.category, by_level[found.severity.level])


def _list(title: str, items: Sequence[str]) -> str:
    return f"<h2>{title}</h2>\n<ol>\n" + "".join(f"<li>{item}</li>\n" for item in items) + "</ol>"


def _page(name: str, body: Sequence[str]) -> bytes:
    return _PAGE.format(title=html.escape(f"What to fix: {name}"), body="\n".join(body)).encode(
        errors="replace"
    )
