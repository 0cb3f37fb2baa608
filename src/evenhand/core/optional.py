"""The one place that imports what an extra installs."""

from importlib import import_module
from typing import Any

from evenhand.core.errors import InputError


def require(module: str, *, extra: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f'{purpose} needs the "{extra}" extra. In a clone of evenhand, run: pip install ".[{extra}]"'
        ) from error
