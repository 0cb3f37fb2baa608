"""The script that draws charts in the page. Bundling it takes seconds, so it is kept between runs."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib.metadata import version

from platformdirs import user_cache_path

from evenhand.runtime.cache import Cache

_bundler: ContextVar["subprocess.Popen[bytes] | None"] = ContextVar("bundler", default=None)


@cache
def vega_script() -> str:
    if (bundler := _bundler.get()) is not None:
        script = bundler.communicate()[0]
        if bundler.returncode == 0:
            return script.decode()
    return _store().get("script") or _bundle()


@contextmanager
def bundling_meanwhile() -> Iterator[None]:
    """On a first run, bundle while the block works.

    It takes a process: a thread could not be stopped on bad input, and would make forking unsafe.
    """
    bundler = None
    if not vega_script.cache_info().currsize and not _store().get("script"):
        with suppress(OSError):
            command = [sys.executable, "-P", "-m", __name__]
            bundler = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    token = _bundler.set(bundler)
    try:
        yield
    finally:
        _bundler.reset(token)
        if bundler:
            with bundler:
                bundler.kill()


def _store() -> Cache:
    return Cache(user_cache_path("evenhand") / f"vega-{version('vl-convert-python')}")


def _bundle() -> str:
    import vl_convert

    script = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    _store().put({"script": script})  # if it cannot be kept, the next run only takes a little longer
    return script


if __name__ == "__main__":
    sys.stdout.buffer.write(_bundle().encode())
