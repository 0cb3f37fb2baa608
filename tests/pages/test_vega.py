import pytest

from evenhand.pages import vega


@pytest.fixture
def cold(monkeypatch, tmp_path):
    """An empty cache, and the script to expect."""
    script = vega.vega_script()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    vega.vega_script.cache_clear()
    return script


def test_another_process_bundles_and_a_damaged_cache_is_made_again(cold, monkeypatch):
    vega._store().put({"script": "a script"})
    (log,) = vega.user_cache_path("evenhand").rglob("*.log")
    log.write_bytes(log.read_bytes()[:-4])
    monkeypatch.delattr(vega, "_bundle")
    with vega.bundling_meanwhile():
        assert vega.vega_script() == cold
    assert vega._store().get("script") == cold


def test_bad_input_leaves_no_bundler_running(cold):
    with pytest.raises(KeyError), vega.bundling_meanwhile():
        bundler = vega._bundler.get()
        raise KeyError
    assert bundler.returncode is not None
