import json

import numpy as np
import polars as pl
import pytest
import SimpleITK as sitk

import evenhand

TEAMS = {"A": 0.9, "B": 0.5, "C": 0.7}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_nodules(folder):
    """Synthetic scans, some with no nodule, with repeated and tied candidates, and two with over 100."""
    rng, scans = np.random.default_rng(1), [f"1.3.6.1.4.{100 + scan}" for scan in range(11)]
    rows = {name: [] for name in ("annotations", "excluded", *TEAMS)}
    for index, scan in enumerate(scans):
        nodules, others = rng.uniform(-12, 12, (index % 4, 3)), rng.uniform(-30, 30, (2, 3))
        rows["annotations"] += [(scan, *place, rng.uniform(6, 25)) for place in nodules]
        rows["excluded"] += [(scan, *place, size) for place, size in zip(others, (-1, 7), strict=True)]
        for team, skill in TEAMS.items() if index != 5 else ():
            near = [
                place + rng.normal(0, 2.5, 3) for place in [*nodules, *others] * 2 if rng.random() < skill
            ]
            far = rng.uniform(-90, 90, (130 if index in (3, 7) else rng.integers(5), 3))
            rows[team] += [(scan, *place, round(rng.random() ** (1.2 - skill), 1)) for place in near]
            rows[team] += [(scan, *place, round(rng.random() ** (2 * skill), 1)) for place in far]
    for name, table in rows.items():
        path, last = (f"predictions/{name}", "probability") if name in TEAMS else (name, "diameter_mm")
        lines = [f"seriesuid,coordX,coordY,coordZ,{last}", *(",".join(map(str, row)) for row in table)]
        write(folder / f"{path}.csv", "\n".join(lines))
    write(folder / "seriesuids.csv", "\n".join(scans))
    return {
        "references": folder / "annotations.csv",
        "excluded": folder / "excluded.csv",
        "cases": folder / "seriesuids.csv",
    }


def write_mitoses(folder):
    """Synthetic points so crowded that they compete for detections, of which some are under the team's threshold."""
    rng, truth = np.random.default_rng(2), {}
    for image in range(1, 9):
        figures = rng.uniform(0, 0.03, (image % 4 * 3, 2))
        truth[f"{image:03}.tiff"] = [[*place, 0] for place in figures]
        for team, skill in TEAMS.items():
            near = [place + rng.normal(0, 0.004, 2) for place in figures if rng.random() < skill]
            points = [
                {"point": [*place, 0], "probability": sure, "name": "non-" * (sure < 0.2) + "mitotic figure"}
                for place in [*near, *rng.uniform(0, 0.05, (2, 2))] * (image != 2)
                for sure in [rng.random()]
            ]
            document = {"type": "Multiple points", "points": points, "version": {"major": 1, "minor": 0}}
            write(folder / f"predictions/{team}/{image:03}.json", json.dumps(document))
    write(folder / "ground-truth.json", json.dumps(truth))
    return {"references": folder / "ground-truth.json"}


def write_nuclei(folder):
    """Synthetic nuclei that touch. Predicted ones are shifted, halved, lost, or wholly or partly of another class."""
    rng = np.random.default_rng(3)
    stacks = {name: np.zeros((7, 10, 32, 2), np.uint16) for name in ("labels", *TEAMS)}
    for patch, site in np.ndindex(6, 7):
        kind, left = rng.integers(1, 7), 4 * site
        stacks["labels"][patch, 2:8, left : left + 4] = (3 * site + 1, kind) if patch else 0
        for team, skill in TEAMS.items():
            shift, rows, guess = rng.random() > skill, rng.choice([0, 3, 5, 6, 6, 6]), rng.integers(1, 7)
            nucleus = stacks[team][patch, 2 : 2 + rows, left + shift : left + shift + 4]
            nucleus[:] = 20 - site, kind
            nucleus[: rng.choice([1, 6]) * (rng.random() > skill), :, 1] = guess
    (folder / "predictions").mkdir(parents=True)
    for name, stack in stacks.items():
        np.save(folder / ("predictions" if name in TEAMS else "") / f"{name}.npy", stack)
    return {"references": folder / "labels.npy"}


def write_tumours(folder):
    """Synthetic masks whose voxels differ in size. Some have no nodes, and two predictions are empty."""
    rng = np.random.default_rng(4)
    for case in range(6):
        truth = rng.integers(0, 2 + (case % 3 > 0), (3, 5, 5))
        masks = {"references": truth}
        for team, skill in TEAMS.items():
            found = np.where(rng.random(truth.shape) < skill, truth, rng.integers(0, 3, truth.shape))
            masks[f"predictions/{team}"] = found * ((team, case) not in [("A", 1), ("B", 3)])
        for name, values in masks.items():
            image = sitk.GetImageFromArray(values.astype(np.uint8))
            image.SetSpacing((0.5 + case / 4, 0.98, 1 + case % 3))
            (folder / name).mkdir(parents=True, exist_ok=True)
            sitk.WriteImage(image, folder / name / f"CHB-{case:03}.nii.gz")
    return {"references": folder / "references"}


