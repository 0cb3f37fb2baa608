"""Results over time."""

from typing import Any

import polars as pl

from evenhand.core.words import counted, listed, number_text, p_text
from evenhand.pages.blocks import CHOSEN_METRIC, Block, Chart, Heading, Table
from evenhand.subgrouping.report.view import Row, SubgroupView, headings
from evenhand.subgrouping.terms import NO_DRIFT

_MOST = 3
_PERIOD = {"field": "group", "type": "ordinal", "title": "Period", "sort": {"field": "order", "op": "min"}}
_VALUE = {"field": "estimate", "type": "quantitative", "title": CHOSEN_METRIC, "scale": {"zero": False}}
_TREND: dict[str, Any] = {
    "width": "container",
    "height": 260,
    "encoding": {"x": _PERIOD},
    "layer": [
        {
            "mark": {"type": "rule", "opacity": 0.5},
            "encoding": {"y": _VALUE | {"field": "low"}, "y2": {"field": "high"}},
        },
        {"mark": {"type": "line", "point": True}, "encoding": {"y": _VALUE}},
    ],
}


def drift_answers(view: SubgroupView) -> list[str]:
    if (table := view.part.tables.get("drift")) is None or not table["p_value"].count():
        return []
    found = table.filter(pl.col("verdict") != NO_DRIFT).sort("p_value", maintain_order=True).to_dicts()
    if not found:
        return [
            f"No steady drift was shown over {listed(map(view.name, table['attribute'].unique().sort()))}."
        ]
    sentences = [
        f"For {row['team']}, {view.measure(row)} {row['verdict']} by {number_text(abs(row['change_per_year']))} "
        f"a year (adjusted {p_text(row['p_adjusted'])})."
        for row in found[:_MOST]
    ]
    more = f" drift.csv holds {counted(len(found) - _MOST, 'more trend')}." * (len(found) > _MOST)
    return [f"Results drift over time. {' '.join(sentences)}{more}"]


def drift_blocks(view: SubgroupView, lead: Row | None) -> list[Block]:
    if (table := view.part.tables.get("drift")) is None:
        return []
    dated = pl.col("attribute").is_in(table["attribute"].implode()) & ~pl.col("group").str.contains("unknown")
    periods = view.shown(view.labelled(view.groups.filter(dated).drop_nulls("estimate")), lead)
    choices = view.choices("metric", "region", "team", "attribute")
    return [
        Heading("Over time"),
        Chart(
            "subgroup-trend",
            "Results by period",
            _TREND,
            periods.select(*choices, "group", "order", "estimate", "low", "high"),
            "Each period's estimate, with its 95% interval.",
            "A line through the periods' estimates.",
            choices,
        ),
        Table(
            "subgroup-drift",
            "Tests for drift",
            view.shown(table, lead),
            headings("team", "attribute", "change_per_year", "low", "high", "p_adjusted", "verdict"),
            {"p_adjusted": "p"},
            "This tests for a steady trend. A single bad period shows among the groups' verdicts instead.",
            view.choices("metric", "region"),
        ),
    ]


def drift_methods(view: SubgroupView) -> list[str]:
    sentence = (
        "Drift was tested by the slope of the periods' estimates on their mean dates, weighted by their cases, with "
        "each period's own variance and a false discovery rate of 5%."
    )
    return [sentence] * ("drift" in view.part.tables)
