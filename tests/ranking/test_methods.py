"""The methods and captions name the values that the means really used."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evenhand


def published(result):
    result.save("out")
    evenhand.report("out", methods=True, tables=True).save("paper")
    return [
        path.read_text("utf-8")
        for path in (Path("paper/methods.md"), *Path("paper/tables").glob("team-*.md"))
    ]


@pytest.mark.usefixtures("cli")
@pytest.mark.parametrize(
    ("metric", "odd", "options", "used", "words"),
    [
        ("dice", np.nan, {}, 0, "missing scores counted as 0 for dice"),
        ("hd95", np.nan, {}, 0.9, "missing scores counted as the worst value seen for hd95"),
        (
            "hd95",
            np.nan,
            {"penalties": {"hd95": 373.13}},
            373.13,
            "missing scores counted as 373.13 for hd95",
        ),
        ("hd95", np.inf, {"missing": "drop"}, 0.9, ", infinitely bad scores counted as the worst value seen"),
        ("psnr", np.inf, {}, 0.9, "infinitely good scores counted as the best value seen"),
    ],
)
def test_the_stated_stand_in_gives_the_mean_by_hand(metric, odd, options, used, words):
    scores = pd.DataFrame({"team": [*"AABB"], "case": [*"xyxy"], metric: [0.5, odd, 0.9, 0.2]})
    result = evenhand.rank(scores, scheme="mean", resamples=0, **options)
    assert dict(result.leaderboard.select("team", "score").rows())["A"] == pytest.approx((0.5 + used) / 2)
    methods, table = published(result)
    assert words in methods and words in table
    assert f"The metric was {metric} (" in methods


@pytest.mark.usefixtures("cli")
def test_a_missing_regression_is_said_to_take_the_largest_error():
    given = pd.DataFrame(
        {
            "team": [*"AAABBB"],
            "case": [*"xyzxyz"],
            "truth": [1.5, 2.5, 3.5] * 2,
            "prediction": [1.5, 2.5, None, 7.5, 2.5, 3.6],
        }
    )
    result = evenhand.rank(given, only=["mae"], resamples=0)
    assert dict(result.leaderboard.select("team", "score").rows())["A"] == pytest.approx(6 / 3)
    assert "the largest error that any team made" in published(result)[0]
