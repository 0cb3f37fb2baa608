import polars as pl

from evenhand.pages.blocks import Chart
from evenhand.pages.formats import text_rows
from evenhand.pages.numbers import numbers_table


def table_of(spec, data, choices=()):
    table = numbers_table(Chart("c", "C", spec, pl.DataFrame(data), "", "", choices))
    return [list(table.columns.values()), *text_rows(table, table.data)]


def test_the_table_takes_its_headings_and_percentages_from_the_chart():
    share = {"field": "low", "title": "Share", "axis": {"format": ".0%"}}
    tooltip = [{"field": "share", "title": "Lesions found"}, {"field": "metric"}]
    layers = [
        {"mark": "rule", "encoding": {"x": share, "x2": {"field": "high"}}},
        {"mark": "point", "encoding": {"x": {"field": "share"}, "tooltip": tooltip}},
    ]
    spec = {"encoding": {"y": {"field": "team", "sort": {"field": "order"}}}, "layer": layers}
    data = {"metric": ["m"], "team": ["A"], "order": [1], "low": [0.25], "high": [0.75], "share": [0.5]}
    assert table_of(spec, data, ["metric"]) == [
        ["Team", "Lesions found", "From", "To"],
        ["A", "50%", "25%", "75%"],
    ]


def test_a_long_line_gives_even_steps_and_both_its_ends():
    spec = {"mark": "line", "encoding": {"x": {"field": "x"}, "color": {"field": "team"}}}
    rows = table_of(spec, {"team": ["A"] * 101 + ["B"] * 3 + ["C"], "x": [*range(101), 1, 2, 3, 7]})[1:]
    assert [int(x) for _, x in rows] == [*range(0, 101, 5), 1, 2, 3, 7]
