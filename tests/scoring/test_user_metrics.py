import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from PIL import Image

import evenhand
from evenhand import InputError, score

FULL, HALF, EMPTY = (np.array([row], np.uint8) for row in ([1, 1, 1, 1], [1, 1, 0, 0], [0, 0, 0, 0]))
SCORE = ("score", "--references", "references", "--predictions", "teams", "--workers", 1, "--metric")
MINE = """
import dataclasses, evenhand, helpers

@dataclasses.dataclass
class Weight:
    value: int = 1

SCALE, NAMES = 1, {"a", "b", "c", "d"}

def count(mask):
    return mask.sum()

def make(offset):
    def missed(reference, prediction):
        print("noise")
        reference &= ~prediction
        return count(reference) * SCALE * Weight().value * helpers.factor() + offset + ("z" in NAMES)
    return missed

missed = evenhand.metric(direction="lower")(make(0))
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, mask in {"references/c1": FULL, "teams/A/c1": HALF}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        Image.fromarray(mask).save(tmp_path / f"{name}.png")
    (tmp_path / "my.py").write_text(MINE)
    (tmp_path / "helpers.py").write_text("def factor():\n    return 1\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path
    sys.modules.pop("helpers", None)


def values(result):
    return result.scores["value"].to_list()


def python(*arguments):
    done = subprocess.run([sys.executable, "-B", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_a_script_with_no_main_guard_runs_once_and_a_new_process_reuses_its_cache(folder):
    run = "print(evenhand.score('references', 'teams', metrics=[missed, 'dice'], cache='cache').scores[1, 4])"
    (folder / "script.py").write_text(MINE + run)
    assert python("script.py") == python("script.py") == "2.0"
    assert len(list(folder.glob("cache/*/*.log"))) == 1


@pytest.mark.parametrize(
    ("file", "old", "new", "value"),
    [
        ("my.py", "+ offset", "+ offset + 1", 3),
        ("my.py", "mask.sum()", "mask.size", 4),
        ("my.py", "NAMES = 1", "NAMES = 3", 6),
        ("my.py", "int = 1", "int = 5", 10),
        ("my.py", "make(0)", "make(7)", 9),
        ("helpers.py", "return 1", "return 4", 8),
    ],
)
def test_an_edit_renews_the_cache(folder, in_process, file, old, new, value):
    def run():
        """As in a notebook, where no file tells of the edit."""
        sys.modules.pop("helpers", None)
        names = {"__name__": "__main__"}
        exec(compile((folder / "my.py").read_text(), f"/cell_{os.urandom(4).hex()}/1.py", "exec"), names)
        return values(score("references", "teams", metrics=[names["missed"]], cache="cache"))

    sys.path.append(str(folder))
    assert (run(), run(), len(in_process)) == ([2], [2], 1)
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    assert run() == [value]


def test_a_file_with_numba_and_a_late_import_is_cached_until_that_module_changes(folder, cli):
    (folder / "fast.py").write_text(
        "import evenhand, numba\nsize = numba.njit(lambda count: 2 * count)\n"
        "@evenhand.metric(direction='lower')\n"
        "def twice(reference, prediction):\n    import helpers\n    return size(3) * helpers.factor()\n"
    )
    for factor, value, runs in ((1, 6, 1), (1, 6, 1), (10, 60, 2)):
        (folder / "helpers.py").write_text(f"def factor():\n    return {factor}\n")
        assert cli(*SCORE, "fast.py:twice", "--out", "out", "--cache", "cache").status == 0
        assert pl.read_csv("out/scores.csv").row(0)[4:6] == (value, "lower")
        assert len(list(folder.glob("cache/*/*.log"))) == runs


def test_a_cluster_needs_none_of_the_users_files(folder, monkeypatch):
    from distributed import LocalCluster

    (folder / "code").mkdir()
    for name in ("my.py", "helpers.py"):
        (folder / name).rename(folder / "code" / name)
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        result = score(
            "references", "teams", metrics=["code/my.py:missed"], scheduler=cluster.scheduler_address
        )
    assert values(result) == [2]


def test_a_package_offers_a_metric_by_its_entry_point(folder, cli):
    (info := folder / "site/offer-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: offer\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[evenhand.metrics]\nleft_out = offer:missed\n")
    (folder / "my.py").rename(folder / "site/offer.py")
    (folder / "helpers.py").rename(folder / "site/helpers.py")
    sys.path.append(str(folder / "site"))
    assert score("references", "teams", metrics=["left_out"]).scores.row(0)[3:5] == ("left_out", 2)
    assert "  left_out " in cli("metrics").out
    del sys.modules["offer"]


FAULTS = {
    "1 / 0": "raised ZeroDivisionError",
    "sys.exit(3)": "raised SystemExit: 3",
    "None": "returned None",
    "'good'": "returned 'good'",
    "np.ones(3)": "returned an array of the shape (3,)",
    "np.nan": "returned NaN",
    "1.5": "returned 1.5, outside its bounds of 0 to 1",
}


def faulty(folder, expression):
    (folder / "bad.py").write_text(
        "import os, sys, evenhand, numpy as np\n@evenhand.metric(direction='higher', bounds=(0, 1))\n"
        f"def bad(reference, prediction):\n    return {expression} if np.any(prediction) else 0\n"
    )
    return "bad.py:bad"


@pytest.mark.parametrize("expression", FAULTS)
def test_a_faulty_metric_is_named_with_the_case(folder, cli, in_process, expression):
    done = cli(*SCORE, faulty(folder, expression))
    message = f'"bad" failed on case "c1" of team "A", region "1": it {FAULTS[expression]}'
    assert done.status == 2
    assert message in " ".join(done.err.split())
    truth = pl.DataFrame({"case": ["c1", "c2"], "truth": [1.5, 2.5]})
    with pytest.raises(InputError, match='"bad" failed on case "c1" of team "A": it'):
        score(truth, truth.select("case", team=pl.lit("A"), prediction="truth"), metrics=["bad.py:bad"])


@pytest.mark.parametrize(("expression", "what"), [("os._exit(1)", "ended its process"), ("1 / 0", "line 4")])
def test_a_failure_in_a_worker_does_not_count_against_the_team(folder, cli, expression, what):
    done = cli(*SCORE, faulty(folder, expression))
    message = " ".join(done.err.split())
    assert done.status == 2
    assert '"bad" failed on case "c1" of team "A"' in message
    assert what in message


@evenhand.metric(direction="higher", bounds=(0, 1))
def my_dice(reference, prediction):
    return 2 * (reference & prediction).sum() / (reference.sum() + prediction.sum())


@evenhand.metric(direction="higher", bounds=(0, 1))
def my_precision(reference, prediction):
    return (reference & prediction).sum() / prediction.sum()


@evenhand.metric(direction="higher", bounds=(0, 1))
def my_recall(reference, prediction):
    return (reference & prediction).sum() / reference.sum()


@pytest.mark.parametrize("mine", [my_dice, my_precision, my_recall], ids=lambda metric: metric.name)
def test_empty_and_missing_masks_count_as_for_the_built_in_twin(mine):
    references = {"c1": FULL, "c2": EMPTY, "c3": EMPTY, "c4": FULL, "c5": EMPTY}
    other = {"c1": EMPTY, "c2": HALF, "c3": EMPTY}
    result = score(references, {"A": references, "B": other}, metrics=[mine, mine.name[3:]])
    for table in (result.scores, result.means):
        assert table.filter(metric=mine.name)["value"].equals(table.filter(metric=mine.name[3:])["value"])


def test_a_metric_may_take_a_built_in_name_but_not_beside_it():
    @evenhand.metric(direction="lower")
    def dice(reference, prediction):
        reference[:] = False
        return 7

    result = score(FULL, HALF, metrics=[dice, my_recall])
    assert values(result) == [7, 0.5]
    assert result.scores["direction"].to_list() == ["lower", "higher"]
    with pytest.raises(InputError, match="Two metrics are named"):
        score(FULL, HALF, metrics=[dice, "dice"])


def test_images_and_landmarks_are_given_as_arrays():
    @evenhand.metric(direction="lower")
    def largest(reference, prediction):
        return abs(reference - prediction).max()

    points = np.array([[0.5, 1], [2, 3]])
    for task in ("synthesis", "registration"):
        assert values(score(points, 3 * points, task=task, metrics=[largest])) == [6]


def test_a_pooled_metric_of_a_table_matches_the_built_in():
    from sklearn.metrics import roc_auc_score

    @evenhand.metric(direction="higher", pooled=True)
    def area(truth, answers, *, probability):
        return roc_auc_score(truth, probability)

    truth = pl.DataFrame({"case": list("abcd"), "truth": [0, 0, 1, 1]})
    teams = pl.DataFrame({"team": "A", "case": list("abcd"), "probability": [0.1, 0.6, 0.4, 0.8]})
    assert score(truth, teams, metrics=[area, "auc"]).means["value"].to_list() == [0.75, 0.75]


def test_evidence_pools_masks_and_the_report_tells_it_from_a_mean(tmp_path):
    @evenhand.metric(direction="higher", evidence=lambda truth, guess: [(truth & guess).sum(), truth.sum()])
    def pooled_recall(evidence):
        return evidence[:, 0].sum() / evidence[:, 1].sum()

    given = {"c1": FULL, "c2": HALF, "c3": HALF}, {"c1": HALF, "c2": HALF}
    assert score(*given, metrics=[pooled_recall]).means["value"].to_list() == [4 / 8]
    result = score(*given, metrics=["dice", pooled_recall])
    assert result.pooled.height == 6
    result.save(tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "The mean Dice is" in page
    assert "Computed on the whole test set: pooled recall. The rest are means" in page
