"""Calling a user's function: with the keyword arguments that it asks for, and with no trust in what it returns."""

import hashlib
import inspect
import math
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.errors import InputError
from evenhand.core.metric import Code, Metric
from evenhand.core.words import quoted, shortened


class MetricFailure(InputError):
    """A metric has no value for a case, and the run must stop. Whoever knows the case adds it with `at`."""

    def __init__(self, metric: str, what: str, *places: str) -> None:
        super().__init__(metric, what, *places)

    def __str__(self) -> str:
        metric, what, *places = self.args
        place = f" on {', '.join(places)}" if places else ""
        return f'The metric "{metric}" failed{place}: it {what}\nCorrect it or leave it out, and run again.'

    def at(self, place: str) -> "MetricFailure":
        return MetricFailure(*self.args[:2], place, *self.args[2:])


@dataclass(frozen=True)
class UserFunction:
    function: Callable[..., Any]

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    def __getstate__(self) -> dict[str, Any]:
        return {"function": self.function}  # what is cached here would change the key of the scores' cache

    def asks_for(self, keyword: str) -> bool:
        return keyword in self.signature.parameters

    @cached_property
    def file(self) -> str:
        inner = inspect.unwrap(getattr(self.function, "func", self.function))  # past a partial and decorators
        return str(getattr(getattr(inner, "__code__", None), "co_filename", ""))

    @cached_property
    def source(self) -> str:
        """Python keeps no source of what was typed at its prompt, so there the compiled code stands in."""
        with suppress(OSError, TypeError):
            return inspect.getsource(self.function)
        code = getattr(self.function, "__code__", None)
        constants = [value for value in code.co_consts if not inspect.iscode(value)] if code else []
        return repr(code and (code.co_code, code.co_names, constants))

    def call(self, metric: Metric, arrays: tuple[Any, ...], offered: Mapping[str, Any]) -> Any:
        keywords = {name: value for name, value in offered.items() if self.asks_for(name)}
        try:
            self.signature.bind(*arrays, **keywords)
        except TypeError as error:
            raise InputError(
                f'The metric "{metric.name}" cannot be called: {error}.\nHere it gets {len(arrays)} arguments'
                + (f", and may ask for {quoted(offered)} by name." if offered else ".")
            ) from None
        try:
            with np.errstate(all="ignore"):
                return self.function(*arrays, **keywords)
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            raise MetricFailure(
                metric.name, f"raised {failure(error, self.file, metric.code.file if metric.code else None)}"
            ) from error

    def number(
        self, metric: Metric, arrays: tuple[Any, ...], offered: Mapping[str, Any], *, may_be_nan: bool = False
    ) -> float:
        returned = self.call(metric, arrays, offered)
        values = _numbers(returned)
        if values is None or values.size != 1:
            raise MetricFailure(metric.name, f"returned {_shown(returned)}, where it must return one number.")
        value = float(values.item())
        if math.isnan(value) and not may_be_nan:
            raise MetricFailure(metric.name, "returned NaN, where it must return a number.")
        # Rounding may put a value just outside its bounds.
        if value < metric.low - 1e-6 or value > metric.high + 1e-6:
            bounds = f"{metric.low:g} to {metric.high:g}"
            raise MetricFailure(metric.name, f"returned {value:g}, outside its bounds of {bounds}.")
        return value

    def numbers(self, metric: Metric, arrays: tuple[Any, ...], offered: Mapping[str, Any]) -> list[float]:
        returned = self.call(metric, arrays, offered)
        values = _numbers(returned)
        if (
            values is None
            or values.ndim > 1
            or not 0 < values.size <= 100_000
            or not np.isfinite(values).all()
        ):
            raise MetricFailure(metric.name, f"gathered {_shown(returned)}, not 1 to 100,000 finite numbers.")
        return [float(value) for value in values.ravel()]


def code_of(*functions: UserFunction) -> Code:
    function, file = functions[0].function, functions[0].file
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    digest = hashlib.sha256("".join(part.source for part in functions).encode()).hexdigest()
    return Code(name, "" if "ipykernel" in file or "<" in file else Path(file).name, digest)


def failure(error: BaseException, file: str = "", name: str | None = None) -> str:
    """An error in a sentence, with its line in the user's own `file`. A worker is told that file's `name`."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    name = Path(file).name if name is None else name or "the function"
    place = f" ({name}, line {lines[0]})" if lines else ""
    text = f"{type(error).__name__}: {shortened(str(error), 300)}".removesuffix(": ").rstrip(".")
    return f"{text}{place}."


def _numbers(returned: Any) -> Floats | None:
    with suppress(TypeError, ValueError, RuntimeError):
        values = np.asarray(returned.detach() if hasattr(returned, "detach") else returned)
        if values.dtype.kind in "biuf":
            return values.astype(float)
    return None


def _shown(returned: Any) -> str:
    shape = getattr(returned, "shape", ())
    return f"an array of the shape {tuple(shape)}" if len(shape) else shortened(repr(returned))
