"""A worker process: pickled jobs in, pickled results out, until its input closes."""

import os
import pickle
import signal
import sys
from contextlib import suppress

from evenhand.core.errors import InputError


def _bound_memory(limit: int) -> None:
    """Past the bound, an allocation raises MemoryError. Only Linux enforces it."""
    with suppress(ImportError, ValueError, OSError, OverflowError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (limit, resource.getrlimit(resource.RLIMIT_DATA)[1]))


def main(memory: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints stays out of the results
    from evenhand.scoring.work import score_case

    _bound_memory(memory)
    with suppress(EOFError, BrokenPipeError):
        while True:
            job = pickle.load(sys.stdin.buffer)
            result: object
            try:
                result = score_case(job)
            except InputError as error:
                result = error
            except Exception as error:
                result = repr(error)
            results.write(pickle.dumps(result))
            results.flush()
    os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]))
