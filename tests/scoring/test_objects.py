"""Instances, points and boxes in the files that challenges use, against the tools that define their metrics."""

import json

import numpy as np
import polars as pl
import pytest
from PIL import Image
from scipy import ndimage

import evenhand
from evenhand.core.reading import Ambiguous


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        np.save(path, content) if path.suffix == ".npy" else Image.fromarray(content).save(path)
    else:
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def means(result, team="A"):
    return dict(result.means.filter(team=team).select("metric", "value").rows())


def problems(result):
    return result.problems.select("team", "case", "problem").rows()


# Instances


def cells(seed, shift=0):
    """Touching cells, numbered at random, on a background."""
    seeds = np.zeros((48, 48), np.uint16)
    places = np.random.default_rng(seed).integers(4, 44, (2, 14))
    rng = np.random.default_rng([seed, shift])
    seeds[*(places + rng.integers(-shift, shift + 1, places.shape))] = rng.permutation(14) + 1
    distance, nearest = ndimage.distance_transform_edt(seeds == 0, return_indices=True)
    return seeds[*nearest] * (distance < 6)


def test_instances_match_panoptica(tmp_path, peers_python):
    reference, prediction = (np.stack([cells(seed, shift) for seed in range(3)]) for shift in (0, 3))
    files = write(tmp_path / "ref.npy", reference), write(tmp_path / "A.npy", prediction)
    script = """
import json, sys, numpy as np, panoptica as p
matcher = p.NaiveThresholdMatching(matching_threshold=0.5 + 1e-9)
judge = p.Panoptica_Evaluator(expected_input=p.InputType.UNMATCHED_INSTANCE, instance_matcher=matcher)
results = [judge.evaluate(b, a, verbose=False)["ungrouped"] for a, b in zip(*map(np.load, sys.argv[1:]))]
print(json.dumps([[float(result.rq), float(result.pq)] for result in results]))
"""
    result = evenhand.score(*files, task="instances", metrics=["lesion_f1", "panoptic_quality"])
    assert result.scores["value"].to_list() == pytest.approx(np.ravel(peers_python(script, *map(str, files))))


def test_renumbered_labels_get_a_question_and_then_their_panoptic_quality(tmp_path, in_process):
    reference = cells(0)
    write(tmp_path / "ref/p0.png", reference)
    write(tmp_path / "pred/A/p0.png", (15 - reference) * (reference > 0))
    write(tmp_path / "pred/blob/p0.png", (reference > 0).astype(np.uint8))
    folders = tmp_path / "ref", tmp_path / "pred"
    with pytest.raises(Ambiguous, match='task="instances"'):
        evenhand.score(*folders)
    result = evenhand.score(*folders, task="instances")
    assert [means(result, team)["panoptic_quality"] for team in ("A", "blob")] == [1, 0]
    assert means(evenhand.score(*folders, task="segmentation"))["dice"] == 0
    assert means(evenhand.score({"a": reference}, {"A": {"a": reference}}))["dice"] == 1


def test_a_stack_with_classes_pools_each_class_and_a_bad_stack_stops_no_other(tmp_path):
    numbers = np.array([[[1, 1, 2, 2, 0, 0]], [[5, 5, 0, 0, 0, 0]]])
    reference = np.stack([numbers, np.where(numbers == 2, 2, numbers > 0)], axis=-1)
    write(tmp_path / "ref.npy", reference)
    write(tmp_path / "pred/A.npy", np.stack([3 * numbers, numbers > 0], axis=-1))
    write(tmp_path / "pred/short/masks.npy", reference[:1])
    write(tmp_path / "pred/junk.npy", "no array")
    np.save(tmp_path / "pred/pickled.npy", np.array([{}]))
    result = evenhand.score(tmp_path / "ref.npy", tmp_path / "pred")
    assert result.means.filter(team="A", metric="pooled_pq").select("region", "value").rows() == [
        ("1", 0.8),
        ("2", 0),
    ]
    assert {(team, kind) for team, _, kind in problems(result)} == {
        ("short", "shape"), ("junk", "unreadable"), ("pickled", "unreadable"),
    }  # fmt: skip
    assert evenhand.rank(result, metrics=["pooled_pq"]).leaderboard.row(0, named=True)["score"] == 0.4
    together = evenhand.score(tmp_path / "ref.npy", tmp_path / "pred/A.npy", regions={"all": "*"})
    assert means(together)["panoptic_quality"] == 1


# Points

HEAD = "seriesuid,coordX,coordY,coordZ"


@pytest.fixture
def nodules(tmp_path):
    write(
        tmp_path / "annotations.csv", f"{HEAD},diameter_mm\n1.2.1,0,0,0,10\n1.2.1,50,0,0,4\n1.2.2,-20,5,5,6\n"
    )
    write(tmp_path / "excluded.csv", f"{HEAD},diameter_mm\n1.2.2,100,0,0,-1\n")
    write(tmp_path / "scans.csv", "1.2.1\n1.2.2\n1.2.3\n1.2.4\n")
    rows = [
        "1.2.1,4,0,0,0.9",
        "1.2.1,1,0,0,0.8",
        "1.2.1,53,0,0,0.7",
        "1.2.2,104,0,0,0.95",
        "1.2.2,-20,5,6,0.5",
    ]
    write(tmp_path / "teams/A.csv", "\n".join([f"{HEAD},probability", *rows, "1.2.3,0,0,0,0.6"]))
    return tmp_path / "annotations.csv", tmp_path / "teams"


