"""Aggregate-only mode. A label that a screener typed may name a challenge, so few are let through."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from evenhand.core.words import counted
from evenhand.surveying.measures import Choice
from evenhand.surveying.screenings import Remarks, folded
from evenhand.surveying.units import Units

OTHER = "other"
MIN_SERIES = 3  # that must share a typed label before it is shown


def label_filter(choice: Choice, outcomes: Sequence[Any], units: Units) -> Callable[[str], str]:
    """Keep the vocabulary's own terms, and labels that several series share and that hold no name."""
    series: dict[str, set[int]] = {}
    for outcome, cluster in zip(outcomes, units.series, strict=True):
        for label in outcome if isinstance(outcome, tuple) else ():
            series.setdefault(label, set()).add(int(cluster))
    typed = [label for label in series if choice.usual is not None and label not in choice.usual]
    names = _names(units) if typed else set()
    hidden = {label for label in typed if len(series[label]) < MIN_SERIES or names & _phrases(label)}
    return lambda label: OTHER if label in hidden else label


def nameless_disagreements(table: pl.DataFrame) -> pl.DataFrame:
    """Only the field and its status stay, in an order that says nothing of the tasks."""
    kept = ("field", "status")
    blanks = (pl.lit(None, pl.String).alias(name) for name in table.columns if name not in kept)
    return table.with_columns(blanks).sort(kept)


def nameless_notes(remarks: Remarks) -> tuple[str, ...]:
    withheld = len(set(remarks.notes)) + len(remarks.left_out) + len(remarks.unapplied)
    note = (
        f"Withheld {counted(withheld, 'note')} on the input. Run without --aggregate-only to read such notes."
    )
    return (note,) if withheld else ()


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+|\d+", folded(text)))


def _names(units: Units) -> set[tuple[str, ...]]:
    """Every name that any screener gave, also without its numbers: "LiTS 2017" is named by "LiTS"."""
    cards = [one.card for task in units.tasks for one in task.screenings]
    texts = {
        text for card in cards for text in (card.name, card.challenge.name, card.challenge.series) if text
    }
    texts |= {
        text
        for task in units.tasks
        for field in ("challenge.name", "challenge.series")
        for text in task.answers(field)
        if text
    }
    names = {_words(text) for text in texts}
    return names | {tuple(word for word in name if not word.isdigit()) for name in names}


def _phrases(label: str) -> set[tuple[str, ...]]:
    words = _words(label)[:50]
    return {words[start:end] for start in range(len(words)) for end in range(start + 1, len(words) + 1)}
