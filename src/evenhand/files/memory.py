"""Refuse a table that cannot fit in memory, since running out of it ends the process with no message."""

import os
from contextlib import suppress
from math import inf
from pathlib import Path

from evenhand.core.errors import InputError

_GIB = 2**30
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def check_memory(needed: int, source: str) -> None:
    if needed > (limit := memory_limit()):
        raise InputError(
            f"{source} needs about {needed / _GIB:.1f} GiB of memory, and {limit / _GIB:.1f} GiB is all there is.\n"
            "Split it, use a larger machine, or save text as Parquet, which needs a fraction."
        )


def memory_limit() -> float:
    """The least of what the machine has, the container allows, and `ulimit` leaves."""
    limits = [inf]
    with suppress(ImportError):  # Windows
        import resource

        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_bytes()))
    return min(limit for limit in limits if limit > 0)
