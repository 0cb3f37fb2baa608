"""A screening is one screener's card for one task. This finds those that describe the same task."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from evenhand.auditing.card import Card, value_at
from evenhand.auditing.drafts import DRAFTED_FIELDS
from evenhand.auditing.fields import NOT_APPLICABLE
from evenhand.core.words import counted, name_key, quoted

Member = TypeVar("Member")
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Screening:
    card: Card
    source: str  # the file, or the sheet and its row

    @property
    def screener(self) -> str:
        return (
            f"{self.card.drafted_by} (machine)"
            if self.is_machine
            else if_applicable(self.card.screener) or ""
        )

    @property
    def is_machine(self) -> bool:
        return bool(self.card.drafted_by and not self.card.screener)

    @property
    def screener_key(self) -> str:
        return folded(self.screener)

    def is_silent_on(self, name: str) -> bool:
        """A field that a draft did not find, or never looks for, is no answer."""
        return name in self.card.not_found or (
            self.is_machine and name not in DRAFTED_FIELDS and not value_at(self.card, name)
        )


@dataclass
class Remarks:
    """What was left out or assumed. Any of it may name a challenge."""

    left_out: list[tuple[str, str]] = field(default_factory=list)  # the source of a card, and why
    unapplied: list[tuple[str, str]] = field(default_factory=list)  # the same, for a decision
    notes: list[str] = field(default_factory=list)

    def leave_out(self, source: str, error: Exception) -> None:
        lines = (line.removeprefix(source).lstrip(",: ") for line in str(error).splitlines())
        self.left_out.append((source, " ".join(lines)))


def if_applicable(text: str | None) -> str | None:
    return None if text == NOT_APPLICABLE else text


def folded(text: str | None) -> str:
    """Ignore letter case and spacing. Punctuation stays, since task 1.1 is not task 11."""
    return " ".join(unicodedata.normalize("NFKC", if_applicable(text) or "").casefold().split())


def grouped(members: Iterable[Member], key: Callable[[Member], Key]) -> dict[Key, list[Member]]:
    groups: dict[Key, list[Member]] = {}
    for member in members:
        groups.setdefault(key(member), []).append(member)
    return groups


def screenings_by_task(screenings: Sequence[Screening], remarks: Remarks) -> list[list[Screening]]:
    """Group by the task's name, then by its challenge, then by year where the name recurs."""
    tasks: list[list[Screening]] = []
    for namesakes in grouped(screenings, lambda screening: folded(screening.card.name)).values():
        for same in _split(namesakes, lambda card: folded(card.challenge.name)):
            years = {screening.card.challenge.year for screening in same} - {None}
            # Two screeners who give two years disagree; they have not screened two editions.
            editions = len(years) > 1 and not _is_one_task_despite_years(same)
            for task in _split(same, lambda card: card.challenge.year) if editions else [same]:
                tasks += _by_screener(task, remarks)
    _note_lone_screenings(tasks, remarks)
    return tasks


def _is_one_task_despite_years(screenings: Sequence[Screening]) -> bool:
    screeners = {screening.screener_key for screening in screenings} - {""}
    years = Counter(screening.card.challenge.year for screening in screenings)
    return len(screeners) == len(screenings) and max(years.values()) >= len(screenings) - 1


def _split(screenings: list[Screening], key: Callable[[Card], Hashable]) -> list[list[Screening]]:
    """A card that does not report the key joins the only group that lacks its screener."""
    groups = grouped(screenings, lambda screening: key(screening.card) or None)
    unreported = groups.pop(None, [])
    screeners = {value: {screening.screener_key for screening in group} for value, group in groups.items()}
    alone: list[Screening] = []
    for screening in unreported:
        lacking = [value for value, names in screeners.items() if screening.screener_key not in names]
        (groups[lacking[0]] if len(lacking) == 1 and screening.screener else alone).append(screening)
    return [group for group in (*groups.values(), alone) if group]


def _by_screener(screenings: list[Screening], remarks: Remarks) -> list[list[Screening]]:
    name = screenings[0].card.name
    by_screener = grouped(screenings, lambda screening: screening.screener_key)
    unsigned = by_screener.pop("", [])
    if not by_screener:
        if len(unsigned) > 1:
            remarks.notes.append(
                f'{len(unsigned):,} cards are named "{name}" and have no screener, so each counts as a task. '
                'If they describe one task, add "screener" to each.'
            )
        return [[screening] for screening in unsigned]
    problem = f'Other cards of "{name}" name their screener, and this one does not. Add "screener".'
    remarks.left_out += [(screening.source, problem) for screening in unsigned]
    kept = []
    for _, repeats in sorted(by_screener.items()):
        sources = quoted(screening.source for screening in repeats)
        if any(screening.card != repeats[0].card for screening in repeats):
            problem = (
                f'{repeats[0].screener} screened "{name}" more than once, with different answers ({sources}). '
                'Keep one, or tell the tasks apart by "name", "challenge.name" or "challenge.year".'
            )
            remarks.left_out += [(screening.source, problem) for screening in repeats]
            continue
        if len(repeats) > 1:
            remarks.notes.append(f"{sources} are the same screening, which counts once.")
        kept.append(repeats[0])
    return [kept] if kept else []


def _note_lone_screenings(tasks: Sequence[Sequence[Screening]], remarks: Remarks) -> None:
    """A task that two screeners spelt differently would count twice."""
    lone = [task[0] for task in tasks if len(task) == 1]
    for alike in grouped(lone, lambda screening: name_key(screening.card.name)).values():
        if len({screening.screener_key for screening in alike}) > 1:
            sources = quoted(sorted(screening.source for screening in alike))
            remarks.notes.append(
                f"{sources} have like names but count as different tasks. "
                'If they are one, give them the same "name" and "challenge.name".'
            )
    if 0 < len(lone) < len(tasks):
        remarks.notes.append(
            f"{counted(len(lone), 'task')} had one screener, whose answers stand unchecked: "
            f"{quoted(sorted(screening.card.name for screening in lone))}."
        )
