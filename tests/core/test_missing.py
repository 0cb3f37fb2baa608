import numpy as np
import pytest
from numpy.testing import assert_array_equal

from evenhand import InputError
from evenhand.core.missing import filled_values, missing_counts, oriented_values
from evenhand.core.scores import Measure, Task
from evenhand.inputs.metric_book import MetricBook

NAN, INF = np.nan, np.inf


def task(metric, values, **book):
    measure = Measure("", MetricBook(**book).find(metric))
    return Task("", ("A", "B"), ("1", "2", "3"), (measure,), np.array(values, float)[:, :, None])


def test_a_cell_that_no_team_has_does_not_apply():
    dice = task("dice", [[0.9, 0.5, NAN], [0.8, NAN, NAN]])
    assert missing_counts(dice).tolist() == [0, 1]
    assert_array_equal(oriented_values(dice, "worst")[..., 0], [[0.9, 0.5, NAN], [0.8, -INF, NAN]])
    assert_array_equal(filled_values(dice, "worst")[..., 0], [[0.9, 0.5, NAN], [0.8, 0, NAN]])
    assert_array_equal(filled_values(dice, "drop")[..., 0], [[0.9, NAN, NAN], [0.8, NAN, NAN]])
    with pytest.raises(InputError, match='"B" has no dice score for case "2"'):
        oriented_values(dice, "error")


@pytest.mark.parametrize(("penalties", "worst"), [({}, 9), ({"hd95": 373}, 373)])
def test_an_infinite_or_missing_distance_takes_the_penalty_or_the_worst_seen(penalties, worst):
    distance = task("hd95", [[1, 9, INF], [2, NAN, 3]], penalties=penalties)
    assert_array_equal(filled_values(distance, "worst")[..., 0], [[1, 9, worst], [2, worst, 3]])


def test_an_infinite_psnr_is_the_best_seen():
    assert_array_equal(
        filled_values(task("psnr", [[30, INF, 20], [25, 40, NAN]]), "worst")[..., 0],
        [[30, 40, 20], [25, 40, 20]],
    )
