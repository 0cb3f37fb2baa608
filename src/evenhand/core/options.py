"""How a message names an option: as a flag on the command line, and as a parameter everywhere else."""

import json
import shlex
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

# The flags of the command that is running, by parameter.
command_flags: ContextVar[Mapping[str, str] | None] = ContextVar("command_flags", default=None)
# The options that only a protocol can set, in the run that follows it.
_protocol_fields: ContextVar[Collection[str]] = ContextVar("protocol_fields", default=())


@contextmanager
def in_protocol(names: Collection[str]) -> Iterator[None]:
    token = _protocol_fields.set(names)
    try:
        yield
    finally:
        _protocol_fields.reset(token)


def option(name: str, value: Any = None) -> str:
    """`option("missing", "drop")` is `--missing drop` for a command, and `missing="drop"` in Python."""
    flag = (command_flags.get() or {}).get(name)
    if name in _protocol_fields.get():
        shown = "" if value is None else f": {json.dumps(value, ensure_ascii=False)}"
        return f"`{name}{shown}` in the protocol"
    if flag is None:
        if value is None:
            return f"`{name}`"
        return f"{name}={True if value is True else json.dumps(value, ensure_ascii=False)}"
    if value is None or value is True:
        return flag
    if isinstance(value, Mapping):
        sign = ":" if name == "metrics" else "="
        value = [f"{key}{sign}{_joined(item)}" for key, item in value.items()]
    return " ".join(
        f"{flag} {shlex.quote(str(item))}" for item in (value if isinstance(value, list) else [value])
    )


def _joined(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)
