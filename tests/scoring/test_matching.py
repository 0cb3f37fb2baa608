"""The matcher against enumeration, and its rules on small examples."""

import itertools

import numpy as np
import pytest
from scipy import ndimage

import evenhand
from evenhand import metrics
from evenhand.geometry import matching
from evenhand.geometry.components import find_components, longest_diameter, longest_diameters
from evenhand.geometry.masks import dilated, encode
from evenhand.geometry.matching import Links, assigned


def random_links(seed, objects=4, candidates=5):
    rng = np.random.default_rng(seed)
    rows, columns = (rng.random((objects, candidates)) < 0.45).nonzero()
    return Links(rows, columns, rng.uniform(0.01, 1, len(rows))), rng.random(candidates)


def one_to_one(links):
    for size in range(5):
        for chosen in map(list, itertools.combinations(range(len(links.value)), size)):
            if len(set(links.reference[chosen])) == len(set(links.predicted[chosen])) == size:
                yield chosen


@pytest.mark.parametrize("seed", range(15))
def test_each_assignment_is_the_best_of_all_by_its_own_measure(seed, monkeypatch):
    links, confidences = random_links(seed)
    turns = np.argsort(-confidences)
    measures = {
        "optimal": lambda at: (len(at), links.value[at].sum()),
        "total-overlap": lambda at: links.value[at].sum(),
        "greedy": lambda at: sorted(links.value[at], reverse=True),
        "confidence": lambda at: [links.value[at][links.predicted[at] == turn].sum() for turn in turns],
    }
    for block in (2**20, 1):  # the second takes the way of large problems
        monkeypatch.setattr(matching, "_BLOCK", block)
        for assignment, measure in measures.items():
            chosen = np.flatnonzero(assigned(links, assignment, confidences)).tolist()
            assert chosen == max(one_to_one(links), key=measure), assignment


@pytest.mark.parametrize("shape", [(9, 14, 12), (30, 25)])
def test_connectivity_dilation_and_diameters_match_scipy(shape):
    voxels = np.random.default_rng(0).random(shape) < 0.01 * (1 + 9 * (len(shape) == 2))
    mask, rank = encode(voxels).mask, len(shape)
    for steps in (1, 2):
        grown = ndimage.binary_dilation(voxels, ndimage.generate_binary_structure(rank, 2), steps)
        assert (dilated(mask, steps).dense() == grown).all()
        for axes in range(1, rank + 1):
            labels = ndimage.label(grown, ndimage.generate_binary_structure(rank, axes))[0]
            parts = find_components(mask, axes, steps)
            assert parts.sizes.tolist() == np.bincount(labels[voxels])[1:].tolist()
    spacing = (3, 0.7, 1.1)[-rank:]
    one_by_one = [longest_diameter(parts.part(index), spacing) for index in range(len(parts.sizes))]
    assert longest_diameters(parts, spacing) == pytest.approx(one_by_one)


LESION = [[1] * 10 + [0] * 4]
SPLIT = [[0.9] * 3 + [0] + [0.1] * 6 + [0] * 4]


def test_the_confident_candidate_takes_the_lesion():
    references, maps = {"a": LESION}, {"a": SPLIT}
    result = evenhand.score(references, maps, task="detection", metrics=["froc"])
    assert result.froc["sensitivity"].to_list() == [1] * 7
    by_overlap = evenhand.score(
        references, maps, task="detection", metrics=["froc"], matching={"assignment": "greedy"}
    )
    assert by_overlap.froc["sensitivity"].to_list() == [0, 0, 0, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("settings", "found", "false"),
    [
        ({}, 1, 1),
        ({"repeats": "ignored"}, 1, 0),
        ({"assignment": "many-to-one"}, 1, 0),
        ({"criterion": "iou", "threshold": 0.6}, 1, 1),
        ({"criterion": "iou", "threshold": "0.61"}, 0, 2),
        ({"criterion": "distance", "threshold": 2}, 1, 1),
        ({"criterion": "distance", "threshold": 1.9}, 0, 2),
        ({"criterion": "centre", "repeats": "ignored"}, 1, 0),
    ],
)
def test_a_lesion_that_is_predicted_in_two_pieces(settings, found, false):
    masks = LESION, np.array(SPLIT) > 0
    assert metrics.lesion_sensitivity(*masks, matching=settings) == found
    assert metrics.false_positives(*masks, matching=settings) == false


def test_dilation_joins_the_references_parts_and_their_pieces_are_scored_together():
    rule = {"criterion": "overlap", "assignment": "many-to-one", "dilation": 1}
    reference, prediction = [[1, 1, 0, 1, 1, 0, 0, 0, 0]], [[1, 0, 1, 1, 0, 1, 0, 0, 1]]
    assert (
        metrics.lesion_dice(reference, prediction, matching=rule, min_lesion_volume=0) == (2 * 2 / 8 + 0) / 2
    )
    assert metrics.lesion_sensitivity([[1, 0, 0]], [[0, 1, 0]], matching=rule) == 1
    assert metrics.lesion_sensitivity([[1, 0, 0]], [[0, 1, 0]], matching={"criterion": "overlap"}) == 0


def test_a_candidate_on_an_excluded_finding_is_not_false():
    given = {"a": [[1, 0, 0, 0, 0]]}, {"a": [[1, 0, 1, 0, 1]]}
    options = {"metrics": ["false_positives", "lesion_f1", "panoptic_quality"], "regions": {"tumour": 1}}
    result = evenhand.score(*given, excluded={"a": [[1, 0, 1, 0, 0]]}, **options)
    assert result.means["value"].to_list() == [1, 2 / 3, 2 / 3]


@pytest.mark.parametrize(
    "settings",
    [
        {"criterion": "near"}, {"threshold": 2}, {"threshold": "x"}, {"criterion": "overlap", "threshold": 1},
        {"assignment": "best"}, {"connectivity": 5}, {"connectivity": 26}, {"dilation": 1.5}, {"dilation": 99},
        {"treshold": 1}, "iou", {"criterion": "distance", "assignment": "total-overlap"},
    ],
)  # fmt: skip
def test_a_rule_that_cannot_be_is_refused(settings):
    with pytest.raises(evenhand.InputError):
        evenhand.score(LESION, LESION, metrics=["lesion_f1"], matching=settings)


def test_the_methods_state_the_rule_that_the_flag_gave(cli, save, tmp_path, in_process):
    for folder in ("ref", "pred/A"):
        save(tmp_path / folder / "c.nii.gz", np.ones((3, 3, 3), np.uint8))
    rule = ["--matching", "criterion=iou,threshold=0.25", "--matching", "connectivity=18"]
    assert (
        cli("score", "--references", "ref", "--predictions", "pred", "--metric", "lesion_f1", *rule).status
        == 0
    )
    assert cli("report", "evenhand-out", "--out", "again").status == 0
    sentence = (
        "with 18 neighbours, matched one to one for the most pairs and found at an IoU of at least 0.25"
    )
    assert sentence in (tmp_path / "again/report.html").read_text("utf-8")
