"""What holds for every registered metric."""

import doctest
import itertools
import math

import nibabel
import numpy as np
import polars as pl
import pytest

import evenhand
from evenhand.core.words import name_key
from evenhand.metrics.registry import COMPUTED, METRICS, computed_from, known_metric

every_metric = pytest.mark.parametrize("metric", COMPUTED, ids=lambda metric: f"{metric.takes}-{metric.name}")
SPACING = (1.5, 2.0, 3.0)
PERFECT = {
    "net_benefit": "prevalence",
    "kernel_calibration_error": 0,
}  # where that is not the end of the range


def ladder(metric):
    """A reference, predictions from the perfect one to the worst, and the metric's options."""
    rng = np.random.default_rng(0)
    if "texts" in metric.also_takes:
        report, reports, options = ladder(evenhand.metrics.bleu)
        return [report, report], [[report, made] for made in reports], options
    if metric.takes == "evidence":  # three scans, of which the last has no lesion
        reference, maps, options = ladder(evenhand.metrics.dice)
        blank, poor = 0 * reference, maps[-1]
        return (
            [reference, reference, blank],
            [[maps[0], mask, poor * (mask is poor)] for mask in maps],
            options,
        )
    if metric.takes == "masks":
        reference = np.zeros((30, 12, 10), np.uint8)
        reference[2:8, 2:8, 2:8] = reference[12:16, 2:6, 2:6] = 1
        fair, poor = reference.copy(), np.zeros_like(reference)
        fair[2], poor[6:8, 2:8, 2:8], poor[24:27, 8:, 7:] = 0, 1, 1
        poor[20, 0, 0] = 1
        if metric.name == "patient_specificity":
            return 0 * reference, [0 * reference, poor], {"spacing": SPACING}
        return reference, [reference, fair, poor], {"spacing": SPACING}
    if metric.takes == "texts":
        report = "The left lung is clear and no pleural effusion is seen"
        return report, [report, report.replace("left", "right"), "Pleural effusion is large"], {}
    if metric.takes == "classification":
        truth = np.arange(40) % 2
        return truth, [np.where(np.arange(40) < wrong, 0.9 - 0.8 * truth, truth) for wrong in (0, 6, 30)], {}
    if metric.name.startswith("warped_"):
        labels = np.pad(np.ones((5, 5), int), 3)
        return labels, [np.full((2, 11, 11), step) for step in (0, 1, 4)], {"moving": labels}
    if metric.name == "sdlogj":
        noise = rng.normal(size=(2, 9, 9))
        return 0 * noise, [size * noise for size in (0, 0.01, 1)], {}
    shape = {"landmarks": (2, 9, 9) if metric.name == "folding" else (9, 3), "images": (9, 9, 9)}
    reference = rng.uniform(0, 0.1, shape.get(metric.takes, 40))
    noise, sign = rng.normal(size=reference.shape), -1 if metric.takes == "survival" else 1
    return reference, [sign * reference + size * noise for size in (0, 0.01, 3)], {}


@every_metric
def test_values_lie_in_range_and_fall_from_the_best_as_predictions_worsen(metric):
    reference, predictions, options = ladder(metric)
    values = [metric(reference, prediction, **options) for prediction in predictions]
    assert all(type(value) is float and metric.low <= value <= metric.high for value in values)
    perfect = PERFECT.get(metric.name, metric.best_bound)
    assert values[0] == pytest.approx(np.mean(reference) if perfect == "prevalence" else perfect)
    assert all(metric.sign * better >= metric.sign * worse for better, worse in itertools.pairwise(values))
    assert values[0] != values[-1] or metric.name == "patient_sensitivity"


@pytest.mark.parametrize(
    "metric", [m for m in COMPUTED if m.takes == "masks"], ids=lambda metric: metric.name
)
def test_an_empty_mask_gets_the_declared_value(metric):
    empty = np.zeros((8, 8, 8), bool)
    mask = np.pad(np.ones((4, 4, 4), bool), 2)
    values = [metric(mask, empty), metric(empty, mask), metric(empty, empty)]
    if metric.handles_empty:  # its value for one empty mask follows from the other
        assert np.isnan(values).tolist() == np.isnan(metric.empty).tolist()
        values[:2] = metric.empty[:2]
    assert values == pytest.approx(list(metric.empty), nan_ok=True)


