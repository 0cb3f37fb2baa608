"""Files, folders, zips and frames of per-case scores to `Scores`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias, TypedDict, Unpack

from evenhand.core.errors import InputError, suggest
from evenhand.core.scores import Scores
from evenhand.core.words import name_key
from evenhand.files.columns import ROLE_NAMES
from evenhand.files.sources import condensed, expanded, placed_grids
from evenhand.files.tabular import TABLE_SUFFIXES, TableLike
from evenhand.inputs.platforms.documents import DOCUMENT_SUFFIXES
from evenhand.inputs.platforms.files import PlatformFiles
from evenhand.inputs.score_assembly import assemble
from evenhand.inputs.score_layout import Strip, Wishes, read_strips
from evenhand.metrics.registry import MetricBook

ScoresLike: TypeAlias = TableLike | Sequence[TableLike]


class ReadOptions(TypedDict, total=False):
    """How to read scores. Every verb that takes scores takes these too."""

    metrics: Mapping[str, str]  # name -> "higher" or "lower"
    penalties: Mapping[str, float]  # metric -> the value of a missing score
    only: Sequence[str]  # metrics to keep
    regions: Sequence[str]  # regions to keep
    ignore: Sequence[str]  # columns, metrics or regions to leave out
    columns: Mapping[str, str]  # role (team, case, ...) -> column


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


def _read(scores: ScoresLike, options: ReadOptions) -> Scores:
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    only, regions, ignore = (
        _names(names) for names in (options.get("only"), options.get("regions"), options.get("ignore"))
    )
    wishes = Wishes(
        MetricBook(options.get("metrics"), options.get("penalties")),
        options.get("columns") or {},
        {name_key(name) for name in only},
        {name_key(name) for name in ignore},
    )
    notes: list[str] = []
    strips: list[Strip] = []
    platforms = PlatformFiles(wishes, notes)
    tables = platforms.take_documents(expanded(scores, (*TABLE_SUFFIXES, *DOCUMENT_SUFFIXES), notes))
    for table, grid, path, alone in placed_grids(tables, {*ROLE_NAMES, *wishes.columns.values()}, notes):
        if not platforms.take_table(table, grid):
            own, own_notes = read_strips(grid, path, alone, wishes)
            strips += own
            notes += own_notes
    strips += platforms.strips()
    found = {name for strip in strips for name in strip.labels["metric"].names}
    declared = [name for name in wishes.book.declared if wishes.wants(name)]
    for name in (*only, *declared, *(options.get("penalties") or ())):
        if name_key(name) not in map(name_key, found):
            raise InputError(f'The scores have no metric "{name}". {suggest(name, sorted(found))}')
    if not strips:
        raise InputError("No scores are left to analyse. Check --only and --ignore.")
    assembled = assemble(strips, wishes, regions)
    return Scores(assembled.tasks, condensed([*notes, *assembled.notes]))


def _names(names: Sequence[str] | None) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or ()
