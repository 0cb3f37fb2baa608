from pathlib import Path

import pytest

from evenhand.inputs.platforms.teams import tasks_and_teams, team_path
from evenhand.inputs.scores import read_scores


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("a.json b.json", ":a :b"),
        ("a/summary.json", ":a"),
        ("a/output/metrics.json b.json", ":a :b"),
        ("a/a_final.json b/run7/b_v2.json", ":a :b"),
        ("liver/a/summary.json liver/b/summary.json lung/a/summary.json", "liver:a liver:b lung:a"),
        ("a/task1/metrics.json a/task2/metrics.json b/task1/metrics.json", "task1:a task2:a task1:b"),
    ],
)
def test_the_stretch_that_tells_paths_apart_names_the_team(paths, names):
    found = tasks_and_teams([team_path(Path("/data/results", path), None) for path in paths.split()])
    assert [":".join(pair) for pair in found] == names.split()


@pytest.mark.parametrize(
    "text",
    [
        '"","task","alg_name","value","case"\n"1","T1","A1",0.25,1\n"2","T1","A2",NA,1\n',
        '"","Task","TestCase","Algorithm","MetricValue"\n"7","T1","1","A1",0.25\n"8","T1","1","A2",\n',
    ],
)
def test_challenger_tables_name_their_own_teams(write, cells, text):
    scores = read_scores(write("data_matrix.csv", text), metrics={"DSC": "higher"})
    assert (scores.tasks[0].name, scores.tasks[0].teams) == ("T1", ("A1", "A2"))
    assert cells(scores) == {("A1", "1", "", "DSC"): 0.25}
