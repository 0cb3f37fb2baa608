"""What `metrics=` asks for, in any verb: names, directions, users' functions, files of them, and packages."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, cast, get_args

from evenhand.core.errors import InputError, suggest
from evenhand.core.metric import Direction, Metric
from evenhand.core.options import option
from evenhand.core.predictions import PredictionTask
from evenhand.core.words import name_key
from evenhand.metrics.formulas import formula, is_formula
from evenhand.metrics.loading import installed_metric, metric_from_file
from evenhand.metrics.pooled import PooledMetric
from evenhand.metrics.registry import computed_from, find_metric, known_metric
from evenhand.metrics.user import UserMetric

# A list of "dice", "mine:lower", "my.py:mine" or metrics; or a mapping from a name to a direction or a metric.
MetricsLike: TypeAlias = Sequence[str | Metric] | Mapping[str, str | Metric]
CODE = re.compile(r"(.+\.py):(\w+)")


@dataclass(frozen=True)
class Request:
    name: str
    direction: Direction | None = None
    function: UserMetric | None = None
    beside: tuple[UserMetric, ...] = field(default=(), compare=False)  # the functions that a formula may name

    def _part(self, name: str) -> "Request":
        return Request(name, function=next((user for user in self.beside if user.name == name), None))

    def described(self) -> Metric:
        """For scores that are computed already, where only the direction and the range are needed."""
        known = self.function or known_metric(self.name)
        if known and self.direction in (None, known.direction):
            return known
        if self.direction is None and is_formula(self.name):
            raise InputError(
                f'"{self.name}" is a formula, and these are scores. Give it to `score`, and rank its pooled.csv. '
                f"If it is a column's name, write {either_direction(self.name)}."
            )
        if self.direction is None:
            raise InputError(
                f'Is a higher or a lower "{self.name}" better? Say so with {either_direction(self.name)}.'
            )
        return Metric(self.name, self.direction)

    def computed(self, takes: str) -> Metric:
        """The metric that computes this from what it `takes`."""
        metric: Metric | None
        if self.function:
            metric = self.function.computed_from(takes)
        elif is_formula(self.name):
            metric = formula(self.name, lambda name: self._part(name).computed(takes))
        else:
            metric = find_metric(self.name, takes)
        if metric is None:
            names = [known.name for known in computed_from(takes)]
            raise InputError(f'"{self.name}" is not a metric for {takes}. {suggest(self.name, names)}')
        if self.direction not in (None, metric.direction):
            raise InputError(
                f"A {metric.direction} {metric.name} is better. Write {option('metrics', [self.name])}."
            )
        return metric


def requested(metrics: MetricsLike | None) -> list[Request]:
    if isinstance(metrics, Mapping):
        requests = [_named(name, value) for name, value in metrics.items()]
    else:
        given = [metrics] if isinstance(metrics, str) or callable(metrics) else metrics or ()
        requests = [_entry(entry) for entry in given]
    by_name: dict[str, Request] = {}
    for request in requests:
        earlier = by_name.setdefault(name_key(request.name), request)
        if earlier.function != request.function or (
            ("=" in request.name or is_formula(request.name)) and earlier.name != request.name
        ):
            raise InputError(
                f'Two metrics are named "{request.name}". Rename one, as in @evenhand.metric(name="...").'
            )
        by_name[name_key(request.name)] = request
    return with_functions(list(by_name.values()), list(by_name.values()))


def with_functions(requests: Sequence[Request], known: Sequence[Request]) -> list[Request]:
    """Let formulas name the users' functions among the `known`."""
    functions = tuple(request.function for request in known if request.function)
    return [
        replace(request, beside=functions) if is_formula(request.name) else request for request in requests
    ]


def either_direction(name: str) -> str:
    return " or ".join(option("metrics", {name: direction}) for direction in get_args(Direction))


def fitting_metrics(task: PredictionTask) -> list[PooledMetric]:
    """The usual metrics that these predictions allow, with the default first."""
    return [
        metric
        for metric in computed_from(task.kind)
        if isinstance(metric, PooledMetric) and metric.usual and metric.fits(task)
    ]


def pooled_metrics(requests: Sequence[Request], task: PredictionTask) -> list[PooledMetric]:
    """The metrics that the user asked for, checked against what these predictions allow."""
    metrics = {}
    for request in requests:
        metric = cast(PooledMetric, request.computed(task.kind))
        if not metric.fits(task):
            raise InputError(
                f'{metric.name} needs a "probability" column, from 0 to 1. Add one, or use another metric.'
            )
        metrics[metric.name] = metric
    return list(metrics.values())


def _entry(entry: Any) -> Request:
    if isinstance(entry, str):
        if code := CODE.fullmatch(entry):
            return _entry(metric_from_file(code[1], code[2]))
        name, colon, direction = entry.rpartition(":")
        if colon:
            return _named(name, direction)
        installed = None if known_metric(entry) or find_metric(entry) else installed_metric(entry)
        if "=" in entry and not is_formula(entry) and (metric := find_metric(entry)):
            entry = metric.name  # one spelling of its parameters
        return _entry(installed) if installed else Request(entry)
    if isinstance(entry, Metric):
        return Request(entry.name, entry.direction, entry if isinstance(entry, UserMetric) else None)
    if callable(entry):
        raise InputError(
            f"Is a higher or a lower {getattr(entry, '__name__', 'value')} better? "
            'Put @evenhand.metric(direction="higher") or "lower" above the function.'
        )
    raise InputError(f"{option('metrics')} holds {entry!r}. Give names, or functions under @evenhand.metric.")


def _named(name: Any, value: Any) -> Request:
    """A mapping's key may come from a table's own text, so it is never taken for code."""
    if isinstance(value, str) and not CODE.fullmatch(value):
        direction = value.strip().lower()
        if direction not in get_args(Direction):
            raise InputError(f'The direction of "{name}" is "{value}". Write {either_direction(str(name))}.')
        return replace(
            Request(name) if isinstance(name, str) else _entry(name), direction=cast(Direction, direction)
        )
    request = _entry(value)
    if request.function:
        return Request(str(name), function=request.function.renamed(str(name)))
    if name_key(str(name)) != name_key(request.name):
        raise InputError(
            f'{request.name} is built in, so it keeps its name. Write "{request.name}" for "{name}".'
        )
    return request
