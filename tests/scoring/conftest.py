import json
import os
import subprocess

import nibabel
import numpy as np
import pytest
from scipy import ndimage

from evenhand import metrics as builtin
from evenhand.geometry.conventions import CONVENTIONS
from evenhand.geometry.masks import encode
from evenhand.metrics.mask_metric import mask_scores
from evenhand.metrics.mask_pair import MaskPair, Measuring, Region


@pytest.fixture(scope="session")
def shapes():
    """Return a function from a seed to two masks and a spacing: 2D or 3D, smooth or ragged, near or far."""

    def pair(seed):
        rng = np.random.default_rng(seed)
        shape = rng.integers(20, 200, 2) if seed % 3 == 0 else rng.permutation([*rng.integers(3, 36, 2), 70])
        blur = rng.choice([0.4, 1.5, 4])
        fields = [ndimage.gaussian_filter(rng.normal(size=shape), blur) for _ in range(2)]
        fields[1] = fields[0] + rng.choice([0.1, 0.5, 5]) * fields[1]
        masks = [field > np.quantile(field, rng.choice([0.3, 0.8, 0.99])) for field in fields]
        spacing = np.ones(len(shape)) if seed % 4 == 0 else rng.uniform(0.3, 3, len(shape))
        return *masks, tuple(spacing.astype(np.float32).tolist())

    return pair


@pytest.fixture(scope="session")
def ours():
    def scores(reference, prediction, spacing, convention, metrics, tolerance=2.0):
        region = Region(encode(reference).mask, Measuring(spacing, CONVENTIONS[convention], tolerance))
        return mask_scores(
            MaskPair(region, encode(prediction).mask), [getattr(builtin, name) for name in metrics]
        )

    return scores


@pytest.fixture(scope="session")
def save():
    def write(path, array, spacing=(1, 1, 1), affine=None):
        path.parent.mkdir(parents=True, exist_ok=True)
        nibabel.save(nibabel.Nifti1Image(array, np.diag([*spacing, 1]) if affine is None else affine), path)
        return path

    return write


@pytest.fixture
def in_process(monkeypatch):
    """Score in this process, which saves starting a worker. Returns the jobs that were run."""
    from concurrent.futures import Future
    from contextlib import nullcontext

    jobs = []

    def submit(work, job):
        jobs.append(job)
        future = Future()
        future.set_result(work(job))
        return future

    monkeypatch.setattr("evenhand.scoring.verb.processes", lambda *_: nullcontext(submit))
    return jobs


@pytest.fixture(scope="session")
def peers_python(program):
    """Run a script where brats-evaluation is installed: its pins of numpy and pandas exclude ours."""
    python = program(os.environ.get("EVENHAND_PEERS_PYTHON", "$EVENHAND_PEERS_PYTHON"))

    def run(script, *arguments):
        done = subprocess.run([python, "-c", script, *arguments], capture_output=True, text=True, check=True)
        return json.loads(done.stdout.splitlines()[-1])

    return run


@pytest.fixture
def dice(tmp_path, in_process):
    """Score the folders `ref` and `teams`. The result's `by_team` has each team's Dice by region, or its problem."""
    from types import SimpleNamespace

    from evenhand import score

    def scored(**options):
        result, by_team = score(tmp_path / "ref", tmp_path / "teams", **{"metrics": ["dice"]} | options), {}
        for team, region, value in result.means.select("team", "region", "value").rows():
            by_team.setdefault(team, {})[region] = round(value, 6)
        by_team |= dict(result.problems.select("team", "problem").rows())
        lines = {(line.file, line.item): line for line in result._provenance.reading}
        return SimpleNamespace(by_team=by_team, lines=lines, result=result, part=result._parts[0])

    return scored


@pytest.fixture
def place(tmp_path):
    """The path of a case's file, for "ref" or for a team."""

    def path(side, name):
        file = tmp_path / ("ref" if side == "ref" else f"teams/{side}") / name
        file.parent.mkdir(parents=True, exist_ok=True)
        return file

    return path