def test_points_in_luna16s_files_give_the_froc_worked_out_by_hand(nodules, tmp_path):
    options = {"excluded": tmp_path / "excluded.csv", "matching": {"assignment": "many-to-one"}}
    result = evenhand.score(*nodules, cases=tmp_path / "scans.csv", **options)
    assert result.froc["sensitivity"].to_list() == pytest.approx([1 / 3, 1 / 3, *[2 / 3] * 5])
    assert means(result)["froc_score"] == pytest.approx(12 / 21)
    assert means(result)["false_positives"] == 2 / 4
    assert result.detections.filter(case="1.2.1").select("size_mm", "detected").rows() == [(10, 1), (4, 0)]
    assert any("references do not list" in answer for answer in evenhand.score(*nodules).answers)


def test_a_bad_file_of_points_is_its_teams_problem_alone(nodules, tmp_path):
    bad = {
        "nothing": f"{HEAD},probability\n",
        "words": f"{HEAD}\n1.2.1,a,0,0\n",
        "gap": f"{HEAD}\n1.2.1,,0,0\n1.2.2,1,1,1\n",
        "flat": "seriesuid,x,y\n1.2.1,0,0\n",
        "other": f"{HEAD}\nscan,0,0,0\n",
        "crowded": HEAD + "\n1.2.1,0,0,0" * 20_001,
        "blank": "",
    }
    for team, text in bad.items():
        write(tmp_path / f"teams/{team}.csv", text)
    result = evenhand.score(*nodules)
    assert [(team, kind) for team, case, kind in problems(result) if case == "1.2.1"] == [
        ("blank", "unreadable"), ("crowded", "too large"), ("flat", "shape"), ("gap", "invalid values"),
        ("other", "missing"), ("words", "unreadable"),
    ]  # fmt: skip
    assert ("gap", "1.2.2", "invalid values") not in problems(result)
    assert [means(result, team)["pooled_f1"] for team in ("A", "nothing")] == [4 / 8, 0]


def test_grand_challenges_points_against_a_reference_of_all_cases(tmp_path):
    write(tmp_path / "truth.json", {"001.tiff": [[0.1, 0.1, 0], [0.5, 0.5, 0]], "002.tiff": []})
    marks = [([0.105, 0.1, 0], "mitotic figure"), ([0.5, 0.5, 0], "other"), ([0.9, 0.9, 0], "mitotic figure")]
    points = [{"point": point, "name": name, "probability": 0.8} for point, name in marks]
    write(
        tmp_path / "teams/A/001.json", {"type": "Multiple points", "points": points, "version": {"major": 1}}
    )
    write(tmp_path / "teams/A/002.json", {"type": "Multiple points", "points": []})
    given, rule = (tmp_path / "truth.json", tmp_path / "teams"), {"threshold": 0.0075}
    assert means(evenhand.score(*given, matching=rule))["pooled_f1"] == 4 / 5
    assert (
        means(evenhand.score(*given, matching=rule, regions={"mitosis": "mitotic figure"}))["pooled_f1"]
        == 2 / 4
    )


def test_points_in_another_order_get_a_question_and_landmarks_do_not(tmp_path, in_process):
    for case in range(3):
        points = pl.DataFrame(np.random.default_rng(case).uniform(0, 100, (5, 3)), list("xyz"), orient="row")
        for folder, rows in (("ref", points), ("any/A", points.reverse()), ("same/A", points + 1)):
            write(tmp_path / folder / f"c{case}.csv", rows.write_csv())
    with pytest.raises(Ambiguous, match='task="points"'):
        evenhand.score(tmp_path / "ref", tmp_path / "any")
    for task in ("points", "detection"):
        result = evenhand.score(tmp_path / "ref", tmp_path / "any", task=task)
        assert means(result)["lesion_f1"] == means(result)["pooled_f1"] == 1
        assert any("No distance was given" in answer for answer in result.answers)
    assert means(evenhand.score(tmp_path / "ref", tmp_path / "same")) == {"tre": pytest.approx(3**0.5)}


def test_a_users_metric_gets_the_points_and_their_confidences():
    @evenhand.metric(direction="lower")
    def surest_x(reference, prediction, *, confidence):
        return abs(prediction[confidence.argmax(), 0] - reference[0, 0])

    references = pl.DataFrame({"case": ["a"], "x": [1.0], "y": [0.0]})
    team = pl.DataFrame({"case": "a", "x": [2.0, 8.0], "y": 0.0, "score": [0.1, 0.9]})
    assert means(evenhand.score(references, {"A": team}, task="points", metrics=[surest_x])) == {
        "surest_x": 7
    }


