"""A private page for each team: itself by name, and the others by pseudonym."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from evenhand import progress
from evenhand.reporting.blocks import Block, Section, Table, Text, distinct, named_blocks
from evenhand.reporting.choices import file_stem
from evenhand.reporting.page import render_page
from evenhand.reporting.pseudonyms import Renaming
from evenhand.reporting.sections import build_section
from evenhand.tables.part import Part, Provenance


def feedback_files(
    title: str, parts: Sequence[Part], provenance: Provenance, key: Mapping[str, str]
) -> dict[str, bytes]:
    files = {}
    with progress.track("Writing feedback", len(key)) as advance:
        for team, stem in zip(key, distinct(map(file_stem, key)), strict=True):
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
    answers.append("This page is for your team alone. It shows the others under pseudonyms.")
    if pseudonym != team:
        answers.append(f"Where your name is hidden, you are {pseudonym}.")
    blocks: list[Block] = [Text(f"The rows about {team}, from the tables further down.")]
    for name, table in named_blocks(sections, Table).items():
        if "team" in table.columns and "team" not in table.choices:
            rows = table.data.filter(pl.col("team") == team)
            # What the full table offers as a choice fits in columns here.
            chosen = {
                choice: choice.replace("_", " ").capitalize()
                for choice in table.choices
                if choice not in table.columns and any(rows[choice])
            }
            columns = {**chosen, **{one: text for one, text in table.columns.items() if one != "team"}}
            if rows.height and columns:
                blocks.append(
                    replace(table, name=f"own-{name}", data=rows, columns=columns, choices=(), emphasis="")
                )
    return Section("Your results", answers, blocks)


def _placings(team: str, ranking: Part) -> list[str]:
    board = ranking.tables["leaderboard"].with_columns(field=pl.len().over("task"))
    return [
        f"{team} is placed {row['rank']:g} of {row['field']}"
        + (f" in {row['task']}" if row["task"] else "")
        + (f", in tier {row['tier']}." if row["tier"] else ".")
        for row in board.filter(pl.col("team") == team).rows(named=True)
    ]
