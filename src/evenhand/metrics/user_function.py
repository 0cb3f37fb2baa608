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

    def at(self, place: str) -> "MetricFailure":
        return MetricFailure(str(self).replace('" failed', f'" failed on {place},', 1).replace(",:", ":", 1))


@dataclass(frozen=True)
class UserFunction:
    function: Callable[..., Any]

    @cached_property
    def keywords(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.function).parameters)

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
        return repr(
            code
            and (code.co_code, code.co_names, [c for c in code.co_consts if isinstance(c, int | float | str)])
        )

    def call(self, metric: Metric, arrays: tuple[Any, ...], offered: Mapping[str, Any]) -> Any:
        keywords = {name: value for name, value in offered.items() if name in self.keywords}
        try:
            inspect.signature(self.function).bind(*arrays, **keywords)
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
            raise failed(metric, f"raised {failure(error, self.file)}") from error

    def number(
        self, metric: Metric, arrays: tuple[Any, ...], offered: Mapping[str, Any], *, may_be_nan: bool
    ) -> float:
        returned = self.call(metric, arrays, offered)
        values = _numbers(returned)
        if values is None or values.size != 1:
            raise failed(metric, f"returned {_shown(returned)}, where it must return one number.")
        value = float(values.item())
        if math.isnan(value) and not may_be_nan:
            raise failed(metric, "returned NaN, where it must return a number.")
        # Rounding may pass a bound by a hair.
        if value < metric.low - 1e-6 or value > metric.high + 1e-6:
            raise failed(
                metric, f"returned {value:g}, outside its bounds of {metric.low:g} to {metric.high:g}."
            )
        return value

    def numbers(self, metric: Metric, arrays: tuple[Any, ...], offered: Mapping[str, Any]) -> list[float]:
        returned = self.call(metric, arrays, offered)
        values = _numbers(returned)
        if values is None or values.ndim > 1 or not 0 < values.size <= 1000 or not np.isfinite(values).all():
            raise failed(
                metric, f"gathered {_shown(returned)}, where evidence is up to 1,000 finite numbers."
            )
        return [float(value) for value in values.ravel()]


def code_of(*functions: UserFunction) -> Code:
    first, digest = (
        functions[0],
        hashlib.sha256("".join(each.source for each in functions).encode()).hexdigest(),
    )
    name = getattr(getattr(first.function, "func", first.function), "__name__", type(first.function).__name__)
    return Code(
        name, Path(first.file).name if "ipykernel" not in first.file and "<" not in first.file else "", digest
    )


def failed(metric: Metric, what: str) -> MetricFailure:
    return MetricFailure(
        f'The metric "{metric.name}" failed: it {what}\nCorrect the function, and run again.'
    )


def failure(error: BaseException, file: str = "") -> str:
    """An error in a sentence, with the last line of the user's own `file` that it passed through."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    place = f" ({Path(file).name}, line {lines[-1]})" if lines else ""
    return (
        f"{type(error).__name__}: {shortened(str(error), 300)}".removesuffix(": ").rstrip(".") + f"{place}."
    )


def _numbers(returned: Any) -> Floats | None:
    with suppress(TypeError, ValueError, RuntimeError):
        values = np.asarray(returned.detach() if hasattr(returned, "detach") else returned)
        if values.dtype.kind in "biuf":
            return values.astype(float)
    return None


def _shown(returned: Any) -> str:
    shape = getattr(returned, "shape", ())
    return f"an array of the shape {tuple(shape)}" if len(shape) else shortened(repr(returned))
