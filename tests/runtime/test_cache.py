import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from evenhand.runtime.cache import Cache


def test_threads_lose_no_entry(tmp_path):
    cache, values = Cache(tmp_path), {str(number): "é" * 50 * number for number in range(200)}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda key: cache.put({key: values[key]}), values))
    for reader in (cache, Cache(tmp_path)):
        assert {key: reader.get(key) for key in values} == values


def test_a_log_that_is_cut_anywhere_gives_only_whole_entries(tmp_path):
    Cache(tmp_path).put({"a": 12, "b": 34})
    (log,) = tmp_path.iterdir()
    whole, seen = log.read_bytes(), set()
    for length in range(len(whole) + 1):
        log.write_bytes(whole[:length])
        seen.add(tuple(map(Cache(tmp_path).get, "ab")))
    assert seen == {(None, None), (12, None), (12, 34)}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_only_the_user_can_read_it(tmp_path):
    Cache(tmp_path / "cache").put({"a": 1})
    assert [path.stat().st_mode & 0o777 for path in sorted(tmp_path.rglob("*"))] == [0o700, 0o600]
