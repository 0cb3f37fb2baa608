"""The script that draws charts in the page."""

import hashlib
from contextlib import suppress
from functools import cache
from importlib.metadata import version

from platformdirs import user_cache_path


@cache
def vega_script() -> str:
    """Bundling takes seconds, so the script is kept between runs, under its own hash."""
    path = user_cache_path("evenhand") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        digest, _, kept = path.read_bytes().partition(b"\n")
        if hashlib.sha256(kept).hexdigest().encode() == digest:
            return kept.decode()

    import vl_convert

    script = vl_convert.javascript_bundle().encode()  # type: ignore[call-arg]
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(hashlib.sha256(script).hexdigest().encode() + b"\n" + script)
    return script.decode()
