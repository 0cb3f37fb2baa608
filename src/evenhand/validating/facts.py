"""What the user asked of a validation, checked once, and what a stored result keeps beside its tables."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from evenhand.core.errors import InputError, check_choice, suggest
from evenhand.core.missing import Missing
from evenhand.core.options import option
from evenhand.core.part import Part
from evenhand.core.predictions import PredictionTask
from evenhand.metrics.gathered import froc_score
from evenhand.metrics.registry import find_metric

FailOn = Literal["not-shown", "not-shown-overall", "not-met"]
ALL_CASES = "all cases"
MET, NOT_MET, NOT_SHOWN, HIDDEN = "met", "not met", "not shown", "hidden"
GOAL, NON_INFERIOR, SUPERIOR = "goal", "non-inferior", "superior"
MISCALIBRATED, CALIBRATED, TOO_FEW = "miscalibrated", "calibrated", "too few cases to tell"
AT_PREVALENCE = "_at_prevalence"
METRIC_LABELS = {
    "auc": "AUC", "sensitivity": "sensitivity", "specificity": "specificity", "precision": "PPV", "npv": "NPV",
    "accuracy": "accuracy", "f1": "F1", "brier": "Brier score",
    f"precision{AT_PREVALENCE}": "PPV at the given prevalence", f"npv{AT_PREVALENCE}": "NPV at the given prevalence",
}  # fmt: skip
PAIRED = ("auc", "sensitivity", "specificity", "accuracy")  # on these, two teams can be compared
USUAL_MARGIN = 0.05
RESAMPLES = 1000


@dataclass(frozen=True)
class ValidationSettings:
    goals: Mapping[str, float] = field(default_factory=dict)
    reference_team: str | None = None
    margins: Mapping[str, float] = field(default_factory=dict)  # of non-inferiority; "" for each usual metric
    prevalence: Mapping[str, float] = field(default_factory=dict)  # by label; "*" for the rest
    fail_on: FailOn | None = None
    missing: Missing = "worst"
    cluster: str | None = None
    hide_below: int = 0
    seed: int = 0

    @property
    def asks(self) -> bool:
        return bool(self.goals or self.reference_team or self.prevalence)

    def prevalence_of(self, label: str) -> float | None:
        return self.prevalence.get(label, self.prevalence.get("*"))


@dataclass(frozen=True)
class ValidationFacts:
    rule: str = ""  # what the thresholds were chosen for
    tuned: bool = False  # on a tuning set
    passed: bool | None = None  # the gate


@dataclass(frozen=True)
class SizingFacts:
    power: float
    alpha: float


ValidationPart = Part[ValidationSettings, ValidationFacts]
SizingPart = Part[ValidationSettings, SizingFacts]


def asked(
    goal: Any,
    non_inferior_to: str | None,
    margins: Mapping[str, float],
    prevalence: Any,
    fail_on: FailOn | None,
    *,
    tasks: Sequence[PredictionTask] = (),
    metrics: Sequence[str] = (),
    **others: Any,
) -> ValidationSettings:
    """Non-inferiority is judged on the metrics that have a margin of their own, and on those that were named."""
    goals = _shares("goal", goal, {"sensitivity": 0.9})
    if fail_on is not None:
        check_choice("gate", fail_on, get_args(FailOn))
        if not (goals or non_inferior_to):
            raise InputError(
                f"{option('fail_on')} needs a question. Add {option('goal')} or {option('non_inferior_to')}."
            )
    compared: dict[str, float] = {}
    if non_inferior_to is not None:
        compared = {usual_name(name): margins.get("", USUAL_MARGIN) for name in metrics}
        compared |= {usual_name(name): margin for name, margin in margins.items() if name or not metrics}
        _check_metrics("non_inferior_to", compared.keys() - {""}, PAIRED)
        compared = _shares("margin", compared or {"": USUAL_MARGIN}, 0.05)
    goals = {usual_name(name): level for name, level in goals.items()}
    _check_metrics("goal", goals, [name for name in METRIC_LABELS if not name.endswith(AT_PREVALENCE)])
    by_label = prevalence if isinstance(prevalence, Mapping | None) else {"*": prevalence}
    settings = ValidationSettings(
        goals, non_inferior_to, compared, _shares("prevalence", by_label, 0.01), fail_on, **others
    )
    _check_answerable(tasks, settings)
    return settings


def checked_margins(margin: Any) -> dict[str, float]:
    """By metric. One for all of them, or for the rest, is under the name ""."""
    margins = {} if margin is None else dict(margin) if isinstance(margin, Mapping) else {"": margin}
    for value in margins.values():
        if not isinstance(value, int | float) or not 0 < value < math.inf:
            raise InputError(f"The margin is {value!r}. Give a number above 0, in the metric's own units.")
    return {"" if name in ("*", "all") else name: float(value) for name, value in margins.items()}


def can_validate(task: PredictionTask) -> bool:
    return bool(task.classes) or task.kind == "survival" or (bool(task.evidence) and froc_score.fits(task))


def gate_failed(parts: Iterable[Part]) -> bool:
    return any(isinstance(part.facts, ValidationFacts) and part.facts.passed is False for part in parts)


def usual_name(name: str) -> str:
    return metric.name if name and (metric := find_metric(name, "classification")) else name


def _check_answerable(tasks: Sequence[PredictionTask], settings: ValidationSettings) -> None:
    """A question that the predictions cannot answer is refused, and so never passes a gate unasked."""
    if settings.asks and not (tasks and all(task.classes for task in tasks)):
        name = "goal" if settings.goals else "non_inferior_to" if settings.reference_team else "prevalence"
        raise InputError(f"{option(name)} needs a classifier's predictions beside the truth. Leave it out.")
    labels = [name for task in tasks for name in (task.classes if task.classes[2:] else [task.name]) if name]
    for name in settings.prevalence.keys() - {"*", *labels}:
        raise InputError(f'{option("prevalence")}: there is no label "{name}". {suggest(name, labels)}')
    for task in tasks:
        if (reference := settings.reference_team) is not None:
            if reference not in task.teams:
                advice = suggest(reference, task.teams)
                raise InputError(f'{option("non_inferior_to")}: there is no team "{reference}". {advice}')
            if len(task.teams) < 2:
                raise InputError(f'"{reference}" is the only team. Add the predictions to compare with it.')
        for at, team in enumerate(task.teams):
            needed = {*settings.margins, *(settings.goals if team != reference else ())} & {"auc", "brier"}
            if needed and not (task.class_scores is not None if task.classes[2:] else task.gave_scores[at]):
                raise InputError(
                    f'"{team}" gave no scores, so it has no {min(needed)}. Ask of another metric.'
                )
            given = task.class_scores if task.positive_scores is None else task.positive_scores
            if "brier" in needed and given is not None and ((given[at] < 0) | (given[at] > 1)).any():
                raise InputError(
                    f'The scores of "{team}" are not probabilities, so it has no Brier score. Ask of another metric.'
                )


def _shares(name: str, given: Any, example: Any) -> dict[str, float]:
    if not isinstance(given, Mapping | None) or not all(
        isinstance(value, int | float) and 0 < value < 1 for value in (given or {}).values()
    ):
        raise InputError(f"{option(name)} takes numbers between 0 and 1, as in {option(name, example)}.")
    return {str(key): float(value) for key, value in (given or {}).items()}


def _check_metrics(parameter: str, names: Iterable[str], allowed: Sequence[str]) -> None:
    for name in names:
        if name not in allowed:
            raise InputError(f'{option(parameter)} cannot be judged on "{name}". {suggest(name, allowed)}')
