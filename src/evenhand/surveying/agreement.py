"""How well the screeners agreed, and where they did not."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import combinations

import polars as pl

from evenhand.auditing.card import value_at
from evenhand.surveying.equivalence import comparison_key
from evenhand.surveying.form import FIELDS, cell_of
from evenhand.surveying.merging import MergedTask

_AGREEMENT = {
    "field": pl.String,
    "pairs": pl.Int64,
    "agreed": pl.Int64,
    "percent": pl.Float64,
    "kappa": pl.Float64,
    "decided": pl.Int64,
    "unsettled": pl.Int64,
}


def cohen_kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """None where chance alone would agree every time: both screeners always gave one and the same answer."""
    first, second = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    # In whole numbers, so that the order of the pairs cannot change the last digit.
    total, agreed = len(pairs), sum(a == b for a, b in pairs)
    chance = sum(count * second[answer] for answer, count in first.items())
    return (total * agreed - chance) / (total**2 - chance) if chance < total**2 else None


def agreement_table(tasks: Sequence[MergedTask]) -> pl.DataFrame:
    """One row for each field that anyone filled in, from the answers before any decision."""
    screenings = [pair for task in tasks for pair in combinations(task.screenings, 2)]
    decided = Counter(name for task in tasks for name in task.decisions)
    unsettled = Counter(name for task in tasks for name in task.open_fields)
    rows = []
    for name, field in FIELDS.items():
        pairs = [
            (comparison_key(field, value_at(a.card, name)), comparison_key(field, value_at(b.card, name)))
            for a, b in screenings
            if not any(name in side.card.unsettled or side.is_silent_on(name) for side in (a, b))
        ]
        if any(pair != (None, None) for pair in pairs):
            agreed = sum(a == b for a, b in pairs)
            percent, kappa = 100 * agreed / len(pairs), cohen_kappa(pairs)
            rows.append((name, len(pairs), agreed, percent, kappa, decided[name], unsettled[name]))
    return pl.DataFrame(rows, _AGREEMENT, orient="row")


def disagreement_table(tasks: Sequence[MergedTask]) -> pl.DataFrame:
    """One row for each task and field on which screeners differ. It reads back as a sheet of decisions."""
    most = max((len(answers) for task in tasks for answers in task.disputes.values()), default=2)
    sides = [f"{column}_{number}" for number in range(1, most + 1) for column in ("screener", "answer")]
    rows = []
    for task in tasks:
        for name, answers in task.disputes.items():
            said: list[str | None] = [
                cell for who, value in answers.items() for cell in (who, cell_of(value))
            ]
            said += [None] * (len(sides) - len(said))
            decision = task.decisions.get(name)
            verdict = (
                (cell_of(decision.value), decision.by, "decided") if decision else (None, None, "unsettled")
            )
            rows.append((task.label, name, *said, *verdict))
    columns = ["task", "field", *sides, "decision", "decided_by", "status"]
    return pl.DataFrame(rows, dict.fromkeys(columns, pl.String), orient="row")
