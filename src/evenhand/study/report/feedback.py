"""A private page for each team: itself by name, and the others by pseudonym."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from evenhand.core.part import Part, Provenance
from evenhand.pages.blocks import Block, Bullets, Details, Section, Table, Text, distinct, walk
from evenhand.pages.choices import file_stem
from evenhand.pages.formats import with_choices
from evenhand.pages.page import render_page
from evenhand.results.sections import build_section
from evenhand.runtime import progress
from evenhand.study.report.pseudonyms import Renaming

_OPEN_ROWS = 8


def feedback_files(
    title: str, parts: Sequence[Part], provenance: Provenance, key: Mapping[str, str]
) -> dict[str, bytes]:
    files = {}
    # The organiser must see from its name whose page a file is.
    stems = distinct(file_stem(team, any_script=True) for team in key)
    with progress.track("Writing feedback", len(key)) as advance:
        for team, stem in zip(key, stems, strict=True):
            renaming = Renaming(parts, {**key, team: team})
            own = renaming.parts()
            sections = [build_section(part) for part in own]
            page = render_page(
                f"{renaming.blanked(title)}: feedback for {team}",
                [Part("feedback"), *own],
                [_opening(team, key[team], own, sections), *sections],
                provenance,
                team,
            )
            files[f"feedback/{stem}.html"] = page.encode(errors="replace")
            advance(1)
    return files


def _opening(team: str, pseudonym: str, parts: Sequence[Part], sections: Sequence[Section]) -> Section:
    answers = [sentence for part in parts if part.kind == "ranking" for sentence in _placings(team, part)]
    blocks: list[Block] = []
    for block in (block for section in sections for block in walk(section.blocks)):
        if isinstance(block, Details) and block.summary.startswith(f"{team}: "):  # its card of subgroups
            answers.append(f"{block.summary}.")
            blocks += [inner for inner in block.blocks if isinstance(inner, Text | Bullets)]
        elif isinstance(block, Table) and (own := _own_rows(block, team)):
            blocks.append(own if own.data.height <= _OPEN_ROWS else Details(own.title, [own]))
    hidden = f" Where your name is hidden, you are {pseudonym}." if pseudonym != team else ""
    answers.append(f"This page is for your team alone, and shows the others under pseudonyms.{hidden}")
    return Section("Your results", answers, sorted(blocks, key=lambda block: isinstance(block, Details)))


def _own_rows(table: Table, team: str) -> Table | None:
    """What the whole table offers as a choice fits in columns here."""
    if "team" not in table.columns or "team" in table.choices:
        return None
    own = replace(
        table, name=f"own-{table.name}", data=table.data.filter(pl.col("team") == team), emphasis=""
    )
    columns = {name: heading for name, heading in with_choices(own).items() if name != "team"}
    return replace(own, columns=columns, choices=()) if own.data.height and columns else None


def _placings(team: str, ranking: Part) -> list[str]:
    board = ranking.tables["leaderboard"].with_columns(field=pl.len().over("task"))
    return [*ranking.doubts] or [
        f"{team} is placed {row['rank']:g} of {row['field']}"
        + (f" in {row['task']}" if row["task"] else "")
        + (f", in tier {row['tier']}." if row["tier"] else ".")
        for row in board.filter(pl.col("team") == team).rows(named=True)
    ]
