"""Lesions and scans found in each group, with the teams side by side."""

import polars as pl

from evenhand.core.words import percent_text
from evenhand.pages.blocks import Block, Heading, Table, Text
from evenhand.pages.formats import capitalised
from evenhand.subgrouping.report.view import MEASURE, Row, SubgroupView
from evenhand.subgrouping.terms import HIDDEN, WORSE

_MOST_TEAMS = 12


def lesion_blocks(view: SubgroupView) -> list[Block]:
    tasks = [task for task, unit in view.units.items() if unit != "case"]
    rows = view.labelled(view.groups.filter(pl.col("task").is_in(tasks), pl.col("verdict") != HIDDEN))
    teams = {team: f"place_{place}" for place, team in enumerate(view.teams[:_MOST_TEAMS])}
    if (rows := rows.filter(pl.col("team").is_in(list(teams)))).is_empty():
        return []
    tables: list[Block] = []
    for at, measure in enumerate(rows.partition_by(MEASURE), 1):
        first = measure.row(0, named=True)
        cells = pl.Series([_cell(view, row) for row in measure.iter_rows(named=True)])
        wide = (
            measure.select("order", "label", "n", pl.col("team").replace(teams), cell=cells)
            .pivot("team", index=["order", "label", "n"], values="cell")
            .sort("order")
        )
        columns = {"label": "Group", "n": f"{view.units[first['task']]}s".capitalize()}
        columns |= {column: team for team, column in teams.items() if column in wide.columns}
        tables.append(Table(f"subgroup-lesions-{at}", capitalised(view.measure(first)), wide, columns))
    more = f" These are the first {_MOST_TEAMS} teams; groups.csv holds all." * (
        len(view.teams) > _MOST_TEAMS
    )
    return [
        Heading("Lesions and scans, group by group"),
        Text(
            "Each lesion counts in the group of its own size and location, and each scan in that of its largest "
            f"lesion. Brackets hold 95% intervals, and ▼ marks a group in which the team does worse.{more}"
            + " A scan with no usable prediction counts as the worst."
            * bool(view.lacking)
        ),
        *tables,
    ]


def _cell(view: SubgroupView, row: Row) -> str:
    is_share = view.estimators[row["task"], row["metric"], row["region"]].is_percentage
    value, low, high = (
        "" if row[name] is None else percent_text(row[name]) if is_share else f"{row[name]:.2f}"
        for name in ("estimate", "low", "high")
    )
    return (
        value
        + f" ({low.rstrip('%')} to {high.rstrip('%')})" * (low != high)
        + " ▼" * bool(row["verdict"] == WORSE)
    )
