"""Records how a verb was called and what it read, so that its result can be verified."""

import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any, ParamSpec, TypeAlias

import numpy as np

from evenhand.core.errors import InputError
from evenhand.core.part import Provenance
from evenhand.files.disk import recording_inputs
from evenhand.results.result import Result
from evenhand.results.result_json import WITHHELD, plain

Seed: TypeAlias = int | np.random.Generator
Arguments = ParamSpec("Arguments")

# While a stored result is replayed, this sees each verb's arguments first, also where a study file gives them.
replay_check: ContextVar[Callable[[inspect.BoundArguments], None] | None] = ContextVar("replay", default=None)


def as_seed(rng: Seed) -> int:
    if isinstance(rng, np.random.Generator):
        return int(rng.integers(2**32))
    if not isinstance(rng, int | np.integer) or rng < 0:
        raise InputError(f"The seed is {rng!r}. Give a whole number from 0 up.")
    return int(rng)


def verb(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Arguments go into `result.json`, so none may hold a secret. Calling the verb with them repeats it.

    To keep an argument out, the verb returns a provenance whose settings give it as `WITHHELD`.
    """
    signature = inspect.signature(function)

    @functools.wraps(function)
    def recorded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        call = signature.bind(*args, **kwargs)
        call.apply_defaults()
        if check := replay_check.get():
            check(call)
        if call.arguments.get("rng") is not None:
            call.arguments["rng"] = as_seed(call.arguments["rng"])
        with recording_inputs() as inputs:
            result = function(*call.args, **call.kwargs)
        settings: dict[str, Any] = {}
        for name, value in call.arguments.items():
            spread = signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
            settings |= value if spread else {name: value}
        settings |= {name: value for name, value in result._provenance.settings.items() if value == WITHHELD}
        seed = settings.get("rng", result._provenance.seed)
        provenance = Provenance(function.__name__, plain(settings), seed, inputs, str(Path.cwd()))
        return Result(result._parts, provenance, result._title)

    return recorded
