"""Would another sample of cases have given another ranking?"""

import numpy as np
import polars as pl

from evenhand.core.words import counted, listed, quoted
from evenhand.pages.blocks import QUARTILES, Block, Chart, Heading, Numbers
from evenhand.pages.theme import BLUE, INK, SKY
from evenhand.ranking.report.choices import task_paragraphs
from evenhand.ranking.report.specs import (
    NAME_MARK,
    category,
    layer,
    number,
    place_axis,
    rank_shares,
    row_height,
    team_rows,
)
from evenhand.ranking.report.view import RankedTaskView, RankingView


def stability_blocks(view: RankingView) -> list[Block]:
    if view.frame("pairs").is_empty():
        return []
    blocks = task_paragraphs(view, [_decisive(task) for task in view.tasks])
    if view.frame("blobs").height:
        blocks.append(_blobs(view))
    if view.frame("tau").height:
        blocks.append(_violin(view))
    return [Heading("How firm is the ranking?"), *blocks] if blocks else []


def _decisive(task: RankedTaskView) -> str:
    decisive, unit, first = task.frame("decisive"), task.ranking.settings.unit, task.leaders[0]
    units, teams = (decisive.filter((pl.col("removed") == "team") == side) for side in (False, True))
    sentences = []
    if units.height:
        names = "" if units["name"].null_count() else f" ({quoted(units['name'], most=5)})"
        sentences.append(
            f"Without {counted(units.height, unit)}{names}, "
            f"{units['first_team'][0]} would come first instead of {first}."
        )
    elif most := task.facts.removals_tried:
        sentences.append(f"{first} stays first without the {counted(most, unit)} most in its favour.")
    for (successor,), rows in teams.partition_by("first_team", as_dict=True).items():
        sentences.append(
            f"Had {listed(rows['removed_team'], last='or')} not entered, {successor} would come first."
        )
    if teams.is_empty() and (tried := task.facts.rivals_tried):
        which = "other team" if tried == task.board.height - 1 else f"of the next {counted(tried, 'team')}"
        sentences.append(f"Taking out any one {which} leaves {first} first.")
    return " ".join(sentences)


def _blobs(view: RankingView) -> Chart:
    data = pl.concat([view.charted("blobs"), view.charted("stability").drop("chance_first")], how="diagonal")
    last = int(np.ceil(np.nanmax(data["place"].to_numpy())))
    x = place_axis("place", f"Rank when the {view.settings.unit}s are resampled", last)
    largest = (row_height(data) - 1) ** 2
    spec = team_rows(
        data,
        layer(
            {"type": "circle", "color": SKY, "opacity": 0.9},
            "isValid(datum.share)",
            x=x,
            size=number("share", scale={"domainMin": 0, "range": [0, largest]}, legend=None),
            tooltip=[
                category("team", "Team"),
                number("place", "Rank"),
                number("share", "Share", format=".1%"),
            ],
        ),
        layer(
            {"type": "rule", "color": INK}, x=x | {"field": "bootstrap_low"}, x2={"field": "bootstrap_high"}
        ),
        layer({"type": "tick", "color": INK, "size": 9, "thickness": 2}, x=x | {"field": "bootstrap_rank"}),
        grid=True,
    )
    reading = (
        "The larger a blob, the more often the team took that rank. The tick is its median rank, and the line "
        f"holds {view.level} of its ranks.{view.cut_note}"
    )
    alternative = "How often each team takes each rank in resampled test sets."
    ranks = {"bootstrap_rank": "Median rank", "bootstrap_low": "From", "bootstrap_high": "To"}
    numbers = Numbers(
        {"team": "Team", **ranks, "shares": "Rank: how often"},
        dict.fromkeys(ranks, "integer"),
        rank_shares(data).join(view.frame("stability"), on=["task", "team"], maintain_order="left"),
    )
    return Chart(
        "blobs", "Ranks in resampled test sets", spec, data, reading, alternative, view.choices, numbers
    )


def _violin(view: RankingView) -> Chart:
    tasks = [task for task in view.tasks if task.facts.tau]
    lowest = max(min(float(view.frame("tau")["tau"].to_numpy().min()) - 0.05, 0.7), -1)
    frames = []
    for row, task in enumerate(tasks):
        taus = task.frame("tau")["tau"].to_numpy()
        width = max(0.35 * float(taus.std()), 0.006)
        grid = np.linspace(max(taus.min() - 2 * width, -1), min(taus.max() + 2 * width, 1), 60)
        density = np.exp(-0.5 * ((grid[:, None] - taus) / width) ** 2).sum(axis=1)
        half = 0.42 * density / density.max()
        q1, median, q3 = task.facts.tau
        frames += [
            pl.DataFrame({"label": task.name, "tau": grid, "top": row - half, "bottom": row + half}),
            pl.DataFrame({"label": task.name, "row": [float(row)], "q1": q1, "median": median, "q3": q3}),
        ]
    x = number(
        "tau",
        "Kendall's tau with the published ranking",
        scale={"domain": [lowest, 1], "nice": False},
        axis={"tickCount": 6},
    )
    y = number("row", axis=None, scale={"domain": [-0.5, len(tasks) - 0.5], "reverse": True, "nice": False})
    middle = "isValid(datum.row)"
    spec = {
        "width": "container",
        "height": 90 if len(tasks) == 1 else 44 * len(tasks),
        "layer": [
            layer(
                {"type": "area", "color": SKY, "orient": "vertical", "clip": True},
                "isValid(datum.tau)",
                x=x,
                y=y | {"field": "top"},
                y2={"field": "bottom"},
                detail=category("label"),
            ),
            layer(
                {"type": "rule", "color": BLUE, "strokeWidth": 5},
                middle,
                x=x | {"field": "q1"},
                x2={"field": "q3"},
                y=y,
            ),
            layer(
                {"type": "circle", "color": INK, "size": 70, "opacity": 1},
                middle,
                x=x | {"field": "median"},
                y=y,
            ),
            layer(NAME_MARK | {"x": -8}, middle, y=y, text=category("label")),
        ],
    }
    reading = (
        "Tau is 1 where a resampled test set gives the same order, and 0 where the orders are unrelated. "
        "The dot is the median and the bar the middle half."
    )
    alternative = "The spread of Kendall's tau over resampled test sets."
    data = pl.concat(frames, how="diagonal")
    numbers = Numbers(({"label": "Task"} if view.choices else {}) | QUARTILES, rows=data)
    return Chart("tau", "Agreement of resampled rankings", spec, data, reading, alternative, numbers=numbers)
