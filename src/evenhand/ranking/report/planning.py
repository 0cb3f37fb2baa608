"""How many cases are needed?"""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from evenhand.core.part import Part
from evenhand.core.words import counted, number_text
from evenhand.pages.blocks import Block, Chart, Format, Section, Table
from evenhand.pages.theme import GREY
from evenhand.ranking.facts import PlanFacts
from evenhand.ranking.report.answers import percent
from evenhand.ranking.report.methods import weighting
from evenhand.ranking.report.specs import category, layer, number
from evenhand.ranking.settings import PlanSettings

Row = Mapping[str, Any]
PlanPart = Part[PlanSettings, PlanFacts]

_FILES = {
    "plan.csv": "The power that the pilot has, and the number of cases needed.",
    "detectable.csv": "The smallest gap in each metric that the pilot can see.",
}


def build(part: PlanPart) -> Section:
    rows = part.tables["plan"].to_dicts()
    power, choices = f"{100 * part.settings.power:g}%", ["task"] if len(rows) > 1 else []
    if choices:
        answers = [f"{row['task']}: {_needed(row, power)}" for row in rows[:4]]
    else:
        (row,) = rows
        pairs = part.facts.tasks[0].pairs
        sentences = (_needed(row, power), _doubt(row), _adjusted(row, pairs), _smallest(row, power))
        answers = [sentence for sentence in sentences if sentence]
    table = _plan_table(part, choices)
    blocks: list[Block] = [table]
    if "curve" in part.plotted:
        blocks.append(_curve(part, choices))
    blocks.append(_detectable(part, power, choices))
    unit = f'clusters (by "{part.settings.cluster}")' if part.settings.cluster else "cases"
    methods = [
        f"Power was estimated by drawing {part.facts.draws:,} test sets of each size from the pilot's {unit}, "
        f"for a two-sided paired permutation test of cumulative case-wise ranks at {part.settings.alpha:g}.",
        "The size for a whole leaderboard used Bonferroni's level, an upper bound on what Holm's adjustment needs.",
        *_settings(part),
    ]
    return Section(
        "How many cases are needed?",
        answers,
        blocks,
        methods,
        summary=table if choices else None,
        files=_FILES,
    )


def _settings(part: PlanPart) -> Iterator[str]:
    yield from (metric.method for metric in part.facts.user_metrics)
    yield from weighting(part.settings.weights)
    if part.settings.equal_clusters:
        yield "Each cluster counted equally."
    if any(task.missing for task in part.facts.tasks):
        handling = "left out for all teams" if part.settings.missing == "drop" else "ranked last"
        yield f"A score that only some teams lacked was {handling}."


def _needed(row: Row, power: str) -> str:
    if row["cases_needed"] is None:
        return f"The pilot shows next to no gap between {row['better']} and {row['worse']}: there is none to plan for."
    clusters = f" in {counted(row['clusters_needed'], 'cluster')}" if row["clusters_needed"] else ""
    return (
        f"It takes about {counted(row['cases_needed'], 'case')}{clusters} to show that {row['better']} beats "
        f"{row['worse']} with {power} power, if the pilot's gap is the true one. "
        f"The pilot's {row['cases']:,} give {percent(row['power_now'])}."
    )


def _doubt(row: Row) -> str:
    low, high = row["cases_needed_low"], row["cases_needed_high"]
    if low is None or low == high:
        return ""
    if high is None:
        return f"The pilot's gap may be chance: {low:,} cases might do, or there may be no gap to find."
    return f"The pilot's gap is uncertain, so the need could lie anywhere from {low:,} to {high:,} cases."


def _adjusted(row: Row, pairs: int) -> str:
    if pairs == 1 or row["cases_needed_adjusted"] is None:
        return ""
    return (
        f"If the pilot's gap is the true one, a leaderboard that tests all {pairs:,} pairs needs up to "
        f"{row['cases_needed_adjusted']:,} cases."
    )


def _smallest(row: Row, power: str) -> str:
    if row["smallest_gap"] is None:
        return f"Too few of these {row['cases']:,} cases differ for any gap to be seen with {power} power."
    return (
        f"The smallest gap that these {row['cases']:,} cases can see with {power} power is "
        f"{number_text(row['smallest_gap'])} in mean rank; the two teams are {number_text(row['gap'])} apart."
    )


def _plan_table(part: PlanPart, choices: list[str]) -> Table:
    columns = dict.fromkeys(choices, "Task") | {
        "better": "Ahead",
        "worse": "Behind",
        "gap": "Gap in mean rank",
        "cases": "Cases now",
        "power_now": "Power now",
        "cases_needed": "Cases needed",
        "cases_needed_adjusted": "With all pairs tested",
    }
    formats: dict[str, Format] = {"power_now": "percent"}
    reading = (
        "Power is the chance that a test set finds the gap, if the true gap is as large as in the pilot."
    )
    return Table("plan", "The plan", part.tables["plan"], columns, formats, reading)


def _curve(part: PlanPart, choices: list[str]) -> Chart:
    test = pl.when("adjusted").then(pl.lit("all pairs tested")).otherwise(pl.lit("this pair alone"))
    x = number("cases", "Cases in the test set", scale={"type": "log", "nice": False})
    y = number("power", "Power", scale={"domain": [0, 1]}, axis={"format": ".0%"})
    tooltip = [number("cases", "Cases", format=","), number("power", "Power", format=".0%")]
    goal = layer({"type": "rule", "color": GREY, "strokeDash": [4, 4]}, y={"datum": part.settings.power})
    curve = layer(
        {"type": "line", "point": True}, x=x, y=y, color=category("test", sort=None), tooltip=tooltip
    )
    spec = {"width": "container", "height": 280, "layer": [curve, goal]}
    reading = "The chance of finding the pilot's gap, by the size of the test set. The dashed line is the wanted power."
    data = part.plotted["curve"].with_columns(test=test)
    return Chart(
        "power", "Power by number of cases", spec, data, reading, "Power rises with the cases.", choices
    )


def _detectable(part: PlanPart, power: str, choices: list[str]) -> Table:
    data = part.tables["detectable"]
    columns = {"region": "Region"} if any(data["region"]) else {}
    columns |= {
        "metric": "Metric",
        "n": "Cases",
        "gap": "Gap in the pilot",
        "smallest_gap": "Smallest detectable gap",
    }
    reading = (
        f"The smallest difference of the two teams' means that a paired t-test on these cases finds with {power} "
        "power. A negative gap favours the team that is behind overall."
    )
    return Table(
        "detectable", "What the pilot can see, in each metric's units", data, columns, {}, reading, choices
    )
