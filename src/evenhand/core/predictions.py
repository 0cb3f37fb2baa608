"""Predictions: what each team said about each case, beside the truth."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal

import numpy as np

from evenhand.core.arrays import Bools, Floats

Kind = Literal["classification", "regression", "survival"]


@dataclass(frozen=True, eq=False)
class PredictionTask:
    """Teams and cases are sorted. NaN marks a missing prediction; every case has a truth.

    | Kind | `truth` | `predicted` | `certainty` |
    |---|---|---|---|
    | classification | index into `classes` | index into `classes` | a number per class, if given |
    | regression | the value | the value | None |
    | survival | the time, with `event` | the risk: higher means sooner | None |

    With two classes, index 1 is the positive one, and `predicted` is `certainty[..., 1] >= threshold` unless
    the teams gave labels.
    """

    name: str
    kind: Kind
    teams: tuple[str, ...]
    cases: tuple[str, ...]
    truth: Floats  # case
    predicted: Floats  # team x case
    classes: tuple[str, ...] = ()
    certainty: Floats | None = None  # team x case x class; probabilities if all lie in [0, 1]
    event: Bools | None = None  # case; False where censored

    def lacking(self, *, needs_certainty: bool) -> Bools:
        """Team x case. A label without its probability is missing if a metric needs that."""
        lacking: Bools = np.isnan(self.predicted)
        if self.certainty is not None and needs_certainty:
            lacking |= np.isnan(self.certainty[:, :, 0])
        return lacking

    def only_cases(self, kept: Bools) -> "PredictionTask":
        return replace(
            self,
            cases=tuple(compress(self.cases, kept)),
            truth=self.truth[kept],
            predicted=self.predicted[:, kept],
            certainty=None if self.certainty is None else self.certainty[:, kept],
            event=None if self.event is None else self.event[kept],
        )


@dataclass(frozen=True, eq=False)
class Predictions:
    tasks: tuple[PredictionTask, ...]
    notes: tuple[str, ...] = ()
