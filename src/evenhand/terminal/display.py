"""What the terminal shows: progress while working, and a short summary after."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from evenhand.core.reading import condensed_lines
from evenhand.runtime import progress

if TYPE_CHECKING:
    from evenhand.pages.blocks import Table
    from evenhand.results.result import Result

_SUMMARY_ROWS = 10
_LONGEST_WORD = 16  # that is never broken
_NOTES = _READING_LINES = 6


def say(text: str, style: str = "") -> None:
    Console(highlight=False).print(_safe(text, style), soft_wrap=True)


def show_summary(result: "Result") -> None:
    for section in result._sections:
        say(section.title, "bold")
        for answer in section.answers:
            say(f"  {answer}")
        if section.summary:
            _show_table(section.summary)
        say("")
    lines = condensed_lines([line for line in result._provenance.reading or () if line.decisive])
    for line in lines[:_READING_LINES]:
        say(f"Read {line.file}, {line.item}: {line.read_as}.", "dim")
    if lines:
        say("reading.csv has all that was inferred or not used, and the flag that changes each.", "dim")
    for note in result.notes[:_NOTES]:
        say(f"Note: {note}", "dim")
    if len(result.notes) > _NOTES:
        say(f"The report has {len(result.notes) - _NOTES} more notes on the input.", "dim")


@contextmanager
def progress_bars() -> Iterator[None]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield
        return
    from rich.progress import Progress

    bars = Progress(console=console, transient=True)

    @contextmanager
    def show(label: str, total: int) -> Iterator[progress.Advance]:
        task = bars.add_task(label, total=total)
        bars.start()
        try:
            yield lambda steps: bars.advance(task, steps)
        finally:
            bars.remove_task(task)
            if not bars.tasks:
                bars.stop()

    token = progress.listener.set(show)
    try:
        yield
    finally:
        progress.listener.reset(token)


def _show_table(table: "Table") -> None:
    from rich.table import Table as RichTable

    from evenhand.pages.formats import column_format, text_rows

    shown = RichTable(box=None, padding=(0, 0, 0, 2))
    rows = list(text_rows(table, table.data.head(_SUMMARY_ROWS)))
    for at, (name, heading) in enumerate(table.columns.items()):
        words = " ".join([heading, *(row[at] for row in rows)]).split()
        shown.add_column(
            _safe(heading),
            justify="left" if column_format(table, name) == "text" else "right",
            overflow="fold",
            min_width=min(max(map(len, words), default=0), _LONGEST_WORD),
        )
    for row in rows:
        shown.add_row(*map(_safe, row))
    Console(highlight=False).print("", shown, crop=False)
    if table.data.height > _SUMMARY_ROWS:
        say(f"  and {table.data.height - _SUMMARY_ROWS:,} more", "dim")


def _safe(text: str, style: str = "") -> Text:
    """Users' text is neither markup nor a terminal code."""
    return Text(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text), style)
