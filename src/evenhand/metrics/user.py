"""`@evenhand.metric`: a user's function as a metric, for whichever kind of task it is then given to."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.errors import InputError
from evenhand.core.metric import UNBOUNDED, Direction, Metric
from evenhand.core.options import option
from evenhand.core.words import name_key
from evenhand.metrics.lesion_pair import BOXES, POINTS
from evenhand.metrics.mask_metric import MaskMetric, WhenEmpty
from evenhand.metrics.mask_pair import MaskPair
from evenhand.metrics.per_case import CaseMetric, Pair
from evenhand.metrics.pooled import EVIDENCE, PooledMetric, Sample, weighted_mean
from evenhand.metrics.registry import computed_from
from evenhand.metrics.user_function import MetricFailure, UserFunction, code_of


@dataclass(frozen=True, kw_only=True, repr=False)
class UserMetric(Metric):
    function: UserFunction
    pooled: bool = False
    evidence: UserFunction | None = None

    def __call__(self, *arrays: Any, **options: Any) -> Any:
        return self.function.function(*arrays, **options)

    def renamed(self, name: str) -> "UserMetric":
        return replace(self, name=name, label="" if self.label == self.name.replace("_", " ") else self.label)

    def computed_from(self, takes: str) -> Metric:
        """This metric as a built-in of that kind of task would be."""
        described = {field.name: getattr(self, field.name) for field in fields(Metric)}
        described["takes"], weighs = takes, self.function.asks_for("weights")
        pooling: dict[str, Any] = {"value": self._of_set, "test": "bootstrap", "takes_fractions": weighs}
        if self.evidence and takes in (EVIDENCE, MaskPair.holds, POINTS, BOXES):
            described["takes"] = EVIDENCE
            return PooledMetric(**described, **pooling, gather=self._gather)
        if self.evidence or takes == EVIDENCE:
            raise InputError(
                f'The metric "{self.name}" does not apply to {takes}: only masks, points and boxes give evidence.'
            )
        built_in = computed_from(takes)[0]
        if isinstance(built_in, CaseMetric):
            if self.pooled:
                raise InputError(
                    f'The metric "{self.name}" is pooled, and whole {takes} cannot be kept for it. Say what each case '
                    "gives it, with @evenhand.metric(evidence=...)."
                )
            if isinstance(built_in, MaskMetric):
                empty = WhenEmpty(self.worst_bound, self.worst_bound, math.nan)
                return MaskMetric(**described, value=self._of_masks, empty=empty, handles_empty=True)
            return CaseMetric(**described, value=self._of_pair, pair=built_in.pair)
        needs: Any = "scores" if self.function.asks_for("probability") else "answers"
        if self.pooled:
            return PooledMetric(**described, **pooling, needs=needs)
        return PooledMetric(**described, value=self._mean, needs=needs, per_case=(self.name, self._of_cases))

    def _of_pair(self, pair: Pair, *, may_be_nan: bool = False) -> float:
        reference, prediction, offered = pair.as_arrays()
        return self.function.number(self, (reference, prediction), offered, may_be_nan=may_be_nan)

    def _of_masks(self, pair: MaskPair) -> float:
        """Where the reference is empty, NaN is no value. Where only the prediction is, it is the worst."""
        in_reference, in_prediction = pair.filled
        try:
            value = self._of_pair(pair, may_be_nan=not (in_reference and in_prediction))
        except MetricFailure as error:
            if in_reference and in_prediction:
                raise
            if in_reference or in_prediction:
                side = "prediction" if in_reference else "reference"
                raise error.at(f"where the {side} is empty") from error.__cause__
            return math.nan  # two empty masks, where most functions divide 0 by 0
        return self.worst_bound if in_reference and math.isnan(value) else value

    def _gather(self, pair: Pair) -> list[float]:
        assert self.evidence
        reference, prediction, offered = pair.as_arrays()
        return self.evidence.numbers(self, (reference, prediction), offered)

    def _of_cases(self, sample: Sample) -> Floats:
        arrays, offered = _answers(sample)
        values = np.empty(len(sample.truth))
        for index, case in enumerate(sample.cases):
            try:
                keywords = {name: column[index] for name, column in offered.items()}
                values[index] = self.function.number(self, tuple(side[index] for side in arrays), keywords)
            except MetricFailure as error:
                raise error.at(f'case "{case}" of team "{sample.team}"') from error.__cause__
        return values

    def _mean(self, sample: Sample, weights: Floats) -> Floats:
        return weighted_mean(self._of_cases(sample), weights)

    def _of_set(self, sample: Sample, weights: Floats) -> Floats:
        """A function with no `weights` gets each case as often as it counts.

        It must have a value for the whole test set. Where cases are left out, as in a resample that lacks a
        class, an error or NaN means that it has none.
        """
        arrays, offered = ((sample.evidence[self.name],), {}) if self.evidence else _answers(sample)
        weighs = self.function.asks_for("weights")
        if not weighs and (weights % 1).any():
            raise InputError(
                f'The metric "{self.name}" needs a `weights` argument here, since cases count unequally, '
                f"as with {option('equal_clusters', True)}."
            )
        values = np.full(len(weights), np.nan)
        for index, row in enumerate(weights):
            cases = np.flatnonzero(row) if weighs else np.repeat(np.arange(len(row)), row.astype(int))
            keywords = {name: column[cases] for name, column in offered.items()} | {"weights": row[cases]}
            try:
                values[index] = self.function.number(self, tuple(side[cases] for side in arrays), keywords)
            except MetricFailure as error:
                if row.all():
                    raise error.at(f'the {len(row):,} cases of team "{sample.team}"') from error.__cause__
        return values


def metric(
    *,
    direction: Direction,
    bounds: tuple[float, float] = UNBOUNDED,
    name: str | None = None,
    label: str = "",
    unit: str = "",
    pooled: bool = False,
    evidence: Callable[..., Any] | None = None,
) -> Callable[[Callable[..., Any]], UserMetric]:
    """Make a metric of a function of the reference and the prediction.

    For masks, the function gets one region's two boolean arrays, and `spacing` in mm if it has that argument.
    For a table of predictions it gets one case's truth and answer, and may ask for `probability` or `event`.

    Args:
        direction: Whether a "higher" or a "lower" value is better.
        bounds: The least and the greatest possible value. A missing score counts as the worse of the two.
        name: Its name in tables. By default the function's.
        label: Its name in the report's sentences.
        unit: Such as "mm".
        pooled: The function gets all cases of a table at once, and may ask for their `weights`.
        evidence: To pool over masks, points or boxes: a function that gives a few numbers for one case. The metric
            then gets these alone, with a row for each case. Rows may differ in length.

    Returns:
        A decorator. It gives a `Metric` for `metrics=`, which can still be called as the function could.

    Examples:
        >>> @evenhand.metric(direction="lower", unit="mm²")
        ... def missed_area(reference, prediction, *, spacing):
        ...     return (reference & ~prediction).sum() * spacing[0] * spacing[1]
        >>> result = evenhand.score([[1, 1, 1]], [[1, 0, 0]], metrics=["dice", missed_area], spacing=(1, 2))
        >>> result.scores["value"].to_list()
        [0.5, 4.0]
    """
    if direction not in get_args(Direction):
        raise InputError(f'`direction` is {direction!r}. Give "higher" or "lower".')
    try:
        low, high = map(float, bounds)
    except (TypeError, ValueError):
        low = high = math.nan
    if not low < high:
        raise InputError(f"`bounds` is {bounds!r}. Give the least and the greatest value, such as (0, 1).")

    def decorate(function: Callable[..., Any]) -> UserMetric:
        chosen = name or getattr(function, "__name__", "<none>")
        if "<" in chosen or not name_key(chosen):
            raise InputError('This function has no name. Give one, as in @evenhand.metric(name="...").')
        wrapped, gatherer = UserFunction(function), UserFunction(evidence) if evidence else None
        functions = [wrapped, *filter(None, [gatherer])]
        # A notebook's cell has no file, and another name in each session.
        files = [Path(part.file if Path(part.file).is_file() else "<cell>") for part in functions]
        return UserMetric(
            chosen,
            direction,
            low,
            high,
            label=label,
            unit=unit,
            doc=(inspect.isroutine(function) and inspect.getdoc(function)) or "",
            code=code_of(*functions),
            files=tuple(str(file.resolve()) for file in files),
            function=wrapped,
            pooled=pooled or gatherer is not None,
            evidence=gatherer,
        )

    return decorate


def _answers(sample: Sample) -> tuple[tuple[Any, Any], dict[str, Any]]:
    """The truth and the answers, and what else a function may ask for. A missing answer is the worst one."""
    missing, truth, offered = np.isnan(sample.predicted), sample.truth, dict[str, Any]()
    if sample.event is not None:
        risks = np.append(sample.predicted[~missing], 0)
        worst = np.where(sample.event, risks.min() - 1, risks.max() + 1)
        return (truth, np.where(missing, worst, sample.predicted)), {"event": sample.event}
    if not sample.classes:
        return (truth, sample.predicted), {}
    if sample.class_scores is not None:
        low, high = np.nanmin(sample.class_scores, initial=0), np.nanmax(sample.class_scores, initial=1)
        columns = np.column_stack(
            [sample.scores_of(index, low=low, high=high) for index in sample.judged_classes]
        )
        offered["probability"] = columns[:, 0] if sample.classes == 2 else columns
    farthest = np.where(2 * truth < sample.classes - 1, sample.classes - 1, 0)
    return (truth.astype(int), np.where(missing, farthest, sample.predicted).astype(int)), offered
