"""detections.csv: which team found which lesion."""

import numpy as np
import pytest

import evenhand

REFERENCES = {"a": [[1, 0, 1, 1, 1, 0, 0, 0]], "b": [[0] * 8]}
TEAMS = {"A": {"a": [[0, 0, 1, 1, 0, 0, 1, 0]], "b": [[1, 0, 1, 0, 0, 0, 0, 0]]}, "B": {"b": [[0] * 8]}}
OPTIONS = {"regions": {"tumour": 1}, "metrics": ["lesion_sensitivity"]}


def test_each_lesion_has_a_row_under_its_number_and_a_scan_without_any_has_one():
    result = evenhand.score(REFERENCES, TEAMS, **OPTIONS)
    assert result.lesions.select("lesion", "size_mm").rows() == [(1, 3), (2, 1)]
    assert result.detections.drop("region", "location").rows() == [
        ("A", "a", 1, 3, 1, 1),
        ("A", "a", 2, 1, 0, 1),
        ("A", "b", None, None, None, 2),
        ("B", "a", 1, 3, 0, None),
        ("B", "a", 2, 1, 0, None),
        ("B", "b", None, None, None, 0),
    ]
    assert "detections" not in evenhand.score(REFERENCES, TEAMS).tables


def test_a_lesion_lies_where_it_overlaps_most():
    segments = np.array([[0, 0, 4, 7, 7, 7, 0, 0]])
    for given, largest in ((segments, "7"), ({"left": segments == 4, "right": segments == 7}, "right")):
        result = evenhand.score(REFERENCES, TEAMS, locations={"a": given}, **OPTIONS)
        assert result.detections.filter(team="A")["location"].to_list() == [largest, None, None]
        assert any('nothing for 1 case ("b")' in note for note in result.notes)
    with pytest.raises(evenhand.InputError, match="map of locations"):
        evenhand.score(REFERENCES, TEAMS, locations={"a": [[1, 2]]}, **OPTIONS)


def test_a_changed_map_of_locations_is_not_answered_from_the_cache(tmp_path, save, in_process):
    mask = np.ones((2, 2, 2), np.uint8)
    for folder in ("references", "teams/A"):
        save(tmp_path / folder / "c1.nii.gz", mask)
    for label in (3, 5):
        save(tmp_path / "organs/c1.nii.gz", label * mask)
        folders = {"locations": tmp_path / "organs", "cache": tmp_path / "cache"}
        result = evenhand.score(tmp_path / "references", tmp_path / "teams", **folders, **OPTIONS)
        assert result.detections["location"].to_list() == [str(label)]
