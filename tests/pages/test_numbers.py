import polars as pl

import evenhand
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


def test_a_large_significance_map_lists_who_beats_whom_by_number():
    # Three levels, within each of which the teams tie.
    rows = [(f"t{team}", str(case), 0.9 - team // 3 * 0.2) for team in range(9) for case in range(20)]
    ranking = evenhand.rank(pl.DataFrame(rows, ["team", "case", "dice"], orient="row"), resamples=0)
    table = numbers_table(ranking._charts["significance"])
    listed = text_rows(table, table.data)
    assert listed[0] == ["1", "t0", "4 to 9", "2 to 3"]
    assert listed[4:7] == [["5", "t4", "7 to 9", "6"], ["6", "t5", "7 to 9", ""], ["7", "t6", "", "8 to 9"]]
    assert listed[-1] == ["9", "t8", "", ""]


def test_an_interval_follows_its_estimate():
    band = {"mark": "rule", "encoding": {"y": {"field": "low"}, "y2": {"field": "high"}}}
    spec = {"layer": [band, {"mark": "point", "encoding": {"y": {"field": "estimate"}}}]}
    assert table_of(spec, {"low": [1], "high": [3], "estimate": [2]}) == [
        ["Estimate", "From", "To"],
        ["2", "1", "3"],
    ]
