"""Results that are absurd on their face, and so more likely misread than true."""

from collections.abc import Iterator, Sequence
from itertools import compress
from math import lgamma, log
from statistics import NormalDist

import numpy as np

from evenhand.core.arrays import Bools, Floats
from evenhand.core.predictions import PredictionTask
from evenhand.core.scores import Task
from evenhand.core.words import percent_text, quoted
from evenhand.inputs.choices import TableChoices
from evenhand.inputs.spellings import split_teams
from evenhand.stats.chance import kappa_z, log_rank_z, spearman_z

_LEVEL = 0.025  # one side of a test at 5%
_NEARLY_NONE = 0.1
_FEWEST_EXPECTED = 5
_SUSPECTS = {
    "classification": "the positive class, and which class the predictions are for",
    "regression": "the sign of the predictions",
    "survival": "whether the predictions are risks or times",
}


def above_chance(truth: Floats, event: Bools | None, predicted: Floats, *, ordered: bool = True) -> float:
    """A standard normal deviate, from the cases that have both a truth and a prediction."""
    kept = ~(np.isnan(truth) | np.isnan(predicted))
    if not kept.any():
        return 0.0
    if event is not None:
        return log_rank_z(truth[kept], event[kept], predicted[kept])
    return (spearman_z if ordered else kappa_z)(truth[kept], predicted[kept])


def judge_predictions(task: PredictionTask, choices: TableChoices) -> tuple[list[str], list[str]]:
    """Return the doubts, and the warnings."""
    two_classes = len(task.classes) == 2
    given = task.class_scores[:, :, 1] if two_classes and task.class_scores is not None else task.predicted
    doubts = split_teams(task.teams, ~np.isnan(task.predicted))
    warnings = list(_one_sided(task)) if task.rule is None else []
    copies = (given == (-task.truth if task.kind == "survival" else task.truth)).all(axis=1)
    if copies.any() and _log_orders(task.truth) > -log(_LEVEL):
        doubts += _copies(list(compress(task.teams, copies)), "equals the truth", choices)

    ordered = two_classes or not task.classes
    z = np.array([above_chance(task.truth, task.event, own, ordered=ordered) for own in given])
    worse = z < NormalDist().inv_cdf(_LEVEL / len(z))
    names = quoted(compress(task.teams, worse))
    check = f"Check {_SUSPECTS[task.kind] if ordered else 'how the classes are named or numbered'}."
    if (z < NormalDist().inv_cdf(_LEVEL)).all():
        doubts.append(f"Every team is clearly worse than chance, so the input was probably misread. {check}")
    elif worse.any() and (z <= 0).all():
        doubts.append(
            f"No team is better than chance, and it is clearly worse than chance for {names}. {check}"
        )
    elif worse.any():
        warnings.append(f"The predictions of {names} are clearly worse than chance. {check}")
    return _in_task(task.name, doubts), _in_task(task.name, warnings)


def judge_scores(task: Task, choices: TableChoices) -> list[str]:
    """Doubts about a team that never errs where no other is ever exact, or about a team under two names."""
    scored = ~np.isnan(task.values)
    doubts = split_teams(task.teams, np.asarray(scored.any(axis=2)))
    best = np.array([metric.high if metric.sign > 0 else metric.low for _, metric in task.measures])
    exact = task.values == best
    perfect = np.asarray((exact | ~scored.any(axis=0)).all(axis=(1, 2)) & np.isfinite(best).all())
    # Scores of right or wrong can be perfect in earnest, and so can a handful of any kind.
    if perfect.any() and 0.5 ** len(task.cases) < _LEVEL and (task.values[scored] % 1).any():
        claim = "has a perfect score in every case, as the truth itself would"
        doubts += _copies(list(compress(task.teams, perfect)), claim, choices)
    return _in_task(task.name, doubts)


def _copies(teams: Sequence[str], claim: str, choices: TableChoices) -> list[str]:
    return [
        f'"{team}" {claim}. If it is no team, ignore it; if it really is one, give it the role of a team.'
        for team in teams
        if choices.role(team) != "team"
    ]


def _log_orders(truth: Floats) -> float:
    """The log of the number of ways to deal these values to the cases, of which one is right."""
    counts = np.unique(truth, return_counts=True)[1]
    return lgamma(len(truth) + 1) - sum(lgamma(count + 1) for count in counts[counts > 1])


def _one_sided(task: PredictionTask) -> Iterator[str]:
    if task.thresholds is None:
        return
    answered = (~np.isnan(task.predicted)).sum(axis=1)
    for rare, side in ((1, "negative"), (0, "positive")):
        true = (task.truth == rare).mean()
        called = (task.predicted == rare).sum(axis=1) / np.maximum(answered, 1)
        lopsided = (called <= min(_NEARLY_NONE, true / 2)) & (true * answered >= _FEWEST_EXPECTED)
        for threshold in np.unique(task.thresholds[lopsided & ~np.isnan(task.thresholds)]):
            teams = compress(task.teams, lopsided & (task.thresholds == threshold))
            yield (
                f"The threshold of {threshold:g} makes nearly every case {side} for "
                f"{quoted(teams)}, although {percent_text(true)} are not. "
                "Sensitivity, specificity and accuracy depend on it: choose one that suits the predictions."
            )


def _in_task(name: str, sentences: list[str]) -> list[str]:
    return [f"{name}: {sentence}" for sentence in sentences] if name else sentences
