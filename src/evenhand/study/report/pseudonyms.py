"""A result with its teams renamed, from which the report is then drawn as from any other.

A part names a team only as a whole value, under a column or key that `TEAM_FIELD` matches.
"""

import re
import secrets
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

import polars as pl

from evenhand.core.part import Part
from evenhand.core.words import counted, name_key

TEAM_FIELD = re.compile(r"(\w+_)?teams?|better|worse")
_BLANK = "[team]"
_PROSE_OR_PATH = re.compile(r"[\s/\\]|\.[A-Za-z]\w{1,6}$")
# A note that quotes something or names a file may spell a team in a way that no search would find.
_QUOTE_OR_FILE = re.compile(r'["“/\\]|\.[A-Za-z]\w{1,6}\b|^[^.]*: ')


def team_names(parts: Sequence[Part]) -> list[str]:
    found = {text for field, text in _texts(parts) if TEAM_FIELD.fullmatch(field)}
    return sorted(found - {""})


def new_pseudonyms(teams: Sequence[str], taken: Collection[str] = ()) -> dict[str, str]:
    """Dealt by the system's own randomness: a stored seed would let anyone deal them again."""
    used = {name_key(name) for name in (*teams, *taken)}
    free = (f"Team {label}" for label in _labels() if not used & {label.lower(), f"team{label.lower()}"})
    return dict(zip(secrets.SystemRandom().sample(teams, len(teams)), free, strict=False))


def left_in_labels(parts: Sequence[Part], key: Mapping[str, str]) -> list[str]:
    """Hidden names that also name a task, region, group or the like, where they must stay."""
    hidden = [name for name, shown in key.items() if name != shown and _distinctive(name)]
    labels = "\n".join({text for field, text in _texts(parts) if not TEAM_FIELD.fullmatch(field)})
    return [name for name in hidden if _mentions([name]).search(labels)]


class Renaming:
    def __init__(self, parts: Sequence[Part], key: Mapping[str, str]) -> None:
        self._parts, self._key = parts, key
        self._hidden = _mentions([name for name, shown in key.items() if name != shown])
        ranks: dict[str, list[float]] = {}
        boards = [part.tables["leaderboard"] for part in parts if "leaderboard" in part.tables]
        for team, rank in boards[0].select("team", "rank").drop_nulls().rows() if boards else ():
            ranks.setdefault(team, []).append(rank)

        def standing(name: str) -> tuple[float, int, str]:
            own = ranks.get(name, [float("inf")])
            return sum(own) / len(own), len(key[name]), key[name]

        self._place = {key[name]: place for place, name in enumerate(sorted(key, key=standing))}

    def parts(self) -> list[Part]:
        return [
            Part(
                part.kind,
                self._value(part.settings),
                self._value(part.facts),
                {name: self._table(table) for name, table in part.tables.items()},
                {name: self._table(table) for name, table in part.plotted.items()},
                self._notes(part.notes),
                doubts=tuple(map(self.blanked, part.doubts)),
                warnings=tuple(map(self.blanked, part.warnings)),
            )
            for part in self._parts
        ]

    def blanked(self, text: str) -> str:
        """A pseudonym here would give the key away wherever the name can be guessed from its context."""
        return self._hidden.sub(_BLANK, text)

    def _text(self, field: str, text: str) -> str:
        if TEAM_FIELD.fullmatch(field):
            return self._key.get(text, text)
        return self.blanked(text) if _PROSE_OR_PATH.search(text) else text

    def _value(self, value: Any, field: str = "") -> Any:
        if isinstance(value, Mapping):
            return {name: self._value(item, name) for name, item in value.items()}
        if not isinstance(value, list | tuple):
            return self._text(field, value) if isinstance(value, str) else value
        items = [self._value(item, field) for item in value]
        teams: list[Any] = [
            item.get("team") if isinstance(item, dict) else TEAM_FIELD.fullmatch(field) and item
            for item in items
        ]
        if all(isinstance(team, str) and team in self._place for team in teams):
            return [items[at] for at in sorted(range(len(items)), key=lambda at: self._place[teams[at]])]
        return items

    def _table(self, table: pl.DataFrame) -> pl.DataFrame:
        """Whoever must not see the teams' names must not see the cases' either."""
        named = "case" if "case" in table.columns else "name" if "removed" in table.columns else None
        table = table.with_columns(pl.lit(None, pl.String).alias(named)) if named else table
        texts = [column.cast(pl.String) for column in table if _is_text(column)]
        table = table.with_columns(
            column.replace({text: self._text(column.name, text) for text in column.drop_nulls().unique()})
            for column in texts
        )
        teams = [column.name for column in texts if TEAM_FIELD.fullmatch(column.name)]
        if not teams:
            return table
        # Rows came in the alphabetical order of the real names, at least among ties.
        row = pl.int_range(pl.len())
        leading = table.columns[: table.columns.index(teams[0])]
        order = [
            *(
                row.min().over(leading[:at]) if _is_text(table[name]) else pl.col(name)
                for at, name in enumerate(leading, 1)
            ),
            *([pl.col("rank")] if "rank" in table.columns else []),
            *(pl.col(name).replace_strict(self._place, default=-1, return_dtype=pl.Int64) for name in teams),
        ]
        return table.sort(order, maintain_order=True, nulls_last=True)

    def _notes(self, notes: Sequence[str]) -> tuple[str, ...]:
        kept = tuple(note for note in notes if not _QUOTE_OR_FILE.search(note) and self.blanked(note) == note)
        if len(kept) == len(notes):
            return kept
        withheld = counted(len(notes) - len(kept), "note")
        return (
            *kept,
            f"Withheld {withheld} that may name a team or its files. The organisers' report has all.",
        )


def _labels() -> Iterator[str]:
    """A to Z, then AA, AB and so on."""
    for number in count(1):
        label = ""
        while number:
            number, letter = divmod(number - 1, 26)
            label = chr(ord("A") + letter) + label
        yield label


def _distinctive(name: str) -> bool:
    return not name.isascii() or (len(name) > 2 and not name.isdigit())


def _mentions(names: Collection[str]) -> re.Pattern[str]:
    """Match a name in any letter case. One such as "A" or "12" counts only in quotes or in a path."""
    patterns = [
        rf"(?<![A-Za-z]){re.escape(name)}(?!(?-i:[a-z]))"
        if _distinctive(name)
        else rf'(?<![^"/\\]){re.escape(name)}(?=["/\\]|\.[A-Za-z])'
        for name in sorted(names, key=len, reverse=True)
    ]
    return re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)


def _is_text(column: pl.Series) -> bool:
    return column.dtype in (pl.String, pl.Categorical) or isinstance(column.dtype, pl.Enum)


def _texts(parts: Sequence[Part]) -> Iterator[tuple[str, str]]:
    """Every text in the parts but their notes, with the column or key that it stands under."""

    def within(value: Any, field: str) -> Iterator[tuple[str, str]]:
        if isinstance(value, str):
            yield field, value
        elif isinstance(value, Mapping):
            for name, item in value.items():
                yield from within(item, name)
        elif isinstance(value, list | tuple):
            for item in value:
                yield from within(item, field)

    for part in parts:
        yield from within([part.settings, part.facts], "")
        for table in (*part.tables.values(), *part.plotted.values()):
            for column in filter(_is_text, table):
                yield from within(column.unique().to_list(), column.name)
