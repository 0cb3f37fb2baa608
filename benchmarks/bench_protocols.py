"""Protocols, from files to the report, beside each challenge's own script.

`evenhand evaluate` on synthetic volumes of each challenge's size, for 3 teams, with one worker; the official
script scores the same files, team by team. Both run in fresh processes, and CPU time counts start-up,
but not the compiling of kernels, which happens once after installation.
evenhand also ranks, tests and writes its report, which with its start takes about 2 s. So a quick script gets more
cases, up to its challenge's own number; on a handful of small scans, such as 4 of ISLES, that script is the faster. The
goal is 10x where it takes over a second for one team's case. To time an official script, put a program of the
protocol's name into the folder `$EVENHAND_OFFICIAL`; it is given the folder of inputs.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import nibabel
import numpy as np
import SimpleITK
from scipy import ndimage

from benchmarks.harness import Figure, command_seconds

TEAMS = 3


def placed(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def save(path, values, spacing=(1, 1, 1)):
    nibabel.save(nibabel.Nifti1Image(values, np.diag([*spacing, 1])), placed(path))


def blobs(rng, shape, radii):
    """Rough balls near the centre, by label."""
    labels = np.zeros(shape, np.uint8, order="F")
    for label, radius in radii:
        corner = [rng.integers(side // 4, max(3 * side // 4 - 2 * radius, side // 4 + 1)) for side in shape]
        axes = np.ogrid[(slice(-radius, radius),) * 3]
        rough = ndimage.gaussian_filter(rng.normal(size=(2 * radius,) * 3), 2)
        ball = np.sqrt(sum(axis**2 for axis in axes)) < 0.85 * radius + rough / rough.std()
        labels[tuple(slice(at, at + 2 * radius) for at in corner)][ball] = label
    return labels


def masks(shape, spacing, radii):
    def write(rng, folder, cases):
        for case in range(cases):
            truth, name = blobs(rng, shape, radii), f"case_{case:05}.nii.gz"
            save(folder / "references" / name, truth, spacing)
            for team in range(TEAMS):
                save(folder / f"teams/{team}" / name, np.roll(truth, team + 1, team), spacing)
        return []

    return write


def scans(rng, folder, cases, shape=(190, 240, 220)):
    body = (
        sum(
            ((axis - side / 2) / (0.45 * side)) ** 2
            for axis, side in zip(np.ogrid[tuple(map(slice, shape))], shape, strict=True)
        )
        < 1
    )
    for case in range(cases):
        images = {"masks": body} | {
            name: np.where(body, rng.integers(0, 200, shape, np.int16), -1000)
            for name in ("references", *(f"teams/{team}" for team in range(TEAMS)))
        }
        for name, values in images.items():
            image = SimpleITK.GetImageFromArray(values.astype(np.int16))
            SimpleITK.WriteImage(image, placed(folder / name / f"case{case}.mha"), useCompression=True)
    return ["--evaluation-masks", "masks"]


def fields(rng, folder, cases, shape=(192, 160, 256)):
    labels, pairs = list(range(1, 14)), []
    for case in range(cases):
        pairs.append(
            {side: f"./imagesTr/Task_{case:04}_{at:04}.nii.gz" for at, side in enumerate(("fixed", "moving"))}
        )
        anatomy = blobs(rng, shape, [(label, 38 - 2 * label) for label in labels])
        for shift, name in enumerate(pairs[-1].values()):
            for kind in ("images", "labels"):
                save(folder / "references" / name.replace("images", kind), np.roll(anatomy, 2 * shift, 0))
        for team in range(TEAMS):
            waves = [np.sin(np.arange(side, dtype=np.float32) / rng.uniform(8, 30)) for side in shape]
            steps = np.einsum("i,j,k,c->ijkc", *waves, rng.normal(0, 2, 3).astype(np.float32))
            save(
                folder / f"teams/{team}/disp_{case:04}_{case:04}.nii.gz",
                steps.astype(np.float16).astype(np.float32),
            )
    methods = [{"name": name, "metric": name, "labels": labels} for name in ("sdlogj", "dice", "hd95")]
    config = {
        "task_name": "Task",
        "expected_shape": [*shape, 3],
        "evaluation_methods": methods,
        "eval_pairs": pairs,
    }
    (folder / "references/evaluation_config.json").write_text(json.dumps(config))
    return []


TUMOURS = [(2, 30), (3, 16), (1, 9), (3, 5), (3, 4)]
INPUTS = {
    "autopet-2022": masks((400, 400, 326), (2.04, 2.04, 3), [(1, radius) for radius in (12, 8, 6, 4, 3)]),
    "brats": masks((240, 240, 155), (1, 1, 1), TUMOURS),
    "brats-2023-gli": masks((240, 240, 155), (1, 1, 1), TUMOURS),
    "isles-2022": masks((112, 112, 73), (2, 2, 2), [(1, radius) for radius in (10, 5, 3, 3)]),
    "kits23": masks((512, 512, 200), (0.8, 0.8, 1.5), [(1, 45), (1, 40), (2, 20), (3, 8)]),
    "learn2reg": fields,
    "synthrad-2023": scans,
    "topcow-2024": masks((160, 120, 70), (0.35, 0.35, 0.6), [(label, 7) for label in (*range(1, 13), 15)]),
}

CASES = dict.fromkeys(INPUTS, 4) | {"brats": 20, "isles-2022": 150, "kits23": 16, "synthrad-2023": 16}


def run():
    figures = []
    for name, write in INPUTS.items():
        script = Path(os.environ.get("EVENHAND_OFFICIAL", "."), name).absolute()
        if not script.is_file():
            figures.append(Figure(f"`{name}`", "its official script was not given"))
            continue
        with tempfile.TemporaryDirectory() as folder:
            options = ["--references", "references", "--predictions", "teams", "--workers", "1"]
            options += write(np.random.default_rng(0), Path(folder), CASES[name])
            command = [sys.executable, "-m", "evenhand", "evaluate", "--protocol", name, *options]
            # The first run compiles the kernels. Each has an output folder, and so a cache of scores, of its own.
            _, ours = (command_seconds([*command, "--out", out], cwd=folder) for out in ("first", "timed"))
            theirs = command_seconds([script, folder], cwd=folder)
        goal = 10 if theirs > CASES[name] * TEAMS else 1
        measured = f"{theirs / ours:.1f}x ({ours:.1f} s against {theirs:.0f} s)"
        figures.append(Figure(f"`{name}`, {CASES[name]} cases", measured, f"{goal}x", theirs / ours >= goal))
    return figures
