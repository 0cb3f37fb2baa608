import pandas as pd
import pytest

import evenhand


def test_consensus_and_similarity_by_hand():
    orders = {"one": "ABCD", "two": "BACD", "three": "DC"}
    rows = [(task, team, "c", 1 - at / 10) for task, order in orders.items() for at, team in enumerate(order)]
    result = evenhand.rank(pd.DataFrame(rows, columns=["task", "team", "case", "dice"]))
    assert result.consensus.select("team", "rank", "tasks_entered").rows() == [
        ("A", 1, 2), ("B", 1, 2), ("C", 3, 3), ("D", 4, 3),
    ]  # fmt: skip
    assert result.consensus["score"].to_list() == pytest.approx([6.5 / 3, 6.5 / 3, 8 / 3, 3])
    similar = {row[:2]: row[2:] for row in result.task_similarity.rows()}
    assert similar["one", "two"] == pytest.approx((4, 2 / 3, 2))
    assert similar["one", "three"] == pytest.approx((2, -1, 8))
    assert "A and B did not enter every task" in result.answers[-1]
