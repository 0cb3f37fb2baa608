"""Would other rules have given another ranking? The scheme, and the policy for missing scores."""

import polars as pl

from evenhand.pages.blocks import Block, Callout, Chart, Details, Format, Heading, Numbers, Table, Text
from evenhand.pages.formats import capitalised
from evenhand.pages.theme import INK
from evenhand.ranking.report import answers
from evenhand.ranking.report.specs import (
    COLOURED,
    NAME_MARK,
    category,
    layer,
    leader_colours,
    place_axis,
    row_height,
)
from evenhand.ranking.report.view import RankingView

_LAST_RANK = 80  # of the axis, so that the names keep their room in a large field


def task_paragraphs(view: RankingView, sentences: list[str]) -> list[Block]:
    """A paragraph for each task that has something to say."""
    return [
        Text(f"{task.name}: {text}" if view.choices else text)
        for task, text in zip(view.tasks, sentences, strict=True)
        if text
    ]


def missing_blocks(view: RankingView) -> list[Block]:
    table = view.frame("missing")
    if table.is_empty():
        return []
    blocks: list[Block] = [Heading(f"Missing {'predictions' if view.predictions else 'scores'}")]
    for task in view.tasks:
        text = answers.missing(task)
        if answers.policy_changes(task):
            where = f" in {task.name}" if view.choices else ""
            blocks.append(Callout(f"The top places{where} depend on this choice", [text], "warning"))
        elif text:
            blocks.append(Text(f"{task.name}: {text}" if view.choices else text))
    moved = pl.col("rank_if_worst") != pl.col("rank_if_drop")
    columns = {
        "team": "Team",
        "missing": "Missing",
        "rank_if_worst": "Rank if they count as worst",
        "rank_if_drop": "Rank if left out for all",
    }
    formats: dict[str, Format] = {"rank_if_worst": "integer", "rank_if_drop": "integer"}
    reading = (
        "The policies are --missing worst and --missing drop. Lower down, teams that lack nothing and keep their "
        "place are not listed."
    )
    if table["rank_if_drop"].null_count():
        reading += " A dash means that leaving them out would leave too little to rank."
    rows = table.filter((pl.col("missing") > 0) | moved | (pl.col("rank_if_worst") <= answers.TOP_PLACES))
    return [
        *blocks,
        Table("missing", "Ranks under both policies", rows, columns, formats, reading, view.choices),
    ]


def scheme_blocks(view: RankingView) -> list[Block]:
    table = view.frame("schemes")
    schemes = table["scheme"].unique(maintain_order=True).to_list()
    if len(schemes) < 2 or view.frame("pairs").is_empty():
        return []
    noun = "metric" if view.predictions else "scheme"
    names = {scheme: capitalised(view.label(scheme)) for scheme in schemes}
    wide = table.pivot("scheme", index=["task", "team"], values="rank")
    formats: dict[str, Format] = dict.fromkeys(schemes, "integer")
    ranks = Table(
        "schemes", f"Rank under each {noun}", wide, {"team": "Team", **names}, formats, "", view.choices
    )
    return [
        Heading(f"Does the {noun} matter?"),
        *task_paragraphs(view, [answers.schemes(task) for task in view.tasks]),
        _lines(view, names, noun, Numbers(ranks.columns, formats, wide)),
        Details(f"Every {noun}, side by side", [ranks]),
    ]


def _lines(view: RankingView, names: dict[str, str], noun: str, numbers: Numbers) -> Chart:
    ranks = view.charted("schemes").select(
        "task", "team", "position", pl.col("scheme").replace(names), pl.col("rank").cast(pl.Float64),
        step=pl.col("scheme").replace_strict({name: at for at, name in enumerate(names, 1)}, return_dtype=pl.Int64),
    )  # fmt: skip
    # Each line starts at its name, which has a row of its own even where teams tie.
    starts = ranks.unique(["task", "team"], maintain_order=True).with_columns(
        scheme=pl.lit(""), rank=pl.col("position").cast(pl.Float64), step=pl.lit(0, pl.Int64)
    )
    data, colour = leader_colours(pl.concat([starts, ranks]))
    last = min(int(data["rank"].to_numpy().max()), _LAST_RANK)
    y = place_axis("rank", "Rank", last, reverse=True, clamp=True)
    y["axis"] |= {"orient": "right"}
    x = category(
        "scheme",
        sort={"field": "step", "op": "min"},
        scale={"type": "point", "padding": 0.15},
        axis={"labelAngle": -35, "ticks": False, "domain": False, "grid": True},
    )
    faint = {"condition": {"test": f"datum.position <= {COLOURED}", "value": 1}, "value": 0.45}
    tooltip = [category("team", "Team"), category("scheme", capitalised(noun)), category("rank", "Rank")]
    spec = {
        "width": "container",
        "height": row_height(data) * last,
        "encoding": {"x": x, "y": y, "color": colour | {"legend": None}},
        "layer": [
            layer({"type": "line"}, detail=category("team"), opacity=faint),
            layer({"type": "circle", "size": 45}, "datum.step > 0", opacity=faint, tooltip=tooltip),
            layer(NAME_MARK | {"dx": -5}, "datum.step == 0", text=category("team"), color={"value": INK}),
        ],
    }
    reading = (
        f"Each line is a team. A level line means that its rank does not depend on the {noun}.{view.cut_note}"
    )
    if data["rank"].to_numpy().max() > last:
        reading += f" A rank beyond {last} is drawn at the lower edge."
    alternative = f"Lines that follow each team's rank from one {noun} to the next."
    return Chart("schemes", f"Ranks across {noun}s", spec, data, reading, alternative, view.choices, numbers)
