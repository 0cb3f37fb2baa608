"""Where work runs: in threads, in worker processes on this machine, or on a Dask cluster.

Each place is a context manager that gives a `Submit`, and `as_finished` runs work in any of them.
"""

import contextvars
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from multiprocessing.pool import ThreadPool
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias, TypeVar

from evenhand.core.errors import InputError
from evenhand.core.optional import require
from evenhand.core.options import option
from evenhand.runtime.worker import WorkerLost, guarded

Item = TypeVar("Item")
Value = TypeVar("Value")
Submit: TypeAlias = Callable[[Callable[[Any], Any], Any], Future[Any]]
_ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS",
        "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
    ),
    "1",
)  # fmt: skip
# glibc would hand each freed array back to the system, and fault it in again for the next.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(2**28), "MALLOC_MMAP_THRESHOLD_": str(2**25)}
_CONNECT_SECONDS = 20


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def as_finished(
    submit: Submit, work: Callable[[Item], Value], items: Sequence[Item]
) -> Iterator[tuple[Item, Future[Value]]]:
    """Yield each item with its finished future, in the order in which they finish."""
    finished: SimpleQueue[tuple[Item, Future[Value]]] = SimpleQueue()
    for item in items:
        submit(work, item).add_done_callback(lambda future, item=item: finished.put((item, future)))  # type: ignore[misc]
    left = len(items)
    while left:
        # Once polars is loaded, a wait with no time limit sleeps through Ctrl-C.
        with suppress(Empty):
            yield finished.get(timeout=0.2)
            left -= 1


@contextmanager
def threads(count: int) -> Iterator[Submit]:
    """For work that waits or releases the GIL. Unlike an executor's, these threads do not hold up the exit."""

    def submit(work: Callable[[Any], Any], item: Any) -> Future[Any]:
        future: Future[Any] = Future()
        pool.apply_async(
            contextvars.copy_context().run, (work, item), {}, future.set_result, future.set_exception
        )
        return future

    with ThreadPool(count) as pool:
        yield submit


@contextmanager
def processes(count: int, memory: int | None = None) -> Iterator[Submit]:
    """Plain subprocesses, each with at most `memory` bytes.

    Unlike those of `multiprocessing` they never import the user's script, and the death of one fails only
    its own item, with `WorkerLost`.
    """
    local, lock, closed = threading.local(), threading.Lock(), threading.Event()
    started: list[subprocess.Popen[bytes]] = []
    command = [sys.executable, "-P", "-c", f"from evenhand.runtime.worker import main; main({memory})"]
    import_path = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    environment = os.environ | import_path | _ONE_THREAD | _KEEP_MEMORY

    def run(call: tuple[Callable[[Any], Any], Any]) -> Any:
        with lock:
            if closed.is_set():
                raise WorkerLost
            if not hasattr(local, "process") or local.process.poll() is not None:
                pipe = subprocess.PIPE
                local.process = subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment
                )
                started.append(local.process)
        try:
            local.process.stdin.write(pickle.dumps(call))
            local.process.stdin.flush()
            result = pickle.load(local.process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            result = WorkerLost("its process ended")
        if isinstance(result, InputError | WorkerLost):
            _stop(local.process)
            raise result
        return result

    try:
        with threads(count) as submit:
            yield lambda work, item: submit(run, (work, item))
    finally:
        with lock:
            closed.set()
        for process in started:
            _stop(process)


@contextmanager
def cluster(address: str) -> Iterator[Submit]:
    """Dask runs a dead worker's items elsewhere, and gives up on one that kills several."""
    distributed = require("distributed", extra="dask", purpose=option("scheduler"))
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}). Check the address.") from None
    held = set()  # Dask drops a task whose future is gone

    def submit(work: Callable[[Any], Any], item: Any) -> Future[Any]:
        future: Future[Any] = Future()

        def finish(remote: Future[Any]) -> None:
            held.discard(remote)
            try:
                future.set_result(remote.result())
            except distributed.KilledWorker:
                future.set_exception(WorkerLost("its process ended"))
            except (InputError, WorkerLost) as error:
                future.set_exception(error)
            except BaseException as error:
                future.set_exception(
                    InputError(
                        f"The cluster at {address} failed: {type(error).__name__}: {error}\nCheck that it is up, and "
                        "that its workers have this evenhand and see the same folders. A rerun resumes."
                    )
                )

        remote = client.submit(guarded, work, item, pure=False)
        held.add(remote)
        remote.add_done_callback(finish)
        return future

    with client:
        yield submit


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()
