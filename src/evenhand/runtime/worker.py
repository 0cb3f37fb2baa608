"""A worker process: pickled calls in, pickled results out, until its input closes."""

import os
import pickle
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from evenhand.core.errors import InputError


class WorkerLost(Exception):
    """The worker died or failed during this item."""


def guarded(work: Callable[[Any], Any], item: Any) -> Any:
    """Only errors that the parent can unpickle leave a worker."""
    try:
        return work(item)
    except InputError:
        raise
    except Exception as error:
        raise WorkerLost(repr(error)) from None


def main(memory: int | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    calls, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a library or a user's function prints or reads stays out of the two pipes.
    os.dup2(2, 1)
    sys.stdin = None
    with suppress(EOFError, BrokenPipeError):
        while True:
            work, item = pickle.load(calls)
            _bound_memory(memory)  # after the work's imports
            try:
                result = guarded(work, item)
            except (InputError, WorkerLost) as error:
                result = error
            results.write(pickle.dumps(result))
            results.flush()
    os._exit(0)


def _bound_memory(limit: int | None) -> None:
    """Past the bound, an allocation raises MemoryError. Only Linux enforces it."""
    with suppress(ImportError, ValueError, OSError, OverflowError):
        import resource

        if limit:
            resource.setrlimit(resource.RLIMIT_DATA, (limit, resource.getrlimit(resource.RLIMIT_DATA)[1]))
