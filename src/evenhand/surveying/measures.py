"""The three kinds of question that a survey asks of every card.

An outcome is a value, `None` (not reported), `NOT_APPLICABLE` or `UNSETTLED`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from evenhand.auditing.card import Card

Level = Literal["task", "challenge"]


@dataclass(frozen=True, eq=False)
class ChoiceQuestion:
    """Which values does a card have? Each value becomes the item `id:value`."""

    id: str
    fields: Sequence[str]  # all that `read` looks at
    read: Callable[[Card], Any]  # a tuple of labels
    level: Level = "task"
    published: Mapping[str, float] = field(default_factory=dict)
    order: Sequence[str] = ()  # values that are listed first, even with a count of 0
    numeric: bool = False  # listed by value, not by count
    usual: Sequence[str] | None = None  # the vocabulary's labels, if users can also type their own


@dataclass(frozen=True)
class SummaryItem:
    """One row of the summary: something that holds for a share of the tasks or challenges."""

    id: str
    label: str
    topic: str
    published: float | None = None


@dataclass(frozen=True, eq=False)
class YesNoQuestions:
    """Questions of yes or no that are answered together."""

    items: Sequence[SummaryItem]
    fields: Sequence[str]
    read: Callable[[Card], Sequence[Any]]


@dataclass(frozen=True, eq=False)
class AmountQuestion:
    """What number does a card give? The survey reports the median."""

    id: str
    label: str
    fields: Sequence[str]
    read: Callable[[Card], Any]
    level: Level = "task"
    published: float | None = None  # the median
