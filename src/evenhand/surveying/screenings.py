"""Cards as screenings, and which of them describe the same task."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from evenhand.auditing.card import Card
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
        return given(self.card.screener) or ""


@dataclass
class Remarks:
    """What was left out or assumed. Any of it may name a challenge."""

    left_out: list[tuple[str, str]] = field(default_factory=list)  # the source of a card, and why
    unapplied: list[tuple[str, str]] = field(default_factory=list)  # the same, for a decision
    notes: list[str] = field(default_factory=list)

    def leave_out(self, source: str, error: Exception) -> None:
        lines = (line.removeprefix(source).lstrip(",: ") for line in str(error).splitlines())
        self.left_out.append((source, " ".join(lines)))


def given(text: str | None) -> str | None:
    return None if text == NOT_APPLICABLE else text


def folded(text: str | None) -> str:
    """Ignore letter case and spacing. Punctuation stays, since task 1.1 is not task 11."""
    return " ".join(unicodedata.normalize("NFKC", given(text) or "").casefold().split())


def grouped(members: Iterable[Member], key: Callable[[Member], Key]) -> dict[Key, list[Member]]:
    groups: dict[Key, list[Member]] = {}
    for member in members:
        groups.setdefault(key(member), []).append(member)
    return groups


def screenings_by_task(screenings: Sequence[Screening], remarks: Remarks) -> list[list[Screening]]:
    """Group by the task's name, then by its challenge, then by year where the name recurs."""
    tasks: list[list[Screening]] = []
    for namesakes in grouped(screenings, lambda one: folded(one.card.name)).values():
        for same in _split(namesakes, lambda card: folded(card.challenge.name)):
            years = {one.card.challenge.year for one in same} - {None}
            # Two screeners who give two years disagree; they have not screened two editions.
            editions = len(years) > 1 and not _is_one_task_despite_years(same)
            for task in _split(same, lambda card: card.challenge.year) if editions else [same]:
                tasks += _by_screener(task, remarks)
    _note_lone_screenings(tasks, remarks)
    return tasks


def _is_one_task_despite_years(screenings: Sequence[Screening]) -> bool:
    screeners = {folded(one.screener) for one in screenings} - {""}
    years = Counter(one.card.challenge.year for one in screenings)
    return len(screeners) == len(screenings) and max(years.values()) >= len(screenings) - 1


def _split(screenings: list[Screening], key: Callable[[Card], Hashable]) -> list[list[Screening]]:
    """A card that is silent on the key joins the only group that lacks its screener."""
    groups = grouped(screenings, lambda one: key(one.card) or None)
    silent = groups.pop(None, [])
    screeners = {value: {folded(one.screener) for one in group} for value, group in groups.items()}
    alone: list[Screening] = []
    for one in silent:
        lacking = [value for value, names in screeners.items() if folded(one.screener) not in names]
        (groups[lacking[0]] if len(lacking) == 1 and one.screener else alone).append(one)
    return [group for group in (*groups.values(), alone) if group]


def _by_screener(screenings: list[Screening], remarks: Remarks) -> list[list[Screening]]:
    name = screenings[0].card.name
    by_screener = grouped(screenings, lambda one: folded(one.screener))
    unsigned = by_screener.pop("", [])
    if not by_screener:
        if len(unsigned) > 1:
            remarks.notes.append(
                f'{len(unsigned):,} cards are named "{name}" and have no screener, so each counts as a task. '
                'If they describe one task, add "screener" to each.'
            )
        return [[one] for one in unsigned]
    for one in unsigned:
        remarks.left_out.append(
            (
                one.source,
                f'Other cards of "{name}" name their screener, and this one does not. Add "screener".',
            )
        )
    kept = []
    for _, own in sorted(by_screener.items()):
        sources = quoted(one.source for one in own)
        if any(one.card != own[0].card for one in own):
            problem = (
                f'{own[0].screener} screened "{name}" more than once, with different answers ({sources}). '
                'Keep one, or tell the tasks apart by "name", "challenge.name" or "challenge.year".'
            )
            remarks.left_out += [(one.source, problem) for one in own]
            continue
        if len(own) > 1:
            remarks.notes.append(f"{sources} are the same screening, which counts once.")
        kept.append(own[0])
    return [kept] if kept else []


def _note_lone_screenings(tasks: Sequence[Sequence[Screening]], remarks: Remarks) -> None:
    """A task that two screeners spelt differently would count twice."""
    lone = [task[0] for task in tasks if len(task) == 1]
    for alike in grouped(lone, lambda one: name_key(one.card.name)).values():
        if len({folded(one.screener) for one in alike}) > 1:
            remarks.notes.append(
                f"{quoted(sorted(one.source for one in alike))} have like names but count as different tasks. "
                'If they are one, give them the same "name" and "challenge.name".'
            )
    if 0 < len(lone) < len(tasks):
        remarks.notes.append(
            f"{counted(len(lone), 'task')} had one screener, whose answers stand unchecked: "
            f"{quoted(sorted(one.card.name for one in lone))}."
        )
