"""Which rows of a chart or table to export, and what to call the file."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic

import polars as pl

from evenhand.core.errors import InputError, suggest
from evenhand.core.options import option
from evenhand.pages.blocks import Chart, Drawn, Table

MAX_VIEWS = 500


@dataclass(frozen=True, eq=False)
class Selection(Generic[Drawn]):
    """One chart or table with each of its choices made."""

    block: Drawn
    rows: pl.DataFrame
    picked: Mapping[str, str] = field(default_factory=dict)
    name: str = ""  # for its files

    @property
    def choice(self) -> str:
        return ", ".join(f"{name.replace('_', ' ')}: {value}" for name, value in self.picked.items())

    @property
    def caption(self) -> str:
        return f"{self.block.title} ({self.choice})" if self.picked else self.block.title


@dataclass(frozen=True)
class Choices:
    """A choice that is not named here stays as the page opens."""

    chosen: Mapping[str, Sequence[str]] = field(default_factory=dict)
    each: Collection[str] = ()

    def check(self, blocks: Sequence[Chart | Table]) -> None:
        offered: dict[str, dict[str, None]] = {}
        for block in blocks:
            for name in block.choices:
                offered.setdefault(name, {}).update(dict.fromkeys(_labels(block.data, name).unique().sort()))
        for name in (*self.chosen, *self.each):
            if name not in offered:
                raise InputError(
                    f'Nothing here offers a choice of "{name}". {suggest(name, offered)}'.strip()
                )
            for value in self.chosen.get(name, ()):
                if value not in offered[name]:
                    raise InputError(f'There is no {name} "{value}". {suggest(value, offered[name])}')

    def views(self, blocks: Mapping[str, Drawn]) -> list[Selection[Drawn]]:
        """Tasks are separate contests, so every task is exported unless one is chosen."""
        views: list[Selection[Drawn]] = []
        for name, block in blocks.items():
            of_block = [Selection(block, block.data, name=name)] if block.data.height else []
            for choice in block.choices:
                of_block = [narrow for view in of_block for narrow in self._narrowed(view, choice)]
                if len(views) + len(of_block) > MAX_VIEWS:
                    raise InputError(
                        f"These choices make more than the limit of {MAX_VIEWS} figures or tables. "
                        f"Use {option('each')} for fewer of them, and {option('choose')} for the rest."
                    )
            views += of_block
        return views

    def _narrowed(self, view: Selection[Drawn], choice: str) -> list[Selection[Drawn]]:
        labels = _labels(view.rows, choice)
        values = labels.unique(maintain_order=True).to_list()
        if choice in self.chosen:
            values = [value for value in values if value in self.chosen[choice]]
        elif choice not in (*self.each, "task"):
            values = values[:1]
        varies = view.block.data[choice].n_unique() > 1
        return [
            Selection(
                view.block,
                view.rows.filter(labels == value),
                {**view.picked, choice: value} if value else view.picked,
                f"{view.name}--{file_stem(value)}" if varies and value else view.name,
            )
            for value in values
        ]


def file_stem(text: str, *, any_script: bool = False) -> str:
    """A name that is safe on any file system, and differs wherever the texts differ.

    It is safe in LaTeX too, unless `any_script` keeps the letters beyond ASCII.
    """
    stem = re.sub(r"\W+", "-", text, flags=re.UNICODE if any_script else re.ASCII).strip("-")[:30]
    reserved = re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", stem, re.IGNORECASE)  # by Windows
    if stem == text and stem and not reserved:
        return stem
    return f"{stem}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:6]}".strip("-")


def _labels(rows: pl.DataFrame, choice: str) -> pl.Series:
    return rows[choice].cast(pl.String).fill_null("")
