"""Files, folders, zips and frames of per-case scores to `Scores`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TypeAlias, Unpack

from evenhand.core.cases import CaseColumns
from evenhand.core.errors import InputError, suggest
from evenhand.core.options import option
from evenhand.core.reading import ReadingLine, collecting_reading, record_lines, record_reading
from evenhand.core.scores import Scores
from evenhand.core.words import name_key, quoted
from evenhand.files.columns import ROLE_NAMES
from evenhand.files.sources import condensed, expanded, placed_grids
from evenhand.files.tabular import TABLE_SUFFIXES, TableLike, table_stem
from evenhand.inputs.cases import case_columns
from evenhand.inputs.choices import TableChoices, TableReading, as_names, flag
from evenhand.inputs.metric_book import MetricBook
from evenhand.inputs.platforms.documents import DOCUMENT_SUFFIXES
from evenhand.inputs.platforms.files import PlatformFiles
from evenhand.inputs.platforms.levels import with_levels
from evenhand.inputs.score_assembly import assemble
from evenhand.inputs.score_layout import ScoreColumn, TableOptions, describes_cases, read_score_columns
from evenhand.metrics.choosing import MetricsLike

ScoresLike: TypeAlias = TableLike | Sequence[TableLike]


class ReadOptions(TableReading, total=False):
    """Reading scores and predictions.

    Args:
        metrics: NAME:higher or NAME:lower, for a metric whose direction is not well known, or your own as
            FILE.py:NAME. With predictions, the metrics to compute.
        penalties: By metric, what a missing score counts as where a value is needed.
        only: Use only these metrics.
        regions: Use only these regions.
        task: Whether the tables hold scores, or predictions for classification, regression or survival.
        levels: For JSON or YAML scores of no known tool: what a file's name and its keys stand for, from the top,
            such as site, case and team.
    """

    metrics: MetricsLike
    penalties: Mapping[str, float]
    only: Sequence[str]
    regions: Sequence[str]
    task: str
    levels: Sequence[str]


# A TypedDict inherits its keys, but not their help.
ReadOptions.__doc__ = str(ReadOptions.__doc__).rstrip() + str(TableReading.__doc__).partition("Args:")[2]

_already_read: ContextVar[list[tuple[ScoresLike, ReadOptions, Scores, list[ReadingLine]]] | None] = (
    ContextVar("read", default=None)
)


@contextmanager
def reading_once() -> Iterator[None]:
    """Inside the block, the same object with the same options is read only once."""
    token = _already_read.set([])
    try:
        yield
    finally:
        _already_read.reset(token)


def read_scores(scores: ScoresLike, **options: Unpack[ReadOptions]) -> Scores:
    earlier = _already_read.get()
    for source, settings, read, lines in earlier or ():
        if source is scores and settings == options:
            record_lines(lines)
            return read
    with collecting_reading() as lines:
        read = _read(scores, options)
    record_lines(lines)
    for task in read.tasks:
        task.values.setflags(write=False)
    if earlier is not None:
        earlier.append((scores, options, read, lines))
    return read


def _read(scores: ScoresLike, options: ReadOptions) -> Scores:
    only, regions, choices = (
        as_names(options.get("only")),
        as_names(options.get("regions")),
        TableChoices.of(options),
    )
    wanted = TableOptions(
        MetricBook(options.get("metrics"), options.get("penalties")),
        choices,
        {name_key(name) for name in only},
    )
    notes: list[str] = []
    score_columns, attributes, headings = _columns(scores, as_names(options.get("levels")), wanted, notes)
    found = {name for score_column in score_columns for name in score_column.labels["metric"].names}
    declared = [name for name in wanted.book.declared if wanted.wants(name)]
    for name in (*only, *declared, *(options.get("penalties") or ())):
        if name_key(name) not in map(name_key, found):
            hint = (
                "A pooled metric is ranked from pooled.csv, or from the predictions."
                if wanted.book.is_pooled(name)
                else suggest(name, sorted(found))
            )
            raise InputError(f'The scores have no metric "{name}". {hint}')
    if not score_columns:
        raise InputError(f"No scores are left to analyse. Check {option('only')} and {option('ignore')}.")
    assembled = assemble(score_columns, wanted, regions)
    used = {name_key(metric.name): metric.name for task in assembled.tasks for _, metric in task.measures}
    others = [name for key, name in used.items() if key not in map(name_key, declared)]
    if others and wanted.book.names_without_direction:
        notes.append(
            f"Naming a metric does not leave out the others: {quoted(others)} counted too. See --only."
        )
    choices.check_found(
        [*headings, *(team for task in assembled.tasks for team in task.teams)], columns=False
    )
    return replace(assembled, notes=condensed([*notes, *assembled.notes]), case_columns=tuple(attributes))


def _columns(
    scores: ScoresLike, levels: Sequence[str], wanted: TableOptions, notes: list[str]
) -> tuple[list[ScoreColumn], list[CaseColumns], list[str]]:
    """The columns of scores and of attributes, and every heading. The tables are freed on return."""
    score_columns: list[ScoreColumn] = []
    attributes: list[CaseColumns] = []
    headings: list[str] = []
    platforms, choices = PlatformFiles(wanted, notes), wanted.choices
    given = expanded(scores, (*TABLE_SUFFIXES, *DOCUMENT_SUFFIXES), notes)
    tables = platforms.take_documents(with_levels(given, levels))
    placed = placed_grids(
        tables, {*ROLE_NAMES, *wanted.columns.values()}, notes, choices.sheets, choices.ignore
    )
    for _, of_file in groupby(placed, key=lambda entry: id(entry[0])):
        sheets = list(of_file)
        grids = [grid for _, grid, _, _ in sheets]
        headings += [name for grid in grids for name in (*grid.columns, grid.sheet)]
        beside = {
            grid: describes_cases(grid, [other for other in grids if other is not grid], wanted)
            for grid in grids
            if grid.sheet
        }
        lone = len(grids) > 1 == sum(not beside.get(grid) for grid in grids)
        for table, grid, path, alone in sheets:
            if case := beside.get(grid):
                record_reading(
                    grid.source,
                    "sheet",
                    "attributes of the cases",
                    "it names no metric",
                    flag("role", f"{grid.sheet}=team"),
                    decisive=True,
                )
                attributes += case_columns(grid, case, [case], choices, "value", {})
            elif not platforms.take_table(table, grid):
                if lone and not wanted.book.split(
                    grid.sheet
                ):  # then the sheet's name sets it apart from nothing
                    path, alone = (
                        path[:-1] or (table_stem(Path(grid.file).name),),
                        len(tables) == 1,
                    )
                columns, more, table_notes = read_score_columns(grid, path, alone, wanted, grids)
                score_columns += columns
                attributes += more
                notes += table_notes
    return [*score_columns, *platforms.score_columns()], attributes, headings
