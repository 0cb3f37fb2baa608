import pytest

from evenhand.auditing.fields import is_unreported


@pytest.mark.parametrize(
    ("value", "silent"), [("€", False), ("$", False), ("?", True), ("Not reported", True)]
)
def test_a_currency_sign_is_an_answer(value, silent):
    assert is_unreported(value) is silent
