"""Where jobs run: worker processes on this machine, or a Dask cluster.

The local workers are plain subprocesses. Unlike those of `multiprocessing` they never import the user's script,
and the death of one fails only its own job.
"""

import pickle
import subprocess
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TypeAlias

from evenhand.core.errors import InputError
from evenhand.core.optional import require
from evenhand.runtime.processes import module_command, worker_environment
from evenhand.scoring.jobs import Done, Job
from evenhand.scoring.work import score_case

Submit: TypeAlias = Callable[[Job], "Future[Done]"]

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


class WorkerLost(Exception):
    """The worker died or failed during this job."""


@contextmanager
def local_pool(workers: int, memory: int) -> Iterator[Submit]:
    own, lock, closed = threading.local(), threading.Lock(), threading.Event()
    started: list[subprocess.Popen[bytes]] = []
    command = module_command("evenhand.runtime.worker", str(memory))
    environment = worker_environment() | _ONE_THREAD | _KEEP_MEMORY

    def run(job: Job) -> Done:
        with lock:
            if closed.is_set():
                raise WorkerLost
            if not hasattr(own, "process") or own.process.poll() is not None:
                own.process = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=environment,
                )
                started.append(own.process)
        try:
            own.process.stdin.write(pickle.dumps(job))
            own.process.stdin.flush()
            result = pickle.load(own.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            result = "its process ended"
        if isinstance(result, Done):
            return result
        _stop(own.process)
        raise result if isinstance(result, InputError) else WorkerLost(result)

    threads = ThreadPoolExecutor(workers)
    try:
        yield lambda job: threads.submit(run, job)
    finally:
        with lock:
            closed.set()
        for process in started:
            process.kill()
        threads.shutdown(cancel_futures=True)
        for process in started:
            _stop(process)


@contextmanager
def dask_pool(address: str) -> Iterator[Submit]:
    """Dask runs a dead worker's jobs elsewhere, and gives up on one that kills several."""
    distributed = require("distributed", extra="dask", purpose="--scheduler")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}). Check the address.") from None
    held = set()  # Dask drops a task whose future is gone

    def submit(job: Job) -> "Future[Done]":
        future: Future[Done] = Future()

        def finish(remote: "Future[Done]") -> None:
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

        remote = client.submit(_score_remotely, job, pure=False)
        held.add(remote)
        remote.add_done_callback(finish)
        return future

    with client:
        yield submit


def _score_remotely(job: Job) -> Done:
    """A file that a worker cannot see is the cluster's fault, and must not count against a team."""
    for files in (job.reference, *job.predictions.values()):
        for path in files.values():
            if not path.exists():
                raise InputError(f"A worker of the cluster cannot see {path}. Put the folders where all can.")
    try:
        return score_case(job)
    except InputError:
        raise
    except Exception as error:
        raise WorkerLost(repr(error)) from None


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()
