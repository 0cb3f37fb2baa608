import json
from pathlib import Path

import pytest


@pytest.fixture
def official():
    """What a challenge's own code gave for a test's synthetic inputs, at the commit that its protocol names."""

    def values(name):
        from evenhand.protocols.protocol import find_protocol

        stored = json.loads((Path(__file__).parent / "official" / f"{name}.json").read_text("utf-8"))
        assert stored["commit"] == find_protocol(name).rules.source.commit
        return stored

    return values
