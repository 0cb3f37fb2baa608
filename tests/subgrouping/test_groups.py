import numpy as np
import polars as pl
import pytest

from evenhand.core.errors import InputError
from evenhand.inputs.cases import read_cases
from evenhand.subgrouping.groups import chosen_attributes, named_attributes
from evenhand.subgrouping.hiding import pooled


def table(**columns):
    count = len(next(iter(columns.values())))
    return read_cases(pl.DataFrame({"case": [f"c{index:04}" for index in range(count)], **columns}))


def labels(request, values):
    notes = []
    (one,) = named_attributes(table(**{request.partition(":")[0]: values}), [request], notes)
    return [one.labels[code] for code in one.codes], notes


def test_spellings_merge_into_the_most_frequent_and_a_note_says_so():
    found, notes = labels("sex", ["female", "F", "F", "M", None, "not reported"])
    assert found == ["F", "F", "F", "M", "unknown", "unknown"]
    assert '"sex": merged "female" into "F".' in notes


def test_a_band_holds_its_lower_edge():
    assert labels("size:20,40", [19.9, 20, 40, None])[0] == ["<20", "20 to <40", ">=40", "unknown"]


def test_presets_read_dicom_ages_and_centimetres():
    assert labels("age", ["045Y", "006M", "81"])[0] == ["40 to <60", "<18", ">=80"]
    assert labels("size_cm", [1.9, 2, 5])[0] == ["<2", "2 to <4", ">=4"]


def test_a_code_for_an_unknown_age_is_no_age():
    assert labels("age", [30, 70, -1, 999])[0][2:] == ["unknown", "unknown"]


def test_numbered_centres_are_not_cut_into_bands():
    assert labels("centre", list(range(1, 13)))[0] == [str(number) for number in range(1, 13)]


def test_other_numbers_are_cut_near_their_quartiles():
    found, _ = labels("volume", np.random.default_rng(0).lognormal(size=400))
    assert all(70 < found.count(label) < 130 for label in set(found))


@pytest.mark.parametrize(
    ("request_", "message"),
    [("age:60,40", "rising"), ("sex:1", "cannot be cut"), ("sexx", 'Did you mean "sex"')],
)
def test_a_bad_request_names_the_fix(request_, message):
    with pytest.raises(InputError, match=message):
        named_attributes(table(age=[1, 2], sex=["f", "m"]), [request_], [])


def test_by_default_ids_and_constants_are_no_attributes():
    cases = table(patient=list("aabb"), remark=list("wxyz"), modality=["CT"] * 4, sex=list("ffmm"))
    assert [one.name for one in chosen_attributes(cases, [], [])] == ["sex"]


def test_a_stray_word_among_numbers_is_named_and_not_made_a_group():
    with pytest.raises(InputError, match='holds "forty"'):
        labels("age", [*map(str, range(20, 60)), "forty"])
    assert labels("age", ["30", ">89"])[0] == ["18 to <40", ">=80"]


def test_a_small_band_is_pooled_into_a_wider_band():
    (age,) = named_attributes(table(age=[10] * 2 + [30] * 12 + [50] * 20 + [70] * 20 + [90]), ["age"], [])
    wider = pooled(age, 11)
    assert (wider.labels, wider.counts().tolist()) == (("<40", "40 to <60", ">=60"), [14, 20, 21])
