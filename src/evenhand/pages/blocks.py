"""What a section of the report is made of. All text is plain: each output escapes it in its own way."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any, Literal, TypeAlias, TypeVar

import polars as pl

Format = Literal["text", "integer", "number", "percent", "p"]  # "percent" shows a fraction
CHOSEN_METRIC = "Value of the chosen metric"  # an axis title; a figure on paper names the metric instead
QUARTILES = {"q1": "Lower quartile", "median": "Median", "q3": "Upper quartile"}  # headings for a box plot


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class FileLink:
    """Shown only where the file is beside the report."""

    file: str
    text: str


@dataclass(frozen=True)
class Callout:
    title: str
    lines: Sequence[str] = ()
    tone: Literal["good", "note", "warning", "bad"] = "note"


@dataclass(frozen=True, eq=False)
class Table:
    name: str  # a file name for exports, unique in the report and free of users' text
    title: str
    data: pl.DataFrame
    columns: Mapping[str, str]  # the columns to show, with their headings
    formats: Mapping[str, Format] = field(default_factory=dict)  # by default, from the column's type
    reading: str = ""
    choices: Sequence[str] = ()  # columns by which the reader picks rows; the first row's values come first
    emphasis: str = ""  # a boolean column that marks rows
    facets: Sequence[str] = ()  # columns to filter by from a list; "; " separates a cell's values
    links: Mapping[str, str] = field(default_factory=dict)  # for a column, the column of its web addresses


@dataclass(frozen=True, eq=False)
class Numbers:
    """The table under a chart, where the fields that the chart draws would not read well."""

    columns: Mapping[str, str]  # as for a table
    formats: Mapping[str, Format] = field(default_factory=dict)
    rows: pl.DataFrame | None = None  # by default, the chart's data
    reading: str = ""


@dataclass(frozen=True, eq=False)
class Chart:
    """The page wraps its labels, lists its numbers in a table, and names its choices in a saved figure."""

    name: str  # as for a table
    title: str
    spec: Mapping[str, Any]  # Vega-Lite without data; users' text belongs in `data`, never in an expression
    data: pl.DataFrame
    reading: str  # one sentence on how to read it
    alternative: str  # what it shows, for those who cannot see it
    choices: Sequence[str] = ()  # as for a table
    numbers: Numbers | None = None  # by default, the columns that `spec` encodes, under their titles there


@dataclass(frozen=True, eq=False)
class Lookup:
    """The reader picks two teams, and gets their rows and the verdict on the pair."""

    title: str
    teams: Table  # with a column "team"
    pairs: Table  # with the same choices; its columns are the better team, the worse, the verdict and any figures
    verdicts: Mapping[
        str, str
    ]  # a sentence for each verdict, in which "{better}" and "{worse}" are filled in
    untested: str  # for two teams that have no row


@dataclass(frozen=True, eq=False)
class Details:
    """Blocks that stay folded until the reader asks."""

    summary: str
    blocks: Sequence["Block"]


Block: TypeAlias = Heading | Text | Bullets | FileLink | Callout | Table | Chart | Lookup | Details
Drawn = TypeVar("Drawn", Chart, Table)


@dataclass(frozen=True, eq=False)
class Section:
    title: str  # the question that it answers
    answers: Sequence[str]  # a few plain sentences: they open the report and the terminal's summary
    blocks: Sequence[Block]
    methods: Sequence[str] = ()  # sentences for a paper, saying exactly what was run
    references: Sequence[str] = ()
    summary: Table | None = None  # a short table for the terminal
    prepares_data: bool = False  # for other sections, so its methods are told before theirs
    files: Mapping[str, str] = field(
        default_factory=dict
    )  # what each of its part's files holds, by name or glob


def walk(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Details):
            yield from walk(block.blocks)


def first_choice(block: Table | Chart) -> pl.DataFrame:
    """The rows that the reader sees before choosing."""
    rows = block.data
    for column in block.choices if rows.height else ():
        rows = rows.filter(rows[column].eq_missing(rows[column][0]))
    return rows


def named_blocks(sections: Sequence[Section], kind: type[Drawn]) -> dict[str, Drawn]:
    """The charts or the tables of a report. A name that comes again gets a number."""
    found = [block for section in sections for block in walk(section.blocks) if isinstance(block, kind)]
    return dict(zip(distinct(block.name for block in found), found, strict=True))


def distinct(names: Iterable[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        numbered = (f"{name}-{number}" for number in count(2))
        taken[next(candidate for candidate in chain([name], numbered) if candidate not in taken)] = None
    return list(taken)
