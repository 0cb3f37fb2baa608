import pytest

from evenhand.auditing.read.cards import parse_card

OPEN_ACCESS = {
    "available": True,
    "registration": False,
    "approval": False,
    "context_limited": False,
    "agreement": False,
}


@pytest.fixture
def document():
    """A clean, open card as a dictionary, with some facts of access or other fields changed."""

    def make(licence="CC BY 4.0", **changes):
        access = OPEN_ACCESS | {
            name: changes.pop(name) for name in (*OPEN_ACCESS, "bulk_download") if name in changes
        }
        return {
            "name": "task",
            "access": access,
            "licences": [{"source": "website", "licence": licence}],
        } | changes

    return make


@pytest.fixture
def card(document):
    return lambda *licence, **changes: parse_card(document(*licence, **changes), "card")
