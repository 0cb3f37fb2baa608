"""The written programs, run on the platforms' directory layouts."""

import csv
import json
import os
import shlex
import subprocess
import sys
import zipfile
from math import inf
from unittest.mock import Mock

import nibabel as nib
import numpy as np
import polars as pl
import pytest
import SimpleITK as sitk
import yaml
from hypothesis import given
from hypothesis import strategies as st

from evenhand import InputError
from evenhand.inputs.scores import read_scores
from evenhand.study.container.leaderboard import leaderboard_means
from evenhand.study.container.program import main

TRUTH = np.zeros((8, 8, 8), np.uint8)
TRUTH[2:6, 2:6, 2:6] = 1
SHIFTED, EMPTY = np.roll(TRUTH, 1, axis=0), np.zeros_like(TRUTH)  # a Dice of 0.75, and an HD95 of 1


def save(path, mask):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".mha":
        sitk.WriteImage(sitk.GetImageFromArray(mask), path)
    else:
        nib.save(nib.Nifti1Image(mask, np.eye(4)), path)


def strict(path):
    return json.loads(path.read_text(), parse_constant=pytest.fail)


def run_alone(program, *folders):
    """With the libraries on the path but no installed evenhand, as in the image."""
    libraries = os.path.dirname(os.path.dirname(np.__file__))  # noqa: PTH120
    command = [sys.executable, "-S", program, *folders]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": libraries}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def job(case, output, value=None):
    image = {"image": {"name": f"{case}.mha"}, "interface": {"slug": "ct", "relative_path": "images/ct"}}
    result = {"value": value, "interface": {"slug": output, "relative_path": f"{output}.json"}}
    return {"pk": f"pk-{case}", "inputs": [image], "outputs": [result], "status": "Succeeded"}


def test_grand_challenge_on_a_real_list_of_jobs(cli, tmp_path, shared_data):
    assert cli("container", "grand-challenge", "--region", "abdomen v1.0=1", "--out", "gc").status == 0
    listing = (shared_data / "platforms/grand-challenge/predictions.json").read_text()
    masks = {"mask01.mha": TRUTH, "mask02.mha": EMPTY, "mask03.mha": SHIFTED}
    for one in json.loads(listing):
        folder = tmp_path / "input" / one["pk"] / "output/images/fetal-abdomen-segmentation"
        save(folder / "5f1d.mha", masks[one["inputs"][0]["image"]["name"]])
    (tmp_path / "input/predictions.json").write_text(listing)
    for name in (*masks, "mask04.mha"):  # the last one's job failed, so it is not listed
        save(tmp_path / "truth/masks" / name, TRUTH)
    run_alone("gc/evaluate.py", "input", "team/output", "truth")

    metrics = strict(tmp_path / "team/output/metrics.json")
    assert (
        metrics["aggregates"]["dice_abdomen_v1_0"] == metrics["aggregates"]["dice"] == (1 + 0 + 0.75 + 0) / 4
    )
    assert metrics["aggregates"]["hd95"] == (0 + 373 + 1 + 373) / 4
    assert [(one["case"], one["problem"]) for one in metrics["problems"]] == [("mask04", "missing")]
    (task,) = read_scores("team", only=["dice", "hd95"]).tasks
    assert (task.teams, task.cases) == (("team",), ("mask01", "mask02", "mask03"))
    assert task.values[0].tolist() == [[1, 0], [0, inf], [0.75, 1]]

    dockerfile = (tmp_path / "gc/Dockerfile").read_text().splitlines()
    copied = [
        word
        for line in dockerfile
        if line.startswith("COPY")
        for word in line.split()[1:-1]
        if "=" not in word
    ]
    assert sorted(copied) == ["evaluate.py", "evaluation.yaml", "evenhand", "requirements.txt"]
    assert all((tmp_path / "gc" / name).exists() for name in copied)
    assert "evenhand" not in (tmp_path / "gc/requirements.txt").read_text()


