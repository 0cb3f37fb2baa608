"""The script that draws charts in the page. Bundling it takes seconds, so it is kept between runs."""

import hashlib
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

_bundler: ContextVar["subprocess.Popen[bytes] | None"] = ContextVar("bundler", default=None)


@cache
def vega_script() -> str:
    if (bundler := _bundler.get()) is not None:
        script = bundler.communicate()[0]
        if bundler.returncode == 0:
            return script.decode()
    return (_kept() or _bundle()).decode()


@contextmanager
def bundling_meanwhile() -> Iterator[None]:
    """On a first run, bundle while the block works.

    It takes a process: a thread could not be stopped on bad input, and would make forking unsafe.
    """
    bundler = None
    if not vega_script.cache_info().currsize and not _kept():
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


def _path() -> Path:
    return user_cache_path("evenhand") / f"vega-{version('vl-convert-python')}.js"


def _kept() -> bytes | None:
    """The file starts with its own hash, so a damaged or half-written one is made again."""
    with suppress(OSError):
        digest, _, script = _path().read_bytes().partition(b"\n")
        if hashlib.sha256(script).hexdigest().encode() == digest:
            return script
    return None


def _bundle() -> bytes:
    import vl_convert

    script = vl_convert.javascript_bundle().encode()  # type: ignore[call-arg]
    with suppress(OSError):
        _path().parent.mkdir(parents=True, exist_ok=True)
        _path().write_bytes(hashlib.sha256(script).hexdigest().encode() + b"\n" + script)
    return script


if __name__ == "__main__":
    sys.stdout.buffer.write(_bundle())
