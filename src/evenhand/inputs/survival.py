"""Whether a prediction of survival is a risk, where higher means sooner, or a time, where it means later."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress

import numpy as np

from evenhand.core.arrays import Floats
from evenhand.core.predictions import PredictionTask
from evenhand.core.reading import Answer, ambiguous, record_reading
from evenhand.core.words import quoted
from evenhand.inputs.choices import YOU_SAID, Predicts, heading_words
from evenhand.inputs.plausibility import above_chance
from evenhand.inputs.team_columns import CLEAR
from evenhand.inputs.truth import names_a_duration

_MEANINGS = {"risk": "risks: higher means sooner", "time": "times: higher means later"}


def as_risks(
    task: PredictionTask, source: str, headings: Mapping[str, str], said: Predicts | None
) -> PredictionTask:
    """Teams whose headings say the same, or nothing, are read alike, so that none is turned round on its own."""
    clues = [said or _by_heading(headings.get(team, "")) for team in task.teams]
    risks = task.predicted.copy()
    for clue in dict.fromkeys(clues):
        group = np.array([own == clue for own in clues])
        given, names = task.predicted[group], quoted(compress(task.teams, group))
        z = np.array([above_chance(task.truth, task.event, own) for own in given])
        # "Death in 5 years" names a duration too, so such a heading counts only above values that fit.
        fits = (given > 1).any() and not ((z > CLEAR).any() and not (z < -CLEAR).any())
        if clue and (said or clue == "risk" or fits):
            predicts, why = clue, YOU_SAID if said else "their heading says so"
        else:
            on_scale = any(_on_the_scale_of(task.truth, own) for own in given)
            predicts, why = _by_values(z, on_scale, source, names)
        risks[group] *= -1 if predicts == "time" else 1
        other = "risk" if predicts == "time" else "time"
        item = "predictions" if group.all() else f"predictions of {names}"
        record_reading(source, item, _MEANINGS[predicts], why, f"--predicts {other}", decisive=True)
    return replace(task, predicted=risks)


def _on_the_scale_of(times: Floats, predicted: Floats) -> bool:
    values = predicted[~np.isnan(predicted)]
    like_times = (values > 1).any() and (values >= 0).all()
    return bool(like_times and times.min() <= np.median(values) <= times.max())


def _by_heading(heading: str) -> Predicts | None:
    if {"risk", "hazard"} & set(heading_words(heading)):
        return "risk"
    return "time" if names_a_duration(heading) else None


def _by_values(z: Floats, on_scale: bool, source: str, names: str) -> tuple[Predicts, str]:
    """The direction is never just the one that scores better: the scale must agree, or the user is asked."""
    sooner, later = (z > CLEAR).any(), (z < -CLEAR).any()
    if sooner and not (later and on_scale):
        return "risk", "higher ones go with earlier events"
    if on_scale and later and not sooner:
        return "time", "they are on the scale of the times, and higher ones go with later events"
    if not (on_scale or later):
        return "risk", "they are not on the scale of the times"
    raise ambiguous(
        source,
        f"does a higher prediction of {names} mean an earlier event or a later one?",
        Answer("earlier, as with a risk", "predicts", "risk"),
        Answer("later, as with a time or a chance of survival", "predicts", "time"),
    )
