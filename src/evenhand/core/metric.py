"""A metric: all that is known of it, in one object."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypedDict, Unpack

from numpy.typing import ArrayLike

from evenhand.core.errors import InputError

Direction = Literal["higher", "lower"]
UNBOUNDED = (-math.inf, math.inf)


class ArrayOptions(TypedDict, total=False):
    """What a metric may take beside its two arrays."""

    spacing: Sequence[float] | None  # masks: mm along each axis, in the arrays' order
    tolerance: float  # masks: NSD's, in mm
    convention: Literal["surface-distance", "monai", "medpy", "brats"]  # masks
    min_lesion_volume: float  # masks, in mm³
    channel_axis: int | None  # images
    threshold: float  # classes: the probability from which a case counts as positive
    event: ArrayLike  # survival: false where the time is censored


@dataclass(frozen=True)
class Code:
    """Which of a user's functions ran."""

    function: str
    file: str  # its name alone; "" in a notebook
    sha256: str  # of the function's source


@dataclass(frozen=True)
class Metric:
    """A built-in metric, or one made by `@evenhand.metric`. Call it on two arrays, or name it in `metrics=`.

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
    # Tools leave a blank for an empty mask, and what the blank means depends on this.
    family: Literal["", "overlap", "surface overlap", "distance"] = field(default="", repr=False)
    takes: str = field(default="", repr=False)  # such as "masks"; "" where only its direction is known
    code: Code | None = field(default=None, repr=False)  # for a user's metric
    files: tuple[str, ...] = field(default=(), repr=False)  # where its functions are defined, on this machine

    def __post_init__(self) -> None:
        object.__setattr__(self, "label", self.label or self.name.replace("_", " "))
        object.__setattr__(self, "__doc__", self.doc)

    @classmethod
    def define(
        cls, direction: Direction, bounds: tuple[float, float] = UNBOUNDED, **fields: Any
    ) -> Callable[[Callable[..., Any]], Self]:
        """Make a built-in metric of the function that computes it, which gives its name and its docstring."""

        return lambda value: cls(
            direction=direction,
            low=bounds[0],
            high=bounds[1],
            **{"name": value.__name__, "doc": inspect.getdoc(value) or "", "value": value, **fields},
        )

    def __call__(self, reference: ArrayLike, prediction: ArrayLike, **options: Unpack[ArrayOptions]) -> float:
        raise InputError(f"evenhand knows which way {self.name} is better, but does not compute it.")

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