def test_codabench_from_its_zip_to_a_ranking(cli, tmp_path):
    assert cli("container", "codabench", "--metric", "dice", "--out", "written").status == 0
    with zipfile.ZipFile("written/scoring_program.zip") as archive:
        archive.extractall("app/program")
    command = shlex.split(yaml.safe_load((tmp_path / "app/program/metadata.yaml").read_text())["command"])
    save(tmp_path / "app/input/ref/ill.nii.gz", TRUTH)
    save(tmp_path / "app/input/ref/well.nii.gz", EMPTY)
    for team, healthy, mean in (("careful", EMPTY, 0.875), ("eager", TRUTH, 0.375)):
        save(tmp_path / "app/input/res/masks/ill.nii.gz", SHIFTED)
        save(tmp_path / "app/input/res/masks/well.nii.gz", healthy)
        run_alone(*(word.removeprefix("/") for word in command[1:]))
        assert strict(tmp_path / "app/output/scores.json") == {"dice": mean, "dice_1": mean}
        assert f"{mean:.4f}" in (tmp_path / "app/output/detailed_results.html").read_text()
        (tmp_path / "results").mkdir(exist_ok=True)
        (tmp_path / "app/output").rename(tmp_path / "results" / team)

    assert cli("rank", "results", "--out", "ranked").status == 0
    rows = csv.DictReader((tmp_path / "ranked/leaderboard.csv").read_text("utf-8-sig").splitlines())
    assert [(row["team"], row["rank"]) for row in rows] == [("careful", "1"), ("eager", "2")]
    snippet = (tmp_path / "written/README.md").read_text().split("```")[1].removeprefix("yaml")
    (column,) = yaml.safe_load(snippet)["leaderboards"][0]["columns"]
    assert (column["key"], column["sorting"]) == ("dice", "desc")


@pytest.fixture
def evaluate(tmp_path, capsys):
    """Run in this process. Return the aggregates, or the message."""
    for folder in ("input", "truth"):
        (tmp_path / folder).mkdir()

    def run(jobs=None, **settings):
        if jobs is not None:
            (tmp_path / "input/predictions.json").write_text(json.dumps(jobs))
        (tmp_path / "evaluation.yaml").write_text(yaml.safe_dump({"platform": "grand-challenge"} | settings))
        if main(*(tmp_path / name for name in ("evaluation.yaml", "input", "truth", "output"))):
            return capsys.readouterr().err
        return strict(tmp_path / "output/metrics.json")["aggregates"]

    return run


def test_likelihoods_from_jobs_match_a_count_of_pairs(evaluate, tmp_path):
    (tmp_path / "truth/labels.csv").write_text("case,truth\na,0\nb,0\nc,1\nd,1\n")
    jobs = [job(case, "likelihood", value) for case, value in zip("abcd", (0.1, 0.6, 0.4, 0.9), strict=True)]
    score = {"task": "classification", "metrics": ["auc", "accuracy"]}
    assert evaluate(jobs, score=score) == {"auc": 3 / 4, "accuracy": 2 / 4}
    assert "Submit every case" in evaluate(jobs[1:], score=score)


def test_a_submitted_table(evaluate, tmp_path):
    (tmp_path / "truth/ages.csv").write_text("case,truth\na,50.5\nb,60\n")
    (tmp_path / "input/predictions.csv").write_text("case,prediction\na,51.5\nb,57\n")
    assert evaluate(score={"task": "regression", "metrics": ["mae"]}) == {"mae": 2}


@given(st.lists(st.floats(0, 1000) | st.just(inf), min_size=1, max_size=5))
def test_leaving_out_a_case_never_helps(distances):
    def mean(values, penalties):
        scores = pl.DataFrame({"region": "", "metric": "hd95", "value": pl.Series(values, dtype=pl.Float64)})
        means = pl.DataFrame({"region": "", "metric": "hd95", "cases": len(values)})
        return leaderboard_means(means, scores, penalties)["hd95"]

    assert mean(distances, {"hd95": 373}) <= mean([None, *distances[1:]], {"hd95": 373})
    with pytest.raises(InputError, match="Submit every case"):
        mean([None, *distances[1:]], {})


