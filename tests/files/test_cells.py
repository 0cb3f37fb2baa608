import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from evenhand.files.cells import clean_cell, clean_text, parse_numbers


@given(st.lists(st.text(" '=-a\u0301e\t\u00a0", max_size=5) | st.none(), min_size=1))
def test_a_column_is_cleaned_like_its_cells(cells):
    assert clean_text(pl.Series(cells, dtype=pl.String)).to_list() == [clean_cell(cell) for cell in cells]


@given(st.lists(st.floats(allow_nan=False), min_size=1))
def test_decimal_commas_read_like_points(numbers):
    cells = pl.Series([repr(number).replace(".", ",") for number in numbers])
    assert parse_numbers(cells, comma_is_decimal=True)[0].to_list() == numbers
