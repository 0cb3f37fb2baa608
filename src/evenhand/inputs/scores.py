"""Files, folders, zips and frames of per-case scores to `Scores`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias, TypedDict, Unpack

from evenhand.core.errors import InputError, suggest
from evenhand.core.options import option
from evenhand.core.scores import Scores
from evenhand.core.words import name_key, quoted
from evenhand.files.columns import ROLE_NAMES
from evenhand.files.sources import condensed, expanded, placed_grids
from evenhand.files.tabular import TABLE_SUFFIXES, TableLike
from evenhand.inputs.metric_book import MetricBook
from evenhand.inputs.platforms.documents import DOCUMENT_SUFFIXES
from evenhand.inputs.platforms.files import PlatformFiles
from evenhand.inputs.score_assembly import assemble
from evenhand.inputs.score_layout import ScoreColumn, TableOptions, read_score_columns
from evenhand.metrics.choosing import MetricsLike

ScoresLike: TypeAlias = TableLike | Sequence[TableLike]


class ReadOptions(TypedDict, total=False):
    """Reading scores.

    Args:
        metrics: NAME:higher or NAME:lower, for a metric whose direction is not well known, or your own as
            FILE.py:NAME. With predictions, the metrics to compute.
        penalties: By metric, what a missing score counts as where a value is needed.
        only: Use only these metrics.
        regions: Use only these regions.
        ignore: Leave out these columns, metrics or regions.
        columns: By role, the column that holds the team, case, task, region, metric or value.
    """

    metrics: MetricsLike
    penalties: Mapping[str, float]
    only: Sequence[str]
    regions: Sequence[str]
    ignore: Sequence[str]
    columns: Mapping[str, str]


_already_read: ContextVar[list[tuple[ScoresLike, ReadOptions, Scores]] | None] = ContextVar(
    "read", default=None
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
    for source, settings, read in earlier or ():
        if source is scores and settings == options:
            return read
    read = _read(scores, options)
    for task in read.tasks:
        task.values.setflags(write=False)
    if earlier is not None:
        earlier.append((scores, options, read))
    return read


def check_options(options: ReadOptions) -> None:
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def _read(scores: ScoresLike, options: ReadOptions) -> Scores:
    check_options(options)
    only, regions, ignore = (
        as_names(names) for names in (options.get("only"), options.get("regions"), options.get("ignore"))
    )
    wanted = TableOptions(
        MetricBook(options.get("metrics"), options.get("penalties")),
        options.get("columns") or {},
        {name_key(name) for name in only},
        {name_key(name) for name in ignore},
    )
    notes: list[str] = []
    score_columns: list[ScoreColumn] = []
    platforms = PlatformFiles(wanted, notes)
    tables = platforms.take_documents(expanded(scores, (*TABLE_SUFFIXES, *DOCUMENT_SUFFIXES), notes))
    for table, grid, path, alone in placed_grids(tables, {*ROLE_NAMES, *wanted.columns.values()}, notes):
        if not platforms.take_table(table, grid):
            columns, table_notes = read_score_columns(grid, path, alone, wanted)
            score_columns += columns
            notes += table_notes
    score_columns += platforms.score_columns()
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
    return Scores(assembled.tasks, condensed([*notes, *assembled.notes]))


def as_names(names: Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())