def write_teeth(folder):
    """Synthetic boxes with three classes each. Candidates are shifted, repeated, tied and partly misnamed."""
    rng, counts = np.random.default_rng(5), (4, 8, 4)
    truth = {
        f"categories_{n}": [{"id": id, "name": str(id + 1)} for id in range(count)]
        for n, count in enumerate(counts, 1)
    }
    truth["images"] = [{"id": id, "file_name": f"test_{9 - id}.png"} for id in range(1, 7)]
    truth["annotations"], boxes = [], {team: [] for team in TEAMS}
    for index in range(14):
        image, low, ids = index % 6 + 1, rng.uniform(0, 200, 2), rng.integers(counts)
        if image < 6:
            entry = {"id": index + 1, "image_id": image, "bbox": [*low, 40, 80], "area": 3200, "iscrowd": 0}
            truth["annotations"].append(entry | {f"category_id_{n}": int(id) for n, id in enumerate(ids, 1)})
        for team, skill in [*TEAMS.items()] * rng.integers(1, 3):
            (x, y), named = (
                low + rng.normal(0, 3 / skill, 2),
                np.where(rng.random(3) < skill, ids, rng.integers(counts)),
            )
            corners = [[x + across, y + down, image] for across in (0, 40) for down in (0, 80)]
            boxes[team].append(
                {
                    "name": " - ".join(map(str, named)),
                    "corners": corners,
                    "probability": round(rng.random(), 1),
                }
            )
    for team, own in boxes.items():
        write(
            folder / f"predictions/{team}/abnormal-teeth-detection.json",
            json.dumps({"type": "Multiple 2D bounding boxes", "boxes": own}),
        )
    write(folder / "truth.json", json.dumps(truth))
    return {"references": folder / "truth.json"}


WRITERS = {
    **dict.fromkeys(("dentex-quadrant", "dentex-enumeration", "dentex-diagnosis"), write_teeth),
    "luna16": write_nodules,
    "midog": write_mitoses,
    "conic": write_nuclei,
    "hecktor-segmentation": write_tumours,
}


@pytest.mark.parametrize("name", WRITERS)
def test_figures_and_places_equal_the_official_code(name, tmp_path, official):
    inputs, expected = WRITERS[name](tmp_path), official(name)
    result = evenhand.evaluate(protocol=name, predictions=tmp_path / "predictions", workers=1, **inputs)
    figures = {f"{team} {figure}": value for team, figure, value in result.official.rows()}
    assert figures == pytest.approx(expected["figures"], abs=1e-6)
    assert result.leaderboard["team"].to_list() == expected["order"]
    scores = {" ".join(row[:3]): row[3] for row in result.scores["team", "case", "metric", "value"].rows()}
    per_case = expected.get("scores", {})
    assert {key: scores.get(key, 0) for key in per_case} == pytest.approx(per_case, abs=1e-6)


def test_a_submission_may_come_as_the_platforms_jobs(tmp_path, official):
    inputs, team, jobs = write_mitoses(tmp_path), tmp_path / "predictions/A", []
    for number, file in enumerate(sorted(team.iterdir(), reverse=True)):
        write(team / f"job-{number}/output/points.json", file.read_text())
        file.unlink()
        image = {"image": {"name": f"{file.stem}.tiff"}, "interface": {"slug": "crop"}}
        output = {"interface": {"slug": "points", "relative_path": "points.json"}}
        jobs.append({"pk": f"job-{number}", "inputs": [image], "outputs": [output]})
    write(team / "predictions.json", json.dumps(jobs))
    for predictions in (team, team.parent):
        result = evenhand.evaluate(protocol="midog", predictions=predictions, workers=1, **inputs)
        found = result.official.filter(team="A", metric="f1_score")["value"].item()
        assert found == pytest.approx(official("midog")["figures"]["A f1_score"], abs=1e-6)


def test_the_list_of_scans_may_hold_attributes(tmp_path, official):
    inputs = write_nodules(tmp_path)
    scans = inputs["cases"].read_text().split()
    pl.DataFrame({"seriesuid": scans, "site": list("xyxyxyxyxyx")}).write_csv(inputs["cases"])
    result = evenhand.evaluate(
        protocol="luna16", predictions=tmp_path / "predictions/A.csv", workers=1, **inputs
    )
    assert result.official["value"].to_list() == pytest.approx([official("luna16")["figures"]["A score"]])


def test_a_submission_of_points_is_checked(tmp_path):
    cases, path = write_nodules(tmp_path)["cases"], tmp_path / "predictions/A.csv"
    assert evenhand.evaluate(protocol="luna16", predictions=path, cases=cases).problems.is_empty()
    path.write_text(path.read_text() + "\nother,1,2,3,0.5")
    problems = evenhand.evaluate(protocol="luna16", predictions=path, cases=cases).problems
    assert problems["problem"].to_list() == ["unknown case"]
