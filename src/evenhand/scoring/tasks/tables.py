"""Predictions that come as a table. `from_tables` scores them, all cases at once."""

from evenhand.scoring.jobs import TaskKind

CLASSIFICATION = TaskKind(
    "classification",
    "classification",
    method="With two classes, a probability of {threshold} or more counted as positive.",
)
REGRESSION = TaskKind("regression", "regression")
SURVIVAL = TaskKind("survival", "survival")
