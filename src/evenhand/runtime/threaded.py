"""Threads for work that waits on a server or a process, and that Ctrl-C stops at once."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.pool import ThreadPool
from typing import TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")


def as_finished(work: Callable[[Item], Done], items: Sequence[Item], threads: int) -> Iterator[Done]:
    # Unlike an executor's, this pool's threads do not hold up the exit.
    with ThreadPool(threads) as pool:
        results, left = pool.imap_unordered(work, items), len(items)
        while left:
            # Once polars is loaded, a wait with no time limit sleeps through Ctrl-C.
            with suppress(multiprocessing.TimeoutError):
                yield results.next(timeout=0.2)
                left -= 1
