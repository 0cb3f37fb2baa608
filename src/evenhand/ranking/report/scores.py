"""The scores behind the ranking."""

import polars as pl

from evenhand.core.words import number_text
from evenhand.pages.blocks import CHOSEN_METRIC, QUARTILES, Block, Chart, Details, Heading, Numbers, Table
from evenhand.pages.formats import capitalised
from evenhand.pages.theme import BLUE, GREY, INK
from evenhand.ranking.report.methods import stand_ins
from evenhand.ranking.report.specs import (
    category,
    layer,
    leader_colours,
    most_teams,
    number,
    place_axis,
    rank_shares,
    team_rows,
)
from evenhand.ranking.report.view import RankingView


def score_blocks(view: RankingView) -> list[Block]:
    if view.predictions:
        return [Heading("The metrics behind the ranking"), _set_metrics(view), *_label_metrics(view)]
    choices = [*view.choices, *(["region"] if any(view.frame("team_metrics")["region"]) else []), "metric"]
    blocks: list[Block] = [Heading("The scores behind the ranking")]
    of_cases = view.frame("boxes").height  # a public copy has no single scores
    blocks += [_boxes(view, choices)] if of_cases else []
    if view.frame("pairs").height:
        blocks.append(_heat_map(view))
    if view.frame("pairs").height and of_cases:
        blocks.append(Details("The podium, case by case", [_podium(view, choices), _podium_shares(view)]))
    columns = {"team": "Team", "n": "Cases", "missing": "Missing", "mean": "Mean", "median": "Median"}
    table = Table(
        "team-metrics", "Mean and median", view.frame("team_metrics"), columns, {}, _filled(view), choices
    )
    return [*blocks, Details("Each team's mean and median", [table])]


def _filled(view: RankingView) -> str:
    dropped = view.frame("missing").height and view.settings.missing == "drop"
    return " ".join(
        [*(["Only cases that every team has are included."] if dropped else []), *stand_ins(view)]
    )


def _value_title(view: RankingView) -> str:
    metrics = {metric for task in view.tasks for metric in task.facts.metrics}
    return metrics.pop() if len(metrics) == 1 else CHOSEN_METRIC


def _label_metrics(view: RankingView) -> list[Block]:
    if (table := view.frame("label_metrics")).is_empty():
        return []
    columns = {"label": "Label", "team": "Team", "value": "Value"}
    return [Details("Each label", [Table("label-metrics", "Each label", table, columns, choices=["metric"])])]


def _set_metrics(view: RankingView) -> Table:
    table = view.frame("team_metrics")
    texts = [
        number_text(value) + ("" if low is None else f" ({number_text(low)} to {number_text(high)})")
        for value, low, high in table.select("value", "low", "high").iter_rows()
    ]
    wide = table.with_columns(text=pl.Series(texts)).pivot("metric", index=["task", "team"], values="text")
    columns = {"team": "Team"} | {name: capitalised(view.label(name)) for name in wide.columns[2:]}
    reading = (
        f"Brackets hold {view.level} bootstrap intervals. Name a metric with --metric to get its interval."
    )
    return Table("team-metrics", "Every metric", wide, columns, {}, reading, view.choices)


def _boxes(view: RankingView, choices: list[str]) -> Chart:
    data = view.charted("boxes")
    x = number("value", _value_title(view), scale={"zero": False}, axis={"tickCount": 8})
    box = "isValid(datum.median)"
    dots = layer(
        {"type": "circle", "size": 16, "color": BLUE, "opacity": 0.5},
        x=x,
        yOffset=number("jitter", scale={"domain": [-0.35, 1.35]}),
    )
    dots["transform"] = [
        {"filter": "isValid(datum.value)"},
        {"window": [{"op": "row_number", "as": "dot"}]},
        {"calculate": "datum.dot * 0.618034 % 1", "as": "jitter"},
    ]
    tooltip = [
        category("team", "Team"),
        *(number(name, name, format=".4~g") for name in ("q1", "median", "q3")),
    ]
    spec = team_rows(
        data,
        dots,
        layer({"type": "rule", "color": GREY}, box, x=x | {"field": "low"}, x2={"field": "high"}),
        layer(
            {"type": "bar", "size": 11, "fill": "white", "fillOpacity": 0.35, "stroke": INK},
            box,
            x=x | {"field": "q1"},
            x2={"field": "q3"},
            tooltip=tooltip,
        ),
        layer(
            {"type": "tick", "color": INK, "size": 13, "thickness": 2.5, "opacity": 1},
            box,
            x=x | {"field": "median"},
        ),
    )
    spec["height"] |= {"for": "position"}
    reading = (
        "The box holds the middle half of all cases, and its tick is the median. Dots are cases, thinned evenly "
        f"from the lowest to the highest where there are many. {_filled(view)}".strip()
        + view.cut_note
    )
    numbers = Numbers({"team": "Team", "low": "Lower whisker", **QUARTILES, "high": "Upper whisker"})
    alternative = "A box plot for each team."
    return Chart("boxes", "Scores of single cases", spec, data, reading, alternative, choices, numbers)


