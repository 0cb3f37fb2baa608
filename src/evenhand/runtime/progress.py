"""Long work announces its progress here; only the command line listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Listener = Callable[[str, int], AbstractContextManager[Advance]]

listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def track(label: str, total: int) -> Iterator[Advance]:
    """Yield a function to call with the number of steps just finished."""
    if show := listener.get():
        with show(label, total) as advance:
            yield advance
    else:
        yield lambda steps: None
