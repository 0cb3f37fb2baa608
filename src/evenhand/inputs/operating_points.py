"""What the user said about thresholds: one for all, one for each team and label, or a rule that chooses them."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from evenhand.core.errors import InputError, suggest
from evenhand.core.options import option
from evenhand.core.predictions import PredictionTask, ThresholdRule
from evenhand.core.words import counted, name_key, quoted
from evenhand.files.tabular import TableLike
from evenhand.metrics.operating import cut_at, with_rule_applied

ThresholdLike: TypeAlias = float | Mapping[str, float]
RuleLike: TypeAlias = str | Mapping[str, float]
_USUAL, _THE_REST = 0.5, "*"


@dataclass(frozen=True, eq=False)
class OperatingPoints:
    default: float = _USUAL
    named: Mapping[str, float] = field(default_factory=dict)  # by TEAM, LABEL or TEAM/LABEL
    rule: ThresholdRule | None = None
    tuning: TableLike | None = None

    @classmethod
    def of(
        cls, threshold: "ThresholdLike | OperatingPoints", at: RuleLike | None = None, tuning: Any = None
    ) -> "OperatingPoints":
        if isinstance(threshold, OperatingPoints):
            return threshold
        given = dict(threshold) if isinstance(threshold, Mapping) else {_THE_REST: threshold}
        for value in given.values():
            if not (isinstance(value, Real) and math.isfinite(value)):
                raise InputError(f"{option('threshold')} is {value!r}. Give a number, such as 0.5.")
        default = given.pop(_THE_REST, _USUAL)
        if at is not None and (given or default != _USUAL):
            raise InputError(f"{option('at')} chooses the thresholds. Leave it or {option('threshold')} out.")
        if at is None and tuning is not None:
            raise InputError(f"{option('tuning')} needs a rule, such as {option('at', 'specificity=0.9')}.")
        named = {str(name): float(value) for name, value in given.items()}
        return cls(default, named, None if at is None else _rule(at), tuning)

    @property
    def is_shared(self) -> bool:
        """One number holds for every team and label."""
        return not (self.named or self.rule)

    @property
    def suits_shares(self) -> bool:
        return max([self.default, *self.named.values()]) <= 1

    def sets(self, team: str, label: str) -> bool:
        return self.rule is not None or not math.isnan(self._value(team, label))

    def refuse(self, reason: str) -> None:
        if not self.is_shared:
            name = option("at") if self.rule else f"{option('threshold')} by name"
            raise InputError(f"{name} is for the scores of a classifier with two classes, and {reason}.")

    def applied(
        self, tasks: Sequence[PredictionTask], tuning: Sequence[PredictionTask], notes: list[str]
    ) -> list[PredictionTask]:
        if not any(task.positive_scores is not None for task in tasks):
            fix = f"Name one class with {option('positive')}" if tasks[0].classes[2:] else "Leave it out"
            self.refuse(f"these predictions have none. {fix}")
        self._check_names([task for task in tasks if task.positive_scores is not None])
        return [
            task if self.is_shared or task.positive_scores is None else self._cut(task, tuning, notes)
            for task in tasks
        ]

    def _cut(
        self, task: PredictionTask, tuning: Sequence[PredictionTask], notes: list[str]
    ) -> PredictionTask:
        if not self.rule:
            found = [self._value(team, task.name) for team in task.teams]
            return cut_at(task, np.where(task.gave_scores, found, np.nan))
        if tuning:
            task = _with_tuning(task, tuning, notes)
        if len(np.unique((task.tuning or task).truth)) < 2:
            cases = f"the {'tuning set' if tuning else 'cases'}" + f' of "{task.name}"' * bool(task.name)
            raise InputError(f"{option('at')} needs both classes in {cases}. Give {option('threshold')}.")
        if not task.gave_scores.all():
            labelled = quoted(compress(task.teams, ~task.gave_scores))
            notes.append(f"The labels of {labelled} have no score to cut, so they stand as they are.")
        return with_rule_applied(replace(task, rule=self.rule))

    def _value(self, team: str, label: str) -> float:
        for wanted in ([f"{team}/{label}"], [team, label]):
            exact = [name for name in self.named if name in wanted]
            names = exact or [name for name in self.named if _key(name) in map(_key, wanted)]
            if len(names) > 1:
                raise InputError(
                    f'{option("threshold")}: both {quoted(names)} apply to "{team}" in "{label}". '
                    f"Add {option('threshold', {f'{team}/{label}': 0.5})}, with the right number."
                )
            if names:
                return self.named[names[0]]
        return math.nan

    def _check_names(self, tasks: Sequence[PredictionTask]) -> None:
        known = [
            name
            for task in tasks
            for team in compress(task.teams, task.gave_scores)
            for name in ((team, task.name, f"{team}/{task.name}") if task.name else (team,))
        ]
        for name in self.named:
            if _key(name) not in map(_key, known):
                raise InputError(
                    f'{option("threshold")}: no team or label with scores is named "{name}". {suggest(name, known)}'
                )


def _key(name: str) -> list[str]:
    return [name_key(part) or part for part in name.split("/")]


def _rule(at: Any) -> ThresholdRule:
    text = ",".join(f"{name}={level}" for name, level in at.items()) if isinstance(at, Mapping) else str(at)
    if name_key(text) == "youden":
        return ThresholdRule("")
    found = re.fullmatch(r"(specificity|sensitivity) *= *(0?\.\d+|1(\.0*)?)", text.strip().lower())
    if not (found and float(found[2])):
        raise InputError(
            f'{option("at")} is "{text}". Give one rule: specificity=0.9, sensitivity=0.9 or youden, '
            "with a level above 0 and up to 1."
        )
    return ThresholdRule(found[1], float(found[2]))


def _with_tuning(task: PredictionTask, tuning: Sequence[PredictionTask], notes: list[str]) -> PredictionTask:
    where = f' for "{task.name}"' * bool(task.name)
    own = next((other for other in tuning if name_key(other.name) == name_key(task.name)), None)
    if own is None or own.positive_scores is None:
        raise InputError(f"{option('tuning')} has no scores{where}. Lay it out as the predictions are.")
    # A single team is named after its file.
    places = dict.fromkeys(task.teams, 0) if len(task.teams) == len(own.teams) == 1 else {}
    places |= {name: place for place, name in enumerate(own.teams) if own.gave_scores[place]}
    if absent := [team for team in compress(task.teams, task.gave_scores) if team not in places]:
        raise InputError(f"{option('tuning')} has no scores of {quoted(absent)}{where}. Add them.")
    scores = own.positive_scores[[places.get(team, 0) for team in task.teams]]
    scores[~task.gave_scores] = np.nan
    own = replace(own, teams=task.teams, predicted=scores, class_scores=None, positive_scores=scores)
    # One table of the truth may serve both sets.
    own = own.only_cases(np.asarray(~np.isnan(scores).all(axis=0)))
    tuned, answered = np.isin(task.cases, own.cases), ~np.isnan(task.predicted).all(axis=0)
    if shared := int((tuned & answered).sum()):
        notes.append(
            f"The tuning set shares the ids of {counted(shared, 'case')} with the test set. "
            "If those are the same cases, the results are optimistic."
        )
    return replace(task.only_cases(answered | ~tuned), tuning=own)
