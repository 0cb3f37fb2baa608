"""A survey's tasks as one searchable page that needs no network."""

import re
from importlib.resources import files

import jinja2
import polars as pl
from markupsafe import Markup

_COLUMNS = {
    "year": "Year",
    "venue": "Venue",
    "problem": "Problem",
    "modality": "Modality",
    "body_region": "Body region",
    "country": "Data from",
    "test_cases": "Test cases",
    "licence": "Licence",
    "stars": "Stars",
    "cases": "Licence and access cases",
}
_FACETS = ("year", "venue", "problem", "modality", "body_region", "country", "licence")


def catalogue_page(tasks: pl.DataFrame) -> bytes:
    assets = files("evenhand.pages") / "assets"
    templates = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    rows = [
        # Any other scheme, such as javascript:, stays plain text.
        row | {"link": row["website"] if re.match(r"(?i)https?://\S+$", row["website"] or "") else None}
        for row in tasks.iter_rows(named=True)
    ]
    template = (files(__package__) / "catalogue.html").read_text("utf-8")
    page = templates.from_string(template).render(
        rows=rows,
        columns=_COLUMNS,
        facets=_FACETS,
        style=Markup("".join((assets / name).read_text("utf-8") for name in ("base.css", "tables.css"))),
    )
    return page.encode(errors="replace")
