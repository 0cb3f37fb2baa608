"""Across tasks: the consensus, and which tasks agree."""

import polars as pl

from evenhand.pages.blocks import Block, Bullets, Chart, Details, Heading, Numbers, Table
from evenhand.pages.theme import BLUE, INK
from evenhand.ranking.report import answers
from evenhand.ranking.report.specs import NAME_MARK, category, layer, number, team_rows
from evenhand.ranking.report.view import CHARTED_TEAMS, RankingView


def consensus_table(view: RankingView) -> Table:
    consensus = view.frame("consensus")
    columns = {"rank": "Rank", "team": "Team", "score": "Mean place"}
    reading = "The mean of a team's places over all tasks, with ties sharing the mean of their places."
    if (consensus["tasks_entered"] < len(view.tasks)).any():
        columns |= {"tasks_entered": "Tasks entered", "score_where_entered": "Mean place in those"}
        reading += " A skipped task counts as last place."
    return Table("consensus", "Consensus of all tasks", consensus, columns, {"rank": "integer"}, reading)


def task_blocks(view: RankingView) -> list[Block]:
    columns = {
        "task": "Task",
        "other_task": "Other task",
        "shared": "Teams in both",
        "tau": "Kendall's tau",
        "footrule": "Footrule",
    }
    similarity = Table("task-similarity", "Similarity of tasks", view.frame("task_similarity"), columns)
    return [
        consensus_table(view),
        _ranks_by_task(view),
        *([_dendrogram(view)] if len(view.tasks) > 2 else []),
        Details("Every pair of tasks", [similarity]),
        Heading("Task by task"),
        Bullets(view.doubts or [f"{task.name}: {answers.winner(task)}" for task in view.tasks]),
    ]


def _ranks_by_task(view: RankingView) -> Chart:
    positions = view.frame("consensus").head(CHARTED_TEAMS).select("team").with_row_index("position", 1)
    data = (
        view.frame("leaderboard")
        .select("team", "rank", label="task", shade=(pl.col("rank") - 1) / pl.len().over("task"))
        .join(positions, on="team", maintain_order="left")
    )
    x = category("label", axis={"labelAngle": -35, "ticks": False, "domain": False})
    ink = {"condition": {"test": "datum.shade < 0.3", "value": "white"}, "value": INK}
    shade = number("shade", scale={"domain": [0, 1], "range": [BLUE, "#eef3f7"]}, legend=None)
    spec = team_rows(
        data,
        layer({"type": "rect", "stroke": "white"}, x=x, color=shade),
        layer({"type": "text"}, x=x, text=number("rank"), color=ink),
    )
    reading = (
        "Each team's rank in each task, darker for better. An empty cell is a task that it did not enter."
    )
    return Chart(
        "task-ranks",
        "Ranks by task",
        spec,
        data,
        reading + view.cut_note,
        "A grid of ranks by team and task.",
        numbers=Numbers(
            {"team": "Team", "label": "Task", "rank": "Rank"},
            {"rank": "integer"},
            data.sort("position", maintain_order=True),
        ),
    )


def _dendrogram(view: RankingView) -> Chart:
    x = number("x", "Distance between rankings (Spearman's footrule)", axis={"grid": False})
    y = number(
        "y", axis=None, scale={"domain": [-0.5, len(view.tasks) - 0.5], "reverse": True, "nice": False}
    )
    spec = {
        "width": "container",
        "height": 26 * len(view.tasks),
        "encoding": {"x": x, "y": y},
        "layer": [
            layer(
                {"type": "rule", "color": BLUE, "strokeWidth": 2},
                "!isValid(datum.label)",
                x2={"field": "x2"},
                y2={"field": "y2"},
            ),
            layer(NAME_MARK | {"dx": -6}, "isValid(datum.label)", text=category("label")),
        ],
    }
    reading = "Tasks that join near the left rank the teams alike (complete linkage)."
    numbers = Numbers(
        {"task": "Task", "other_task": "Other task", "footrule": "Footrule"},
        rows=view.frame("task_similarity"),
        reading="Two branches join at the largest distance between their tasks.",
    )
    tree = view.frame("dendrogram")
    return Chart(
        "dendrogram", "Which tasks agree", spec, tree, reading, "A tree of the tasks.", numbers=numbers
    )
