import io
import json
import zipfile

import pytest

from evenhand import InputError
from evenhand.files import archives
from evenhand.files.disk import recording_inputs
from evenhand.inputs.scores import read_scores

METRICS = json.dumps({"results": [{"case": "x", "dice": 0.5}]})
TABLE = "case,dice\nx,0.5\n"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": METRICS, "b.json": METRICS, "__MACOSX/._a.json": "\0", "notes.txt": "hello"},
        {"all/a/metrics.json": METRICS, "all\\b\\metrics.json": METRICS},
        {"a.csv": TABLE, "b.csv": TABLE},
        {"a.zip": zipped({"a/scores.csv": TABLE}), "b.zip": zipped({"scores.csv": TABLE})},
    ],
)
def test_a_zip_reads_as_the_folder_that_it_holds(tmp_path, files):
    path = tmp_path / "all.zip"
    path.write_bytes(zipped(files))
    with recording_inputs() as inputs:
        (task,) = read_scores(path).tasks
    assert (task.name, task.teams, task.values.ravel().tolist()) == ("", ("a", "b"), [0.5, 0.5])
    assert list(inputs) == [path.as_posix()]


def test_of_a_result_folder_only_the_scores_are_read(tmp_path):
    files = {"scores.csv": "team,case,dice\na,x,0.5\n", "problems.csv": "team,case,problem\n"}
    for name, text in (files | {"result.json": "{}", "report.html": ""}).items():
        (tmp_path / name).write_text(text)
    assert read_scores(tmp_path).tasks[0].teams == ("a",)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (zipped({"a.csv": TABLE})[:40], "damaged"),
        (zipped({"a.csv": TABLE}).replace(b"PK\x03\x04", b"PK\x03\x05"), r"a\.csv is damaged"),
        (zipped({"a.txt": "x"}), "holds no table"),
        (zipped({"a.zip": zipped({"b.zip": zipped({"c.csv": TABLE})})}), "2 zips deep"),
    ],
    ids=["cut", "corrupt", "no table", "deep"],
)
def test_a_bad_zip_gives_a_message(tmp_path, data, message):
    (tmp_path / "all.zip").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_scores(tmp_path / "all.zip")


def test_inner_zips_share_one_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNZIPPED_BYTES", 15_000)
    inner = zipped({"scores.csv": TABLE + "\n" * 10_000})
    (tmp_path / "all.zip").write_bytes(zipped({"a.zip": inner, "b.zip": inner}))
    with pytest.raises(InputError, match="expands past the limit"):
        read_scores(tmp_path / "all.zip")