def _heat_map(view: RankingView) -> Chart:
    data = view.charted("places").with_columns(left=pl.col("place") - 0.5, right=pl.col("place") + 0.5)
    x = place_axis("left", "Rank within one case, region and metric", int(data["place"].to_numpy().max()))
    colour = number(
        "share",
        "Share",
        scale={"range": ["#f4f7fa", BLUE, "#00263d"], "domainMin": 0},
        legend={"format": ".0%"},
    )
    tooltip = [category("team", "Team"), number("place", "Rank"), number("share", "Share", format=".1%")]
    spec = team_rows(data, layer({"type": "rect"}, x=x, x2={"field": "right"}, color=colour, tooltip=tooltip))
    reading = (
        "The darker a cell, the more often the team takes that rank. A dark diagonal means that the cases agree "
        f"on the order. A tie is spread over the ranks that it covers.{view.cut_note}"
    )
    alternative = "How often each team takes each rank in single cases."
    numbers = Numbers({"team": "Team", "shares": "Rank: how often"}, rows=rank_shares(data))
    return Chart("heat-map", "Ranking heat map", spec, data, reading, alternative, view.choices, numbers)


def _podium(view: RankingView, choices: list[str]) -> Chart:
    data, colour = leader_colours(view.positioned("podium"))
    # Each team has a column of its own on every step of the podium.
    lanes = min(most_teams(data), len(colour["scale"]["range"]))
    lane = (pl.col("position").clip(upper_bound=lanes) - (lanes + 1) / 2) * 0.7 / lanes
    data = data.with_columns(x=pl.col("place") + lane)
    # Teams that never reach this podium must still hold their colour.
    keys = data.select(choices).unique(maintain_order=True)
    leaders, _ = leader_colours(view.positioned("leaderboard").filter(pl.col("position") <= lanes))
    legend = leaders.select("task", "label", "position")
    legend = keys.join(legend, on="task") if view.choices else keys.join(legend, how="cross")
    data = pl.concat([data, legend], how="diagonal")
    x = place_axis("x", "Place within the case", int(data["place"].drop_nulls().to_numpy().max()))
    y = number("value", _value_title(view), scale={"zero": False})
    spec = {
        "width": "container",
        "height": 300,
        "encoding": {"x": x, "y": y},
        "layer": [
            layer(
                {"type": "line", "color": GREY, "opacity": 0.35, "strokeWidth": 1}, detail=category("line")
            ),
            layer(
                {"type": "circle", "size": 40, "opacity": 0.9, "invalid": "break-paths-show-domains"},
                color=colour,
                tooltip=[category("team", "Team"), number("value", "Value", format=".4~g")],
            ),
        ],
    }
    reading = (
        "Each line is one of a sample of cases, and joins its best few scores. A flat line is a close case."
    )
    steps = (
        data.drop_nulls("value")
        .group_by(*choices, "place", "position", "team")
        .agg(cases=pl.len(), low=pl.min("value"), median=pl.median("value"), high=pl.max("value"))
        .sort(*choices, "place", "position")
    )
    columns = {"place": "Place", "team": "Team", "cases": "Cases drawn"}
    numbers = Numbers(
        columns | {"low": "Lowest", "median": "Median", "high": "Highest"}, {"place": "integer"}, steps
    )
    alternative = "The best scores of single cases, by team."
    return Chart("podium", "Podium", spec, data, reading, alternative, choices, numbers)


def _podium_shares(view: RankingView) -> Chart:
    data, colour = leader_colours(view.positioned("places"))
    steps = int(view.frame("podium")["place"].to_numpy().max())
    data = (
        data.with_columns(
            pl.when(pl.col("place") <= steps).then("share").otherwise(0),
            pl.col("place").clip(upper_bound=steps),
        )
        .group_by("task", "place", "label", maintain_order=True)
        .agg(pl.col("share").sum(), pl.col("position").min())
    )
    encoding = {
        "y": {"field": "place", "type": "ordinal", "title": "Place"},
        "x": number(
            "share",
            "Share of all scores",
            axis={"format": ".0%", "tickCount": 5},
            scale={"domain": [0, 1], "nice": False},
        ),
        "color": colour,
        "order": number("position"),
        "tooltip": [category("label", "Team"), number("share", "Share", format=".1%")],
    }
    spec = {"width": "container", "height": {"step": 26}, "mark": "bar", "encoding": encoding}
    reading = "How often each team stands on each step, over all cases, regions and metrics."
    alternative = "Each team's share of the first places."
    return Chart("podium-shares", "Who stands on the podium", spec, data, reading, alternative, view.choices)
