import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

import evenhand
from evenhand.surveying.write.screening_sheets import template_columns

ANSWERS = "yes|no|n/a|none|partial|missing|0|3|2020|2021|2021-03|2.5|CT; MR|US|money|USD|MIT|CC BY-NC|{a: 1}"
COLUMNS = template_columns()
FITTING = {
    "flag": "yes|no",
    "whole": "2020|2021|n/a",
    "number": "2.5|n/a",
    "entries": "none|MIT|CC BY-NC 4.0",
    "mapping": "{a: {b: 1}}|not reported",
    "text": "2020|2021-03|n/a",
}


def cell(column):
    return st.tuples(st.just(column), st.sampled_from(FITTING.get(COLUMNS[column].kind, ANSWERS).split("|")))


row = st.builds(
    lambda name, screener, cells: dict(cells) | {"name": name, "screener": screener},
    st.sampled_from(["a", "A", "b", "=é/.."]),
    st.sampled_from(["Ann", "Bob", "Cy", None]),
    st.lists(st.sampled_from(list(COLUMNS)).flatmap(cell), max_size=14),
)


@settings(max_examples=15)
@given(st.lists(row, max_size=8), st.booleans(), st.randoms(use_true_random=False))
def test_any_sheet_gives_a_report_whose_figures_ignore_row_order(rows, aggregate_only, rng):
    rows = [*rows, {"name": "sound", "screener": "Ann"}]
    results = [
        evenhand.survey(pl.DataFrame(order, infer_schema_length=None), aggregate_only=aggregate_only)
        for order in (rows, rng.sample(rows, len(rows)))
    ]
    assert results[0].answers == results[1].answers
    for name in results[0].tables.keys() - {"skipped"}:
        assert results[0].tables[name].equals(results[1].tables[name]), name
    shares = results[0].summary.drop_nulls("percent")
    assert shares["percent"].is_between(shares["low"], shares["high"]).all()
