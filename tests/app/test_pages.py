"""The guards, and the routes for scripts."""

import csv
import io
import json
import zipfile

import pytest
import yaml

SCORES = "who,scan no,dice,wfss\n" + "".join(
    f"{team},{case},{dice},{1 - dice:.1f}\n" for team, dice in (("A", 0.9), ("B", 0.5)) for case in range(8)
)


def upload(client, **kinds):
    data = {
        kind: [(io.BytesIO(text.encode()), name) for name, text in files] for kind, files in kinds.items()
    }
    return client.post("/", data=data)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "http://localhost"}, 200),
        ({"Host": "other.example"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:9"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_only_its_own_pages_are_answered(client, headers, status):
    assert client.get("/", headers=headers).status_code == status


def test_a_file_name_cannot_leave_the_study(client, tmp_path):
    assert upload(client, scores=[("../../../out.csv", SCORES)]).status_code == 303
    (written,) = tmp_path.rglob("*.csv")
    assert written.parent.name == "study"


@pytest.mark.parametrize(
    ("kinds", "message"),
    [
        ({}, "Drop in the scores"),
        ({"scores": [("summary.json", "{}"), ("summary.json", "[]")]}, "Two different files"),
        ({"card": [("study.yaml", "name: x")]}, "Rename yours"),
        ({"scores": [("x" * 300 + ".csv", SCORES)]}, "could not be kept"),
    ],
)
def test_a_bad_drop_is_explained_and_leaves_nothing(client, tmp_path, kinds, message):
    response = upload(client, **kinds)
    assert (response.status_code, message in response.text) == (400, True)
    assert not list((tmp_path / "root").iterdir())


def test_an_unknown_study_is_not_found(client):
    assert client.get("/study/abc/report.html").status_code == 404


def test_an_unknown_direction_is_never_guessed(client):
    address = upload(client, scores=[("s.csv", SCORES)]).location
    form = {"role:team": "who", "role:case": "scan no", "metric:dice": "higher", "action": "run"}
    assert "Say whether a higher or a lower &#34;wfss&#34;" in client.post(address, data=form).text
    assert client.get(f"{address}/report.html").status_code == 404


def test_problems_name_the_file_as_the_user_knows_it(client, tmp_path):
    page = client.get(upload(client, scores=[("s.csv", "team,case,dice\n<b>,1,oops\n")]).location).text
    assert 'role="alert">s.csv, row 2' in page
    assert str(tmp_path) not in page
    assert "<b>" not in page


def test_a_table_that_names_no_metric_is_ranked_the_way_the_user_says(client):
    table = "alg_name,case,value\n" + "".join(f"A,{n},1\nB,{n},2\n" for n in range(6))
    address = upload(client, scores=[("data.csv", table)]).location
    assert "What do the numbers measure?" in client.get(address).text
    form = {"metric-name": "cost", "metric:cost": "lower", "action": "run"}
    assert "Your report" in client.get(client.post(address, data=form).location).text
    assert "Who won?" in client.get(f"{address}/report.html").text
    bundle = zipfile.ZipFile(io.BytesIO(client.get(f"{address}/study.zip").data))
    assert yaml.safe_load(bundle.read("study.yaml")) == {
        "version": 1,
        "scores": "data.csv",
        "metrics": {"cost": "lower"},
    }
    rows = csv.DictReader(bundle.read("evenhand-out/leaderboard.csv").decode("utf-8-sig").splitlines())
    assert [row["team"] for row in rows] == ["A", "B"]
    assert client.get(f"{address}/runs/1/out/../data.csv").status_code == 404

    # A later run that is stopped leaves these routes with the last good one.
    later = client.post(f"{address}/answers", data={"action": "run", "title": "Later"}).location
    assert f'href="{later}"' in client.get(address).text and "Working" in client.get(later).text
    assert "The run was stopped" in client.post(f"{later}/stop", follow_redirects=True).text
    assert client.get(f"{later}/out/report.html").status_code == 404
    assert client.get(f"{address}/study.yaml").data == bundle.read("study.yaml")


@pytest.mark.parametrize(
    "own",
    [
        {"metrics.json": json.dumps({"results": [{"case": "x", "hd95": 2}]})},
        {"metrics.csv": "hd95,2\ndice,1\n", "val_hd95_raw.csv": "filename,class0,mean\nx.nii,2,2\n"},
    ],
)
def test_platform_files_need_only_their_directions_confirmed(client, own):
    files = [(f"all/{team}/{name}", text) for team in "ab" for name, text in own.items()]
    page = client.get(upload(client, scores=files).location).text
    assert "2 teams (a and b) on 1 case" in page
    assert '<option value="lower" selected>' in page
    assert 'name="column:' not in page