# Boxes


def coco_files(folder, seed):
    """With crowds, tied scores, whole-number boxes whose IoUs tie, a class with no object, and over 100 candidates."""
    rng, annotations, results = np.random.default_rng(seed), [], []
    for image in range(1, 13):
        for _ in range(rng.integers(0, 7)):
            box = np.array([*rng.integers(0, 30, 2), *rng.integers(4, 16, 2)])
            entry = {"image_id": image, "category_id": int(rng.integers(1, 3))}
            extras = {
                "id": len(annotations) + 1,
                "area": int(box[2] * box[3]),
                "iscrowd": int(rng.random() < 0.15),
            }
            annotations.append(entry | extras | {"bbox": box.tolist()})
            for _ in range(120 if len(annotations) == 3 else rng.integers(0, 4)):
                moved = box + rng.integers(-2, 3, 4) * (rng.random(4) < 0.6)
                wrong = {"category_id": int(rng.integers(1, 4))} if rng.random() < 0.1 else {}
                results.append(entry | wrong | {"bbox": moved.tolist(), "score": round(rng.random(), 1)})
    images = [{"id": image, "file_name": f"x{image}.png"} for image in range(1, 13)]
    categories = [
        {"id": index, "name": name} for index, name in enumerate(["caries", "cyst/abscess", "none"], 1)
    ]
    reference = {"info": {}, "images": images, "categories": categories, "annotations": annotations}
    return write(folder / "truth.json", reference), write(folder / "teams/A.json", results)


@pytest.mark.parametrize("seed", range(6))
def test_map_equals_pycocotools(seed, tmp_path):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    files = coco_files(tmp_path, seed)
    truth = COCO(files[0])
    peer = COCOeval(truth, truth.loadRes(str(files[1])), "bbox")
    peer.evaluate(), peer.accumulate(), peer.summarize()
    names = ["mAP", "mean_ap(to_iou=0.5)", "mean_ap(from_iou=0.75, to_iou=0.75)"]
    result = evenhand.score(*files, metrics=names)
    assert result.overall["mean_of_regions"].to_list() == pytest.approx(peer.stats[:3], abs=1e-12)
    assert evenhand.rank(result, resamples=0).leaderboard["score"].item() == pytest.approx(
        peer.stats[0], abs=1e-12
    )


@pytest.mark.parametrize(
    "table",
    [
        "case,x_min,y_min,z_min,x_max,y_max,z_max,score\na,0,0,0,4,4,3,0.9",
        "case,x1,y1,z1,x2,y2,z2\na,0,0,0,4,4,3",
        "case,x,y,z,width,height,depth\na,0,0,0,4,4,3",
        "case,center_x,center_y,center_z,w,h,d\na,2,2,1.5,4,4,3",
    ],
)
def test_boxes_in_3d_from_each_kind_of_table(table, tmp_path):
    write(tmp_path / "truth.csv", "case,x_min,y_min,z_min,x_max,y_max,z_max\na,0,0,0,4,4,4\nb,,,,,,\n")
    result = evenhand.score(tmp_path / "truth.csv", write(tmp_path / "A.csv", table))
    assert means(result) == {"lesion_sensitivity": 1, "false_positives": 0, "mean_ap": pytest.approx(0.6)}
    assert result.means["cases"].to_list() == [1, 2, 2]


def test_bad_boxes_are_listed_and_a_stored_result_is_verified(tmp_path, cli):
    truth, _ = coco_files(tmp_path, 0)
    box = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 1, 1], "score": 1}
    bad = {
        "class": [box | {"category_id": 9}],
        "side": [box | {"bbox": [0, 0, -1, 1]}],
        "short": [box | {"bbox": [1]}],
    }
    for team, content in (bad | {"none": [], "cut": '[{"image', "number": "3"}).items():
        write(tmp_path / f"teams/{team}.json", content)
    assert cli("score", "--references", truth, "--predictions", "teams").status == 0
    assert pl.read_csv("evenhand-out/problems.csv").filter(case="x1").select("team", "problem").rows() == [
        ("class", "unknown labels"), ("cut", "unreadable"), ("number", "unreadable"), ("short", "unreadable"),
        ("side", "invalid values"),
    ]  # fmt: skip
    assert cli("verify", "evenhand-out", "--out", "checked").status == 0


@pytest.mark.parametrize(
    "row", ["case,x_min,y_min,x_max,y_max\r2,0,0,4,4", "image_id,x1,y1,x2,y2\n1,0,0,4,4"]
)
def test_a_table_names_cocos_images_by_name_or_by_id_as_its_heading_says(row, tmp_path):
    images = [{"id": 1, "file_name": "2.png"}, {"id": 2, "file_name": "1.png"}]
    box = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 4, 4]}
    truth = write(tmp_path / "truth.json", {"images": images, "annotations": [box]})
    assert means(evenhand.score(truth, write(tmp_path / "A.csv", row)))["mean_ap"] == 1
