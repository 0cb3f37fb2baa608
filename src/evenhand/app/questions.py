"""What the user asks of a classifier: its goals, non-inferiority, and PPV and NPV at a prevalence."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from evenhand.app.answers import Answers
from evenhand.app.options import as_share
from evenhand.core.predictions import PredictionTask
from evenhand.validating.facts import METRIC_LABELS

_GOALS = ("sensitivity", "specificity", "precision", "npv", "auc")


@dataclass(frozen=True)
class OfferedQuestions:
    goals: dict[str, str] = field(default_factory=dict)  # the metrics' labels by name
    references: list[str] = field(default_factory=list)  # the teams that the others can be set against


def offered_questions(tasks: Sequence[PredictionTask]) -> OfferedQuestions:
    if not all(task.classes for task in tasks):
        return OfferedQuestions()
    have_scores = all(task.class_scores is not None or any(task.gave_scores) for task in tasks)
    return OfferedQuestions(
        {name: METRIC_LABELS[name] for name in _GOALS if have_scores or name != "auc"},
        [team for team in tasks[0].teams if all(team in task.teams and task.teams[1:] for task in tasks)],
    )


def asked_questions(offered: OfferedQuestions, answers: Answers) -> dict[str, Any]:
    """As `subgroups` takes them. An answer whose field is not shown waits for it to come back."""
    asked: dict[str, Any] = {}
    if goals := {name: text for name, text in answers.named("goal").items() if name in offered.goals}:
        asked["goal"] = {
            name: as_share(text, f"The goal for {offered.goals[name]}") for name, text in goals.items()
        }
    if answers["non-inferior-to"] in offered.references:
        asked["non_inferior_to"] = answers["non-inferior-to"]
        if answers["margin"]:
            asked["margin"] = as_share(answers["margin"], "The margin")
    if offered.goals and answers["prevalence"]:
        asked["prevalence"] = as_share(answers["prevalence"], "The prevalence")
    return asked
