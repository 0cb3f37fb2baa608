"""What a stored result keeps of users' metrics, so that its report needs none of their code."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from evenhand.core.errors import InputError
from evenhand.core.metric import Code, Direction, Metric
from evenhand.metrics.formulas import described_formula, is_formula
from evenhand.metrics.pooled import PooledMetric
from evenhand.metrics.registry import find_metric, known_metric


@dataclass(frozen=True)
class Definition:
    name: str
    direction: Direction
    label: str
    unit: str
    meaning: str
    code: Code
    pooled: bool = False

    @property
    def method(self) -> str:
        """Its sentence for a paper."""
        place = f" in {self.code.file}" if self.code.file else ""
        return (
            f'The metric "{self.label}" ({self.direction} is better) was computed by the authors\' function '
            f"{self.code.function}{place} (SHA-256 of its source: {self.code.sha256[:12]}). {self.meaning}"
        ).strip()


def definitions(metrics: Iterable[Metric]) -> tuple[Definition, ...]:
    users = {
        metric.name: Definition(
            metric.name,
            metric.direction,
            metric.label,
            metric.unit,
            metric.meaning,
            metric.code,
            isinstance(metric, PooledMetric) and not metric.per_case,
        )
        for metric in metrics
        if metric.code
    }
    return tuple(users.values())


def _known(name: str, users: Sequence[Definition], takes: str | None) -> Metric:
    if not (any(user.name == name for user in users) or find_metric(name)):
        raise InputError(f'"{name}" is no metric.')
    return described(name, users, takes)


def described(name: str, users: Sequence[Definition] = (), takes: str | None = None) -> Metric:
    """A metric that a result names, for its label, unit and meaning."""
    for user in users:
        if user.name == name:
            return Metric(
                name, user.direction, label=user.label, unit=user.unit, doc=user.meaning, code=user.code
            )
    if is_formula(name):
        with suppress(InputError):  # a column's name can look like one
            return described_formula(name, lambda part: _known(part, users, takes))
    return (takes and find_metric(name, takes)) or known_metric(name) or Metric(name, "higher")
