import json
from contextlib import suppress

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from evenhand import InputError
from evenhand.inputs.scores import read_scores

BY_SUBJECT = {"S_001": {"Dice_ET": 0.75}, "S_002": {"Dice_ET": 0.5}}


@pytest.mark.parametrize(
    "document",
    [
        BY_SUBJECT,
        BY_SUBJECT | {"mean": {"Dice_ET": 0.625}, "partial": False},
        {"benchmark": 1, "model": 2, "dataset": 3, "results": BY_SUBJECT},
        {"S_001": {"ET": {"Dice": 0.75}}, "S_002": {"ET": {"Dice": 0.5}}},
        {"Dice": {"ET": {"S_001.npy": 0.75, "S_002.npy": 0.5, "avg": 0.625, "Dice_90": 0.6}}},
        [{"subject_id": "S_001", "Dice_ET": 0.75}, {"subject_id": "S_002", "Dice_ET": 0.5}],
        {
            "agg_dict": {"Labels": {0: "ET"}, "Dice": {0: 0.625}},
            "results_dict": {
                "Labels": {0: "ET", 1: "ET"},
                "Dice": {0: 0.75, 1: 0.5},
                "case": {0: "S_001", 1: "S_002"},
            },
        },
    ],
)
def test_the_shapes_that_benchmarks_write(write, cells, document):
    assert cells(read_scores(write("a/results.yaml", yaml.safe_dump(document)))) == {
        ("a", "S_001", "ET", "Dice"): 0.75,
        ("a", "S_002", "ET", "Dice"): 0.5,
    }


def test_json_in_a_yaml_file_and_the_copy_beside_it(write, cells, tmp_path):
    results = {"00001-000": {"mse": 1e-05}, "00002-000": {"mse": float("nan")}}
    write("a/results.yaml", json.dumps(results))
    write(
        "a/result-info.yaml", yaml.safe_dump({"benchmark": 1, "model": 2, "dataset": 3, "results": results})
    )
    assert cells(read_scores(tmp_path)) == {("a", "00001-000", "", "mse"): 1e-05}


def test_a_penalised_subject_is_missing(write, cells):
    results = {"S_001": {"Dice_ET": 0.5, "Hausdorff95_ET": 3}, "S_002": {"Dice_ET": 0, "Hausdorff95_ET": 374}}
    assert {key[1] for key in cells(read_scores(write("results.yaml", yaml.safe_dump(results))))} == {"S_001"}


@pytest.mark.parametrize(
    "document",
    [
        {"AUC": 0.9, "Accuracy": 0.8},
        {"AUC": {"Atelectasis": 0.9, "Edema": 0.8}},
        {"1": {"dice": 0.9}, "2": {"dice": 0.8}},
        {str(label): {"dice": 0.9} for label in range(1, 15)},
        {"class_1": {"dice": 0.9}, "class_2": {"dice": 0.8}},
        {"dice": {"mean": 0.9, "25pc": 0.8, "50pc": 0.9, "75pc": 0.95}},
        {"dice": {"mean": 0.9, "ci95_low": 0.8, "ci95_high": 0.95}},
        {"valid": True},
    ],
)
def test_classes_and_summaries_never_become_cases(write, document):
    with pytest.raises(InputError, match="aggregates alone"):
        read_scores(write("results.yaml", yaml.safe_dump(document)))


WORDS = (
    "case results all metrics missings metric_per_case subject_name reference reference_file dice hd95 region "
    "metric value mean 0 1 007 a.nii.gz n_ref error"
)
KEYS = st.sampled_from(WORDS.split())
DOCUMENTS = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(DOCUMENTS)
def test_any_document_gives_scores_or_a_message(tmp_path_factory, document):
    path = tmp_path_factory.mktemp("any") / "metrics.json"
    path.write_text(json.dumps(document))
    with suppress(InputError):
        assert read_scores(path).tasks
