import csv
import json
import math

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import pdist

from evenhand import score
from evenhand.geometry.components import find_components, longest_diameter
from evenhand.geometry.masks import Runs, encode

REGIONS = {"et": [3], "rc": [4], "tc": [1, 3], "wt": [1, 2, 3]}
BRATS = """
import contextlib, io, json, pathlib, sys
import pandas
from brats_evaluation import config_path, evaluate_single_exam, parse_mets_results
from panoptica import Panoptica_Evaluator
root = pathlib.Path(sys.argv[1])
evaluator = Panoptica_Evaluator.load_from_config(str(config_path("mets")))
exams = [
    evaluate_single_exam(str(root / "pred" / path.name), str(path), path.name[:-7], evaluator)
    for path in sorted((root / "ref").iterdir())
]
assert not [exam for exam in exams if "error" in exam], exams
(root / "all.json").write_text(json.dumps({"metrics": exams}))
parse_mets_results(root / "all.json", 20, 0.1, root / "all.csv")
print(json.dumps([exams, pandas.read_csv(root / "all.csv").to_dict("records")[:-3]]))
"""
WHOLE = {
    "dice": "global_bin_dsc",
    "hd95": "global_bin_hd95",
    "nsd": "global_bin_nsd",
    "false_positives": "fp",
    "lesion_f1": "rq",
}
LESION_WISE = {"dice": "lesionwise_dsc_mean", "hd95": "lesionwise_hd95_mean", "nsd": "lesionwise_nsd_mean"}


def brats_values(root, kind, **options):
    """The convention's own values, before any is replaced for the sake of a ranking."""
    metrics = [*WHOLE, *(f"{kind}_{name}" for name in LESION_WISE)]
    result = score(
        root / "ref",
        root / "pred",
        convention="brats",
        regions=REGIONS,
        lesions=list(REGIONS),
        metrics=metrics,
        **options,
    )
    assert result.problems.is_empty()
    values = {(case, region, metric): value for _, case, region, metric, value in result.scores.rows()}
    return {key: math.nan if value is None else value for key, value in values.items()}


def close(value):
    return pytest.approx(value, abs=1e-5, rel=0, nan_ok=True)


def test_real_metastases_match_the_official_results(shared_data, in_process):
    found = brats_values(shared_data / "masks/metastases", "matched")
    official = shared_data / "platforms/brats"
    for exam in json.loads((official / "sample_mets_metrics.json").read_text())["metrics"]:
        for region in REGIONS:
            for metric, name in WHOLE.items():
                assert found[exam["subject_name"][:-7], region, metric] == close(exam[region][name])
    for row in list(csv.DictReader((official / "sample_mets_summary.csv").read_text().splitlines()))[:4]:
        for region in REGIONS:
            for metric, name in LESION_WISE.items():
                expected = float(row[f"{name}_{region}"] or "nan")
                assert found[row["subject_id"][:-7], region, f"matched_{metric}"] == close(expected)


def test_random_and_empty_lesions_match_brats_evaluation(tmp_path, save, peers_python, in_process):
    rng = np.random.default_rng(0)
    for case in range(9):
        fields = [ndimage.gaussian_filter(rng.normal(size=(30, 34, 26)), 1.5) for _ in range(2)]
        fields[1] = fields[0] + (0.3, 0.8, 3)[case % 3] * fields[1]
        reference, prediction = (np.digitize(f / f.std(), [1.5, 1.9, 2.2]).astype(np.uint8) for f in fields)
        if case in (5, 7):
            reference[:] = 0
        if case in (6, 7):
            prediction[:] = 0
        if case == 8:
            prediction[reference > 0] = 0
        spacing = rng.uniform(0.5, 2.5, 3) if case else (1, 1, 1)
        save(tmp_path / f"ref/c{case}.nii.gz", reference, spacing)
        save(tmp_path / f"pred/c{case}.nii.gz", prediction, spacing)
    found = brats_values(tmp_path, "lesion")
    for exam, row in zip(*peers_python(BRATS, tmp_path), strict=True):
        for region in REGIONS:
            expected = {metric: exam[region][name] for metric, name in WHOLE.items()}
            expected |= {f"lesion_{metric}": row[f"{name}_{region}"] for metric, name in LESION_WISE.items()}
            assert {metric: found[row["subject_id"], region, metric] for metric in expected} == close(
                expected
            )


@pytest.mark.parametrize("seed", range(18))
def test_components_match_scipy_and_diameters_match_all_pairs(shapes, seed):
    mask, _, spacing = shapes(seed)
    expected, count = ndimage.label(mask, np.ones((3, 3, 3)) if mask.ndim == 3 else None)
    found = find_components(encode(mask).mask)
    assert np.array_equal(Runs(found.mask, found.of_run + 1).dense(), expected)
    for index in np.argsort(-found.sizes)[: min(count, 3)]:
        part = expected == index + 1
        ends = np.argwhere(part & ~ndimage.binary_erosion(part, np.ones((1,) * (mask.ndim - 1) + (3,))))
        if len(ends) < 6000:
            diameter = pdist(ends * spacing).max(initial=0) + min(spacing)
            assert longest_diameter(found.part(index), spacing) == close(diameter)


def test_detection_maps_give_the_counts_and_the_froc_worked_out_by_hand(tmp_path, save, in_process):
    def scan(*cubes, dtype=np.float32):
        array = np.zeros((40, 8, 8), dtype)
        for place, value in cubes:
            array[place : place + 4, 2:6, 2:6] = value
        return array

    truths = [scan((0, 1), (10, 2)), scan((0, 1), (20, 1)), scan(), scan()]
    maps = [scan((1, 0.9), (10, 0.3), (30, 0.5)), scan((0, 0.6)), scan((5, 0.7)), scan()]
    maps[0][11, 3, 3] = 0.4
    for case, (truth, found) in enumerate(zip(truths, maps, strict=True)):
        save(tmp_path / f"ref/{case}.nii", truth)
        save(tmp_path / f"teams/whole/{case}.nii", found)
        if case != 2:
            save(tmp_path / f"teams/withholding/{case}.nii", found)
    result = score(tmp_path / "ref", tmp_path / "teams", task="detection")
    means = {(team, metric): value for _, metric, team, value, *_ in result.means.rows()}
    for team in ("whole", "withholding"):
        assert means[team, "lesion_sensitivity"] == 0.75
        assert means[team, "false_positives"] == 0.5
        assert (means[team, "patient_sensitivity"], means[team, "patient_specificity"]) == (1, 0.5)
    curves = dict(result.froc.group_by("team").agg("sensitivity").rows())
    assert curves["whole"] == [0.25, 0.5, 0.75, 0.75, 0.75, 0.75, 0.75]
    assert curves["withholding"] == [0, 0.5, 0.75, 0.75, 0.75, 0.75, 0.75]
    assert result.cases["tumour_count"].to_list() == [2, 2, 0, 0]
    assert result.cases["tumour_size_mm"].to_list() == [close(3 * 3**0.5 + 1)] * 2 + [None] * 2
