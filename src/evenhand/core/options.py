"""How a message names an option: as a flag on the command line, and as a parameter everywhere else."""

import json
import shlex
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

# The flags of the command that is running, by parameter.
command_flags: ContextVar[Mapping[str, str] | None] = ContextVar("command_flags", default=None)


def option(name: str, value: Any = None) -> str:
    """`option("missing", "drop")` is `--missing drop` for a command, and `missing="drop"` in Python."""
    flag = (command_flags.get() or {}).get(name)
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
