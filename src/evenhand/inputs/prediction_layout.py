"""The columns of a table of predictions or of the truth that their names, or the user, give a role."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from evenhand.core.errors import InputError, check_choice
from evenhand.core.options import option
from evenhand.core.reading import Ambiguous, Answer, ambiguous
from evenhand.core.words import name_key, quoted
from evenhand.files.columns import INDEX_NAMES, SYNONYMS, without_summary_rows
from evenhand.files.grid import UNNAMED, Grid
from evenhand.inputs.choices import TableChoices
from evenhand.inputs.labels import class_key

PREDICTION_SYNONYMS = {role: SYNONYMS[role] for role in ("task", "team", "case")} | {
    role: tuple(names.split())
    for role, names in {
        "truth": "truth ground_truth y_true true_label true_class gt reference target actual label class outcome",
        "prediction": "prediction predicted pred y_pred predicted_label predicted_class predicted_value "
        "risk risk_score",
        "probability": "probability prob proba y_prob y_score predicted_probability likelihood confidence logit",
        "time": "time survival_time time_to_event duration follow_up",
        "event": "event event_observed observed status",
        "usage": "usage",
    }.items()
}
PREDICTION_NAMES = frozenset(name for names in PREDICTION_SYNONYMS.values() for name in names)
KEY_ROLES = ("task", "team", "case")

_CLASS_COLUMN = re.compile(r"(?i)^(?:probability|proba|prob|p)[ _.:-]+(?:class[ _]?)?(.+)$")


@dataclass(eq=False)
class PredictionTable:
    grid: Grid
    roles: dict[str, str]  # as the names suggest
    keys: pl.DataFrame  # for each row: case, row, task and source
    team: str | None = None  # the name of its file or sheet, where there are several
    used: set[str] = field(default_factory=set)  # the columns whose reading has been recorded

    @property
    def free(self) -> list[str]:
        """The columns that neither have a role nor are used yet."""
        taken = {*self.roles.values(), *self.used}
        return [name for name in self.grid.columns if name not in taken and name not in INDEX_NAMES]


def prediction_table(grid: Grid, choices: TableChoices, notes: list[str]) -> PredictionTable:
    roles = prediction_roles(grid, choices)
    if "case" not in roles:
        raise InputError(
            f"{grid.source}: none of the columns {quoted(grid.columns)} is known to hold case ids.\n"
            f'Name it "case", or say which it is with {option("columns", {"case": "NAME"})}.'
        )
    grid = without_summary_rows(grid, roles["case"])
    notes += grid.notes
    task = grid.required(roles["task"], "task") if "task" in roles else pl.lit("")
    keys = pl.DataFrame({"case": grid.required(roles["case"], "case id"), "row": grid.rows})
    return PredictionTable(grid, roles, keys.with_columns(task=task, source=pl.lit(grid.source)))


def check_team_column(table: PredictionTable, choices: TableChoices) -> None:
    if "team" in table.roles and may_be_an_attribute(table.grid, table.roles, choices):
        if not table.roles.keys() & {"prediction", "probability"} and len(table.free) > 1:
            del table.roles["team"]
        elif "task" not in table.roles:
            raise teams_or_attribute(table.grid, table.roles["team"])


def may_be_an_attribute(grid: Grid, roles: Mapping[str, str], choices: TableChoices) -> bool:
    """A "vendor" or "model" with one value for each case may be the scanner's, and not a team."""
    if "team" in choices.columns or name_key(roles["team"]).startswith("team"):
        return False
    cases, teams = grid.frame[roles["case"]], grid.frame[roles["team"]]
    return cases.n_unique() == len(cases) and 1 < teams.n_unique() < len(teams)


def teams_or_attribute(grid: Grid, column: str) -> Ambiguous:
    return ambiguous(
        grid.source,
        f'does "{column}" name the teams? No two of them have a case in common.',
        Answer("it names the teams", "columns", {"team": column}),
        Answer("it is an attribute of the cases", "roles", {column: "attribute"}),
    )


def prediction_roles(grid: Grid, choices: TableChoices) -> dict[str, str]:
    roles = {}
    for role, name in choices.columns.items():
        check_choice("column role", role, PREDICTION_SYNONYMS)
        if column := grid.find([name]):
            roles[role] = column
    undeclared = choices.undeclared(grid)
    for role, names in PREDICTION_SYNONYMS.items():
        if role not in roles and (column := undeclared.find(names)) and column not in roles.values():
            roles[role] = column
    if "case" not in roles and UNNAMED in grid.columns:
        roles["case"] = UNNAMED
    return roles


def class_columns(grid: Grid) -> dict[str, str]:
    """Columns such as `prob_glioma`, by class."""
    found = {class_key(match[1]): column for column in grid.columns if (match := _CLASS_COLUMN.match(column))}
    return found if len(found) > 1 else {}
