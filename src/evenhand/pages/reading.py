"""How the files were read, as a table for `reading.csv` and as the report's last section."""

from collections.abc import Sequence

import polars as pl

from evenhand.core.reading import ReadingLine, condensed_lines
from evenhand.pages.blocks import Table

_HEADINGS = {"file": "File", "item": "What", "read_as": "Read as", "why": "Why", "override": "To change it"}


def reading_table(lines: Sequence[ReadingLine]) -> pl.DataFrame:
    rows = [[getattr(line, name) for name in _HEADINGS] for line in lines]
    return pl.DataFrame(rows, dict.fromkeys(_HEADINGS, pl.String), orient="row")


def reading_block(lines: Sequence[ReadingLine]) -> Table:
    shown = sorted(condensed_lines(lines), key=lambda line: not line.decisive)
    table = reading_table(shown).with_columns(
        decisive=pl.Series([line.decisive for line in shown], dtype=pl.Boolean)
    )
    caption = "The answers hang on the marked lines."
    return Table(
        "reading",
        "What was inferred, and what was not used",
        table,
        _HEADINGS,
        reading=caption,
        emphasis="decisive",
    )
