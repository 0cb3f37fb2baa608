"""In a table with a column for each team: which columns are teams, and which describe the cases.

A team's column holds the same form of value as the other teams' do, and says something about the truth.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import polars as pl

from evenhand.core.arrays import Floats
from evenhand.core.reading import NOT_USED, Ambiguous, Answer, ambiguous
from evenhand.files.grid import Grid
from evenhand.inputs.cases import is_usual_attribute
from evenhand.inputs.choices import YOU_SAID, TableChoices, named_alike
from evenhand.inputs.labels import MOST_GRADES, PERCENT_HEADING, class_names, lenient_numbers
from evenhand.inputs.plausibility import above_chance
from evenhand.inputs.truth import truth_answer

CLEAR = NormalDist().inv_cdf(0.995)  # a two-sided test at 1%, since every column is tried
# Where the evidence is equal, the earlier form is the teams'.
SHARES, LABELS, NUMBERS, CODES, OFF_SCALE, WORDS, EMPTY = _FORMS = (
    "probabilities", "labels", "numbers", "a few whole numbers", "numbers on another scale", "words", "nothing",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class CandidateColumn:
    grid: Grid
    name: str
    truth: pl.DataFrame  # for each row: number, the class's index if there are classes, and any event
    classes: dict[str, int]  # the index of each spelling
    named: bool = False  # its heading says that it holds predictions

    @cached_property
    def _numbers(self) -> Floats | None:
        return lenient_numbers(self.grid, self.name)

    @cached_property
    def _labels(self) -> Floats:
        names = class_names(self.grid, self.name)
        return names.replace_strict(self.classes, default=None, return_dtype=pl.Float64).to_numpy()

    @cached_property
    def form(self) -> str:
        if self._numbers is None:
            filled = class_names(self.grid, self.name).count()
            return EMPTY if not filled else LABELS if 2 * np.isfinite(self._labels).sum() > filled else WORDS
        values, truth = self._numbers[~np.isnan(self._numbers)], self.truth["number"].drop_nulls().to_numpy()
        few = not (values % 1).any() and len(np.unique(values)) <= MOST_GRADES
        if "event" in self.truth.columns:
            return CODES if few and 2 * len(np.unique(values)) < len(values) else NUMBERS
        if len(truth) and len(set(self.classes.values())) != 2:
            if few and not self.classes and 2 * len(np.unique(values)) < len(np.unique(truth)):
                return CODES
            return NUMBERS if truth.min() <= np.median(values) <= truth.max() else OFF_SCALE
        if few and np.isfinite(self._labels).sum() == len(values):
            return LABELS
        top = 100 if re.search(PERCENT_HEADING, self.name) else 1
        return SHARES if values.min() >= 0 and values.max() <= top else CODES if few else NUMBERS

    @cached_property
    def strength(self) -> float:
        """How clearly it goes with the truth, in either direction."""
        by_label = self.form == LABELS
        values = self._labels if by_label else self._numbers
        if self.form == WORDS and (words := class_names(self.grid, self.name)).drop_nulls().n_unique() == 2:
            values = words.rank("dense").cast(pl.Float64).to_numpy()
        if values is None:
            return 0.0
        two_classes = len(set(self.classes.values())) == 2
        truth = self.truth["index" if by_label or two_classes else "number"].cast(pl.Float64).to_numpy()
        event = self.truth["event"].fill_null(False).to_numpy() if "event" in self.truth.columns else None
        return abs(above_chance(truth, event, values, ordered=two_classes or not by_label))

    @property
    def varies(self) -> bool:
        return self.grid.frame[self.name].drop_nulls().n_unique() > 1


class ColumnRole(NamedTuple):
    role: str  # "team", "attribute" or NOT_USED
    why: str
    is_unsure: bool = False  # a team that does not follow the truth, and is named like no other


def column_roles(
    columns: Sequence[CandidateColumn], choices: TableChoices
) -> dict[CandidateColumn, ColumnRole]:
    roles = {}
    for column in (column for column in columns if not column.named):
        if said := choices.role(column.name):
            roles[column] = ColumnRole("team" if said == "region" else said, YOU_SAID)
        elif is_usual_attribute(column.name):
            roles[column] = ColumnRole("attribute", "it has the usual name of one")
    rivals = [column for column in columns if column not in roles or roles[column].role == "team"]
    forms = [form for form in _FORMS if any(column.form == form for column in rivals)]

    def support(form: str) -> tuple[bool, int]:
        clear = sum(column.strength > CLEAR for column in rivals if column.form == form)
        return form not in (WORDS, EMPTY), clear

    leading = max(forms, key=support) if len(forms) > 1 else "".join(forms)
    teams = [column for column in rivals if column.form == leading]
    for column in rivals:
        if column not in roles and not column.named:
            others = [team for team in teams if team is not column]
            roles[column] = _role(column, others, leading, choices.role(column.grid.sheet) == "team")
    return roles


def _role(
    column: CandidateColumn, teams: Sequence[CandidateColumn], leading: str, in_team_sheet: bool
) -> ColumnRole:
    if not teams or (in_team_sheet and column.form == leading):
        return ColumnRole("team", f"it holds {column.form}")
    alike = any(named_alike(column.name, team.name) for team in teams)
    if alike and column.form in (leading, EMPTY):
        return ColumnRole("team", f"it holds {column.form}, and is named like another team's")
    unrelated = column.strength <= CLEAR < max(team.strength for team in teams)
    if alike and not (unrelated or column.form == WORDS):
        return ColumnRole("team", f"it holds {column.form} that fit the truth, and is named like a team's")
    if column.form == WORDS and column.strength > max(CLEAR, min(team.strength for team in teams)):
        raise team_or_attribute(
            column.grid, column.name, "holds words that follow the truth as well as a team"
        )
    if column.form in (WORDS, EMPTY):
        return ColumnRole("attribute" if column.form == WORDS else NOT_USED, f"it holds {column.form}")
    if column.form != leading:
        holds, could_answer = (
            f"holds {column.form} where the teams give {leading}",
            column.form in (SHARES, LABELS),
        )
        if column.strength <= CLEAR and ((unrelated and not alike) or not could_answer):
            return ColumnRole("attribute", f"it {holds}, and does not follow the truth")
        more = [truth_answer(column.name)] if column.form == LABELS else []
        raise team_or_attribute(column.grid, column.name, holds, more=more)
    if unrelated and not any(team.grid is column.grid and team.strength > CLEAR for team in teams):
        return ColumnRole("attribute", "nothing in its table follows the truth")
    # The difference of two independent deviates has a variance of 2.
    gaps = [team.strength - column.strength for team in teams if team.strength > CLEAR]
    if unrelated and leading != SHARES and column.varies and min(gaps) > CLEAR * 2**0.5:
        raise team_or_attribute(column.grid, column.name, "does not follow the truth, unlike the teams")
    return ColumnRole("team", f"it holds {leading}, as the other teams' do", unrelated)


def team_or_attribute(
    grid: Grid, column: str, evidence: str, role: str = "team", more: Collection[Answer] = ()
) -> Ambiguous:
    return ambiguous(
        grid.source,
        f'is "{column}" a {role}, or does it describe the cases? It {evidence}.',
        Answer(f"a {role}", "roles", {column: role}),
        Answer("an attribute of the cases", "roles", {column: "attribute"}),
        *more,
    )
