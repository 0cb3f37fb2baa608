import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import evenhand


def test_a_label_without_its_probability_follows_the_policy_for_missing_scores():
    truth = np.arange(80) % 2
    chances = 0.4 * truth + 0.6 * np.random.default_rng(0).random(80)
    cases = pl.DataFrame({"case": [f"c{index:02}" for index in range(80)], "sex": ["f"] * 40 + ["m"] * 40})
    full = cases.select("case").with_columns(truth=truth, probability=chances, prediction=1 * (chances > 0.5))
    holed = full.with_columns(probability=pl.when(pl.col("case") >= "c05").then("probability"))
    table = pl.concat([holed.with_columns(team=pl.lit("A")), full.with_columns(team=pl.lit("B"))])

    def groups(**options):
        return evenhand.subgroups(table, cases=cases, by=["sex"], **options).groups.filter(group="f")

    expected = pytest.approx((35, roc_auc_score(truth[5:40], chances[5:40])))
    assert groups(missing="drop").filter(metric="auc").select("n", "estimate").rows() == [expected] * 2
    with pytest.raises(evenhand.InputError, match='5 missing predictions of "A"'):
        groups(missing="error")
    assert groups(missing="error", only=["accuracy"])["n"].to_list() == [40, 40]
