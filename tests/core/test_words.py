import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand.core.words import percent_text


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (1, "100%"), (0.404, "40%"), (0.996, "99.6%"), (0.9997, "99.97%"), (1 / 85_355, "0.001%")],
)
def test_a_percentage_has_the_decimals_it_needs(share, text):
    assert percent_text(share) == text


@given(st.integers(2, 10**7), st.integers(0, 1))
def test_one_case_in_many_never_reads_as_none_or_all(total, decimals):
    for share in (1 / total, 1 - 1 / total):
        assert 0 < float(percent_text(share, decimals).removesuffix("%")) < 100
