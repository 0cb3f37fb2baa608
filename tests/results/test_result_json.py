import json
import math

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from evenhand.core.errors import InputError
from evenhand.core.part import Part, Provenance
from evenhand.results.result_json import read_stored, result_bytes

TABLE = pl.DataFrame(
    {
        "case": ["001", "北京", "inf", None],
        "n": [1, 2**60, None, -1],
        "value": [0.1 + 0.2, math.inf, -math.inf, None],
        "flag": [True, False, None, True],
    }
)


@pytest.fixture
def path(tmp_path):
    part = Part("ranking", {"alpha": 0.05}, {"gap": math.nan}, {"scores": TABLE}, {"none": TABLE.clear()})
    provenance = Provenance("rank", {"scores": tmp_path / "s.csv"}, 3, {"s.csv": "ab"}, str(tmp_path.parent))
    (tmp_path / "result.json").write_bytes(
        result_bytes([part], provenance, tmp_path, {"a.csv": "cd"}, "Title")
    )
    return tmp_path / "result.json"


def test_strict_json_gives_back_every_value_and_type(path):
    json.loads(path.read_bytes(), parse_constant=pytest.fail)
    stored = read_stored(path.parent)
    assert_frame_equal(stored.parts[0].tables["scores"], TABLE, check_exact=True)
    assert stored.parts[0].plotted["none"].schema == TABLE.schema
    assert stored.parts[0].facts == {"gap": None}
    assert (stored.provenance.folder, stored.files) == (str(path.parent.parent), {"a.csv": "cd"})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version":1', '"format_version":2', "newer evenhand"),
        ('"title":"Title"', '"title":[]', "not a whole"),
        ('"tables":{"scores"', '"tables":{"../scores"', "not a whole"),
        ('"a.csv"', '"../a.csv"', "not a whole"),
        ('"type":"integer"', '"type":"boolean"', "not a whole"),
        ('"001",', "", "not a whole"),
        ("}]}\n", "", "not valid JSON"),
    ],
)
def test_a_damaged_result_gets_a_message(path, old, new, message):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_stored(path)
