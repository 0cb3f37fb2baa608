"""A survey's tasks as one page to search and sort, which needs no network."""

import polars as pl

from evenhand.auditing.rules import CATEGORY_SHARES, RULES, category_title
from evenhand.pages.blocks import Table
from evenhand.pages.page import render_listing

_COLUMNS = {
    "task": "Task",
    "licence": "Licence",
    "categories": "Category",
    "cases": "Licence or access problem",
    "stars": "Stars",
    "year": "Year",
    "venue": "Venue",
    "problem": "Problem",
    "modality": "Modality",
    "body_region": "Body region",
    "country": "Data from",
    "test_cases": "Test cases",
}
_FACETS = ("year", "venue", "problem", "modality", "body_region", "country", "licence", "categories", "cases")
_UNSETTLED = " (unsettled)"
_READING = (
    "Drawn from the screeners' cards. “Unsettled” marks what they still differ on. Stars grade reusability from "
    "0 to 5; a range means that the card leaves it open. This is not legal advice."
)


def catalogue_page(tasks: pl.DataFrame) -> bytes:
    task, challenge = pl.col("task"), pl.col("challenge").fill_null("")
    rows = tasks.with_columns(
        task=pl.when(task.str.contains(challenge, literal=True))
        .then(task)
        .otherwise(task + ", " + challenge),
        categories=pl.Series(map(_categories, tasks["cases"]), dtype=pl.String),
        cases=pl.Series(map(_problems, tasks["cases"]), dtype=pl.String),
    )
    table = Table(
        "tasks", "Tasks", rows, _COLUMNS, reading=_READING, facets=_FACETS, links={"task": "website"}
    )
    return render_listing("Catalogue of tasks", table).encode(errors="replace")


def _problems(cases: str) -> str:
    """The rules' ids as their titles. A task with no case keeps its "none" or "not reported"."""
    parts = (case.partition(_UNSETTLED) for case in cases.split("; "))
    return "; ".join((RULES[rule].title if rule in RULES else rule) + mark for rule, mark, _ in parts)


def _categories(cases: str) -> str:
    """The gravest first."""
    found = {RULES[case].category for case in cases.split("; ") if case in RULES}
    titles = [category_title(category) for category in reversed(CATEGORY_SHARES) if category in found]
    return "; ".join(titles) or ("unsettled" if _UNSETTLED in cases else cases)
