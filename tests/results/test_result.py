import copy

import altair
import numpy as np
import polars as pl
import pytest

import evenhand
from evenhand.core.part import Part


@pytest.fixture(scope="module")
def result():
    rows = [(team, f"c{at}", metric) for team in "AB" for at in range(12) for metric in ("dice", "nsd")]
    scores = pl.DataFrame(rows, ["team", "case", "metric"], orient="row")
    return evenhand.rank(scores.with_columns(value=np.random.default_rng(0).random(48)), resamples=50)


def test_a_result_shows_its_answers_and_lists_what_it_holds(result):
    assert repr(result).startswith(result.answers[0]) and "Tables: leaderboard" in repr(result)
    assert "<iframe" in result._repr_html_()
    assert "leaderboard" in dir(result)
    assert copy.copy(result).answers == result.answers
    with pytest.raises(AttributeError, match="Its tables are leaderboard"):
        result.leaderbord  # noqa: B018


def test_pandas_frames_equal_those_that_pyarrow_converts(result):
    import pandas as pd

    for name in ("leaderboard", "pairs"):
        pd.testing.assert_frame_equal(result.to_pandas()[name], result.tables[name].to_pandas())


def test_charts_are_altairs_and_follow_a_choice(result):
    assert isinstance(result.charts["significance"], altair.TopLevelMixin)
    (rows,) = result.chart("boxes", metric="nsd").to_dict()["datasets"].values()
    assert {row["metric"] for row in rows} == {"nsd"}
    with pytest.raises(evenhand.InputError, match='no metric "hd95"'):
        result.chart("boxes", metric="hd95")


def test_tables_of_one_name_are_all_kept():
    parts = [
        Part("extraction", exports={"summary": pl.DataFrame({"x": [0]})}),
        *(
            Part(kind, tables={"summary": pl.DataFrame({"x": [at]})})
            for at, kind in ((1, "audit"), (2, "survey"))
        ),
    ]
    tables = {name: table.item() for name, table in evenhand.Result(parts).tables.items()}
    assert tables == {"summary": 1, "survey_summary": 2, "extraction_summary": 0}
