import math

import pytest

from evenhand.core.attributes import (
    age_years,
    attribute_kind,
    band_labels,
    band_limits,
    length_in,
    spelling_key,
)


@pytest.mark.parametrize(
    ("column", "kind"),
    [
        ("PatientSex", "sex"),
        ("Age (years)", "age"),
        ("tumour_size_mm", "size"),
        ("SliceThickness", "thickness"),
        ("stage", None),
        ("image", None),
    ],
)
def test_a_column_is_known_by_its_whole_name(column, kind):
    assert attribute_kind(column) == kind


@pytest.mark.parametrize(
    ("kind", "spellings"),
    [
        ("sex", ["F", "female", "Woman"]),
        ("phase", ["Portal Venous", "portal-venous phase", "PVP"]),
        ("manufacturer", ["GE MEDICAL SYSTEMS", "ge", "General Electric"]),
        ("location", ["Segment IV", "S4"]),
        (None, ["no_pathology", "No pathology"]),
    ],
)
def test_spellings_of_one_value_share_a_key(kind, spellings):
    assert len({spelling_key(kind, text) for text in spellings}) == 1


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        (None, "ER+", "ER-"),
        (None, "1.5T", "15T"),
        ("sex", "1", "m"),
        ("phase", "late arterial", "arterial"),
        (None, "<20", ">20"),
    ],
)
def test_different_values_stay_apart(kind, first, second):
    assert spelling_key(kind, first) != spelling_key(kind, second)


def test_ages_and_lengths_are_read_with_their_units():
    assert [age_years(text) for text in ("045Y", "018M", "90+", "45 years", "40-49")] == [
        45,
        1.5,
        90,
        45,
        None,
    ]
    assert [length_in("mm", text) for text in ("1.2 cm", "12", "2,5mm", "large")] == [12, 12, 2.5, None]


def test_band_limits_invert_band_labels():
    assert list(map(band_limits, band_labels([-1.5, 40]))) == [(-math.inf, -1.5), (-1.5, 40), (40, math.inf)]
    assert band_limits("small") is None
