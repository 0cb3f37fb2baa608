"""Real worker processes, the cache, and a real Dask cluster."""

import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext

import numpy as np
import psutil
import pytest

from evenhand import score
from evenhand.runtime import progress
from evenhand.runtime.cache import Cache
from evenhand.runtime.worker import WorkerLost


@pytest.fixture
def folders(tmp_path, save):
    rng, block = np.random.default_rng(0), np.ones((6, 6, 6), np.uint8)
    for place in ("ref", "teams/a", "teams/b"):
        for case in range(24):
            save(tmp_path / place / f"{case}.nii.gz", np.kron(rng.integers(0, 3, (5, 5, 5), np.uint8), block))
    return tmp_path / "ref", tmp_path / "teams"


@contextmanager
def after_first_case(action):
    once = threading.Lock()

    def listen(label, total):
        return nullcontext(lambda steps: label == "Scoring" and once.acquire(blocking=False) and action())

    token = progress.listener.set(listen)
    try:
        yield
    finally:
        progress.listener.reset(token)
    assert once.locked()


def test_a_killed_worker_changes_nothing(folders):
    def kill():
        own = [
            child
            for child in psutil.Process().children()
            if "evenhand.runtime.worker" in " ".join(child.cmdline())
        ]
        own[0].kill()

    with after_first_case(kill):
        disturbed = score(*folders, workers=2)
    assert disturbed.problems.is_empty()
    assert disturbed.scores.equals(score(*folders, workers=1).scores)


def test_dask_with_a_killed_worker_gives_the_local_scores(folders, in_process):
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        victim = psutil.Process(cluster.workers[0].pid)
        with after_first_case(victim.kill):
            result = score(*folders, scheduler=cluster.scheduler_address)
    assert not in_process
    assert result.problems.is_empty()
    assert result.scores.equals(score(*folders).scores)


def test_a_file_that_always_kills_its_worker_fails_alone_and_is_not_cached(folders, tmp_path, monkeypatch):
    def submit(work, job):
        future = Future()
        if deadly and job.case == "3" and "b" in job.predictions:
            future.set_exception(WorkerLost("its process ended"))
        else:
            future.set_result(work(job))
        return future

    monkeypatch.setattr("evenhand.scoring.verb.processes", lambda *_: nullcontext(submit))
    for deadly, expected in ((True, [("b", "3", "crashed")]), (False, [])):  # noqa: B007
        result = score(*folders, cache=tmp_path / "cache")
        assert result.problems.select("team", "case", "problem").rows() == expected
        assert result.scores["value"].null_count() == 6 * len(expected)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the bound")
def test_a_script_with_no_main_guard_survives_the_memory_bound(tmp_path, save):
    small = np.zeros((400, 400, 200), np.uint8)
    small[5:9, 5:9, 5:9] = 1
    stripes = np.zeros_like(small)
    stripes[::2] = 1
    for place, array in (("ref", small), ("teams/noise", stripes), ("teams/plain", small)):
        save(tmp_path / place / "a.nii", array)
    (tmp_path / "script.py").write_text(
        "import evenhand\nresult = evenhand.score('ref', 'teams', memory=0.6)\n"
        "print(result.problems['problem'].to_list(), result.scores['value'].to_list())"
    )
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == "['out of memory'] [None, None, None, 1.0, 0.0, 1.0]"


def test_a_rerun_scores_only_what_is_new(folders, tmp_path, in_process, save):
    def work(**options):
        in_process.clear()
        result = score(*folders, cache=tmp_path / "cache", **options)
        return result, [(job.case, team) for job in in_process for team in job.predictions]

    first, pairs = work()
    assert (len(in_process), len(pairs)) == (24, 48)
    shutil.copytree(folders[1] / "a", folders[1] / "c")
    changed = folders[1] / "c/7.nii.gz"
    stamp = changed.stat()
    save(changed, np.ones((30, 30, 30), np.uint8))
    os.utime(changed, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    second, pairs = work()
    assert pairs == [("7", "c")]
    assert second.scores.head(first.scores.height).equals(first.scores)
    assert second.cases.equals(first.cases)

    log = max((tmp_path / "cache").rglob("*.log"), key=lambda path: path.stat().st_size)
    log.write_bytes(log.read_bytes().replace(b'"dice":0.3', b'"dice":0.9', 1)[:-40])
    mended, pairs = work()
    assert 2 <= len(pairs) <= 4
    assert mended.scores.equals(second.scores)
    assert len(work(tolerance=1)[1]) == 72


def test_two_caches_share_a_folder_and_an_unwritable_one_keeps_nothing(tmp_path):
    one, other = Cache(tmp_path), Cache(tmp_path)
    one.put({"a": [1, float("inf")]})
    other.put({"b": 2})
    assert [Cache(tmp_path).get(key) for key in "abc"] == [[1, float("inf")], 2, None]
    (tmp_path / "file").touch()
    blocked = Cache(tmp_path / "file" / "cache")
    blocked.put({"a": 1})
    assert blocked.failure