@pytest.mark.parametrize("metric", computed_from("classification"), ids=lambda metric: metric.name)
def test_withholding_answers_never_helps(metric):
    truth, predictions, _ = ladder(metric)
    withheld = np.where(np.arange(40) < 6, np.nan, predictions[1])
    assert metric.sign * metric(truth, withheld) <= metric.sign * metric(truth, predictions[1]) + 1e-12


@every_metric
def test_the_docstring_has_an_example_that_runs(metric):
    example = doctest.DocTestParser().get_doctest(metric.doc, {"evenhand": evenhand}, metric.name, None, 0)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted
    assert not outcome.failed
    assert metric.meaning.endswith(".")


def write(path, metric, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(array, str):
        path.with_suffix(".txt").write_text(array)
    elif metric.takes == "landmarks":
        pl.DataFrame(array, list("xyz"), orient="row").write_csv(path.with_suffix(".csv"))
    else:
        nibabel.save(nibabel.Nifti1Image(array, np.diag([*SPACING, 1])), path.with_suffix(".nii"))


@pytest.mark.parametrize(
    "metric",
    # The tests of protocols cover survival times in files, and those of registration cover fields.
    [
        m
        for m in COMPUTED
        if m.takes != "survival" and not m.name.startswith(("folding", "sdlogj", "warped_"))
    ],
    ids=lambda metric: f"{metric.takes}-{metric.name}",
)
def test_files_give_the_array_functions_value_and_a_missing_one_is_no_better(metric, tmp_path, monkeypatch):
    from evenhand.runtime.executor import threads

    monkeypatch.setattr("evenhand.scoring.verb.processes", lambda *_: threads(1))
    reference, (*_, prediction), options = ladder(metric)
    if metric.takes in ("classification", "regression"):
        cases, column = [f"c{index}" for index in range(40)], "prediction"
        column = "probability" if metric.takes == "classification" else column
        pl.DataFrame({"case": cases, "truth": reference}).write_csv(tmp_path / "truth.csv")
        rows = pl.DataFrame({"team": "A", "case": cases, column: prediction})
        pl.concat([rows, rows[:-4].with_columns(team=pl.lit("B"))]).write_csv(tmp_path / "teams.csv")
        result = evenhand.score(tmp_path / "truth.csv", tmp_path / "teams.csv", metrics=[metric])
    elif metric.takes == "evidence":
        # The worst prediction finds half of the lesions.
        metric = metric.with_parameters(
            {name: 0.5 for name, *_ in metric.parameters if name == "sensitivity"}
        )
        for case, images in enumerate(zip(reference, prediction, strict=True)):
            for folder, image in zip(("references", "teams/A"), images, strict=True):
                write(tmp_path / folder / f"c{case}", metric, image)
        (tmp_path / "teams/B").mkdir()
        task = {"confidences": "detection", "instances": "instances"}.get(metric.kind.holding)
        given = tmp_path / "references", tmp_path / "teams"
        regions = None if "texts" in metric.also_takes or task == "instances" else {"tumour": 1}
        result = evenhand.score(*given, task=task, metrics=[metric], regions=regions)
    else:
        write(tmp_path / "references/case", metric, reference)
        write(tmp_path / "teams/A/case", metric, prediction)
        (tmp_path / "teams/B").mkdir()
        regions = {"tumour": 1} if metric.takes == "masks" else None
        result = evenhand.score(
            tmp_path / "references", tmp_path / "teams", metrics=[metric], regions=regions
        )
    if metric.name == "froc":
        given, missing = (result.froc.filter(team=team)["sensitivity"].mean() for team in "AB")
    else:
        given, missing = result.means["value"]
    assert given == pytest.approx(metric(reference, prediction, **options))
    assert math.isfinite(given)
    assert metric.worst is None if missing is None else metric.sign * missing <= metric.sign * given
    assert set(result.problems["team"]) == {"B"}


def test_metrics_that_share_a_spelling_agree_in_direction_and_range():
    seen = {}
    for metric in METRICS:
        for spelling in (metric.name, *metric.aliases):
            facts, known = (metric.direction, metric.bounds), known_metric(spelling)
            assert seen.setdefault(name_key(spelling), facts) == facts == (known.direction, known.bounds)
