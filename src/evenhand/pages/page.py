"""Sections to one HTML file that needs no network."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Any

import jinja2
from markupsafe import Markup

from evenhand.core.part import Part, Provenance
from evenhand.pages.blocks import (
    Chart,
    Heading,
    Lookup,
    Section,
    Table,
    distinct,
    first_choice,
    named_blocks,
    walk,
)
from evenhand.pages.file_list import ListedFiles
from evenhand.pages.formats import column_format, text_rows
from evenhand.pages.numbers import numbers_table
from evenhand.pages.paper import methods_paragraphs, references
from evenhand.pages.payload import MAX_TABLE_ROWS, payload
from evenhand.pages.reading import reading_block
from evenhand.pages.vega import vega_script

PAGE_ROWS = 25  # what a table shows until the reader asks for more
_LISTING_ROWS = 500
_TABLE_SCRIPTS = ("address.js", "choices.js", "matching.js", "sorting.js", "tables.js")

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("evenhand.pages", "assets"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_page(
    title: str,
    parts: Sequence[Part],
    sections: Sequence[Section],
    provenance: Provenance,
    team: str | None = None,
    beside: Mapping[str, Sequence[ListedFiles]] | None = None,
) -> str:
    """With `team`, the page opens on that team's rows and marks them. `beside` lists the files of its folder."""
    charts, tables = named_blocks(sections, Chart), named_blocks(sections, Table)
    reading = reading_block(provenance.reading) if provenance.reading else None
    tables |= {"reading": reading} if reading else {}
    numbers = {chart: numbers_table(chart) for chart in charts.values()}
    lookups = [block for section in sections for block in walk(section.blocks) if isinstance(block, Lookup)]
    anchors = distinct(part.kind for part in parts)
    return _templates.get_template("report.html").render(
        title=title,
        sections=list(zip(anchors, parts, sections, strict=True)),
        headings=lambda section: [
            (at, block.text) for at, block in enumerate(section.blocks) if isinstance(block, Heading)
        ],
        methods=methods_paragraphs(sections, provenance),
        references=references(sections),
        provenance=provenance,
        reading=reading,
        inputs=[
            ("/".join(PurePosixPath(path).parts[-2:]), digest)
            for path, digest in sorted(provenance.inputs.items())
        ],
        places={
            block: (name, index)
            for named in (charts, tables)
            for index, (name, block) in enumerate(named.items())
        },
        numbers=numbers,
        payload=payload(numbers, tables.values(), lookups, team),
        lookups=lookups,
        beside=beside,
        linked={name for entries in (beside or {}).values() for entry in entries for name in entry.names},
        style=_assets("base.css", "tables.css", "report.css", "contents.css", "print.css"),
        script=_assets(*_TABLE_SCRIPTS, "lookup.js", "paging.js", "charts.js", "contents.js", "report.js"),
        vega=Markup(vega_script() if charts else ""),
    )


def render_listing(title: str, table: Table) -> str:
    """A page of its own for one table, beside the report."""
    return _templates.get_template("listing.html").render(
        title=title,
        table=table,
        rows=_LISTING_ROWS,
        payload=payload({}, [table]),
        style=_assets("base.css", "tables.css", "print.css", "listing.css"),
        script=_assets(*_TABLE_SCRIPTS),
        vega="",
    )


def render_notebook(title: str, sections: Sequence[Section], page: str) -> str:
    """The answers as plain HTML, which every viewer shows, and the whole report in a frame of its own."""
    return _templates.get_template("notebook.html").render(title=title, sections=sections, page=page)


def _assets(*names: str) -> Markup:
    return Markup("\n".join((files("evenhand.pages") / "assets" / name).read_text("utf-8") for name in names))


def _table_view(table: Table, most: int = PAGE_ROWS) -> dict[str, Any]:
    """The first rows, for readers whose browser runs no script."""
    rows = first_choice(table).head(most)
    numeric = [column_format(table, name) != "text" for name in table.columns]
    return {
        "headings": list(zip(table.columns.values(), numeric, strict=True)),
        "rows": [list(zip(texts, numeric, strict=True)) for texts in text_rows(table, rows)],
    }


_templates.globals |= {"table_view": _table_view, "page_rows": PAGE_ROWS, "max_rows": MAX_TABLE_ROWS}