@pytest.mark.parametrize(
    ("jobs", "settings", "message"),
    [
        ([], {}, "None of the algorithm's jobs"),
        (
            [job("a", "x", 1), job("b", "y", 1)],
            {},
            'Set output_socket in evaluation.yaml. Choose from "x" or "y"',
        ),
        ([job("a", "x", 1)], {"output_socket": "z"}, 'no job has the socket "z"'),
        ([job("a", "x", 1), job("a", "x", 0)], {}, "Two jobs have the input"),
        ([job("a", "x", [1])], {}, "not one number or label"),
        ([job("a", "x", 1)], {"penalty": 3}, "no such field"),
    ],
)
def test_a_failure_gives_its_reason_in_one_line(evaluate, jobs, settings, message):
    reason, *for_participants = evaluate(jobs, score={"task": "classification"}, **settings).splitlines()
    assert message in reason
    assert len(for_participants) <= 1


@pytest.mark.parametrize(
    ("task", "fault"),
    [
        ("classification", [job("other", "x", 1)]),
        ("classification", [job("hidden-1", "x", 1), job("hidden-1", "x", 0)]),
        ("classification", [job("hidden-1", "x", [1])]),
        ("classification", "case,prediction\nother,1\n"),
        ("segmentation", "case,prediction\nother,1\n"),
        ("segmentation", RuntimeError("hidden-1")),
    ],
)
def test_the_last_line_never_names_a_hidden_case(evaluate, tmp_path, monkeypatch, task, fault):
    if task == "classification":
        (tmp_path / "truth/labels.csv").write_text("case,truth\nhidden-1,0\nhidden-2,1\n")
    else:
        save(tmp_path / "truth/hidden-1.mha", TRUTH)
    if isinstance(fault, str):
        (tmp_path / "input/predictions.csv").write_text(fault)
    if isinstance(fault, Exception):
        monkeypatch.setattr("evenhand.study.container.program._scored", Mock(side_effect=fault))
    message = evaluate(fault if isinstance(fault, list) else None, score={"task": task})
    assert "hidden" not in message.splitlines()[-1]


def test_jobs_with_sockets_and_one_json_file_each_need_no_setting(evaluate, tmp_path):
    (tmp_path / "truth/labels.csv").write_text("case,truth\na,0\nb,1\n")
    jobs = json.loads(json.dumps([job(case, "risk") for case in "ab"]).replace("interface", "socket"))
    for entry, risk in zip(jobs, (0.2, 0.7), strict=True):
        entry["outputs"][0]["file"] = "https://example.org/media/risk.json"
        (folder := tmp_path / "input" / entry["pk"] / "output").mkdir(parents=True)
        (folder / "risk.json").write_text(str(risk))
    assert evaluate(jobs, score={"task": "classification", "metrics": ["auc"]}) == {"auc": 1}


@pytest.mark.parametrize(
    "flags",
    [
        "--metric dise",
        "--metric auc",
        "--region liver=0",
        "--penalty psnr=1",
        "--task x",
        "--output-socket x",
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(cli, tmp_path, flags):
    assert cli("container", "codabench", *flags.split()).status == 2
    assert not list(tmp_path.iterdir())


def test_edited_settings_are_not_overwritten(cli, tmp_path):
    assert cli("container", "codabench", "--out", "here").status == 0
    (tmp_path / "here/evaluation.yaml").write_text("mine")
    assert "evaluation.yaml" in cli("container", "codabench", "--out", "here").err
    assert (tmp_path / "here/evaluation.yaml").read_text() == "mine"
