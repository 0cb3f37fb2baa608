"""Records how a verb was called and what it read, so that its result can be verified."""

import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any, ParamSpec, TypeAlias, TypeVar

import numpy as np

from evenhand.core.errors import InputError, suggest
from evenhand.core.options import option
from evenhand.core.part import Provenance
from evenhand.core.reading import collecting_reading, record_lines, with_short_names
from evenhand.files.disk import record_input, recording_inputs
from evenhand.results.parameters import parameters
from evenhand.results.result import Result
from evenhand.results.result_json import WITHHELD, plain

Seed: TypeAlias = int | np.random.Generator
Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned", bound=Result)
_TAKE_RESULTS = ("scores", "cases", "cards")

# While a stored result is replayed, this sees each verb's arguments first, also where a study file gives them.
replay_check: ContextVar[Callable[[inspect.BoundArguments], None] | None] = ContextVar("replay", default=None)


def as_seed(rng: Seed) -> int:
    if isinstance(rng, np.random.Generator):
        return int(rng.integers(2**32))
    if not isinstance(rng, int | np.integer) or rng < 0:
        raise InputError(f"{option('rng')} is {rng!r}. Give a whole number from 0 up.")
    return int(rng)


def verb(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Arguments go into `result.json`, so none may hold a secret. Calling the verb with them repeats it.

    To keep an argument out, the verb returns a provenance whose settings give what stands in its place.
    """
    signature = inspect.signature(function)

    @functools.wraps(function)
    def recorded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        if further := kwargs.keys() - signature.parameters.keys():
            _check_names(function, further)
        call = signature.bind(*args, **kwargs)
        call.apply_defaults()
        if check := replay_check.get():
            check(call)
        if call.arguments.get("rng") is not None:
            call.arguments["rng"] = as_seed(call.arguments["rng"])
        settings: dict[str, Any] = {}
        for name, value in call.arguments.items():
            spread = signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
            settings |= value if spread else {name: value}
        with recording_inputs() as inputs, collecting_reading() as lines:
            for name in call.arguments.keys() & _TAKE_RESULTS:
                call.arguments[name] = _without_results(name, call.arguments[name])
            result = function(*call.args, **call.kwargs)
        settings |= result._provenance.settings
        reading = None if WITHHELD in result._provenance.settings.values() else with_short_names(lines)
        record_lines(lines if reading else ())  # for a study, which holds those of all its parts
        seed = settings.get("rng", result._provenance.seed)
        result._provenance = Provenance(
            function.__name__, plain(settings), seed, inputs, str(Path.cwd()), reading=reading
        )
        return result

    return recorded


@functools.cache
def _argument_names(function: Callable[..., Any]) -> tuple[str, ...]:
    return tuple(parameter.name for parameter in parameters(function))


def _check_names(function: Callable[..., Any], given: set[str]) -> None:
    known = _argument_names(function)
    if unknown := min(given.difference(known), default=""):
        raise TypeError(
            f"{function.__name__}() got an unexpected keyword argument {unknown!r}. {suggest(unknown, known)}"
        )


def _without_results(name: str, value: Any) -> Any:
    """An earlier verb's result gives its table or cards, and its inputs become this verb's."""
    if isinstance(value, list | tuple) and any(isinstance(item, Result) for item in value):
        given = (_without_results(name, item) for item in value)
        return [one for item in given for one in (item if isinstance(item, list) else [item])]
    if not isinstance(value, Result):
        return value
    for path, digest in value._provenance.inputs.items():
        record_input(path, digest)
    record_lines(value._provenance.reading or ())
    return value._as_argument(name)
