"""The metrics that a table of scores may name: the well-known ones, and those that the user declared."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace

from evenhand.core.errors import InputError
from evenhand.core.metric import Metric
from evenhand.core.options import option
from evenhand.core.reading import Ambiguous
from evenhand.core.words import name_key
from evenhand.metrics.choosing import MetricsLike, either_direction, requested
from evenhand.metrics.pooled import EVIDENCE
from evenhand.metrics.registry import find_metric, known_metric
from evenhand.metrics.user import UserMetric

_WORD = re.compile(r"[^\W_]+")
# Beside a metric's name, these words make another quantity, whose direction may be the opposite.
_CHANGES_MEANING = frozenset(
    {"loss", "error", "err", "diff", "difference", "delta", "drop", "gap", "rank", "neg", "negative", "inv"}
    | {"inverse", "minus", "distance", "norm", "normalised", "normalized", "log"}
)


class MetricBook:
    def __init__(
        self, metrics: MetricsLike | None = None, penalties: Mapping[str, float] | None = None
    ) -> None:
        requests = requested(metrics)
        self.declared = tuple(request.name for request in requests)
        self._declared = {name_key(request.name): request.described() for request in requests}
        self.names_without_direction = any(request.function or not request.direction for request in requests)
        self._stated: dict[str, Metric] = {}
        for name, penalty in (penalties or {}).items():
            if not math.isfinite(penalty):
                raise InputError(f'The penalty for "{name}" is {penalty}. Give a finite number.')
        self._penalties = {name_key(name): float(value) for name, value in (penalties or {}).items()}

    def evidence(self, name: str) -> str:
        """Who or what gave a metric its direction."""
        declared, key = self._declared.get(name_key(name)), name_key(name)
        if declared and not (key in self._stated and declared.direction == self._stated[key].direction):
            return "you named it"
        return "the table says so" if key in self._stated else "it is a well-known metric"

    def is_pooled(self, name: str) -> bool:
        metric = self._declared.get(name_key(name))
        return metric.pooled if isinstance(metric, UserMetric) else find_metric(name, EVIDENCE) is not None

    def state(self, metric: Metric, source: str) -> None:
        """Record the direction and range that a table gives a metric. The user's declaration overrides them."""
        earlier = self._stated.setdefault(name_key(metric.name), metric)
        if (earlier.direction, earlier.bounds) != (metric.direction, metric.bounds):
            raise InputError(
                f'{source}: "{metric.name}" is given two directions or ranges. Rename one of the two.'
            )

    def find(self, name: str) -> Metric | None:
        key = name_key(name)
        declared, stated = self._declared.get(key), self._stated.get(key)
        if stated and not (declared and (declared.code or declared.direction != stated.direction)):
            declared = stated
        metric = declared or known_metric(name)
        return metric and replace(metric, name=name, penalty=self._penalties.get(key))

    def split(self, label: str) -> tuple[str, str] | None:
        """Split a label such as `dice_liver` or `ET HD95` into its metric and the rest."""
        if self.find(label):
            return label, ""
        words = list(_WORD.finditer(label))[:12]
        for size in range(len(words) - 1, 0, -1):
            for metric, rest in (
                (label[: words[size - 1].end()], label[words[size].start() :]),
                (label[words[-size].start() :], label[: words[-size - 1].end()]),
            ):
                if self.find(metric) and _CHANGES_MEANING.isdisjoint(_WORD.findall(rest.casefold())):
                    return metric, rest.removesuffix(")") if "(" not in rest else rest
        return None


class NoMetric(Ambiguous):
    """No metric of a file is known to rank by, so the local page asks for one."""


class NoDirection(InputError):
    """Carries the metric's name, so that the local page can ask about it."""

    metric: str


def no_direction(place: str, name: str, *, is_column: bool = False) -> NoDirection:
    error = NoDirection(
        f'{place}: is a higher or a lower "{name}" better?\n'
        f"Say so with {either_direction(name)}, or leave it out with {option('ignore', [name])}."
        + (f" If it describes the cases, use {option('roles', {name: 'attribute'})}." if is_column else "")
    )
    error.metric = name
    return error
