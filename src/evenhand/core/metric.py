"""A metric: all that is known of it, in one object."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real
from typing import Any, Literal, NamedTuple, Self

from numpy.typing import ArrayLike

from evenhand.core.errors import InputError, check_choice

Direction = Literal["higher", "lower"]
UNBOUNDED = (-math.inf, math.inf)


class MetricParameter(NamedTuple):
    """A number that a metric's function takes by keyword, such as a percentile."""

    name: str
    value: float  # the default, until `with_parameters` sets another
    low: float = 0
    high: float = math.inf


@dataclass(frozen=True)
class Code:
    """Which of a user's functions ran."""

    function: str
    file: str  # its name alone; "" in a notebook
    sha256: str  # of the function's source


@dataclass(frozen=True)
class Metric:
    """A built-in metric, or one made by `@evenhand.metric`. Call it on two arrays, or name it in `metrics=`.

    Beside the arrays, a metric of masks takes `spacing` (mm along each axis), `tolerance`, `convention` and
    `min_lesion_volume`; one of images `channel_axis`; one of classes `threshold`; and one of survival `event`.
    Its own parameters are keywords too, and in `metrics=` they are written as in "f_beta(beta=2)".

    >>> evenhand.metrics.hd95.direction, evenhand.metrics.hd95.unit
    ('lower', 'mm')
    """

    name: str
    direction: Direction
    low: float = -math.inf
    high: float = math.inf
    penalty: float | None = None  # the user's value for a missing score
    label: str = field(default="", repr=False)  # in a sentence; by default the name, with spaces
    unit: str = field(default="", repr=False)
    doc: str = field(default="", repr=False)  # its first paragraph says what the metric is
    methods: tuple[str, ...] = field(default=(), repr=False)  # for a paper; the task fills in their {fields}
    aliases: tuple[str, ...] = field(default=(), repr=False)
    parameters: tuple[MetricParameter, ...] = field(default=(), repr=False)
    # Tools leave a blank for an empty mask, and what the blank means depends on this.
    family: Literal["", "overlap", "surface overlap", "distance"] = field(default="", repr=False)
    takes: str = field(default="", repr=False)  # such as "masks"; "" where only its direction is known
    also_takes: tuple[str, ...] = field(default=(), repr=False)
    code: Code | None = field(default=None, repr=False)  # for a user's metric
    files: tuple[str, ...] = field(default=(), repr=False)  # where its functions are defined, on this machine

    def __post_init__(self) -> None:
        label = self.label or self.name.replace("_", " ")
        if shown := ", ".join(f"{name.replace('_', ' ')} {value:g}" for name, value, *_ in self.parameters):
            label = f"{label.partition(' (')[0]} ({shown})"
        object.__setattr__(self, "label", label)
        object.__setattr__(self, "__doc__", self.doc)

    @classmethod
    def define(
        cls, direction: Direction, bounds: tuple[float, float] = UNBOUNDED, **fields: Any
    ) -> Callable[[Callable[..., Any]], Self]:
        """Make a built-in metric of the function that computes it, which gives its name and its docstring."""

        def defaults(value: Callable[..., Any]) -> dict[str, Any]:
            numbers = {parameter.name: parameter.value for parameter in fields.get("parameters", ())}
            described = {"name": value.__name__, "doc": inspect.getdoc(value) or ""}
            return {**described, "value": partial(value, **numbers) if numbers else value}

        return lambda value: cls(
            direction=direction, low=bounds[0], high=bounds[1], **(defaults(value) | fields)
        )

    def __call__(self, reference: ArrayLike, prediction: ArrayLike, **options: Any) -> float:
        numbers = {known.name: options.pop(known.name) for known in self.parameters if known.name in options}
        return self.with_parameters(numbers).of_arrays(reference, prediction, **options)

    def of_arrays(self, reference: ArrayLike, prediction: ArrayLike, **options: Any) -> float:
        raise InputError(f"evenhand knows which way {self.name} is better, but does not compute it.")

    def with_parameters(self, numbers: Mapping[str, Any]) -> Self:
        """The metric with other parameters, which its name then shows."""
        if not numbers:
            return self
        if not self.parameters:
            raise InputError(f"{self.name} takes no parameter. Leave out {', '.join(numbers)}.")
        known = {parameter.name: parameter for parameter in self.parameters}
        for name, number in numbers.items():
            check_choice(f"parameter of {self.name}", name, known)
            _, _, low, high = known[name]
            if not (isinstance(number, Real) and math.isfinite(number) and low <= float(number) <= high):
                raise InputError(
                    f"The {name} of {self.name} is {number!r}. Give a number from {low:g} to {high:g}."
                )
            known[name] = known[name]._replace(value=float(number))
        shown = ", ".join(f"{name}={known[name].value:.12g}" for name in known if name in numbers)
        function = partial(vars(self)["value"], **{name: known[name].value for name in numbers})
        changes: dict[str, Any] = {"parameters": tuple(known.values()), "value": function, "aliases": ()}
        return replace(self, name=f"{self.name}({shown})", **changes)

    def with_penalty(self, penalty: float) -> Self:
        return replace(self, penalty=penalty)

    @property
    def bounds(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def sign(self) -> int:
        """Multiply a value by this to make higher mean better."""
        return 1 if self.direction == "higher" else -1

    @property
    def best_bound(self) -> float:
        return self.high if self.direction == "higher" else self.low

    @property
    def worst_bound(self) -> float:
        return self.low if self.direction == "higher" else self.high

    @property
    def worst(self) -> float | None:
        """The value of a missing score; None where the metric is unbounded and has no penalty."""
        if self.penalty is not None:
            return self.penalty
        return self.worst_bound if math.isfinite(self.worst_bound) else None

    @property
    def meaning(self) -> str:
        """What the metric is, as a sentence."""
        return " ".join(self.doc.partition("\n\n")[0].split())

    def _recorded(self) -> str:
        return "<function>" if self.code else self.name
