import json

import numpy as np
import pytest


@pytest.fixture
def write(tmp_path):
    """Write text, or a document as JSON with Python's bare NaN, below the test's folder."""

    def written(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    return written


@pytest.fixture
def cells():
    """Turn scores of one task into {(team, case, region, metric): value}, less the missing ones."""

    def flattened(scores):
        (task,) = scores.tasks
        return {
            (
                task.teams[t],
                task.cases[c],
                task.measures[m].region,
                task.measures[m].metric.name,
            ): task.values[t, c, m]
            for t, c, m in np.argwhere(~np.isnan(task.values))
        }

    return flattened
