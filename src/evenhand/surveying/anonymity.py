"""Aggregate-only mode. A label that a screener typed may name a challenge, so few are let through."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from evenhand.auditing.fields import items_of
from evenhand.core.words import counted
from evenhand.surveying.measures import ChoiceQuestion
from evenhand.surveying.screenings import Remarks, folded
from evenhand.surveying.units import SurveyUnits

OTHER = "other"
MIN_SERIES = 3  # a label that screeners typed is shown only if this many series share it


def label_filter(choice: ChoiceQuestion, outcomes: Sequence[Any], units: SurveyUnits) -> Callable[[str], str]:
    """Keep the vocabulary's terms, and labels that several series share and that hold no name."""
    series: dict[str, set[int]] = {}
    for outcome, cluster in zip(outcomes, units.series, strict=True):
        for label in items_of(outcome):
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


def _names(units: SurveyUnits) -> set[tuple[str, ...]]:
    """Every name that any screener gave, also without its numbers: "LiTS 2017" is named by "LiTS"."""
    texts: list[str | None] = []
    for task in units.tasks:
        texts += [*task.answers("challenge.name"), *task.answers("challenge.series")]
        for card in (screening.card for screening in task.screenings):
            texts += [card.name, card.challenge.name, card.challenge.series]
    names = {_words(text) for text in texts if text}
    return names | {tuple(word for word in name if not word.isdigit()) for name in names}


def _phrases(label: str) -> set[tuple[str, ...]]:
    words = _words(label)[:50]
    return {words[start:end] for start in range(len(words)) for end in range(start + 1, len(words) + 1)}
